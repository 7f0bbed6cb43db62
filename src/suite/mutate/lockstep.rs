//! Runs a mutant beside the model, as if it were the implementation under test.
//!
//! The mutant is told apart when it refuses a step of the model, takes it at another time, fails
//! in it, or then differs in an observed place. Each pair of markings is looked at once.
//!
//! Many mutants pile up tokens that no test sees, so the pairs are infinitely many. But where more
//! tokens never disable a step, a mutant's marking passes every test that a smaller one passes.

use std::cell::OnceCell;
use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use super::Killability;
use crate::error::{ErrorKind, Result};
use crate::limits::Pacer;
use crate::net::{ArcKind, Marking, Net, PlaceId};
use crate::suite::player::{Player, Sequence, State, Trail};

/// How many more pairs may be tried, beyond those that the suites visit, to decide on a survivor.
pub(super) const MAX_PAIRS: usize = 20_000;

/// For each marking of the model, this many of the mutant's are kept for [`Lockstep::exceeds`].
const MAX_FLOORS: usize = 16;

/// The index of a [`Pair`], or `None` once the mutant has been told apart.
type PairId = Option<usize>;

/// Where the two nets are after the same steps.
#[derive(Clone, PartialEq, Eq, Hash)]
struct States {
    model: State,
    mutant: State,
}

/// A marking of the mutant, which is decoded only when it is compared with another.
struct Floor {
    state: State,
    marking: OnceCell<Marking>,
}

struct Pair {
    states: States,
    /// Where each of the model's steps leads, as far as that is known.
    next: Vec<Option<PairId>>,
}

pub(super) struct Lockstep<'a, 'c> {
    model: Player<'c>,
    mutant: Player<'c>,
    is_observed: Vec<bool>,
    pacer: Pacer<'a>,
    numbers: HashMap<States, PairId>,
    pairs: Vec<Pair>,
    start: PairId,
    /// The pair that the players are in.
    current: PairId,
    /// Whether the mutant has enabled a binding that the model did not, or has piled up tokens.
    allows_more: bool,
}

/// Turns an error that the mutant itself causes, such as a division by zero, into `None`. A limit
/// that was met stays an error.
pub(super) fn survived<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !matches!(error.kind(), ErrorKind::Stopped(_)) => Ok(None),
        result => result.map(Some),
    }
}

impl<'a, 'c> Lockstep<'a, 'c> {
    /// Both players are in their initial markings.
    pub fn new(
        model: Player<'c>,
        mutant: Player<'c>,
        observed: &[PlaceId],
        pacer: Pacer<'a>,
    ) -> Self {
        let states = States { model: model.state().clone(), mutant: mutant.state().clone() };
        let mut is_observed = vec![false; model.net().places.len()];
        observed.iter().for_each(|place| is_observed[place.index()] = true);
        let mut both = Self {
            model,
            mutant,
            is_observed,
            pacer,
            numbers: HashMap::new(),
            pairs: Vec::new(),
            start: None,
            current: None,
            allows_more: false,
        };
        both.start = both.pair(states, None);
        both
    }

    /// The index of the pair, which is added if it is new. `None` if an observed place differs.
    /// `before` is the pair that it follows.
    fn pair(&mut self, states: States, before: Option<usize>) -> PairId {
        if let Some(&known) = self.numbers.get(&states) {
            return known;
        }
        let number = self.look_alike(&states, before).then_some(self.pairs.len());
        self.pairs.extend(number.map(|_| Pair { states: states.clone(), next: Vec::new() }));
        self.numbers.insert(states, number);
        number
    }

    fn look_alike(&self, states: &States, before: Option<usize>) -> bool {
        let Self { model, mutant, is_observed, .. } = self;
        // Multisets may be large, and they were alike before. So only their changes are compared.
        if let Some(before) = before.filter(|_| model.is_lazy() && mutant.is_lazy()) {
            let both = [&self.pairs[before].states, states];
            let [a, b] = both.map(|it| model.cells(it.model.clone()));
            let [c, d] = both.map(|it| mutant.cells(it.mutant.clone()));
            let mut observed = model.net().place_ids().filter(|it| is_observed[it.index()]);
            return observed.all(|it| model.changes(it, [&a, &b]) == mutant.changes(it, [&c, &d]));
        }
        let seen = |player: &Player<'_>, state| {
            let bags = player.marked_bags_of(state).into_iter();
            bags.filter(|(place, _)| is_observed[place.index()])
        };
        seen(model, &states.model).eq(seen(mutant, &states.mutant))
    }

    /// Puts the players in a pair, and tells whether the mutant can go on from it.
    fn enter(&mut self, pair: usize) -> Result<bool> {
        if self.current != Some(pair) {
            self.current = None;
            let States { model, mutant } = self.pairs[pair].states.clone();
            self.model.jump(model)?;
            self.pairs[pair].next.resize(self.model.enabled().len(), None);
            let time = survived(self.mutant.jump(mutant).and_then(|()| self.mutant.next_time()))?;
            self.allows_more |=
                time.is_none() || self.mutant.enabled().len() > self.model.enabled().len();
            self.current = (time == Some(self.model.next_time()?)).then_some(pair);
        }
        Ok(self.current.is_some())
    }

    fn step(&mut self, pair: usize, position: u32) -> Result<PairId> {
        self.pacer.tick()?;
        if let Some(&Some(known)) = self.pairs[pair].next.get(position as usize) {
            return Ok(known);
        }
        self.pacer.spend(32)?;
        let mut next = None;
        if self.enter(pair)? {
            let binding = self.model.binding(self.model.enabled()[position as usize]);
            if let Ok(same) =
                self.mutant.enabled().binary_search_by(|&id| self.mutant.binding(id).cmp(binding))
            {
                let model = self.model.target(position);
                next = self
                    .pair(States { model, mutant: self.mutant.target(same as u32) }, Some(pair));
            }
        }
        self.pairs[pair].next[position as usize] = Some(next);
        Ok(next)
    }

    pub fn is_killed_by(&mut self, sequences: &[Sequence]) -> Result<bool> {
        for sequence in sequences {
            let Some(mut pair) = self.start else { return Ok(true) };
            for &position in sequence {
                let Some(next) = self.step(pair, position)? else { return Ok(true) };
                pair = next;
            }
        }
        Ok(false)
    }

    /// Whether the mutant's marking includes one of the `floors`: the markings that it had earlier
    /// beside the same marking of the model. If not, the marking becomes a floor itself.
    fn exceeds(
        &self,
        pair: usize,
        monotone: &[bool],
        floors: &mut HashMap<State, Vec<Floor>>,
    ) -> bool {
        let States { model, mutant } = self.pairs[pair].states.clone();
        let floors = floors.entry(model).or_default();
        let own = Floor { state: mutant, marking: OnceCell::new() };
        let is_below = |floor: &Floor| {
            let [more, less] = [&own, floor]
                .map(|it| it.marking.get_or_init(|| self.mutant.marking_of(it.state.clone())));
            let mut places = more.bags.iter().zip(&less.bags).zip(monotone);
            places.all(
                |((more, less), &is_monotone)| {
                    if is_monotone { more.contains(less) } else { more == less }
                },
            )
        };
        let exceeds = floors.iter().any(is_below);
        floors.extend((!exceeds && floors.len() < MAX_FLOORS).then_some(own));
        exceeds
    }

    /// Seeks a shortest test that kills the mutant, breadth-first.
    pub fn killability(&mut self) -> Result<Killability> {
        let Some(start) = self.start else { return Ok(Killability::Killable(Some(Vec::new()))) };
        let mut queue = VecDeque::from([(start, 0)]);
        let mut seen = HashSet::<usize>::from([start]);
        let monotone = monotone_places(self.mutant.net());
        let mut floors = monotone.contains(&true).then(HashMap::new);
        let mut trail = Trail::default();
        let (budget, mut excess) = (self.pairs.len() + MAX_PAIRS, 0);
        while let Some((pair, entry)) = queue.pop_front() {
            if self.pairs.len() + excess > budget {
                return Ok(Killability::Undecided);
            }
            if floors.as_mut().is_some_and(|floors| self.exceeds(pair, &monotone, floors)) {
                self.allows_more = true;
                continue;
            }
            self.enter(pair)?;
            // A mutant that piles up colours has ever more bindings, and each costs as much as a pair.
            excess +=
                self.mutant.enabled().len().saturating_sub(4 * self.model.enabled().len().max(4));
            for position in 0..self.pairs[pair].next.len() as u32 {
                match self.step(pair, position)? {
                    Some(next) if seen.insert(next) => {
                        queue.push_back((next, trail.push(entry, position)))
                    }
                    Some(_) => {}
                    None => {
                        let last = trail.push(entry, position);
                        return Ok(Killability::Killable(Some(
                            self.model.way(&trail.sequence(last))?,
                        )));
                    }
                }
            }
        }
        Ok(if self.allows_more { Killability::Permissive } else { Killability::Equivalent })
    }
}

/// By place, whether more tokens on it neither disable a binding nor change what it does.
fn monotone_places(net: &Net) -> Vec<bool> {
    let is_plain = !net.has_priorities() && !net.keeps_time();
    let mut monotone: Vec<_> =
        net.places.iter().map(|it| is_plain && it.capacity.is_none()).collect();
    for arc in net.transitions.iter().flat_map(|transition| &transition.arcs) {
        monotone[arc.place.index()] &= matches!(arc.kind, ArcKind::Input | ArcKind::Output);
    }
    monotone
}
