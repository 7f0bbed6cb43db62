//! Writing to the standard streams, and to files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use occurra::{Diagnostic, Error, Report};
use tempfile::NamedTempFile;

use super::options::flag;
use super::watchdog::{self, delivering};
use super::{Result, progress, restart, ulimit};

/// A model can have an error in every arc, and the first ones tell what is wrong.
const MESSAGES_SHOWN: usize = 100;

const BUFFER_BYTES: usize = 1 << 16;

static HAS_PRINTED_JSON: AtomicBool = AtomicBool::new(false);

static IS_MUTE: AtomicBool = AtomicBool::new(false);

/// From now on no result is written, since another process of the search writes it.
pub(super) fn mute() {
    IS_MUTE.store(true, Ordering::Relaxed);
}

/// What a call of the library writes to.
pub(super) type Stream<'a> = &'a mut (dyn Write + Send);

/// Prints a line to standard error.
pub(super) fn remark(line: &str) {
    // There is nowhere left to report that standard error has failed.
    let _ = delivering(|| progress::suspended(|| writeln!(io::stderr(), "{line}")));
}

pub(super) fn complain(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics.iter().take(MESSAGES_SHOWN) {
        remark(diagnostic.spelled(flag).render().trim_end());
    }
    if diagnostics.len() > MESSAGES_SHOWN {
        remark(&format!("and {} more", diagnostics.len() - MESSAGES_SHOWN));
    }
}

/// Prints text to standard output.
pub(super) fn print(text: impl AsRef<str>) -> Result<()> {
    if restart::may_print() { save("-".as_ref(), text.as_ref()) } else { Ok(()) }
}

/// Prints an object on one line.
pub(super) fn print_json(object: &str) -> Result<()> {
    HAS_PRINTED_JSON.store(true, Ordering::Relaxed);
    print(format!("{object}\n"))
}

/// Prints a result for a script or for a person.
pub(super) fn show(report: &impl Report, json: bool) -> Result<()> {
    ulimit::explain(report.stopped_by());
    if json { print_json(&report.json()) } else { print(report.text(flag)) }
}

/// Passes a result on. If it is an error and `json` is wanted, prints the object that stands for it,
/// unless the model has had its one object already.
pub(super) fn or_failure<T>(result: Result<T>, json: bool, model: &str) -> Result<T> {
    match &result {
        Err(error) if json && !HAS_PRINTED_JSON.load(Ordering::Relaxed) => {
            print_json(&error.spelled(flag).json(model)).and(result)
        }
        _ => result,
    }
}

/// Streams to a file, or to standard output if there is no path or it is `-`. A name that ends in
/// `.gz` is compressed. `write` must flush at its end, as the library's calls do.
///
/// Gives `None` if the reader has closed standard output: it has had enough, which is no error.
pub(super) fn write_to<T>(
    path: Option<&Path>,
    write: impl FnOnce(Stream<'_>) -> Result<T>,
) -> Result<Option<T>> {
    if IS_MUTE.load(Ordering::Relaxed) {
        return write(&mut io::sink()).map(Some);
    }
    let path = path.filter(|&path| path != "-");
    let mut target = Target { path, file: None, failure: None };
    let written = if path.is_some_and(is_gzip) {
        let mut encoder = GzEncoder::new(&mut target, Compression::default());
        let written = write(&mut Buffered::new(&mut encoder));
        written.and_then(|done| Ok(delivering(|| encoder.try_finish()).map(|()| done)?))
    } else {
        write(&mut Buffered::new(&mut target))
    };
    let name = path.map_or("standard output".into(), Path::to_string_lossy);
    match (written, target.failure.take()) {
        (Ok(done), _) => target.finish().map(|()| Some(done)).map_err(|it| failure(it, &name)),
        (_, Some(cause)) if path.is_none() && cause.kind() == io::ErrorKind::BrokenPipe => Ok(None),
        (_, Some(cause)) => Err(failure(cause, &name)),
        (Err(error), None) => Err(error),
    }
}

/// Writes a finished text, even when a limit has been met.
pub(super) fn save(path: &Path, text: &str) -> Result<()> {
    let write = |out: Stream<'_>| Ok(out.write_all(text.as_bytes()).and_then(|()| out.flush())?);
    delivering(|| write_to(Some(path), write)).map(drop)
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

fn failure(error: io::Error, name: &str) -> Error {
    Error::from(error).about(name)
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

/// A buffer whose flush may wait for its reader, since all is finished by then.
struct Buffered<W: Write>(BufWriter<W>);

impl<W: Write> Buffered<W> {
    fn new(out: W) -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, out))
    }
}

impl<W: Write> Write for Buffered<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        delivering(|| self.0.flush())
    }
}

/// Standard output, or a file that is opened only when the first bytes come, so that a long search
/// leaves no temporary file if it is killed.
struct Target<'a> {
    path: Option<&'a Path>,
    file: Option<Opened>,
    /// The first error of a write. The library hands on only a copy.
    failure: Option<io::Error>,
}

enum Opened {
    /// A device or a pipe, which cannot be replaced and has nothing to lose.
    Special(File),
    /// A temporary file, and the path that it will take.
    Draft(NamedTempFile, PathBuf),
}

impl Opened {
    fn new(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return fs::OpenOptions::new().write(true).open(path).map(Self::Special);
        }
        let (draft, path) = draft_of(path)?;
        existing.iter().try_for_each(|old| draft.as_file().set_permissions(old.permissions()))?;
        Ok(Self::Draft(draft, path))
    }
}

impl Target<'_> {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(path) = self.path else {
            let mut out = io::stdout();
            return progress::suspended(|| out.write_all(bytes).and_then(|()| out.flush()));
        };
        let opened = self.file.take().map_or_else(|| Opened::new(path), Ok)?;
        match self.file.insert(opened) {
            Opened::Special(file) => file.write_all(bytes),
            Opened::Draft(draft, _) => draft.as_file_mut().write_all(bytes),
        }
    }

    /// Puts the file in its place, even if it is empty.
    fn finish(mut self) -> io::Result<()> {
        if self.path.is_some() {
            self.send(&[])?;
        }
        if let Some(Opened::Draft(draft, path)) = self.file {
            delivering(|| draft.as_file().sync_data())?;
            draft.persist(path)?;
        }
        Ok(())
    }
}

impl Write for Target<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(bytes).map(|()| bytes.len()).map_err(|cause| {
            let copy = cause.kind().into();
            self.failure.get_or_insert(cause);
            copy
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
