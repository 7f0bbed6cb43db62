//! What the `occurra` program needs to watch over its own process. It is no part of the API: a
//! library call keeps to its limits by itself, and leaves the process to its host.

pub use crate::limits::system::{address_space, default_memory, resident_bytes};
pub use crate::limits::{Margin, sampling_interval};

/// Ends every adapter that this process has started.
pub fn kill_adapters() {
    crate::suite::Process::kill_all();
}

/// A text file as the readers of models decode it.
pub fn read_text(path: &std::path::Path) -> crate::error::Result<String> {
    Ok(crate::formats::read_text(path)?.text.to_string())
}
