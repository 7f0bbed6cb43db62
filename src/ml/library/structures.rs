//! The structures of the library that are written as whole files of ML.
//!
//! A file is compiled when a model first names something of its structure that the tables lack. A
//! name that ends in `'` is private to its file. No file may need itself, even through others.

use std::sync::OnceLock;

use crate::ml::Environment;
use crate::ml::names::{Binding, Meaning, Names, TypeBinding};
use crate::ml::{Compiled, Type};

const FILES: [(&str, &str); 13] = [
    ("Array", include_str!("basis/array.sml")),
    ("CPN'Scan", include_str!("basis/scan.sml")),
    ("Date", include_str!("basis/date.sml")),
    ("IEEEReal", include_str!("basis/ieee_real.sml")),
    ("IO", include_str!("basis/io.sml")),
    ("List", include_str!("basis/list.sml")),
    ("ListMergeSort", include_str!("basis/list_merge_sort.sml")),
    ("ListPair", include_str!("basis/list_pair.sml")),
    ("Real", include_str!("basis/real.sml")),
    ("StringCvt", include_str!("basis/string_cvt.sml")),
    ("Substring", include_str!("basis/substring.sml")),
    ("Time", include_str!("basis/time.sml")),
    ("Vector", include_str!("basis/vector.sml")),
];

fn compiled(structure: &str) -> Option<&'static Compiled<Names>> {
    static COMPILED: [OnceLock<Compiled<Names>>; FILES.len()] =
        [const { OnceLock::new() }; FILES.len()];
    let position = FILES.iter().position(|(name, _)| *name == structure)?;
    Some(COMPILED[position].get_or_init(|| Environment::library_names(FILES[position].1)))
}

pub(super) fn binding(name: &str) -> Option<Binding> {
    let (structure, member) = name.split_once('.').filter(|_| !name.ends_with('\''))?;
    Some(match compiled(structure)? {
        Ok(names) => Binding { built_in: true, ..names.values.get(member)?.clone() },
        Err(errors) => Binding::new(Type::unit(), Meaning::Poisoned(errors[..].into())),
    })
}

pub(super) fn type_binding(name: &str) -> Option<TypeBinding> {
    let (structure, member) = name.split_once('.')?;
    compiled(structure)?.as_ref().ok()?.types.get(member).cloned()
}

/// The values and then the types that a structure's file declares, without the structure's name.
pub(super) fn members(structure: &str) -> impl Iterator<Item = &'static str> + use<> {
    let names = compiled(structure).into_iter().flatten();
    names.flat_map(|names| names.values.keys().chain(names.types.keys())).map(|name| &**name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_compiles() {
        for (structure, _) in super::FILES {
            let errors = super::compiled(structure).unwrap().as_ref().err();
            assert!(errors.is_none(), "{structure}: {}", errors.unwrap()[0]);
        }
    }
}
