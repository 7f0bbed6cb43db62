//! The transitions of a net as a diagram of their own, with equal heads and tails shared.
//!
//! A transition is split into its *local events*, one for each level that it touches, from the top
//! down. A *tail* is such a list from some point on, and a *relation* is a set of tails. What a
//! relation does to a local state is worked out when that state first meets it.

use std::ops::Range;

use hashbrown::HashMap;

use super::forest::{EDGE, LOOKUP};
use super::levels::Levels;
use crate::budget::{Budget, Halt};
use crate::limits::Stop;
use crate::net::MAX_TOKENS;
use crate::structure::{PlaceArcs, PtNet};

/// Gives each value a number, the same for equal values.
pub(super) struct Numbering<T> {
    pub values: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Numbering<T> {
    pub fn number(&mut self, value: T) -> u32 {
        let next = self.values.len() as u32;
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            next
        })
    }
}

impl<T> std::ops::Index<u32> for Numbering<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.values[number as usize]
    }
}

/// The arcs of a transition at one level.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LocalEvent {
    pub level: u32,
    pub arcs: Vec<PlaceArcs>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tail {
    pub event: u32,
    pub rest: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RelationId(pub u32);

impl RelationId {
    /// The relation that leaves every marking as it is.
    pub const IDENTITY: Self = Self(u32::MAX);
    /// The empty set of tails.
    pub const NONE: Self = Self(u32::MAX - 1);
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Relation {
    /// The highest level that it touches.
    level: u32,
    /// Each local event at that level, and what follows it below.
    branches: Vec<(u32, RelationId)>,
    /// The tails that start lower down.
    lower: RelationId,
}

/// One way in which a relation acts on a local state.
#[derive(Clone, Copy)]
pub(super) struct LocalStep {
    pub target: u32,
    /// What happens at the levels below.
    pub rest: RelationId,
}

pub(super) struct Relations {
    pub events: Numbering<LocalEvent>,
    pub tails: Numbering<Tail>,
    /// The net's transitions, as tails.
    transitions: Vec<u32>,
    relations: Numbering<Relation>,
    /// For each relation and local state, its range of `steps` once that is known.
    rows: Vec<Vec<Option<Range<u32>>>>,
    /// For each relation and local state, its [`unchanged`](Self::unchanged) part once that is known.
    unchanged: Vec<Vec<Option<RelationId>>>,
    unions: HashMap<(RelationId, RelationId), RelationId>,
    steps: Vec<LocalStep>,
    /// For each level, the transitions that touch none above it.
    pub topmost: Vec<RelationId>,
}

impl Relations {
    pub fn new(net: &PtNet, levels: &Levels) -> Self {
        let mut this = Self {
            events: Numbering::default(),
            tails: Numbering::default(),
            transitions: Vec::new(),
            relations: Numbering::default(),
            rows: Vec::new(),
            unchanged: Vec::new(),
            unions: HashMap::new(),
            steps: Vec::new(),
            topmost: Vec::new(),
        };
        let mut by_top = vec![Vec::new(); levels.all.len()];
        for all in &net.transitions {
            let tail = this.add_tail(all, levels);
            tail.into_iter().for_each(|tail| by_top[this.level_of_tail(tail) as usize].push(tail));
            this.transitions.extend(tail);
        }
        this.topmost = by_top.into_iter().map(|tails| this.of_tails(tails)).collect();
        this
    }

    /// Splits arcs by level. `None` if there are none.
    pub fn add_tail(&mut self, all: &[PlaceArcs], levels: &Levels) -> Option<u32> {
        let level_of = |arcs: &PlaceArcs| levels.level_of[arcs.place as usize];
        let mut all = all.to_vec();
        all.sort_unstable_by_key(|arcs| (level_of(arcs), arcs.place));
        all.chunk_by(|a, b| level_of(a) == level_of(b)).fold(None, |rest, arcs| {
            let event = LocalEvent { level: level_of(&arcs[0]), arcs: arcs.to_vec() };
            Some(self.tails.number(Tail { event: self.events.number(event), rest }))
        })
    }

    pub fn level_of_tail(&self, tail: u32) -> u32 {
        self.events[self.tails[tail].event].level
    }

    /// The relation that is a set of tails.
    pub fn of_tails(&mut self, mut tails: Vec<u32>) -> RelationId {
        tails
            .sort_unstable_by_key(|&tail| (self.level_of_tail(tail), self.tails[tail].event, tail));
        tails.dedup();
        let tails: Vec<_> = tails.iter().map(|&t| (self.level_of_tail(t), self.tails[t])).collect();
        let mut lower = RelationId::NONE;
        for same_level in tails.chunk_by(|a, b| a.0 == b.0) {
            let mut branches = Vec::new();
            for same_event in same_level.chunk_by(|a, b| a.1.event == b.1.event) {
                let rests: Vec<_> = same_event.iter().filter_map(|(_, tail)| tail.rest).collect();
                let ends_here = (rests.len() < same_event.len()).then_some(RelationId::IDENTITY);
                let rests =
                    ends_here.into_iter().chain((!rests.is_empty()).then(|| self.of_tails(rests)));
                branches.extend(rests.map(|rest| (same_event[0].1.event, rest)));
            }
            lower = self.add(Relation { level: same_level[0].0, branches, lower });
        }
        lower
    }

    pub fn any_transition(&mut self) -> RelationId {
        self.of_tails(self.transitions.clone())
    }

    fn add(&mut self, relation: Relation) -> RelationId {
        let id = RelationId(self.relations.number(relation));
        self.rows.resize(self.relations.values.len(), Vec::new());
        self.unchanged.resize(self.relations.values.len(), Vec::new());
        id
    }

    /// The tails of both, of which neither is the identity.
    pub fn union(
        &mut self,
        a: RelationId,
        b: RelationId,
        budget: &mut Budget<'_>,
    ) -> Result<RelationId, Halt> {
        if a == b || a == RelationId::NONE || b == RelationId::NONE {
            return Ok(if a == RelationId::NONE { b } else { a });
        }
        budget.spend(LOOKUP)?;
        if let Some(&known) = self.unions.get(&(a, b)) {
            return Ok(known);
        }
        let (high, low) =
            if self.relations[a.0].level >= self.relations[b.0].level { (a, b) } else { (b, a) };
        let Relation { level, mut branches, lower } = self.relations[high.0].clone();
        let mut others = low;
        if self.relations[low.0].level == level {
            others = self.relations[low.0].lower;
            let mut all = std::mem::take(&mut branches);
            all.extend(&self.relations[low.0].branches);
            all.sort_unstable_by_key(|&(event, rest)| (event, rest != RelationId::IDENTITY));
            all.dedup();
            for (event, rest) in all {
                match branches.last_mut() {
                    Some(last) if last.0 == event && last.1 != RelationId::IDENTITY => {
                        last.1 = self.union(last.1, rest, budget)?;
                    }
                    _ => branches.push((event, rest)),
                }
            }
        }
        budget.spend(8 * LOOKUP + 4 * EDGE * branches.len() as u64)?;
        let lower = self.union(lower, others, budget)?;
        let union = self.add(Relation { level, branches, lower });
        self.unions.insert((a, b), union);
        Ok(union)
    }

    /// What a relation does below a local state of its own level while it leaves that as it is.
    #[inline]
    pub fn unchanged(
        &mut self,
        relation: RelationId,
        local: u32,
        levels: &mut Levels,
        budget: &mut Budget<'_>,
    ) -> Result<RelationId, Halt> {
        if let Some(&Some(known)) = self.unchanged[relation.0 as usize].get(local as usize) {
            return Ok(known);
        }
        let mut below = RelationId::NONE;
        for step in self.steps(relation, local, levels, budget)?.to_vec() {
            if step.target == local && step.rest != RelationId::IDENTITY {
                below = self.union(below, step.rest, budget)?;
            }
        }
        let row = &mut self.unchanged[relation.0 as usize];
        row.resize(row.len().max(local as usize + 1), None);
        row[local as usize] = Some(below);
        Ok(below)
    }

    /// Whether a relation touches no place at this level.
    #[inline]
    pub fn passes_over(&self, relation: RelationId, level: usize) -> bool {
        self.relations.values.get(relation.0 as usize).is_none_or(|r| (r.level as usize) < level)
    }

    /// Whether more of the topmost transitions of a level take tokens from it than give to it.
    pub fn mostly_takes(&self, level: usize) -> bool {
        let branches = self
            .relations
            .values
            .get(self.topmost[level].0 as usize)
            .into_iter()
            .flat_map(|top| &top.branches);
        let arcs = branches.flat_map(|&(event, _)| &self.events[event].arcs);
        arcs.map(|arcs| arcs.change().signum()).sum::<i64>() < 0
    }

    /// What a relation does to a local state of its own level.
    #[inline]
    pub fn steps(
        &mut self,
        relation: RelationId,
        local: u32,
        levels: &mut Levels,
        budget: &mut Budget<'_>,
    ) -> Result<&[LocalStep], Halt> {
        let range = match self.rows[relation.0 as usize].get(local as usize) {
            Some(Some(range)) => range.clone(),
            _ => self.work_out(relation, local, levels, budget)?,
        };
        Ok(&self.steps[range.start as usize..range.end as usize])
    }

    #[cold]
    fn work_out(
        &mut self,
        id: RelationId,
        local: u32,
        levels: &mut Levels,
        budget: &mut Budget<'_>,
    ) -> Result<Range<u32>, Halt> {
        let (relation, row) = (&self.relations[id.0], &mut self.rows[id.0 as usize]);
        let (level, start) = (relation.level as usize, self.steps.len());
        let added = (local as usize + 1).saturating_sub(row.len());
        budget.spend(LOOKUP + 2 * EDGE * (relation.branches.len() + added) as u64)?;
        for &(event, rest) in &relation.branches {
            let Some(target) = levels.successor(level, local, &self.events[event].arcs) else {
                continue;
            };
            let state = levels.all[level].state(target);
            budget.spend(4 * LOOKUP + 8 * EDGE * state.len() as u64)?;
            // The explicit search reports the overflow by name, so this one only gives up.
            if state.iter().any(|marked| marked.1 > MAX_TOKENS) {
                return Err(Stop::Memory.into());
            }
            self.steps.push(LocalStep { target, rest });
        }
        if relation.lower != RelationId::NONE {
            self.steps.push(LocalStep { target: local, rest: relation.lower });
        }
        let end = u32::try_from(self.steps.len()).map_err(|_| Stop::Memory)?;
        row.resize(row.len() + added, None);
        Ok(row[local as usize].insert(start as u32..end).clone())
    }
}
