//! Which constants of enumerations and indices a piece of code may tell from the others.
//!
//! The library's polymorphic functions only move values about and compare them for equality. So code
//! can treat two such constants differently only if it names one, looks inside an index, or calls a
//! function of a colour set that holds them. It has the bias of every declaration that it names.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashSet;

use super::names::{Binding, Meaning};
use super::term::Constructor;
use super::{ColourSet, Kind, Type, Value};

/// Some constants of a type, or `None` for all of them.
type Named = (Type, Option<BTreeSet<Value>>);

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedConstants(Option<Arc<[Named]>>);

impl NamedConstants {
    /// Whether the code may single out any constant of this type.
    pub fn concerns(&self, ty: &Type) -> bool {
        self.named().any(|named| named.0 == *ty)
    }

    pub fn singles_out(&self, ty: &Type, constant: &Value) -> bool {
        let mut named = self.named().filter(|named| named.0 == *ty);
        named.any(|(_, constants)| constants.as_ref().is_none_or(|some| some.contains(constant)))
    }

    fn named(&self) -> impl Iterator<Item = &Named> {
        self.0.iter().flat_map(|named| named.iter())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn constant(ty: &Type, constant: Value) -> Self {
        Self(Some([(ty.clone(), Some([constant].into()))].into()))
    }

    /// That of a function of this colour set.
    pub(super) fn within(colours: &ColourSet) -> Self {
        let sets = ColourSet::with_parts([colours]).into_iter().filter(ColourSet::is_abstract);
        Self::new(sets.map(|set| (set.ty().clone(), None)).collect())
    }

    /// That of code that uses a name.
    pub(super) fn of(binding: &Binding) -> Self {
        match (&binding.meaning, binding.scheme.known()) {
            (Meaning::Constant(value @ Value::Enum(_)), _) => {
                Self::constant(&binding.scheme, value.clone())
            }
            (Meaning::Constructor(Constructor::Index), Some(function)) => {
                Self::new(vec![(function.arguments[1].clone(), None)])
            }
            _ => binding.named_constants.clone(),
        }
    }

    pub(super) fn union<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let (mut all, mut seen) = (Vec::<Named>::new(), HashSet::new());
        let distinct = parts.into_iter().filter_map(|part| part.0.as_ref());
        for (ty, more) in
            distinct.filter(|part| seen.insert(part.as_ptr())).flat_map(|part| part.iter())
        {
            match (all.iter_mut().find(|named| named.0 == *ty), more) {
                (None, _) => all.push((ty.clone(), more.clone())),
                (Some((_, Some(some))), Some(more)) => some.extend(more.iter().cloned()),
                (Some((_, constants)), _) => *constants = None,
            }
        }
        Self::new(all)
    }

    fn new(named: Vec<Named>) -> Self {
        Self((!named.is_empty()).then(|| named.into()))
    }
}

impl ColourSet {
    /// Whether code without a bias can do no more with its colours than compare them.
    pub fn is_abstract(&self) -> bool {
        matches!(self.kind(), Kind::Enum(_) | Kind::Index { .. })
    }

    /// These sets and all that they are made of, each once.
    pub fn with_parts<'a>(wholes: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let (mut pending, mut seen, mut sets) =
            (Vec::from_iter(wholes), HashSet::new(), Vec::new());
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
