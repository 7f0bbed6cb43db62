//! Works on several models of a batch at once. Each has a process, and so limits, of its own, and
//! what they print comes out in the order of the batch.

use std::fs::{self, File};
use std::process::Child;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::copies::{self, Part, Role};
use super::session::Session;
use super::{Result, output};

const POLL: Duration = Duration::from_millis(2);

/// The outcome of each of so many `models`, if its process left one.
pub(super) fn run<T: DeserializeOwned>(
    models: usize,
    jobs: usize,
    session: &Session,
) -> Result<Vec<Option<T>>> {
    let folder = TempDir::new()?;
    let path = |model: usize, kind: &str| folder.path().join(format!("{model}.{kind}"));
    let (mut copies, mut outcomes, mut is_interrupted) =
        (Vec::<Option<Child>>::new(), Vec::new(), false);
    while outcomes.len() < models {
        copies
            .iter_mut()
            .for_each(|copy| _ = copy.take_if(|it| !matches!(it.try_wait(), Ok(None))));
        if session.is_interrupted() && !std::mem::replace(&mut is_interrupted, true) {
            copies.iter().flatten().for_each(copies::interrupt);
            copies.resize_with(models, || None);
        }
        while copies.len() < models && copies.iter().flatten().count() < jobs {
            let model = copies.len();
            let streams = (File::create(path(model, "out"))?, File::create(path(model, "err"))?);
            let part = Part { model, role: Role::Job(path(model, "json")) };
            copies.push(Some(copies::start(&part, |command| {
                _ = command.stdout(streams.0).stderr(streams.1)
            })?));
        }
        let model = outcomes.len();
        if copies[model].is_some() {
            std::thread::sleep(POLL);
            continue;
        }
        let text = |kind| fs::read_to_string(path(model, kind)).unwrap_or_default();
        text("err").lines().for_each(output::remark);
        output::print(text("out"))?;
        outcomes.push(serde_json::from_str(&text("json")).ok());
    }
    Ok(outcomes)
}

/// Ends a copy that has done its job.
pub(super) fn deliver(outcome: &impl Serialize, file: &std::path::Path) -> ! {
    _ = fs::write(file, serde_json::to_string(outcome).unwrap_or_default());
    std::process::exit(0)
}
