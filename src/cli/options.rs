//! The options that commands share.

use std::num::{IntErrorKind, NonZeroUsize, ParseIntError};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, ValueEnum};
use occurra::{EngineKind, LoadOptions, Reductions, Setting, Stubborn, TimeMode};

/// More threads than any machine has cores would only use up the address space for their stacks.
const MAX_THREADS: usize = 4096;

#[derive(Args)]
#[command(next_help_heading = "Limits and logging")]
pub(super) struct RunOptions {
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZeroUsize>,
    /// Stop when there are more markings than this
    #[arg(long, global = true, value_name = "N", value_parser = positive::<u64>)]
    pub max_markings: Option<u64>,
    /// Stop at this much memory, such as 512M or 16G [default: 90% of what is available]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// Stop after this long on a model
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Print timings, memory and contention to standard error
    #[arg(long, global = true)]
    pub stats: bool,
    /// Print no warnings and no progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelOptions {
    /// Replace the value of a `val`
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Replace the initial marking of a place
    #[arg(long, value_name = "PLACE=EXPR", value_parser = assignment)]
    marking: Vec<(String, String)>,
    /// Give the transitions the `call` and `covers` clauses of this file
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
    /// Which graph of a timed net [default: relative, or exact with a horizon or a net that reads
    /// the clock]
    #[arg(long, value_name = "MODE")]
    time: Option<TimeMode>,
    /// Take no step after this model time
    #[arg(long, value_name = "T", value_parser = model_time)]
    horizon: Option<f64>,
    /// Run a model that writes a log, and drop what it writes; no file is created
    #[arg(long)]
    discard_writes: bool,
    /// Make the transitions with such a name silent; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    silent: Vec<String>,
}

impl ModelOptions {
    pub fn load_options(&self) -> LoadOptions {
        let mut options = LoadOptions::default();
        options.values = self.set.clone();
        options.markings = self.marking.clone();
        options.calls = self.calls.as_ref().map(occurra::Document::file);
        options.silent = self.silent.clone();
        options.time = self.time;
        options.horizon = self.horizon;
        options.discard_writes = self.discard_writes;
        options
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Engine and reductions")]
pub(super) struct ReductionOptions {
    /// How to explore the graph
    #[arg(long, value_name = "ENGINE", value_enum, default_value_t, ignore_case = true)]
    pub engine: EngineKind,
    /// Keep one marking of each orbit of the net's symmetries
    #[arg(long)]
    symmetry: bool,
    /// Keep one marking of each class that this file defines
    #[arg(long, value_name = "FILE")]
    equivalence: Option<PathBuf>,
    /// Drop interleavings by stubborn sets
    #[arg(long, value_name = "KEEP", num_args = 0..=1, require_equals = true, default_missing_value = "occurrences")]
    stubborn: Option<Keep>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Keep {
    /// The dead markings, and every transition and binding that can occur
    Occurrences,
    /// Only the dead markings
    Deadlocks,
}

impl ReductionOptions {
    pub fn reductions(&self) -> Reductions {
        let mut reductions = Reductions::default();
        reductions.symmetry = self.symmetry;
        reductions.equivalence = self.equivalence.clone();
        reductions.stubborn = self.stubborn.map(|keep| match keep {
            Keep::Occurrences => Stubborn::Occurrences,
            Keep::Deadlocks => Stubborn::Deadlocks,
        });
        reductions
    }
}

/// The flag that stands for an option of the library, as messages and reports name it.
pub(super) fn flag(setting: &Setting) -> String {
    let flag = match (setting.name, &setting.value) {
        ("extended", _) => "--report full".to_owned(),
        ("cluster", _) => "--processes or --hosts".to_owned(),
        ("values", _) => "--set".to_owned(),
        ("markings", _) => "--marking".to_owned(),
        ("observed", _) => "--observe".to_owned(),
        ("condition", _) => "--reach".to_owned(),
        ("inputs", _) => "--input-port".to_owned(),
        ("outputs", _) => "--output-port".to_owned(),
        ("adapters", pco) => {
            return format!("--adapter {}=COMMAND", pco.as_deref().unwrap_or("PCO"));
        }
        ("stubborn", Some(keep)) => return format!("--stubborn={keep}"),
        (name, _) => format!("--{}", name.replace('_', "-")),
    };
    setting.value.iter().fold(flag, |flag, value| format!("{flag} {value}"))
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Guards against `--html *.pnml`, and an output named after the model by mistake.
pub(super) fn not_a_model(text: &str) -> Result<PathBuf, &'static str> {
    let name = text.to_ascii_lowercase();
    let is_model = [".pnml", ".cpn", ".cpnl", ".ndr", ".lola", ".graphml"]
        .iter()
        .any(|end| name.trim_end_matches(".gz").ends_with(end));
    if is_model {
        Err("this is the name of a model, which would be overwritten")
    } else {
        Ok(text.into())
    }
}

pub(super) fn positive<T: FromStr<Err = ParseIntError> + Default + PartialEq>(
    text: &str,
) -> Result<T, &'static str> {
    match text.parse::<T>() {
        Ok(number) if number != T::default() => Ok(number),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Err("the number is too large"),
        _ => Err("expected a whole number, 1 or more"),
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, such as 30 or 0.5")
}

fn model_time(text: &str) -> Result<f64, &'static str> {
    let time = text.trim().parse().ok().filter(|time| (0.0..2_f64.powi(53)).contains(time));
    time.ok_or("expected a time from 0 to 2^53, such as 500 or 2.5")
}

fn threads(text: &str) -> Result<NonZeroUsize, String> {
    let threads = text.parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= MAX_THREADS);
    threads.ok_or_else(|| format!("expected a number from 1 to {MAX_THREADS}"))
}

/// Bytes, or powers of 1024 of them.
fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = text[number.len()..].trim_end_matches('B').trim_end_matches('I');
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == unit);
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(n, power)| n * 1024_f64.powi(power as i32));
    bytes
        .filter(|&bytes| bytes >= 1.0)
        .map(|bytes| bytes as u64)
        .ok_or("expected a size such as 512M or 16G")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for text in ["512M", "512m", "512MB", "512 MiB", "0.5G", "536870912"] {
            assert_eq!(size(text), Ok(512 << 20), "{text}");
        }
        assert!(["", "G", "-1G", "0", "12X", "nan"].iter().all(|text| size(text).is_err()));
    }
}
