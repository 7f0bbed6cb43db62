//! Users' text as XML.

use std::fmt::{self, Write};

/// Shows a text as the content of an element or of a quoted attribute. A character that XML cannot
/// hold, even by reference, becomes U+FFFD.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        quick_xml::escape::escape(self.0).chars().try_for_each(|c| match c {
            '\t' | '\n' | '\r' => write!(f, "&#{};", u32::from(c)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}
