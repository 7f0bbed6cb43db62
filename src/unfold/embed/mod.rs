//! Finds a smallest embedding of a purpose in the unfolding of a part, or proves that there is none.
//!
//! The part is unfolded together with the purpose, so the first event that completes the purpose
//! has a smallest local configuration, and a complete prefix without one is a proof. There are two
//! such products. In the [`direct`] one an action takes place with the event that it belongs to,
//! which keeps all concurrency. The [`buffered`] one lets messages wait at their PCO, so it misses
//! no embedding, but it orders the events at each PCO. It is asked for what the first leaves open.

mod buffered;
mod direct;

use super::Component;
use super::component::{MessageId, Pco};
use super::matching::{self, Assignment};
use super::part::Part;
use super::prefix::{Budget, Ending, Event, EventId, Prefix, Slot};
use super::purpose::{ActionId, Purpose};
use crate::error::Result;
use crate::limits::{Limits, Stop};
use crate::net::{Direction, Tokens};

/// How many events go into looking for an embedding that is smaller than one in hand.
const IMPROVEMENT_EVENTS: usize = 10_000;

/// Sorts the tokens of a place by what the testers must have done before they can be used: see
/// [`buffered`]. Tokens of one grade are interchangeable. The [`direct`] product has only grade 0.
pub(super) type Grade = u32;

/// So many tokens of one grade, taken from one slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct TakenTokens {
    pub slot: Slot,
    pub grade: Grade,
    pub count: Tokens,
}

/// A message of an event that does an action of the purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Matched {
    pub action: ActionId,
    pub message: MessageId,
}

/// An event of an embedding.
#[derive(Clone, Debug)]
pub(super) struct Occurrence {
    /// The number of a move of the part.
    pub rule: usize,
    pub takes: Vec<TakenTokens>,
    /// The grade of the tokens that it gives.
    pub gives: Grade,
    pub matched: Vec<Matched>,
}

impl Occurrence {
    /// An occurrence that does no action, and in which all tokens have grade 0.
    pub fn plain(part: &Part, rule: usize) -> Self {
        let takes = part.moves[rule].touches.iter().map(|touch| TakenTokens {
            slot: touch.slot,
            grade: 0,
            count: touch.take,
        });
        Self { rule, takes: takes.collect(), gives: 0, matched: Vec::new() }
    }
}

/// What the search for an embedding came to.
#[derive(Clone, Debug)]
pub(super) enum EmbeddingOutcome {
    Found {
        /// In an order in which they can occur.
        events: Vec<Occurrence>,
        /// It is proved that no embedding has fewer events.
        is_smallest: bool,
    },
    Impossible,
    Stopped(Stop),
}

impl EmbeddingOutcome {
    fn of(found: Option<Vec<Occurrence>>, ending: &Ending) -> Self {
        match (found, ending) {
            (Some(events), _) => Self::Found { events, is_smallest: true },
            (None, Ending::Stopped(stop)) => Self::Stopped(*stop),
            (None, _) => Self::Impossible,
        }
    }

    /// The better of the results of two searches, each for some of the embeddings.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (
                Self::Found { events: a, is_smallest: x },
                Self::Found { events: b, is_smallest: y },
            ) => Self::Found { events: if b.len() < a.len() { b } else { a }, is_smallest: x && y },
            (Self::Impossible, either) | (either, Self::Impossible) => either,
            (Self::Found { events, .. }, _) | (_, Self::Found { events, .. }) => {
                Self::Found { events, is_smallest: false }
            }
            (_, stopped) => stopped,
        }
    }

    fn size(&self) -> Option<usize> {
        if let Self::Found { events, .. } = self { Some(events.len()) } else { None }
    }

    /// Whether a limit of the whole run ended it, and not just its own budget.
    fn is_interrupted(&self) -> bool {
        matches!(self, Self::Stopped(stop) if *stop != Stop::MaxEvents)
    }
}

/// An action of the purpose, once the variables that it shares with others have values.
#[derive(Clone, Debug, PartialEq, Eq)]
struct LaneAction {
    direction: Direction,
    /// The messages that fit it, in ascending order.
    messages: Vec<MessageId>,
    /// The actions of other lanes that come before it.
    after: Vec<LanePosition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct LanePosition {
    lane: usize,
    position: usize,
}

impl LaneAction {
    fn accepts(&self, message: MessageId) -> bool {
        self.messages.binary_search(&message).is_ok()
    }
}

/// The actions of one tester, as in a lane of a sequence chart. A tester without any has no lane.
#[derive(Clone, Debug)]
struct Lane {
    pco: Pco,
    actions: Vec<LaneAction>,
}

/// When the unfolding of a product stops: at success, or at the first event that is too large.
struct StopRule {
    /// The rule whose event completes the purpose: the last of the [joins](Goal::joins).
    rule: usize,
    /// A local configuration of this size is no better than the embedding in hand.
    bound: usize,
}

impl StopRule {
    fn stops_at(&self, event: &Event) -> bool {
        event.rule == self.rule || event.size as usize >= self.bound
    }

    /// The event that completes the purpose, if that is why unfolding ended.
    fn reached(&self, prefix: &Prefix, ending: &Ending) -> Option<EventId> {
        let Ending::Reached(event) = *ending else { return None };
        ((prefix.event(event).size as usize) < self.bound).then_some(event)
    }
}

/// What both products are made from.
#[derive(Clone, Copy)]
struct Goal<'a> {
    component: &'a Component,
    lanes: &'a [Lane],
    budget: Budget,
    limits: &'a Limits,
}

impl Goal<'_> {
    fn lane_of(&self, message: MessageId) -> Option<usize> {
        self.lanes.binary_search_by_key(&self.component.pco(message), |lane| lane.pco).ok()
    }

    /// The presets of the *joins*. Join `i` occurs when lane `i` is finished and join `i - 1` has
    /// occurred. The slots of the lanes start at `first`, and the slots that the joins mark follow.
    fn joins(&self, first: usize) -> impl Iterator<Item = Vec<Slot>> {
        let count = self.lanes.len();
        (0..count).map(move |lane| {
            let gathered = lane.checked_sub(1).map(|before| first + count + before);
            std::iter::once(first + lane).chain(gathered).map(|slot| slot as Slot).collect()
        })
    }

    /// For a product whose joins come after so many `rules`. It looks only for configurations with
    /// fewer than `bound` events of those rules.
    fn stop_rule(&self, rules: usize, bound: Option<usize>) -> StopRule {
        let joins = self.lanes.len();
        StopRule {
            rule: rules + joins - 1,
            bound: bound.map_or(usize::MAX, |events| events + joins),
        }
    }

    fn action_count(&self) -> usize {
        self.lanes.iter().map(|lane| lane.actions.len()).sum()
    }

    /// Looks for an embedding with fewer events than `bound`.
    fn search(&self, part: &mut Part, bound: Option<usize>) -> Result<EmbeddingOutcome> {
        let first = direct::search(part, *self, bound)?;
        if self.action_count() == 1 || first.is_interrupted() {
            return Ok(first);
        }
        let bound = first.size().or(bound);
        if bound.is_none() && self.lacks_messages(part)? {
            return Ok(EmbeddingOutcome::Impossible);
        }
        let events = self.budget.events.min(bound.map_or(usize::MAX, |_| IMPROVEMENT_EVENTS));
        let budget = Budget { events, ..self.budget };
        let second = buffered::search(part, Goal { budget, ..*self }, bound)?;
        Ok(if first.size().is_some() && !second.is_interrupted() {
            first.or(second)
        } else {
            second
        })
    }

    /// A quick proof that there is no embedding: some tester has `n` equal actions, and the part
    /// cannot do `n` such messages even when all else is left out.
    fn lacks_messages(&self, part: &mut Part) -> Result<bool> {
        for lane in self.lanes {
            let mut classes = std::collections::BTreeMap::<_, Vec<LaneAction>>::new();
            for wanted in &lane.actions {
                let unordered = LaneAction { after: Vec::new(), ..wanted.clone() };
                classes.entry(&wanted.messages).or_default().push(unordered);
            }
            for actions in classes.into_values() {
                let lanes = &[Lane { pco: lane.pco, actions }];
                match direct::search(part, Goal { lanes, ..*self }, None)? {
                    EmbeddingOutcome::Impossible => return Ok(true),
                    EmbeddingOutcome::Stopped(_) => return Ok(false),
                    EmbeddingOutcome::Found { .. } => {}
                }
            }
        }
        Ok(false)
    }
}

/// Embeds the actions that a purpose has at the part's PCOs.
pub(super) fn search(
    component: &Component,
    part: &mut Part,
    purpose: &Purpose,
    budget: Budget,
    limits: &Limits,
) -> Result<EmbeddingOutcome> {
    let busy: Vec<_> =
        part.pcos.iter().copied().filter(|&pco| !purpose.actions[pco].is_empty()).collect();
    if busy.is_empty() {
        return Ok(EmbeddingOutcome::Found { events: Vec::new(), is_smallest: true });
    }
    let lane = |pco: Pco, assignment: &Assignment| {
        let actions = purpose.actions[pco].iter().map(|action| LaneAction {
            direction: action.direction,
            messages: action.candidates.messages(assignment),
            after: Vec::from_iter(action.after.iter().map(|id| LanePosition {
                lane: busy.partition_point(|&pco| pco < id.pco),
                position: id.position,
            })),
        });
        Lane { pco, actions: actions.collect() }
    };
    let mut best = EmbeddingOutcome::Impossible;
    let actions = busy.iter().flat_map(|&pco| &purpose.actions[pco]);
    for assignment in matching::assignments(actions, limits)? {
        let lanes: Vec<_> = busy.iter().map(|&pco| lane(pco, &assignment)).collect();
        let goal = Goal { component, lanes: &lanes, budget, limits };
        let found = goal.search(part, best.size())?;
        if found.is_interrupted() {
            return Ok(found);
        }
        best = best.or(found);
    }
    Ok(best)
}
