//! Passes over a graph whose markings lie with several processes: each fires its own again, and
//! posts numbers of paths to the owners of the successors.

use std::sync::Arc;

use num_bigint::BigUint;
use rayon::prelude::*;

use super::owners::Owners;
use super::post::{Dictionary, Outbox};
use crate::cluster::{Link, Parcel};
use crate::engine::{BindingId, Expander, Fault, Successors};
use crate::error::{Error, Result};
use crate::explore::StateSpace;
use crate::explore::inflow::{Inflow, Readiness, Wave};
use crate::explore::space::expand_stored;
use crate::limits::Limits;
use crate::store::{Folding, Id, Targets, Unfolded};
use crate::threads::PerThread;

/// The markings that are fired at once, and the waves that a thread fires in one round.
const BATCH: usize = 256;
const WAVES_PER_ROUND: usize = 8;

/// What a complete search keeps of its cluster.
pub(in crate::explore) struct Courier {
    pub link: Arc<Link>,
    owners: Arc<Owners>,
}

/// Whether arcs between the same two markings count once.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::explore) enum ParallelArcs {
    Merge,
    Differ,
}

impl Courier {
    pub(super) fn new(link: Arc<Link>, owners: Arc<Owners>) -> Self {
        Self { link, owners }
    }

    /// Starts a pass, in which every process takes part.
    pub fn pass<'a>(
        &'a self,
        space: &'a StateSpace,
        arcs: ParallelArcs,
        limits: &'a Limits,
    ) -> Pass<'a> {
        Pass {
            courier: self,
            space,
            arcs,
            limits,
            senders: PerThread::default(),
            dictionary: Dictionary::default(),
        }
    }
}

pub(in crate::explore) struct Pass<'a> {
    courier: &'a Courier,
    space: &'a StateSpace,
    arcs: ParallelArcs,
    limits: &'a Limits,
    senders: PerThread<Option<(Box<dyn Expander>, Outbox)>>,
    dictionary: Dictionary,
}

impl Pass<'_> {
    /// Hands the paths of each marking to its successors. `arrive` gets ids, and a number for each.
    pub fn hand_on(
        &mut self,
        waves: &[Wave],
        arrive: impl Fn(&[Id], std::slice::ChunksExact<'_, u64>) + Sync,
    ) -> Result<()> {
        let (engine, store) = (&*self.space.engine, &self.space.store);
        let mut turns = waves.chunks(WAVES_PER_ROUND * rayon::current_num_threads());
        loop {
            self.limits.check()?;
            turns.next().unwrap_or_default().par_iter().try_for_each(|wave| self.post(wave))?;
            let parcels: Vec<Parcel> =
                self.senders.iter_mut().flatten().flat_map(|it| it.1.take()).collect();
            let (have_more, parcels) = self.courier.link.exchange(&(turns.len() > 0), parcels)?;
            let opened = parcels.into_iter().map(|parcel| self.dictionary.open(parcel, engine));
            opened.collect::<Result<Vec<_>>>()?.par_iter().try_for_each(|opened| {
                let Successors { words, .. } =
                    opened.packed(engine).map_err(|fault| match fault {
                        Fault::Model(error) => error,
                        Fault::Overflow => unreachable!("every successor was stored at this width"),
                    })?;
                let mut ids = Vec::new();
                store.find_all(&mut Folding::default(), Targets::Unrelated(&words), &mut ids);
                arrive(&ids, opened.paths.chunks_exact(opened.paths.len() / ids.len()));
                Ok::<_, Error>(())
            })?;
            if !have_more.contains(&true) {
                return Ok(());
            }
        }
    }

    fn post(&self, wave: &Wave) -> Result<()> {
        let (engine, Courier { link, owners }) = (&self.space.engine, self.courier);
        let mut sender = self.senders.own();
        let fresh = || (engine.expander(), Outbox::new(engine, owners, (link.rank(), link.size())));
        let (expander, outbox) = sender.get_or_insert_with(fresh);
        let (mut batch, mut successors, mut row) =
            (Unfolded::default(), Successors::default(), Vec::new());
        for (number, ids) in wave.ids.chunks(BATCH).enumerate() {
            self.space.store.read_each(ids.iter().copied(), &mut batch);
            expand_stored(&mut **expander, batch.markings(), &mut successors)?;
            let (owners, target) =
                (outbox.owners(&successors.words), |arc| successors.target(arc, engine.width()));
            for (source, paths) in (0..ids.len()).zip(wave.paths_from(number * BATCH)) {
                row.clear();
                row.extend(successors.arcs(source));
                if self.arcs == ParallelArcs::Merge {
                    row.sort_unstable_by_key(|&arc| target(arc));
                    row.dedup_by_key(|arc| target(*arc));
                }
                row.iter()
                    .for_each(|&arc| outbox.post(owners[arc], target(arc), BindingId::NONE, paths));
            }
        }
        Ok(())
    }

    pub fn sum(&self, own: &BigUint) -> Result<BigUint> {
        Ok(self.courier.link.gather(own)?.iter().sum())
    }

    /// The walks of 1 to `length` arcs from any marking.
    pub fn count_walks(&mut self, length: u32) -> Result<BigUint> {
        let mut inflow = Inflow::new(self.space.store.id_bound(), Readiness::Always);
        let (mut waves, mut total) = (self.space.every_marking(), BigUint::ZERO);
        let mut last = BigUint::from(self.space.markings);
        for _ in 0..length {
            // A marking has fewer than 2^32 arcs.
            inflow.make_room(last.bits() + 32);
            self.hand_on(&waves, |ids, paths| inflow.add_each(paths, ids))?;
            waves = inflow.take_ready().unwrap_or_default();
            last = self.sum(&waves.iter().map(Wave::sum).sum())?;
            total += &last;
        }
        Ok(total)
    }
}
