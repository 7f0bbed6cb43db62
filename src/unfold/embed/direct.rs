//! The product in which an action takes place with its event.
//!
//! Each lane has a slot, with the number of its actions that are done. A move whose messages could
//! be actions has a *watched* copy, which takes the slots of the lanes concerned and does as many
//! actions as it can. Doing an action early never hurts, so one copy is enough.

use hashbrown::HashMap;

use super::{EmbeddingOutcome, Goal, LaneAction, Matched, Occurrence, StopRule};
use crate::error::Result;
use crate::net::Direction;
use crate::unfold::component::MessageId;
use crate::unfold::part::Part;
use crate::unfold::prefix::{self, EventId, Prefix, Slot, System, Token};
use crate::unfold::purpose::ActionId;

pub(super) fn search(
    part: &mut Part,
    goal: Goal<'_>,
    bound: Option<usize>,
) -> Result<EmbeddingOutcome> {
    let (found, ending) = part.until_safe(|part| {
        let mut product = DirectProduct::new(part, goal, bound);
        let (prefix, ending) = prefix::build(&mut product, goal.budget, goal.limits)?;
        let last = product.stop_rule.reached(&prefix, &ending);
        Ok((last.map(|last| product.embedding(&prefix, last)), ending))
    })?;
    Ok(EmbeddingOutcome::of(found, &ending))
}

/// A move whose messages may be actions.
struct WatchedMove {
    rule: usize,
    /// The lanes of those actions and of the actions that they come after, in ascending order.
    lanes: Vec<usize>,
}

/// Its rules are numbered: the moves, then the watched moves, then the joins.
struct DirectProduct<'a> {
    part: &'a Part,
    goal: Goal<'a>,
    watched: Vec<WatchedMove>,
    stop_rule: StopRule,
}

impl<'a> DirectProduct<'a> {
    fn new(part: &'a Part, goal: Goal<'a>, bound: Option<usize>) -> Self {
        let mut readers: HashMap<MessageId, Vec<usize>> = HashMap::new();
        for (at, lane) in goal.lanes.iter().enumerate() {
            for wanted in &lane.actions {
                for &message in &wanted.messages {
                    let lanes = readers.entry(message).or_insert_with(|| vec![at]);
                    lanes.extend(wanted.after.iter().map(|earlier| earlier.lane));
                }
            }
        }
        let watched = part.moves.iter().enumerate().filter_map(|(rule, step)| {
            let messages = step.inputs.iter().chain(&step.outputs);
            let mut lanes: Vec<_> =
                messages.flat_map(|m| readers.get(m)).flatten().copied().collect();
            lanes.sort_unstable();
            lanes.dedup();
            (!lanes.is_empty()).then_some(WatchedMove { rule, lanes })
        });
        let watched: Vec<_> = watched.collect();
        let stop_rule = goal.stop_rule(part.moves.len() + watched.len(), bound);
        Self { part, goal, watched, stop_rule }
    }

    fn first_join(&self) -> usize {
        self.part.moves.len() + self.watched.len()
    }

    fn watched(&self, rule: usize) -> Option<&WatchedMove> {
        self.watched.get(rule.checked_sub(self.part.moves.len())?)
    }

    /// Does as many actions as the messages of a move allow, and returns them. `done[i]` is the
    /// number of actions that `lanes[i]` has done, before and after.
    fn advance(&self, rule: usize, lanes: &[usize], done: &mut [u64]) -> Vec<Matched> {
        let step = &self.part.moves[rule];
        let mut matched = Vec::new();
        for (direction, copies) in
            [(Direction::Input, &step.inputs), (Direction::Output, &step.outputs)]
        {
            let mut matching = MessageMatching { copies, owners: vec![None; copies.len()] };
            let mut progress = true;
            while std::mem::take(&mut progress) {
                for (at, lane) in lanes.iter().map(|&lane| &self.goal.lanes[lane]).enumerate() {
                    while let Some(wanted) = lane.actions.get(done[at] as usize)
                        && wanted.direction == direction
                        && wanted.after.iter().all(|earlier| {
                            lanes
                                .binary_search(&earlier.lane)
                                .is_ok_and(|at| done[at] > earlier.position as u64)
                        })
                        && matching.claim(Claim {
                            id: ActionId { pco: lane.pco, position: done[at] as usize },
                            action: wanted,
                        })
                    {
                        (done[at], progress) = (done[at] + 1, true);
                    }
                }
            }
            let claimed = matching.owners.into_iter().zip(copies);
            matched.extend(
                claimed
                    .filter_map(|(owner, &message)| Some(Matched { action: owner?.id, message })),
            );
        }
        matched
    }

    fn embedding(&self, prefix: &Prefix, last: EventId) -> Vec<Occurrence> {
        let events = prefix.configuration(last).into_iter().map(|event| prefix.event(event));
        let occurrences = events.filter(|event| event.rule < self.first_join()).map(|event| {
            let Some(WatchedMove { rule, lanes }) = self.watched(event.rule) else {
                return Occurrence::plain(self.part, event.rule);
            };
            let read = event.preset[self.part.arity(*rule)..].iter();
            let mut done: Vec<_> = read.map(|&each| prefix.condition(each).token.value).collect();
            let matched = self.advance(*rule, lanes, &mut done);
            Occurrence { matched, ..Occurrence::plain(self.part, *rule) }
        });
        occurrences.collect()
    }
}

impl System for DirectProduct<'_> {
    fn slots(&self) -> usize {
        self.part.slots() + 2 * self.goal.lanes.len()
    }

    fn initial(&self) -> Vec<Token> {
        let lanes = (self.part.slots() as Slot..).take(self.goal.lanes.len());
        self.part.tokens().into_iter().chain(lanes.map(|slot| Token { slot, value: 0 })).collect()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        let mut presets = self.part.presets();
        let first = self.part.slots();
        for WatchedMove { rule, lanes } in &self.watched {
            let lanes = lanes.iter().map(|lane| (first + lane) as Slot);
            presets.push(presets[*rule].iter().copied().chain(lanes).collect());
        }
        presets.extend(self.goal.joins(first));
        presets
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        match rule.checked_sub(self.first_join()) {
            Some(lane) => position > 0 || value == self.goal.lanes[lane].actions.len() as u64,
            None => {
                self.part.admits(self.watched(rule).map_or(rule, |each| each.rule), position, value)
            }
        }
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        let first = self.part.slots();
        if let Some(lane) = rule.checked_sub(self.first_join()) {
            let slot = (first + self.goal.lanes.len() + lane) as Slot;
            return Ok(vec![vec![Token { slot, value: 0 }]]);
        }
        let Some(WatchedMove { rule, lanes }) = self.watched(rule) else {
            return Ok(vec![self.part.gives(rule, values)?]);
        };
        let mut done = values[self.part.arity(*rule)..].to_vec();
        if self.advance(*rule, lanes, &mut done).is_empty() {
            return Ok(Vec::new());
        }
        let mut gives = self.part.gives(*rule, values)?;
        let slots = lanes.iter().map(|lane| (first + lane) as Slot);
        gives.extend(slots.zip(done).map(|(slot, value)| Token { slot, value }));
        Ok(vec![gives])
    }

    fn stops_at(&mut self, prefix: &Prefix, event: EventId) -> bool {
        self.stop_rule.stops_at(prefix.event(event))
    }
}

/// An action that needs a message.
#[derive(Clone, Copy)]
struct Claim<'a> {
    id: ActionId,
    action: &'a LaneAction,
}

/// A bipartite matching of actions to the messages of one event, grown by augmenting paths.
struct MessageMatching<'a> {
    copies: &'a [MessageId],
    owners: Vec<Option<Claim<'a>>>,
}

impl<'a> MessageMatching<'a> {
    fn claim(&mut self, claim: Claim<'a>) -> bool {
        self.augment(claim, &mut vec![false; self.copies.len()])
    }

    /// Takes a free copy, or one whose owner can move to another.
    fn augment(&mut self, claim: Claim<'a>, tried: &mut [bool]) -> bool {
        let copies = self.copies;
        let mut fitting: Vec<_> =
            (0..copies.len()).filter(|&at| claim.action.accepts(copies[at])).collect();
        fitting.sort_by_key(|&at| self.owners[at].is_some());
        for at in fitting {
            if !std::mem::replace(&mut tried[at], true)
                && self.owners[at].is_none_or(|owner| self.augment(owner, tried))
            {
                self.owners[at] = Some(claim);
                return true;
            }
        }
        false
    }
}
