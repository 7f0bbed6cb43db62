//! Open components: their unfoldings, and the distributed tests that are derived from those.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::job::Job;
use super::{Model, Options};
use crate::error::{Error, Result};
use crate::formats::Document;
use crate::limits::Stop;
use crate::net::{Direction, Net};
use crate::report::{Derivation, Prefix};
use crate::unfold::{Budget, Component, Opening};

/// What makes a model an [`OpenComponent`], besides the ports that it declares itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Interface {
    /// Nets to compose it with, on the ports that they share.
    pub with: Vec<Model>,
    /// Lines such as `input A, B at user;`, which make places ports.
    pub ports: Option<Document>,
    /// The name of a place to make an input, and that of its PCO.
    pub inputs: Vec<(String, String)>,
    /// The name of a place to make an output, and that of its PCO.
    pub outputs: Vec<(String, String)>,
}

/// How far a net is unfolded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnfoldOptions {
    /// Stops when there are more events than this. Without it, an unbounded net is an error.
    pub max_events: Option<usize>,
    /// Keeps the prefix as a net, for [`Prefix::occurrence_net`].
    pub keep_net: bool,
}

/// What to derive tests for. The default is to cover every transition.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeriveOptions {
    /// The file of a test purpose.
    pub purpose: Option<PathBuf>,
    /// A test purpose that may be a text. It is used in place of `purpose`.
    pub purpose_document: Option<Document>,
    /// Gives up a search when its unfolding has more events than this. The default is 100,000, or
    /// fewer where they take much work.
    pub max_events: Option<usize>,
}

/// A net whose ports are messages at points of control and observation (PCOs), ready for unfolding.
/// Reductions do not apply to it. It is cheap to clone.
#[derive(Clone)]
pub struct OpenComponent {
    pub(super) component: Arc<Component>,
}

impl Model {
    /// Composes the model with others, and makes places ports.
    ///
    /// ```
    /// use occurra::{DeriveOptions, Interface, Model, Options};
    ///
    /// let model = Model::parse("place Ask, Say; transition echo { in Ask; out Say; }")?;
    /// let mut interface = Interface::default();
    /// interface.inputs.push(("Ask".into(), "user".into()));
    /// interface.outputs.push(("Say".into(), "user".into()));
    /// let echo = model.component(&interface, &Options::default())?;
    /// let derived = echo.derive(&DeriveOptions::default(), &Options::default())?;
    /// assert_eq!(derived.tests[0].testers[0].actions, ["send Ask", "receive Say"]);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn component(&self, interface: &Interface, options: &Options) -> Result<OpenComponent> {
        options.run(|job| self.component_in(job, interface))
    }

    fn component_in(&self, job: &Job<'_>, interface: &Interface) -> Result<OpenComponent> {
        let mut openings = match &interface.ports {
            Some(document) => Opening::parse(&document.open()?.into_text()?)?,
            None => Vec::new(),
        };
        for (option, direction, ports) in [
            ("inputs", Direction::Input, &interface.inputs),
            ("outputs", Direction::Output, &interface.outputs),
        ] {
            let named =
                ports.iter().map(|(place, pco)| Opening::named(option, place, direction, pco));
            openings.extend(named);
        }
        let component = if openings.is_empty() && interface.with.is_empty() {
            Component::new(Arc::clone(&self.net), job.limits)
        } else {
            let models = std::iter::once(self).chain(&interface.with);
            let nets = models.map(|model| Net::clone(&model.net)).collect();
            Component::compose(nets, &openings, job.limits)
        };
        Ok(OpenComponent { component: Arc::new(component?) })
    }

    /// Builds a complete finite prefix of the net's unfolding. Reductions do not apply.
    ///
    /// ```
    /// use occurra::{Model, Options, UnfoldOptions};
    ///
    /// let model = Model::load("datasets/database.cpnl")?;
    /// let prefix = model.unfold(&UnfoldOptions::default(), &Options::default())?;
    /// assert_eq!((prefix.events, prefix.cutoffs.len()), (18, 3));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn unfold(&self, how: &UnfoldOptions, options: &Options) -> Result<Prefix> {
        options.run(|job| self.component_in(job, &Interface::default())?.unfold_in(job, how))
    }

    /// Derives concurrent testers for a net with inputs and outputs. Reductions do not apply.
    ///
    /// ```
    /// use occurra::{DeriveOptions, Model, Options};
    ///
    /// let mut wanted = DeriveOptions::default();
    /// wanted.purpose = Some("datasets/relay-connect.cpnl".into());
    /// let derived = Model::load("datasets/relay.cpnl")?.derive(&wanted, &Options::default())?;
    /// assert_eq!(derived.tests[0].testers[1].actions, ["receive CR", "send CC"]);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn derive(&self, wanted: &DeriveOptions, options: &Options) -> Result<Derivation> {
        options.run(|job| self.component_in(job, &Interface::default())?.derive_in(job, wanted))
    }
}

impl OpenComponent {
    /// As [`Model::unfold`].
    ///
    /// ```
    /// use occurra::{Interface, Model, Options, UnfoldOptions};
    ///
    /// let options = Options::default();
    /// let relay = Model::load("datasets/relay.cpnl")?.component(&Interface::default(), &options)?;
    /// assert!(relay.unfold(&UnfoldOptions::default(), &options)?.events > 0);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn unfold(&self, how: &UnfoldOptions, options: &Options) -> Result<Prefix> {
        options.run(|job| self.unfold_in(job, how))
    }

    fn unfold_in(&self, job: &Job<'_>, how: &UnfoldOptions) -> Result<Prefix> {
        let unfolding = self.component.unfold(how.max_events, job.limits)?;
        let mut prefix = Prefix::of(self.component.net(), &unfolding);
        // The start of an unfolding is worth having if the caller asked for just so much.
        if how.keep_net && matches!(prefix.stopped_by, None | Some(Stop::MaxEvents)) {
            prefix.net = Some(Arc::new(unfolding.to_net()));
        }
        Ok(prefix)
    }

    /// As [`Model::derive`]. [`Model::component`] has an example.
    pub fn derive(&self, wanted: &DeriveOptions, options: &Options) -> Result<Derivation> {
        options.run(|job| self.derive_in(job, wanted))
    }

    fn derive_in(&self, job: &Job<'_>, wanted: &DeriveOptions) -> Result<Derivation> {
        let purpose =
            wanted.purpose_document.clone().or(wanted.purpose.as_ref().map(Document::file));
        let purpose = purpose.map(|document| document.open()?.into_text()).transpose()?;
        let budget = Budget::of(wanted.max_events);
        let derived = self.component.derive(purpose.as_ref(), budget, job.limits)?;
        Ok(Derivation::of(self.component.net(), derived))
    }

    /// This component and the testers of one test that it has derived, as one closed net.
    ///
    /// ```
    /// use occurra::{DeriveOptions, Interface, Model, Options};
    ///
    /// let options = Options::default();
    /// let relay = Model::load("datasets/relay.cpnl")?.component(&Interface::default(), &options)?;
    /// let system = relay.test_system(&relay.derive(&DeriveOptions::default(), &options)?, 0, &options)?;
    /// assert!(system.places().iter().all(|place| place.port.is_none()));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn test_system(
        &self,
        derived: &Derivation,
        test: usize,
        options: &Options,
    ) -> Result<Model> {
        let missing = || Error::input(format!("the derivation has no test {test}"));
        let test = derived.executable.get(test).ok_or_else(missing)?;
        self.component.check_tests(std::slice::from_ref(test), &self.component.net().file)?;
        options.run(|job| Ok(Model::of(Arc::new(self.component.test_system(test, job.limits)?))))
    }
}

impl Prefix {
    /// The prefix as a net, whose picture shows the cut-offs in grey. It is there if
    /// [`UnfoldOptions::keep_net`] was set, and no limit but `max_events` was met.
    ///
    /// ```
    /// use occurra::{Model, Options, UnfoldOptions};
    ///
    /// let mut how = UnfoldOptions::default();
    /// how.keep_net = true;
    /// let prefix = Model::load("datasets/database.cpnl")?.unfold(&how, &Options::default())?;
    /// assert_eq!(prefix.occurrence_net().unwrap().transitions().len(), 18);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn occurrence_net(&self) -> Option<Model> {
        Some(Model { shaded: self.cutoffs[..].into(), ..Model::of(self.net.clone()?) })
    }
}

impl fmt::Debug for OpenComponent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenComponent")
            .field("file", &self.component.net().file)
            .finish_non_exhaustive()
    }
}
