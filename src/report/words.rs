//! The phrases that reports share.

use std::borrow::Cow;
use std::fmt::Display;

use crate::limits::Stop;
use crate::net::{Net, TransitionId};

/// A list of names for a person is cut after this many.
const NAMES_SHOWN: usize = 12;

/// Users' text with its control characters spelled out, so that it stays on one line and cannot
/// command a terminal.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spelled = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spelled).collect::<String>().into()
}

/// Each line made [`printable`], and ended.
pub(super) fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("{}\n", printable(&line))).collect()
}

pub(crate) fn plural(count: u64) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// Such as `1 test` or `2 tests`.
pub(super) fn counted(count: impl Display + TryInto<u64>, noun: &str) -> String {
    let digits = count.to_string();
    format!("{digits} {noun}{}", plural(count.try_into().unwrap_or(0)))
}

/// Such as `9 tests, 57 steps`.
pub(super) fn suite_size(tests: u64, steps: u64) -> String {
    format!("{}, {}", counted(tests, "test"), counted(steps, "step"))
}

/// The line that ends the head of an incomplete result.
pub(super) fn incomplete(stopped_by: Option<Stop>) -> Option<String> {
    stopped_by.map(|stop| format!("INCOMPLETE: stopped by {stop}."))
}

/// The cell of the column `status`.
pub(super) fn status(stopped_by: Option<Stop>) -> String {
    stopped_by.map_or("complete".to_owned(), |stop| format!("incomplete: {}", stop.name()))
}

pub(crate) fn names(net: &Net, transitions: &[TransitionId]) -> Vec<String> {
    transitions.iter().map(|&id| net.transition(id).name.to_string()).collect()
}

/// The first few names, and how many more there are.
pub(crate) fn some_of(names: &[String]) -> String {
    match names.len() {
        0 => "none".to_owned(),
        1..=NAMES_SHOWN => names.join(", "),
        all => format!("{} and {} more", names[..NAMES_SHOWN].join(", "), all - NAMES_SHOWN),
    }
}
