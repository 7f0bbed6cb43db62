//! The step that every visited set repeats: show a batch to the observer, and fire it.

use std::sync::Arc;

use super::visited::Pause;
use super::{Observer, Watcher};
use crate::engine::{BindingId, Engine, Expander, Fault, Successors, Tally, Word};
use crate::limits::stoppable;

/// One thread's expander and watcher, for one packing. After a [`Pause::Stopped`] it must be
/// replaced, since the limit may have interrupted it anywhere.
pub(super) struct BatchExpander<'a> {
    expander: Box<dyn Expander>,
    watcher: Option<Watcher<'a>>,
}

impl<'a> BatchExpander<'a> {
    pub fn new(engine: &Arc<dyn Engine>, observer: Option<&'a dyn Observer>) -> Self {
        let watcher = observer.map(|observer| observer.watcher(engine));
        Self { expander: engine.expander(), watcher }
    }

    /// Takes the arguments of [`Expander::reach`].
    pub fn expand(
        &mut self,
        markings: &[Word],
        reached_by: Option<&[BindingId]>,
        out: &mut Successors,
        tally: &mut Tally,
    ) -> Result<(), Pause> {
        self.watched(markings, |expander| expander.reach(markings, reached_by, out, tally))
    }

    /// The same for [`Expander::reach_by_steps`].
    pub fn expand_by_steps(
        &mut self,
        markings: &[Word],
        reached_by: Option<&[BindingId]>,
        out: &mut Successors,
        tally: &mut Tally,
    ) -> Result<(), Pause> {
        self.watched(markings, |expander| expander.reach_by_steps(markings, reached_by, out, tally))
    }

    fn watched(
        &mut self,
        markings: &[Word],
        fire: impl FnOnce(&mut dyn Expander) -> Result<(), Fault>,
    ) -> Result<(), Pause> {
        stoppable(|| {
            if let Some(watch) = &mut self.watcher
                && watch(markings)?.is_break()
            {
                return Err(Pause::Observed);
            }
            Ok(fire(&mut *self.expander)?)
        })?
    }
}
