//! Arguments, progress, signals and exit codes. Nothing else prints or exits.
//!
//! A command parses, calls the library and prints. It names the library `occurra`, never `crate`:
//! `tests/layers.rs` compiles this module outside the crate, where only the public API can be seen.

#![allow(
    clippy::field_reassign_with_default,
    reason = "outside the crate, options have no literal"
)]

mod adapter;
mod allocator;
mod batch;
mod check;
mod cluster;
mod compare;
mod convert;
mod copies;
mod count;
mod cover;
mod derive;
mod explore;
mod files;
mod generate;
mod graph;
mod jobs;
mod manual;
mod mutate;
mod options;
mod output;
mod progress;
mod requirements;
mod restart;
mod run;
mod session;
mod signals;
mod simulate;
mod suites;
mod test;
mod ulimit;
mod unfold;
mod verify;
mod watchdog;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use occurra::{Error, ErrorKind, Report};
use serde::{Deserialize, Serialize};

pub use self::allocator::ProgramAllocator;
use self::options::RunOptions;
use self::session::Session;

type Result<T, E = Error> = std::result::Result<T, E>;

const AFTER_HELP: &str = "\
Examples:
  occurra count database.pnml
  occurra explore --size-only --json *.pnml
  occurra verify database.cpnl --standard deadlock-free
  occurra generate database.cpnl --criterion all-arcs -o suite.jsonl

Exit codes: 0 done, 1 a check failed, 2 bad input or usage, 3 incomplete.";

/// Count, measure and generate test coverage on the state space of a Petri net
#[derive(Parser)]
#[command(name = "occurra", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    run: RunOptions,
}

#[derive(Subcommand)]
enum Command {
    Count(count::Count),
    Explore(explore::Explore),
    Verify(verify::Verify),
    Check(check::Check),
    Graph(graph::Graph),
    Convert(convert::Convert),
    Compare(compare::Compare),
    Requirements(requirements::Requirements),
    Cover(cover::Cover),
    Generate(generate::Generate),
    Simulate(simulate::Simulate),
    Run(run::Run),
    Test(test::Test),
    Adapter(adapter::Adapter),
    Mutate(mutate::Mutate),
    Unfold(unfold::Unfold),
    Derive(derive::Derive),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    /// Does for every command what comes before and after its own work.
    fn run(&self, arguments: &ArgMatches, session: &Session) -> Result<Status> {
        let outcome = files::check(arguments).and_then(|()| self.dispatch(arguments, session));
        let gives_one_object = match self {
            Self::Graph(_)
            | Self::Verify(_)
            | Self::Cover(_)
            | Self::Run(_)
            | Self::Test(_)
            | Self::Mutate(_)
            | Self::Unfold(_)
            | Self::Derive(_) => arguments.get_flag("json"),
            Self::Generate(command) => command.output.is_json(),
            Self::Simulate(command) => command.output.is_json(),
            _ => false,
        };
        let model = arguments.try_get_one::<PathBuf>("model").ok().flatten();
        let model = model.map(|path| path.to_string_lossy()).unwrap_or_default();
        output::or_failure(outcome, gives_one_object, &model)
    }

    fn dispatch(&self, arguments: &ArgMatches, session: &Session) -> Result<Status> {
        match self {
            Self::Count(command) => command.run(session),
            Self::Explore(command) => command.run(session),
            Self::Verify(command) => command.run(arguments, session),
            Self::Check(command) => command.run(session),
            Self::Graph(command) => command.run(session),
            Self::Convert(command) => command.run(session),
            Self::Compare(command) => command.run(session),
            Self::Requirements(command) => command.run(session),
            Self::Cover(command) => command.run(session),
            Self::Generate(command) => command.run(session),
            Self::Simulate(command) => command.run(session),
            Self::Run(command) => command.run(session),
            Self::Test(command) => command.run(session),
            Self::Adapter(command) => command.run(session),
            Self::Mutate(command) => command.run(session),
            Self::Unfold(command) => command.run(session),
            Self::Derive(command) => command.run(session),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}

/// How a run ended. A batch ends with the greatest of its models'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Status {
    Done,
    CheckFailed,
    Incomplete,
    BadInput,
}

impl Status {
    fn of(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Check => Self::CheckFailed,
            ErrorKind::TooLarge | ErrorKind::Stopped(_) => Self::Incomplete,
            _ => Self::BadInput,
        }
    }

    fn of_report(report: &impl Report) -> Self {
        if report.stopped_by().is_none() { Self::Done } else { Self::Incomplete }
    }

    fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::CheckFailed => 1,
            Self::BadInput => 2,
            Self::Incomplete => 3,
        }
    }
}

/// Runs the `occurra` program on the arguments of this process.
pub fn command_line() -> ExitCode {
    command_line_with(std::env::args_os().collect()).into()
}

/// Runs the program on these words, of which the first is its name, and gives its exit code.
///
/// It takes over the process, whose own arguments must lead here again: it handles signals, may
/// exit, and starts or becomes copies of the process.
pub fn command_line_with(words: Vec<OsString>) -> u8 {
    allocator::own_process();
    let matches = Cli::command().get_matches_from(words);
    let Cli { command, run } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let arguments = matches.subcommand().map_or(&matches, |(_, arguments)| arguments);
    let has_adapters = matches!(command, Command::Run(_) | Command::Test(_));
    let number =
        |id| usize::from(arguments.try_get_one::<u16>(id).ok().flatten().copied().unwrap_or(1));
    let models =
        arguments.try_get_many::<PathBuf>("models").ok().flatten().map_or(1, |it| it.len());
    let sharers = number("processes") * number("jobs").min(models);
    let outcome = Session::start(run, files::outputs(arguments), has_adapters, sharers)
        .and_then(|session| command.run(arguments, &session));
    let status = outcome.unwrap_or_else(|error| {
        output::complain(error.diagnostics());
        ulimit::explain(error.stopped_by());
        Status::of(&error)
    });
    status.code()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_arguments_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
