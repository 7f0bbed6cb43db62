//! Checks consistency: equivalent markings have the same set of (transition, class of successor).
//!
//! Which markings are compared, and which violation is shown, never depends on the schedule.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::super::delta::Delta;
use super::classes::Classes;
use crate::diagnostic::Diagnostic;
use crate::engine::{Cell, Stepper};
use crate::error::{Error, ErrorKind, Result};
use crate::ml::Context;
use crate::net::TransitionId;

/// The work spent on the real graph before the search, and what one arc costs at least.
const REAL_GRAPH_WORK: usize = 3_000_000;
const ARC_WORK: usize = 50;

/// In a timed net the key is evaluated for each stage of a marking.
const TIMED_ARC_WORK: usize = 500;

/// The transition of an arc, and the class of its target.
type Move = (TransitionId, u32);

struct Checker<'a> {
    classes: &'a Classes,
    stepper: Stepper,
    context: Context,
    cells: Vec<Cell>,
}

impl<'a> Checker<'a> {
    fn new(classes: &'a Classes) -> Self {
        let stepper = Stepper::new(classes.real.clone());
        Self { classes, stepper, context: Context::new(), cells: Vec::new() }
    }

    /// The moves of a marking in binding order, or `None` if the model fails in it. The quotient
    /// need not hold that marking: a counter that the key drops may have overflowed.
    fn moves(&mut self, marking: &Delta) -> Result<Option<Vec<Move>>> {
        let Self { classes, stepper, context, cells } = self;
        marking.restore(&classes.initial, cells);
        let enabled = match stepper.enabled(cells) {
            Err(error) if error.kind() == ErrorKind::Input => return Ok(None),
            enabled => enabled?.to_vec(),
        };
        let step = |(position, id)| {
            classes.limits.check_time()?;
            stepper.target(position, cells);
            Ok((classes.real.binding(id).transition, classes.of_marking(cells, context)?))
        };
        enabled.into_iter().enumerate().map(step).collect::<Result<_>>().map(Some)
    }

    fn compare(&mut self, first: &Delta, second: &Delta) -> Result<()> {
        let (Some(ours), Some(theirs)) = (self.moves(first)?, self.moves(second)?) else {
            return Ok(());
        };
        let unmatched = |ours: &[Move], theirs: &[Move]| {
            let theirs: HashSet<_> = theirs.iter().collect();
            ours.iter().position(|each| !theirs.contains(each))
        };
        match (unmatched(&ours, &theirs), unmatched(&theirs, &ours)) {
            (Some(position), _) => Err(self.violation(first, position, second, &theirs)?),
            (_, Some(position)) => Err(self.violation(second, position, first, &ours)?),
            _ => Ok(()),
        }
    }

    /// The error for the arc at `position` of one marking, which another cannot match.
    fn violation(
        &mut self,
        able: &Delta,
        position: usize,
        unable: &Delta,
        its_moves: &[Move],
    ) -> Result<Error> {
        let Self { classes, stepper, cells, .. } = self;
        unable.restore(&classes.initial, cells);
        let second = classes.show(cells);
        able.restore(&classes.initial, cells);
        let first = classes.show(cells);
        let net = classes.real.net();
        let binding = classes.real.binding(stepper.enabled(cells)?[position]);
        stepper.target(position, cells);
        let name = &net.transition(binding.transition).name;
        let shown = net.show_binding(&binding);
        let lack = match its_moves.iter().any(|each| each.0 == binding.transition) {
            true => format!("no binding of {name} leads to an equivalent marking"),
            false => format!("{name} is not enabled"),
        };
        let mut message =
            Diagnostic::error("the equivalence is inconsistent: two equivalent markings differ")
                .note(format!("first marking: {first}"))
                .note(format!("second marking: {second}"))
                .note(format!("in the first, {shown} leads to: {}", classes.show(cells)))
                .note(format!("in the second, {lack}"));
        if let Some(rule) = &classes.rules.markings {
            message = message.at(rule.key.span().clone());
        }
        Ok(Error::new(ErrorKind::Check, message))
    }
}

/// Checks every marking of the real graph, breadth-first, until the work runs out.
pub(super) fn start_of_real_graph(classes: &Classes) -> Result<()> {
    let mut checker = Checker::new(classes);
    let mut work = 0;
    let class = classes.of_marking(&classes.initial, &mut checker.context)?;
    let mut queue = VecDeque::from([(Delta::default(), class, 0)]);
    let mut seen: HashSet<_> = [Delta::default()].into_iter().collect();
    let least = if classes.real.net().keeps_time() { TIMED_ARC_WORK } else { ARC_WORK };
    let mut firsts = HashMap::<u32, (Delta, BTreeSet<Move>)>::new();
    while let Some((marking, class, depth)) = queue.pop_front().filter(|_| work < REAL_GRAPH_WORK) {
        let Some(moves) = checker.moves(&marking)? else { continue };
        // Tokens such as lists may grow with the depth.
        let arc_work = least + classes.initial.len() / 4 + depth / 4 + 8 * classes.comparisons();
        work += moves.len() * arc_work;
        for (position, &(_, class)) in moves.iter().enumerate() {
            checker.stepper.target(position, &mut checker.cells);
            let target = Delta::between(&classes.initial, &checker.cells);
            if seen.insert(target.clone()) {
                queue.push_back((target, class, depth + 1));
            }
        }
        let moves = moves.into_iter().collect();
        match firsts.entry(class) {
            Entry::Vacant(first) => _ = first.insert((marking, moves)),
            Entry::Occupied(first) if first.get().1 == moves => {}
            Entry::Occupied(first) => checker.compare(&first.get().0, &marking)?,
        }
    }
    Ok(())
}

/// Checks pairs of equivalent markings, and shows the violation whose first marking is least.
pub(super) fn pairs(classes: &Classes, pairs: &[(&Delta, Delta)]) -> Result<()> {
    let failure = |checker: &mut Checker<'_>, (first, second): &(&Delta, Delta)| {
        let error = checker.compare(first, second).err()?;
        first.restore(&classes.initial, &mut checker.cells);
        Some((classes.member((*first).clone(), &checker.cells), error))
    };
    if pairs.is_empty() {
        return Ok(());
    }
    let failures = pairs.par_iter().with_min_len(32).map_init(|| Checker::new(classes), failure);
    failures.flatten().min_by(|a, b| a.0.cmp(&b.0)).map_or(Ok(()), |(_, error)| Err(error))
}
