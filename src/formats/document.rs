//! A file or a text that a caller gives to be read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Input;
use crate::error::Result;

/// Something to read: a model, a suite or a list of ports. A path converts into one.
///
/// ```
/// use occurra::{Document, LoadOptions, Model, Options};
///
/// let text = Document::text("lamp.cpnl", "place Off = 1; transition on { in Off; }");
/// let model = Model::read(text, &LoadOptions::default(), &Options::default())?;
/// assert_eq!(model.file(), "lamp.cpnl");
/// # Ok::<(), occurra::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    name: PathBuf,
    /// `None` for a file, which is read when it is needed.
    bytes: Option<Arc<[u8]>>,
}

impl Document {
    /// A file, plain or gzip. The path `-` is standard input.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { name: path.as_ref().to_owned(), bytes: None }
    }

    /// The contents of a file that need not exist. Messages and results call it `name`, and a
    /// model's `use` reads the files beside that.
    pub fn text(name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Self {
        Self { name: name.as_ref().to_owned(), bytes: Some(contents.as_ref().into()) }
    }

    pub(crate) fn open(&self) -> Result<Input<'_>> {
        match &self.bytes {
            Some(bytes) => Input::new(&self.name.to_string_lossy(), &**bytes),
            None => Input::open(&self.name),
        }
    }
}

impl<P: AsRef<Path>> From<P> for Document {
    fn from(path: P) -> Self {
        Self::file(path)
    }
}
