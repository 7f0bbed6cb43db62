//! The markings still to be expanded: a lock-free queue per worker, and stealing between them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use crossbeam::deque::{Stealer, Worker};
use crossbeam::utils::{Backoff, CachePadded};

use crate::engine::BindingId;
use crate::store::Id;

/// An idle worker looks for work this often, which costs the busy ones next to nothing.
const NAP: Duration = Duration::from_micros(100);

/// Markings with consecutive ids.
#[derive(Default)]
pub(super) struct Batch {
    pub first: Id,
    /// The binding by which each was first found.
    pub reached_by: Vec<BindingId>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.reached_by.len()
    }

    pub fn ids(&self) -> std::ops::Range<Id> {
        self.first..self.first + self.len() as Id
    }
}

/// What the workers of one round share.
///
/// A worker counts as busy only while it runs, and empties its own queue before it leaves. So the
/// round is right however few of them the thread pool starts at once.
pub(super) struct Frontier {
    stealers: Vec<Stealer<Batch>>,
    busy: CachePadded<AtomicUsize>,
    paused: CachePadded<AtomicBool>,
}

impl Frontier {
    pub fn new<'a>(queues: impl Iterator<Item = &'a Worker<Batch>>) -> Self {
        let stealers = queues.map(Worker::stealer).collect();
        Self { stealers, busy: CachePadded::default(), paused: CachePadded::default() }
    }

    pub fn pause(&self) {
        self.paused.store(true, Ordering::Relaxed);
    }

    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }

    pub fn join(&self) {
        self.busy.fetch_add(1, Ordering::SeqCst);
    }

    /// Waits until a batch can be stolen. `None` ends the round for this worker.
    pub fn steal(&self, thief: usize, queue: &Worker<Batch>) -> Option<Batch> {
        let (before, after) = self.stealers.split_at(thief);
        let backoff = Backoff::new();
        self.busy.fetch_sub(1, Ordering::SeqCst);
        while !self.is_paused() {
            if let Some(victim) = after.iter().chain(before).find(|victim| !victim.is_empty()) {
                self.join();
                if let Some(batch) = victim.steal_batch_and_pop(queue).success() {
                    return Some(batch);
                }
                self.busy.fetch_sub(1, Ordering::SeqCst);
            } else if self.busy.load(Ordering::SeqCst) == 0 {
                break;
            } else if backoff.is_completed() {
                std::thread::sleep(NAP);
            } else {
                backoff.snooze();
            }
        }
        None
    }
}
