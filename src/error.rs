//! Why a job gave no result.

use std::{fmt, io};

use crate::diagnostic::Diagnostic;
use crate::limits::Stop;
use crate::setting::{Sentence, Spelling};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], which decides the program's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A model, a suite or an option is at fault.
    Input,
    /// A check failed, such as the consistency of an equivalence.
    Check,
    /// The answer is too large to write.
    TooLarge,
    /// A limit or a signal ended the job before it had anything to show.
    Stopped(Stop),
}

/// A failure, with every message that was found for it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The limit that it reports, if its kind is [`ErrorKind::Stopped`].
    pub fn stopped_by(&self) -> Option<Stop> {
        if let ErrorKind::Stopped(stop) = self.kind { Some(stop) } else { None }
    }

    /// This error with each option that it names written as a front end calls it.
    pub fn spelled(&self, spelling: Spelling) -> Self {
        let diagnostics = self.diagnostics.iter().map(|each| each.spelled(spelling)).collect();
        Self { kind: self.kind, diagnostics }
    }

    pub(crate) fn new(kind: ErrorKind, diagnostic: Diagnostic) -> Self {
        Self { kind, diagnostics: vec![diagnostic] }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    /// Each message, with its position. There is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The limit that this error reports. Any other error is passed on.
    pub(crate) fn into_stop(self) -> Result<Stop> {
        self.stopped_by().ok_or(self)
    }

    /// Adds a note to the last message.
    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        let last = self.diagnostics.pop().map(|last| last.note(note));
        self.diagnostics.extend(last);
        self
    }

    /// Adds a note that names options to the last message.
    pub(crate) fn advice(mut self, sentence: Sentence) -> Self {
        let last = self.diagnostics.pop().map(|last| last.advice(sentence));
        self.diagnostics.extend(last);
        self
    }

    /// Names `file` in each message that has no position of its own.
    pub(crate) fn or_in(mut self, file: &str) -> Self {
        self.diagnostics = self.diagnostics.into_iter().map(|each| each.or_in(file)).collect();
        self
    }

    /// Names `model` in every message, even in one about an option or another file.
    pub fn about(self, model: &str) -> Self {
        let mut error = self.or_in(model);
        for each in error.diagnostics.iter_mut().filter(|each| !each.is_in(model)) {
            each.notes.push(format!("for the model {model}"));
        }
        error
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(ErrorKind::Input, diagnostic)
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { kind: ErrorKind::Input, diagnostics }
    }
}

/// For a failure to write. An [`Error`] that travels in the `io::Error` comes out again, and a full
/// disk is [`Stop::Disk`].
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        error.downcast().unwrap_or_else(|error: io::Error| {
            let is_full = matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge);
            let kind = if is_full { ErrorKind::Stopped(Stop::Disk) } else { ErrorKind::Input };
            Self::new(kind, Diagnostic::error(format!("cannot write: {error}")))
        })
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::new(ErrorKind::Stopped(stop), Diagnostic::error(format!("stopped by {stop}")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for diagnostic in &self.diagnostics {
            write!(f, "{separator}{diagnostic}")?;
            separator = "\n";
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
