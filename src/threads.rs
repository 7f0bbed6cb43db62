//! The threads on which models are evaluated.

use std::num::NonZeroUsize;

use crate::error::Error;

/// Every thread that may evaluate a model has a stack of this size. It is address space only:
/// pages are touched as recursion reaches them.
pub(crate) const STACK_BYTES: usize = 256 << 20;

/// Runs `work` in a pool of threads with such stacks: one per core, unless a number is given.
pub(crate) fn on_threads<T: Send>(
    threads: Option<NonZeroUsize>,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZeroUsize::get));
    let pool = pool.stack_size(STACK_BYTES).build();
    Ok(pool
        .map_err(|error| Error::input(format!("cannot start the threads: {error}")))?
        .install(work))
}
