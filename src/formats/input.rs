//! Opens a file or standard input, plain or gzip, and reads text from it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use crate::diagnostic::{Diagnostic, Source};
use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 64 << 10;

/// How much of a file is looked at to tell its format.
const HEAD_BYTES: u64 = 4096;

/// A gzip stream may grow by any factor up to this size, and by [`MAX_EXPANSION`] beyond it.
const FREE_EXPANSION_BYTES: u64 = 16 << 20;

/// Models shrink by a factor of 10 to 100, and runs of one byte by about 1000.
const MAX_EXPANSION: u64 = 200;

/// The largest file that is read whole, as text.
const MAX_TEXT_BYTES: u64 = 1 << 30;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// The bytes of a file, decompressed.
pub(crate) struct Input<'a> {
    /// The name for messages.
    pub file: Arc<str>,
    pub bytes: Box<dyn BufRead + 'a>,
    markup: bool,
    head: String,
}

impl<'a> Input<'a> {
    /// The path `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let file = path.to_string_lossy();
        if path == Path::new("-") {
            return Self::new(&file, io::stdin());
        }
        Self::new(&file, File::open(path).map_err(|cause| unreadable(&file, &cause))?)
    }

    pub fn new(file: &str, bytes: impl Read + 'a) -> Result<Self> {
        let failed = |cause| unreadable(file, &cause);
        let (mut head, mut bytes) = with_head(bytes).map_err(failed)?;
        if head.starts_with(GZIP_MAGIC) {
            let decoder = MultiGzDecoder::new(bytes.take(u64::MAX));
            (head, bytes) = with_head(Gunzip { decoder, expanded: 0 }).map_err(failed)?;
        }
        // Passes over byte order marks and the zero bytes of UTF-16.
        let blank = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0 || !byte.is_ascii();
        let markup = head.iter().find(|byte| !blank(byte)) == Some(&b'<');
        let head = encoding_rs::UTF_8
            .decode(&head)
            .0
            .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
            .to_owned();
        Ok(Self { file: file.into(), bytes, markup, head })
    }

    /// Whether it starts like XML.
    pub fn is_markup(&self) -> bool {
        self.markup
    }

    /// The text with which it starts, after any blanks.
    pub fn head(&self) -> &str {
        &self.head
    }

    /// The whole text, from UTF-8 or, after a byte order mark, UTF-16. Lines end in `\n`.
    pub fn into_text(self) -> Result<Arc<Source>> {
        let Self { file, bytes: stream, .. } = self;
        let mut bytes = Vec::new();
        let read = stream.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|cause| unreadable(&file, &cause))? as u64 > MAX_TEXT_BYTES {
            return Err(Error::input("a text file may hold at most 1 GiB").or_in(&file));
        }
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let bad = text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER));
        if let Some(bad) = bad {
            let line = text[..bad].matches('\n').count() + 1;
            return Err(Diagnostic::error(format!("this is not {} text", encoding.name()))
                .note("save the file as UTF-8, or as UTF-16 with a byte order mark")
                .at_line(&file, line, None)
                .into());
        }
        Ok(Source::whole(file, text.replace("\r\n", "\n").replace('\r', "\n")))
    }
}

/// Reads a text file, plain or gzip: see [`Input::into_text`]. The path `-` is standard input.
pub(crate) fn read_text(path: &Path) -> Result<Arc<Source>> {
    Input::open(path)?.into_text()
}

fn unreadable(file: &str, cause: &io::Error) -> Error {
    Error::input(format!("cannot read the file: {cause}")).or_in(file)
}

/// A copy of the first [`HEAD_BYTES`] of a stream, and a stream that still starts with them.
fn with_head<'a>(mut stream: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn BufRead + 'a>)> {
    let mut head = Vec::new();
    stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let whole = Cursor::new(head.clone()).chain(Cancellable(stream));
    Ok((head, Box::new(BufReader::with_capacity(BUFFER_BYTES, whole))))
}

/// Reads in small pieces between which a limit can stop the job, however much is asked for at once.
struct Cancellable<R>(R);

impl<R: Read> Read for Cancellable<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        crate::limits::cancellation_point();
        let piece = buffer.len().min(BUFFER_BYTES);
        self.0.read(&mut buffer[..piece])
    }
}

/// Decompresses within the limit on expansion. The `Take` counts the compressed bytes.
struct Gunzip<R> {
    decoder: MultiGzDecoder<io::Take<R>>,
    expanded: u64,
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |cause| io::Error::other(format!("the gzip data is damaged ({cause})"));
        let read = self.decoder.read(buffer).map_err(damaged)?;
        self.expanded += read as u64;
        let compressed = u64::MAX - self.decoder.get_ref().limit();
        if self.expanded > FREE_EXPANSION_BYTES && self.expanded / MAX_EXPANSION > compressed {
            return Err(io::Error::other(format!(
                "the gzip data expands more than {MAX_EXPANSION} times; \
                 if that is meant, decompress it first"
            )));
        }
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn text(bytes: &[u8]) -> Result<String, String> {
        let source = Input::new("f", bytes).and_then(Input::into_text);
        source.map(|source| source.text.clone()).map_err(|error| error.to_string())
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_way_to_save_a_text_gives_the_same_text() {
        let wide: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["é\nb".as_bytes(), "\u{feff}é\rb".as_bytes(), &wide, &gzip(&wide)] {
            assert_eq!(text(bytes).as_deref(), Ok("é\nb"));
        }
    }

    #[test]
    fn undecodable_bytes_are_named_with_their_line() {
        assert!(text(b"a\ncaf\xe9 ").unwrap_err().starts_with("f:2: this is not UTF-8 text"));
    }

    #[test]
    fn a_gzip_bomb_and_a_cut_archive_are_refused() {
        let bomb = gzip(&vec![b' '; 1 << 20]).repeat(100);
        assert!(text(&bomb).unwrap_err().contains("expands more than 200 times"));
        assert!(text(&bomb[..500]).unwrap_err().contains("damaged"));
    }
}
