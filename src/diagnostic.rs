//! Messages about the user's input, each with the position that it speaks of.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::{files, term};

/// An excerpt shows at most this many bytes on each side of the span's start, since generated
/// models put megabytes on one line.
const EXCERPT_REACH: usize = 240;

/// A piece of text that the user wrote: a whole file, one inscription in it, or an argument.
#[derive(Debug)]
pub(crate) struct Source {
    /// The file's name as typed, or the option that carried the text.
    pub file: Arc<str>,
    /// What holds the text, when it is not the whole file: `page Top, guard of Send`.
    pub origin: Option<String>,
    /// The line of the file on which the text starts, counted from 1.
    pub first_line: usize,
    pub text: String,
}

impl Source {
    pub fn whole(file: impl Into<Arc<str>>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { file: file.into(), origin: None, first_line: 1, text: text.into() })
    }

    pub fn embedded(
        file: impl Into<Arc<str>>,
        origin: impl Into<String>,
        first_line: usize,
        text: impl Into<String>,
    ) -> Arc<Self> {
        let (file, origin, text) = (file.into(), Some(origin.into()), text.into());
        Arc::new(Self { file, origin, first_line, text })
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span { source: Arc::clone(self), range }
    }

    pub fn all(self: &Arc<Self>) -> Span {
        self.span(0..self.text.len())
    }
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The line in the file and the column in characters, both counted from 1.
    pub fn position(&self) -> (usize, usize) {
        let text = &self.source.text;
        let before = &text[..text.floor_char_boundary(self.range.start)];
        let line = self.source.first_line + before.matches('\n').count();
        (line, before.chars().rev().take_while(|&c| c != '\n').count() + 1)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.position();
        match &self.source.origin {
            Some(origin) => write!(f, "{}:{line} ({origin})", self.source.file),
            None => write!(f, "{}:{line}:{column}", self.source.file),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
enum Location {
    Nowhere,
    /// For streamed files, whose text is gone by the time the message is shown.
    Described(String),
    Span(Span),
}

/// One error or warning.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub notes: Vec<String>,
    location: Location,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let (message, location) = (message.into(), Location::Nowhere);
        Self { severity: Severity::Error, message, notes: Vec::new(), location }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Points at text, which is shown as an excerpt.
    pub fn at(self, span: Span) -> Self {
        let is_split = span.text().starts_with(is_accent);
        let placed = Self { location: Location::Span(span), ..self };
        if is_split { placed.note(SPLIT_ACCENT) } else { placed }
    }

    /// Names a position with no excerpt, such as `net.pnml:12:5` or just the file.
    pub fn located(self, position: impl fmt::Display) -> Self {
        Self { location: Location::Described(position.to_string()), ..self }
    }

    /// Names `file` unless the message has a position already.
    pub fn or_in(self, file: &str) -> Self {
        if matches!(self.location, Location::Nowhere) { self.located(file) } else { self }
    }

    pub fn is_in(&self, file: &str) -> bool {
        match &self.location {
            Location::Nowhere => false,
            Location::Described(position) => (position.strip_prefix(file))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', ' '])),
            Location::Span(span) => *span.source.file == *file,
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds "did you mean" if one of the `known` names is close to `name`.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match suggestion(name, known) {
            Some(note) => self.note(note),
            None => self,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        match &self.location {
            Location::Span(span) => Some(span),
            _ => None,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message as a compiler would print it, with an excerpt where there is text to show.
    pub fn render(&self) -> String {
        let label = if self.is_error() { "error" } else { "warning" };
        let excerpt = self.span().and_then(|span| self.with_excerpt(span).ok());
        excerpt.unwrap_or_else(|| format!("{label}: {self}\n"))
    }

    fn with_excerpt(&self, span: &Span) -> Result<String, files::Error> {
        let (excerpt, range) = Excerpt::around(span);
        let message = match self.severity {
            Severity::Error => codespan::Diagnostic::error(),
            Severity::Warning => codespan::Diagnostic::warning(),
        };
        let origin = span.source.origin.iter().map(|origin| format!("in {origin}"));
        let message = message
            .with_message(&self.message)
            .with_label(codespan::Label::primary((), range))
            .with_notes(origin.chain(self.notes.iter().cloned()).collect());
        term::emit_into_string(&term::Config::default(), &excerpt, &message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Location::Nowhere => {}
            Location::Described(position) => write!(f, "{position}: ")?,
            Location::Span(span) => write!(f, "{span}: ")?,
        }
        f.write_str(&self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

/// The known name that `name` is most likely a misspelling of, whatever their order.
fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance takes quadratic time.
    let (reach, folded) = (name.len().div_ceil(3).min(4), name.to_lowercase());
    let near = |other: &&str| name.len() <= 100 && other.len().abs_diff(name.len()) <= reach;
    let distance = |other: &'a str| (strsim::osa_distance(&folded, &other.to_lowercase()), other);
    let (distance, best) = known.into_iter().filter(near).map(distance).min()?;
    (distance <= reach && distance < name.len()).then_some(best)
}

/// "Did you mean", if a known name is near.
pub(crate) fn suggestion<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let meant = closest(name, known).filter(|&meant| meant != name)?;
    Some(match name.contains(is_accent) == meant.contains(is_accent) {
        true => format!("did you mean `{meant}`?"),
        false => format!("did you mean `{meant}`? In one of the two, {SPLIT_ACCENT}"),
    })
}

/// Such text looks right, so the cause has to be named.
const SPLIT_ACCENT: &str = "an accent is stored apart from its letter: save it as Unicode NFC";

fn is_accent(character: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&character)
}

/// The text near a span, which remembers where in the file it was cut from.
struct Excerpt<'a> {
    file: files::SimpleFile<&'a str, &'a str>,
    first_line: usize,
    first_column: usize,
}

impl<'a> Excerpt<'a> {
    /// Returns the excerpt and the span's range in it.
    fn around(span: &'a Span) -> (Self, Range<usize>) {
        let text = &span.source.text;
        let start = text.floor_char_boundary(span.range.start);
        let from = text.floor_char_boundary(start.saturating_sub(EXCERPT_REACH));
        let to = text.ceil_char_boundary(start.saturating_add(EXCERPT_REACH));
        let end = text.floor_char_boundary(span.range.end).clamp(start, to);
        let (first_line, first_column) = span.source.span(from..to).position();
        let file = files::SimpleFile::new(&*span.source.file, &text[from..to]);
        (Self { file, first_line, first_column }, start - from..end - from)
    }
}

impl<'a> files::Files<'a> for Excerpt<'a> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(self.file.name())
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(self.file.source())
    }

    fn line_index(&'a self, (): (), byte: usize) -> Result<usize, files::Error> {
        self.file.line_index((), byte)
    }

    fn line_range(&'a self, (): (), line: usize) -> Result<Range<usize>, files::Error> {
        self.file.line_range((), line)
    }

    fn line_number(&'a self, (): (), line: usize) -> Result<usize, files::Error> {
        Ok(self.first_line + line)
    }

    fn column_number(&'a self, (): (), line: usize, byte: usize) -> Result<usize, files::Error> {
        let cut = if line == 0 { self.first_column - 1 } else { 0 };
        Ok(cut + self.file.column_number((), line, byte)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_the_position_in_the_file() {
        let text = format!("one\n{}é bad", "x".repeat(1000));
        let source = Source::whole("net.cpnl", text.as_str());
        let error = Diagnostic::error("no").at(source.span(text.len() - 3..text.len()));
        assert_eq!(error.to_string(), "net.cpnl:2:1003: no");
        let shown = error.render();
        assert!(shown.contains("net.cpnl:2:1003") && shown.len() < 700, "{shown}");
    }

    #[test]
    fn embedded_text_names_what_holds_it() {
        let source = Source::embedded("net.cpn", "page Top, guard of Send", 40, "a\nb");
        let shown = Diagnostic::error("no").at(source.span(2..3)).render();
        assert!(shown.contains("net.cpn:41") && shown.contains("in page Top, guard of Send"));
    }
}
