//! The keywords that commands share. Each has the name of the program's flag.

use occurra::{
    Cluster, Criterion, EngineKind, Interface, LoadOptions, Options, Oracles, PathOptions,
    Stubborn, SuiteFormat, SuiteOutput, TimeMode,
};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::keywords::{Keywords, invalid};
use crate::model::Model;

/// More threads would only use up the address space for their stacks.
const MAX_THREADS: u64 = 4096;

pub fn limits(given: &mut Keywords<'_>) -> PyResult<Options> {
    let mut options = Options::default();
    let threads = given.positive("threads")?;
    if threads > Some(MAX_THREADS) {
        return Err(invalid("threads", &format!("at most {MAX_THREADS}")));
    }
    options.threads = threads.and_then(|it| (it as usize).try_into().ok());
    options.max_markings = given.positive("max_markings")?;
    options.memory = given.positive("memory")?;
    options.timeout = given.seconds("timeout")?;
    options.pictures = given.flag("pictures")?;
    Ok(options)
}

/// The limits, the engine and the reductions.
pub fn search(given: &mut Keywords<'_>) -> PyResult<Options> {
    let mut options = limits(given)?;
    let engines = [
        ("auto", EngineKind::Auto),
        ("explicit", EngineKind::Explicit),
        ("symbolic", EngineKind::Symbolic),
    ];
    let kept = [("occurrences", Stubborn::Occurrences), ("deadlocks", Stubborn::Deadlocks)];
    options.engine = given.choice("engine", &engines)?.unwrap_or_default();
    options.reductions.symmetry = given.flag("symmetry")?;
    options.reductions.equivalence = given.get("equivalence")?;
    options.reductions.stubborn = given.switch("stubborn", &kept)?;
    Ok(options)
}

/// A search that several processes can share.
pub fn shared(given: &mut Keywords<'_>) -> PyResult<Options> {
    let mut options = search(given)?;
    if let Some(hosts) = given.some("hosts")? {
        let (rank, key) = (given.require("rank")?, given.require::<Vec<u8>>("key")?);
        options.cluster = Some(Cluster::new(hosts, rank, key));
    }
    Ok(options)
}

/// A shared search that can go on on disk.
pub fn spilling(given: &mut Keywords<'_>) -> PyResult<Options> {
    let mut options = shared(given)?;
    options.spill = given.get("spill")?;
    options.resume = given.flag("resume")?;
    Ok(options)
}

pub fn load(given: &mut Keywords<'_>) -> PyResult<LoadOptions> {
    let times = [
        ("exact", TimeMode::Exact),
        ("relative", TimeMode::Relative),
        ("ignore", TimeMode::Ignore),
    ];
    let mut changes = LoadOptions::default();
    changes.values = given.pairs("set")?;
    changes.markings = given.pairs("marking")?;
    changes.calls = given.document("calls")?;
    changes.time = given.choice("time", &times)?;
    changes.horizon = given.get("horizon")?;
    changes.silent = given.list("silent")?;
    changes.discard_writes = given.flag("discard_writes")?;
    Ok(changes)
}

pub fn paths(given: &mut Keywords<'_>) -> PyResult<PathOptions> {
    let mut paths = PathOptions::default();
    given.set("k", &mut paths.k)?;
    given.set("length", &mut paths.length)?;
    given.set("effort", &mut paths.effort)?;
    paths.max_length = given.get("max_length")?;
    Ok(paths)
}

pub fn counting(given: &mut Keywords<'_>) -> PyResult<PathOptions> {
    let mut paths = paths(given)?;
    paths.bounds_only = given.flag("bounds_only")?;
    let seed = given.get("seed")?.unwrap_or(0);
    paths.estimate = given.flag("estimate")?.then_some(seed);
    Ok(paths)
}

fn named(py: Python<'_>, name: &str) -> PyResult<Criterion> {
    name.parse().map_err(|error| exception(py, &error))
}

pub fn criterion(given: &mut Keywords<'_>) -> PyResult<Option<Criterion>> {
    given.get::<String>("criterion")?.map(|name| named(given.py, &name)).transpose()
}

/// Those that are named, or else all.
pub fn criteria(given: &mut Keywords<'_>) -> PyResult<Vec<Criterion>> {
    match &given.list::<String>("criterion")?[..] {
        [] => Ok(Criterion::ALL.to_vec()),
        names => names.iter().map(|name| named(given.py, name)).collect(),
    }
}

pub fn suite_output(given: &mut Keywords<'_>) -> PyResult<SuiteOutput> {
    let formats = [
        ("jsonl", SuiteFormat::Jsonl),
        ("xes", SuiteFormat::Xes),
        ("graphwalker", SuiteFormat::Graphwalker),
        ("altwalker", SuiteFormat::Altwalker),
    ];
    let oracles = [("all", Oracles::All), ("changes", Oracles::Changes)];
    let mut output = SuiteOutput::default();
    output.format = given.choice("format", &formats)?.unwrap_or_default();
    output.oracles = given.switch("oracles", &oracles)?;
    Ok(output)
}

pub fn interface(given: &mut Keywords<'_>) -> PyResult<Interface> {
    let mut interface = Interface::default();
    let others = given.list::<Bound<'_, Model>>("with_")?;
    interface.with = others.iter().map(|other| other.get().0.clone()).collect();
    interface.ports = given.document("ports")?;
    interface.inputs = given.pairs("input_port")?;
    interface.outputs = given.pairs("output_port")?;
    Ok(interface)
}
