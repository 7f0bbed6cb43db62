//! Decoded text that knows how far it has been read.

use std::io::{self, BufRead, Read};

use quick_xml::encoding::DecodingReader;

use super::Position;

/// The longest tag, comment or run of text, each of which the parser holds whole.
const MAX_EVENT_BYTES: usize = 64 << 20;

pub(super) struct Tracked<'a> {
    pub decoder: DecodingReader<Box<dyn BufRead + 'a>>,
    /// The position of the next byte.
    pub position: Position,
    /// The bytes read of the parser's current event: a tag, a comment or a text. [`super::Xml`]
    /// sets it to 0 before each.
    pub event_bytes: usize,
}

impl<'a> Tracked<'a> {
    pub fn new(bytes: Box<dyn BufRead + 'a>) -> Self {
        let position = Position { line: 1, column: 1 };
        Self { decoder: DecodingReader::new(bytes), position, event_bytes: 0 }
    }
}

impl Read for Tracked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}

impl BufRead for Tracked<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.event_bytes > MAX_EVENT_BYTES {
            return Err(io::Error::other("a tag or a text is longer than the limit of 64 MiB"));
        }
        self.decoder.fill_buf()
    }

    #[inline]
    fn consume(&mut self, amount: usize) {
        if amount == 0 {
            return;
        }
        // The bytes are in the decoder's buffer, so this reads nothing.
        if let Ok(buffer) = self.decoder.fill_buf() {
            let Position { mut line, mut column } = self.position;
            for &byte in &buffer[..amount] {
                let starts_character = byte & 0xc0 != 0x80;
                line = line.wrapping_add(u32::from(byte == b'\n'));
                column =
                    if byte == b'\n' { 1 } else { column.wrapping_add(starts_character.into()) };
            }
            self.position = Position { line, column };
        }
        self.event_bytes += amount;
        self.decoder.consume(amount);
    }
}
