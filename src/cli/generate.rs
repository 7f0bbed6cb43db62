//! `occurra generate`.

use std::io;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::Status;
use super::count::{PathArgs, criterion};
use super::options::{ModelOptions, ReductionOptions, positive};
use super::session::{Job, Session};
use super::suites::{SuiteOutput, complain_of};
use crate::count::Criterion;
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::net::Net;
use crate::reduce::Reduced;
use crate::report::generation::{Generation, Reached};
use crate::report::json::put_skipped;
use crate::report::suite::SuiteFormat;
use crate::suite::{
    Condition, Covered, Explored, GenerateOptions, Plan, Player, Replayed, Suite, reach,
};

/// Write a short suite that covers every requirement of a criterion
#[derive(Args)]
#[command(group = ArgGroup::new("goal").required(true), after_help = "Examples:
  occurra generate database.cpnl --criterion all-arcs -o suite.jsonl
  occurra generate database.cpnl --criterion all-paths-k-markings --sample 50 -o sample.xes
  occurra generate database.cpnl --criterion all-markings --extend suite.jsonl -o suite.jsonl
  occurra generate database.cpnl --reach 'size Acknowledged = 2'")]
pub(super) struct Generate {
    /// A PNML, .cpn or .cpnl file, plain or gzip; `-` is standard input
    model: PathBuf,
    /// The criterion to satisfy
    #[arg(long, value_name = "C", group = "goal", value_parser = criterion(), ignore_case = true)]
    criterion: Option<Criterion>,
    /// Write a shortest test to a marking where this condition on the places holds
    #[arg(long, value_name = "EXPR", group = "goal", conflicts_with_all = ["sample", "extend"])]
    reach: Option<String>,
    #[command(flatten)]
    paths: PathArgs,
    /// Refuse a suite of more steps than this in all
    #[arg(long, value_name = "N", default_value_t = GenerateOptions::default().max_steps)]
    max_steps: u64,
    /// Cover only this many requirements, drawn at random
    #[arg(long, value_name = "N", value_parser = positive::<u64>)]
    sample: Option<u64>,
    /// The same seed gives the same sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write this suite, and after it the tests that it lacks
    #[arg(long, value_name = "SUITE")]
    extend: Option<PathBuf>,
    /// With --extend, write only the tests that are added
    #[arg(long, requires = "extend")]
    only_new: bool,
    #[command(flatten)]
    pub output: SuiteOutput,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
}

impl Generate {
    pub fn run(&self, session: &Session) -> Result<Status> {
        let job = session.job();
        let reduced = job.open(&self.model, &self.options, &self.reductions)?;
        match self.criterion {
            Some(criterion) => self.cover(session, &job, &reduced, criterion),
            None => self.reach(session, &job, &reduced, self.reach.as_deref().unwrap_or_default()),
        }
    }

    fn reach(
        &self,
        session: &Session,
        job: &Job<'_>,
        reduced: &Reduced,
        condition: &str,
    ) -> Result<Status> {
        let (engine, model) = (&reduced.engine, self.model.to_string_lossy());
        let sequence = reach(
            engine,
            &Condition::new(engine.net(), condition)?,
            self.paths.options().max_length,
            &job.limits,
        )?;
        let reached = Reached { steps: sequence.len() as u64 };
        self.output.announce(session, &reached.text(&model))?;
        let (name, mut player) = (format!("reach {condition}"), Player::new(engine)?);
        self.output.write(engine.net(), "", &job.limits, |writer| {
            writer.test(&name, &sequence, &mut player)
        })?;
        self.output.confirm(reached.json(&model))?;
        Ok(Status::Done)
    }

    fn cover(
        &self,
        session: &Session,
        job: &Job<'_>,
        reduced: &Reduced,
        criterion: Criterion,
    ) -> Result<Status> {
        let (net, limits) = (reduced.engine.net(), &job.limits);
        let (old, lines) =
            self.extend.as_deref().map(|path| self.read(path, net, job)).transpose()?.unzip();
        let paths = self.paths.options();
        let explored = Explored::for_criterion(reduced, criterion, paths.max_length, limits)?;
        let chart = explored.chart(limits)?;
        job.stat("graph", || format!("{} markings", explored.space.markings));
        let mut player = Player::on(&chart)?;
        let replayed = old
            .as_ref()
            .map(|old| Replayed::new(old, &player, limits))
            .transpose()?
            .unwrap_or_default();
        let status =
            old.as_ref().map_or(Status::Done, |old| complain_of(&replayed.misfits, &old.file));
        let covered = Covered::by(&replayed.sequences, Some(&chart), &mut player, limits)?;
        let options = GenerateOptions {
            paths,
            sample: self.sample,
            seed: self.seed,
            max_steps: self.max_steps,
        };
        let plan = Plan::new(&chart, criterion, &options, &covered, limits)?;
        job.stat("plan", || format!("{} steps", plan.summary.steps));

        let extended = old.as_ref().map(|old| old.tests.len() as u64);
        let report =
            Generation::new(&chart, &explored, criterion, &options, plan.summary.clone(), extended);
        let model = self.model.to_string_lossy();
        self.output.announce(session, &report.text(&model))?;
        let lines = lines.flatten();
        self.output.write(net, lines.as_deref().unwrap_or_default(), limits, |writer| {
            if lines.is_none() && !self.only_new {
                let mut kept = replayed.names.iter().zip(&replayed.sequences);
                kept.try_for_each(|(name, sequence)| writer.test(name, sequence, &mut player))?;
            }
            let tests = plan.tests(limits).map_err(io::Error::other)?;
            writer.numbered(criterion, first_number(old.as_ref(), criterion), tests, &mut player)
        })?;
        let mut object = report.json(&model);
        put_skipped(&mut object, old.and_then(|old| old.skipped_events));
        self.output.confirm(object)?;
        Ok(status)
    }

    /// The suite to extend, and its text if that can be written again as it is.
    fn read(&self, path: &Path, net: &Net, job: &Job<'_>) -> Result<(Suite, Option<String>)> {
        let input = Input::open(path)?;
        if self.only_new || input.is_markup() || self.output.format() != SuiteFormat::Jsonl {
            if self.output.replaces(path) {
                let message =
                    "only a suite in JSON Lines can be extended in place with nothing lost";
                return Err(Error::input(message).note("give -o another name").or_in(&input.file));
            }
            return Ok((job.read_suite(input, net)?, None));
        }
        let source = input.into_text()?;
        let suite = job.read_suite(Input::new(&source.file, source.text.as_bytes())?, net)?;
        Ok((suite, Some(source.text.clone())))
    }
}

/// The number of the first test that is added: past the old tests, and the numbers in their names.
fn first_number(old: Option<&Suite>, criterion: Criterion) -> u64 {
    let (tests, prefix) = (old.map_or(&[][..], |old| &old.tests), format!("{criterion} "));
    let used = tests.iter().filter_map(|test| test.name.strip_prefix(&prefix)?.parse::<u32>().ok());
    used.map(u64::from).fold(tests.len() as u64, u64::max) + 1
}
