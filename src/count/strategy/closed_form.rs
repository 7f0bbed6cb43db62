//! All counts at once, on a graph in which the initial marking lies on every cycle.

use super::{Counting, MaxLength, Share};
use crate::budget::{Budget, affordable};
use crate::count::bounds::log_sum;
use crate::count::condensed::Totals;
use crate::count::feedback;
use crate::count::method::Method;
use crate::count::weight::{Exact, Natural, WideFloat};
use crate::graph::Node;
use crate::limits::Stop;

impl Counting<'_> {
    /// In `order`, only the arcs to the initial marking lead backwards.
    pub(super) fn by_closed_form<W: Exact>(
        &mut self,
        order: &[Node],
        one: &W,
        length: Option<MaxLength<'_>>,
    ) -> Result<(), Stop> {
        let longest = || feedback::longest(self.steps.graph, order, self.k);
        if length.is_some_and(|length| longest() <= length.steps) {
            return self.by_closed_form(order, &Natural::ONE, None);
        }
        let totals =
            feedback::laps(self.steps, order, one, &mut self.budget(Share::FEEDBACK_VERTEX));
        let Some(totals) = affordable(totals)? else {
            self.cap_by_any_length(order)?;
            return self.bound(None, length);
        };
        let method = match self.orbit_sizes {
            Some(_) => Method::Lifting,
            None if totals.laps.is_zero() => Method::Condensation,
            None => Method::FeedbackVertex,
        };
        let budget = &mut self.digits_budget();
        self.found.settle_by_laps(&totals, one, method, budget)
    }

    /// Where counting by length costs too much, the paths of any length bound the short ones.
    fn cap_by_any_length(&mut self, order: &[Node]) -> Result<(), Stop> {
        // One float for each node is a linear pass, which takes nothing from a budget.
        let totals =
            feedback::laps(self.steps, order, &WideFloat::ONE, &mut Budget::new(0, self.limits));
        if let Some(Totals { paths, laps }) = affordable(totals)? {
            self.found.loop_free.bounds.cap(paths.log10(), Method::FeedbackVertex);
            self.found.laps.bounds.cap(laps.log10(), Method::FeedbackVertex);
            let repeated = f64::from(self.k - 1) * log_sum(0.0, laps.log10());
            self.found.k_visits.bounds.cap(paths.log10() + repeated, Method::FeedbackVertex);
        }
        Ok(())
    }
}
