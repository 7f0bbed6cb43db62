//! The product in which messages wait at their PCO: a send may be done long before its event, and
//! a receive long after.
//!
//! A tester must receive the outputs in an event's past before it sends that event's inputs or
//! receives its outputs. So each token has a *grade*: for each lane, how many actions are done by
//! the time that the outputs in the token's past can all have been received. An event may not have
//! an action that comes before its grade, and its other inputs wait until the lane has got so far.

use super::{Finish, Goal, Grade, Occurrence, Search};
use crate::error::Result;
use crate::limits::Stop;
use crate::net::{Direction, Tokens};
use crate::unfold::component::MessageId;
use crate::unfold::intern::Interner;
use crate::unfold::part::{Part, Touch};
use crate::unfold::prefix::{self, EventId, Prefix, Slot, System, Token};

/// An event with more ways to occur stops the search, as the limit on events would.
const MAX_OUTCOMES: usize = 1 << 12;

pub(super) fn search(part: &mut Part, goal: Goal<'_>, bound: Option<usize>) -> Result<Search> {
    let (found, ending) = part.settle(|part| {
        let mut product = Product::new(part, goal, bound);
        let (prefix, ending) = prefix::build(&mut product, goal.budget, goal.limits)?;
        let last = product.finish.reached(&prefix, &ending);
        Ok((last.map(|last| product.embedding(&prefix, last)).transpose()?, ending))
    })?;
    Ok(Search::of(found, &ending))
}

/// The tokens of a place by grade, in ascending order. A place that is tested for being empty has
/// one entry, even without tokens, as all that touch it are ordered.
type Heap = Vec<(Grade, Tokens)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct LaneState {
    done: usize,
    /// Whether each action has its event.
    matched: Vec<bool>,
}

/// One way for a move to occur, in the making.
#[derive(Clone)]
struct Way {
    occurrence: Occurrence,
    levels: Vec<usize>,
    heaps: Vec<Heap>,
    lanes: Vec<LaneState>,
}

/// Its rules are the moves, the actions, and the joins.
struct Product<'a> {
    part: &'a Part,
    goal: Goal<'a>,
    /// The lanes at which each move has messages.
    visits: Vec<Vec<usize>>,
    /// A lane, a position, and the other lanes that it reads.
    actions: Vec<(usize, usize, Vec<usize>)>,
    ordered: Vec<bool>,
    grades: Interner<Vec<usize>>,
    heaps: Interner<Heap>,
    states: Interner<LaneState>,
    initial: Vec<Token>,
    finish: Finish,
}

fn distinct(lanes: impl Iterator<Item = usize>) -> Vec<usize> {
    lanes.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

impl<'a> Product<'a> {
    fn new(part: &'a Part, goal: Goal<'a>, bound: Option<usize>) -> Self {
        let visits = part.moves.iter().map(|step| {
            distinct(step.inputs.iter().chain(&step.outputs).filter_map(|&m| goal.lane_of(m)))
        });
        let actions = goal.lanes.iter().enumerate().flat_map(|(lane, each)| {
            let wants = each.wants.iter().enumerate();
            wants.map(move |(at, want)| (lane, at, distinct(want.after.iter().map(|each| each.0))))
        });
        let ordered = part.ordered();
        let (mut grades, mut heaps, mut states) =
            <(Interner<_>, Interner<_>, Interner<_>)>::default();
        grades.id(vec![0; goal.lanes.len()]);
        let mut initial = part.tokens();
        for Token { slot, value } in &mut initial {
            let kept = *value > 0 || ordered[*slot as usize];
            *value = heaps.id(Vec::from_iter(kept.then_some((0, *value))));
        }
        initial.extend((part.slots() as Slot..).zip(goal.lanes).map(|(slot, lane)| {
            let state = LaneState { done: 0, matched: vec![false; lane.wants.len()] };
            Token { slot, value: states.id(state) }
        }));
        let finish = goal
            .finish(part.moves.len() + goal.actions(), bound.map(|events| events + goal.actions()));
        let (visits, actions) = (visits.collect(), actions.collect());
        Self { part, goal, visits, actions, ordered, grades, heaps, states, initial, finish }
    }

    fn first_join(&self) -> usize {
        self.part.moves.len() + self.actions.len()
    }

    fn lane_slot(&self, lane: usize) -> Slot {
        (self.part.slots() + lane) as Slot
    }

    fn ways(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Way>> {
        let (part, arity) = (self.part, self.part.arity(rule));
        let lanes = values[arity..].iter().map(|&state| self.states.get(state).clone()).collect();
        let occurrence = Occurrence { rule, takes: Vec::new(), gives: 0, image: Vec::new() };
        let levels = vec![0; self.goal.lanes.len()];
        let mut ways = vec![Way { occurrence, levels, heaps: Vec::new(), lanes }];
        let mut values = values.iter();
        for touch in &part.moves[rule].touches {
            let held = (touch.take > 0 || part.counted[touch.slot as usize]).then(|| values.next());
            let heap = held.flatten().map_or(Heap::new(), |&heap| self.heaps.get(heap).clone());
            ways = self.take(ways, touch, heap)?;
        }
        let step = &part.moves[rule];
        for &message in &step.inputs {
            ways = self.pass(ways, message, Direction::Input)?;
        }
        for &message in &step.outputs {
            ways = self.pass(ways, message, Direction::Output)?;
        }
        for way in &mut ways {
            for lane in step.outputs.iter().filter_map(|&message| self.goal.lane_of(message)) {
                let at = self.visits[rule].partition_point(|&other| other < lane);
                let image = way.occurrence.image.iter().map(|each| each.0);
                let last =
                    image.filter(|id| id.0 == self.goal.lanes[lane].pco).map(|id| id.1 + 1).max();
                way.levels[lane] = way.levels[lane].max(way.lanes[at].done).max(last.unwrap_or(0));
            }
            way.occurrence.gives = self.grades.id(way.levels.clone()) as Grade;
        }
        Ok(ways)
    }

    /// Goes on with each choice of the tokens to take from a place.
    fn take(&self, mut ways: Vec<Way>, touch: &Touch, heap: Heap) -> Result<Vec<Way>, Stop> {
        let (ordered, mut later) = (self.ordered[touch.slot as usize], total(&heap));
        ways.iter_mut().for_each(|way| way.heaps.push(Heap::new()));
        let mut ways: Vec<_> = ways.into_iter().map(|way| (way, touch.take)).collect();
        for (grade, held) in heap {
            later -= held;
            let mut longer = Vec::new();
            for (way, missing) in ways {
                for taken in missing.saturating_sub(later)..=missing.min(held) {
                    let mut way = way.clone();
                    if taken > 0 || ordered {
                        let levels = way.levels.iter_mut().zip(self.grades.get(grade.into()));
                        levels.for_each(|(mine, theirs)| *mine = (*mine).max(*theirs));
                        way.occurrence.takes.push((touch.slot, grade, taken));
                    }
                    if let Some(rest) =
                        way.heaps.last_mut().filter(|_| taken < held && !touch.reset)
                    {
                        rest.push((grade, held - taken));
                    }
                    push(&mut longer, (way, missing - taken))?;
                }
            }
            ways = longer;
        }
        Ok(ways.into_iter().map(|each| each.0).collect())
    }

    /// Goes on with a message as no action, and as each that it can be.
    fn pass(
        &self,
        ways: Vec<Way>,
        message: MessageId,
        direction: Direction,
    ) -> Result<Vec<Way>, Stop> {
        let Some(lane) = self.goal.lane_of(message) else { return Ok(ways) };
        let (pco, wants) = (self.goal.lanes[lane].pco, &self.goal.lanes[lane].wants);
        let mut longer = Vec::new();
        for way in ways {
            let at = self.visits[way.occurrence.rule].partition_point(|&other| other < lane);
            let (level, done) = (way.levels[lane], way.lanes[at].done);
            let positions = match direction {
                Direction::Input => level..done,
                Direction::Output => level.max(done)..wants.len(),
            };
            for position in positions {
                let want = &wants[position];
                if want.accepts(message) && !way.lanes[at].matched[position] {
                    let mut way = way.clone();
                    way.lanes[at].matched[position] = true;
                    way.occurrence.image.push(((pco, position), message));
                    push(&mut longer, way)?;
                }
            }
            if direction == Direction::Output || level <= done {
                push(&mut longer, way)?;
            }
        }
        Ok(longer)
    }

    fn gives(&mut self, way: Way) -> Vec<Token> {
        let (part, rule, mut gives) = (self.part, way.occurrence.rule, Vec::new());
        for (&Touch { slot, give, .. }, mut heap) in part.moves[rule].touches.iter().zip(way.heaps)
        {
            // A slot of no place carries no causality.
            let grade = if (slot as usize) < part.places.len() { way.occurrence.gives } else { 0 };
            match heap.binary_search_by_key(&grade, |entry| entry.0) {
                _ if self.ordered[slot as usize] => {
                    heap = vec![(grade, total(&heap).saturating_add(give))]
                }
                Ok(at) => heap[at].1 = heap[at].1.saturating_add(give),
                Err(at) if give > 0 => heap.insert(at, (grade, give)),
                Err(_) => {}
            }
            if part.counted[slot as usize] || !heap.is_empty() {
                gives.push(Token { slot, value: self.heaps.id(heap) });
            }
        }
        for (&lane, state) in self.visits[rule].iter().zip(way.lanes) {
            gives.push(Token { slot: self.lane_slot(lane), value: self.states.id(state) });
        }
        gives
    }

    fn embedding(&mut self, prefix: &Prefix, last: EventId) -> Result<Vec<Occurrence>> {
        let moves = self.part.moves.len();
        let events = prefix.configuration(last).into_iter().map(|event| prefix.event(event));
        let occurrences = events.filter(|event| event.rule < moves).map(|event| {
            let values: Vec<_> =
                event.preset.iter().map(|&c| prefix.condition(c).token.value).collect();
            Ok(self.ways(event.rule, &values)?.swap_remove(event.outcome as usize).occurrence)
        });
        occurrences.collect()
    }
}

fn total(heap: &Heap) -> Tokens {
    heap.iter().fold(0, |sum, entry| sum.saturating_add(entry.1))
}

fn push<T>(ways: &mut Vec<T>, way: T) -> Result<(), Stop> {
    ways.push(way);
    if ways.len() > MAX_OUTCOMES { Err(Stop::MaxEvents) } else { Ok(()) }
}

impl System for Product<'_> {
    fn slots(&self) -> usize {
        self.part.slots() + 2 * self.goal.lanes.len()
    }

    fn initial(&self) -> Vec<Token> {
        self.initial.clone()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        let mut presets = self.part.presets();
        for (preset, lanes) in presets.iter_mut().zip(&self.visits) {
            preset.extend(lanes.iter().map(|&lane| self.lane_slot(lane)));
        }
        presets.extend(self.actions.iter().map(|(lane, _, read)| {
            std::iter::once(lane).chain(read).map(|&lane| self.lane_slot(lane)).collect()
        }));
        presets.extend(self.goal.joins(self.part.slots()));
        presets
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        let Some(action) = rule.checked_sub(self.part.moves.len()) else {
            return position >= self.part.arity(rule)
                || self.part.admits(rule, position, total(self.heaps.get(value)));
        };
        let Some((lane, at, read)) = self.actions.get(action) else {
            let finished = |s: &LaneState| s.done == s.matched.len() && !s.matched.contains(&false);
            return position > 0 || finished(self.states.get(value));
        };
        let (want, state) = (&self.goal.lanes[*lane].wants[*at], self.states.get(value));
        match position.checked_sub(1).map(|other| read[other]) {
            None => state.done == *at && (want.direction == Direction::Input || state.matched[*at]),
            Some(other) => want.after.iter().all(|&(lane, at)| lane != other || state.done > at),
        }
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        let Some(action) = rule.checked_sub(self.part.moves.len()) else {
            return Ok(self.ways(rule, values)?.into_iter().map(|way| self.gives(way)).collect());
        };
        let Some((lane, at, read)) = self.actions.get(action) else {
            let slot = self.lane_slot(self.goal.lanes.len() + rule - self.first_join());
            return Ok(vec![vec![Token { slot, value: 0 }]]);
        };
        let next = self.states.id(LaneState { done: at + 1, ..self.states.get(values[0]).clone() });
        let lanes = std::iter::once((lane, &next)).chain(read.iter().zip(&values[1..]));
        Ok(vec![lanes.map(|(&lane, &value)| Token { slot: self.lane_slot(lane), value }).collect()])
    }

    fn stops_at(&mut self, prefix: &Prefix, event: EventId) -> bool {
        self.finish.stops_at(prefix.event(event))
    }
}
