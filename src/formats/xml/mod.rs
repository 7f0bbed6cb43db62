//! Reads XML as a stream of elements, with their positions.
//!
//! After [`Xml::root`] or [`Xml::child`] has given an element, the reader is inside it. The caller
//! leaves it in one of three ways: [`Xml::skip`], [`Xml::tree`], or `child` until that gives
//! `None`.
//!
//! A document type declaration is passed over: nothing that it names is loaded, and none of its
//! entities is expanded. Nesting is limited, so code may recurse over an [`Element`].

mod element;
mod escaped;
#[cfg(test)]
mod tests;
mod tracked;

use std::sync::Arc;

pub(crate) use element::{Element, Position};
pub(crate) use escaped::Escaped;
use quick_xml::events::{BytesDecl, BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};
use tracked::Tracked;

use super::Input;
use crate::diagnostic::{Diagnostic, Severity};
use crate::error::{Error, Result};
use crate::limits::{Limits, Pacer};

/// The deepest nesting of elements.
const MAX_DEPTH: usize = 2000;

/// The most attributes of an element. The check for repeated ones is quadratic in this.
const MAX_ATTRIBUTES: usize = 256;

pub(crate) struct Xml<'a> {
    file: Arc<str>,
    reader: Reader<Tracked<'a>>,
    buffer: Vec<u8>,
    depth: usize,
    /// The current element was written `<a/>`.
    empty: bool,
    /// Nothing but blanks has been read, so a declaration may still name the encoding.
    fresh: bool,
    pacer: Pacer<'a>,
}

/// An error at a position in a file.
pub(crate) fn error_at(file: &str, position: Position, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(message).at_line(file, position.line as usize, Some(position.column as usize))
}

/// A warning at a position in a file.
pub(crate) fn warning_at(file: &str, position: Position, message: impl Into<String>) -> Diagnostic {
    let mut warning = error_at(file, position, message);
    warning.severity = Severity::Warning;
    warning
}

impl<'a> Xml<'a> {
    pub fn new(input: Input<'a>, limits: &'a Limits) -> Self {
        Self {
            file: input.file,
            reader: Reader::from_reader(Tracked::new(input.bytes)),
            buffer: Vec::new(),
            depth: 0,
            empty: false,
            fresh: true,
            pacer: limits.pacer(),
        }
    }

    pub fn file(&self) -> &Arc<str> {
        &self.file
    }

    pub fn error(&self, position: Position, message: impl Into<String>) -> Error {
        error_at(&self.file, position, message).into()
    }

    /// Enters the document's element.
    pub fn root(&mut self) -> Result<Element> {
        self.child()?.ok_or_else(|| Error::input("the file holds no XML element").or_in(&self.file))
    }

    /// Checks that nothing follows the document's element, which must have been left.
    pub fn finish(&mut self) -> Result<()> {
        match self.child()? {
            Some(extra) => Err(self.error(extra.position, "malformed XML: a second root element")),
            None => Ok(()),
        }
    }

    /// Enters the next child of the current element, or leaves the current element.
    pub fn child(&mut self) -> Result<Option<Element>> {
        self.advance(None, true)
    }

    /// Leaves the current element, passing over what remains of it.
    pub fn skip(&mut self) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth.max(1) {
            self.advance(None, false)?;
        }
        Ok(())
    }

    /// Reads the content of the element just entered, and leaves it. Descendants with a name in
    /// `omitted` are passed over.
    pub fn tree(&mut self, mut element: Element, omitted: &[&str]) -> Result<Element> {
        while let Some(child) = self.advance(Some(&mut element.text), true)? {
            if element.text.trim_ascii_start().is_empty() {
                element.text.clear();
            }
            if omitted.contains(&child.name()) {
                self.skip()?;
            } else {
                element.children.push(self.tree(child, omitted)?);
            }
        }
        if !element.children.is_empty() && element.text.trim_ascii_start().is_empty() {
            element.text = String::new();
        }
        Ok(element)
    }

    /// Reads up to the next tag, and appends the text before it to `text`. A start tag gives its
    /// element, whose name and attributes are read only if it is `wanted`. An end tag gives `None`.
    fn advance(&mut self, mut text: Option<&mut String>, wanted: bool) -> Result<Option<Element>> {
        if std::mem::take(&mut self.empty) {
            self.depth -= 1;
            return Ok(None);
        }
        loop {
            let position = self.reader.get_ref().position;
            let fail = |message: String| Error::from(error_at(&self.file, position, message));
            let event_bytes = std::mem::take(&mut self.reader.get_mut().event_bytes);
            self.pacer.spend(1 + event_bytes as u64 / 64)?;
            self.buffer.clear();
            let event = match self.reader.read_event_into(&mut self.buffer) {
                Ok(event) => event,
                Err(cause) => return Err(fail(explain(&cause, self.reader.get_ref()))),
            };
            let fresh = std::mem::take(&mut self.fresh);
            let content = match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    self.empty = matches!(event, Event::Empty(_));
                    self.depth += 1;
                    if self.depth > MAX_DEPTH {
                        return Err(fail(format!("elements nest more than {MAX_DEPTH} deep")));
                    }
                    let element = if wanted { element(tag) } else { Ok(Element::default()) };
                    let text_line = self.reader.get_ref().position.line;
                    return Ok(Some(Element { position, text_line, ..element.map_err(fail)? }));
                }
                Event::End(_) => {
                    self.depth -= 1;
                    return Ok(None);
                }
                Event::Eof if self.depth == 0 => return Ok(None),
                Event::Eof => {
                    return Err(fail("malformed XML: the file ends inside an element".into()));
                }
                Event::Decl(declaration) if fresh => {
                    if let Some(encoding) = declared_encoding(declaration).map_err(fail)? {
                        self.reader.get_mut().decoder.set_encoding(encoding);
                    }
                    continue;
                }
                Event::Text(blank) if fresh => {
                    self.fresh = blank.trim_ascii_start().is_empty();
                    continue;
                }
                Event::Text(content) if text.is_some() => content.xml10_content(),
                Event::CData(content) if text.is_some() => content.xml10_content(),
                Event::GeneralRef(name) => resolve(name).map_err(fail)?.into(),
                _ => continue,
            };
            if let Some(text) = &mut text {
                text.push_str(&content);
            }
        }
    }
}

fn element(start: &BytesStart<'_>) -> Result<Element, String> {
    if start.contains('\0') {
        return Err("malformed XML: a tag holds a NUL character".into());
    }
    let mut tag = String::with_capacity(start.len());
    tag.push_str(start.local_name().into_inner());
    let name_length = tag.len();
    for (index, attribute) in start.attributes().enumerate() {
        if index == MAX_ATTRIBUTES {
            return Err(format!("an element has more than {MAX_ATTRIBUTES} attributes"));
        }
        let attribute = attribute.map_err(|cause| format!("malformed XML in a tag: {cause}"))?;
        let value =
            attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|cause| match cause {
                quick_xml::Error::Escape(escape::EscapeError::UnrecognizedEntity(_, name)) => {
                    unknown_entity(&name)
                }
                cause => format!("malformed XML in a tag: {}", innermost(&cause)),
            })?;
        tag.extend(["\0", attribute.key.into_inner(), "\0", &value]);
    }
    Ok(Element { tag, name_length, ..Element::default() })
}

/// The encoding that the declaration names, if the decoder must switch to it. It never switches to
/// UTF-16: either the first bytes have shown that already, or the declaration is wrong, since it
/// could be read as ASCII.
fn declared_encoding(
    declaration: &BytesDecl<'_>,
) -> Result<Option<&'static encoding_rs::Encoding>, String> {
    // The decoder can switch only up to the first `>`.
    if declaration.contains('>') {
        return Err("malformed XML declaration".into());
    }
    match (declaration.encoder(), declaration.encoding()) {
        (None, Some(Ok(label))) => Err(format!("unknown encoding `{label}`")),
        (encoding, _) => Ok(encoding.filter(|encoding| encoding.is_ascii_compatible())),
    }
}

fn resolve(reference: &BytesRef<'_>) -> Result<String, String> {
    let malformed = |cause| format!("malformed XML: {}", innermost(&cause));
    match reference.resolve_char_ref().map_err(malformed)? {
        Some(character) => Ok(character.into()),
        None => escape::resolve_xml_entity(reference)
            .map(String::from)
            .ok_or_else(|| unknown_entity(reference)),
    }
}

fn unknown_entity(name: &str) -> String {
    format!("the entity `&{name};` is not one of XML's own, and no other is ever expanded")
}

fn explain(cause: &quick_xml::Error, text: &Tracked<'_>) -> String {
    match cause {
        quick_xml::Error::Encoding(_) => format!(
            "bytes soon after this are not valid {}; name the file's encoding in its XML \
             declaration, or save it as UTF-8",
            text.decoder.encoding().name()
        ),
        quick_xml::Error::Io(cause) => format!("cannot read the file: {cause}"),
        cause => format!("malformed XML: {}", innermost(cause)),
    }
}

/// The parser's own message gives only the class of an error, and its source the rest.
fn innermost(error: &quick_xml::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}
