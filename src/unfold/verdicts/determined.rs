//! Whether the plan is all that a part can do with the testers' inputs, whenever they come.
//!
//! If so, no departure is possible and every order of the plan holds in each run. This needs no
//! testers in the unfolding, so it is cheap however many outputs are concurrent at one PCO.

use hashbrown::HashMap;

use super::{AnalysisContext, Mailboxes, copies};
use crate::error::Result;
use crate::limits::Stop;
use crate::unfold::part::Part;
use crate::unfold::plan::{Plan, PlanNode};
use crate::unfold::prefix::{self, Ending, EventId, Prefix, Slot, System, Token};

pub(super) fn holds(
    context: AnalysisContext<'_>,
    part: &mut Part,
    plan: &Plan<'_>,
) -> Result<bool> {
    let events = plan.nodes.iter().filter(|node| matches!(node, PlanNode::Event(_))).count();
    let (prefix, ending) = part.until_safe(|part| {
        let mut system = SuppliedPart::new(part, plan, events);
        prefix::build(&mut system, context.budget, context.limits)
    })?;
    match ending {
        // The plan's events are among those of the prefix, unless a cut-off hides some.
        Ending::Complete => Ok(prefix.events.iter().all(|event| !event.cutoff)),
        Ending::Stopped(stop) if stop != Stop::MaxEvents => Err(stop.into()),
        _ => Ok(false),
    }
}

/// The part with all inputs sent at the start. Each output has a slot that counts it, so that equal
/// outputs that are concurrent, which a tester cannot tell apart, show as a conflict.
struct SuppliedPart<'a> {
    part: &'a Part,
    initial: Vec<Token>,
    /// For each move, the further slots that it takes, and what it adds to each.
    changes: Vec<Vec<(Slot, i64)>>,
    slots: usize,
    /// The number of events in the plan. One more in the prefix shows that another run exists.
    events: usize,
}

impl<'a> SuppliedPart<'a> {
    fn new(part: &'a Part, plan: &Plan<'_>, events: usize) -> Self {
        let mailboxes = Mailboxes::new(part.slots(), plan);
        let mut initial = part.tokens();
        let supply = |&(message, value)| Token { slot: mailboxes.slot(message), value };
        initial.extend(mailboxes.messages.iter().map(supply));
        let mut counters = HashMap::new();
        let mut slots = mailboxes.never() + 1;
        let changes = part.moves.iter().map(|step| {
            let inputs =
                copies(&step.inputs).map(|(m, count)| (mailboxes.slot(m), -(count as i64)));
            let outputs = copies(&step.outputs).map(|(message, count)| {
                let slot = counters.entry(message).or_insert_with(|| {
                    initial.push(Token { slot: slots as Slot, value: 0 });
                    slots += 1;
                    slots as Slot - 1
                });
                (*slot, count as i64)
            });
            inputs.chain(outputs).collect()
        });
        let changes = changes.collect();
        Self { part, initial, changes, slots, events }
    }
}

impl System for SuppliedPart<'_> {
    fn slots(&self) -> usize {
        self.slots
    }

    fn initial(&self) -> Vec<Token> {
        self.initial.clone()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        let mut presets = self.part.presets();
        for (preset, changes) in presets.iter_mut().zip(&self.changes) {
            preset.extend(changes.iter().map(|change| change.0));
        }
        presets
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        match position.checked_sub(self.part.arity(rule)) {
            Some(at) => value.checked_add_signed(self.changes[rule][at].1).is_some(),
            None => self.part.admits(rule, position, value),
        }
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        let mut gives = self.part.gives(rule, values)?;
        let changed = self.changes[rule].iter().zip(&values[self.part.arity(rule)..]);
        gives.extend(
            changed
                .map(|(&(slot, by), held)| Token { slot, value: held.saturating_add_signed(by) }),
        );
        Ok(vec![gives])
    }

    fn stops_at(&mut self, _prefix: &Prefix, event: EventId) -> bool {
        event as usize >= self.events
    }
}
