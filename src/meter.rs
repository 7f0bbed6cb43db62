//! Counters that a search publishes, for the progress line and for `--stats`.
//!
//! They depend on the schedule, so they never reach a result.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug, Default)]
pub(crate) struct Gauge(AtomicU64);

impl Gauge {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub fn raise(&self, value: u64) {
        self.0.fetch_max(value, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Workers add to these every few milliseconds, never per marking.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    /// The most memory that has been seen to count against the limit.
    pub peak_bytes: Gauge,
    /// The monitor's last sample of the process's resident size, or 0 while no monitor runs.
    pub resident_bytes: Gauge,
    /// The size of the job's pool.
    pub threads: Gauge,
    pub found: Gauge,
    pub expanded: Gauge,
    /// The nodes of the diagram that was last worked on.
    pub diagram_nodes: Gauge,
    /// The power of ten of the markings that diagrams have found.
    pub diagram_digits: Gauge,
    /// Successors looked up in the table.
    pub probes: Gauge,
    /// Compare-and-swaps that another worker won.
    pub lost_races: Gauge,
    pub steals: Gauge,
    pub growths: Gauge,
    pub widenings: Gauge,
    /// Words per packed marking at the end.
    pub width: Gauge,
    /// 1 if the store has become one of trees.
    pub trees: Gauge,
    /// Rounds of exchange with other processes, and what this one has sent in them.
    pub rounds: Gauge,
    pub sent_markings: Gauge,
    pub sent_bytes: Gauge,
    /// The processor time of choosing the engine and its reductions, and that of the search.
    pub set_up_cpu_nanos: Gauge,
    pub search_cpu_nanos: Gauge,
    /// The wall time of the search.
    pub search_nanos: Gauge,
    /// The part of it in which only one thread could work.
    pub serial_nanos: Gauge,
    /// The part of it that went into growing and repacking the store, in parallel.
    pub rebuild_nanos: Gauge,
    /// Time that workers spent looking for work, summed over them.
    pub idle_nanos: Gauge,
}
