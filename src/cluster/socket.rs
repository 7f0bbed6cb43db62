//! A socket that never fails, since timely panics if one does.
//!
//! It hands timely only whole messages. When the peer is lost it says so to the [link](super::link),
//! and gives timely the message that ends a connection in good order.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, OnceLock};

use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::networking::MessageHeader;

const READ_BYTES: usize = 1 << 16;

pub(super) struct GuardedSocket {
    socket: Arc<TcpStream>,
    peer: usize,
    /// The first peer that was lost.
    lost: Arc<OnceLock<usize>>,
    /// The bytes in `given..whole` are whole messages, and those in `whole..filled` are not yet.
    buffer: Vec<u8>,
    given: usize,
    whole: usize,
    filled: usize,
    has_ended: bool,
}

impl GuardedSocket {
    pub fn new(socket: Arc<TcpStream>, peer: usize, lost: Arc<OnceLock<usize>>) -> Self {
        Self {
            socket,
            peer,
            lost,
            buffer: Vec::new(),
            given: 0,
            whole: 0,
            filled: 0,
            has_ended: false,
        }
    }

    fn receive(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.whole..self.filled, 0);
        (self.given, self.whole, self.filled) = (0, 0, self.filled - self.whole);
        while self.whole == 0 {
            self.buffer.resize(self.buffer.len().max(self.filled + READ_BYTES), 0);
            match (&*self.socket).read(&mut self.buffer[self.filled..]) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(read) => self.filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
            while let Some(header) = MessageHeader::try_read(&self.buffer[self.whole..self.filled])
            {
                self.whole += header.required_bytes();
                self.has_ended |= header.length == 0;
            }
        }
        Ok(())
    }
}

impl Read for GuardedSocket {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.given == self.whole && !self.has_ended && self.receive().is_err() {
            let end = MessageHeader {
                channel: 0,
                source: 0,
                target_lower: 0,
                target_upper: 0,
                length: 0,
                seqno: 0,
            };
            self.buffer.clear();
            end.write_to(&mut self.buffer)?;
            (self.whole, self.has_ended) = (self.buffer.len(), true);
        }
        if self.given == self.whole {
            _ = self.lost.set(self.peer);
        }
        let read = (&self.buffer[self.given..self.whole]).read(bytes)?;
        self.given += read;
        Ok(read)
    }
}

impl Write for GuardedSocket {
    /// What a lost peer cannot get is dropped. The reader tells of the loss.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = (&*self.socket).write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for GuardedSocket {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(Arc::clone(&self.socket), self.peer, Arc::clone(&self.lost)))
    }

    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        _ = self.socket.shutdown(how);
        Ok(())
    }
}
