//! The progress line on a terminal, and the figures of `--stats`.

use std::io::IsTerminal;
use std::sync::{Arc, LazyLock, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, MultiProgress, ProgressBar};

use crate::limits::resident_bytes;
use crate::meter::{Gauge, Meter};
use crate::store::vector;

/// A run that ends sooner shows nothing.
const TICK: Duration = Duration::from_millis(400);

static TERMINAL: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes the progress line away while `print` runs.
pub(super) fn suspended<T>(print: impl FnOnce() -> T) -> T {
    TERMINAL.suspend(print)
}

/// Shows the line until it is dropped.
pub(super) struct Progress {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Progress {
    /// `None` unless standard error is a terminal.
    pub fn start(meter: &Arc<Meter>) -> Option<Self> {
        let (meter, (stop, stopped)) = (Arc::clone(meter), mpsc::channel());
        std::io::stderr().is_terminal().then(|| {
            let thread = std::thread::spawn(move || {
                let (line, started) = (TERMINAL.add(ProgressBar::new_spinner()), Instant::now());
                while stopped.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                    line.set_message(message(&meter, started.elapsed()));
                    line.tick();
                }
                line.finish_and_clear();
            });
            Self { stop, thread: Some(thread) }
        })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn message(meter: &Meter, elapsed: Duration) -> String {
    let found = meter.found.get();
    format!(
        "{} markings, {}/s, frontier {}, {}",
        HumanCount(found),
        HumanCount((found as f64 / elapsed.as_secs_f64()) as u64),
        HumanCount(found.saturating_sub(meter.expanded.get())),
        HumanBytes(resident_bytes()),
    )
}

pub(super) fn statistics(meter: &Meter) -> String {
    let (search, threads) = (meter.search_nanos.get() as f64, rayon::current_num_threads());
    let memory =
        format!("peak memory {}", HumanBytes(meter.peak_bytes.get().max(resident_bytes())));
    if search == 0.0 {
        return memory;
    }
    let share = |gauge: &Gauge| 100.0 * gauge.get() as f64 / search;
    [
        memory,
        format!("search {:.3} s on {threads} threads, {} kernels", search / 1e9, vector::kernels()),
        format!(
            "{} markings of {} bytes, {} probes",
            meter.found.get(),
            meter.width.get() * 8,
            meter.probes.get()
        ),
        format!(
            "{} growths and {} widenings, {:.1}% of the search",
            meter.growths.get(),
            meter.widenings.get(),
            share(&meter.rebuild_nanos)
        ),
        format!(
            "{} failed compare-and-swaps, {} steals",
            meter.lost_races.get(),
            meter.steals.get()
        ),
        format!(
            "idle {:.1}%, serial {:.1}%",
            share(&meter.idle_nanos) / threads as f64,
            share(&meter.serial_nanos)
        ),
    ]
    .join("\n            ")
}
