//! The commands that write, measure and run tests.

use std::ffi::OsString;
use std::ops::ControlFlow;

use occurra::{
    CoverOptions, Document, GenerateOptions, ListOptions, Model, MutateOptions, ReachOptions,
    RunOptions, RunReport, SimulateOptions, TestOptions,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::background::{call, call_with_system};
use crate::keywords::{Keywords, Source};
use crate::options;
use crate::outcome::{Outcome, written};

/// Each requirement as JSON.
pub fn requirements(model: Model, mut given: Keywords<'_>) -> PyResult<Vec<String>> {
    let criterion = options::criterion(&mut given)?;
    let criterion = criterion.ok_or_else(|| PyTypeError::new_err("`criterion` is required"))?;
    let mut which = ListOptions::default();
    which.paths = options::paths(&mut given)?;
    which.limit = given.get("limit")?;
    which.ways = given.get("ways")?.unwrap_or(true);
    let options = options::search(&mut given)?;
    call(given, options, move |options| {
        let mut lines = Vec::new();
        model.requirements(criterion, &which, options, |each| {
            lines.push(serde_json::json!(each).to_string());
            ControlFlow::Continue(())
        })?;
        Ok(lines)
    })
}

pub fn cover(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let suite: Source = given.require("suite")?;
    let mut what = CoverOptions::default();
    what.criteria = options::criteria(&mut given)?;
    what.paths = options::paths(&mut given)?;
    what.missing = given.flag("missing")?;
    what.limit = given.get("limit")?;
    what.log.case = given.get("case")?;
    what.log.activity = given.get("activity")?;
    what.log.timestamp = given.get("timestamp")?;
    let options = options::search(&mut given)?;
    call(given, options, move |options| model.cover_with(suite, &what, options).map(Outcome::of))
}

pub fn generate(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let (path, output) = (given.get("output")?, options::suite_output(&mut given)?);
    let (paths, options) = (options::paths(&mut given)?, options::search(&mut given)?);
    match (options::criterion(&mut given)?, given.get::<String>("reach")?) {
        (Some(criterion), None) => {
            let mut how = GenerateOptions::default();
            (how.paths, how.output) = (paths, output);
            how.sample = given.positive("sample")?;
            given.set("seed", &mut how.seed)?;
            given.set("max_steps", &mut how.max_steps)?;
            how.extend = given.document("extend")?;
            how.drop_stale = given.flag("drop_stale")?;
            how.until = given.get("until")?;
            how.only_new = given.flag("only_new")?;
            how.in_place = given.flag("in_place")?;
            call(given, options, move |options| {
                let (size, text) =
                    written(path, |out| model.generate(criterion, &how, options, out))?;
                Ok(Outcome::of(size).with("suite", text))
            })
        }
        (None, Some(condition)) => {
            let mut how = ReachOptions::default();
            (how.max_length, how.output) = (paths.max_length, output);
            call(given, options, move |options| {
                let (test, text) =
                    written(path, |out| model.reach(&condition, &how, options, out))?;
                Ok(Outcome::of(test).with("suite", text))
            })
        }
        _ => Err(PyTypeError::new_err("give either `criterion` or `reach`")),
    }
}

pub fn simulate(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let mut how = SimulateOptions::default();
    given.set("seed", &mut how.seed)?;
    given.set("tests", &mut how.tests)?;
    given.set("steps", &mut how.steps)?;
    how.output = options::suite_output(&mut given)?;
    let (path, options) = (given.get("output")?, options::limits(&mut given)?);
    call(given, options, move |options| {
        let (size, text) = written(path, |out| model.simulate(&how, options, out))?;
        Ok(Outcome::of(size).with("suite", text))
    })
}

pub fn mutate(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let mut how = MutateOptions::default();
    how.suite = given.document("suite")?;
    how.observed = given.some("observe")?.or(given.flag("blind")?.then(Vec::new));
    how.mutants = given.positive("mutants")?.unwrap_or(how.mutants);
    given.set("seed", &mut how.seed)?;
    given.set("max_steps", &mut how.max_steps)?;
    how.criteria = options::criteria(&mut given)?;
    how.paths = options::paths(&mut given)?;
    let options = options::search(&mut given)?;
    call(given, options, move |options| model.mutate(&how, options).map(Outcome::of))
}

fn verdicts(report: RunReport) -> Outcome {
    let (failures, junit) = (report.failures().to_owned(), report.junit());
    Outcome::of(report).with("failures", failures).with("junit", junit)
}

pub fn run(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let suite = Document::from(given.require::<Source>("suite")?);
    let mut how = RunOptions::default();
    how.step_timeout = given.seconds("step_timeout")?.unwrap_or(how.step_timeout);
    let adapters = given.pairs::<Vec<String>>("adapters")?;
    if !adapters.is_empty() {
        how.time_unit = given.seconds("time_unit")?.unwrap_or(how.time_unit);
        let (interface, options) = (options::interface(&mut given)?, options::limits(&mut given)?);
        return call(given, options, move |options| {
            model.component(&interface, options)?.run(suite, &adapters, &how, options).map(verdicts)
        });
    }
    given.set("jobs", &mut how.jobs)?;
    how.only = given.list("only")?;
    how.fail_fast = given.flag("fail_fast")?;
    how.shrink = given.flag("shrink")?;
    let (command, options) = (given.some::<OsString>("command")?, options::search(&mut given)?);
    call_with_system(given, options, move |options, system| {
        let report = match command {
            Some(command) => model.run(suite, &command, &how, options),
            None => model.run_in_process(suite, system, &how, options),
        };
        report.map(verdicts)
    })
}

pub fn test(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let mut how = TestOptions::default();
    how.criterion = options::criterion(&mut given)?.unwrap_or(how.criterion);
    given.set("length", &mut how.paths.length)?;
    how.paths.max_length = given.positive("max_length")?;
    how.steps = given.get("steps")?;
    how.duration = given.seconds("duration")?;
    given.set("seed", &mut how.seed)?;
    how.weights = given.pairs("weight")?;
    how.fail_fast = given.flag("fail_fast")?;
    how.step_timeout = given.seconds("step_timeout")?.unwrap_or(how.step_timeout);
    let (command, options) = (given.some::<OsString>("command")?, options::limits(&mut given)?);
    call_with_system(given, options, move |options, system| {
        let report = match command {
            Some(command) => model.test(&command, &how, options),
            None => model.test_in_process(system, &how, options),
        }?;
        let (record, failures) = (report.record().to_owned(), report.run.failures().to_owned());
        let junit = report.run.junit();
        Ok(Outcome::of(report)
            .with("suite", record)
            .with("failures", failures)
            .with("junit", junit))
    })
}
