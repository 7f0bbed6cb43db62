//! Properties of a net: what they say, and how they are read.
//!
//! [`text`] reads them in the model's own terms, and [`contest`] from the formula files of the Model
//! Checking Contest. Both give [`Temporal`] formulas over the conditions of
//! [`condition`](crate::condition).

mod automaton;
mod contest;
mod subformulas;
mod temporal;
mod text;

pub(crate) use self::automaton::{Automaton, Edge, Marks, Valuation};
pub(crate) use self::subformulas::{Literal, Operator, Subformulas};
pub(crate) use self::temporal::{Paths, Temporal};
use crate::condition::{ConditionCompiler, Formula, Quantity};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::Input;
use crate::formats::cpnl::PropertyFile;
use crate::limits::Limits;
use crate::ml::Environment;
use crate::net::{Net, PropertyText};

/// A formula may have this many temporal operators and conditions between them. It keeps a set of
/// either within one number.
const MAX_PARTS: usize = Marks::BITS as usize;

pub(crate) struct Property {
    pub name: String,
    pub claim: Claim,
}

/// What a property says, or asks for.
#[derive(Clone, Debug)]
pub(crate) enum Claim {
    /// The formula holds in the initial marking. Invariants and reachability are among these.
    Ctl(Temporal),
    /// The formula holds of every run.
    Ltl(Temporal),
    Bound(Quantity),
    Count(Formula),
    Standard(Standard),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standard {
    DeadlockFree,
    OneSafe,
    StableMarking,
    QuasiLive,
    Live,
    Bounded,
    Sound,
}

impl Standard {
    pub const NAMES: [(&str, Self); 7] = [
        ("deadlock-free", Self::DeadlockFree),
        ("one-safe", Self::OneSafe),
        ("stable-marking", Self::StableMarking),
        ("quasi-live", Self::QuasiLive),
        ("live", Self::Live),
        ("bounded", Self::Bounded),
        ("sound", Self::Sound),
    ];
}

impl Claim {
    /// An LTL claim, unless it is too large for an automaton. A conjunction is checked part by part.
    fn ltl(formula: Temporal) -> Result<Self, Diagnostic> {
        let fits = |part: &Temporal| {
            let parts = Subformulas::of(part);
            let untils = parts.operators.iter().filter(|it| matches!(it, Operator::Until(..)));
            parts.conditions.len().max(untils.count()) <= MAX_PARTS
        };
        if formula.conjuncts().iter().all(fits) {
            return Ok(Self::Ltl(formula));
        }
        Err(Diagnostic::error(format!(
            "this formula has more than {MAX_PARTS} conditions or temporal operators"
        )))
    }
}

/// Compiles properties as they are written, or finds the errors of all of them.
pub(crate) fn compile(
    net: &Net,
    environment: &Environment,
    texts: &[PropertyText],
) -> Result<Vec<Property>> {
    let compiler = ConditionCompiler::new(net, environment);
    let (mut properties, mut errors) = (Vec::new(), Vec::new());
    for PropertyText { name, kind, text } in texts {
        match text::claim(&compiler, *kind, text) {
            Ok(claim) => properties.push(Property { name: name.clone(), claim }),
            Err(error) if error.kind() == ErrorKind::Input => {
                errors.extend_from_slice(error.diagnostics());
            }
            Err(error) => return Err(error),
        }
    }
    if errors.is_empty() { Ok(properties) } else { Err(errors.into()) }
}

/// Reads a formula file of the contest, or a `.cpnl` file of properties.
pub(crate) fn read(input: Input<'_>, net: &Net, limits: &Limits) -> Result<Vec<Property>> {
    let name = input.file.clone();
    let properties = if input.is_markup() {
        contest::read(input, net, limits)?
    } else {
        let file = PropertyFile::parse(&input.into_text()?)?;
        let mut environment = net.environment.clone();
        let errors = file.declarations.iter().flat_map(|text| environment.declare(text));
        let errors: Vec<_> = errors.filter(Diagnostic::is_error).collect();
        if !errors.is_empty() {
            return Err(errors.into());
        }
        compile(net, &environment, &file.properties)?
    };
    if properties.is_empty() {
        return Err(Error::input("there is no property in this file").or_in(&name));
    }
    Ok(properties)
}
