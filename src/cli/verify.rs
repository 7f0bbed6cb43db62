//! `occurra verify`.

use std::path::PathBuf;
use std::time::Instant;

use clap::{ArgMatches, Args};
use occurra::{Answer, Properties, PropertyKind, Report};

use super::cluster::ClusterOptions;
use super::options::{ModelOptions, ReductionOptions, not_a_model};
use super::session::Session;
use super::suites::FormatOptions;
use super::{Result, Status, output};

/// Check invariants, bounds, CTL and LTL, and give traces that are tests
#[derive(Args)]
#[command(after_help = "Examples:
  occurra verify database.cpnl --invariant 'size Waiting <= 1' --bound 'size Sent'
  occurra verify database.cpnl --ltl 'G F (size Waiting = 0)' -o traces.jsonl
  occurra verify workflow.pnml --standard sound
  occurra verify model.pnml CTLCardinality.xml --timeout 60 --mcc

With no property named, those that the model declares are checked.
Exit codes: 1 if an answer is false, else 3 if one is unknown, else 0.")]
pub(super) struct Verify {
    /// A model in any format, plain or gzip; `-` is standard input
    model: PathBuf,
    /// Properties in .cpnl, or a formula file of the Model Checking Contest
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// This condition holds in every reachable marking
    #[arg(long, value_name = "EXPR")]
    invariant: Vec<String>,
    /// This condition holds in some reachable marking
    #[arg(long, value_name = "EXPR")]
    reachable: Vec<String>,
    /// Give the greatest value of this number
    #[arg(long, value_name = "EXPR")]
    bound: Vec<String>,
    /// Count the markings in which this condition holds
    #[arg(long, value_name = "EXPR")]
    count: Vec<String>,
    /// This formula of CTL holds in the initial marking
    #[arg(long, value_name = "FORMULA")]
    ctl: Vec<String>,
    /// This formula of LTL holds of every run
    #[arg(long, value_name = "FORMULA")]
    ltl: Vec<String>,
    /// deadlock-free, one-safe, stable-marking, quasi-live, live, bounded or sound
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    standard: Vec<String>,
    /// Print the result as a JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Print the FORMULA lines of the Model Checking Contest
    #[arg(long, conflicts_with = "json", help_heading = "Output")]
    mcc: bool,
    /// Also write the verdicts and traces as one HTML page
    #[arg(long, value_name = "FILE", value_parser = not_a_model, help_heading = "Output")]
    html: Option<PathBuf>,
    /// Also write the traces as a suite
    #[arg(short, long, value_name = "FILE", value_parser = not_a_model, help_heading = "Output")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOptions,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    reductions: ReductionOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Verify {
    /// The properties in the order of the command line. `None` is the kind of a file.
    fn properties(&self, arguments: &ArgMatches) -> Properties {
        let kinds = PropertyKind::ALL.iter().copied().map(Some).chain([None]);
        let mut given = Vec::from_iter(kinds.flat_map(|kind| {
            let positions = arguments.indices_of(kind.map_or("files", PropertyKind::name));
            positions
                .into_iter()
                .flatten()
                .enumerate()
                .map(move |(at, position)| (position, kind, at))
        }));
        given.sort_by_key(|each| each.0);
        given.into_iter().fold(Properties::default(), |all, (_, kind, at)| match kind {
            None => all.with_file(&self.files[at]),
            Some(kind) => {
                let mut texts = arguments.get_many::<String>(kind.name()).into_iter().flatten();
                all.with(kind, texts.nth(at).map_or("", String::as_str))
            }
        })
    }

    pub fn run(&self, arguments: &ArgMatches, session: &Session) -> Result<Status> {
        // The answers may take all of the timeout, so writing their traces gets it again.
        let writes = self.output.is_some() || self.html.is_some();
        let job = session.job_among(1, 1 + u32::from(writes));
        let mut options = job.under(&self.reductions);
        options.deadline = options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        options.pictures = self.html.is_some();
        let _copies = self.cluster.join(&mut options, (0, &self.model))?;
        let found =
            job.load(&self.model, &self.options)?.verify(&self.properties(arguments), &options)?;
        let file = self.output.as_deref().filter(|&path| path != "-");
        match (&self.output, file) {
            (Some(_), None) => output::remark(found.to_string().trim_end()),
            _ if self.mcc => output::print(found.contest_lines())?,
            _ => output::show(&found, self.json)?,
        }
        if let Some(path) = &self.html {
            output::save(path, &found.page().to_string())?;
        }
        if self.output.is_some() {
            let how = self.format.suite_output(file);
            output::write_to(file, |out| found.write_traces(how, &job.options, out))?;
        }
        Ok(if found.has(&Answer::False) {
            Status::CheckFailed
        } else if found.has(&Answer::Unknown) {
            Status::Incomplete
        } else {
            Status::Done
        })
    }
}
