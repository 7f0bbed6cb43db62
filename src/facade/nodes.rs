//! Places and transitions as plain data: to list those of a model, and to build a model in code.
//!
//! A model is built by writing it as `.cpnl`, so it gets the checks and messages of a file.

use std::fmt::Write;

use super::{LoadOptions, Model, Options};
use crate::error::Result;
use crate::formats::Document;
use crate::formats::cpnl::{arc_word, delay_text, initial_text, inscription, ml};
use crate::ml::{ColourSet, quote};
use crate::net::{ArcKind, Direction, NORMAL_PRIORITY};

/// A place. Its texts are CPN ML, as in a `.cpnl` file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Any text that no other place has.
    pub name: String,
    /// The name of its colour set, or `None` for plain tokens.
    pub colours: Option<String>,
    /// Its initial marking, which is a number for plain tokens. `None` is no tokens.
    pub initial: Option<String>,
    /// The most tokens, of all colours together, that it may hold.
    pub capacity: Option<u64>,
    /// Makes it a message of an open component.
    pub port: Option<Port>,
}

/// The part of a place in an open component, with the name of its point of control and observation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Port {
    /// A tester puts tokens on it.
    Input(String),
    /// A tester takes tokens from it.
    Output(String),
}

/// A transition with its arcs. Its texts are CPN ML, as in a `.cpnl` file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transition {
    /// Any text that no other transition has.
    pub name: String,
    /// Its variables, in the order of a binding. In a model that is built, others may follow.
    pub variables: Vec<String>,
    /// A condition, or a list of them that must all hold.
    pub guard: Option<String>,
    /// Parallel arcs add up.
    pub arcs: Vec<NetArc>,
    /// An enabled binding disables all those with a larger number. The default is 1000.
    pub priority: i64,
    /// Its delay in a timed net.
    pub delay: Option<String>,
    /// In an open component, the least and the most time that it takes.
    pub window: Option<(f64, f64)>,
    /// Its code segment, such as `input (x); output (y); action x + 1`.
    pub code: Option<String>,
    /// Whether it leaves no event in a log.
    pub silent: bool,
}

/// An arc between a transition and a place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetArc {
    /// What it does.
    pub kind: ArcKind,
    /// The name of the place.
    pub place: String,
    /// Its tokens as CPN ML, or their number if they are plain. It is empty for one plain token,
    /// and for the kinds that need none.
    pub inscription: String,
}

impl Place {
    /// An empty place for plain tokens.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), colours: None, initial: None, capacity: None, port: None }
    }

    /// Sets the colour set.
    pub fn of(self, colours: impl Into<String>) -> Self {
        Self { colours: Some(colours.into()), ..self }
    }

    /// Sets the initial marking.
    pub fn holding(self, tokens: impl ToString) -> Self {
        Self { initial: Some(tokens.to_string()), ..self }
    }

    fn write(&self, text: &mut String) -> std::fmt::Result {
        let (word, pco) = match &self.port {
            None => ("place", None),
            Some(Port::Input(pco)) => ("input", Some(pco)),
            Some(Port::Output(pco)) => ("output", Some(pco)),
        };
        write!(text, "{word} {}", quote(&self.name))?;
        self.colours.iter().try_for_each(|colours| write!(text, " : {}", quote(colours)))?;
        pco.iter().try_for_each(|pco| write!(text, " at {}", quote(pco)))?;
        self.capacity.iter().try_for_each(|most| write!(text, " capacity {most}"))?;
        self.initial.iter().try_for_each(|tokens| write!(text, " = {}", ml(tokens)))?;
        writeln!(text, ";")
    }
}

impl Transition {
    /// A transition with no arcs and no guard.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            variables: Vec::new(),
            guard: None,
            arcs: Vec::new(),
            priority: NORMAL_PRIORITY,
            delay: None,
            window: None,
            code: None,
            silent: false,
        }
    }

    /// Sets the guard.
    pub fn when(self, guard: impl Into<String>) -> Self {
        Self { guard: Some(guard.into()), ..self }
    }

    /// Adds an input arc.
    pub fn takes(self, place: impl Into<String>, tokens: impl ToString) -> Self {
        self.arc(ArcKind::Input, place, tokens)
    }

    /// Adds an output arc.
    pub fn gives(self, place: impl Into<String>, tokens: impl ToString) -> Self {
        self.arc(ArcKind::Output, place, tokens)
    }

    /// Adds an arc of any kind.
    pub fn arc(mut self, kind: ArcKind, place: impl Into<String>, tokens: impl ToString) -> Self {
        self.arcs.push(NetArc { kind, place: place.into(), inscription: tokens.to_string() });
        self
    }

    fn write(&self, text: &mut String) -> std::fmt::Result {
        writeln!(text, "transition {} {{", quote(&self.name))?;
        if !self.variables.is_empty() {
            let names: Vec<_> = self.variables.iter().map(|name| quote(name)).collect();
            writeln!(text, "  var {};", names.join(", "))?;
        }
        self.guard.iter().try_for_each(|guard| writeln!(text, "  guard {};", ml(guard)))?;
        if self.priority != NORMAL_PRIORITY {
            writeln!(text, "  priority {};", self.priority.to_string().replace('-', "~"))?;
        }
        self.delay.iter().try_for_each(|delay| writeln!(text, "  @+ {};", ml(delay)))?;
        self.window
            .iter()
            .try_for_each(|(least, most)| writeln!(text, "  delay {least}..{most};"))?;
        text.extend(self.silent.then_some("  silent;\n"));
        for NetArc { kind, place, inscription } in &self.arcs {
            let colon = if inscription.is_empty() { "" } else { ": " };
            writeln!(text, "  {} {}{colon}{};", arc_word(&[*kind]), quote(place), ml(inscription))?;
        }
        self.code.iter().try_for_each(|code| writeln!(text, "  code {{ {code} }}"))?;
        writeln!(text, "}}")
    }
}

impl Model {
    /// Builds a model from CPN ML declarations, places and transitions. Messages and results call
    /// it `name`, and positions in errors are in the `.cpnl` text that these stand for.
    ///
    /// ```
    /// use occurra::{Model, Options, Place, Transition};
    ///
    /// let places = [Place::new("Count").of("N").holding(0)];
    /// let transitions = [Transition::new("count up").when("n < 3").takes("Count", "n").gives("Count", "n + 1")];
    /// let model = Model::build("counter", "colset N = int; var n : N;", &places, &transitions)?;
    /// assert_eq!(model.explore(&Options::default())?.markings.to_string(), "4");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn build(
        name: &str,
        declarations: &str,
        places: &[Place],
        transitions: &[Transition],
    ) -> Result<Self> {
        let mut text = format!("net {};\n{declarations}\n", quote(name));
        places.iter().for_each(|place| _ = place.write(&mut text));
        transitions.iter().for_each(|transition| _ = transition.write(&mut text));
        Self::read(Document::text(name, text), &LoadOptions::default(), &Options::default())
    }

    /// Its CPN ML declarations, as [`build`](Self::build) takes them.
    pub fn declarations(&self) -> String {
        let environment = &self.net.environment;
        let time = environment.has_real_time().then(|| "time real;".to_owned());
        time.into_iter().chain(environment.declarations().map(ml)).map(|line| line + "\n").collect()
    }

    /// Its places, in the order of the file. Modules and fusion sets are resolved.
    ///
    /// ```
    /// let places = occurra::Model::load("datasets/database.cpnl")?.places();
    /// assert_eq!((&*places[0].name, places[0].initial.as_deref()), ("Inactive", Some("DBM.all ()")));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn places(&self) -> Vec<Place> {
        let places = self.net.places.iter().map(|place| Place {
            name: place.name.to_string(),
            colours: (place.colours != ColourSet::unit()).then(|| place.colours.name().to_owned()),
            initial: initial_text(place),
            capacity: place.capacity,
            port: place.port.as_ref().map(|port| match port.direction {
                Direction::Input => Port::Input(port.pco.to_string()),
                Direction::Output => Port::Output(port.pco.to_string()),
            }),
        });
        places.collect()
    }

    /// Its transitions, in the order of the file.
    ///
    /// ```
    /// let transitions = occurra::Model::load("datasets/database.cpnl")?.transitions();
    /// assert_eq!((&*transitions[1].name, transitions[1].variables.len()), ("RM", 2));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn transitions(&self) -> Vec<Transition> {
        let transitions = self.net.transitions.iter().map(|transition| {
            let arcs = transition.arcs.iter().map(|arc| NetArc {
                kind: arc.kind,
                place: self.net.place(arc.place).name.to_string(),
                inscription: inscription(arc),
            });
            let guard = transition.guard.as_ref().map(|guard| ml(guard.span().text()));
            Transition {
                name: transition.name.to_string(),
                variables: transition.variables.iter().map(|it| it.name.to_string()).collect(),
                guard: guard.filter(|guard| !guard.is_empty()),
                arcs: arcs.collect(),
                priority: transition.priority,
                delay: transition.delay.as_ref().map(delay_text),
                window: transition.window.map(|(least, most)| (least.get(), most.get())),
                code: transition.action.as_ref().map(|it| it.span().text().trim().to_owned()),
                silent: transition.silent,
            }
        });
        transitions.collect()
    }
}
