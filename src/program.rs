//! What the `occurra` program needs to watch over its own process. It is no part of the API: a
//! library call keeps to its limits by itself, and leaves the process to its host.

pub use crate::limits::system::{address_space, default_memory, resident_bytes};
pub use crate::limits::{Margin, sampling_interval};

/// Ends every adapter that this process has started.
pub fn kill_adapters() {
    crate::suite::Process::kill_all();
}
