//! Checking properties, and writing their traces as tests.

use std::io::{self, Write};
use std::sync::Arc;

use super::job::Job;
use super::{Model, Options};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::{Error, Result};
use crate::formats::Document;
use crate::net::{PropertyKind, PropertyText};
use crate::property::{self, Property};
use crate::report::Verification;
use crate::report::picture::Picture;
use crate::report::suite::SuiteWriter;
use crate::suite::{Player, SuiteOutput};

/// The properties that [`Model::verify`] is to check, in order. With none, it checks those that the
/// model declares.
#[derive(Clone, Debug, Default)]
pub struct Properties(Vec<Given>);

#[derive(Clone, Debug)]
enum Given {
    Text { name: String, kind: PropertyKind, text: String },
    File(Document),
}

impl Properties {
    /// Adds a property in the model's own terms. Its name is its kind and its text, as in
    /// `bound size Sent`, or for a standard property its text alone.
    pub fn with(self, kind: PropertyKind, text: &str) -> Self {
        let name = match kind {
            PropertyKind::Standard => text.trim().to_owned(),
            _ => format!("{} {}", kind.name(), text.trim()),
        };
        self.with_named(name, kind, text)
    }

    /// Adds a property under a name.
    pub fn with_named(mut self, name: impl Into<String>, kind: PropertyKind, text: &str) -> Self {
        self.0.push(Given::Text { name: name.into(), kind, text: text.to_owned() });
        self
    }

    /// Adds all the properties of a `.cpnl` file, or of a formula file of the Model Checking Contest.
    pub fn with_file(mut self, file: impl Into<Document>) -> Self {
        self.0.push(Given::File(file.into()));
        self
    }
}

impl Model {
    /// Checks properties. They share their searches, so many cost little more than one.
    ///
    /// ```
    /// use occurra::{Answer, Model, Options, Properties, PropertyKind};
    ///
    /// let properties = Properties::default()
    ///     .with(PropertyKind::Invariant, "size Waiting <= 1")
    ///     .with_named("idle", PropertyKind::Ltl, "G (size Inactive > 0)");
    /// let found = Model::load("datasets/database.cpnl")?.verify(&properties, &Options::default())?;
    /// assert_eq!(found.properties[0].answer, Answer::True);
    /// let counterexample = found.get("idle").unwrap().trace.as_ref().unwrap();
    /// assert_eq!(counterexample.prefix.len(), 3);
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn verify(&self, properties: &Properties, options: &Options) -> Result<Verification> {
        options.warn_if_open(&self.net)?;
        let texts = properties.0.iter().map(|given| match given {
            Given::Text { kind, text, .. } => format!("{kind:?} {text}"),
            Given::File(_) => "file".to_owned(),
        });
        options.run_shared(self, &Vec::from_iter(texts), |job| {
            let properties =
                job.telling_files(&self.used_files, || self.compile(job, properties))?;
            if let Some(link) = &job.limits.cluster {
                let own = Vec::from_iter(
                    properties.iter().map(|it| format!("{} {:?}", it.name, it.claim)),
                );
                if link.gather(&own)?.iter().any(|other| *other != own) {
                    return Err(Error::input("the processes have different properties"));
                }
            }
            let claims = properties.iter().map(|property| property.claim.clone()).collect();
            let answers = job.strategy(self, job.limits)?.verify(claims)?;
            let mut verification = Verification::of(&self.net, &properties, answers);
            if options.pictures {
                verification.pictures.net(Picture::of(&self.net), "");
            }
            Ok(verification)
        })
    }

    /// Gives the errors of all the properties together.
    fn compile(&self, job: &Job<'_>, Properties(given): &Properties) -> Result<Vec<Property>> {
        let net = &*self.net;
        if given.is_empty() && net.properties.is_empty() {
            return Err(
                Error::input("no property is given, and the model declares none").or_in(&net.file)
            );
        } else if given.is_empty() {
            return property::compile(net, &net.environment, &net.properties);
        }
        let (mut properties, mut errors) = (Vec::new(), Vec::<Diagnostic>::new());
        for each in given {
            let compiled = match each {
                Given::File(document) => {
                    document.open().and_then(|it| property::read(it, net, job.limits))
                }
                Given::Text { name, kind, text } => {
                    let text = Source::of_setting(kind.name().into(), text).all();
                    property::compile(
                        net,
                        &net.environment,
                        &[PropertyText { name: name.clone(), kind: *kind, text }],
                    )
                }
            };
            match compiled {
                Ok(more) => properties.extend(more),
                Err(error) if error.stopped_by().is_some() => return Err(error),
                Err(error) => errors.extend_from_slice(error.diagnostics()),
            }
        }
        if errors.is_empty() { Ok(properties) } else { Err(errors.into()) }
    }
}

impl Verification {
    /// Writes each trace as a test with the name of its property. A loop is taken once.
    ///
    /// ```
    /// use occurra::{Model, Options, Properties, PropertyKind, SuiteOutput};
    ///
    /// let (goal, options) = ("size Performing = 2", Options::default());
    /// let properties = Properties::default().with_named("busy", PropertyKind::Reachable, goal);
    /// let (found, mut suite) = (Model::load("datasets/database.cpnl")?.verify(&properties, &options)?, Vec::new());
    /// found.write_traces(SuiteOutput::default(), &options, &mut suite)?;
    /// assert!(String::from_utf8_lossy(&suite).contains(r#""name":"busy""#));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn write_traces(
        &self,
        output: SuiteOutput,
        options: &Options,
        mut out: impl Write + Send,
    ) -> Result<()> {
        if self.traces.is_empty() {
            options
                .warn(&[Diagnostic::warning("no property has a trace, so the suite is empty")])?;
        }
        options.run(|job| {
            let mut player =
                Player::new(&crate::engine::choose(Arc::clone(&self.net), job.limits)?)?;
            job.write(&mut out, |out| {
                let mut writer = SuiteWriter::new(out, &self.net, output.format, output.oracles)?;
                for (name, trace) in &self.traces {
                    let steps = trace.prefix.iter().chain(&trace.cycle).cloned();
                    writer.test(
                        name,
                        &player.sequence_of(steps).map_err(io::Error::other)?,
                        &mut player,
                    )?;
                }
                writer.finish()
            })
        })
    }
}
