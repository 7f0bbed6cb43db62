//! An adapter: a child process that speaks JSON Lines on its standard streams.
//!
//! No call waits past its deadline, whatever the child does, because threads serve the pipes. The
//! child leads a process group of its own, and dropping the [`Process`] ends that whole group.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use serde_json::{Map, Value};

use super::Verdict;
use super::stderr::Tail;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::limits::{Limits, Stop};

/// A longer line is garbage.
const MAX_LINE: u64 = 16 << 20;
/// How many characters of a bad line are quoted.
const QUOTED: usize = 200;
/// How often a wait looks at the limits and at the child.
const POLL: Duration = Duration::from_millis(20);
/// How long the pipes of a child that has ended may take to drain.
const DRAIN: Duration = Duration::from_millis(200);
/// How long a child has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

/// The ids of the children that have not been reaped.
static LIVING: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn living() -> MutexGuard<'static, Vec<u32>> {
    LIVING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why an adapter gave no message. The texts are whole sentences about "the adapter".
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    Timeout,
    Exited(String),
    Garbage(String),
    Stopped(Stop),
}

pub(crate) struct Process {
    child: Child,
    requests: Option<Sender<Vec<u8>>>,
    lines: Receiver<Vec<u8>>,
    stderr: Tail,
    /// Once the child is reaped its id may be reused, so nothing more is sent to it.
    reaped: bool,
}

impl Process {
    /// Starts a program with its arguments. No shell reads them.
    pub fn spawn(words: &[impl AsRef<std::ffi::OsStr>]) -> Result<Self> {
        let (program, arguments) = words
            .split_first()
            .ok_or_else(|| Diagnostic::error("the adapter's command is empty"))?;
        let cannot = |error: io::Error| {
            let program = program.as_ref().display();
            Diagnostic::error(format!("cannot start the adapter `{program}`: {error}"))
        };
        let (stderr, log) = Tail::new().map_err(cannot)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
        group::lead(&mut command);
        let mut living = living();
        let child = command.spawn().map_err(cannot)?;
        living.push(child.id());
        drop(living);
        let (requests, to_write) = channel::unbounded();
        // Bounded, so that a child that floods its output blocks instead of filling our memory.
        let (read, lines) = channel::bounded(4);
        let mut process = Self { child, requests: Some(requests), lines, stderr, reaped: false };
        process.serve_pipes(to_write, read).map_err(cannot)?;
        Ok(process)
    }

    /// For a program that is about to exit without unwinding. No adapter can start after this.
    #[cfg(feature = "cli")]
    pub fn kill_all() {
        let living = living();
        living.iter().for_each(|&id| group::kill(id));
        std::mem::forget(living);
    }

    fn serve_pipes(
        &mut self,
        requests: Receiver<Vec<u8>>,
        lines: Sender<Vec<u8>>,
    ) -> io::Result<()> {
        let pipes = self.child.stdin.take().zip(self.child.stdout.take());
        let (stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        thread::Builder::new().spawn(move || write_requests(stdin, &requests))?;
        thread::Builder::new().spawn(move || read_lines(stdout, &lines))?;
        Ok(())
    }

    /// Queues one line. It never blocks: a child that does not read shows in [`Self::receive`].
    pub fn send(&self, message: &Value) {
        if let Some(requests) = &self.requests {
            let _ = requests.send(format!("{message}\n").into_bytes());
        }
    }

    /// The next object that the child writes. After a timeout it may be called again.
    pub fn receive(
        &mut self,
        deadline: Instant,
        limits: &Limits,
    ) -> Result<Map<String, Value>, Trouble> {
        match self.next_line(deadline, limits)? {
            Some(line) => parse(&line),
            None => Err(self.describe_end()),
        }
    }

    /// `None` once the child has ended or closed its output.
    fn next_line(
        &mut self,
        deadline: Instant,
        limits: &Limits,
    ) -> Result<Option<Vec<u8>>, Trouble> {
        loop {
            limits.check_time().map_err(Trouble::Stopped)?;
            match self.lines.recv_deadline(deadline.min(Instant::now() + POLL)) {
                Ok(line) => return Ok(Some(line)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                // A process that the child started may hold the pipe open after it.
                Err(RecvTimeoutError::Timeout) if self.has_ended() => {
                    return Ok(self.lines.recv_timeout(DRAIN).ok());
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() >= deadline => {
                    return Err(Trouble::Timeout);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// The start of a line that has come and has not been received.
    pub fn waiting(&self) -> Option<String> {
        self.lines.try_recv().ok().map(|line| quoted(&line))
    }

    /// Adds to a message the end of what the child has written to its standard error.
    pub fn with_stderr(&mut self, message: String, whose: &str) -> String {
        match self.stderr.take() {
            log if log.is_empty() => message,
            log => format!("{message}\n{whose} standard error ends with:\n{log}"),
        }
    }

    /// Closes the child's input.
    pub fn hang_up(&mut self) {
        self.requests = None;
    }

    /// Ends a child that has given every answer, and gives the start of any line that it still
    /// writes. Such a line may be a late answer, so it gets the `patience` of any answer.
    pub fn close(mut self, patience: Duration, limits: &Limits) -> Result<Option<String>, Stop> {
        self.hang_up();
        match self.next_line(Instant::now() + patience.max(GRACE), limits) {
            Ok(Some(line)) => return Ok(Some(quoted(&line))),
            Ok(None) => self.let_end(limits),
            Err(Trouble::Stopped(stop)) => return Err(stop),
            Err(_) => {}
        }
        Ok(None)
    }

    /// Ends a child that may write messages at any time, and revises the verdict of its test:
    /// garbage that no tester read is an error, and a failure gets the child's standard error.
    pub fn conclude(mut self, pco: &str, verdict: Verdict, limits: &Limits) -> Verdict {
        self.hang_up();
        let deadline = Instant::now() + GRACE;
        while Instant::now() < deadline {
            match self.next_line(deadline, limits).map(|line| line.map(|line| parse(&line))) {
                Ok(Some(Err(Trouble::Garbage(text)))) if !verdict.is_bad() => {
                    return Verdict::Error(format!("at {pco}, {text}"));
                }
                Ok(Some(_)) => {}
                Ok(None) => {
                    self.let_end(limits);
                    break;
                }
                Err(_) => break,
            }
        }
        match verdict {
            Verdict::Fail(text) => {
                Verdict::Fail(self.with_stderr(text, &format!("at {pco}, the adapter's")))
            }
            verdict => verdict,
        }
    }

    /// Gives the child [`GRACE`] to exit by itself.
    fn let_end(&mut self, limits: &Limits) {
        wait(GRACE, || self.has_ended() || limits.check_time().is_err());
    }

    fn has_ended(&mut self) -> bool {
        self.reaped || group::has_ended(&mut self.child)
    }

    /// Ends a child whose output has closed, and says how it ended.
    fn describe_end(&mut self) -> Trouble {
        let ended = wait(DRAIN, || self.has_ended());
        let text = match self.end() {
            Ok(status) if ended => format!("the adapter ended ({status})"),
            _ => "the adapter closed its standard output".to_owned(),
        };
        Trouble::Exited(self.with_stderr(text, "its"))
    }

    fn end(&mut self) -> io::Result<std::process::ExitStatus> {
        if !std::mem::replace(&mut self.reaped, true) {
            group::kill(self.child.id());
            // It may have left the group.
            let _ = self.child.kill();
            living().retain(|&id| id != self.child.id());
        }
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Polls `done` for at most `patience`, and tells whether it became true.
fn wait(patience: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() > patience {
            return false;
        }
        thread::sleep(Duration::from_millis(1));
    }
    true
}

fn parse(line: &[u8]) -> Result<Map<String, Value>, Trouble> {
    let text = String::from_utf8_lossy(line);
    let text = text.trim_start_matches('\u{feff}').trim();
    serde_json::from_str(text).map_err(|_| {
        Trouble::Garbage(format!(
            "the adapter wrote a line that is no JSON object: {:?}",
            quoted(line)
        ))
    })
}

fn quoted(line: &[u8]) -> String {
    String::from_utf8_lossy(line).trim().chars().take(QUOTED).collect()
}

fn write_requests(mut stdin: ChildStdin, requests: &Receiver<Vec<u8>>) {
    // A broken pipe means that the child is gone, which the reader reports.
    let _ = requests.iter().try_for_each(|line| stdin.write_all(&line));
}

fn read_lines(stdout: ChildStdout, lines: &Sender<Vec<u8>>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let read = stdout.by_ref().take(MAX_LINE).read_until(b'\n', &mut line);
        let blank = line.trim_ascii().is_empty();
        if !read.is_ok_and(|bytes| bytes > 0) || !blank && lines.send(line).is_err() {
            return;
        }
    }
}

#[cfg(unix)]
mod group {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    pub fn lead(command: &mut Command) {
        command.process_group(0);
    }

    /// Leaves the child unreaped, which keeps its id from going to another group.
    pub fn has_ended(child: &mut Child) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(child)), options), Ok(None))
    }

    pub fn kill(leader: u32) {
        let _ = Pid::from_raw(leader.cast_signed()).map(|id| kill_process_group(id, Signal::KILL));
    }
}

#[cfg(not(unix))]
mod group {
    use std::process::{Child, Command};

    pub fn lead(_: &mut Command) {}

    pub fn has_ended(child: &mut Child) -> bool {
        !matches!(child.try_wait(), Ok(None))
    }

    pub fn kill(_: u32) {}
}

#[cfg(all(test, unix))]
mod tests {
    use serde_json::json;

    use super::*;

    fn answer(script: &str, patience: Duration) -> Result<Map<String, Value>, Trouble> {
        let mut process = Process::spawn(&["sh", "-c", script]).unwrap();
        process.send(&json!({"ok": true}));
        process.receive(Instant::now() + patience, &Limits::default())
    }

    const LONG: Duration = Duration::from_secs(60);

    #[test]
    fn blank_lines_a_mark_and_crlf_are_no_trouble() {
        let script = r#"read line; printf '\n\357\273\277%s\r\n' "$line""#;
        assert_eq!(answer(script, LONG).unwrap()["ok"], true);
    }

    #[test]
    fn silence_garbage_and_crashes_are_told_apart() {
        assert_eq!(answer("sleep 60", Duration::from_millis(30)), Err(Trouble::Timeout));
        assert!(
            matches!(answer("echo hello", LONG), Err(Trouble::Garbage(text)) if text.contains("hello"))
        );
        // The orphan keeps the pipes open.
        let Err(Trouble::Exited(text)) = answer("sleep 60 & echo boom >&2; exit 7", LONG) else {
            panic!("the crash went unseen");
        };
        assert!(text.contains('7') && text.contains("boom"), "{text}");
    }

    #[test]
    fn a_missing_program_is_bad_input() {
        let error = Process::spawn(&["./no such adapter"]).err().unwrap();
        assert!(error.to_string().contains("cannot start the adapter `./no such adapter`"));
    }
}
