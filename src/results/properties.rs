//! The answers to properties, and their evidence.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::limits::Stop;
use crate::net::{Binding, PlaceId, TransitionId};

pub(crate) struct Answers {
    /// One for each property, in order.
    pub each: Vec<PropertyAnswer>,
    /// The limit that left some unknown.
    pub stopped_by: Option<Stop>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PropertyAnswer {
    /// `None` if it is unknown.
    pub finding: Option<Finding>,
    /// Of a bound that is unknown: the greatest value that was met, and the least that is proved.
    pub lower: Option<i128>,
    pub upper: Option<i128>,
    pub reasons: Vec<Reason>,
}

/// Why a standard property has its answer. Unless a list `is_whole`, more may belong in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Stable(PlaceId),
    DeadTransitions { transitions: Vec<TransitionId>, is_whole: bool },
    NotLive(Vec<TransitionId>),
    Unbounded { places: Vec<PlaceId>, is_whole: bool },
    CannotComplete,
    ImproperCompletion,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub value: Value,
    pub method: Method,
    pub trace: Option<Arc<Trace>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Truth(bool),
    Number(BigInt),
    Infinite,
}

/// A run of the real net: `prefix` from the initial marking, and then `cycle` again and again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trace {
    pub prefix: Vec<Binding>,
    /// It comes back to its marking or, as a pump, to one with more tokens. It may be empty.
    pub cycle: Vec<Binding>,
}

/// What decided a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The initial marking, once the parts that have only one value were put in.
    Simplification,
    /// The breadth-first search.
    Search,
    /// That search, on the quotient by the net's symmetries.
    Symmetry,
    /// A random or guided walk.
    Walk,
    /// The state equation, with a certificate that was checked in integers.
    StateEquation,
    /// A search with stubborn sets that keep the property.
    StubbornSets,
    /// A depth-first search that makes only the markings which the formula needs.
    OnTheFly,
    /// Steps that add tokens and can be repeated for ever.
    Coverability,
    /// Decision diagrams.
    Diagrams,
}

impl Method {
    /// The value of `method` in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Simplification => "simplification",
            Self::Search => "search",
            Self::Symmetry => "symmetry",
            Self::Walk => "walk",
            Self::StateEquation => "state-equation",
            Self::StubbornSets => "stubborn-sets",
            Self::OnTheFly => "on-the-fly",
            Self::Coverability => "coverability",
            Self::Diagrams => "diagrams",
        }
    }
}

impl Trace {
    pub fn of(prefix: Vec<Binding>) -> Self {
        Self { prefix, cycle: Vec::new() }
    }

    pub fn length(&self) -> usize {
        self.prefix.len() + self.cycle.len()
    }
}

impl Finding {
    pub fn new(value: Value, method: Method, trace: Option<Trace>) -> Self {
        Self { value, method, trace: trace.map(Arc::new) }
    }

    pub fn truth(truth: bool, method: Method, trace: Option<Trace>) -> Self {
        Self::new(Value::Truth(truth), method, trace)
    }

    pub fn is(&self, truth: bool) -> bool {
        self.value == Value::Truth(truth)
    }

    /// The same evidence, for the opposite statement.
    pub fn negated(self) -> Self {
        Self { value: Value::Truth(self.is(false)), ..self }
    }
}

impl From<Option<Finding>> for PropertyAnswer {
    fn from(finding: Option<Finding>) -> Self {
        Self { finding, ..Self::default() }
    }
}
