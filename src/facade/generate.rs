//! Writing a suite for a criterion, or one test to a marking.

use std::io::{self, Write};
use std::sync::Arc;

use super::job::{Job, checked};
use super::{Event, Model, Options};
use crate::count::Criterion;
use crate::diagnostic::{Diagnostic, Source};
use crate::error::{Error, Result};
use crate::formats::{Document, Input};
use crate::net::Net;
use crate::report::suite::SuiteWriter;
use crate::report::{Generated, Reached, Step};
use crate::setting::Sentence;
use crate::strategy::refuse_diagrams;
use crate::suite::{
    self, Basis, BasisQuestion, Chart, Condition, Covered, GenerateOptions, Plan, Player, Replayed,
    Suite, SuiteFormat, SuiteOutput, Unlisted,
};

/// How [`Model::reach`] searches and writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReachOptions {
    /// The most steps that the test may have.
    pub max_length: Option<u64>,
    /// How the test is written.
    pub output: SuiteOutput,
}

/// A suite that is extended.
struct OldSuite {
    suite: Suite,
    /// Its text, if that is copied to the output as it is.
    text: Option<Arc<Source>>,
}

impl OldSuite {
    fn read(job: &Job<'_>, document: &Document, net: &Net, how: &GenerateOptions) -> Result<Self> {
        let input = document.open()?;
        if !how.only_new && Suite::is_json_lines(&input) && how.output.format == SuiteFormat::Jsonl
        {
            let text = input.into_text()?;
            let suite = job.read_suite(Input::new(&text.file, text.text.as_bytes())?, net)?;
            return Ok(Self { suite, text: Some(text) });
        }
        if how.in_place {
            let message = "only a suite in JSON Lines can be extended in place with nothing lost";
            let advice = Sentence::new("give {} another name", ["output"]);
            return Err(Error::input(message).advice(advice).or_in(&input.file));
        }
        Ok(Self { suite: job.read_suite(input, net)?, text: None })
    }

    /// The number of the first test that is added: past the old tests, and those in their names.
    fn first_number(&self, criterion: Criterion) -> u64 {
        let prefix = format!("{criterion} ");
        let names = self.suite.tests.iter().filter_map(|test| test.name.strip_prefix(&prefix));
        let used = names.filter_map(|number| number.parse::<u32>().ok());
        used.map(u64::from).fold(self.suite.tests.len() as u64, u64::max) + 1
    }
}

/// A warning if the calls and results of a test may fit several runs, which cover different things.
fn open_runs(chart: &Chart<'_>, criterion: Criterion) -> Result<Option<Diagnostic>> {
    if criterion.is_about_calls() || !chart.space.engine.net().has_calls() {
        return Ok(None);
    }
    let letters = chart.space.letters(Criterion::Calls)?.of_binding;
    let is_open = |node| {
        let mut seen = hashbrown::HashSet::new();
        let mut calls = chart.labels[chart.graph.arcs(node)].iter().map(|id| letters[id.index()]);
        calls.any(|call| call.is_none() || !seen.insert(call))
    };
    Ok(chart.graph.nodes().any(is_open).then(|| {
        Diagnostic::warning("calls and results do not always tell which steps the model took")
            .note("`cover` counts only what is certain, and may give this suite less than 100%")
            .note("`test` goes on until an answer shows each requirement")
    }))
}

impl Model {
    /// Writes a suite that is adequate for a criterion, by default in JSON Lines. One that is too
    /// large is refused before anything is written.
    ///
    /// ```
    /// use occurra::{Criterion, GenerateOptions, Model, Options};
    ///
    /// let (model, mut suite) = (Model::load("datasets/database.cpnl")?, Vec::new());
    /// let how = GenerateOptions::default();
    /// let size = model.generate(Criterion::Arcs, &how, &Options::default(), &mut suite)?;
    /// assert_eq!((size.tests, size.steps), (9, 57));
    /// assert_eq!(suite.iter().filter(|&&byte| byte == b'\n').count(), 9);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn generate(
        &self,
        criterion: Criterion,
        how: &GenerateOptions,
        options: &Options,
        mut out: impl Write + Send,
    ) -> Result<Generated> {
        options.run(|job| self.generate_in(job, criterion, how, &mut out))
    }

    fn generate_in(
        &self,
        job: &Job<'_>,
        criterion: Criterion,
        how: &GenerateOptions,
        out: &mut dyn Write,
    ) -> Result<Generated> {
        let limits = job.limits;
        let max_length = checked(&how.paths)?.max_length;
        let until = how
            .until
            .as_ref()
            .map(|text| Condition::of_setting(&self.net, "until", text))
            .transpose()?;
        if until.is_some() && max_length.is_some() {
            return Err(Diagnostic::error_on(Sentence::new(
                "{} cannot be combined with {}",
                ["until", "max_length"],
            ))
            .into());
        }
        let testing = job.testing(self, max_length)?;
        let old = how.extend.as_ref().map(|old| OldSuite::read(job, old, &self.net, how));
        let old = old.transpose()?;
        let prefers_listing = !Unlisted::serves(criterion, how);
        let question = BasisQuestion { criterion: Some(criterion), max_length, prefers_listing };
        let mut basis = testing.basis(question)?;
        let replay = |player: &Player<'_>| {
            let replayed = old.as_ref().map(|old| Replayed::new(&old.suite, player, limits));
            replayed.transpose().map(Option::unwrap_or_default)
        };
        let (chart, covered);
        let (mut player, replayed, mut plan, mut generated);
        match &mut basis {
            Basis::Listed(explored) => {
                chart = explored.chart(limits)?;
                job.stage("graph", format_args!("{} markings", explored.space.markings))?;
                job.options.warn(open_runs(&chart, criterion)?.as_slice())?;
                player = Player::on(&chart)?;
                replayed = replay(&player)?;
                covered = Covered::of(
                    &replayed,
                    Some(&chart),
                    (&[criterion], &how.paths),
                    &mut player,
                    limits,
                )?;
                plan = Plan::new(&chart, criterion, how, &covered, limits)?;
                generated =
                    Generated::listed(explored, &chart, criterion, &how.paths, &plan.summary);
            }
            Basis::Diagrams(diagrams) => {
                job.stage("diagrams", format_args!("{} markings", diagrams.size.markings))?;
                player = Player::new(&testing.reduced.engine)?;
                replayed = replay(&player)?;
                plan = Unlisted::new(diagrams, &mut player, &replayed.sequences)?
                    .plan(criterion, how)?;
                let absent = Ok(diagrams.absent_transitions());
                generated =
                    Generated::of(&diagrams.size, &absent, criterion, &how.paths, &plan.summary);
            }
        }
        if let Some(condition) = &until {
            let cut;
            (plan, cut) = plan.until(condition, &testing.reduced.engine, &mut player, limits)?;
            (generated.tests, generated.steps) = (plan.summary.tests, plan.summary.steps);
            let warning = format!(
                "{cut} of the tests had to be cut back to end as asked, so the suite may cover less"
            );
            job.options.warn((cut > 0).then(|| Diagnostic::warning(warning)).as_slice())?;
        }
        job.stage("plan", format_args!("{} steps", plan.summary.steps))?;

        let Replayed { sequences, names, mut misfits, .. } = replayed;
        let stale = if how.drop_stale { std::mem::take(&mut misfits) } else { Vec::new() };
        let dropped =
            stale.iter().map(|it| Diagnostic::warning(format!("dropped {}", it.lines()[0])));
        job.options.warn(&dropped.collect::<Vec<_>>())?;
        generated.extended = old.as_ref().map(|old| (old.suite.tests.len() - stale.len()) as u64);
        generated.skipped_events = old.as_ref().and_then(|old| old.suite.skipped_events);
        generated.misfits = misfits;
        job.options.tell(Event::Planned(&generated))?;

        let first = old.as_ref().map_or(1, |old| old.first_number(criterion));
        let copied = old.and_then(|old| old.text);
        job.write(out, |out| {
            let is_kept =
                |number| stale.binary_search_by_key(&number, |misfit| misfit.line).is_err();
            (1..)
                .zip(copied.iter().flat_map(|old| old.text.lines()))
                .filter(|&(number, line)| !line.trim().is_empty() && is_kept(number))
                .try_for_each(|(_, line)| writeln!(out, "{line}"))?;
            let mut writer =
                SuiteWriter::new(out, &self.net, how.output.format, how.output.oracles)?;
            if copied.is_none() && !how.only_new {
                let mut kept = names.iter().zip(&sequences);
                kept.try_for_each(|(name, sequence)| writer.test(name, sequence, &mut player))?;
            }
            let tests = plan.tests(limits).map_err(io::Error::other)?;
            writer.numbered(criterion, first, tests, &mut player)?;
            writer.finish()
        })?;
        Ok(generated)
    }

    /// Finds a shortest test to a marking where a condition on the places holds, and writes it as
    /// a suite. If there is none, the error has the kind [`Check`](crate::ErrorKind::Check).
    ///
    /// ```
    /// use occurra::{Model, Options, ReachOptions};
    ///
    /// let (model, how) = (Model::load("datasets/database.cpnl")?, ReachOptions::default());
    /// let test = model.reach("size Acknowledged = 2", &how, &Options::default(), std::io::sink())?;
    /// assert_eq!(test.steps.len(), 5);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn reach(
        &self,
        condition: &str,
        how: &ReachOptions,
        options: &Options,
        mut out: impl Write + Send,
    ) -> Result<Reached> {
        options.run(|job| self.reach_in(job, condition, how, &mut out))
    }

    fn reach_in(
        &self,
        job: &Job<'_>,
        condition: &str,
        how: &ReachOptions,
        out: &mut dyn Write,
    ) -> Result<Reached> {
        refuse_diagrams(job.options.engine, "shortest tests")?;
        let engine = job.reduced(self, how.max_length)?.engine;
        let target = Condition::new(&self.net, condition)?;
        let sequence = suite::reach(&engine, &target, how.max_length, job.limits)?;
        let mut player = Player::new(&engine)?;
        job.write(out, |out| {
            let mut writer =
                SuiteWriter::new(out, &self.net, how.output.format, how.output.oracles)?;
            writer.test(&format!("reach {condition}"), &sequence, &mut player)?;
            writer.finish()
        })?;
        Ok(Reached::of(&self.net, Step::timed(&self.net, &player.way(&sequence)?)))
    }
}
