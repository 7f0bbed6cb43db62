//! An adapter: a child process that speaks JSON Lines on its standard streams.
//!
//! No call waits past its deadline, whatever the child does, because threads serve the pipes. The
//! child leads a process group of its own, and dropping the [`Process`] ends that whole group.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use serde_json::{Map, Value};

use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::limits::{Limits, Stop};

/// A longer line is garbage.
const MAX_LINE: u64 = 16 << 20;
/// How many bytes from the end of the standard error are kept.
const STDERR_TAIL: usize = 2000;
/// How many characters of a bad line are quoted.
const QUOTED: usize = 200;
/// How often a wait looks at the limits and at the child.
const POLL: Duration = Duration::from_millis(20);
/// How long the pipes of a child that has ended may take to drain.
const DRAIN: Duration = Duration::from_millis(200);
/// How long a child has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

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
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: Option<JoinHandle<()>>,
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
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        group::lead(&mut command);
        let child = command.spawn().map_err(cannot)?;
        let (requests, to_write) = channel::unbounded();
        // Bounded, so that a child that floods its output blocks instead of filling our memory.
        let (read, lines) = channel::bounded(4);
        let (requests, stderr) = (Some(requests), Arc::default());
        let mut process =
            Self { child, requests, lines, stderr, stderr_reader: None, reaped: false };
        process.serve_pipes(to_write, read).map_err(cannot)?;
        Ok(process)
    }

    fn serve_pipes(
        &mut self,
        requests: Receiver<Vec<u8>>,
        lines: Sender<Vec<u8>>,
    ) -> io::Result<()> {
        let pipes = (self.child.stdin.take(), self.child.stdout.take(), self.child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let tail = Arc::clone(&self.stderr);
        thread::Builder::new().spawn(move || write_requests(stdin, &requests))?;
        thread::Builder::new().spawn(move || read_lines(stdout, &lines))?;
        self.stderr_reader = Some(thread::Builder::new().spawn(move || keep_tail(stderr, &tail))?);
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
        loop {
            limits.check_time().map_err(Trouble::Stopped)?;
            match self.lines.recv_deadline(deadline.min(Instant::now() + POLL)) {
                Ok(line) => return parse(&line),
                Err(RecvTimeoutError::Disconnected) => return Err(self.obituary()),
                // A process that the child started may hold the pipe open after it.
                Err(RecvTimeoutError::Timeout) if self.has_ended() => {
                    let last = self.lines.recv_timeout(DRAIN);
                    return last.map_or_else(|_| Err(self.obituary()), |line| parse(&line));
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() >= deadline => {
                    return Err(Trouble::Timeout);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// The end of what the child has written to its standard error.
    pub fn stderr(&self) -> String {
        let tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&tail).trim().to_owned()
    }

    /// Closes the child's input.
    pub fn hang_up(&mut self) {
        self.requests = None;
    }

    /// Closes the child's input and gives it a moment to end by itself.
    pub fn close(mut self, limits: &Limits) {
        self.hang_up();
        wait(GRACE, || self.has_ended() || limits.check_time().is_err());
    }

    fn has_ended(&mut self) -> bool {
        self.reaped || group::has_ended(&mut self.child)
    }

    fn obituary(&mut self) -> Trouble {
        let ended = wait(DRAIN, || self.has_ended());
        let mut text = match self.end() {
            Ok(status) if ended => format!("the adapter ended ({status})"),
            _ => "the adapter closed its standard output".to_owned(),
        };
        wait(DRAIN, || self.stderr_reader.as_ref().is_none_or(JoinHandle::is_finished));
        let stderr = self.stderr();
        if !stderr.is_empty() {
            text = format!("{text}; its standard error ends with:\n{stderr}");
        }
        Trouble::Exited(text)
    }

    fn end(&mut self) -> io::Result<std::process::ExitStatus> {
        if !std::mem::replace(&mut self.reaped, true) {
            group::kill(&mut self.child);
        }
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Whether `done` came to hold within `patience`.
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
        let start: String = text.chars().take(QUOTED).collect();
        Trouble::Garbage(format!("the adapter wrote a line that is no JSON object: {start:?}"))
    })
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

fn keep_tail(mut stderr: ChildStderr, tail: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(read @ 1..) = stderr.read(&mut buffer) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend_from_slice(&buffer[..read]);
        let excess = tail.len().saturating_sub(STDERR_TAIL);
        tail.drain(..excess);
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

    pub fn kill(child: &mut Child) {
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
        // It may have left the group.
        let _ = child.kill();
    }
}

#[cfg(not(unix))]
mod group {
    use std::process::{Child, Command};

    pub fn lead(_: &mut Command) {}

    pub fn has_ended(child: &mut Child) -> bool {
        !matches!(child.try_wait(), Ok(None))
    }

    pub fn kill(child: &mut Child) {
        let _ = child.kill();
    }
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
