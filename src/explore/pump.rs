//! A sequential breadth-first search that remembers how it came to each marking.
//!
//! It is the same at any thread count, so it gives what must repeat although the parallel search
//! ends early: the witness of an unbounded net, and the first fault of a model.
//!
//! A witness is a marking that strictly covers one on the way to it (Karp and Miller). The steps
//! between the two can be repeated for ever if more tokens cannot disable them or be lost to them.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{HashSet, HashTable};

use super::{StateSpace, Task, Way};
use crate::engine::{BindingId, Cell, Engine, Stepper, Tally};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::net::{ArcKind, Binding, TransitionId};
use crate::results::{Check, Witness};

/// A step is about the work on one cell. These are the steps of an arc besides its cells, and the
/// steps that a cell is worth when it must be looked up as a multiset.
const ARC_STEPS: u64 = 64;
const MULTISET_STEPS: u64 = 32;

const STEPS_PAST_WITNESS: u64 = 200_000;
const STEPS_FOR_CHECKS: u64 = 50_000_000;

/// The finder gives up at this size, so that it can run when the search has used up the memory.
const MAX_BYTES: u64 = 256 << 20;

struct Visit {
    /// Where its cells end in the list of all cells.
    end: usize,
    parent: usize,
    binding: BindingId,
    tokens: u128,
    /// The fewest tokens in any marking on the way here, this one included.
    fewest: u128,
}

pub(super) struct PumpFinder {
    stepper: Stepper,
    /// The cells that are not 0, each with its position, marking after marking.
    cells: Vec<(u32, Cell)>,
    visits: Vec<Visit>,
    /// The hash and the number of each visit.
    seen: HashTable<(u64, usize)>,
    hasher: ahash::RandomState,
    expanded: usize,
    /// The first visit in which nothing is enabled.
    first_dead: Option<usize>,
    tally: Tally,
    /// The transitions that have occurred.
    transitions: HashSet<TransitionId>,
    steps: u64,
    scratch: Vec<Cell>,
}

/// Looks for a proof that the net is unbounded, for about so many steps.
pub(crate) fn find_pump(
    engine: &Arc<dyn Engine>,
    steps: u64,
    limits: &Limits,
) -> Result<Option<Witness>> {
    match engine.pumping_proves_infinity() {
        true => PumpFinder::new(engine).find_pump(steps, limits),
        false => Ok(None),
    }
}

impl PumpFinder {
    pub fn new(engine: &Arc<dyn Engine>) -> Self {
        let engine = engine.unreduced().unwrap_or_else(|| Arc::clone(engine));
        let mut finder = Self {
            scratch: engine.initial(),
            stepper: Stepper::new(engine),
            cells: Vec::new(),
            visits: Vec::new(),
            seen: HashTable::new(),
            hasher: ahash::RandomState::new(),
            expanded: 0,
            first_dead: None,
            tally: Tally::default(),
            transitions: HashSet::new(),
            steps: 0,
        };
        finder.add_scratch();
        finder.visit(0, 0, BindingId::NONE);
        finder
    }

    /// Replaces what the parallel search had found of an unbounded net by what this one finds,
    /// after a short look past the witness for dead markings and further bindings.
    pub fn report(mut self, space: &mut StateSpace, task: Task<'_>) {
        let end = self.steps + STEPS_PAST_WITNESS;
        while self.steps < end && self.expanded < self.visits.len() && self.expand().is_ok() {}
        // No other search ends on this net, so a check that is still open gets a longer look.
        let end = self.steps + STEPS_FOR_CHECKS;
        while self.steps < end
            && task.checks.iter().any(|&check| !self.has_decided(check))
            && self.can_go_on(task.limits)
            && task.limits.check_time().is_ok()
            && self.expand().is_ok()
        {}
        let way = |dead| Way { steps: self.ids(0, dead).collect(), cells: self.dense(dead) };
        space.way_to_deadlock = self.first_dead.filter(|_| task.traces_deadlock()).map(way);
        space.markings = self.visits.len() as u64;
        space.tally = self.tally;
    }

    fn has_decided(&self, check: Check) -> bool {
        match check {
            Check::Deadlock => self.first_dead.is_some(),
            Check::DeadTransition => {
                self.transitions.len() == self.stepper.engine().net().transitions.len()
            }
        }
    }

    /// Whether there is a marking to expand, and room for its successors.
    fn can_go_on(&self, limits: &Limits) -> bool {
        let bytes = size_of_val(&self.cells[..]) + size_of_val(&self.visits[..]);
        self.expanded < self.visits.len() && (bytes as u64) < MAX_BYTES.min(limits.memory / 32)
    }

    /// The fault that is nearest to the initial marking, with the way to it, if one lies among the
    /// first `most` markings.
    pub fn first_fault(mut self, most: u64, limits: &Limits) -> Option<Error> {
        let mut pacer = limits.pacer();
        while self.expanded < self.visits.len().min(most as usize) && pacer.spend(64).is_ok() {
            if let Err(error) = self.expand() {
                return Some(error);
            }
        }
        None
    }

    /// Goes on until it has a witness or has taken `allowance` steps in all.
    pub fn find_pump(&mut self, allowance: u64, limits: &Limits) -> Result<Option<Witness>> {
        while self.steps < allowance && self.can_go_on(limits) {
            limits.check_time()?;
            let known = self.visits.len();
            self.expand()?;
            if let Some(witness) = (known..self.visits.len()).find_map(|new| self.pump_to(new)) {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn expand(&mut self) -> Result<()> {
        let source = self.expanded;
        self.scratch = self.dense(source);
        let enabled = match self.stepper.enabled(&self.scratch) {
            Ok(enabled) => enabled.to_vec(),
            Err(error) => return Err(self.with_way(error, source)),
        };
        self.expanded += 1;
        self.tally.arcs += enabled.len() as u64;
        self.tally.dead_markings += u64::from(enabled.is_empty());
        if enabled.is_empty() {
            self.first_dead.get_or_insert(source);
        }
        for (position, binding) in enabled.into_iter().enumerate() {
            if !self.tally.occurred.contains(binding) {
                self.tally.occurred.insert(binding);
                self.transitions.insert(self.stepper.engine().binding(binding).transition);
            }
            let start = self.cells.len();
            if !self.add_changed(source, binding) {
                self.stepper.target(position, &mut self.scratch);
                self.add_scratch();
            }
            self.visit(start, source, binding);
        }
        Ok(())
    }

    fn with_way(&self, error: Error, visit: usize) -> Error {
        if error.kind() != ErrorKind::Input {
            return error;
        }
        let engine = self.stepper.engine();
        let (net, marking) = (engine.net(), engine.marking(&self.dense(visit)));
        let error = error.note(format!("in the marking: {}", net.show_marking(&marking)));
        match visit {
            0 => error.note("which is the initial one"),
            _ => error.note(format!("reached by: {}", net.show_steps(&self.way(0, visit)))),
        }
    }

    fn add_scratch(&mut self) {
        self.cells.extend((0..).zip(self.scratch.iter().copied()).filter(|&(_, cell)| cell != 0));
    }

    /// Appends the cells to which a binding leads, without a look at the empty places. False unless
    /// the binding just adds to them.
    fn add_changed(&mut self, source: usize, binding: BindingId) -> bool {
        let arcs = self.stepper.engine().ground().map(|ground| ground.arcs(binding.index()));
        let Some(arcs) = arcs.filter(|arcs| arcs.resets.is_empty()) else { return false };
        let Self { cells, visits, .. } = self;
        let mut rest = visits[source].end - sparse(cells, visits, source).len()..visits[source].end;
        for (place, change) in arcs.changes() {
            let before = rest.start + cells[rest.clone()].partition_point(|it| it.0 < place);
            cells.extend_from_within(rest.start..before);
            let old = cells[before..rest.end].first().filter(|it| it.0 == place).map(|it| it.1);
            rest.start = before + usize::from(old.is_some());
            let new = old.unwrap_or(0).wrapping_add_signed(change);
            cells.extend((new != 0).then_some((place, new)));
        }
        cells.extend_from_within(rest);
        true
    }

    /// Keeps the marking that has been appended to `cells` from `start` on, if it is new.
    fn visit(&mut self, start: usize, parent: usize, binding: BindingId) {
        self.steps += ARC_STEPS + self.scratch.len() as u64;
        let Self { cells, visits, seen, hasher, .. } = self;
        let hash = BuildHasher::hash_one(hasher, &cells[start..]);
        if seen.find(hash, |&(_, old)| sparse(cells, visits, old) == &cells[start..]).is_some() {
            return cells.truncate(start);
        }
        seen.insert_unique(hash, (hash, visits.len()), |old| old.0);
        let engine = self.stepper.engine();
        let tokens = if engine.ground().is_some() {
            self.cells[start..].iter().map(|&(_, tokens)| u128::from(tokens)).sum()
        } else {
            self.steps += MULTISET_STEPS * self.scratch.len() as u64;
            let sizes = engine.net().place_ids().zip(&self.scratch);
            sizes
                .filter_map(|(place, &cell)| engine.semantics().sizes(place, cell))
                .map(|it| it.0)
                .sum()
        };
        let fewest = self.visits.get(parent).map_or(tokens, |parent| parent.fewest.min(tokens));
        self.visits.push(Visit { end: self.cells.len(), parent, binding, tokens, fewest });
    }

    fn dense(&self, visit: usize) -> Vec<Cell> {
        let mut cells = vec![0; self.scratch.len()];
        sparse(&self.cells, &self.visits, visit)
            .iter()
            .for_each(|&(at, cell)| cells[at as usize] = cell);
        cells
    }

    /// The bindings from `ancestor` down to `visit`.
    fn ids(&self, ancestor: usize, visit: usize) -> impl Iterator<Item = BindingId> {
        let upwards = std::iter::successors(Some(visit), |&visit| Some(self.visits[visit].parent));
        let ids: Vec<_> =
            upwards.take_while(|&v| v != ancestor).map(|v| self.visits[v].binding).collect();
        ids.into_iter().rev()
    }

    fn way(&self, ancestor: usize, visit: usize) -> Vec<Binding> {
        self.ids(ancestor, visit).map(|id| self.stepper.engine().binding(id)).collect()
    }

    fn pump_to(&mut self, visit: usize) -> Option<Witness> {
        let (tokens, mut cells) = (self.visits[visit].tokens, None);
        let mut ancestor = visit;
        while ancestor != 0 {
            ancestor = self.visits[ancestor].parent;
            self.steps += 4;
            if self.visits[ancestor].fewest >= tokens {
                break;
            }
            if self.visits[ancestor].tokens < tokens
                && self.can_pump(ancestor, visit, cells.get_or_insert_with(|| self.dense(visit)))
            {
                return Some(Witness {
                    prefix: self.way(0, ancestor),
                    pump: self.way(ancestor, visit),
                });
            }
        }
        None
    }

    /// `cells` are those of `visit`, which has more tokens than its `ancestor`.
    fn can_pump(&mut self, ancestor: usize, visit: usize, cells: &[Cell]) -> bool {
        let engine = Arc::clone(self.stepper.engine());
        let (net, smaller) = (engine.net(), sparse(&self.cells, &self.visits, ancestor));
        let ground = engine.ground();
        let may_cover =
            |&(at, cell): &(u32, Cell)| cells[at as usize] >= ground.map_or(1, |_| cell);
        self.steps += 8;
        if !smaller.iter().all(may_cover) {
            return false;
        }
        self.steps += MULTISET_STEPS * (cells.len() + net.places.len()) as u64;
        let (before, after) = (engine.marking(&self.dense(ancestor)), engine.marking(cells));
        self.steps += after.bags.iter().map(|bag| bag.entries().len() as u64 / 16).sum::<u64>();
        let places = || after.bags.iter().zip(&before.bags);
        if !places().all(|(after, before)| after.contains(before)) {
            return false;
        }
        let grows: Vec<_> = places().map(|(after, before)| after != before).collect();
        let urgent = net.transitions.iter().map(|transition| transition.priority).min();
        let pump = self.way(ancestor, visit);
        self.steps += MULTISET_STEPS * pump.len() as u64 + net.transitions.len() as u64;
        net.places.iter().zip(&grows).all(|(place, &grows)| !grows || place.capacity.is_none())
            && pump.iter().map(|binding| net.transition(binding.transition)).all(|transition| {
                let mut arcs = transition.arcs.iter().filter(|arc| grows[arc.place.index()]);
                Some(transition.priority) == urgent
                    && arcs.all(|arc| matches!(arc.kind, ArcKind::Input | ArcKind::Output))
            })
    }
}

fn sparse<'a>(cells: &'a [(u32, Cell)], visits: &[Visit], visit: usize) -> &'a [(u32, Cell)] {
    &cells[visit.checked_sub(1).map_or(0, |before| visits[before].end)..visits[visit].end]
}
