//! Nets made of modules, as `.cpn` and `.cpnl` both give them, and how they become flat.
//!
//! A module is compiled once and copied for each instance. A port with a socket is that socket,
//! and the members of a fusion set are one place across all instances.

mod calls;
mod compile;
mod flatten;
mod layered;
mod naming;

pub(super) use calls::{CallText, add_clauses};
pub(super) use compile::set_initial;
pub(super) use flatten::flatten;
pub(super) use naming::{Naming, identifier};

use crate::diagnostic::Span;
use crate::net::{ArcKind, Port};

#[derive(Default)]
pub(super) struct Model {
    pub modules: Vec<Module>,
    /// The modules at the top of the hierarchy.
    pub roots: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Module {
    pub name: String,
    pub places: Vec<PlaceText>,
    pub transitions: Vec<TransitionText>,
    pub instances: Vec<Instance>,
}

/// What a file calls something, and where.
#[derive(Clone)]
pub(super) struct NodeName {
    pub name: String,
    pub id: Option<String>,
    pub aliases: Vec<Box<str>>,
    pub at: Span,
}

#[derive(Clone)]
pub(super) struct PlaceText {
    pub node: NodeName,
    pub colours: Option<Span>,
    pub initial: Option<Span>,
    pub capacity: Option<Span>,
    pub port: Option<Port>,
    /// The name of its fusion set.
    pub fusion: Option<String>,
    /// An error was reported for it, so it and its arcs are not checked.
    pub malformed: bool,
}

pub(super) struct TransitionText {
    pub node: NodeName,
    /// Variables that come first in a binding, in this order.
    pub variables: Vec<NodeName>,
    pub guard: Option<Span>,
    pub arcs: Vec<ArcText>,
    pub code: Option<Span>,
    pub delay: Option<Span>,
    /// See [`Transition::delays_stamps`](crate::net::Transition::delays_stamps).
    pub delays_stamps: bool,
    pub window: Option<(Span, Span)>,
    pub priority: Option<Span>,
    pub silent: bool,
    pub call: Option<CallText>,
    pub tags: Vec<Span>,
}

pub(super) struct ArcText {
    /// A position among the module's places.
    pub place: usize,
    /// It stands for one arc of each of these kinds.
    pub kinds: &'static [ArcKind],
    /// The inscription or, if that is `blank`, the text that names the arc.
    pub label: Span,
    pub blank: bool,
}

/// The use of a module within another.
pub(super) struct Instance {
    pub name: String,
    pub at: Span,
    pub module: usize,
    /// A place of the module used, and the place of the user that it stands for.
    pub sockets: Vec<(usize, usize)>,
}

impl PlaceText {
    pub fn new(node: NodeName) -> Self {
        Self {
            node,
            colours: None,
            initial: None,
            capacity: None,
            port: None,
            fusion: None,
            malformed: false,
        }
    }
}

impl TransitionText {
    pub fn new(node: NodeName) -> Self {
        Self {
            node,
            variables: Vec::new(),
            guard: None,
            arcs: Vec::new(),
            code: None,
            delay: None,
            delays_stamps: false,
            window: None,
            priority: None,
            silent: false,
            call: None,
            tags: Vec::new(),
        }
    }
}
