//! The step that every visited set repeats: show a batch to the observer, and fire it.

use std::sync::Arc;

use super::visited::Pause;
use super::{Observer, Watcher};
use crate::engine::{BindingId, Engine, Expander, Successors, Tally, Word};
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
        stoppable(|| {
            if let Some(watch) = &mut self.watcher
                && watch(markings)?.is_break()
            {
                return Err(Pause::Observed);
            }
            Ok(self.expander.reach(markings, reached_by, out, tally)?)
        })?
    }
}
