//! The product in which messages wait at their PCO: a send may be done long before its event, and
//! a receive long after.
//!
//! A tester must receive the outputs in an event's past before it sends that event's inputs or
//! receives its outputs. So each token has a *grade*: for each lane, how many actions are done by
//! the time that the outputs in the token's past can all have been received. An event may not have
//! an action that comes before its grade, and its other inputs wait until the lane has got so far.

use super::{EmbeddingOutcome, Goal, Grade, Matched, Occurrence, StopRule, TakenTokens};
use crate::error::Result;
use crate::limits::Stop;
use crate::net::{Direction, Tokens};
use crate::unfold::component::MessageId;
use crate::unfold::intern::Interner;
use crate::unfold::part::{Part, PlaceArcs};
use crate::unfold::prefix::{self, EventId, Prefix, Slot, System, Token};
use crate::unfold::purpose::ActionId;

/// An event with more ways to occur stops the search, as the limit on events would.
const MAX_OUTCOMES: usize = 1 << 12;

pub(super) fn search(
    part: &mut Part,
    goal: Goal<'_>,
    bound: Option<usize>,
) -> Result<EmbeddingOutcome> {
    let (found, ending) = part.until_safe(|part| {
        let mut product = BufferedProduct::new(part, goal, bound);
        let (prefix, ending) = prefix::build(&mut product, goal.budget, goal.limits)?;
        let last = product.stop_rule.reached(&prefix, &ending);
        Ok((last.map(|last| product.embedding(&prefix, last)).transpose()?, ending))
    })?;
    Ok(EmbeddingOutcome::of(found, &ending))
}

/// The tokens of a place by grade, in ascending order. A place with an inhibitor or reset arc has
/// just one entry, even without tokens: all events that touch it are ordered, and pass its grade on.
type GradedTokens = Vec<(Grade, Tokens)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct LaneState {
    /// How many of its actions the tester has done.
    done: usize,
    /// For each action, whether an event has taken or given its message.
    matched: Vec<bool>,
}

/// One way for a move to occur, as far as its tokens and messages have been chosen.
#[derive(Clone)]
struct PartialOccurrence {
    occurrence: Occurrence,
    /// Its grade so far, as a number of actions for each lane.
    levels: Vec<usize>,
    /// What is left on each place that it touches.
    contents: Vec<GradedTokens>,
    /// The state of each lane at which it has messages.
    lanes: Vec<LaneState>,
}

/// The rule by which a tester does one action.
struct ActionRule {
    lane: usize,
    position: usize,
    /// The other lanes, in which it waits for some action.
    read: Vec<usize>,
}

/// Its rules are numbered: the moves, then the actions, then the joins.
struct BufferedProduct<'a> {
    part: &'a Part,
    goal: Goal<'a>,
    /// The lanes at which each move has messages.
    lanes_of_move: Vec<Vec<usize>>,
    actions: Vec<ActionRule>,
    /// See [`Part::ordered`].
    ordered: Vec<bool>,
    grades: Interner<Vec<usize>>,
    contents: Interner<GradedTokens>,
    states: Interner<LaneState>,
    initial: Vec<Token>,
    stop_rule: StopRule,
}

fn distinct(lanes: impl Iterator<Item = usize>) -> Vec<usize> {
    lanes.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

impl<'a> BufferedProduct<'a> {
    fn new(part: &'a Part, goal: Goal<'a>, bound: Option<usize>) -> Self {
        let lanes_of_move = part.moves.iter().map(|step| {
            distinct(step.inputs.iter().chain(&step.outputs).filter_map(|&m| goal.lane_of(m)))
        });
        let actions = goal.lanes.iter().enumerate().flat_map(|(lane, each)| {
            let actions = each.actions.iter().enumerate();
            actions.map(move |(position, wanted)| ActionRule {
                lane,
                position,
                read: distinct(wanted.after.iter().map(|each| each.lane)),
            })
        });
        let ordered = part.ordered();
        let mut grades = Interner::default();
        let mut contents = Interner::default();
        let mut states = Interner::default();
        grades.id(vec![0; goal.lanes.len()]);
        let mut initial = part.tokens();
        for Token { slot, value } in &mut initial {
            let kept = *value > 0 || ordered[*slot as usize];
            *value = contents.id(Vec::from_iter(kept.then_some((0, *value))));
        }
        initial.extend((part.slots() as Slot..).zip(goal.lanes).map(|(slot, lane)| {
            let state = LaneState { done: 0, matched: vec![false; lane.actions.len()] };
            Token { slot, value: states.id(state) }
        }));
        let stop_rule = goal.stop_rule(
            part.moves.len() + goal.action_count(),
            bound.map(|events| events + goal.action_count()),
        );
        let lanes_of_move = lanes_of_move.collect();
        let actions = actions.collect();
        Self {
            part,
            goal,
            lanes_of_move,
            actions,
            ordered,
            grades,
            contents,
            states,
            initial,
            stop_rule,
        }
    }

    fn first_join(&self) -> usize {
        self.part.moves.len() + self.actions.len()
    }

    fn lane_slot(&self, lane: usize) -> Slot {
        (self.part.slots() + lane) as Slot
    }

    /// All the ways for a move to occur on these tokens. They are the outcomes of its rule.
    fn ways(&mut self, rule: usize, values: &[u64]) -> Result<Vec<PartialOccurrence>> {
        let part = self.part;
        let arity = self.part.arity(rule);
        let lanes = values[arity..].iter().map(|&state| self.states.get(state).clone()).collect();
        let occurrence = Occurrence { rule, takes: Vec::new(), gives: 0, matched: Vec::new() };
        let levels = vec![0; self.goal.lanes.len()];
        let mut ways = vec![PartialOccurrence { occurrence, levels, contents: Vec::new(), lanes }];
        let mut values = values.iter();
        for touch in &part.moves[rule].touches {
            let held = (touch.take > 0 || part.counted[touch.slot as usize]).then(|| values.next());
            let tokens = held
                .flatten()
                .map_or(GradedTokens::new(), |&tokens| self.contents.get(tokens).clone());
            ways = self.take(ways, touch, tokens)?;
        }
        let step = &part.moves[rule];
        for &message in &step.inputs {
            ways = self.match_message(ways, message, Direction::Input)?;
        }
        for &message in &step.outputs {
            ways = self.match_message(ways, message, Direction::Output)?;
        }
        for way in &mut ways {
            for lane in step.outputs.iter().filter_map(|&message| self.goal.lane_of(message)) {
                let at = self.lanes_of_move[rule].partition_point(|&other| other < lane);
                let done = way.occurrence.matched.iter().map(|each| each.action);
                let last = done
                    .filter(|id| id.pco == self.goal.lanes[lane].pco)
                    .map(|id| id.position + 1)
                    .max();
                way.levels[lane] = way.levels[lane].max(way.lanes[at].done).max(last.unwrap_or(0));
            }
            way.occurrence.gives = self.grades.id(way.levels.clone()) as Grade;
        }
        Ok(ways)
    }

    /// Extends each way by each choice of how many tokens of each grade it takes from a place.
    fn take(
        &self,
        mut ways: Vec<PartialOccurrence>,
        touch: &PlaceArcs,
        tokens: GradedTokens,
    ) -> Result<Vec<PartialOccurrence>, Stop> {
        let ordered = self.ordered[touch.slot as usize];
        let mut later = total(&tokens);
        ways.iter_mut().for_each(|way| way.contents.push(GradedTokens::new()));
        let mut ways: Vec<_> = ways.into_iter().map(|way| (way, touch.take)).collect();
        for (grade, held) in tokens {
            later -= held;
            let mut longer = Vec::new();
            for (way, missing) in ways {
                for taken in missing.saturating_sub(later)..=missing.min(held) {
                    let mut way = way.clone();
                    if taken > 0 || ordered {
                        let levels = way.levels.iter_mut().zip(self.grades.get(grade.into()));
                        levels.for_each(|(mine, theirs)| *mine = (*mine).max(*theirs));
                        way.occurrence.takes.push(TakenTokens {
                            slot: touch.slot,
                            grade,
                            count: taken,
                        });
                    }
                    if let Some(rest) =
                        way.contents.last_mut().filter(|_| taken < held && !touch.reset)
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

    /// Extends each way by each use of a message: as one of the actions that it fits, or as none.
    fn match_message(
        &self,
        ways: Vec<PartialOccurrence>,
        message: MessageId,
        direction: Direction,
    ) -> Result<Vec<PartialOccurrence>, Stop> {
        let Some(lane) = self.goal.lane_of(message) else { return Ok(ways) };
        let pco = self.goal.lanes[lane].pco;
        let actions = &self.goal.lanes[lane].actions;
        let mut longer = Vec::new();
        for way in ways {
            let at = self.lanes_of_move[way.occurrence.rule].partition_point(|&other| other < lane);
            let level = way.levels[lane];
            let done = way.lanes[at].done;
            let positions = match direction {
                Direction::Input => level..done,
                Direction::Output => level.max(done)..actions.len(),
            };
            for position in positions {
                let wanted = &actions[position];
                if wanted.accepts(message) && !way.lanes[at].matched[position] {
                    let mut way = way.clone();
                    way.lanes[at].matched[position] = true;
                    way.occurrence
                        .matched
                        .push(Matched { action: ActionId { pco, position }, message });
                    push(&mut longer, way)?;
                }
            }
            if direction == Direction::Output || level <= done {
                push(&mut longer, way)?;
            }
        }
        Ok(longer)
    }

    fn gives(&mut self, way: PartialOccurrence) -> Vec<Token> {
        let part = self.part;
        let rule = way.occurrence.rule;
        let mut gives = Vec::new();
        for (&PlaceArcs { slot, give, .. }, mut tokens) in
            part.moves[rule].touches.iter().zip(way.contents)
        {
            // A slot that stands for no place only orders the unfolding, and passes on no grade.
            let grade = if (slot as usize) < part.places.len() { way.occurrence.gives } else { 0 };
            match tokens.binary_search_by_key(&grade, |entry| entry.0) {
                _ if self.ordered[slot as usize] => {
                    tokens = vec![(grade, total(&tokens).saturating_add(give))]
                }
                Ok(at) => tokens[at].1 = tokens[at].1.saturating_add(give),
                Err(at) if give > 0 => tokens.insert(at, (grade, give)),
                Err(_) => {}
            }
            if part.counted[slot as usize] || !tokens.is_empty() {
                gives.push(Token { slot, value: self.contents.id(tokens) });
            }
        }
        for (&lane, state) in self.lanes_of_move[rule].iter().zip(way.lanes) {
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

fn total(tokens: &GradedTokens) -> Tokens {
    tokens.iter().fold(0, |sum, entry| sum.saturating_add(entry.1))
}

fn push<T>(ways: &mut Vec<T>, way: T) -> Result<(), Stop> {
    ways.push(way);
    if ways.len() > MAX_OUTCOMES { Err(Stop::MaxEvents) } else { Ok(()) }
}

impl System for BufferedProduct<'_> {
    fn slots(&self) -> usize {
        self.part.slots() + 2 * self.goal.lanes.len()
    }

    fn initial(&self) -> Vec<Token> {
        self.initial.clone()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        let mut presets = self.part.presets();
        for (preset, lanes) in presets.iter_mut().zip(&self.lanes_of_move) {
            preset.extend(lanes.iter().map(|&lane| self.lane_slot(lane)));
        }
        presets.extend(self.actions.iter().map(|ActionRule { lane, read, .. }| {
            std::iter::once(lane).chain(read).map(|&lane| self.lane_slot(lane)).collect()
        }));
        presets.extend(self.goal.joins(self.part.slots()));
        presets
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        let Some(action) = rule.checked_sub(self.part.moves.len()) else {
            return position >= self.part.arity(rule)
                || self.part.admits(rule, position, total(self.contents.get(value)));
        };
        let Some(ActionRule { lane, position: at, read }) = self.actions.get(action) else {
            let finished = |s: &LaneState| s.done == s.matched.len() && !s.matched.contains(&false);
            return position > 0 || finished(self.states.get(value));
        };
        let wanted = &self.goal.lanes[*lane].actions[*at];
        let state = self.states.get(value);
        match position.checked_sub(1).map(|other| read[other]) {
            None => {
                state.done == *at && (wanted.direction == Direction::Input || state.matched[*at])
            }
            Some(other) => wanted
                .after
                .iter()
                .all(|earlier| earlier.lane != other || state.done > earlier.position),
        }
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        let Some(action) = rule.checked_sub(self.part.moves.len()) else {
            return Ok(self.ways(rule, values)?.into_iter().map(|way| self.gives(way)).collect());
        };
        let Some(ActionRule { lane, position: at, read }) = self.actions.get(action) else {
            let slot = self.lane_slot(self.goal.lanes.len() + rule - self.first_join());
            return Ok(vec![vec![Token { slot, value: 0 }]]);
        };
        let next = self.states.id(LaneState { done: at + 1, ..self.states.get(values[0]).clone() });
        let lanes = std::iter::once((lane, &next)).chain(read.iter().zip(&values[1..]));
        Ok(vec![lanes.map(|(&lane, &value)| Token { slot: self.lane_slot(lane), value }).collect()])
    }

    fn stops_at(&mut self, prefix: &Prefix, event: EventId) -> bool {
        self.stop_rule.stops_at(prefix.event(event))
    }
}
