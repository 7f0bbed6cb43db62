//! What the commands on suites share: where tests are written, and how misfits are reported.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::session::Session;
use super::{Status, files, output};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::limits::Limits;
use crate::net::Net;
use crate::report::json::Object;
use crate::report::printable;
use crate::report::suite::{Oracles, SuiteFormat, SuiteWriter};
use crate::suite::Misfit;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct SuiteOutput {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE", value_parser = super::options::not_a_model)]
    output: Option<PathBuf>,
    /// The format of the suite [default: xes for a name that ends in .xes, else jsonl]
    #[arg(long)]
    format: Option<SuiteFormat>,
    /// Write the expected marking after each step
    #[arg(long, value_name = "PLACES", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    oracles: Option<Oracles>,
    /// With -o, print the size of the suite as a JSON object
    #[arg(long)]
    json: bool,
}

impl ValueEnum for SuiteFormat {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Jsonl, Self::Xes, Self::Graphwalker, Self::Altwalker]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self {
            Self::Jsonl => ("jsonl", "JSON Lines, a test on each line"),
            Self::Xes => ("xes", "An XES event log"),
            Self::Graphwalker => {
                ("graphwalker", "The lines that `graphwalker offline --verbose` prints")
            }
            Self::Altwalker => ("altwalker", "The steps that `altwalker walk` reads"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}

impl ValueEnum for Oracles {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::All, Self::Changes]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::All => PossibleValue::new("all").help("Every place"),
            Self::Changes => PossibleValue::new("changes").help("The places that the step changes"),
        })
    }
}

impl SuiteOutput {
    pub fn format(&self) -> SuiteFormat {
        let named = self
            .output
            .as_deref()
            .and_then(|path| output::format_of(path, &[("xes", SuiteFormat::Xes)]).ok());
        self.format.or(named).unwrap_or_default()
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
    pub fn announce(&self, session: &Session, text: &str) -> Result<()> {
        match self.file() {
            _ if self.is_json() || session.is_quiet() => Ok(()),
            Some(_) => output::print(text),
            None => {
                output::remark(text.trim_end());
                Ok(())
            }
        }
    }

    /// Tells a script what has been written.
    pub fn confirm(&self, object: Object) -> Result<()> {
        if self.is_json() { output::print_json(object) } else { Ok(()) }
    }

    /// Writes `lines`, which are JSON Lines already, and then what `tests` gives.
    pub fn write(
        &self,
        net: &Net,
        lines: &str,
        limits: &Limits,
        tests: impl FnOnce(&mut SuiteWriter<'_>) -> io::Result<()>,
    ) -> Result<()> {
        output::write_to(self.output.as_deref(), limits, |out: &mut dyn Write| {
            lines
                .lines()
                .filter(|line| !line.trim().is_empty())
                .try_for_each(|line| writeln!(out, "{line}"))?;
            let mut writer = SuiteWriter::new(out, net, self.format(), self.oracles)?;
            tests(&mut writer)?;
            writer.finish()
        })
    }
}

/// Prints the tests of a file that the model cannot follow. Any of them fails the check.
pub(super) fn complain_of(misfits: &[Misfit], file: &str) -> Status {
    let diagnostic = |misfit: &Misfit| {
        let [headline, notes @ ..] = misfit.lines().map(|line| printable(&line).into_owned());
        notes
            .into_iter()
            .fold(Diagnostic::error(headline), Diagnostic::note)
            .located(format!("{file}:{}", misfit.line))
    };
    output::complain(&misfits.iter().map(diagnostic).collect::<Vec<_>>());
    if misfits.is_empty() { Status::Done } else { Status::CheckFailed }
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or("expected a percentage from 0 to 100")
}
