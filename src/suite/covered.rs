//! What tests cover, found by following them.
//!
//! Under a reduction, a path ends where a test first leaves the reduced graph.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::chart::Chart;
use super::gauge::Gauge;
use super::player::{Player, Sequence};
use super::replay::Replayed;
use super::tracker::Tracker;
use super::walks::{PathRule, PathSet};
use super::windows::Windows;
use crate::count::{Criterion, PathOptions};
use crate::error::Result;
use crate::graph::Node;
use crate::limits::Limits;

#[derive(Default)]
pub(crate) struct Covered {
    /// By criterion, whether each requirement is met. Those past the end are not.
    met: [Vec<bool>; Criterion::KNOWN.len()],
    counts: [u64; Criterion::KNOWN.len()],
    pub paths: PathSet,
    /// The numbers of the requirements, for each criterion of sequences that is measured.
    pub(super) words: Vec<(Criterion, Windows)>,
}

/// A requirement that is no path, by its number.
pub(super) type Goal = (Criterion, usize);

/// The criteria whose requirements single steps meet.
pub(super) const ELEMENTS: [Criterion; 4] =
    [Criterion::Markings, Criterion::Transitions, Criterion::Bindings, Criterion::Arcs];

/// `100 * part / whole`, rounded down to two decimals so that only `part == whole` gives 100.
/// A `whole` of 0 gives 100 too.
pub(crate) fn percent(part: u64, whole: &BigUint) -> f64 {
    match whole.to_u128() {
        Some(0) => 100.0,
        whole => (u128::from(part) * 10_000 / whole.unwrap_or(u128::MAX)) as f64 / 100.0,
    }
}

impl Gauge<'_> {
    /// Marks what a firing sequence meets, and gives its path.
    fn follow(
        &mut self,
        sequence: &Sequence,
        player: &mut Player<'_>,
        limits: &Limits,
    ) -> Result<Vec<Node>> {
        let ((mut at, start), mut pacer) = (Self::start(), limits.pacer());
        let (mut met, mut path, mut on_graph) = (vec![start], vec![0], true);
        player.reset()?;
        for &position in sequence {
            pacer.tick()?;
            let (next, follows) = self.step(at, player, position, &mut met)?;
            if self.needs_player() {
                player.fire(position)?;
            }
            met.drain(..).for_each(|goal| self.covered.mark(goal));
            (at, on_graph) = (next, on_graph && follows);
            path.extend(at.node.filter(|_| on_graph));
        }
        met.into_iter().for_each(|goal| self.covered.mark(goal));
        Ok(path)
    }
}

impl Covered {
    /// What the tests cover of the criteria that are always measured, and of those that are `wanted`.
    /// A test of calls covers what every run that fits its results does.
    pub fn of(
        tests: &Replayed,
        chart: Option<&Chart<'_>>,
        (wanted, options): (&[Criterion], &PathOptions),
        player: &mut Player<'_>,
        limits: &Limits,
    ) -> Result<Self> {
        let (mut gauge, mut paths) = (Gauge::new(chart, wanted, options, player)?, Vec::new());
        for (index, sequence) in tests.sequences.iter().enumerate() {
            if !tests.calls.contains_key(&index) {
                paths.push(gauge.follow(sequence, player, limits)?);
            }
        }
        let mut tracker = Tracker::new(player.factory()()?, Some(gauge), limits);
        for calls in tests.calls.values() {
            _ = tracker.follow(calls)?;
            paths.push(tracker.path());
        }
        Ok(Self { paths: PathSet::new(paths), ..tracker.into_covered() })
    }

    /// What firing sequences cover of the criteria that are always measured.
    pub fn by(
        sequences: &[Sequence],
        chart: Option<&Chart<'_>>,
        player: &mut Player<'_>,
        limits: &Limits,
    ) -> Result<Self> {
        let tests = Replayed { sequences: sequences.to_vec(), ..Replayed::default() };
        Self::of(&tests, chart, (&[], &PathOptions::default()), player, limits)
    }

    pub(super) fn mark(&mut self, (criterion, goal): Goal) {
        let met = &mut self.met[criterion as usize];
        met.resize(met.len().max(goal + 1), false);
        self.counts[criterion as usize] += u64::from(!std::mem::replace(&mut met[goal], true));
    }

    /// Whether it meets a requirement of a criterion that is not about paths.
    pub fn meets(&self, criterion: Criterion, goal: usize) -> bool {
        self.met[criterion as usize].get(goal) == Some(&true)
    }

    /// Whether it meets the sequence with these letters.
    pub(super) fn meets_word(&self, criterion: Criterion, letters: &[u32]) -> bool {
        let windows = self.words.iter().find(|each| each.0 == criterion);
        windows
            .and_then(|it| it.1.find(letters))
            .is_some_and(|it| self.meets(criterion, it as usize))
    }

    /// Sets `wanted[goal]` to false for each requirement that is met.
    pub fn strike(&self, criterion: Criterion, wanted: &mut [bool]) {
        wanted
            .iter_mut()
            .zip(&self.met[criterion as usize])
            .for_each(|(wanted, met)| *wanted &= !met);
    }

    /// How many requirements it covers.
    pub fn count(&self, criterion: Criterion, options: &PathOptions) -> u64 {
        match criterion.is_about_paths() {
            true => self.paths.count(PathRule::new(criterion, options)),
            false => self.counts[criterion as usize],
        }
    }
}
