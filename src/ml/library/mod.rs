//! The library: the Standard ML Basis as SML/NJ has it, and the functions of CPN Tools.
//!
//! An entry is written in Rust with its type, or in ML itself. It is compiled when a model first
//! names it, so a run pays only for what it uses. Whole structures in ML are in [`structures`].

mod exceptions;
mod general;
mod generator;
mod io;
mod lists;
mod model_time;
mod multisets;
mod numbers;
mod random;
mod real_text;
mod strings;
mod structures;
mod words;

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock, OnceLock};

use bumpalo::Bump;
use hashbrown::HashMap;

pub(super) use exceptions::{Exception, new_exception};
pub(super) use io::{discarding, refused_io};
pub(super) use multisets::coefficient;
pub(super) use real_text::real_to_string;
pub(super) use words::{WORD_BITS, word};

use super::infer::Checker;
use super::machine::{Machine, Run};
use super::names::{Binding, Meaning, TypeBinding};
use super::object::{Binary, Object, Primitive, Unary};
use super::parser::Parser;
use super::types::{Class, Head, Shape};
use super::{Compiled, Effect, EffectKind, Environment, Type, Value};
use crate::diagnostic::Source;

/// A function that needs its own name for its messages.
type NamedFunction = fn(&mut Machine<'_>, &str, &Value) -> Run<Value>;

struct Entry {
    /// Separated by spaces.
    names: &'static str,
    /// Its type, or its declaration if it is written in ML. The variables `'num`, `'whole` and
    /// `'ord` are overloaded, unless the name is that of one type's structure: `Real.max`.
    text: &'static str,
    body: Body,
    effect: Option<EffectKind>,
    /// See [`gives_way`].
    is_extra: bool,
}

enum Body {
    Ml,
    Primitive(Primitive),
    Named(NamedFunction),
    Meaning(fn() -> Meaning),
}

impl Entry {
    const fn new(names: &'static str, text: &'static str, body: Body) -> Self {
        Self { names, text, body, effect: None, is_extra: false }
    }

    const fn with(self, effect: EffectKind) -> Self {
        Self { effect: Some(effect), ..self }
    }
}

/// An entry in ML that [`gives_way`].
const fn extra(names: &'static str, declaration: &'static str) -> Entry {
    Entry { is_extra: true, ..ml(names, declaration) }
}

const fn ml(names: &'static str, declaration: &'static str) -> Entry {
    Entry::new(names, declaration, Body::Ml)
}

const fn unary(names: &'static str, ty: &'static str, run: Unary) -> Entry {
    Entry::new(names, ty, Body::Primitive(Primitive::Unary(run)))
}

const fn pair(names: &'static str, ty: &'static str, run: Binary) -> Entry {
    Entry::new(names, ty, Body::Primitive(Primitive::Pair(run)))
}

const fn curried(names: &'static str, ty: &'static str, run: Binary) -> Entry {
    Entry::new(names, ty, Body::Primitive(Primitive::Curried(run)))
}

const fn named(names: &'static str, ty: &'static str, run: NamedFunction) -> Entry {
    Entry::new(names, ty, Body::Named(run))
}

const fn meaning(names: &'static str, ty: &'static str, make: fn() -> Meaning) -> Entry {
    Entry::new(names, ty, Body::Meaning(make))
}

static INDEX: LazyLock<HashMap<&str, (&Entry, OnceLock<Binding>)>> = LazyLock::new(|| {
    let tables = [
        general::ENTRIES,
        generator::ENTRIES,
        io::ENTRIES,
        model_time::ENTRIES,
        words::ENTRIES,
        lists::ENTRIES,
        multisets::ENTRIES,
        numbers::ENTRIES,
        random::ENTRIES,
        strings::ENTRIES,
    ];
    let entries = tables.into_iter().flatten();
    entries
        .flat_map(|entry| {
            entry.names.split_whitespace().map(move |name| (name, (entry, OnceLock::new())))
        })
        .collect()
});

/// The structures that CPN Tools opens, so that their members need no prefix.
#[rustfmt::skip]
const OPENED: [&str; 9] = [
    "General", "ListUtils", "Misc", "CPN'Misc", "CPN'MS", "TMS", "CPN'TMS", "ProbLibBasics", "ProbLibDist",
];

/// Whether all of a structure is at the top level already.
pub(super) fn is_opened(structure: &str) -> bool {
    OPENED.contains(&structure)
}

/// The names in the tables.
pub(super) fn entry_names() -> impl Iterator<Item = &'static str> {
    INDEX.keys().copied().chain(exceptions::NAMES.iter().map(|entry| entry.0))
}

/// The names of a structure's values and types, without the structure's own, in order. Some may
/// mean nothing.
pub(super) fn members(structure: &str) -> Vec<&'static str> {
    let prefix = canonical(&format!("{structure}.")).into_owned();
    let in_tables = entry_names().filter_map(|name| name.strip_prefix(&*prefix));
    let in_file = structures::members(prefix.trim_end_matches('.'));
    let types = ["radix", "rand", "realfmt"];
    let mut members: Vec<_> = in_tables.chain(in_file).chain(types).collect();
    members.sort_unstable();
    members
}

/// Whether `open` leaves a name alone that is bound already. That holds for the less common members
/// of the common structures, such as `List.update`, so that a model keeps its own `update`.
pub(super) fn gives_way(structure: &str, member: &str) -> bool {
    let name = format!("{structure}.{member}");
    let name = canonical(&name);
    let is_common = ["List.", "ListPair.", "ListMergeSort.", "Real.", "IEEEReal.", "StringCvt."];
    match INDEX.get(&*name) {
        Some((entry, _)) => entry.is_extra,
        None => is_common.iter().any(|prefix| name.starts_with(prefix)),
    }
}

/// The one name that the tables use for what has several. All integer types are one, for example.
pub(super) fn canonical(name: &str) -> std::borrow::Cow<'_, str> {
    let Some((structure, member)) = name.split_once('.') else { return name.into() };
    let structure = match structure {
        _ if is_opened(structure) => return canonical(member),
        "Real" | "LargeReal" | "Real64" if member.starts_with("Math.") => return member.into(),
        "IntInf" | "LargeInt" | "Int31" | "Int32" | "Int64" | "Position" | "CPN'Int" => "Int",
        "LargeReal" | "Real64" | "CPN'Real" => "Real",
        "Word31" => "Word",
        "SMLTime" => "Time",
        "CPN'Time" => "ModelTime",
        "CPN'Random" => "RandomValues",
        "CPN'IO" => "TextIO",
        "CPN'List" | "CPN'String" | "CPN'Array" => &structure["CPN'".len()..],
        _ => return name.into(),
    };
    format!("{structure}.{member}").into()
}

/// What a name means in a net with integer time, or with real time.
pub(super) fn binding_with_time(name: &str, real_time: bool) -> Option<Binding> {
    let name = canonical(name);
    let of_time = |member: &str| {
        let structure = if real_time { "RealTime" } else { "ModelTime" };
        binding(&format!("{structure}.{member}"))
    };
    match name.strip_prefix("ModelTime.") {
        Some(member) => of_time(member),
        None => binding(&name).or_else(|| of_time(&name)),
    }
}

pub(super) fn binding(name: &str) -> Option<Binding> {
    let Some((name, (entry, built))) = INDEX.get_key_value(name) else {
        return Exception::binding(name).or_else(|| structures::binding(name));
    };
    let poisoned = |errors: Vec<_>| Binding::new(Type::unit(), Meaning::Poisoned(errors.into()));
    Some(built.get_or_init(|| build(name, entry).unwrap_or_else(poisoned)).clone())
}

fn build(name: &'static str, entry: &Entry) -> Compiled<Binding> {
    let meaning = match entry.body {
        Body::Ml => {
            let declared = Environment::library_names(entry.text)?.values.into_values().next();
            return declared.map(|binding| Binding { built_in: true, ..binding }).ok_or(Vec::new());
        }
        Body::Primitive(primitive) => {
            Meaning::Value(Object::Primitive(entry.names, primitive).into())
        }
        Body::Named(run) => {
            Meaning::Value(Object::Method(Box::new(move |m, v| run(m, name, v))).into())
        }
        Body::Meaning(make) => make(),
    };
    let arena = Bump::new();
    let environment = Environment::new();
    let span = Source::whole("the library", entry.text).all();
    let node = Parser::new(&arena, &span, Arc::default()).ty().map_err(|error| vec![*error])?;
    let mut checker = Checker::new(&arena, span.clone(), &environment);
    for (variable, class) in
        [("'num", Class::Number), ("'whole", Class::Whole), ("'ord", Class::Ordered)]
    {
        let ty = match name.split_once('.') {
            Some(("Int", _)) => Type::int(),
            Some(("Real", _)) => Type::real(),
            Some(("String", _)) => Type::string(),
            Some(("Char", _)) => Type::char(),
            Some(("Word", _)) => Type::word(),
            _ => checker.unifier.fresh_in(class),
        };
        checker.bind_type_variable(variable, ty);
    }
    let ty = checker.annotation(&node);
    let scheme = checker.unifier.generalise(&ty, 0);
    checker.finish()?;
    let binding = Binding {
        built_in: true,
        multiset: entry.text.ends_with("ms"),
        ..Binding::new(scheme, meaning)
    };
    Ok(entry.effect.into_iter().fold(binding, with_effect))
}

/// Marks a function of the library. The effect gets its name and position where it is used.
pub(super) fn with_effect(mut binding: Binding, kind: EffectKind) -> Binding {
    let span = Source::whole("the library", "").all();
    binding.effects.add(Effect { kind, name: "".into(), span, in_delay: false });
    Binding { built_in: true, ..binding }
}

pub(super) fn type_binding(name: &str) -> Option<TypeBinding> {
    let parameter = || Type(Shape::Generic(0, Class::Any));
    let over = |name| Type::new(Head::Basic(name), [parameter()]);
    let simple = |name| Type::new(Head::Basic(name), []);
    let (arity, body) = match &*canonical(name) {
        "unit" => (0, Type::unit()),
        "bool" | "Bool.bool" => (0, Type::bool()),
        "int" | "intinf" | "Int.int" => (0, Type::int()),
        "real" | "Real.real" | "Math.real" => (0, Type::real()),
        "word" | "Word.word" => (0, Type::word()),
        "Random.rand" => (0, simple("rand")),
        "vector" | "Vector.vector" | "Array.vector" => (1, over("vector")),
        "array" => return structures::type_binding("Array.array"),
        "substring" => return structures::type_binding("Substring.substring"),
        "string" | "String.string" | "Char.string" | "Substring.string" => (0, Type::string()),
        "char" | "Char.char" | "String.char" | "Substring.char" => (0, Type::char()),
        "exn" => (0, Type::exn()),
        "order" => (0, order_type()),
        "TextIO.instream" | "instream" => (0, simple("instream")),
        "TextIO.outstream" | "outstream" => (0, simple("outstream")),
        "Word8Vector.vector" => (0, simple("bytes")),
        "StringCvt.radix" => (0, simple("radix")),
        "StringCvt.realfmt" => (0, simple("realfmt")),
        "IEEEReal.rounding_mode" => (0, simple("rounding_mode")),
        "list" | "ms" | "List.list" => (1, parameter().list()),
        "tms" => (1, parameter().timed().list()),
        "timed" => (1, parameter().timed()),
        "option" | "Option.option" => (1, over("option")),
        "ref" => (1, over("ref")),
        name => return structures::type_binding(name),
    };
    Some(TypeBinding::Constructor(arity, body))
}

pub(super) fn order_type() -> Type {
    Type::new(Head::Basic("order"), [])
}

pub(super) fn order(order: Ordering) -> Value {
    Value::Union((order as i8 + 1) as u32, None)
}

fn option(value: Option<Value>) -> Value {
    Value::union(u32::from(value.is_some()), value)
}

/// An ML integer, or `Overflow`.
pub(super) fn int(number: impl TryInto<i64>) -> Run<Value> {
    number.try_into().map_or_else(|_| Exception::Overflow.raise(), |number| Ok(Value::Int(number)))
}
