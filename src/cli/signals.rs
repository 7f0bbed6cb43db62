//! The signals that stop a run.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use occurra::Diagnostic;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Result;

/// A flag that any of them sets.
pub(super) fn listen(has_adapters: bool) -> Result<Arc<AtomicBool>> {
    let interrupt = Arc::default();
    let handle = |signal, flag| {
        signal_hook::flag::register(signal, flag)
            .map_err(|error| Diagnostic::error(format!("cannot handle signals: {error}")))
    };
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up(has_adapters)) {
        handle(signal, Arc::clone(&interrupt))?;
    }
    // Once this is handled, a write past `ulimit -f` fails like one to a full disk.
    #[cfg(unix)]
    handle(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(interrupt)
}

/// SIGHUP, unless it is ignored, as under `nohup`. Where the system does not tell, it is handled
/// only for the sake of adapters, which would outlive the program.
#[cfg(unix)]
fn hang_up(has_adapters: bool) -> Option<std::ffi::c_int> {
    use signal_hook::consts::SIGHUP;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    ignored.map_or(has_adapters, |mask| mask & (1 << (SIGHUP - 1)) == 0).then_some(SIGHUP)
}

#[cfg(not(unix))]
fn hang_up(_: bool) -> Option<std::ffi::c_int> {
    None
}
