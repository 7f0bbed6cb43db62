//! Completes the testers of a plan: coordination messages, verdicts and timers.
//!
//! A departure from the way to pass is a failure only if no run of the part *with these testers*
//! has it. That is read off the unfolding of the two together. Where that is too large, testers
//! tolerate whatever is not ruled out by the structure of the net, which is still sound.

mod closed;
mod determined;
mod silence;
mod timers;

use std::collections::BTreeSet;

use hashbrown::HashSet;

use super::component::{Component, MessageId, Pco};
use super::part::Part;
use super::plan::{Node, Plan, Team};
use super::tester::Action;
use crate::error::Result;
use crate::limits::Limits;

/// The unfoldings of the analysis may have so many events, and so many more per node of the plan.
const BASE_EVENTS: usize = 20_000;
const EVENTS_PER_NODE: usize = 20;

/// What every analysis of one plan needs.
#[derive(Clone, Copy)]
struct Setting<'a> {
    component: &'a Component,
    /// The part's, in ascending order, which is that of the testers.
    pcos: &'a [Pco],
    max_events: usize,
    limits: &'a Limits,
}

impl Setting<'_> {
    fn tester(&self, message: MessageId) -> usize {
        let pco = self.component.pco(message);
        self.pcos.partition_point(|&other| other < pco)
    }
}

/// How much the analysis proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Proof {
    /// Each verdict is as strict as it can be.
    exact: bool,
    /// The part has no choice of events on the way to pass, so the plan's delays are the only ones.
    single_run: bool,
}

/// Returns the testers, and whether they are more lenient than they need be.
pub(super) fn complete(
    component: &Component,
    (pcos, part): (&[Pco], &mut Part),
    mut plan: Plan<'_>,
    limits: &Limits,
) -> Result<(Team, bool)> {
    let max_events = BASE_EVENTS + EVENTS_PER_NODE * plan.nodes.len();
    let setting = Setting { component, pcos, max_events, limits };
    let determined = determined::holds(setting, part, &plan)?;
    let mut kept = Vec::new();
    for order in plan.orders.clone() {
        limits.check_time()?;
        if plan.keeps(order) { kept.push(order) } else { plan.coordinate(order) }
    }
    // The plan is one run, and another one might give the same messages in the other order.
    for order in kept.into_iter().filter(|_| !determined) {
        if closed::may_overtake(setting, part, &plan, order)? {
            plan.coordinate(order);
        }
    }
    let mut team = plan.team(pcos);
    let proof = match determined {
        true => Some(Proof { exact: true, single_run: true }),
        false => closed::tolerate(setting, part, &plan, &mut team)?,
    };
    let proof = proof.unwrap_or_else(|| {
        tolerate_by_structure(setting, part, &plan, &mut team);
        Proof { exact: false, single_run: false }
    });
    let single_run = proof.single_run && !part.counted.contains(&true);
    timers::set(setting, part, &plan, &mut team, single_run)?;
    Ok((team, !proof.exact))
}

/// Tolerates silence, and the outputs of each move whose inputs are ever sent.
fn tolerate_by_structure(setting: Setting<'_>, part: &Part, plan: &Plan<'_>, team: &mut Team) {
    let sent: HashSet<_> = plan.sent().collect();
    let mut outputs = vec![BTreeSet::new(); team.testers.len()];
    for step in part.moves.iter().filter(|step| step.inputs.iter().all(|each| sent.contains(each)))
    {
        for &message in &step.outputs {
            outputs[setting.tester(message)].insert(setting.component.message(message));
        }
    }
    for (tester, outputs) in team.testers.iter_mut().zip(outputs) {
        for step in tester.steps.iter_mut().filter(|step| step.waits()) {
            (step.tolerates, step.tolerates_silence) = (outputs.clone(), true);
            if let Action::Receive(own) = &step.action {
                step.tolerates.remove(own);
            }
        }
    }
}

impl Plan<'_> {
    /// Each copy of a message that the testers send.
    fn sent(&self) -> impl Iterator<Item = MessageId> + '_ {
        self.nodes.iter().filter_map(|node| match node {
            Node::Send(message) => Some(*message),
            _ => None,
        })
    }
}

/// The slots, from `first` on, that count the copies of each input that are sent and not yet taken.
struct Mailboxes {
    first: usize,
    /// In ascending order, with the number of copies that are sent in all.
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
