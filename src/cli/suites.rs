//! What the commands on suites share: where tests are written, and how misfits are reported.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use occurra::{Misfit, Oracles, Report, SuiteFormat, SuiteOutput};

use super::options::flag;
use super::output::Stream;
use super::session::Session;
use super::{Result, Status, files, output};

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputOptions {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE", value_parser = super::options::not_a_model)]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOptions,
    /// With -o, print the size of the suite as a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub(super) struct FormatOptions {
    /// The format of the suite [default: xes for a name that ends in .xes, else jsonl]
    #[arg(long)]
    format: Option<Format>,
    /// Write the expected marking after each step
    #[arg(long, value_name = "PLACES", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    oracles: Option<Places>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// JSON Lines, a test on each line
    Jsonl,
    /// An XES event log
    Xes,
    /// The lines that `graphwalker offline --verbose` prints
    Graphwalker,
    /// The steps that `altwalker walk` reads
    Altwalker,
}

#[derive(Clone, Copy, ValueEnum)]
enum Places {
    /// Every place
    All,
    /// The places that the step changes
    Changes,
}

impl FormatOptions {
    pub fn suite_output(&self, file: Option<&Path>) -> SuiteOutput {
        let by_name = file.and_then(|path| output::format_of(path, &[("xes", Format::Xes)]).ok());
        let mut output = SuiteOutput::default();
        output.format = match self.format.or(by_name) {
            None | Some(Format::Jsonl) => SuiteFormat::Jsonl,
            Some(Format::Xes) => SuiteFormat::Xes,
            Some(Format::Graphwalker) => SuiteFormat::Graphwalker,
            Some(Format::Altwalker) => SuiteFormat::Altwalker,
        };
        output.oracles = self.oracles.map(|places| match places {
            Places::All => Oracles::All,
            Places::Changes => Oracles::Changes,
        });
        output
    }
}

impl OutputOptions {
    pub fn suite_output(&self) -> SuiteOutput {
        self.format.suite_output(self.file())
    }

    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    /// Whether standard output gets a JSON result.
    pub fn is_json(&self) -> bool {
        self.json && self.file().is_some()
    }

    pub fn replaces(&self, path: &Path) -> bool {
        self.file().is_some_and(|file| files::is_same(path, file))
    }

    /// Tells a person what is written, on the stream that the suite leaves free.
    pub fn announce(&self, report: &impl Report, is_quiet: bool) -> Result<()> {
        match self.file() {
            _ if self.is_json() || is_quiet => {}
            Some(_) => output::print(report.text(flag))?,
            None => output::remark(report.text(flag).trim_end()),
        }
        Ok(())
    }

    /// Writes the suite by a call of the library, and tells a script what has been written. Gives
    /// the call's result, unless the reader has closed the pipe.
    pub fn write<R: Report>(
        &self,
        call: impl FnOnce(Stream<'_>) -> Result<R>,
    ) -> Result<Option<R>> {
        let report = output::write_to(self.file(), call)?;
        if let Some(report) = report.as_ref().filter(|_| self.is_json()) {
            output::print_json(&report.json())?;
        }
        Ok(report)
    }

    /// [`write`](Self::write), and then [`announce`](Self::announce).
    pub fn deliver<R: Report>(
        &self,
        session: &Session,
        call: impl FnOnce(Stream<'_>) -> Result<R>,
    ) -> Result<Status> {
        self.write(call)?
            .iter()
            .try_for_each(|report| self.announce(report, session.is_quiet()))?;
        Ok(Status::Done)
    }
}

/// Prints the tests of a suite that the model cannot follow. Any of them fails the check.
pub(super) fn complain_of(misfits: &[Misfit], suite: &Path) -> Status {
    let suite = suite.to_string_lossy();
    output::complain(&Vec::from_iter(misfits.iter().map(|misfit| misfit.diagnostic(&suite))));
    if misfits.is_empty() { Status::Done } else { Status::CheckFailed }
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or("expected a percentage from 0 to 100")
}
