//! Completes the testers of a plan: coordination messages, verdicts and timers.
//!
//! A departure from the way to pass is a failure only if no run of the part *with these testers*
//! has it. That is read off the unfolding of the two together. Where that is too large, testers
//! tolerate whatever is not ruled out by the structure of the net, which is still sound.

mod closed;
mod determined;
mod interleaved;
mod shown;
mod silence;
mod structure;
mod timers;

use super::component::{Component, MessageId, Pco};
use super::part::Part;
use super::plan::{Plan, PlanNode, PlannedTesters};
use super::prefix::Budget;
use crate::error::Result;
use crate::limits::Limits;

/// The unfoldings of the analysis may have so many events, and so many more per node of the plan.
const BASE_EVENTS: usize = 20_000;
const EVENTS_PER_NODE: usize = 20;

/// What every analysis of one plan needs.
#[derive(Clone, Copy)]
struct AnalysisContext<'a> {
    component: &'a Component,
    /// A copy of [`Part::pcos`], since unfolding borrows the part to change it.
    pcos: &'a [Pco],
    budget: Budget,
    limits: &'a Limits,
}

impl AnalysisContext<'_> {
    /// The position of the tester that sends or receives a message.
    fn tester(&self, message: MessageId) -> usize {
        let pco = self.component.pco(message);
        self.pcos.partition_point(|&other| other < pco)
    }
}

/// How much the analysis proved.
struct Proof {
    /// Each verdict is as strict as it can be.
    exact: bool,
    /// By move, whether another competes with it for a token, or races it to give one output.
    contested: Vec<bool>,
}

/// Makes the testers of a plan, with their coordination messages, tolerances and timers.
pub(super) fn complete(
    component: &Component,
    part: &mut Part,
    mut plan: Plan<'_>,
    limits: &Limits,
) -> Result<PlannedTesters> {
    let budget =
        Budget { events: BASE_EVENTS + EVENTS_PER_NODE * plan.nodes.len(), ..Budget::DEFAULT };
    let pcos = &part.pcos.clone();
    let context = AnalysisContext { component, pcos, budget, limits };
    let determined = !plan.has_quiet() && determined::holds(context, part, &plan)?;
    let mut kept = Vec::new();
    for order in plan.orders.clone() {
        limits.check_time()?;
        if plan.keeps(order) { kept.push(order) } else { plan.coordinate(order) }
    }
    // The plan is one run, and another one might give the same messages in the other order.
    for order in kept.into_iter().filter(|_| !determined) {
        limits.check_time()?;
        if !structure::forces(part, &plan, order)
            && (plan.has_quiet() || closed::may_overtake(context, part, &plan, order)?)
        {
            plan.coordinate(order);
        }
    }
    let mut planned = plan.testers(pcos);
    let proof = match determined {
        true => Some(Proof { exact: true, contested: vec![false; part.moves.len()] }),
        false => closed::tolerate(context, part, &plan, &mut planned)?,
    };
    let proof = proof.unwrap_or_else(|| {
        structure::tolerate(context, part, &plan, &mut planned);
        Proof { exact: false, contested: vec![true; part.moves.len()] }
    });
    timers::set(context, part, &plan, &mut planned, &proof.contested)?;
    planned.lenient = !proof.exact;
    planned.covers = shown::transitions(context, part, &plan, &planned, determined)?;
    Ok(planned)
}

impl Plan<'_> {
    /// Each copy of a message that the testers send.
    fn sent(&self) -> impl Iterator<Item = MessageId> + '_ {
        self.nodes.iter().filter_map(|node| match node {
            PlanNode::Send(message) => Some(*message),
            _ => None,
        })
    }
}

/// The slots, from `first` on, that count the copies of each input that are sent and not yet taken.
struct Mailboxes {
    first: usize,
    /// `(message, copies sent in all)`, in ascending order.
    messages: Vec<(MessageId, u64)>,
}

impl Mailboxes {
    fn new(first: usize, plan: &Plan<'_>) -> Self {
        let mut sent: Vec<_> = plan.sent().collect();
        sent.sort_unstable();
        Self { first, messages: copies(&sent).collect() }
    }

    /// The slot after the last mailbox, which never holds a token.
    fn never(&self) -> usize {
        self.first + self.messages.len()
    }

    /// An input that is never sent has the slot [`Self::never`].
    fn slot(&self, message: MessageId) -> u32 {
        let found = self.messages.binary_search_by_key(&message, |each| each.0);
        found.map_or(self.never(), |at| self.first + at) as u32
    }
}

/// The distinct messages of a sorted list, each with its number of copies.
fn copies(messages: &[MessageId]) -> impl Iterator<Item = (MessageId, u64)> + '_ {
    messages.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as u64))
}
