//! The exceptions of the library, and the texts of all exceptions.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::ml::machine::{Cause, Run, ill_typed};
use crate::ml::names::{Binding, Meaning};
use crate::ml::term::Constructor;
use crate::ml::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ml) enum Exception {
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
    // Those from here on give way to a variable of the same name, as in `val Beta = 0.5`.
    Span,
    Unordered,
    NoSingleton,
    Error,
    Stop,
    RealToIntInf,
    IntInfToReal,
    Bernoulli,
    Beta,
    Binomial,
    Chisq,
    Discrete,
    Erlang,
    Exponential,
    Gamma,
    Normal,
    Poisson,
    Rayleigh,
    Student,
    Uniform,
    Weibull,
}

/// The name of each exception comes first, and then any other.
pub(super) const NAMES: &[(&str, Exception)] = &[
    ("Bind", Exception::Bind),
    ("Chr", Exception::Chr),
    ("Div", Exception::Div),
    ("Domain", Exception::Domain),
    ("Empty", Exception::Empty),
    ("List.Empty", Exception::Empty),
    ("Fail", Exception::Fail),
    ("Match", Exception::Match),
    ("Option", Exception::Option),
    ("Option.Option", Exception::Option),
    ("Overflow", Exception::Overflow),
    ("Size", Exception::Size),
    ("Subscript", Exception::Subscript),
    ("Subtract", Exception::Subtract),
    ("ListPair.UnequalLengths", Exception::UnequalLengths),
    ("Span", Exception::Span),
    ("IEEEReal.Unordered", Exception::Unordered),
    ("no_singleton", Exception::NoSingleton),
    ("CPN'Error", Exception::Error),
    ("CPN'Stop", Exception::Stop),
    ("RealToIntInfExn", Exception::RealToIntInf),
    ("IntInfToRealExn", Exception::IntInfToReal),
    ("Bernoulli", Exception::Bernoulli),
    ("Beta", Exception::Beta),
    ("Binomial", Exception::Binomial),
    ("Chisq", Exception::Chisq),
    ("Discrete", Exception::Discrete),
    ("Erlang", Exception::Erlang),
    ("Exponential", Exception::Exponential),
    ("Gamma", Exception::Gamma),
    ("Normal", Exception::Normal),
    ("Poisson", Exception::Poisson),
    ("Rayleigh", Exception::Rayleigh),
    ("Student", Exception::Student),
    ("Uniform", Exception::Uniform),
    ("Weibull", Exception::Weibull),
];

impl Exception {
    fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub(super) fn binding(name: &str) -> Option<Binding> {
        let exception = Self::named(name)?;
        let argument = matches!(exception, Self::Fail | Self::Error | Self::Stop);
        let binding = exception_binding(exception.constructor(), argument.then(Type::string));
        Some(Binding { built_in: exception >= Self::Span, ..binding })
    }

    fn constructor(self) -> Constructor {
        let name = NAMES.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0);
        Constructor::Exception(self as u32, name.rsplit('.').next().unwrap_or(name).into())
    }

    #[cold]
    pub fn raise<T>(self) -> Run<T> {
        Cause::Exception(self.constructor().build(Value::Unit).unwrap_or_default()).fail()
    }

    /// Raises one that carries a string, such as `Fail`.
    #[cold]
    pub fn raise_with<T>(self, text: &str) -> Run<T> {
        let exception = self.constructor().build(Value::String(text.into()));
        Cause::Exception(exception.unwrap_or_default()).fail()
    }

    /// Which of the library's a raised value is, if any, with its name and its argument.
    fn parts(exception: &Value) -> Run<(Option<Self>, &str, &Value)> {
        let Value::Union(number, Some(named)) = exception else { return ill_typed() };
        let [name, argument] = named.parts()?;
        let known = NAMES.iter().map(|entry| entry.1).find(|known| *known as u32 == *number);
        Ok((known, name.text()?, argument))
    }

    /// `exnName`.
    pub(super) fn name_of(exception: &Value) -> Run<&str> {
        Self::parts(exception).map(|(_, name, _)| name)
    }

    /// `exnMessage`, in the words of SML/NJ.
    pub(super) fn message(exception: &Value) -> Run<String> {
        let (known, name, argument) = Self::parts(exception)?;
        Ok(match known {
            Some(Self::Fail) => format!("Fail: {}", argument.text()?),
            Some(Self::Bind) => "nonexhaustive binding failure".into(),
            Some(Self::Match) => "nonexhaustive match failure".into(),
            Some(Self::Div) => "divide by zero".into(),
            Some(Self::Domain) => "domain error".into(),
            Some(Self::Overflow) => "overflow".into(),
            Some(Self::Size) => "size".into(),
            Some(Self::Subscript) => "subscript out of bounds".into(),
            _ => name.into(),
        })
    }

    /// The message for one that nothing handles.
    pub fn describe(exception: &Value) -> String {
        let Ok((known, name, argument)) = Self::parts(exception) else {
            return "uncaught exception".into();
        };
        let detail = match (known, argument) {
            (_, Value::String(text)) => &format!("{text:.500}"),
            (Some(Self::Bind), _) => "the value does not fit the pattern",
            (Some(Self::Match), _) => "no pattern fits the value",
            (Some(Self::Div), _) => "division by zero",
            (Some(Self::Empty), _) => "the list is empty",
            (Some(Self::Option), _) => "the option is NONE",
            (Some(Self::Overflow), _) => "the number needs over 64 bits",
            (Some(Self::Subscript), _) => "the position is out of range",
            (Some(Self::Subtract), _) => "what is taken away is not there",
            (Some(Self::NoSingleton), _) => "`ms_to_col` needs exactly one token",
            (Some(law), _) if law >= Self::Bernoulli => "it cannot draw with these parameters",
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
pub(in crate::ml) fn new_exception(name: &str, argument: Option<Type>) -> Binding {
    static NEXT: AtomicU32 = AtomicU32::new(NAMES.len() as u32);
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    exception_binding(Constructor::Exception(number, name.into()), argument)
}
