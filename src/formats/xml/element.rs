//! A small tree of XML.

use std::fmt;

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// An element. It has text and children only once [`super::Xml::tree`] has read them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    /// The name, then each attribute's name and value after a NUL, which XML cannot hold.
    pub(super) tag: String,
    pub(super) name_length: usize,
    /// Where the start tag begins.
    pub position: Position,
    /// The line on which the start tag ends, and so the text begins.
    pub text_line: u32,
    /// The text directly inside, with references replaced and lines ending in `\n`. It is not
    /// trimmed, but blanks that only lay out child elements are left out.
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The name without a namespace prefix.
    pub fn name(&self) -> &str {
        &self.tag[..self.name_length]
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut rest = &self.tag[self.name_length..];
        // The parts are too short for `split`, which sets up a vector search for each.
        let mut part = move || {
            let text = rest.get(1..)?;
            let length = text.bytes().position(|byte| byte == 0).unwrap_or(text.len());
            rest = &text[length..];
            Some(&text[..length])
        };
        std::iter::from_fn(move || part().zip(part()))
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes().find_map(|(key, value)| (key == name).then_some(value))
    }

    /// The first child of that name.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    pub fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }
}
