//! What names stand for. A structure's members are plain entries with dotted names.

use std::sync::Arc;

use hashbrown::HashMap;

use super::term::{Constructor, Local};
use super::{ColourSet, Effects, NamedConstants, Type, Value};
use crate::diagnostic::Diagnostic;

/// The errors of a failed declaration.
pub(super) type Poison = Arc<[Diagnostic]>;

#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub scheme: Type,
    pub meaning: Meaning,
    pub effects: Effects,
    pub named_constants: NamedConstants,
    /// It is the library's, so its effects are reported where the model names it.
    pub built_in: bool,
    /// It is written as a multiset, or as a function that gives one. Types cannot tell, since
    /// `empty` and `[]` have the same.
    pub multiset: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Value(Value),
    Local(Local),
    /// A constructor without an argument.
    Constant(Value),
    Constructor(Constructor),
    Var(ColourSet),
    /// A `val` with a type but no value, since it needs input, output or a draw.
    Unavailable(Arc<Diagnostic>),
    /// Its declaration has errors, which each use reports again.
    Poisoned(Poison),
}

impl Binding {
    pub fn new(scheme: Type, meaning: Meaning) -> Self {
        let (effects, named_constants) = Default::default();
        Self { scheme, meaning, effects, named_constants, built_in: false, multiset: false }
    }

    pub fn is_constructor(&self) -> bool {
        matches!(self.meaning, Meaning::Constant(_) | Meaning::Constructor(_))
    }
}

#[derive(Clone, Debug)]
pub(super) enum TypeBinding {
    /// The number of parameters, and a body in which they are the generic variables from 0.
    Constructor(usize, Type),
    Colours(ColourSet),
    Signature(Arc<[Export]>),
    Poisoned(Poison),
}

/// What a signature lets through of a structure.
#[derive(Clone, Debug)]
pub(super) enum Export {
    Value(String),
    Type(String),
    /// Every name with this prefix.
    AllFrom(String),
}

impl Export {
    pub fn shows_value(&self, name: &str) -> bool {
        matches!(self, Self::Value(own) if own == name) || self.shows_any(name)
    }

    pub fn shows_type(&self, name: &str) -> bool {
        matches!(self, Self::Type(own) if own == name) || self.shows_any(name)
    }

    fn shows_any(&self, name: &str) -> bool {
        matches!(self, Self::AllFrom(prefix) if name.starts_with(prefix))
    }

    /// The same for a substructure, whose name and dot are `prefix`.
    pub fn within(&self, prefix: &str) -> Self {
        match self {
            Self::Value(name) => Self::Value(format!("{prefix}{name}")),
            Self::Type(name) => Self::Type(format!("{prefix}{name}")),
            Self::AllFrom(name) => Self::AllFrom(format!("{prefix}{name}")),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    pub values: HashMap<Arc<str>, Binding>,
    pub types: HashMap<Arc<str>, TypeBinding>,
}

/// The names bound within one declaration or expression, innermost last.
pub(super) struct Scoped<'a, T> {
    entries: Vec<ScopeEntry<'a, T>>,
    /// The position in `entries` of what each name means now.
    innermost: HashMap<&'a str, usize>,
}

struct ScopeEntry<'a, T> {
    name: &'a str,
    meaning: T,
    /// The position of the entry that this one hides.
    shadowed: Option<usize>,
}

impl<'a, T> Scoped<'a, T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), innermost: HashMap::new() }
    }

    /// A point to come back to.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn bind(&mut self, name: &'a str, meaning: T) {
        let shadowed = self.innermost.insert(name, self.entries.len());
        self.entries.push(ScopeEntry { name, meaning, shadowed });
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.innermost.get(name).map(|at| &self.entries[*at].meaning)
    }

    pub fn is_bound_since(&self, mark: usize, name: &str) -> bool {
        self.innermost.get(name).is_some_and(|at| *at >= mark)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &T)> {
        self.entries.iter().map(|entry| (entry.name, &entry.meaning))
    }

    /// Unbinds all since `mark`, and returns it in the order of binding.
    pub fn unwind(&mut self, mark: usize) -> Vec<(&'a str, T)> {
        for ScopeEntry { name, shadowed, .. } in self.entries[mark..].iter().rev() {
            match shadowed {
                Some(at) => self.innermost.insert(name, *at),
                None => self.innermost.remove(name),
            };
        }
        self.entries.drain(mark..).map(|entry| (entry.name, entry.meaning)).collect()
    }
}
