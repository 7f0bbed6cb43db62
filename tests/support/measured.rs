//! Runs the program, and measures its peak memory and its time.

use std::process::Command;

use crate::support::{Folder, Run};

/// Rust's standard library cannot ask for a child's peak memory. Linux gives it in KiB.
const MEASURE: &str = "
import os, sys, time
started = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = os.waitstatus_to_exitcode(status), usage.ru_maxrss, time.monotonic() - started
open(sys.argv[1], 'w').write('[%d, %d, %f]' % figures)
";

#[derive(Debug)]
pub struct Measured {
    pub run: Run,
    pub peak_mib: f64,
    pub seconds: f64,
}

/// Runs `occurra ARGUMENTS` in `folder`.
pub fn measured(folder: &str, arguments: &[&str]) -> Measured {
    let scratch = Folder::new();
    let figures = scratch.path("figures");
    let mut command = Command::new("python3");
    command.args(["-c", MEASURE, &figures, env!("CARGO_BIN_EXE_occurra")]).args(arguments);
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let (code, peak_kib, seconds): (i32, f64, f64) =
        serde_json::from_slice(&std::fs::read(figures).unwrap()).unwrap();
    let run = Run { code: Some(code).filter(|&code| code >= 0), ..output.into() };
    Measured { run, peak_mib: peak_kib / 1024.0, seconds }
}
