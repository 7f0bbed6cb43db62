//! Keeps every binding that can occur, on an expanded net, before the search starts.
//!
//! Stubborn sets for dead markings may ignore a binding for ever. The planner walks their graph to
//! see which bindings are missing. For each it looks for a way to an occurrence, with sets that
//! lead there, and the arcs of that way are added to the graph as *detours*. A binding that its
//! budget does not settle becomes a *target*: every marking also fires a set that leads to it.
//! Neither needs a condition on cycles, so the arcs of a marking depend on that marking alone.
//!
//! Under symmetry it walks the quotient, and a binding stands for its orbit.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::super::delta::Delta;
use super::deletion::Deletion;
use crate::engine::{BindingId, Cell, Engine, Stepper};
use crate::error::Result;
use crate::limits::Limits;
use crate::net::Rows;
use crate::structure::DependencyNode;

/// The work of the first walk, in edges of the dependency graph. [`plan`] gives each later step a
/// multiple of it.
pub(super) const BUDGET: u64 = 30_000_000;

/// The work of storing an arc, besides that of its cells.
const ARC_WORK: u64 = 200;

/// After so many searches in a row have failed, the missing bindings are likely to lie deep in the graph.
const PATIENCE: usize = 6;

/// A random walk starts again after so many steps.
const WALK_STEPS: usize = 1024;

/// What is fired besides the stubborn set for dead markings.
#[derive(Default)]
pub(super) struct Plan {
    /// For a marking, the further bindings to fire in it.
    pub detours: HashMap<Delta, Vec<DependencyNode>>,
    /// The bindings of which it is not known whether they can occur.
    pub targets: Vec<DependencyNode>,
}

struct Visit {
    marking: Rc<Delta>,
    /// The index of the visit from which this marking was first reached, and the binding. It is
    /// taken when that arc is made a detour.
    way: Option<(usize, DependencyNode)>,
}

/// The part of a graph that has been walked, breadth-first.
#[derive(Default)]
struct Walk {
    visits: Vec<Visit>,
    numbers: HashMap<Rc<Delta>, u32>,
    /// The target and the source of each arc.
    arcs: Vec<(u32, u32)>,
    /// For each marking that has been expanded, whether all its enabled bindings were fired.
    is_full: Vec<bool>,
}

impl Walk {
    fn new() -> Self {
        let mut walk = Self::default();
        walk.visit(Delta::default(), None);
        walk
    }

    fn visit(&mut self, marking: Delta, way: Option<(usize, DependencyNode)>) -> u32 {
        *self.numbers.entry(Rc::new(marking)).or_insert_with_key(|marking| {
            self.visits.push(Visit { marking: marking.clone(), way });
            self.visits.len() as u32 - 1
        })
    }

    fn is_complete(&self) -> bool {
        self.is_full.len() == self.visits.len()
    }

    /// Whether each marking leads to one that is fully expanded, so that nothing is ignored.
    fn ignores_nothing(&self) -> bool {
        if !self.is_complete() {
            return false;
        }
        let arcs = || self.arcs.iter().map(|&(target, source)| (target as usize, source));
        let sources = Rows::grouped(self.visits.len(), arcs);
        let mut leads = self.is_full.clone();
        let mut pending: Vec<_> = (0..leads.len()).filter(|&visit| leads[visit]).collect();
        while let Some(visit) = pending.pop() {
            let sources = sources.row(visit).iter().map(|&source| source as usize);
            pending.extend(sources.filter(|&source| !std::mem::replace(&mut leads[source], true)));
        }
        !leads.contains(&false)
    }
}

struct Planner<'a> {
    quotient: &'a dyn Engine,
    limits: &'a Limits,
    stepper: Stepper,
    deletion: Deletion,
    initial: Vec<Cell>,
    /// The class of each binding, which is one of its members.
    classes: Vec<u32>,
    /// By class: whether it may be able to occur and is not known to be in the graph.
    is_missing: Vec<bool>,
    missing: usize,
    detours: HashMap<Delta, Vec<DependencyNode>>,
}

/// `quotient` is the real engine, under symmetry if that is wanted.
pub(super) fn plan(
    quotient: &Arc<dyn Engine>,
    deletion: Deletion,
    is_dead: &[bool],
    budget: u64,
    limits: &Limits,
) -> Result<Plan> {
    let bindings = is_dead.len();
    let classes = (0..bindings as u32).map(|id| quotient.binding_class(BindingId(id)));
    let classes = classes.collect::<Result<Vec<_>>>()?;
    let members = Rows::grouped(bindings, || classes.iter().map(|&class| class as usize).zip(0..));
    let is_missing: Vec<_> =
        (0..bindings).map(|class| !members.row(class).is_empty() && !is_dead[class]).collect();
    let mut planner = Planner {
        quotient: &**quotient,
        limits,
        stepper: Stepper::new(quotient.unreduced().unwrap_or_else(|| quotient.clone())),
        deletion,
        initial: quotient.initial(),
        missing: is_missing.iter().filter(|&&is_missing| is_missing).count(),
        classes,
        is_missing,
        detours: HashMap::new(),
    };
    planner.wander(budget / 2)?;
    let mut main = Walk::new();
    planner.follow_graph(&mut main, budget)?;
    let (mut unsought, mut allowance) = (0..bindings, 4 * budget);
    planner.seek_each((&mut unsought, &members), PATIENCE, &mut allowance, budget / 30)?;
    // What is left is deep or dead, which takes a whole graph to show.
    planner.follow_graph(&mut main, 12 * budget)?;
    drop(main);
    planner.seek_each((&mut unsought, &members), usize::MAX, &mut allowance, budget / 30)?;
    planner.seek(planner.missing_bindings(), 6 * budget)?;
    Ok(Plan { targets: planner.missing_bindings(), detours: planner.detours })
}

impl Planner<'_> {
    fn is_missing(&self, binding: DependencyNode) -> bool {
        self.is_missing[self.classes[binding as usize] as usize]
    }

    fn missing_bindings(&self) -> Vec<DependencyNode> {
        (0..self.classes.len() as DependencyNode)
            .filter(|&binding| self.is_missing(binding))
            .collect()
    }

    /// Notes that a binding is in the graph or cannot occur. True if it was missing until now.
    fn settle(&mut self, binding: DependencyNode) -> bool {
        let class = self.classes[binding as usize] as usize;
        let was_missing = std::mem::take(&mut self.is_missing[class]);
        self.missing -= usize::from(was_missing);
        was_missing
    }

    /// Goes deep into the graph that the stubborn sets for dead markings give, by seeded random
    /// steps that favour what has seldom been fired. It ends when it no longer meets missing bindings.
    fn wander(&mut self, budget: u64) -> Result<()> {
        let (mut cells, mut chosen) = (self.initial.clone(), Vec::new());
        let (mut random, mut fired) = (Pcg64::seed_from_u64(0), vec![0_u32; self.classes.len()]);
        let (mut step, mut last_met) = (0, 0);
        while self.missing > 0
            && self.deletion.work < budget
            && step < 2 * last_met + WALK_STEPS / 8
        {
            self.limits.check_time()?;
            step += 1;
            let enabled: Vec<_> = self.stepper.enabled(&cells)?.iter().map(|id| id.0).collect();
            self.deletion.smallest(&cells, &enabled, &mut chosen);
            self.deletion.work += ARC_WORK + cells.len() as u64;
            for &binding in &chosen {
                last_met = if self.settle(binding) { step } else { last_met };
            }
            let rank = |it: &&DependencyNode| random.random_range(0..=fired[**it as usize]);
            match chosen.iter().min_by_key(rank).filter(|_| step % WALK_STEPS != 0) {
                Some(&binding) => {
                    fired[binding as usize] += 1;
                    self.stepper.target(enabled.partition_point(|&it| it < binding), &mut cells);
                    self.quotient.represent(&mut cells)?;
                }
                None => cells.clone_from(&self.initial),
            }
        }
        Ok(())
    }

    /// Goes on along the graph that the stubborn sets for dead markings give.
    fn follow_graph(&mut self, walk: &mut Walk, budget: u64) -> Result<()> {
        let end = self.deletion.work + budget;
        while self.missing > 0 && !walk.is_complete() && self.deletion.work < end {
            self.expand(walk, None)?.into_iter().for_each(|binding| _ = self.settle(binding));
        }
        if self.missing > 0 && walk.ignores_nothing() {
            self.missing_bindings().into_iter().for_each(|binding| _ = self.settle(binding));
        }
        Ok(())
    }

    /// Gives each missing class a search with its own `budget`, until so many in a row have failed or
    /// the `allowance` is spent.
    fn seek_each(
        &mut self,
        (classes, members): (&mut Range<usize>, &Rows<DependencyNode>),
        patience: usize,
        allowance: &mut u64,
        budget: u64,
    ) -> Result<()> {
        let mut failures = 0;
        while failures < patience
            && *allowance > 0
            && let Some(class) = classes.find(|&class| self.is_missing[class])
        {
            let before = self.deletion.work;
            self.seek(members.row(class).to_vec(), budget)?;
            *allowance = allowance.saturating_sub(self.deletion.work - before);
            failures = if self.is_missing[class] { failures + 1 } else { 0 };
        }
        Ok(())
    }

    /// Looks for ways to occurrences of `targets`, which are whole classes.
    fn seek(&mut self, mut targets: Vec<DependencyNode>, budget: u64) -> Result<()> {
        let mut walk = Walk::new();
        let end = self.deletion.work + budget;
        while !targets.is_empty() && !walk.is_complete() && self.deletion.work < end {
            let visit = walk.is_full.len();
            for binding in self.expand(&mut walk, Some(&targets))? {
                let mut arc = self.settle(binding).then_some((visit, binding));
                while let Some((source, binding)) = arc {
                    let Visit { marking, way } = &mut walk.visits[source];
                    self.detours.entry((**marking).clone()).or_default().push(binding);
                    arc = way.take();
                }
            }
            self.deletion.work += targets.len() as u64;
            targets.retain(|&binding| self.is_missing(binding));
        }
        if walk.is_complete() {
            targets.into_iter().for_each(|binding| _ = self.settle(binding));
        }
        Ok(())
    }

    /// Expands the walk's next marking, and returns the bindings that it fired.
    fn expand(
        &mut self,
        walk: &mut Walk,
        targets: Option<&[DependencyNode]>,
    ) -> Result<Vec<DependencyNode>> {
        let visit = walk.is_full.len();
        let mut cells = Vec::new();
        let mut chosen = Vec::new();
        if visit % 64 == 63 {
            self.limits.check()?
        } else {
            self.limits.check_time()?
        }
        walk.visits[visit].marking.restore(&self.initial, &mut cells);
        let enabled: Vec<_> = self.stepper.enabled(&cells)?.iter().map(|id| id.0).collect();
        match targets {
            Some(targets) => self.deletion.towards(&cells, &enabled, targets, &mut chosen),
            None => self.deletion.smallest(&cells, &enabled, &mut chosen),
        }
        self.deletion.work += (1 + chosen.len() as u64) * (ARC_WORK + cells.len() as u64 / 2);
        for &binding in &chosen {
            self.stepper.target(enabled.partition_point(|&each| each < binding), &mut cells);
            self.quotient.represent(&mut cells)?;
            let target = walk.visit(Delta::between(&self.initial, &cells), Some((visit, binding)));
            walk.arcs.push((target, visit as u32));
        }
        walk.is_full.push(chosen.len() == enabled.len());
        Ok(chosen)
    }
}
