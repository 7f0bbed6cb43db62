//! One worker's means of firing an expanded net and making the result canonical.

use std::sync::Arc;

use super::super::canon::{Canoniser, Subject, Twins};
use super::super::group::{Order, Point, Vertex};
use super::super::{BindingName, Leader, Worker};
use super::GroundAction;
use super::leaders::TriePath;
use crate::engine::{BindingId, Cell, Engine, Fault, Word};
use crate::error::Result;
use crate::limits::{Limits, Stop};
use crate::net::MAX_TOKENS;

/// With fewer ground transitions, the engine's tables list all that are enabled sooner than a walk
/// of the trie lists some.
const MANY_TRANSITIONS: usize = 256;

/// A marking, with the objects at which it differs from the initial one.
pub(super) struct Difference<'a> {
    pub action: &'a GroundAction,
    pub cells: &'a [Cell],
    pub facts: &'a [(Vertex, Cell)],
}

impl Subject for Difference<'_> {
    type Image = Vec<(Vertex, Cell)>;

    #[inline]
    fn facts(&self) -> impl Iterator<Item = (u64, &[Point])> {
        self.facts.iter().map(|&(object, tokens)| {
            (self.action.kinds[object as usize] ^ tokens, self.action.group.names.tuple(object))
        })
    }

    #[inline]
    fn holds(&self, fact: usize, tuple: impl Iterator<Item = Point> + Clone) -> bool {
        let (object, tokens) = self.facts[fact];
        let other = self.action.group.sibling(object, tuple);
        other.is_some_and(|other| self.cells[self.action.place(other)] == tokens)
    }

    fn image(&self, images: &[Point]) -> Self::Image {
        let moved = |&(object, tokens)| (self.action.group.image(object, images), tokens);
        let mut image: Vec<_> = self.facts.iter().map(moved).collect();
        image.sort_unstable();
        image
    }
}

impl GroundAction {
    #[inline]
    fn place(&self, object: Vertex) -> usize {
        self.places.row(object as usize)[0] as usize
    }

    /// Replaces `facts` with the objects whose tokens differ from the initial marking, each with
    /// its tokens. Most blocks of cells are unchanged, and one vector comparison skips them.
    pub(super) fn differences(&self, cells: &[Cell], facts: &mut Vec<(Vertex, Cell)>) {
        const BLOCK: usize = 16;
        facts.clear();
        for (block, (now, first)) in cells.chunks(BLOCK).zip(self.initial.chunks(BLOCK)).enumerate()
        {
            if now.iter().zip(first).fold(0, |differ, (a, b)| differ | (a ^ b)) != 0 {
                let each = now.iter().zip(first).zip(&self.objects[block * BLOCK..]);
                let differing = each.filter(|((now, first), _)| now != first);
                facts.extend(differing.filter_map(|((&now, _), &object)| Some((object?, now))));
            }
        }
    }
}

pub(super) struct GroundWorker {
    action: Arc<GroundAction>,
    real: Arc<dyn Engine>,
    canoniser: Canoniser,
    cells: Vec<Cell>,
    facts: Vec<(Vertex, Cell)>,
    /// The facts of the marking that is being made canonical.
    next: Vec<(Vertex, Cell)>,
    /// Where its canonical form differs from the initial marking, with the old and new tokens.
    changes: Vec<(u32, Cell, Cell)>,
    /// The places that `fire_in_place` has set, each with the tokens that it had.
    undo: Vec<(u32, Cell)>,
    packed_initial: Option<Vec<Word>>,
    path: TriePath,
}

impl GroundWorker {
    pub fn new(action: Arc<GroundAction>, real: Arc<dyn Engine>, limits: &Limits) -> Self {
        let mut packed = vec![0; real.width()];
        let packed_initial = real.pack(&action.initial, &mut packed).ok().map(|()| packed);
        let canoniser = Canoniser::new(limits);
        Self {
            action,
            real,
            canoniser,
            cells: Vec::new(),
            facts: Vec::new(),
            next: Vec::new(),
            changes: Vec::new(),
            undo: Vec::new(),
            packed_initial,
            path: TriePath::default(),
        }
    }

    /// Fills `changes` with the canonical form of the marking in `cells`, whose facts are `next`.
    fn make_canonical(&mut self) -> Result<(), Stop> {
        let action = &*self.action;
        let subject = Difference { action, cells: &self.cells, facts: &self.next };
        let images = self.canoniser.labelling(&action.group, &subject)?;
        self.changes.clear();
        for &(object, tokens) in &self.next {
            for &place in action.places.row(action.group.image(object, images) as usize) {
                self.changes.push((place, action.initial[place as usize], tokens));
            }
        }
        Ok(())
    }

    fn canonical_cells(&self) -> Vec<Cell> {
        let mut cells = self.action.initial.clone();
        self.changes.iter().for_each(|&(place, _, tokens)| cells[place as usize] = tokens);
        cells
    }

    /// Changes `cells` to the successor, and fills `next` with its facts.
    /// Returns false if a place gets too many tokens.
    fn fire_in_place(&mut self, binding: BindingId) -> bool {
        let Self { action, cells, facts, next, undo, .. } = self;
        let arcs = action.net.arcs(binding.index());
        let mut fits = true;
        next.clone_from(facts);
        undo.clear();
        let mut set = |place: u32, tokens: &dyn Fn(Cell) -> Cell| {
            let cell = &mut cells[place as usize];
            let initial = action.initial[place as usize];
            undo.push((place, *cell));
            if let Some(object) = action.objects[place as usize].filter(|_| *cell == initial) {
                next.push((object, 0));
            }
            *cell = tokens(*cell);
            fits &= *cell <= MAX_TOKENS;
        };
        if arcs.resets.is_empty() {
            arcs.changes().for_each(|(place, by)| set(place, &|old| old.wrapping_add_signed(by)));
        } else {
            arcs.inputs.iter().for_each(|arc| set(arc.place, &|old| old - arc.weight));
            arcs.resets.iter().for_each(|&place| set(place, &|_| 0));
            arcs.outputs.iter().for_each(|arc| set(arc.place, &|old| old + arc.weight));
            // A place that is set twice may have been listed twice.
            next.sort_unstable();
            next.dedup_by_key(|fact| fact.0);
        }
        next.retain_mut(|(object, tokens)| {
            let place = action.place(*object);
            *tokens = cells[place];
            *tokens != action.initial[place]
        });
        fits
    }
}

impl Worker for GroundWorker {
    fn cells(&mut self) -> &mut Vec<Cell> {
        &mut self.cells
    }

    fn load(&mut self) {
        self.action.differences(&self.cells, &mut self.facts);
    }

    fn representative(&mut self) -> Result<Vec<Cell>> {
        self.next.clone_from(&self.facts);
        self.make_canonical()?;
        Ok(self.canonical_cells())
    }

    fn stabiliser(&mut self) -> Result<Order> {
        let subject = Difference { action: &self.action, cells: &self.cells, facts: &self.facts };
        Ok(self.canoniser.stabiliser(&self.action.group, &subject)?)
    }

    fn find_twins(&mut self, twins: &mut Twins) {
        let subject = Difference { action: &self.action, cells: &self.cells, facts: &self.facts };
        self.canoniser.find_twins(&self.action.group, &subject, twins);
    }

    fn may_list_leaders(&self) -> bool {
        self.action.rules.len() >= MANY_TRANSITIONS
    }

    fn list_leaders(&mut self, twins: &Twins, leaders: &mut Vec<Leader>) -> bool {
        let action = &*self.action;
        let net = &*self.action.net;
        if !self.may_list_leaders() || 2 * twins.followers < action.group.forest.len() {
            return false;
        }
        action.trie.leaders(twins, &mut self.path, |transition, copies| {
            if net.arcs(transition as usize).enabled(&self.cells) {
                leaders.push(Leader { binding: BindingId(transition), copies, arc: None });
            }
        });
        let highest = leaders.iter().map(|leader| net.priority(leader.binding.index())).min();
        leaders.retain(|leader| Some(net.priority(leader.binding.index())) == highest);
        leaders.sort_unstable_by_key(|leader| leader.binding);
        true
    }

    fn name(&mut self, binding: BindingId) -> BindingName<'_> {
        let group = &self.action.group;
        let rule = self.action.rules[binding.index()];
        let cell = group.structure.cells.of(rule);
        let family =
            if group.names.is_named(cell) { group.structure.cells.members(cell)[0] } else { rule };
        BindingName { family, tuple: self.action.tuples.row(binding.index()) }
    }

    fn class(&mut self, binding: BindingId) -> Result<u32> {
        Ok(self.action.classes[binding.index()])
    }

    fn fire(&mut self, binding: BindingId, _: &[Word], packed: &mut [Word]) -> Result<(), Fault> {
        let outcome = self.fire_in_place(binding).then(|| self.make_canonical());
        self.undo.iter().rev().for_each(|&(place, tokens)| self.cells[place as usize] = tokens);
        outcome.ok_or(Fault::Overflow)?.map_err(|stop| Fault::Model(stop.into()))?;
        if let Some(initial) = &self.packed_initial {
            packed.copy_from_slice(initial);
            if self.real.repack(&self.changes, packed) {
                return Ok(());
            }
        }
        self.real.pack(&self.canonical_cells(), packed)
    }
}
