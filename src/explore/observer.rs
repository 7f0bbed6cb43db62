//! Watching a search while it runs.

use std::ops::ControlFlow;
use std::sync::Arc;

use crate::engine::{Engine, Word};
use crate::error::Result;

/// Is shown every marking that a search expands, and can end the search.
pub(crate) trait Observer: Sync {
    /// A watcher for one thread. `engine` tells how the markings are packed, so new watchers are
    /// asked for after each widening.
    fn watcher(&self, engine: &Arc<dyn Engine>) -> Watcher<'_>;

    /// In a search by levels, is called when a level is whole and none of it has been expanded.
    /// `found` counts the markings up to and including that level.
    fn start_level(&self, _found: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Gets each batch of packed markings just before it is expanded. After a pause, such as for an
/// overflow, it may get a batch a second time.
pub(crate) type Watcher<'a> = Box<dyn FnMut(&[Word]) -> Result<ControlFlow<()>> + Send + 'a>;

/// Another method that works on the same question, and for which a search in memory pauses.
///
/// A turn is taken exactly when the graph has more markings than [`turn_at`](Self::turn_at), however
/// the threads are scheduled. All of them are free during it.
pub(crate) trait Rival: Sync {
    /// `None` if the search may run to its end.
    fn turn_at(&self) -> Option<u64>;

    /// Ends the search, or moves [`turn_at`](Self::turn_at) on.
    fn take_turn(&self) -> ControlFlow<()>;
}
