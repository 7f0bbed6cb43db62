//! Dynamic programming over the condensation.
//!
//! A path never returns to a component that it has left, so the limit on visits binds only inside
//! each. Components are crossed in topological order: from the paths that enter at each member to
//! the paths that end at each. How to cross one is the caller's choice.
//!
//! Components that follow each other with no arc between them are a *stage*, and a large stage is
//! done in parallel. Its jobs and the order of its sums are fixed, so no rounding depends on the threads.

use std::mem::take;
use std::ops::Range;

use rayon::prelude::*;

use super::condensed::{Condensed, Scc, Totals};
use super::weight::{Weight, geometric};
use crate::budget::{Budget, Halt};
use crate::graph::Node;
use crate::net::Rows;

/// The components that one thread takes at a time.
const JOB: usize = if cfg!(test) { 2 } else { 256 };

/// A stage of fewer components is done on one thread.
const FEWEST: usize = if cfg!(test) { 2 } else { 4 * JOB };

/// A stage ends at so many components, which bounds the memory that it takes.
const MOST: usize = 256 * JOB;

/// The ranges of nodes whose inflows are added to in parallel.
const SHARDS: usize = 64;

/// Maps the paths that enter a component at each member to those that end at each. It may move
/// weight between members that have the same [`Scc::classes`].
pub(super) trait Crossing<W>: Sync {
    fn cross(
        &mut self,
        scc: &Scc<'_>,
        inflow: &[W],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<W>, Halt>;

    /// What `cross` would give and the work of that, if that needs nothing new to be learnt.
    fn recall(&self, _: &Scc<'_>, _inflow: &[W], _: &Budget<'_>) -> Option<(Vec<W>, u64)> {
        None
    }
}

struct Flow<'a, W> {
    condensed: &'a Condensed<'a>,
    k: u32,
    /// The ways to stay at a marking that has a loop.
    stays: W,
    inflow: Vec<W>,
    totals: Totals<W>,
}

/// What one job has made of its components.
struct Job<W> {
    components: Range<Node>,
    /// For each of their members, the paths that end there.
    ends: Vec<W>,
    /// The components that could not be recalled, and where their members start in `ends`.
    open: Vec<(Node, usize)>,
    /// That of recalling, and then that of leaving.
    work: u64,
    totals: Totals<W>,
    /// The target of each arc to a later component, and the position of its source in `ends`.
    exits: Vec<(Node, u32)>,
}

impl Condensed<'_> {
    /// The total weight of the paths that hold each node at most `k` times.
    pub fn flow<W: Weight>(
        &self,
        k: u32,
        one: &W,
        budget: &mut Budget<'_>,
        crossing: &mut impl Crossing<W>,
    ) -> Result<Totals<W>, Halt> {
        let mut linear = Budget::unlimited(budget.limits);
        budget.limits.reserve((2 * size_of::<W>() * self.graph.node_count()) as u64)?;
        let stays = geometric(&one.clone().stepped(), k, one, &mut linear)?;
        let mut inflow: Vec<W> = self.graph.nodes().into_par_iter().map(|_| W::default()).collect();
        inflow[0] = one.clone();
        let mut flow = Flow { condensed: self, k, stays, inflow, totals: Totals::default() };
        for stage in self.stages() {
            if stage.len() >= FEWEST {
                flow.in_parallel(stage, crossing, budget)?;
                budget.limits.check()?;
                continue;
            }
            for component in stage {
                self.fetch_ahead(component, &flow.inflow);
                flow.in_sequence(component, crossing, budget, &mut linear)?;
            }
        }
        Ok(flow.totals)
    }

    fn stages(&self) -> impl Iterator<Item = Range<Node>> {
        let first_exit = |component: Node| {
            let members = self.members_of(component..component + 1).iter();
            let reached = members.flat_map(|&node| self.graph.successors(node));
            reached.map(|&next| self.components.of(next)).filter(|&it| it > component).min()
        };
        let count = self.components.count() as Node;
        let first_exits: Vec<_> =
            (0..count).into_par_iter().map(|it| first_exit(it).unwrap_or(count)).collect();
        let mut next: Node = 0;
        std::iter::from_fn(move || {
            let (start, mut end) = (next, count.min(next.saturating_add(MOST as Node)));
            while next < end {
                end = end.min(first_exits[next as usize]);
                next += 1;
            }
            (start < next).then_some(start..next)
        })
    }
}

impl<W: Weight> Flow<'_, W> {
    /// The paths that end at a node which is a component by itself.
    fn staying(&self, node: Node, here: W) -> W {
        let loops = self.k > 1 && self.condensed.graph.successors(node).contains(&node);
        if loops { here.times(&self.stays) } else { here }
    }

    fn take_inflow(&mut self, scc: &Scc<'_>) -> Vec<W> {
        scc.members.iter().map(|&node| take(&mut self.inflow[node as usize])).collect()
    }

    fn in_sequence(
        &mut self,
        component: Node,
        crossing: &mut impl Crossing<W>,
        budget: &mut Budget<'_>,
        linear: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let (condensed, k) = (self.condensed, self.k);
        let mut leave = |flow: &mut Self, node: Node, mut here: W, budget: &mut Budget<'_>| {
            budget.spend(condensed.surplus(node, &here))?;
            condensed.leave(node, &mut here, k, &mut flow.totals, |next, here| {
                flow.inflow[next as usize].add(here);
            });
            linear.spend(here.cost() * (1 + condensed.graph.arcs(node).len() as u64))
        };
        let scc = condensed.scc(component, k);
        if let &[node] = scc.members {
            let here = take(&mut self.inflow[node as usize]);
            return leave(self, node, self.staying(node, here), budget);
        }
        let entering = self.take_inflow(&scc);
        if !entering.iter().all(W::is_zero) {
            for (&node, here) in scc.members.iter().zip(crossing.cross(&scc, &entering, budget)?) {
                leave(self, node, here, budget)?;
            }
        }
        Ok(())
    }

    fn in_parallel<C: Crossing<W>>(
        &mut self,
        stage: Range<Node>,
        crossing: &mut C,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let (condensed, k) = (self.condensed, self.k);
        let members = condensed.members_of(stage.clone());
        let arcs: usize = members.iter().map(|&node| condensed.graph.arcs(node).len()).sum();
        budget.limits.reserve((size_of::<W>() * members.len() + 16 * arcs) as u64)?;
        let entering =
            Vec::from_iter(members.iter().map(|&node| take(&mut self.inflow[node as usize])));
        let inflow_of = |components: Range<Node>| {
            let before = condensed.members_of(stage.start..components.start).len();
            &entering[before..][..condensed.members_of(components).len()]
        };
        let (starts, known) = (stage.clone().into_par_iter().step_by(JOB), (&*crossing, &*budget));
        let ranges = starts.map(|start| start..stage.end.min(start + JOB as Node));
        let mut jobs: Vec<_> =
            ranges.map(|it| self.job(it.clone(), inflow_of(it), Some(known))).collect();
        for job in &mut jobs {
            // Without the budget for what was recalled, the crossing names the component at which it ends.
            let components = job.components.clone();
            match budget.spend(job.work) {
                Err(Halt::Effort) => {
                    *job = self.job::<C>(components.clone(), inflow_of(components), None)
                }
                spent => spent?,
            }
            for (component, first) in take(&mut job.open) {
                let inflow = inflow_of(component..component + 1);
                let ends = crossing.cross(&condensed.scc(component, k), inflow, budget)?;
                job.ends[first..].iter_mut().zip(ends).for_each(|(to, here)| *to = here);
            }
        }
        jobs.par_iter_mut().for_each(|Job { components, ends, work, totals, exits, .. }| {
            *work = 0;
            exits.reserve(2 * arcs / stage.len() * JOB);
            for (at, (&node, here)) in
                (0..).zip(condensed.members_of(components.clone()).iter().zip(ends))
            {
                *work += condensed.surplus(node, here);
                condensed.leave(node, here, k, totals, |next, _| exits.push((next, at)));
            }
        });
        for job in &jobs {
            budget.spend(job.work)?;
            self.totals.paths.add(&job.totals.paths);
            self.totals.laps.add(&job.totals.laps);
        }
        self.hand_on(&jobs);
        // Large numbers take long to free.
        jobs.into_par_iter().for_each(drop);
        entering.into_par_iter().with_min_len(JOB).for_each(drop);
        Ok(())
    }

    /// Crosses those of the components that are single nodes, or that the crossing can recall.
    fn job<C: Crossing<W>>(
        &self,
        components: Range<Node>,
        mut entering: &[W],
        known: Option<(&C, &Budget<'_>)>,
    ) -> Job<W> {
        let (mut ends, mut open, mut work) =
            (Vec::with_capacity(entering.len()), Vec::new(), 0_u64);
        for component in components.clone() {
            let (scc, first) = (self.condensed.scc(component, self.k), ends.len());
            let inflow = entering.split_off(..scc.len()).unwrap_or_default();
            if let (&[node], [here]) = (scc.members, inflow) {
                ends.push(self.staying(node, here.clone()));
            } else if !inflow.iter().all(W::is_zero) {
                match known.and_then(|(crossing, budget)| crossing.recall(&scc, inflow, budget)) {
                    Some((crossed, more)) => {
                        ends.extend(crossed);
                        work = work.saturating_add(more);
                    }
                    None => open.push((component, first)),
                }
            }
            ends.resize_with(first + scc.len(), W::default);
        }
        Job { components, ends, open, work, totals: Totals::default(), exits: Vec::new() }
    }

    fn hand_on(&mut self, jobs: &[Job<W>]) {
        let targets =
            || jobs.par_iter().flat_map_iter(|job| &job.exits).map(|exit| exit.0 as usize);
        let Some((first, last)) = targets().min().zip(targets().max()) else { return };
        let shift = (last + 1 - first).div_ceil(SHARDS).next_power_of_two().ilog2();
        let by_shard = |job: &Job<W>| {
            let shard = |&exit: &(Node, u32)| ((exit.0 as usize - first) >> shift, exit);
            Rows::grouped(SHARDS, || job.exits.iter().map(shard))
        };
        let exits: Vec<_> = jobs.par_iter().map(by_shard).collect();
        self.inflow[first..=last].par_chunks_mut(1 << shift).enumerate().for_each(
            |(shard, inflow)| {
                for (job, exits) in jobs.iter().zip(&exits) {
                    for &(next, source) in exits.row(shard) {
                        inflow[next as usize - first - (shard << shift)]
                            .add(&job.ends[source as usize]);
                    }
                }
            },
        );
    }
}

impl Condensed<'_> {
    /// The work of leaving a node. Adding one number for each arc is a linear pass, and free. The other
    /// terms of a series are not.
    fn surplus(&self, node: Node, here: &impl Weight) -> u64 {
        here.surplus() * (1 + self.graph.arcs(node).len() as u64)
    }

    /// Counts the paths that end at a node, makes them a step longer, and gives them to each successor
    /// in a later component.
    #[inline]
    fn leave<W: Weight>(
        &self,
        node: Node,
        here: &mut W,
        k: u32,
        totals: &mut Totals<W>,
        mut give: impl FnMut(Node, &W),
    ) {
        totals.paths.add(here);
        here.step();
        let component = self.components.of(node);
        if k == 1 && self.graph.successors(node).contains(&0) {
            totals.laps.add(here);
        }
        if self.components.count() > component as usize + 1 {
            self.graph.for_each_distinct(node, |next| {
                if self.components.of(next) > component {
                    give(next, here);
                }
            });
        }
    }
}
