//! Messages about the user's input, each with the position that it speaks of.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::{files, term};

use crate::setting::{Sentence, Setting, Spelling};

/// An excerpt shows at most this many bytes on each side of the span's start, since generated
/// models put megabytes on one line.
const EXCERPT_REACH: usize = 240;

/// The bytes that a message keeps of a word, such as a name or a path, and of each of its lines.
const LONGEST_WORD: usize = 300;
const LONGEST_LINE: usize = 2100;

/// A piece of text that the user wrote: a whole file, one inscription in it, or an argument.
#[derive(Debug)]
pub(crate) struct Source {
    /// The file's name as typed, or the option that carried the text.
    pub file: Arc<str>,
    /// The option that carried the text, if one did.
    setting: Option<Setting>,
    /// What holds the text, when it is not the whole file: `page Top, guard of Send`.
    pub origin: Option<String>,
    /// The line of the file on which the text starts, counted from 1.
    pub first_line: usize,
    pub text: String,
}

impl Source {
    pub fn whole(file: impl Into<Arc<str>>, text: impl Into<String>) -> Arc<Self> {
        let (file, text) = (file.into(), text.into());
        Arc::new(Self { file, setting: None, origin: None, first_line: 1, text })
    }

    /// Text that was given as the value of an option.
    pub fn of_setting(setting: Setting, text: impl Into<String>) -> Arc<Self> {
        let (file, text) = (setting.to_string().into(), text.into());
        Arc::new(Self { file, setting: Some(setting), origin: None, first_line: 1, text })
    }

    pub fn embedded(
        file: impl Into<Arc<str>>,
        origin: impl Into<String>,
        first_line: usize,
        text: impl Into<String>,
    ) -> Arc<Self> {
        let (file, origin, text) = (file.into(), Some(abridged(origin.into())), text.into());
        Arc::new(Self { file, setting: None, origin, first_line, text })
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

    /// Other words for this text. Messages about them name its file or option, and its line.
    pub fn rewritten(&self, text: &str) -> Self {
        match &self.source.setting {
            Some(setting) => Source::of_setting(setting.clone(), text),
            None => Source::embedded(self.source.file.clone(), "as read", self.position().0, text),
        }
        .all()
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

/// Whether a [`Diagnostic`] ends the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// There is no result, or a check has failed.
    Error,
    /// The work goes on.
    Warning,
}

/// Where in a file a [`Diagnostic`] points.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The file's name as it was given, or the option that carried the text.
    pub file: Arc<str>,
    /// Counted from 1. `None` if the message is about the whole file.
    pub line: Option<usize>,
    /// In characters, counted from 1. `None` for text within XML, whose escapes shift it.
    pub column: Option<usize>,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.iter().chain(&self.column).try_for_each(|number| write!(f, ":{number}"))
    }
}

#[derive(Clone, Debug)]
enum Location {
    Nowhere,
    /// For streamed files, whose text is gone by the time the message is shown.
    Described(Box<Position>),
    Span(Span),
}

/// One error or warning. It displays as `file:line:column: message`, with its notes below.
///
/// ```
/// let error = occurra::Model::load("missing.pnml").unwrap_err();
/// let position = error.diagnostics()[0].position().unwrap();
/// assert_eq!((&*position.file, position.line), ("missing.pnml", None));
/// ```
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// Whether it is an error or a warning.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Causes, context and advice, a line each.
    pub notes: Vec<String>,
    location: Location,
    /// The lines that name options, kept so that [`Self::spelled`] can write them again.
    sentences: Box<[Sentence]>,
}

impl Diagnostic {
    /// An error with no position.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: abridged(message.into()),
            notes: Vec::new(),
            location: Location::Nowhere,
            sentences: Box::default(),
        }
    }

    /// A warning with no position.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// An error whose message names options.
    pub(crate) fn error_on(sentence: Sentence) -> Self {
        Self::error(sentence.to_string()).naming(sentence)
    }

    /// A warning whose message names options.
    pub(crate) fn warning_on(sentence: Sentence) -> Self {
        Self { severity: Severity::Warning, ..Self::error_on(sentence) }
    }

    /// Adds a note that names options.
    pub(crate) fn advice(self, sentence: Sentence) -> Self {
        self.note(sentence.to_string()).naming(sentence)
    }

    fn naming(self, sentence: Sentence) -> Self {
        Self { sentences: self.sentences.into_iter().chain([sentence]).collect(), ..self }
    }

    /// This message with each option that it names written as a front end calls it.
    pub fn spelled(&self, spelling: Spelling) -> Self {
        let mut spelled = self.clone();
        for sentence in std::mem::take(&mut spelled.sentences) {
            let own = sentence.to_string();
            let lines = std::iter::once(&mut spelled.message).chain(&mut spelled.notes);
            lines.filter(|line| **line == own).for_each(|line| *line = sentence.spelled(spelling));
        }
        if let Location::Span(span) = &mut spelled.location
            && let Some(setting) = &span.source.setting
        {
            span.source = Source::whole(spelling(setting), span.source.text.as_str());
        }
        spelled
    }

    /// Points at text, which is shown as an excerpt.
    pub(crate) fn at(self, span: Span) -> Self {
        let is_split = span.text().starts_with(is_accent);
        let placed = Self { location: Location::Span(span), ..self };
        if is_split { placed.note(SPLIT_ACCENT) } else { placed }
    }

    /// Names the file that the message is about.
    pub fn located(self, file: impl fmt::Display) -> Self {
        let position = Position { file: file.to_string().into(), line: None, column: None };
        Self { location: Location::Described(position.into()), ..self }
    }

    /// Names a position with no excerpt, such as `net.pnml:12:5`.
    pub(crate) fn at_line(self, file: &str, line: usize, column: Option<usize>) -> Self {
        let position = Position { file: file.into(), line: Some(line), column };
        Self { location: Location::Described(position.into()), ..self }
    }

    /// Where it points, if anywhere.
    pub fn position(&self) -> Option<Position> {
        match &self.location {
            Location::Nowhere => None,
            Location::Described(position) => Some(Position::clone(position)),
            Location::Span(span) => {
                let (line, column) = span.position();
                let column = span.source.origin.is_none().then_some(column);
                Some(Position { file: Arc::clone(&span.source.file), line: Some(line), column })
            }
        }
    }

    /// Names `file` unless the message has a position already.
    pub(crate) fn or_in(self, file: &str) -> Self {
        if matches!(self.location, Location::Nowhere) { self.located(file) } else { self }
    }

    pub(crate) fn is_in(&self, file: &str) -> bool {
        match &self.location {
            Location::Nowhere => false,
            Location::Described(position) => *position.file == *file,
            Location::Span(span) => *span.source.file == *file,
        }
    }

    /// Adds a note.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(abridged(note.into()));
        self
    }

    /// Adds "did you mean" if one of the `known` names is close to `name`.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match suggestion(name, known) {
            Some(note) => self.note(note),
            None => self,
        }
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        match &self.location {
            Location::Span(span) => Some(span),
            _ => None,
        }
    }

    pub(crate) fn is_error(&self) -> bool {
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

/// Bounds a line of a message, which may quote any amount of input. A long word or a long line
/// loses its middle, so "`xxx…xxx` is not declared" still says what is wrong.
pub(crate) fn abridged(line: String) -> String {
    if line.len() <= LONGEST_WORD {
        return line;
    }
    let words = line.split_inclusive(char::is_whitespace);
    let line: String = words.map(|word| without_middle(word, LONGEST_WORD)).collect();
    without_middle(&line, LONGEST_LINE).into_owned()
}

/// At most about `bytes` of the text: its start and its end, with `…` between them.
fn without_middle(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(bytes / 3 * 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - bytes / 3)..];
    format!("{head}…{tail}").into()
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
    fn a_long_quote_loses_its_middle() {
        for quoted in ["é".repeat(100_000), "é ".repeat(100_000)] {
            let line = format!("the name `{quoted}` is not declared");
            let error = Diagnostic::error(&line).note(&line);
            for shown in [&error.message, &error.notes[0]] {
                assert!(shown.starts_with("the name `é") && shown.ends_with("` is not declared"));
                assert!(shown.contains('…') && shown.len() < 2200, "{shown}");
            }
        }
    }

    #[test]
    fn embedded_text_names_what_holds_it() {
        let source = Source::embedded("net.cpn", "page Top, guard of Send", 40, "a\nb");
        let shown = Diagnostic::error("no").at(source.span(2..3)).render();
        assert!(shown.contains("net.cpn:41") && shown.contains("in page Top, guard of Send"));
    }
}
