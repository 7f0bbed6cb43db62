//! What the set in memory does as one process's part of a [cluster](crate::explore::cluster).

use std::io;
use std::time::Instant;

use rayon::prelude::*;

use super::MemorySet;
use super::frontier::Batch;
use super::worker::Turn;
use crate::engine::{BindingId, Successors, Tally, Word};
use crate::error::Result;
use crate::explore::cluster::Outbox;
use crate::explore::visited::{Pause, VisitedSet};

/// The markings of a parcel that are inserted at once.
const PIECE: usize = 1024;

/// What is still to be done with markings that come from outside.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::explore) enum Arrival {
    /// Those that are new join the frontier.
    Fresh,
    /// The same, for the frontier of a checkpoint.
    Open,
    Expanded,
}

/// Gets packed markings, with the bindings that led to them if they are in the frontier.
type RunWriter<'a> = dyn FnMut(&[Word], Option<&[BindingId]>) -> io::Result<()> + 'a;

impl MemorySet<'_> {
    /// Every process stores the initial marking under id 0, but only its owner counts it, and
    /// expands it if the search `is_new`.
    pub fn share(&mut self, owns_initial: bool, is_new: bool) {
        self.store.be_thrifty();
        self.owns_initial = owns_initial;
        if !(owns_initial && is_new) {
            self.workers[0].queue.pop();
        }
        if !owns_initial {
            self.workers[0].found = 0;
            self.levels[0].clear();
        }
    }

    /// A round that ends at `until`, or when a thread has posted so many words.
    pub fn turn(
        &mut self,
        until: Instant,
        most_words: usize,
        outbox: &(dyn Fn() -> Outbox + Sync),
    ) -> Vec<Pause> {
        let mut pauses = self.work(Some(Turn { until, most_words, outbox }));
        pauses.extend(self.task.limits.check().err().map(Pause::Stopped));
        pauses
    }

    pub fn outboxes(&mut self) -> impl Iterator<Item = &mut Outbox> {
        self.workers.iter_mut().filter_map(|worker| worker.outbox.as_mut())
    }

    pub fn has_work(&self) -> bool {
        self.workers.iter().any(|worker| !worker.queue.is_empty())
    }

    pub fn has_next_level(&self) -> bool {
        self.workers.iter().any(|worker| !worker.next_level.is_empty())
    }

    pub fn arcs_and_dead_markings(&self) -> (u64, u64) {
        let tallies = self.workers.iter().map(|worker| &worker.tally);
        tallies.fold((0, 0), |(arcs, dead), it| (arcs + it.arcs, dead + it.dead_markings))
    }

    pub fn add_tally(&mut self, tally: &Tally) {
        self.workers[0].tally.merge(tally);
    }

    /// Starts a level of which this process may have no part. Always true.
    pub fn start_shared_level(&mut self) -> bool {
        if !self.start_level() && self.task.keeps_levels {
            self.levels.push(Vec::new());
        }
        true
    }

    /// Inserts markings on all threads. If they are few, gives those that were new.
    pub fn receive(&mut self, parcels: Vec<Successors>, arrival: Arrival) -> Result<Vec<Word>> {
        let (width, by_levels) = (self.engine.width(), self.task.goes_by_levels(&*self.engine));
        let pieces = parcels
            .iter()
            .flat_map(|it| it.words.chunks(PIECE * width).zip(it.bindings.chunks(PIECE)));
        let (queue, mut fresh) = (crossbeam::queue::SegQueue::new(), Vec::new());
        pieces.for_each(|piece| queue.push(piece));
        let are_few = arrival == Arrival::Fresh
            && parcels.iter().map(|it| it.bindings.len()).sum::<usize>() < PIECE;
        while !queue.is_empty() {
            let (store, queues) = (&self.store, arrival != Arrival::Expanded);
            let work = |worker: &mut super::Worker<'_>| {
                let mut fresh = Vec::<Word>::new();
                while let Some(piece @ (words, _)) = queue.pop() {
                    let inserted = worker.receive(store, piece, queues.then_some(by_levels));
                    let positions = worker.cursor.fresh.iter().filter(|_| are_few);
                    fresh.extend(positions.flat_map(|&at| &words[at as usize * width..][..width]));
                    if inserted.is_err() {
                        queue.push(piece);
                        break;
                    }
                }
                fresh
            };
            match are_few {
                true => fresh.extend(work(&mut self.workers[0])),
                false => self.workers.par_iter_mut().with_max_len(1).for_each(|it| _ = work(it)),
            }
            if !queue.is_empty() {
                self.grow()?;
            }
        }
        Ok(fresh)
    }

    /// Gives the frontier, and then every marking.
    pub fn each_run(&mut self, write: &mut RunWriter<'_>) -> io::Result<()> {
        for worker in &self.workers {
            let batches: Vec<Batch> = std::iter::from_fn(|| worker.queue.pop()).collect();
            let written = batches
                .iter()
                .try_for_each(|it| write(&self.store.markings(it.ids()), Some(&it.reached_by)));
            batches.into_iter().for_each(|batch| worker.queue.push(batch));
            written?;
        }
        self.store.all(&self.own_runs()).iter().try_for_each(|run| write(&run, None))
    }
}
