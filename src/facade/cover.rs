//! Listing the requirements of a criterion, and measuring a suite against them.

use std::ops::ControlFlow;
use std::path::Path;

use super::job::checked;
use super::{Model, Options};
use crate::count::{Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::Document;
use crate::report::picture::{Figure, Picture};
use crate::report::{Coverage, Page, Requirement, words};
use crate::suite::{
    self, Basis, BasisQuestion, Covered, Listing, LogOptions, Measure, Missing, Player, Unlisted,
};

/// Which requirements [`Model::requirements`] lists. The default is all, with no ways.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListOptions {
    /// Gives `k`, and the most steps that a test may have.
    pub paths: PathOptions,
    /// Lists at most this many.
    pub limit: Option<u64>,
    /// Gives each a shortest test that covers it. Paths always have theirs.
    pub ways: bool,
}

/// What [`Model::cover_with`] measures. The default is every criterion, and lists nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoverOptions {
    /// The criteria to measure by.
    pub criteria: Vec<Criterion>,
    /// How paths are counted.
    pub paths: PathOptions,
    /// Lists what is not covered, each with a way to it.
    pub missing: bool,
    /// Lists at most this many of each criterion. The default is all of up to 10,000, else 20.
    pub limit: Option<u64>,
    /// How to read a log.
    pub log: LogOptions,
}

impl Default for CoverOptions {
    fn default() -> Self {
        let criteria = Criterion::ALL.to_vec();
        Self {
            criteria,
            paths: PathOptions::default(),
            missing: false,
            limit: None,
            log: LogOptions::default(),
        }
    }
}

impl Model {
    /// Hands each requirement of a criterion to `take`, until that breaks. There may be infinitely
    /// many.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use occurra::{Criterion, ListOptions, Model, Options};
    ///
    /// let (model, mut names) = (Model::load("datasets/database.cpnl")?, Vec::new());
    /// model.requirements(Criterion::Transitions, &ListOptions::default(), &Options::default(), |each| {
    ///     names.push(each.name);
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(names, ["SM", "RM", "SA", "RA"]);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn requirements(
        &self,
        criterion: Criterion,
        which: &ListOptions,
        options: &Options,
        mut take: impl FnMut(Requirement) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let paths = checked(&which.paths)?;
        let take: &mut (dyn FnMut(Requirement) -> ControlFlow<()> + Send) = &mut take;
        options.run(|job| {
            let testing = job.testing(self, paths.max_length)?;
            let question = BasisQuestion {
                criterion: Some(criterion),
                max_length: paths.max_length,
                prefers_listing: !Unlisted::lists(criterion),
            };
            let warn_of = |infeasible: Vec<_>| {
                if criterion != Criterion::Transitions || infeasible.is_empty() {
                    return Ok(());
                }
                let names = words::some_of(&words::names(&self.net, &infeasible));
                options.warn(&[Diagnostic::warning(format!("infeasible, and not listed: {names}"))])
            };
            let take = &mut |each| take(Requirement::of(&self.net, criterion, &each));
            let &ListOptions { ways, limit, .. } = which;
            match testing.basis(question)? {
                Basis::Listed(explored) => {
                    let chart = explored.chart(job.limits)?;
                    warn_of(chart.infeasible(&options.reductions).unwrap_or_default())?;
                    let covered = &Covered::default();
                    let listing = Listing { criterion, options: paths, covered, ways, limit };
                    suite::list(&chart, &listing, job.limits, take)
                }
                Basis::Diagrams(mut diagrams) => {
                    warn_of(diagrams.absent_transitions())?;
                    let player = &mut Player::new(&testing.reduced.engine)?;
                    Unlisted::new(&mut diagrams, player, &[])?.list(criterion, ways, limit, take)
                }
            }
        })
    }

    /// Measures a suite in JSON Lines, or a log, by each of the `criteria`.
    ///
    /// ```
    /// use occurra::{Criterion, Model, Options, PathOptions};
    ///
    /// let model = Model::load("datasets/database.cpnl")?;
    /// let (suite, paths) = ("datasets/database-suite.jsonl", PathOptions::default());
    /// let coverage = model.cover(suite, &[Criterion::Bindings], &paths, &Options::default())?;
    /// assert_eq!((coverage.criteria[0].covered, coverage.criteria[0].percent), (9, 50.0));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn cover(
        &self,
        suite: impl AsRef<Path>,
        criteria: &[Criterion],
        paths: &PathOptions,
        options: &Options,
    ) -> Result<Coverage> {
        let what = CoverOptions {
            criteria: criteria.to_vec(),
            paths: paths.clone(),
            ..Default::default()
        };
        self.cover_with(suite, &what, options)
    }

    /// Measures a suite from a file or a text, and can list what it misses.
    ///
    /// ```
    /// use occurra::{CoverOptions, Criterion, Document, Model, Options};
    ///
    /// let suite = r#"{"steps": [{"transition": "SM", "binding": {"s": "d(1)"}}]}"#;
    /// let mut what = CoverOptions::default();
    /// what.criteria = vec![Criterion::Transitions];
    /// what.missing = true;
    /// let model = Model::load("datasets/database.cpnl")?;
    /// let coverage = model.cover_with(Document::text("suite", suite), &what, &Options::default())?;
    /// assert_eq!(coverage.criteria[0].missing.as_ref().unwrap()[0].name, "RM");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn cover_with(
        &self,
        suite: impl Into<Document>,
        what: &CoverOptions,
        options: &Options,
    ) -> Result<Coverage> {
        let document = suite.into();
        let paths = checked(&what.paths)?;
        let missing = if what.missing { Missing::List(what.limit) } else { Missing::Omit };
        options.run(|job| {
            let testing = job.testing(self, paths.max_length)?;
            let reduced = &testing.reduced;
            let suite = job.read_log(document.open()?, &what.log, &self.net)?;
            let wanted = &what.criteria;
            let needs_graph = |&it: &Criterion| {
                it.is_about_paths()
                    || it.length(paths) > 1
                    || (what.missing && !Unlisted::lists(it))
            };
            let prefers_listing = wanted.iter().any(needs_graph);
            let question =
                BasisQuestion { criterion: None, max_length: paths.max_length, prefers_listing };
            let measure = Measure { reduced, suite: &suite, wanted, options: paths, missing };
            let found = match testing.basis(question)? {
                Basis::Listed(explored) => measure.on_listed(&explored.space, job.limits),
                Basis::Diagrams(mut diagrams) => measure.on_diagrams(&mut diagrams, job.limits),
            }?;
            let mut pictures = Page::default();
            if options.pictures {
                let infeasible =
                    found.requirements.infeasible.iter().flatten().map(|id| id.index());
                let net = Picture::of(&self.net).painted(&found.transitions).shaded(infeasible);
                pictures.net(net, "Green is covered, red is not, and grey can never occur.");
                pictures.graph(Figure::sketch(reduced, found.charted.as_ref(), job.limits));
            }
            let mut coverage = Coverage::of(found, &suite.file);
            coverage.pictures = pictures;
            Ok(coverage)
        })
    }
}
