//! The entry points of the fuzz targets in `fuzz/`, one for each reader.
//!
//! Any bytes must give a result or an error that can be shown, and never a panic or a hang.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crate::diagnostic::Source;
use crate::error::Result;
use crate::formats::{self, Input, Overrides};
use crate::limits::Limits;
use crate::net::{Net, binding_errors};
use crate::reduce::{self, Reductions};
use crate::suite::Suite;
use crate::threads::run_job;
use crate::unfold::{Component, Opening, Purpose};

static DATABASE: LazyLock<Arc<Net>> =
    LazyLock::new(|| example(include_str!("../datasets/database.cpnl")));

static RELAY: LazyLock<Arc<Net>> =
    LazyLock::new(|| example(include_str!("../datasets/relay.cpnl")));

fn net(bytes: &[u8], limits: &Limits) -> Result<Net> {
    formats::read(Input::new("input", bytes)?, &Overrides::default(), limits)
}

fn example(text: &str) -> Arc<Net> {
    net(text.as_bytes(), &Limits::default()).expect("the example is sound").into()
}

fn text(bytes: &[u8]) -> Result<Arc<Source>> {
    Input::new("input", bytes)?.into_text()
}

fn run<T>(read: impl FnOnce(&Limits) -> Result<T> + Send) {
    let deadline = Instant::now().checked_add(Duration::from_secs(2));
    let limits = Limits { deadline, memory: 1 << 30, ..Limits::default() };
    let outcome = run_job(Some(NonZeroUsize::MIN), &limits, |_| (), || read(&limits).map(drop));
    if let Err(error) = outcome {
        assert!(!error.diagnostics().is_empty(), "an error without a message");
        error.diagnostics().iter().for_each(|message| drop(message.render()));
    }
}

/// Reads and checks a model in any format.
pub fn model(bytes: &[u8]) {
    run(|limits| net(bytes, limits).map(|net| (net.check_warnings(), binding_errors(&net))));
}

/// Reads a suite for the data base, as JSON Lines, XES or CSV.
pub fn suite(bytes: &[u8]) {
    run(|limits| Suite::read(Input::new("input", bytes)?, &Default::default(), &DATABASE, limits));
}

/// Reads an equivalence for the data base.
pub fn equivalence(bytes: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file");
    file.write_all(bytes).expect("room for a temporary file");
    let reductions = Reductions { equivalence: Some(file.path().into()), ..Reductions::default() };
    run(|limits| {
        reduce::stack(crate::engine::choose(Arc::clone(&DATABASE), limits)?, &reductions, limits)
    });
}

/// Reads the bytes as each file of distributed testing: ports, a purpose, and derived tests.
pub fn distributed(bytes: &[u8]) {
    let relay = |limits: &Limits| Component::new(Arc::clone(&RELAY), limits);
    run(|_| Opening::parse(&text(bytes)?));
    run(|limits| Purpose::parse(&text(bytes)?, &relay(limits)?, limits));
    run(|limits| relay(limits)?.read_tests(&text(bytes)?));
}
