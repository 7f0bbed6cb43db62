//! The constants of enumerations and indices that some code names, and so may treat differently
//! from the others. The search for symmetries leaves all other constants free to be permuted.
//!
//! The library's polymorphic functions only move values about and compare them for equality. So code
//! can tell `red` from `green` only if it names one, looks inside an index, or calls a function of a
//! colour set that holds them. It inherits the named constants of every declaration that it uses.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashSet;

use super::names::{Binding, Meaning};
use super::term::Constructor;
use super::{ColourSet, Kind, Type, Value};

#[derive(Clone, Debug)]
struct OfType {
    ty: Type,
    /// `None` stands for all constants of the type.
    constants: Option<BTreeSet<Value>>,
}

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedConstants(Option<Arc<[OfType]>>);

impl NamedConstants {
    /// Whether the code may single out any constant of this type.
    pub fn concerns(&self, ty: &Type) -> bool {
        self.named().any(|named| named.ty == *ty)
    }

    pub fn singles_out(&self, ty: &Type, constant: &Value) -> bool {
        let mut named = self.named().filter(|named| named.ty == *ty);
        named.any(|named| named.constants.as_ref().is_none_or(|some| some.contains(constant)))
    }

    fn named(&self) -> impl Iterator<Item = &OfType> {
        self.0.iter().flat_map(|named| named.iter())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn constant(ty: &Type, constant: Value) -> Self {
        Self(Some([OfType { ty: ty.clone(), constants: Some([constant].into()) }].into()))
    }

    /// All constants within a colour set, since a function such as `CS.ord` tells each from the rest.
    pub(super) fn within(colours: &ColourSet) -> Self {
        let sets = ColourSet::with_parts([colours]).into_iter().filter(ColourSet::is_abstract);
        Self::new(sets.map(|set| OfType { ty: set.ty().clone(), constants: None }).collect())
    }

    /// The constants that code names by using this binding.
    pub(super) fn of(binding: &Binding) -> Self {
        match (&binding.meaning, binding.scheme.known()) {
            (Meaning::Constant(value @ Value::Enum(_)), _) => {
                Self::constant(&binding.scheme, value.clone())
            }
            (Meaning::Constructor(Constructor::Index), Some(function)) => {
                Self::new(vec![OfType { ty: function.arguments[1].clone(), constants: None }])
            }
            _ => binding.named_constants.clone(),
        }
    }

    pub(super) fn union<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Vec::<OfType>::new();
        let mut seen = HashSet::new();
        let distinct = parts.into_iter().filter_map(|part| part.0.as_ref());
        for OfType { ty, constants: more } in
            distinct.filter(|part| seen.insert(part.as_ptr())).flat_map(|part| part.iter())
        {
            match (all.iter_mut().find(|named| named.ty == *ty), more) {
                (None, _) => all.push(OfType { ty: ty.clone(), constants: more.clone() }),
                (Some(OfType { constants: Some(some), .. }), Some(more)) => {
                    some.extend(more.iter().cloned())
                }
                (Some(OfType { constants, .. }), _) => *constants = None,
            }
        }
        Self::new(all)
    }

    fn new(named: Vec<OfType>) -> Self {
        Self((!named.is_empty()).then(|| named.into()))
    }
}

impl ColourSet {
    /// Whether code that names none of its colours can only compare them for equality.
    pub fn is_abstract(&self) -> bool {
        matches!(self.kind(), Kind::Enum(_) | Kind::Index { .. })
    }

    /// These sets and all that they are made of, each once.
    pub fn with_parts<'a>(wholes: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut pending = Vec::from_iter(wholes);
        let mut seen = HashSet::new();
        let mut sets = Vec::new();
        while let Some(set) = pending.pop() {
            if !seen.insert(set) {
                continue;
            }
            sets.push(set.clone());
            match set.kind() {
                Kind::Subset(part) | Kind::List { element: part, .. } => pending.push(part),
                Kind::Product(parts) => pending.extend(parts),
                Kind::Record(fields) => pending.extend(fields.iter().map(|field| &field.colours)),
                Kind::Union(variants) => {
                    pending.extend(variants.iter().filter_map(|v| v.1.as_ref()))
                }
                _ => {}
            }
        }
        sets
    }
}
