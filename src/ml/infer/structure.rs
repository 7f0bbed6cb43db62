//! Structures, signatures and `open`. A member `x` of `S` is bound under the plain name `S.x`.

use super::Checker;
use super::declaration::Bound;
use crate::ml::library;
use crate::ml::names::{Export, TypeBinding};
use crate::ml::syntax::{Declaration, Name, Specification};
use crate::ml::term::Step;

/// Structures copy their members' names, so nested ones could double them again and again.
const MOST_NAMES: usize = 1 << 20;

/// Signatures are kept among the types, under a name that no type can have.
fn signature_key(name: &str) -> String {
    format!("signature {name}")
}

impl<'a> Checker<'a, '_> {
    pub(super) fn structure(
        &mut self,
        name: Name<'a>,
        signature: Option<&[Specification<'a>]>,
        body: &[Declaration<'a>],
        steps: &mut Vec<Step>,
    ) {
        let marks = self.marks();
        self.declarations(body, steps);
        let mut bound = self.unwind(marks);
        if let Some(signature) = signature {
            let exports = self.exports(signature, "");
            bound.values.retain(|(name, _)| exports.iter().any(|each| each.shows_value(name)));
            bound.types.retain(|(name, _)| exports.iter().any(|each| each.shows_type(name)));
        }
        let arena = self.arena;
        self.rebind(bound, |member| arena.alloc_str(&format!("{}.{member}", name.text)));
    }

    pub(super) fn signature(&mut self, name: Name<'a>, specifications: &[Specification<'a>]) {
        let exports = self.exports(specifications, "");
        if exports.len() > MOST_NAMES / 16 {
            return self.error(name.at, "this signature has too many names");
        }
        let key = self.arena.alloc_str(&signature_key(name.text));
        self.types.bind(key, TypeBinding::Signature(exports.into()));
    }

    /// What a signature shows, each name after `prefix`. One that the model does not declare, such
    /// as `ORD_KEY`, hides nothing.
    fn exports(&self, specifications: &[Specification<'a>], prefix: &str) -> Vec<Export> {
        let mut exports = Vec::new();
        for specification in specifications {
            match specification {
                _ if exports.len() > MOST_NAMES => break,
                Specification::Value(name) => {
                    exports.push(Export::Value(format!("{prefix}{}", name.text)));
                }
                Specification::Type(name) => {
                    exports.push(Export::Type(format!("{prefix}{}", name.text)));
                }
                Specification::Structure(name, inner) => {
                    exports.extend(self.exports(inner, &format!("{prefix}{}.", name.text)));
                }
                Specification::Include(name) => {
                    let key = signature_key(name.text);
                    match self.types.get(&key).cloned().or(self.environment.type_binding(&key)) {
                        Some(TypeBinding::Signature(included)) => {
                            exports.extend(included.iter().map(|each| each.within(prefix)));
                        }
                        _ => exports.push(Export::AllFrom(prefix.into())),
                    }
                }
            }
        }
        exports
    }

    /// `open S`, where some names of the library [give way](library::gives_way).
    pub(super) fn open(&mut self, structure: Name<'a>) {
        let mut bound = self.members(structure);
        bound.values.retain(|(name, binding)| {
            let is_taken = |name| match self.binding(name) {
                Some(known) => !known.built_in || library::binding(name).is_some(),
                None => false,
            };
            !(binding.built_in && library::gives_way(structure.text, name) && is_taken(name))
        });
        self.rebind(bound, |name| name);
    }

    /// What a structure holds. One that the model declares hides the library's of the same name.
    pub(super) fn members(&mut self, structure: Name<'a>) -> Bound<'a> {
        let prefix = format!("{}.", structure.text);
        let arena = self.arena;
        let member = |name: &str| name.strip_prefix(&prefix).map(|name| &*arena.alloc_str(name));
        let own = |values: &mut dyn Iterator<Item = (&str, &_)>,
                   types: &mut dyn Iterator<Item = (&str, &_)>| Bound {
            values: values
                .filter_map(|(name, it)| Some((member(name)?, Clone::clone(it))))
                .collect(),
            types: types.filter_map(|(name, it)| Some((member(name)?, Clone::clone(it)))).collect(),
        };
        let mut bound = own(&mut self.values.iter(), &mut self.types.iter());
        if bound.len() == 0 {
            let names = self.environment.names();
            bound = own(
                &mut names.values.iter().map(|(name, binding)| (&**name, binding)),
                &mut names.types.iter().map(|(name, binding)| (&**name, binding)),
            );
        }
        if bound.len() == 0 {
            for member in library::members(structure.text) {
                let name = format!("{prefix}{member}");
                bound.values.extend(self.environment.binding(&name).map(|found| (member, found)));
                bound.types.extend(library::type_binding(&name).map(|found| (member, found)));
            }
        }
        let before = self.marks();
        if bound.len() == 0 && !library::is_opened(structure.text) {
            let span = self.span_of(structure.at);
            self.report(self.environment.unknown("structure", structure.text, span));
        } else if bound.len() + before.values + before.types > MOST_NAMES {
            self.error(structure.at, format!("this makes more than {MOST_NAMES} names"));
            return Bound::default();
        }
        bound
    }
}
