//! The arcs of the quotient: one binding is fired for each orbit under the marking's twins.

use std::sync::Arc;

use hashbrown::hash_table::Entry;
use hashbrown::{HashMap, HashSet, HashTable};

use super::canon::Twins;
use super::group::{Order, mix};
use super::{BindingName, Leader, Symmetry, Worker};
use crate::engine::{BindingId, Engine, Expander, Fault, Successors, Word};
use crate::error::Result;

/// Up to so many arcs of a marking are compared with each other, and more are hashed.
const FEW_ARCS: usize = 24;

/// An arc that has been written. Another with the same class and target is left out.
struct QuotientArc {
    hash: u64,
    binding_class: u32,
    /// Its position in the output, where its target is.
    position: usize,
}

/// The expander of the quotient.
pub(super) struct OrbitExpander {
    worker: Box<dyn Worker>,
    real: Arc<dyn Engine>,
    inner: Box<dyn Expander>,
    /// Whether the inner engine gives all arcs of a marking, which it does not under stubborn sets.
    /// Only then may one binding stand for those that are symmetric to it.
    gives_all_arcs: bool,
    /// Whether `gives_all_arcs` holds and the symmetries only exchange transitions that have the
    /// same arcs, so that every marking is its own representative.
    fixes_markings: bool,
    twins: Twins,
    leaders: Vec<Leader>,
    /// The inner engine's arcs of the current marking, unless the worker listed the leaders itself.
    listed: Successors,
    /// Where the current marking is in `listed`, if that holds a whole batch.
    position: Option<usize>,
    /// The quotient's arcs of the current marking so far.
    arcs: HashTable<QuotientArc>,
    /// Their hashes and classes alone, if they are few.
    hashes: Vec<(u64, u32)>,
    packed: Vec<Word>,
    /// The representative of the current marking, once a binding has led back to that. Else empty.
    loop_target: Vec<Word>,
}

impl OrbitExpander {
    pub fn new(symmetry: &Symmetry, inner: &Arc<dyn Engine>) -> Self {
        let real = inner.unreduced();
        let gives_all_arcs = real.is_none();
        let real = real.unwrap_or_else(|| inner.clone());
        let worker = symmetry.action.clone().worker(real.clone(), &symmetry.limits);
        let packed = vec![0; inner.width()];
        let inner = inner.expander();
        let fixes_markings =
            gives_all_arcs && symmetry.ground.is_some() && symmetry.action.group().is_trivial();
        Self {
            worker,
            real,
            inner,
            gives_all_arcs,
            fixes_markings,
            twins: Twins::default(),
            leaders: Vec::new(),
            listed: Successors::default(),
            position: None,
            arcs: HashTable::new(),
            hashes: Vec::new(),
            packed,
            loop_target: Vec::new(),
        }
    }

    /// Visits each marking. The inner engine is much faster on the whole batch, so it gets that
    /// unless the worker may have no need of it.
    fn for_each(
        &mut self,
        markings: &[Word],
        mut visit: impl FnMut(&mut Self, &[Word]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let is_batched = !(self.gives_all_arcs && self.worker.may_list_leaders());
        if is_batched {
            self.inner.expand(markings, &mut self.listed)?;
        }
        let mut markings = markings.chunks_exact(self.packed.len()).enumerate();
        let visited = markings.try_for_each(|(position, marking)| {
            self.position = is_batched.then_some(position);
            visit(self, marking)
        });
        self.position = None;
        visited
    }

    /// Makes `marking` the current one, and finds the bindings to fire in it.
    fn load(&mut self, marking: &[Word]) -> Result<(), Fault> {
        self.real.unpack(marking, self.worker.cells());
        self.worker.load();
        self.leaders.clear();
        self.loop_target.clear();
        if self.gives_all_arcs {
            self.worker.find_twins(&mut self.twins);
            if self.worker.list_leaders(&self.twins, &mut self.leaders) {
                return Ok(());
            }
        }
        if self.position.is_none() {
            self.inner.expand(marking, &mut self.listed)?;
        }
        for arc in self.listed.arcs(self.position.unwrap_or(0)) {
            let binding = self.listed.bindings[arc];
            let copies = match self.twins.followers {
                0 => Some(1),
                _ => self.twins.copies(self.worker.name(binding).tuple),
            };
            self.leaders.extend(copies.map(|copies| Leader { binding, copies, arc: Some(arc) }));
        }
        Ok(())
    }

    /// Fires a binding of the current marking into `packed`.
    fn fire(
        &mut self,
        marking: &[Word],
        binding: BindingId,
        arc: Option<usize>,
    ) -> Result<(), Fault> {
        let target = arc.map_or(&[][..], |arc| self.listed.target(arc, marking.len()));
        let is_loop =
            target.len() == marking.len() && target.iter().zip(marking).all(|(a, b)| a == b);
        if is_loop && !self.loop_target.is_empty() {
            self.packed.copy_from_slice(&self.loop_target);
            return Ok(());
        }
        let fired = self.worker.fire(binding, target, &mut self.packed);
        if is_loop && fired.is_ok() {
            self.loop_target.extend(&self.packed);
        }
        if let (Err(Fault::Overflow), None) = (&fired, arc) {
            // The engine tells an overflow of its fields from one that is the model's fault.
            self.inner.expand(marking, &mut self.listed)?;
        }
        fired
    }

    fn expand_one(&mut self, marking: &[Word], out: &mut Successors) -> Result<(), Fault> {
        self.load(marking)?;
        self.arcs.clear();
        self.hashes.clear();
        let mut filter = 0_u64;
        for position in 0..self.leaders.len() {
            let Leader { binding, arc, .. } = self.leaders[position];
            self.fire(marking, binding, arc)?;
            let class = self.worker.class(binding).map_err(Fault::Model)?;
            let packed = &self.packed;
            let hash = packed.iter().copied().fold(class.into(), mix);
            if self.leaders.len() <= FEW_ARCS {
                let mut earlier = self.hashes.iter().rev().zip((0..out.bindings.len()).rev());
                let is_same =
                    |(&it, arc)| it == (hash, class) && out.target(arc, packed.len()) == packed;
                // A filter of one word spares most arcs the search.
                let bit = 1 << (hash >> 58);
                if filter & bit == 0 || !earlier.any(is_same) {
                    filter |= bit;
                    self.hashes.push((hash, class));
                    out.push(binding, packed);
                }
                continue;
            }
            let same = |old: &QuotientArc| {
                old.binding_class == class && out.target(old.position, packed.len()) == packed
            };
            if let Entry::Vacant(new) = self.arcs.entry(hash, same, |old| old.hash) {
                new.insert(QuotientArc {
                    hash,
                    binding_class: class,
                    position: out.bindings.len(),
                });
                out.push(binding, packed);
            }
        }
        out.end_marking();
        Ok(())
    }

    /// Copies of a transition are enabled together, so the first of them stands for all.
    fn expand_without_copies(
        &mut self,
        markings: &[Word],
        out: &mut Successors,
    ) -> Result<(), Fault> {
        self.inner.expand(markings, &mut self.listed)?;
        for marking in 0..self.listed.ends.len() {
            for arc in self.listed.arcs(marking) {
                let binding = self.listed.bindings[arc];
                if self.worker.class(binding).map_err(Fault::Model)? == binding.0 {
                    out.push(binding, self.listed.target(arc, self.packed.len()));
                }
            }
            out.end_marking();
        }
        Ok(())
    }

    /// For each marking, the order of its stabiliser and the number of bindings enabled in it.
    pub fn stabilisers_and_degrees(
        &mut self,
        markings: &[Word],
    ) -> Result<Vec<(Order, u64)>, Fault> {
        let mut figures = Vec::with_capacity(markings.len() / self.packed.len());
        self.for_each(markings, |this, marking| {
            this.load(marking)?;
            let enabled = this.leaders.iter().map(|leader| leader.copies).sum();
            figures.push((this.worker.stabiliser().map_err(Fault::Model)?, enabled));
            Ok(())
        })?;
        Ok(figures)
    }

    /// The order of a marking's stabiliser, and for each of its arcs the number of distinct real
    /// successors in the orbit of the target. Of parallel arcs, the first has them all.
    pub fn successors_by_arc(&mut self, marking: &[Word]) -> Result<(Order, Vec<u64>), Fault> {
        let width = marking.len();
        let mut quotient = Successors::default();
        self.expand_one(marking, &mut quotient)?;
        let mut weights = vec![0; quotient.bindings.len()];
        let first_arcs: HashMap<&[Word], usize> =
            (0..weights.len()).rev().map(|arc| (quotient.target(arc, width), arc)).collect();
        self.inner.expand(marking, &mut self.listed)?;
        let mut distinct = HashSet::new();
        let fresh = |&arc: &usize| distinct.insert(self.listed.target(arc, width));
        let real_arcs: Vec<usize> = (0..self.listed.bindings.len()).filter(fresh).collect();
        drop(distinct);
        let mut orbits = HashMap::<Vec<u32>, usize>::new();
        let mut orbit = Vec::new();
        for real_arc in real_arcs {
            let binding = self.listed.bindings[real_arc];
            let BindingName { family, tuple } = self.worker.name(binding);
            orbit.clear();
            orbit.extend(self.twins.orbit(tuple).chain([family]));
            if !orbits.contains_key(&orbit) {
                self.fire(marking, binding, Some(real_arc))?;
                orbits.insert(orbit.clone(), first_arcs[&self.packed[..]]);
            }
            weights[orbits[&orbit]] += 1;
        }
        Ok((self.worker.stabiliser().map_err(Fault::Model)?, weights))
    }
}

impl Expander for OrbitExpander {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        out.clear();
        if self.fixes_markings {
            return self.expand_without_copies(markings, out);
        }
        self.for_each(markings, |this, marking| this.expand_one(marking, out))
    }
}
