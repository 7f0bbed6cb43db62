//! The library: the Standard ML Basis as far as models use it, and the functions of CPN Tools.
//!
//! An entry is written in Rust with its type, or in ML itself. It is compiled when a model first
//! names it, so a run pays only for what it uses.

mod general;
mod io;
mod lists;
mod multisets;
mod numbers;
mod random;
mod strings;

use std::cmp::Ordering;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, LazyLock, OnceLock};

use bumpalo::Bump;
use hashbrown::HashMap;

pub(super) use multisets::coefficient;

use super::infer::Checker;
use super::machine::{Cause, Machine, Run};
use super::names::{Binding, Meaning, TypeBinding};
use super::object::{Binary, Object, Primitive, Unary};
use super::parser::Parser;
use super::term::Constructor;
use super::types::{Class, Head, Shape};
use super::{Compiled, Effect, EffectKind, Environment, Type, Value};
use crate::diagnostic::Source;

/// A function that needs its own name for its messages.
type NamedFunction = fn(&mut Machine<'_>, &str, &Value) -> Run<Value>;

struct Entry {
    /// Separated by spaces.
    names: &'static str,
    /// Its type, or its declaration if it is written in ML. The variables `'num` and `'ord` are
    /// overloaded, unless the name is that of one type's structure: `Real.max`.
    text: &'static str,
    body: Body,
    effect: Option<EffectKind>,
}

enum Body {
    Ml,
    Primitive(Primitive),
    Named(NamedFunction),
    Meaning(fn() -> Meaning),
}

impl Entry {
    const fn new(names: &'static str, text: &'static str, body: Body) -> Self {
        Self { names, text, body, effect: None }
    }

    const fn with(self, effect: EffectKind) -> Self {
        Self { effect: Some(effect), ..self }
    }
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
        io::ENTRIES,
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

/// The names that begin with `prefix`, in order.
pub(super) fn names(prefix: &str) -> Vec<&'static str> {
    let mut names: Vec<_> = INDEX.keys().copied().filter(|name| name.starts_with(prefix)).collect();
    names.sort_unstable();
    names
}

/// All integer types are one, and so are all real types.
fn canonical(name: &str) -> std::borrow::Cow<'_, str> {
    match name.split_once('.') {
        Some(("IntInf" | "LargeInt" | "Int31" | "Int32" | "Int64", member)) => {
            format!("Int.{member}").into()
        }
        Some(("LargeReal" | "Real64", member)) => format!("Real.{member}").into(),
        Some(("Real", member)) if member.starts_with("Math.") => member.into(),
        Some(("General", member)) => member.into(),
        _ => name.into(),
    }
}

pub(super) fn binding(name: &str) -> Option<Binding> {
    let Some((name, (entry, built))) = INDEX.get_key_value(&*canonical(name)) else {
        return Exception::binding(name);
    };
    let poisoned = |errors: Vec<_>| Binding::new(Type::unit(), Meaning::Poisoned(errors.into()));
    Some(built.get_or_init(|| build(name, entry).unwrap_or_else(poisoned)).clone())
}

fn build(name: &'static str, entry: &Entry) -> Compiled<Binding> {
    let meaning = match entry.body {
        Body::Ml => {
            let binding = Environment::library_binding(entry.text)?;
            return Ok(Binding { built_in: true, ..binding });
        }
        Body::Primitive(primitive) => {
            Meaning::Value(Object::Primitive(entry.names, primitive).into())
        }
        Body::Named(run) => {
            Meaning::Value(Object::Method(Box::new(move |m, v| run(m, name, v))).into())
        }
        Body::Meaning(make) => make(),
    };
    let (arena, environment) = (Bump::new(), Environment::new());
    let span = Source::whole("the library", entry.text).all();
    let node = Parser::new(&arena, &span, Arc::default()).ty().map_err(|error| vec![*error])?;
    let mut checker = Checker::new(&arena, span.clone(), &environment);
    for (variable, class) in [("'num", Class::Number), ("'ord", Class::Ordered)] {
        let ty = match name.split_once('.') {
            Some(("Int", _)) => Type::int(),
            Some(("Real", _)) => Type::real(),
            Some(("String", _)) => Type::string(),
            Some(("Char", _)) => Type::char(),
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
        "real" | "Real.real" => (0, Type::real()),
        "string" | "String.string" => (0, Type::string()),
        "char" | "Char.char" => (0, Type::char()),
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
        _ => return None,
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

/// The exceptions of the library.
#[derive(Clone, Copy, Debug)]
pub(super) enum Exception {
    Bind,
    Chr,
    Div,
    Domain,
    Empty,
    Fail,
    Match,
    Option,
    Overflow,
    Size,
    Subscript,
    Subtract,
    UnequalLengths,
}

impl Exception {
    fn binding(name: &str) -> Option<Binding> {
        let exception = match name {
            "Bind" => Self::Bind,
            "Chr" => Self::Chr,
            "Div" => Self::Div,
            "Domain" => Self::Domain,
            "Empty" | "List.Empty" => Self::Empty,
            "Fail" => Self::Fail,
            "Match" => Self::Match,
            "Option" | "Option.Option" => Self::Option,
            "Overflow" => Self::Overflow,
            "Size" => Self::Size,
            "Subscript" => Self::Subscript,
            "Subtract" => Self::Subtract,
            "ListPair.UnequalLengths" => Self::UnequalLengths,
            _ => return None,
        };
        let argument = matches!(exception, Self::Fail).then(Type::string);
        Some(exception_binding(exception.constructor(), argument))
    }

    fn constructor(self) -> Constructor {
        Constructor::Exception(self as u32, format!("{self:?}").into())
    }

    #[cold]
    pub fn raise<T>(self) -> Run<T> {
        Cause::Exception(self.constructor().build(Value::Unit).unwrap_or_default()).fail()
    }

    fn name_and_argument(exception: &Value) -> Run<&[Value; 2]> {
        match exception {
            Value::Union(_, Some(named)) => named.parts(),
            _ => super::machine::ill_typed(),
        }
    }

    /// The message for one that nothing handles.
    pub fn describe(exception: &Value) -> String {
        let Ok([Value::String(name), argument]) = Self::name_and_argument(exception) else {
            return "uncaught exception".into();
        };
        let detail = match (&**name, argument) {
            (_, Value::String(text)) => &format!("{text:.500}"),
            ("Bind", _) => "the value does not fit the pattern",
            ("Match", _) => "no pattern fits the value",
            ("Div", _) => "division by zero",
            ("Empty", _) => "the list is empty",
            ("Option", _) => "the option is NONE",
            ("Overflow", _) => "the number needs over 64 bits",
            ("Subscript", _) => "the position is out of range",
            ("Subtract", _) => "what is taken away is not there",
            _ => return format!("uncaught exception {name}"),
        };
        format!("uncaught exception {name}: {detail}")
    }
}

fn exception_binding(constructor: Constructor, argument: Option<Type>) -> Binding {
    match argument {
        Some(from) => {
            Binding::new(Type::function(from, Type::exn()), Meaning::Constructor(constructor))
        }
        None => Binding::new(
            Type::exn(),
            Meaning::Constant(constructor.build(Value::Unit).unwrap_or_default()),
        ),
    }
}

/// An exception that differs from all others.
pub(super) fn new_exception(name: &str, argument: Option<Type>) -> Binding {
    static NEXT: AtomicU32 = AtomicU32::new(Exception::UnequalLengths as u32 + 1);
    let number = NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    exception_binding(Constructor::Exception(number, name.into()), argument)
}
