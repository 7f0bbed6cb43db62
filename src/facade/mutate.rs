//! Scoring suites by the faults that they reveal.

use super::job::checked;
use super::{Model, Options};
use crate::count::{Criterion, PathOptions};
use crate::error::Result;
use crate::formats::Document;
use crate::report::MutationScores;
use crate::report::picture::Picture;
use crate::suite::{self, GenerateOptions, Player, Replayed, Study};

/// What [`Model::mutate`] scores, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MutateOptions {
    /// The tests to score. The default is a generated suite for each of the `criteria`, with and
    /// without reductions.
    pub suite: Option<Document>,
    /// The names of the places whose tokens the tests can see. The default is every place.
    pub observed: Option<Vec<String>>,
    /// Of more mutants than this, so many are drawn at random. The default is 2,000.
    pub mutants: u64,
    /// The same seed draws the same mutants.
    pub seed: u64,
    /// The criteria to compare, if there is no `suite`. The default is all.
    pub criteria: Vec<Criterion>,
    /// Gives `k`, and the most steps that a generated test may have.
    pub paths: PathOptions,
    /// A criterion whose suite has more steps than this is left out. The default is a million.
    pub max_steps: u64,
}

impl Default for MutateOptions {
    fn default() -> Self {
        Self {
            suite: None,
            observed: None,
            mutants: 2000,
            seed: 0,
            criteria: Criterion::ALL.to_vec(),
            paths: PathOptions::default(),
            max_steps: 1_000_000,
        }
    }
}

impl Model {
    /// Scores a suite by the small faults in the model that it reveals, or compares the criteria
    /// that way.
    ///
    /// ```
    /// use occurra::{Criterion, Model, MutateOptions, Options};
    ///
    /// let model = Model::parse("place A = 2; place B; transition t { in A; out B; }")?;
    /// let mut how = MutateOptions::default();
    /// how.criteria = vec![Criterion::Arcs];
    /// let scores = model.mutate(&how, &Options::default())?;
    /// assert_eq!((scores.suites[0].percent, scores.survivors().count()), (100.0, 0));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn mutate(&self, how: &MutateOptions, options: &Options) -> Result<MutationScores> {
        let paths = checked(&how.paths)?.clone();
        let mutants = suite::MutateOptions {
            observed: how.observed.clone(),
            most: how.mutants,
            seed: how.seed,
        };
        options.run(|job| {
            let limits = job.limits;
            crate::strategy::refuse_diagrams(options.engine, "mutation scores")?;
            let reduced = job.reduced(self, paths.max_length)?;
            let mut scores = if let Some(document) = &how.suite {
                let suite = job.read_suite(document.open()?, &self.net)?;
                let replayed = Replayed::new(&suite, &Player::new(&reduced.engine)?, limits)?;
                let study = Study::of_suite(&reduced.engine, replayed.sequences, &mutants, limits)?;
                let mut scores = MutationScores::of(&study);
                scores.misfits = replayed.misfits;
                scores.skipped_events = suite.skipped_events;
                scores
            } else {
                let criteria =
                    Criterion::KNOWN.iter().copied().filter(|it| how.criteria.contains(it));
                let criteria: Vec<_> = criteria.collect();
                let suites =
                    GenerateOptions { paths, max_steps: how.max_steps, ..Default::default() };
                MutationScores::of(&Study::of_criteria(
                    &reduced, &criteria, &suites, &mutants, limits,
                )?)
            };
            if options.pictures {
                scores.pictures.net(Picture::of(&self.net), "");
            }
            Ok(scores)
        })
    }
}
