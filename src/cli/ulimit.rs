//! Names the limit of the shell that a run has met. It is easily forgotten, being set elsewhere.

use std::sync::Once;

use occurra::Stop;

/// Prints a note if `ulimit` sets a limit of the kind that has stopped a job. Once is enough.
pub(super) fn explain(stop: Option<Stop>) {
    static MEMORY: Once = Once::new();
    static DISK: Once = Once::new();
    match stop {
        Some(Stop::Memory) => MEMORY.call_once(|| name_limits(Stop::Memory)),
        Some(Stop::Disk) => DISK.call_once(|| name_limits(Stop::Disk)),
        _ => {}
    }
}

#[cfg(target_os = "linux")]
fn name_limits(stop: Stop) {
    use rustix::process::{Resource, getrlimit};

    let limits = [
        (Stop::Memory, Resource::As, "`ulimit -v` limits the address space"),
        (Stop::Memory, Resource::Data, "`ulimit -d` limits the data"),
        (Stop::Disk, Resource::Fsize, "`ulimit -f` limits the size of a file"),
    ];
    for (_, resource, limit) in limits.into_iter().filter(|limit| limit.0 == stop) {
        if let Some(bytes) = getrlimit(resource).current {
            super::output::remark(&format!("note: {limit} to {}", indicatif::HumanBytes(bytes)));
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn name_limits(_: Stop) {}
