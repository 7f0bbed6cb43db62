//! The one flat coloured net that every format becomes. A P/T net is its case with one colour.
//!
//! Hierarchy and fusion are resolved by the readers. Places and transitions keep the order of the
//! file, and that of transitions begins the binding order.

mod binder;
mod call;
mod code;
mod disabled;
mod expand;
mod firing;
mod ground;
mod holdings;
mod marking;
mod names;
mod portable;
mod rule;
mod time;
mod token_bounds;
mod walker;
mod warnings;

use std::sync::Arc;

pub(crate) use binder::{Meter, binding_errors};
pub use call::Call;
pub(crate) use call::CallClause;
pub use disabled::Disabled;
pub(crate) use disabled::PartialBinding;
pub(crate) use expand::{expand, expand_for_export, expand_if_cheap, is_finite};
pub(crate) use firing::Firing;
pub(crate) use ground::{GroundArcs, GroundNet, GroundPlace, Rows, Weighted};
pub(crate) use holdings::Holdings;
pub(crate) use marking::{Binding, Drawn, Marking, ShownMarking};
pub(crate) use names::ByName;
pub(crate) use portable::{PortableBinding, PortableMarking};
pub(crate) use rule::{Rule, later, rules, sooner};
pub use time::TimeMode;
pub(crate) use time::{Stamped, TimeOptions, Timing, colours};
pub(crate) use token_bounds::{Extremes, TokenBounds};
pub(crate) use walker::{
    WalkerCounter, WalkerEdge, WalkerElement, WalkerModel, WalkerStart, WalkerVertex,
};

use crate::diagnostic::{Diagnostic, Span};
use crate::ml::{
    Action, Bag, ColourSet, Environment, Expr, Guard, Inscription, Kind, Time, Variable,
};

/// A number of tokens of one colour.
pub(crate) type Tokens = u64;

/// The most tokens of one colour that a place may hold, so that a change fits in an `i64`.
pub(crate) const MAX_TOKENS: Tokens = i64::MAX as Tokens;

/// The smaller number wins, and disables every binding with a larger one.
pub(crate) type Priority = i64;

pub(crate) const NORMAL_PRIORITY: Priority = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PlaceId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TransitionId(pub u32);

impl PlaceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl TransitionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Net {
    /// The file's name as typed, for messages.
    pub file: Arc<str>,
    /// The name that the file gives the net, or empty.
    pub name: String,
    pub environment: Environment,
    pub places: Vec<Place>,
    pub transitions: Vec<Transition>,
    pub warnings: Vec<Diagnostic>,
    /// Warnings about declarations that failed and that the net does not use: see [`Net::check_warnings`].
    pub unused_faults: Vec<Diagnostic>,
    pub time: TimeOptions,
    /// A variable that no arc binds ranges over any finite colour set, as in a symmetric net, and
    /// not only over a small one.
    pub ranges_freely: bool,
    /// The name of each `val` that was replaced as it was read, and its new text.
    pub values: Vec<(String, String)>,
    /// The markings in which a run is meant to end.
    pub final_markings: Vec<Marking>,
    /// The properties that the model states of itself.
    pub properties: Vec<PropertyText>,
    /// The GraphWalker model from which it was read, if any.
    pub walker: Option<Arc<WalkerModel>>,
}

/// A property as it is written. It is compiled only when it is to be checked.
#[derive(Clone, Debug)]
pub(crate) struct PropertyText {
    pub name: String,
    pub kind: PropertyKind,
    pub text: Span,
}

/// What a property says of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PropertyKind {
    /// A condition holds in every reachable marking.
    Invariant,
    /// A condition holds in some reachable marking.
    Reachable,
    /// Asks for the greatest value of a number.
    Bound,
    /// Asks in how many reachable markings a condition holds.
    Count,
    /// A formula of CTL holds in the initial marking.
    Ctl,
    /// A formula of LTL holds of every run.
    Ltl,
    /// The text names a standard property: `deadlock-free`, `one-safe`, `stable-marking`,
    /// `quasi-live`, `live`, `bounded` or `sound`.
    Standard,
}

impl PropertyKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Invariant,
        Self::Reachable,
        Self::Bound,
        Self::Count,
        Self::Ctl,
        Self::Ltl,
        Self::Standard,
    ];

    /// Its word in a `property` declaration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Invariant => "invariant",
            Self::Reachable => "reachable",
            Self::Bound => "bound",
            Self::Count => "count",
            Self::Ctl => "ctl",
            Self::Ltl => "ltl",
            Self::Standard => "standard",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// Unique among the places: what results and suites call it.
    pub name: Box<str>,
    /// What else the user may call it, such as its id in the file.
    pub aliases: Vec<Box<str>>,
    /// Whether the first alias, and not the name, is its id in a PNML file.
    pub has_id_alias: bool,
    pub colours: ColourSet,
    /// Without time stamps.
    pub initial: Bag,
    /// The initial marking where it has time stamps or draws. With draws, `initial` is one sample.
    pub initial_term: Option<Inscription>,
    /// The CPN ML that gave the initial marking, if any did.
    pub initial_text: Option<Span>,
    /// The most tokens, of all colours together, that it may hold after a step.
    pub capacity: Option<Tokens>,
    pub port: Option<Port>,
}

/// Makes a place a message of an open component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Port {
    pub direction: Direction,
    /// The point of control and observation.
    pub pco: Box<str>,
}

/// As the component sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Direction {
    Input,
    Output,
}

#[derive(Clone, Debug)]
pub(crate) struct Transition {
    /// Unique among the transitions: what results and suites call it.
    pub name: Box<str>,
    /// What else the user may call it: its id in the file, or a label that it shares with others.
    pub aliases: Vec<Box<str>>,
    /// Whether the first alias, and not the name, is its id in a PNML file.
    pub has_id_alias: bool,
    /// The variables of its code by their slots, which is also the order of a binding's values.
    pub variables: Vec<Variable>,
    pub guard: Option<Guard>,
    /// Parallel arcs add up.
    pub arcs: Vec<NetArc>,
    pub action: Option<Action>,
    pub delay: Option<Expr>,
    /// The delay is also added to an absolute stamp, `x @ t`, as CPN Tools adds it.
    pub delays_stamps: bool,
    /// In an open component, the least and the most time from being enabled to occurring.
    pub window: Option<(Time, Time)>,
    pub priority: Priority,
    /// Leaves no event in a log.
    pub silent: bool,
    pub call: Option<Box<CallClause>>,
    /// The user's requirements that it covers.
    pub tags: Vec<Arc<str>>,
}

#[derive(Clone, Debug)]
pub(crate) struct NetArc {
    pub place: PlaceId,
    pub kind: ArcKind,
    pub label: Label,
}

/// What an arc does. Its label is the tokens that its inscription gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ArcKind {
    /// Takes the tokens of its label.
    Input,
    /// Adds the tokens of its label.
    Output,
    /// Needs fewer tokens than its label gives, in each colour of the label.
    Inhibitor,
    /// Needs the place empty. The label means nothing.
    Empty,
    /// Needs a timed place without a ready token: the inhibitor arc of CPN Tools. It is
    /// [`Self::Empty`] where time is ignored. The label means nothing.
    Unready,
    /// Empties the place between the inputs and the outputs. The label means nothing.
    Reset,
    /// Empties the place after the outputs: the reset arc of CPN Tools. The label means nothing.
    Drain,
}

#[derive(Clone, Debug)]
pub(crate) enum Label {
    /// So many tokens of the unit colour, with no ML to evaluate.
    Weight(Tokens),
    Term(Inscription),
}

impl Place {
    pub fn new(name: impl Into<Box<str>>, colours: ColourSet, initial: Bag) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            has_id_alias: false,
            colours,
            initial,
            initial_term: None,
            initial_text: None,
            capacity: None,
            port: None,
        }
    }
}

impl Transition {
    /// A transition with no arcs, variables or guard.
    pub fn new(name: impl Into<Box<str>>) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            has_id_alias: false,
            variables: Vec::new(),
            guard: None,
            arcs: Vec::new(),
            action: None,
            delay: None,
            delays_stamps: false,
            window: None,
            priority: NORMAL_PRIORITY,
            silent: false,
            call: None,
            tags: Vec::new(),
        }
    }
}

impl Net {
    pub fn place(&self, id: PlaceId) -> &Place {
        &self.places[id.index()]
    }

    pub fn transition(&self, id: TransitionId) -> &Transition {
        &self.transitions[id.index()]
    }

    pub fn place_ids(&self) -> impl ExactSizeIterator<Item = PlaceId> + use<> {
        (0..self.places.len() as u32).map(PlaceId)
    }

    pub fn transition_ids(&self) -> impl ExactSizeIterator<Item = TransitionId> + use<> {
        (0..self.transitions.len() as u32).map(TransitionId)
    }

    /// Whether this is a P/T net, with no colours and no ML to evaluate.
    pub fn is_plain(&self) -> bool {
        let plain = |transition: &Transition| {
            transition.variables.is_empty()
                && transition.guard.is_none()
                && transition.action.is_none()
                && transition.delay.is_none()
                && transition.arcs.iter().all(|arc| matches!(arc.label, Label::Weight(_)))
        };
        let unit = |place: &Place| matches!(place.colours.kind(), Kind::Unit(_));
        self.places.iter().all(|place| unit(place) && place.initial_term.is_none())
            && self.transitions.iter().all(plain)
    }

    pub fn is_final(&self, marking: &Marking) -> bool {
        self.final_markings.iter().any(|each| each.bags == marking.bags)
    }

    pub fn has_priorities(&self) -> bool {
        self.transitions.windows(2).any(|pair| pair[0].priority != pair[1].priority)
    }
}
