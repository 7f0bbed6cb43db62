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

/// Tells apart the tokens of one place that an embedding cannot exchange.
pub(super) type Grade = u32;

/// An event of an embedding.
#[derive(Clone, Debug)]
pub(super) struct Occurrence {
    /// The number of a move of the part.
    pub rule: usize,
    pub takes: Vec<(Slot, Grade, Tokens)>,
    pub gives: Grade,
    /// The actions of the purpose that its messages are.
    pub image: Vec<(ActionId, MessageId)>,
}

impl Occurrence {
    /// One for which all tokens of a place are alike.
    pub fn plain(part: &Part, rule: usize) -> Self {
        let takes = part.moves[rule].touches.iter().map(|touch| (touch.slot, 0, touch.take));
        Self { rule, takes: takes.collect(), gives: 0, image: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Search {
    /// Events in an order in which they can occur, and whether no embedding has fewer.
    Found(Vec<Occurrence>, bool),
    Impossible,
    Stopped(Stop),
}

impl Search {
    fn of(found: Option<Vec<Occurrence>>, ending: &Ending) -> Self {
        match (found, ending) {
            (Some(events), _) => Self::Found(events, true),
            (None, Ending::Stopped(stop)) => Self::Stopped(*stop),
            (None, _) => Self::Impossible,
        }
    }

    /// The better of the results of two searches, each for some of the embeddings.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Found(a, x), Self::Found(b, y)) => {
                Self::Found(if b.len() < a.len() { b } else { a }, x && y)
            }
            (Self::Impossible, either) | (either, Self::Impossible) => either,
            (Self::Found(events, _), _) | (_, Self::Found(events, _)) => Self::Found(events, false),
            (_, stopped) => stopped,
        }
    }

    fn size(&self) -> Option<usize> {
        if let Self::Found(events, _) = self { Some(events.len()) } else { None }
    }

    fn is_interrupted(&self) -> bool {
        matches!(self, Self::Stopped(stop) if *stop != Stop::MaxEvents)
    }
}

/// An action, with a value for each variable that it shares.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Want {
    direction: Direction,
    /// In ascending order.
    messages: Vec<MessageId>,
    /// By lane and position.
    after: Vec<(usize, usize)>,
}

impl Want {
    fn accepts(&self, message: MessageId) -> bool {
        self.messages.binary_search(&message).is_ok()
    }
}

/// The actions of one tester, of which there is at least one.
#[derive(Clone, Debug)]
struct Lane {
    pco: Pco,
    wants: Vec<Want>,
}

/// Where the unfolding of a product ends.
struct Finish {
    /// The last join.
    rule: usize,
    /// The size of the local configurations that are too large.
    bound: usize,
}

impl Finish {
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

    /// The presets of the rules that gather the finished lanes one by one. The slots of the lanes
    /// start at `first`, and each of these rules has a slot of its own after them.
    fn joins(&self, first: usize) -> impl Iterator<Item = Vec<Slot>> {
        let count = self.lanes.len();
        (0..count).map(move |lane| {
            let gathered = lane.checked_sub(1).map(|before| first + count + before);
            std::iter::once(first + lane).chain(gathered).map(|slot| slot as Slot).collect()
        })
    }

    /// For a product with so many `rules` before its joins, and a bound on their events.
    fn finish(&self, rules: usize, bound: Option<usize>) -> Finish {
        let joins = self.lanes.len();
        Finish { rule: rules + joins - 1, bound: bound.map_or(usize::MAX, |events| events + joins) }
    }

    fn actions(&self) -> usize {
        self.lanes.iter().map(|lane| lane.wants.len()).sum()
    }

    /// Looks for an embedding with fewer events than `bound`.
    fn search(&self, part: &mut Part, bound: Option<usize>) -> Result<Search> {
        let first = direct::search(part, *self, bound)?;
        if self.actions() == 1 || first.is_interrupted() {
            return Ok(first);
        }
        let bound = first.size().or(bound);
        if bound.is_none() && self.lacks_messages(part)? {
            return Ok(Search::Impossible);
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

    /// Whether the equal actions of some tester cannot all be met, in whatever order.
    fn lacks_messages(&self, part: &mut Part) -> Result<bool> {
        for lane in self.lanes {
            let mut classes = std::collections::BTreeMap::<_, Vec<Want>>::new();
            for want in &lane.wants {
                let unordered = Want { after: Vec::new(), ..want.clone() };
                classes.entry(&want.messages).or_default().push(unordered);
            }
            for wants in classes.into_values() {
                let lanes = &[Lane { pco: lane.pco, wants }];
                match direct::search(part, Goal { lanes, ..*self }, None)? {
                    Search::Impossible => return Ok(true),
                    Search::Stopped(_) => return Ok(false),
                    Search::Found(..) => {}
                }
            }
        }
        Ok(false)
    }
}

/// Embeds the actions of a purpose at `pcos`, which are in ascending order and are the part's.
pub(super) fn search(
    component: &Component,
    (pcos, part): (&[Pco], &mut Part),
    purpose: &Purpose,
    budget: Budget,
    limits: &Limits,
) -> Result<Search> {
    let busy: Vec<_> =
        pcos.iter().copied().filter(|&pco| !purpose.wishes[pco].is_empty()).collect();
    if busy.is_empty() {
        return Ok(Search::Found(Vec::new(), true));
    }
    let lane = |pco: Pco, assignment: &Assignment| {
        let wants = purpose.wishes[pco].iter().map(|wish| Want {
            direction: wish.direction,
            messages: wish.candidates.messages(assignment),
            after: Vec::from_iter(
                wish.after.iter().map(|&(pco, at)| (busy.partition_point(|&p| p < pco), at)),
            ),
        });
        Lane { pco, wants: wants.collect() }
    };
    let mut best = Search::Impossible;
    let wishes = busy.iter().flat_map(|&pco| &purpose.wishes[pco]);
    for assignment in matching::assignments(wishes, limits)? {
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
