//! A model: reading it, and checking it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LoadOptions, Options};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::{self, Document};
use crate::ml::distinct;
use crate::net::{Net, binding_errors};
use crate::reduce::Reduced;
use crate::report::Checked;
use crate::suite::Explored;

/// A Petri net, read and type-checked. Each command is a method of it. It is cheap to clone.
#[derive(Clone)]
pub struct Model {
    pub(super) net: Arc<Net>,
    /// The files that `use` has read, for the model or for what is compiled against it.
    pub(super) used_files: Arc<boxcar::Vec<PathBuf>>,
    /// The numbers of the transitions that a picture shows in grey.
    pub(super) shaded: Arc<[usize]>,
    /// Present in the model of an [`OccurrenceGraph`](super::OccurrenceGraph).
    pub(super) graph: Option<Arc<BuiltGraph>>,
}

/// A complete graph that later calls can use in place of a search.
pub(super) struct BuiltGraph {
    pub reduced: Reduced,
    pub explored: Arc<Explored>,
}

impl Model {
    pub(super) fn of(net: Arc<Net>) -> Self {
        Self { net, used_files: Arc::default(), shaded: Arc::default(), graph: None }
    }

    /// Reads a file in any of the formats, plain or gzip.
    ///
    /// ```
    /// let model = occurra::Model::load("datasets/database.pnml")?;
    /// assert_eq!(model.transitions().len(), 4);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// Reads a file and changes the model as it does.
    ///
    /// ```
    /// use occurra::{LoadOptions, Model, Options};
    ///
    /// let mut changes = LoadOptions::default();
    /// changes.values.push(("n".into(), "4".into()));
    /// let model = Model::load_with("datasets/database.cpnl", &changes)?;
    /// assert_eq!(model.explore(&Options::default())?.markings.to_string(), "109");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        Self::read(Document::file(path), options, &Options::default())
    }

    /// Reads the text of a model in any format. Messages and results call it `model`.
    ///
    /// ```
    /// let error = occurra::Model::parse("place A = 1;\ntransition t { in B; }").unwrap_err();
    /// let position = error.diagnostics()[0].position().unwrap();
    /// assert_eq!((position.line, position.column), (Some(2), Some(19)));
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(Document::text("model", text), &LoadOptions::default(), &Options::default())
    }

    /// Reads a file or a text, with changes, and within the limits of `options`. See [`Document`].
    pub fn read(
        document: impl Into<Document>,
        changes: &LoadOptions,
        options: &Options,
    ) -> Result<Self> {
        let document = document.into();
        let overrides = changes.overrides()?;
        options.run(|job| {
            let read = || formats::read(document.open()?, &overrides, job.limits);
            let net = job.telling_files(&overrides.used_files, read)?;
            let mut net = Arc::new(net);
            if let Some(warning) = super::counters::warning(&net, job.limits) {
                Arc::make_mut(&mut net).warnings.push(warning);
            }
            options.warn(&net.warnings)?;
            let (places, transitions) = (net.places.len(), net.transitions.len());
            job.stage("read", format_args!("{places} places, {transitions} transitions"))?;
            Ok(Self { used_files: Arc::clone(&overrides.used_files), ..Self::of(net) })
        })
    }

    /// The name of its file as it was given, which is the `model` of its results.
    pub fn file(&self) -> &str {
        &self.net.file
    }

    /// The name that the file gives the net. It may be empty.
    pub fn name(&self) -> &str {
        &self.net.name
    }

    /// What reading it warned of.
    ///
    /// ```
    /// let model = occurra::Model::parse("place A; transition t { in A; }")?;
    /// assert_eq!(model.warnings()[0].message, "the initial marking is empty");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.net.warnings
    }

    /// Checks that every variable can be given values and that its properties are well typed, and
    /// warns of what may go wrong in a run.
    ///
    /// ```
    /// use occurra::{Model, Options};
    ///
    /// let checked = Model::parse("place A = 1; transition t { out A; }")?.check(&Options::default())?;
    /// assert_eq!(checked.warnings[0].message, "nothing bounds the output of the transition `t`");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn check(&self, options: &Options) -> Result<Checked> {
        options.run(|_| {
            let warnings = self.net.check_warnings();
            options.warn(&warnings)?;
            let mut errors = binding_errors(&self.net);
            distinct(&mut errors);
            let net = &*self.net;
            if let Err(error) = crate::property::compile(net, &net.environment, &net.properties) {
                errors.extend_from_slice(error.diagnostics());
            }
            if errors.is_empty() {
                Ok(Checked::of(&self.net, warnings))
            } else {
                Err(errors.into())
            }
        })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("file", &self.net.file)
            .field("places", &self.net.places.len())
            .field("transitions", &self.net.transitions.len())
            .finish_non_exhaustive()
    }
}
