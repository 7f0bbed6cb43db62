//! The progress line on a terminal, and the figures of `--stats`.

use std::io::IsTerminal;
use std::sync::{LazyLock, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, MultiProgress, ProgressBar};
use occurra::program::resident_bytes;
use occurra::{Monitor, Progress};

/// A run that ends sooner shows nothing.
const TICK: Duration = Duration::from_millis(400);

static TERMINAL: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes the progress line away while `print` runs.
pub(super) fn suspended<T>(print: impl FnOnce() -> T) -> T {
    TERMINAL.suspend(print)
}

/// Shows the line until it is dropped.
pub(super) struct ProgressLine {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl ProgressLine {
    /// `None` unless standard error is a terminal.
    pub fn start(monitor: &Monitor) -> Option<Self> {
        let monitor = monitor.clone();
        let (stop, stopped) = mpsc::channel();
        std::io::stderr().is_terminal().then(|| {
            let thread = std::thread::spawn(move || {
                let line = TERMINAL.add(ProgressBar::new_spinner());
                let started = Instant::now();
                while stopped.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                    line.set_message(message(&monitor.progress(), started.elapsed()));
                    line.tick();
                }
                line.finish_and_clear();
            });
            Self { stop, thread: Some(thread) }
        })
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn message(progress: &Progress, elapsed: Duration) -> String {
    if progress.diagram_markings_log10 > progress.markings.max(1).ilog10().into() {
        let (digits, nodes) = (progress.diagram_markings_log10, HumanCount(progress.diagram_nodes));
        return format!(
            "over 1e{digits} markings, {nodes} nodes, {}",
            HumanBytes(resident_bytes())
        );
    }
    format!(
        "{} markings, {}/s, frontier {}, {}",
        HumanCount(progress.markings),
        HumanCount((progress.markings as f64 / elapsed.as_secs_f64()) as u64),
        HumanCount(progress.markings.saturating_sub(progress.expanded)),
        HumanBytes(resident_bytes()),
    )
}

pub(super) fn statistics(progress: &Progress) -> String {
    let Progress { markings, probes, threads, kernels, marking_bytes, .. } = progress;
    let Progress {
        growths, widenings, lost_races, steals, rounds, sent_markings, sent_bytes, ..
    } = progress;
    let memory = format!("peak memory {}", HumanBytes(progress.peak_bytes.max(resident_bytes())));
    let search = progress.search_time.as_secs_f64();
    if search == 0.0 {
        return memory;
    }
    let share = |time: Duration| 100.0 * time.as_secs_f64() / search;
    let rebuilding = share(progress.rebuild_time);
    let form = if progress.stores_trees { " as trees" } else { "" };
    let idle = share(progress.idle_time) / *threads as f64;
    [
        memory,
        format!("search {search:.3} s on {threads} threads, {kernels} kernels"),
        format!("{markings} markings of {marking_bytes} bytes{form}, {probes} probes"),
        format!("{growths} growths and {widenings} widenings, {rebuilding:.1}% of the search"),
        format!("{lost_races} failed compare-and-swaps, {steals} steals"),
        format!("idle {idle:.1}%, serial {:.1}%", share(progress.serial_time)),
    ]
    .into_iter()
    .chain(
        (*rounds > 0).then(|| {
            format!("{rounds} rounds, {sent_markings} markings and {sent_bytes} bytes sent")
        }),
    )
    .collect::<Vec<_>>()
    .join("\n            ")
}
