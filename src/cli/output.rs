//! Writing to the standard streams, and to files that are replaced whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::options::flag;
use super::watchdog::{self, delivering};
use super::{progress, restart};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};

/// A model can have an error in every arc, and the first ones tell what is wrong.
const MESSAGES_SHOWN: usize = 100;

const BUFFER_BYTES: usize = 1 << 16;

static HAS_PRINTED_JSON: AtomicBool = AtomicBool::new(false);

/// Prints a line to standard error.
pub(super) fn remark(line: &str) {
    // There is nowhere left to report that standard error has failed.
    let _ = delivering(|| progress::suspended(|| writeln!(io::stderr(), "{line}")));
}

pub(super) fn complain(diagnostics: &[Diagnostic]) {
    diagnostics
        .iter()
        .take(MESSAGES_SHOWN)
        .for_each(|each| remark(each.spelled(flag).render().trim_end()));
    if diagnostics.len() > MESSAGES_SHOWN {
        remark(&format!("and {} more", diagnostics.len() - MESSAGES_SHOWN));
    }
}

/// Prints text to standard output.
pub(super) fn print(text: impl std::fmt::Display) -> Result<()> {
    if !restart::may_print() {
        return Ok(());
    }
    delivering(|| to_stdout(|out| write!(out, "{text}")))
}

/// Prints an object on one line.
pub(super) fn print_json(object: impl Into<serde_json::Value>) -> Result<()> {
    HAS_PRINTED_JSON.store(true, Ordering::Relaxed);
    print(format_args!("{}\n", object.into()))
}

/// Passes a result on. If it is an error and `json` is wanted, prints the object that stands for it,
/// unless the model has had its one object already.
pub(super) fn or_failure<T>(result: Result<T>, json: bool, model: &str) -> Result<T> {
    match &result {
        Err(error) if json && !HAS_PRINTED_JSON.load(Ordering::Relaxed) => {
            print_json(crate::report::json::failure(model, error)).and(result)
        }
        _ => result,
    }
}

/// A reader that closes the pipe has had enough, which is no error.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match progress::suspended(|| buffered(io::stdout().lock(), write)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(failure(error, "standard output"))
        }
        _ => Ok(()),
    }
}

/// Streams to a file, or to standard output if there is no path or it is `-`. A name that ends in
/// `.gz` is compressed.
///
/// The limits are polled as it goes. To fail with an [`Error`], `write` can wrap it in
/// [`io::Error::other`].
pub(super) fn write_to(
    path: Option<&Path>,
    limits: &Limits,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let polled = |out: &mut dyn Write| buffered(Polled { out, limits }, write);
    match path.filter(|&path| path != "-") {
        Some(path) => match is_gzip(path) {
            true => replace(path, |out| compressed(out, polled)),
            false => replace(path, polled),
        }
        .map_err(|error| failure(error, &path.to_string_lossy())),
        None => to_stdout(polled),
    }
}

/// Writes a finished text, even when a limit has been met.
pub(super) fn save(path: &Path, text: &str) -> Result<()> {
    delivering(|| write_to(Some(path), &Limits::default(), |out| out.write_all(text.as_bytes())))
}

/// Fails as writing the file would for want of a folder or of a right to it, and changes nothing.
pub(super) fn probe(path: &Path) -> Result<()> {
    let probed = match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if !metadata.is_file() => Ok(()),
        _ => draft_of(path).map(drop),
    };
    probed.map_err(|error| failure(error, &path.to_string_lossy()))
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The choice that a file's extension names, in any letter case and before any `.gz`.
pub(super) fn format_of<T: Copy>(path: &Path, formats: &[(&str, T)]) -> Result<T> {
    let inner = if is_gzip(path) { path.with_extension("") } else { path.to_owned() };
    let extension = inner.extension().unwrap_or_default();
    let format = formats.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
    format.map(|&(_, format)| format).ok_or_else(|| {
        let names: Vec<_> = formats.iter().map(|(name, _)| format!(".{name}")).collect();
        let message = format!("the name must end in one of {}", names.join(", "));
        Diagnostic::error(message).located(path.display()).into()
    })
}

fn buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    delivering(|| out.flush())
}

fn compressed(
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut encoder = GzEncoder::new(out, Compression::default());
    write(&mut encoder)?;
    delivering(|| encoder.try_finish())
}

/// A temporary file beside the one that it will replace, and the path of that.
fn draft_of(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    // Through a link, it is the file behind it that the user means.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    if !folder.is_dir() {
        return Err(io::Error::other(format!("there is no folder {}", folder.display())));
    }
    Ok((tempfile::Builder::new().make_in(folder, watchdog::draft)?, path))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced, and has nothing to lose.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write(&mut fs::OpenOptions::new().write(true).open(path)?);
    }
    let (mut draft, path) = draft_of(path)?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    write(draft.as_file_mut())?;
    delivering(|| draft.as_file().sync_data())?;
    draft.persist(path)?;
    Ok(())
}

fn failure(error: io::Error, name: &str) -> Error {
    error.downcast().unwrap_or_else(|error: io::Error| {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let full = matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge);
        let kind = if full { ErrorKind::Stopped(Stop::Disk) } else { ErrorKind::Input };
        Error::new(kind, Diagnostic::error(format!("cannot write: {error}")).located(name))
    })
}

struct Polled<'a> {
    out: &'a mut dyn Write,
    limits: &'a Limits,
}

impl Write for Polled<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.limits.check_time().map_err(|stop| io::Error::other(Error::from(stop)))?;
        // All at once, so that the last piece is not timed again after a wait for its reader.
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
