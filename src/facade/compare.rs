//! The same count under each reduction, with what it costs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::checked;
use super::{Event, Model, Options};
use crate::count::{Criterion, PathOptions};
use crate::diagnostic::Diagnostic;
use crate::error::{ErrorKind, Result};
use crate::limits::resident_bytes;
use crate::limits::system::processor_time;
use crate::reduce::{Reductions, Stubborn, stubborn_obstacle};
use crate::report::picture::Picture;
use crate::report::{Comparison, Trial, TrialOutcome};
use crate::results::EngineKind;
use crate::setting::Sentence;
use crate::strategy::CountQuestion;

/// Diagrams may never end on a net that is quickly listed. So without a timeout, their trial in a
/// comparison gets this long, or so many times as long as the slowest of the others.
const DIAGRAMS_AT_LEAST: Duration = Duration::from_secs(10);
const DIAGRAMS_TIMES_SLOWEST: u32 = 10;

/// Which counts [`Model::compare_with`] makes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompareOptions {
    /// Some of [`ROWS`](Self::ROWS), in any order. With none, those of [`Model::compare`].
    pub rows: Vec<String>,
    /// Makes each count so many times, and gives the one of median time.
    pub repeat: u32,
}

impl CompareOptions {
    /// The name of each count that can be made.
    pub const ROWS: &[&str] = &[
        "none",
        "stubborn",
        "stubborn-deadlocks",
        "symmetry",
        "symmetry+stubborn",
        "symmetry+stubborn-deadlocks",
        "equivalence",
        "diagrams",
    ];

    fn methods(&self, given: &Reductions) -> Result<Vec<(EngineKind, Reductions)>> {
        let kind = if given.stubborn == Some(Stubborn::Deadlocks) { 2 } else { 1 };
        let usual = [0, kind, 3, 3 + kind]
            .into_iter()
            .chain(given.equivalence.is_some().then_some(6))
            .chain([7]);
        let names: Vec<_> = match &self.rows[..] {
            [] => usual.map(|at| Self::ROWS[at]).collect(),
            rows => rows.iter().map(String::as_str).collect(),
        };
        let method = |name: &str| {
            let stubborn =
                [("stubborn", Stubborn::Occurrences), ("deadlocks", Stubborn::Deadlocks)];
            let stubborn = stubborn.into_iter().find(|it| name.ends_with(it.0)).map(|it| it.1);
            let equivalence = given.equivalence.clone().filter(|_| name == "equivalence");
            if !Self::ROWS.contains(&name) {
                let error = Diagnostic::error(format!("there is no row `{name}`"));
                return Err(error.suggest(name, Self::ROWS.iter().copied()).into());
            } else if name == "equivalence" && equivalence.is_none() {
                return Err(Diagnostic::error_on(Sentence::new(
                    "that row needs {}",
                    ["equivalence"],
                ))
                .into());
            }
            let engine =
                if name == "diagrams" { EngineKind::Symbolic } else { EngineKind::Explicit };
            Ok((
                engine,
                Reductions { symmetry: name.starts_with("symmetry"), stubborn, equivalence },
            ))
        };
        names.into_iter().map(method).collect()
    }
}

impl Model {
    /// Counts with no reduction, stubborn sets, symmetry, both, and the equivalence of `options` if
    /// it has one; then with diagrams. The stubborn sets are of the kind that `options` names, if it does. Each count has
    /// the `timeout` and the `memory` to itself.
    ///
    /// ```
    /// use occurra::{Criterion, Model, Options, PathOptions};
    ///
    /// let model = Model::load("datasets/database.cpnl")?;
    /// let all = model.compare(&[Criterion::Arcs], &PathOptions::default(), &Options::default())?;
    /// let sizes = all.trials.iter().map(|trial| trial.counts().unwrap().graph.markings.to_string());
    /// assert!(sizes.step_by(2).eq(["28", "7", "28"]));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn compare(
        &self,
        criteria: &[Criterion],
        paths: &PathOptions,
        options: &Options,
    ) -> Result<Comparison> {
        self.compare_with(criteria, paths, &CompareOptions::default(), options)
    }

    /// As [`compare`](Self::compare), with a choice of counts.
    ///
    /// ```
    /// use occurra::{CompareOptions, Criterion, Model, Options, PathOptions};
    ///
    /// let (model, mut how) = (Model::load("datasets/database.cpnl")?, CompareOptions::default());
    /// how.rows = vec!["symmetry".into(), "none".into()];
    /// let all = model.compare_with(&[Criterion::Arcs], &PathOptions::default(), &how, &Options::default())?;
    /// assert!(all.trials.len() == 2 && all.trials[0].reductions.symmetry);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn compare_with(
        &self,
        criteria: &[Criterion],
        paths: &PathOptions,
        how: &CompareOptions,
        options: &Options,
    ) -> Result<Comparison> {
        let question = CountQuestion { criteria, options: checked(paths)? };
        options.warn_if_open(&self.net)?;
        let mut methods: Vec<_> =
            how.methods(&options.reductions)?.into_iter().enumerate().collect();
        // The user's file goes first, so that a mistake in it does not show only at the end.
        methods.sort_by_key(|(_, it)| (it.1.equivalence.is_none(), it.0 == EngineKind::Symbolic));
        let mut trials: Vec<(usize, Trial)> = Vec::new();
        for (position, (engine, reductions)) in methods {
            let mut options = options.clone();
            if engine == EngineKind::Symbolic {
                let slowest = trials.iter().map(|it| it.1.time).max().unwrap_or_default();
                options.timeout = options
                    .timeout
                    .or(Some(DIAGRAMS_AT_LEAST.max(DIAGRAMS_TIMES_SLOWEST * slowest)));
                options.max_markings = None;
            }
            let mut runs = vec![self.trial(&question, engine, reductions.clone(), &options)?];
            match &runs[0].outcome {
                TrialOutcome::Failed(error)
                    if reductions.equivalence.is_some() && error.kind() == ErrorKind::Input =>
                {
                    return Err(error.clone());
                }
                TrialOutcome::Counted(counts) if counts.stopped_by.is_none() => {
                    for _ in 1..how.repeat {
                        runs.push(self.trial(&question, engine, reductions.clone(), &options)?);
                    }
                }
                _ => {}
            }
            runs.sort_by_key(|run| run.time);
            trials.push((position, runs.swap_remove((runs.len() - 1) / 2)));
        }
        trials.sort_by_key(|trial| trial.0);
        let trials = trials.into_iter().map(|trial| trial.1).collect();
        let mut comparison = Comparison::of(&self.net.file, criteria, trials);
        if options.pictures {
            comparison.pictures.net(Picture::of(&self.net), "");
        }
        Ok(comparison)
    }

    /// A count that fails is an outcome. Only the error of the caller's listener is an error here.
    fn trial(
        &self,
        question: &CountQuestion<'_>,
        engine: EngineKind,
        reductions: Reductions,
        all: &Options,
    ) -> Result<Trial> {
        let refusal = Arc::default();
        let monitor = all.monitor.clone().unwrap_or_default().noting(&refusal);
        let meter = monitor.meter();
        // A listener may hand free memory back to the system now, so that each count starts level.
        all.tell(Event::Stage { name: "trial", facts: &Trial::name_of(engine, &reductions) })?;
        [&meter.peak_bytes, &meter.set_up_cpu_nanos, &meter.search_cpu_nanos]
            .into_iter()
            .for_each(|it| it.set(0));
        let (resident, processor) =
            (if all.whole_process { resident_bytes() } else { 0 }, processor_time());
        let options = Options {
            engine,
            reductions: reductions.clone(),
            monitor: Some(monitor.clone()),
            spill: None,
            cluster: None,
            pictures: false,
            ..all.clone()
        };
        let started = Instant::now();
        let max_length = question.options.max_length;
        let outcome = match reductions.stubborn.and(stubborn_obstacle(&self.net, max_length)) {
            Some(obstacle) => TrialOutcome::Inapplicable(obstacle),
            None => {
                // A graph that is there already would make its own trial look free.
                let fresh = Self { graph: None, ..self.clone() };
                let counted = options.run(|job| {
                    job.limits.check_time()?;
                    fresh.count_in(job, question)
                });
                match counted {
                    Ok(counts) => TrialOutcome::Counted(counts.into()),
                    Err(error)
                        if engine == EngineKind::Symbolic && error.kind() == ErrorKind::Input =>
                    {
                        TrialOutcome::Inapplicable(error.diagnostics()[0].clone())
                    }
                    Err(error) => TrialOutcome::Failed(error.or_in(&self.net.file)),
                }
            }
        };
        let (time, peak_bytes) =
            (started.elapsed(), meter.peak_bytes.get().saturating_sub(resident));
        let [set_up_cpu, search_cpu] = [&meter.set_up_cpu_nanos, &meter.search_cpu_nanos]
            .map(|it| Duration::from_nanos(it.get()));
        let counting_cpu = (processor_time() - processor).saturating_sub(set_up_cpu + search_cpu);
        let trial = Trial {
            engine,
            reductions,
            outcome,
            time,
            peak_bytes,
            set_up_cpu,
            search_cpu,
            counting_cpu,
        };
        refusal.get().cloned().map_or(Ok(trial), Err)
    }
}
