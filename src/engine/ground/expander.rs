//! One worker's means of enabling and firing a batch.

use std::sync::Arc;

use super::commute::{Commutation, SeenEffects};
use super::enabling::{Choice, Packed};
use super::incremental::Failures;
use super::sliced::Planes;
use super::{Compiled, Structure};
use crate::engine::{BindingId, Expander, Fault, Successors, Tally, Word};

#[derive(Default)]
pub(super) struct Scratch {
    /// For each listed binding, the position of its marking in the batch.
    pub sources: Vec<u32>,
    /// The enabled set of each marking.
    pub sets: Vec<u64>,
    /// The positions of the words of `sets` that are not empty.
    pub occupied: Vec<u32>,
    /// The enabled bindings of one marking.
    pub enabled: Vec<BindingId>,
    pub choice: Choice,
    pub seen: SeenEffects,
    pub planes: Planes,
    pub failures: Option<Failures>,
    /// The nodes of a trie that a marking reaches.
    pub queue: Vec<u32>,
    /// The OR of the words that firing has changed.
    pub used: Vec<Word>,
}

/// What a search tells the enabling pass.
pub(super) struct Lean<'a> {
    /// Absent if every successor is wanted.
    pub reached_by: Option<&'a [BindingId]>,
    pub commutation: &'a Commutation,
    pub tally: &'a mut Tally,
}

pub(super) struct GroundExpander {
    compiled: Arc<Compiled>,
    scratch: Scratch,
    /// The batch with its implied fields.
    whole: Vec<Word>,
}

impl GroundExpander {
    pub fn new(compiled: Arc<Compiled>) -> Self {
        Self { compiled, scratch: Scratch::default(), whole: Vec::new() }
    }

    fn enable(
        &mut self,
        markings: &[Word],
        lean: Option<(Option<&[BindingId]>, &mut Tally)>,
        out: &mut Successors,
    ) {
        let Compiled { structure, layout, enabling, .. } = &*self.compiled;
        let Structure { net, encoding, commutation, .. } = &**structure;
        let lean = lean.map(|(reached_by, tally)| Lean { reached_by, commutation, tally });
        let markings = layout.complete(markings, &mut self.whole);
        enabling.list(Packed { net, encoding, layout }, markings, lean, &mut self.scratch, out);
    }

    fn fire(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        let (compiled, Scratch { sources, used, .. }) = (&self.compiled, &mut self.scratch);
        if compiled.firing.fire(markings, sources, out, used) {
            compiled.note_used(used);
            return Ok(());
        }
        let markings = compiled.layout.complete(markings, &mut self.whole);
        Err(compiled.overflow(markings, sources, &out.bindings))
    }
}

impl Expander for GroundExpander {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        self.enable(markings, None, out);
        self.fire(markings, out)
    }

    fn reach(
        &mut self,
        markings: &[Word],
        reached_by: Option<&[BindingId]>,
        out: &mut Successors,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        self.enable(markings, Some((reached_by, tally)), out);
        self.fire(markings, out)
    }

    fn reach_by_steps(
        &mut self,
        markings: &[Word],
        reached_by: Option<&[BindingId]>,
        out: &mut Successors,
        tally: &mut Tally,
    ) -> Result<(), Fault> {
        self.enable(markings, Some((reached_by, tally)), out);
        Ok(())
    }
}
