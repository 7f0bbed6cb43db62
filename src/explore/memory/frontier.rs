//! The markings still to be expanded: a lock-free queue per worker, and stealing between them.

use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};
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

/// The atomics and queues that a [`Frontier`] is made of, so that loom can put in its own.
pub(super) trait Primitives {
    type Counter: Default;
    /// The owner's end of a queue of batches, and the end at which others steal.
    type Queue;
    type Stealer;

    fn add(counter: &Self::Counter, amount: isize, order: Ordering);
    fn is_zero(counter: &Self::Counter, order: Ordering) -> bool;
    fn stealer(queue: &Self::Queue) -> Self::Stealer;
    fn is_empty(victim: &Self::Stealer) -> bool;
    /// Returns one of the victim's batches, and may move more of them to `queue`.
    fn steal(victim: &Self::Stealer, queue: &Self::Queue) -> Option<Batch>;
    fn wait(backoff: &Backoff);
}

/// The processor's atomics, and crossbeam's queues.
pub(super) struct Native;

impl Primitives for Native {
    type Counter = CachePadded<AtomicIsize>;
    type Queue = Worker<Batch>;
    type Stealer = Stealer<Batch>;

    fn add(counter: &Self::Counter, amount: isize, order: Ordering) {
        counter.fetch_add(amount, order);
    }

    fn is_zero(counter: &Self::Counter, order: Ordering) -> bool {
        counter.load(order) == 0
    }

    fn stealer(queue: &Self::Queue) -> Self::Stealer {
        queue.stealer()
    }

    fn is_empty(victim: &Self::Stealer) -> bool {
        victim.is_empty()
    }

    fn steal(victim: &Self::Stealer, queue: &Self::Queue) -> Option<Batch> {
        victim.steal_batch_and_pop(queue).success()
    }

    fn wait(backoff: &Backoff) {
        if backoff.is_completed() { std::thread::sleep(NAP) } else { backoff.snooze() }
    }
}

/// What the workers of one round share.
///
/// A worker counts as busy only while it runs, and empties its own queue before it leaves. So the
/// round is right however few of them the thread pool starts at once.
pub(super) struct Frontier<P: Primitives = Native> {
    stealers: Vec<P::Stealer>,
    /// The workers that have started and are not waiting in [`steal`](Self::steal).
    busy: P::Counter,
    /// The workers that have ended the round early.
    pauses: P::Counter,
}

impl<P: Primitives> Frontier<P> {
    pub fn new<'a>(queues: impl Iterator<Item = &'a P::Queue>) -> Self
    where
        P::Queue: 'a,
    {
        let stealers = queues.map(P::stealer).collect();
        Self { stealers, busy: Default::default(), pauses: Default::default() }
    }

    /// Runs one worker's part in the round, which must go on until [`steal`](Self::steal) gives
    /// `None` or the round [is paused](Self::is_paused).
    ///
    /// If `work` fails or panics, the round is paused. The others would else wait for ever, since
    /// this worker still counts as busy.
    pub fn take_part<E>(&self, work: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        P::add(&self.busy, 1, SeqCst);
        let pause = PauseOnDrop(self);
        work()?;
        std::mem::forget(pause);
        Ok(())
    }

    pub fn is_paused(&self) -> bool {
        !P::is_zero(&self.pauses, Relaxed)
    }

    /// Waits until a batch can be stolen. `None` ends the round for this worker.
    pub fn steal(&self, thief: usize, queue: &P::Queue) -> Option<Batch> {
        let (before, after) = self.stealers.split_at(thief);
        let backoff = Backoff::new();
        P::add(&self.busy, -1, SeqCst);
        while !self.is_paused() {
            if let Some(victim) = after.iter().chain(before).find(|victim| !P::is_empty(victim)) {
                P::add(&self.busy, 1, SeqCst);
                if let Some(batch) = P::steal(victim, queue) {
                    return Some(batch);
                }
                P::add(&self.busy, -1, SeqCst);
            } else if P::is_zero(&self.busy, SeqCst) {
                break;
            } else {
                P::wait(&backoff);
            }
        }
        None
    }
}

struct PauseOnDrop<'a, P: Primitives>(&'a Frontier<P>);

impl<P: Primitives> Drop for PauseOnDrop<'_, P> {
    fn drop(&mut self) {
        P::add(&self.0.pauses, 1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use loom::sync::atomic::AtomicIsize;
    use loom::sync::{Arc, Mutex};
    use loom::thread;

    use super::*;

    /// Loom's atomics. A queue is a list under a lock: crossbeam answers for the real ones.
    struct Modelled;

    type Queue = Arc<Mutex<VecDeque<Batch>>>;

    impl Primitives for Modelled {
        type Counter = AtomicIsize;
        type Queue = Queue;
        type Stealer = Queue;

        fn add(counter: &AtomicIsize, amount: isize, order: Ordering) {
            counter.fetch_add(amount, order);
        }

        fn is_zero(counter: &AtomicIsize, order: Ordering) -> bool {
            counter.load(order) == 0
        }

        fn stealer(queue: &Queue) -> Queue {
            Arc::clone(queue)
        }

        fn is_empty(victim: &Queue) -> bool {
            victim.lock().unwrap().is_empty()
        }

        fn steal(victim: &Queue, _: &Queue) -> Option<Batch> {
            victim.lock().unwrap().pop_front()
        }

        fn wait(_: &Backoff) {
            thread::yield_now();
        }
    }

    /// The batches that each batch leads to.
    const SUCCESSORS: [&[Id]; 4] = [&[1, 2], &[], &[3], &[]];

    /// Works as `Worker::work` does, and returns the batches that it expanded. The batch `failing`
    /// is put back, and ends the round.
    fn work(frontier: &Frontier<Modelled>, index: usize, failing: Option<Id>) -> Vec<Id> {
        let queue = &frontier.stealers[index];
        let push = |first| queue.lock().unwrap().push_back(Batch { first, ..Batch::default() });
        let mut expanded = Vec::new();
        let _ = frontier.take_part(|| {
            while !frontier.is_paused() {
                let own = queue.lock().unwrap().pop_front();
                let Some(batch) = own.or_else(|| frontier.steal(index, queue)) else { break };
                if Some(batch.first) == failing {
                    push(batch.first);
                    return Err(());
                }
                expanded.push(batch.first);
                SUCCESSORS[batch.first as usize].iter().copied().for_each(push);
            }
            Ok(())
        });
        expanded
    }

    /// Runs a round of two workers on every schedule, and gives `check` the batches that were
    /// expanded and those left in the queues. Only the first worker can fail. Loom rejects a
    /// schedule on which a worker never leaves.
    fn every_round(failing: Option<Id>, check: fn(&[Id], &[Id])) {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(3);
        model.check(move || {
            let queues = [Queue::default(), Queue::default()];
            queues[0].lock().unwrap().push_back(Batch::default());
            let frontier = Arc::new(Frontier::<Modelled>::new(queues.iter()));
            let shared = Arc::clone(&frontier);
            let other = thread::spawn(move || work(&shared, 1, None));
            let mut expanded = [work(&frontier, 0, failing), other.join().unwrap()].concat();
            expanded.sort_unstable();
            let left = queues.iter().flat_map(|queue| std::mem::take(&mut *queue.lock().unwrap()));
            check(&expanded, &Vec::from_iter(left.map(|batch| batch.first)));
        });
    }

    #[test]
    fn a_round_ends_with_every_batch_expanded_once() {
        every_round(None, |expanded, left| {
            assert_eq!((expanded, left), (&[0, 1, 2, 3][..], &[][..]))
        });
    }

    #[test]
    fn a_worker_that_fails_ends_the_round_and_no_batch_is_lost() {
        every_round(Some(2), |expanded, left| {
            let mut all = [expanded, left].concat();
            all.sort_unstable();
            let found = if expanded.contains(&2) { &[0, 1, 2, 3][..] } else { &[0, 1, 2] };
            assert_eq!(all, found);
        });
    }
}
