//! Lists the requirements of a criterion one at a time, each with a way to meet it.

use std::ops::ControlFlow;

use super::chart::Chart;
use super::covered::Covered;
use super::player::{Player, Sequence, Way};
use super::realise::Realiser;
use super::sequences::Sequences;
use super::walks::{PathRule, Paths};
use crate::count::{Criterion, PathOptions};
use crate::error::Result;
use crate::graph::Node;
use crate::limits::Limits;

pub(crate) struct Requirement {
    /// For a person. A path is written with the numbers of its markings: `m0 m1 m3`.
    pub text: String,
    /// For a path, its nodes.
    pub path: Vec<Node>,
    /// A shortest test that meets it. Empty unless asked for.
    pub way: Way,
}

/// Which requirements to list.
pub(crate) struct Listing<'a> {
    pub criterion: Criterion,
    pub options: &'a PathOptions,
    /// The requirements that this covers are not listed.
    pub covered: &'a Covered,
    /// Whether to find the ways. Paths always come with theirs.
    pub ways: bool,
    pub limit: Option<u64>,
}

/// Hands each requirement to `take` until that breaks. The list may be infinite.
pub(crate) fn list(
    chart: &Chart<'_>,
    listing: &Listing<'_>,
    limits: &Limits,
    mut take: impl FnMut(Requirement) -> ControlFlow<()>,
) -> Result<()> {
    let &Listing { criterion, options, covered, ways, limit } = listing;
    let mut left = limit.unwrap_or(u64::MAX);
    let mut pacer = limits.pacer();
    let mut realiser = Realiser::new(chart, limits)?;
    let mut player = Player::on(chart)?;
    let mut emit = |text, path: &[Node], sequence: Sequence| {
        pacer.spend(256 + sequence.len() as u64)?;
        let Some(fewer) = left.checked_sub(1) else { return Ok(ControlFlow::Break(())) };
        left = fewer;
        Ok(take(Requirement { text, path: path.to_vec(), way: player.way(&sequence)? }))
    };
    if criterion.is_by_name() {
        let sequences = Sequences::new(chart, criterion, options, limits)?;
        for &each in
            sequences.requirements.iter().filter(|&&each| !sequences.is_covered(each, covered))
        {
            let walks = Vec::from_iter(ways.then(|| sequences.shortest_walk(each)));
            let sequence = realiser.walks(walks, criterion, std::iter::empty())?.pop();
            if emit(sequences.describe(each), &[], sequence.unwrap_or_default())?.is_break() {
                break;
            }
        }
        return Ok(());
    }
    let Some(goals) = chart.goals(criterion) else {
        return each_path(chart, PathRule::new(criterion, options), limits, |path| {
            if covered.paths.contains(path) {
                return Ok(ControlFlow::Continue(()));
            }
            let names: Vec<_> = path.iter().map(|node| format!("m{node}")).collect();
            emit(names.join(" "), path, realiser.path(path)?)
        });
    };
    let mut wanted = goals.within(chart.graph, &chart.shortest, options.max_length);
    covered.strike(criterion, &mut wanted);
    for (goal, source) in
        goals.sources(chart.graph).into_iter().enumerate().filter(|&(goal, _)| wanted[goal])
    {
        let walk = ways.then(|| goals.shortest_walk(chart.graph, &chart.shortest, goal, source));
        // If the real net cannot take this very walk, the sequence that does meet the goal is last.
        let sequence =
            realiser.walks(Vec::from_iter(walk), criterion, std::iter::once(goal))?.pop();
        if emit(chart.describe(criterion, goal, source), &[], sequence.unwrap_or_default())?
            .is_break()
        {
            break;
        }
    }
    Ok(())
}

/// Hands each path to `take`, depth-first. Where the paths may be infinitely many they come in
/// order of length instead, since a depth-first listing would never leave its first cycle.
fn each_path(
    chart: &Chart<'_>,
    rule: PathRule,
    limits: &Limits,
    mut take: impl FnMut(&[Node]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let graph = chart.merged();
    let mut pacer = limits.pacer();
    for length in 0.. {
        let max_length = if rule.is_unlimited() { length } else { rule.max_length };
        let mut paths = Paths::new(graph, PathRule { max_length, ..rule });
        let mut more = false;
        while paths.advance() {
            pacer.tick()?;
            if !rule.is_unlimited() || paths.path().len() as u64 > length {
                more = rule.is_unlimited();
                if take(paths.path())?.is_break() {
                    return Ok(());
                }
            }
        }
        if !more {
            break;
        }
    }
    Ok(())
}
