//! PNML (ISO/IEC 15909-2): place/transition nets, symmetric nets, and editors' dialects of both.
//!
//! What the labels say decides how a net is read, since editors fill in its `type` freely. The
//! type only tells editors apart where they spell alike and mean otherwise. A place/transition net
//! is read without any ML. The sorts and terms of a symmetric net are
//! translated to CPN ML, which is then compiled like that of any other coloured net.

mod build;
mod dialect;
mod document;
mod draft;
mod finals;
mod labels;
mod names;
mod symmetric;
#[cfg(test)]
mod tests;
mod xor;

use dialect::Reading;

use super::xml::{Element, Position, Xml, error_at};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::ml::Environment;
use crate::net::Net;
use crate::setting::Sentence;

/// Reads the file whose root, `<pnml>`, has just been entered.
pub(super) fn read(
    mut xml: Xml<'_>,
    root: &Element,
    environment: Environment,
    ignores_time: bool,
    limits: &Limits,
) -> Result<Net> {
    let document = document::read(&mut xml, root, Reading::new(ignores_time), limits)?;
    build::net(document, xml.file(), environment, limits)
}

/// What is wrong at a position of the file.
#[derive(Debug)]
struct Fault {
    position: Position,
    message: String,
    /// The file would open if its time were ignored.
    is_about_time: bool,
}

impl Fault {
    fn at(element: &Element, message: impl Into<String>) -> Self {
        Self { position: element.position, message: message.into(), is_about_time: false }
    }

    fn in_file(self, file: &str) -> Error {
        let error = error_at(file, self.position, self.message);
        match self.is_about_time {
            true => {
                let template = "`{}` reads the net without its delays";
                error.advice(Sentence::new(template, [("time", "ignore")])).into()
            }
            false => error.into(),
        }
    }
}
