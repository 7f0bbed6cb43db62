//! The end of what an adapter has written to its standard error.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::thread;
use std::time::Duration;

use crossbeam::channel::{self, Receiver, Sender};

/// How many bytes are kept.
const KEPT: usize = 2000;
/// We write this byte, which no UTF-8 holds, into the same pipe. When it comes out, all that the
/// adapter wrote before it has been read.
const MARK: u8 = 0xff;
/// How long to wait for [`MARK`] to come out. It takes this long only if the reader has failed.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Tail {
    pipe: PipeWriter,
    requests: Sender<()>,
    tails: Receiver<Vec<u8>>,
}

impl Tail {
    /// Starts reading a new pipe, and returns the end that becomes the adapter's standard error.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (reader, pipe) = io::pipe()?;
        let ((requests, asked), (answers, tails)) = (channel::unbounded(), channel::unbounded());
        thread::Builder::new().spawn(move || keep(reader, &asked, &answers))?;
        Ok((Self { pipe: pipe.try_clone()?, requests, tails }, pipe))
    }

    /// The end of what has been written since the last call.
    pub fn take(&mut self) -> String {
        let asked = self.requests.send(()).is_ok() && self.pipe.write_all(&[MARK]).is_ok();
        let tail = asked.then(|| self.tails.recv_timeout(PATIENCE).ok()).flatten();
        String::from_utf8_lossy(&tail.unwrap_or_default()).trim().to_owned()
    }
}

fn keep(mut pipe: PipeReader, asked: &Receiver<()>, answers: &Sender<Vec<u8>>) {
    let mut buffer = [0; 4096];
    let mut tail = Vec::new();
    while let Ok(read @ 1..) = pipe.read(&mut buffer) {
        tail.extend(buffer[..read].iter().filter(|&&byte| byte != MARK));
        tail.drain(..tail.len().saturating_sub(KEPT));
        if buffer[..read].contains(&MARK) && asked.try_recv().is_ok() {
            let _ = answers.send(std::mem::take(&mut tail));
        }
    }
}
