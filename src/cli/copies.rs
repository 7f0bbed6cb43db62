//! Starts copies of this program with the same arguments, each to work on one model.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use occurra::Diagnostic;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::Result;

/// Holds the [`Part`] of a copy.
const VARIABLE: &str = "OCCURRA_PART";

/// What a copy is to do.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Part {
    /// The position of its model in the batch.
    pub model: usize,
    pub role: Role,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Role {
    /// Does the whole job, and leaves its outcome in this file.
    Job(std::path::PathBuf),
    /// Shares the search. Its socket is its standard input.
    Rank { hosts: Vec<String>, rank: usize, key: Vec<u8> },
}

/// `None` unless this process is a copy.
pub(super) fn part() -> Option<Part> {
    serde_json::from_str(&env::var(VARIABLE).ok()?).ok()
}

/// `connect` gives the copy its streams.
pub(super) fn start(part: &Part, connect: impl FnOnce(&mut Command)) -> Result<Child> {
    let started = env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
        // Under Python the program is its interpreter, which finds its environment by this name.
        command.arg0(env::args_os().next().unwrap_or_default());
        connect(command.args(env::args_os().skip(1)).env(VARIABLE, serde_json::to_string(part)?));
        command.spawn()
    });
    started.map_err(|cause| Diagnostic::error(format!("cannot start a process: {cause}")).into())
}

/// Asks a copy to stop as a signal from the user would.
pub(super) fn interrupt(copy: &Child) {
    _ = kill_process(Pid::from_child(copy), Signal::TERM);
}
