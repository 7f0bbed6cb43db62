//! The commands that ask about a net.

use occurra::{
    Check, CompareOptions, DeriveOptions, Detail, ExploreOptions, Model, Properties, PropertyKind,
    UnfoldOptions,
};
use pyo3::prelude::*;

use crate::background::call;
use crate::errors::diagnostics;
use crate::keywords::{Keywords, Source, chosen, invalid};
use crate::options;
use crate::outcome::{Outcome, written};

pub fn check(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let options = options::limits(&mut given)?;
    call(given, options, move |options| model.check(options).map(Outcome::of))
}

pub fn explore(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let mut wanted = ExploreOptions::default();
    wanted.detail = if given.flag("size_only")? { Detail::Size } else { Detail::Full };
    let limit = given.get("limit")?.unwrap_or(10);
    wanted.extended =
        given.choice("report", &[("standard", None), ("full", Some(limit))])?.flatten();
    if wanted.extended.is_some() && wanted.detail == Detail::Size {
        return Err(invalid("report", "standard under `size_only`"));
    }
    let faults = [("deadlock", Check::Deadlock), ("dead-transition", Check::DeadTransition)];
    for fault in given.list::<String>("fail_on")? {
        wanted.checks.push(chosen("fail_on", &fault, &faults)?);
    }
    let options = options::spilling(&mut given)?;
    call(given, options, move |options| {
        let report = model.explore_with(&wanted, options)?;
        let faults = Vec::from_iter(wanted.checks.iter().filter_map(|&it| report.failure(it)));
        let is_open = wanted.checks.iter().any(|&it| report.has(it).is_none());
        Ok(Outcome::of(report)
            .with("faults", (!faults.is_empty()).then(|| diagnostics(&faults)))
            .with("undecided", is_open.then(String::new)))
    })
}

pub fn count(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let (criteria, paths) = (options::criteria(&mut given)?, options::counting(&mut given)?);
    let options = options::spilling(&mut given)?;
    call(given, options, move |options| model.count(&criteria, &paths, options).map(Outcome::of))
}

pub fn compare(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let (criteria, paths) = (options::criteria(&mut given)?, options::counting(&mut given)?);
    let mut how = CompareOptions::default();
    how.rows = given.list("rows")?;
    how.repeat = given.get("repeat")?.unwrap_or(1);
    let options = options::search(&mut given)?;
    call(given, options, move |options| {
        model.compare_with(&criteria, &paths, &how, options).map(Outcome::of)
    })
}

pub fn verify(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let files = given.list::<Source>("files")?;
    let mut properties = files.into_iter().fold(Properties::default(), Properties::with_file);
    let kinds = Vec::from_iter(PropertyKind::ALL.iter().map(|&kind| (kind.name(), kind)));
    for (kind, name, text) in given.list::<(String, Option<String>, String)>("properties")? {
        let kind = chosen("properties", &kind, &kinds)?;
        properties = match name {
            Some(name) => properties.with_named(name, kind, &text),
            None => properties.with(kind, &text),
        };
    }
    let (path, output) = (given.get("output")?, options::suite_output(&mut given)?);
    let options = options::shared(&mut given)?;
    call(given, options, move |options| {
        let found = model.verify(&properties, options)?;
        if path.is_some() {
            let mut alone = options.clone();
            alone.cluster = None;
            written(path, |out| found.write_traces(output, &alone, out))?;
        }
        Ok(Outcome::of(found))
    })
}

pub fn unfold(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let mut how = UnfoldOptions::default();
    how.max_events = given.get("max_events")?;
    how.keep_net = given.flag("keep_net")?;
    let (interface, options) = (options::interface(&mut given)?, options::limits(&mut given)?);
    call(given, options, move |options| {
        let prefix = model.component(&interface, options)?.unfold(&how, options)?;
        let net = prefix.occurrence_net();
        Ok(Outcome::of(prefix).with_net(net))
    })
}

pub fn derive(model: Model, mut given: Keywords<'_>) -> PyResult<Outcome> {
    let mut wanted = DeriveOptions::default();
    wanted.purpose_document = given.document("purpose")?;
    wanted.max_events = given.get("max_events")?;
    let keeps_net = given.flag("keep_net")?;
    if keeps_net && wanted.purpose_document.is_none() {
        return Err(invalid("purpose", "given, since a net holds one test"));
    }
    let (interface, options) = (options::interface(&mut given)?, options::limits(&mut given)?);
    call(given, options, move |options| {
        let component = model.component(&interface, options)?;
        let derived = component.derive(&wanted, options)?;
        if derived.tests.is_empty() {
            return Ok(Outcome::of(derived));
        }
        let net = keeps_net.then(|| component.test_system(&derived, 0, options)).transpose()?;
        let (tests, chart) = (derived.to_json(), derived.to_svg());
        Ok(Outcome::of(derived).with("suite", tests).with("chart", chart).with_net(net))
    })
}
