//! Well-typed programs with their names resolved: what inference hands to the compiler.

use std::sync::Arc;

use super::syntax::At;
use super::{Effects, List, Type, Value};
use crate::diagnostic::Diagnostic;

/// A variable bound by a pattern or a `fun`, numbered within one run of inference.
pub(super) type Local = u32;

pub(super) enum Term {
    Constant(Value),
    Local(Local),
    Slot(usize),
    /// A name whose declaration needs I/O or a draw, and so has a type but no value.
    Unavailable(Arc<Diagnostic>),
    /// A name that carries effects.
    Effectful(Effects, Box<Term>),
    /// A delay or a time stamp.
    Delay(Box<Term>),
    Tuple(Vec<Term>),
    List(Vec<Term>),
    Sum(Vec<Term>),
    Construct(Constructor, Box<Term>),
    /// A field of a record of this type, which is fully known only when inference ends.
    Select(Type, Arc<str>, Box<Term>),
    Apply(Box<[Term; 2]>, At),
    And(Vec<Term>),
    Or(Vec<Term>),
    Sequence(Vec<Term>),
    If(Box<[Term; 3]>),
    While(Box<[Term; 2]>),
    Case(Box<Term>, Rules),
    Handle(Box<Term>, Rules),
    Lambda(Rules),
    Let(Vec<Step>, Box<Term>),
    Raise(Box<Term>, At),
}

/// The clauses of a function or the rules of a match. Each has the same number of patterns.
pub(super) struct Rules {
    pub rules: Vec<(Vec<Match>, Term)>,
    pub at: At,
}

pub(super) enum Step {
    Val(Match, Term, At),
    /// Functions that may call each other.
    Functions(Vec<(Local, Rules)>),
}

/// An ML pattern. In compiled code a [`Local`] is a position in the frame.
pub(super) enum Match {
    Any,
    Bind(Local),
    Both(Box<[Match; 2]>),
    /// The first of these that fits. They bind the same variables.
    Either(Vec<Match>),
    Vector(Vec<Match>),
    Constant(Value),
    Tuple(Vec<Match>),
    /// Some fields of a record of this type.
    Fields(Type, Vec<(Arc<str>, Match)>),
    List(Vec<Match>),
    Construct(Constructor, Box<Match>),
}

/// A constructor that takes an argument.
#[derive(Clone, Debug)]
pub(super) enum Constructor {
    Cons,
    Index,
    Union(u32),
    /// An exception is `Union(number, (name, argument))`, so that an uncaught one can be named.
    Exception(u32, Arc<str>),
    Reference,
}

/// The tag of `x @ t`, which is the pair of `x` and `t`.
pub(super) const STAMPED: u32 = 0;
/// The tag of `x @+ d`.
pub(super) const DELAYED: u32 = 1;

impl Constructor {
    /// `None` for a reference, which only a running machine can make.
    pub fn build(&self, argument: Value) -> Option<Value> {
        match (self, argument) {
            (Self::Cons, Value::Tuple(pair)) => match &*pair {
                [head, Value::List(tail)] => {
                    Some(Value::List(tail.clone().prepend(head.clone(), 1)))
                }
                _ => None,
            },
            (Self::Index, Value::Int(i)) => Some(Value::Index(i)),
            (Self::Union(tag), argument) => Some(Value::union(*tag, Some(argument))),
            (Self::Exception(number, name), argument) => Some(Value::union(
                *number,
                Some(Value::tuple([Value::String(name.clone()), argument])),
            )),
            _ => None,
        }
    }
}

impl Term {
    pub const UNIT: Self = Self::Constant(Value::Unit);

    fn constants(terms: &[Self]) -> Option<impl Iterator<Item = Value>> {
        let constant = |term: &Self| term.constant().cloned();
        terms
            .iter()
            .all(|term| term.constant().is_some())
            .then(|| terms.iter().filter_map(constant))
    }

    pub fn constant(&self) -> Option<&Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    pub fn construct(constructor: Constructor, argument: Self) -> Self {
        let built = argument.folded().and_then(|argument| constructor.build(argument));
        built.map_or_else(|| Self::Construct(constructor, Box::new(argument)), Self::Constant)
    }

    /// The value of a constant, or of a tuple or list of constants.
    pub fn folded(&self) -> Option<Value> {
        match self {
            Self::Constant(value) => Some(value.clone()),
            Self::Tuple(parts) => Self::constants(parts).map(Value::tuple),
            Self::List(items) => {
                Self::constants(items).map(|items| Value::List(List::from_iter(items)))
            }
            _ => None,
        }
    }

    /// The operands, if this applies the library's infix operator `name` to a written pair.
    pub fn operands(&self, name: &str) -> Option<[&Self; 2]> {
        if let Self::Apply(parts, _) = self
            && let [Self::Constant(Value::Opaque(function)), Self::Tuple(pair)] = &**parts
            && let [left, right] = &pair[..]
            && function.primitive().is_some_and(|(names, _)| names == name)
        {
            return Some([left, right]);
        }
        None
    }
}
