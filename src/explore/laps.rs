//! Loop-free paths and laps without arcs, where the initial marking lies on every cycle.
//!
//! The stored markings are fired again in waves, and each hands its number of paths on to its
//! successors. A marking joins a wave when all its predecessors have done so. If all ways to a
//! marking are equally long, the waves are the breadth-first levels. Otherwise a further pass counts
//! the in-degrees first, as in Kahn's topological sort. Only the numbers of one cut are ever held.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hashbrown::HashSet;
use num_bigint::BigUint;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::StateSpace;
use super::cluster::{ParallelArcs, Pass};
use super::inflow::{Inflow, Readiness, Wave};
use crate::count::WalkCounts;
use crate::engine::{Engine, Expander, Stepper, Successors, Tally, may_have_parallel_arcs};
use crate::error::Result;
use crate::limits::Limits;
use crate::store::{Folding, Id, Unfolded};
use crate::threads::PerThread;

/// The markings that are fired at once, and those of one parallel job.
const BATCH: usize = 256;
const WAVE: usize = 8 * BATCH;

/// The most steps of the walks that look for a cycle, and the most cells that they may read.
const WALK_STEPS: usize = 4096;
const WALK_CELLS: usize = 1 << 20;

/// False if a short random walk finds a cycle without the initial marking, as one nearly always does
/// where there is any.
pub(super) fn may_have_only_laps(engine: &Arc<dyn Engine>) -> bool {
    let (initial, mut stepper) = (engine.initial(), Stepper::new(Arc::clone(engine)));
    let (mut cells, mut seen) = (initial.clone(), HashSet::new());
    let mut random = rand_pcg::Pcg64::seed_from_u64(0);
    for _ in 0..WALK_STEPS.min(WALK_CELLS / (1 + initial.len())) {
        match stepper.enabled(&cells).map(<[_]>::len) {
            Ok(0) => cells.clone_from(&initial),
            Ok(enabled) => stepper.target(random.random_range(0..enabled), &mut cells),
            // The search reports the fault.
            Err(_) => break,
        }
        if cells == initial {
            seen.clear();
        } else if !seen.insert(cells.clone()) {
            return false;
        }
    }
    true
}

/// One thread's means of firing stored markings again.
#[derive(Default)]
struct Refiring {
    expander: Option<Box<dyn Expander>>,
    sources: Unfolded,
    successors: Successors,
    taken: Vec<u32>,
    tally: Tally,
    folding: Folding,
    targets: Vec<Id>,
}

/// The threads of one process that fire markings again.
struct Refirers {
    workers: PerThread<Refiring>,
    has_parallel_arcs: bool,
}

impl Refirers {
    /// Gives the successors of each marking, each once, and where those of each end.
    fn fire(
        &self,
        space: &StateSpace,
        ids: impl Iterator<Item = Id>,
        visit: impl FnOnce(&[Id], &[u32]),
    ) -> Result<()> {
        let mut worker = self.workers.own();
        worker.fire(space, ids)?;
        if self.has_parallel_arcs {
            worker.merge_parallel_arcs();
        }
        visit(&worker.targets, &worker.successors.ends);
        Ok(())
    }
}

impl Refiring {
    fn fire(&mut self, space: &StateSpace, ids: impl Iterator<Item = Id>) -> Result<()> {
        let Self { expander, sources, successors, taken, tally, folding, targets } = self;
        space.store.read_each(ids, sources);
        let expander = expander.get_or_insert_with(|| space.engine.expander());
        let steps = space.engine.steps().filter(|_| !space.store.is_flat());
        match steps {
            Some(_) => expander.reach_by_steps(sources.markings(), None, successors, tally),
            None => expander.expand(sources.markings(), successors),
        }
        .map_err(super::space::fault_of_stored)?;
        space.store.find_all(folding, successors.targets(sources, steps, taken), targets);
        Ok(())
    }

    fn merge_parallel_arcs(&mut self) {
        let Self { successors: Successors { ends, .. }, targets, .. } = self;
        let (mut start, mut kept) = (0, 0_usize);
        for end in ends {
            let (row, first) = (std::mem::replace(&mut start, *end as usize)..*end as usize, kept);
            // Only the last few are compared, so a long row must have its equal targets together.
            const FEW: usize = 32;
            if row.len() > FEW {
                targets[row.clone()].sort_unstable();
            }
            for at in row {
                let target = targets[at];
                let earlier = &targets[first.max(kept.saturating_sub(FEW))..kept];
                let is_new = earlier.iter().fold(true, |is_new, &it| is_new & (it != target));
                targets[kept] = target;
                kept += usize::from(is_new);
            }
            *end = kept as u32;
        }
        targets.truncate(kept);
    }
}

/// Fires markings again, in this process or together with the others.
enum Firing<'a> {
    Alone(Refirers),
    Shared(Pass<'a>),
}

impl StateSpace {
    /// This process's markings, with one path to each.
    pub(super) fn every_marking(&self) -> Vec<Wave> {
        let ids = self
            .id_runs
            .iter()
            .flat_map(|run| run.clone().step_by(WAVE).map(|at| at..run.end.min(at + WAVE as Id)));
        ids.map(|ids| Wave::of(ids.collect())).collect()
    }

    /// Counts on a complete search in memory. `None` if a cycle avoids the initial marking.
    pub(super) fn count_laps(&self, limits: &Limits) -> Result<Option<WalkCounts>> {
        let mut firing = match &self.courier {
            Some(courier) => Firing::Shared(courier.pass(self, ParallelArcs::Merge, limits)),
            None => Firing::Alone(Refirers {
                workers: PerThread::default(),
                has_parallel_arcs: self.engine.ground().is_none_or(|it| may_have_parallel_arcs(it)),
            }),
        };
        let bound = self.store.id_bound();
        if let Some(counts) = self.in_waves(Readiness::by_levels(bound), &mut firing, limits)? {
            return Ok(Some(counts));
        }
        limits.reserve((bound * size_of::<AtomicU32>()) as u64)?;
        let degrees: Vec<_> = (0..bound).into_par_iter().map(|_| AtomicU32::new(0)).collect();
        let count =
            |ids: &[Id]| ids.iter().for_each(|&id| _ = degrees[id as usize].fetch_add(1, Relaxed));
        match &mut firing {
            Firing::Shared(pass) => pass.hand_on(&self.every_marking(), |ids, _| count(ids))?,
            Firing::Alone(workers) => {
                let batches = self
                    .id_runs
                    .par_iter()
                    .flat_map(|run| run.clone().into_par_iter().chunks(BATCH));
                batches.try_for_each(|ids| {
                    limits.check_time()?;
                    workers.fire(self, ids.into_iter(), |targets, _| count(targets))
                })?;
            }
        }
        self.in_waves(Readiness::ByInDegree(degrees), &mut firing, limits)
    }

    fn in_waves(
        &self,
        readiness: Readiness,
        firing: &mut Firing<'_>,
        limits: &Limits,
    ) -> Result<Option<WalkCounts>> {
        let mut inflow = Inflow::new(self.store.id_bound(), readiness);
        let owns_initial = self.id_runs.first().is_some_and(|run| run.start == 0);
        let mut ready = Some(Vec::from_iter(owns_initial.then(|| Wave::of(vec![0]))));
        let (mut loop_free, mut done, mut pacer) = (BigUint::ZERO, 0, limits.pacer());
        loop {
            let sums = |waves: &Vec<Wave>| {
                (
                    waves.iter().map(|it| it.ids.len() as u64).sum::<u64>(),
                    waves.iter().map(Wave::sum).sum::<BigUint>(),
                )
            };
            let all: Option<Vec<_>> = self.of_all(ready.as_ref().map(sums))?.into_iter().collect();
            let Some((all, waves)) = all.zip(ready) else { return Ok(None) };
            let markings: u64 = all.iter().map(|each| each.0).sum();
            if markings == 0 {
                break;
            }
            pacer.spend(markings)?;
            done += markings;
            loop_free += all.into_iter().map(|each| each.1).sum::<BigUint>();
            // No marking can be handed more than all the paths so far.
            inflow.make_room(loop_free.bits());
            match firing {
                Firing::Shared(pass) => {
                    pass.hand_on(&waves, |ids, paths| inflow.add_each(paths, ids))?
                }
                Firing::Alone(workers) => self.hand_on(waves, workers, &inflow, limits)?,
            }
            ready = inflow.take_ready();
        }
        let laps = self.of_all(inflow.laps())?.into_iter().sum();
        Ok((done == self.markings).then_some(WalkCounts::ListedLaps { loop_free, laps }))
    }

    /// Each wave is freed once it has been fired.
    fn hand_on(
        &self,
        waves: Vec<Wave>,
        workers: &Refirers,
        inflow: &Inflow,
        limits: &Limits,
    ) -> Result<()> {
        waves.into_par_iter().try_for_each(|wave| {
            limits.check()?;
            for (batch, ids) in wave.ids.chunks(BATCH).enumerate() {
                let paths = wave.paths_from(batch * BATCH);
                workers
                    .fire(self, ids.iter().copied(), |ids, ends| inflow.add(paths, ends, ids))?;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::count::{Count, Criterion, PathOptions, count_paths, has_few_feedback_nodes};
    use crate::explore::{Ending, Record, explore};
    use crate::testing::{RandomNets, check_nets};

    /// Whether the initial marking lies on every cycle. The counts are then those from the arcs.
    fn agrees_with_arcs(text: &str) -> bool {
        let limits = Limits { max_markings: Some(50_000), ..Limits::default() };
        let engine = crate::engine::choose(crate::formats::net_from(text), &limits).unwrap();
        let space = explore(engine, Record::Graph, &limits).unwrap();
        let Some(graph) = space.graph.as_ref().filter(|_| space.ending == Ending::Complete) else {
            return false;
        };
        let found = space.count_laps(&limits).unwrap();
        assert_eq!(found.is_some(), has_few_feedback_nodes(graph, &limits).unwrap());
        let Some(WalkCounts::ListedLaps { loop_free, laps }) = found else { return false };
        assert!(may_have_only_laps(&space.engine));
        let wanted = [Criterion::LoopFreePaths, Criterion::SimplePaths];
        let counts = count_paths(graph, &wanted, &PathOptions::default(), &limits).counts;
        let counts: Vec<_> = counts.into_iter().map(|answer| answer.count).collect();
        assert_eq!(counts, [Count::Exact(loop_free.clone()), Count::Exact(loop_free + laps)]);
        space.markings > 3
    }

    #[test]
    fn counts_without_arcs_are_those_with_them() {
        check_nets(RandomNets::ALL_FEATURES.take(300), 5, agrees_with_arcs);
    }

    #[test]
    fn counts_of_many_digits_are_exact_with_and_without_levels() {
        let grid = "place a = 150; place b = 150; transition x { in a; } transition y { in b; }
            transition again { in b; }";
        assert!(agrees_with_arcs(grid));
        assert!(agrees_with_arcs(&format!("{grid} transition both {{ in a; in b; }}")));
    }
}
