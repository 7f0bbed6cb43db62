//! Runs a mutant beside a model that has calls, of which a tester sees only the answers.
//!
//! The mutant is killed where it does not offer a call of the test, or can give an answer that the
//! model does not allow. An answer is a result with the tokens of the observed places.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::HashMap;

use super::Killability;
use super::lockstep::{MAX_PAIRS, survived};
use crate::error::Result;
use crate::limits::Pacer;
use crate::ml::Bag;
use crate::net::{Binding, Call, PlaceId};
use crate::suite::player::{Player, Sequence, State};

/// A call and its answer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Event {
    call: Call,
    tokens: Vec<Bag>,
}

/// The markings that fit the answers so far.
type States = BTreeSet<State>;

/// What the model can do next, and what becomes of the mutant.
struct Move {
    event: Event,
    binding: Binding,
    kills: bool,
    /// `None` if the mutant gives only other answers that are allowed.
    pair: Option<usize>,
}

pub(super) struct ByCalls<'a, 'c> {
    players: [Player<'c>; 2],
    observed: &'a [PlaceId],
    pacer: Pacer<'a>,
    numbers: HashMap<[States; 2], usize>,
    pairs: Vec<([States; 2], Option<Vec<Move>>)>,
    /// How many steps of the mutant have been looked at.
    work: usize,
    differs_at_once: bool,
    /// Whether the mutant has offered a call that the model did not, or lacked one of its answers.
    differs: bool,
}

fn tokens(player: &Player<'_>, state: State, observed: &[PlaceId]) -> Vec<Bag> {
    let marking = (!observed.is_empty()).then(|| player.marking_of(state));
    marking
        .iter()
        .flat_map(|it| observed.iter().map(|place| it.bags[place.index()].clone()))
        .collect()
}

fn event(player: &Player<'_>, position: u32, observed: &[PlaceId]) -> Result<Option<Event>> {
    let call = player.net().call(player.binding(player.enabled()[position as usize]))?;
    Ok(call.map(|call| Event { call, tokens: tokens(player, player.target(position), observed) }))
}

/// What a tester sees of each test.
pub(super) fn events(
    tests: &[Sequence],
    player: &mut Player<'_>,
    observed: &[PlaceId],
) -> Result<Vec<Vec<Event>>> {
    let seen = |test: &Sequence| {
        player.reset()?;
        let step = |&position| {
            event(player, position, observed).and_then(|it| player.fire(position).map(|_| it))
        };
        test.iter().map(step).filter_map(Result::transpose).collect()
    };
    tests.iter().map(seen).collect()
}

impl<'a, 'c> ByCalls<'a, 'c> {
    /// Both players are in their initial markings.
    pub fn new(
        model: Player<'c>,
        mutant: Player<'c>,
        observed: &'a [PlaceId],
        pacer: Pacer<'a>,
    ) -> Self {
        let players = [model, mutant];
        let [first, second] = players.each_ref().map(|it| tokens(it, it.state().clone(), observed));
        let pairs = vec![(players.each_ref().map(|it| States::from([it.state().clone()])), None)];
        Self {
            players,
            observed,
            pacer,
            numbers: HashMap::new(),
            pairs,
            work: 0,
            differs_at_once: first != second,
            differs: false,
        }
    }

    /// The events of the model or of the mutant, at once or after internal steps, by their bindings.
    fn answers(&mut self, who: usize, pair: usize) -> Result<Vec<(Event, Binding, States)>> {
        let (player, mut seen) = (&mut self.players[who], self.pairs[pair].0[who].clone());
        let (mut due, mut found) =
            (Vec::from_iter(seen.clone()), HashMap::<Event, (Binding, States)>::new());
        while let Some(state) = due.pop().filter(|_| seen.len() <= MAX_PAIRS) {
            self.pacer.spend(64)?;
            player.jump(state)?;
            self.work += who * player.enabled().len();
            for (position, binding) in player.choices() {
                match (event(player, position, self.observed)?, player.target(position)) {
                    (None, target) => due.extend(seen.insert(target.clone()).then_some(target)),
                    (Some(event), target) => {
                        let (least, targets) =
                            found.entry(event).or_insert_with(|| (binding.clone(), States::new()));
                        *least = binding.clone().min(least.clone());
                        targets.insert(target);
                    }
                }
            }
        }
        let sorted: BTreeMap<_, _> = found
            .into_iter()
            .map(|(event, (least, to))| ((least, event.tokens.clone()), (event, to)))
            .collect();
        Ok(sorted
            .into_iter()
            .map(|((binding, _), (event, targets))| (event, binding, targets))
            .collect())
    }

    fn moves(&mut self, pair: usize) -> Result<&[Move]> {
        if self.pairs[pair].1.is_none() {
            let (model, mutant) =
                (self.answers(0, pair)?, survived(self.answers(1, pair))?.unwrap_or_default());
            let is_alike =
                |a: &Event, b: &Event| (&a.call.name, &a.call.args) == (&b.call.name, &b.call.args);
            let fits = |allowed: &Event, it: &Event| {
                let fits_result =
                    allowed.call.result.is_none() || allowed.call.result == it.call.result;
                is_alike(allowed, it) && fits_result && allowed.tokens == it.tokens
            };
            self.differs |= model.len() != mutant.len();
            let step = |(event, binding, targets): &(Event, Binding, States)| {
                let mut own = mutant.iter().filter(|it| is_alike(&it.0, event)).peekable();
                let kills = own.peek().is_none()
                    || own.any(|it| !model.iter().any(|allowed| fits(&allowed.0, &it.0)));
                let next: States = mutant
                    .iter()
                    .filter(|it| fits(event, &it.0))
                    .flat_map(|it| it.2.clone())
                    .collect();
                let pair = (!kills && !next.is_empty()).then(|| {
                    *self.numbers.entry([targets.clone(), next]).or_insert_with_key(|states| {
                        self.pairs.push((states.clone(), None));
                        self.pairs.len() - 1
                    })
                });
                Move { event: event.clone(), binding: binding.clone(), kills, pair }
            };
            let moves = model.iter().map(step).collect();
            self.pairs[pair].1 = Some(moves);
        }
        Ok(self.pairs[pair].1.as_deref().unwrap_or_default())
    }

    pub fn is_killed_by(&mut self, tests: &[Vec<Event>]) -> Result<bool> {
        for test in tests {
            let mut pair = 0;
            for event in test {
                self.pacer.tick()?;
                match self.moves(pair)?.iter().find(|it| it.event == *event) {
                    Some(Move { kills: true, .. }) => return Ok(true),
                    Some(&Move { pair: Some(next), .. }) => pair = next,
                    _ => break,
                }
            }
        }
        Ok(self.differs_at_once && !tests.is_empty())
    }

    /// Seeks a shortest test that kills the mutant, breadth-first.
    pub fn killability(&mut self) -> Result<Killability> {
        if self.differs_at_once {
            return Ok(Killability::Killable(Some(Vec::new())));
        }
        let (budget, mut queue) = (2 * self.work + MAX_PAIRS, VecDeque::from([0]));
        let mut parents = HashMap::<usize, (usize, Binding)>::new();
        while let Some(pair) = queue.pop_front() {
            for Move { binding, kills, pair: next, .. } in self.moves(pair)? {
                if *kills {
                    let steps = std::iter::successors(parents.get(&pair), |(parent, _)| {
                        parents.get(parent)
                    });
                    let mut way: Vec<_> = [binding]
                        .into_iter()
                        .chain(steps.map(|it| &it.1))
                        .map(|it| (it.clone(), None))
                        .collect();
                    way.reverse();
                    return Ok(Killability::Killable(Some(way)));
                }
                queue.extend(
                    next.filter(|&next| parents.try_insert(next, (pair, binding.clone())).is_ok()),
                );
            }
            if self.work > budget {
                return Ok(Killability::Undecided);
            }
        }
        Ok(if self.differs { Killability::Permissive } else { Killability::Equivalent })
    }
}
