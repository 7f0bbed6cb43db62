//! CPN ML: syntax, types, values, evaluation and library.
//!
//! An [`Environment`] takes a model's declarations. A [`Scope`] then compiles the guard, the
//! inscriptions, the delay and the code segment of one transition. Each variable that they use gets
//! a slot, which is its position in a slice of values. Compiled code is immutable, shared between
//! threads, and evaluated on such a slice within a [`Context`].
//!
//! No input makes this module panic, overflow the stack or run without end: nesting, the size of
//! types, recursion and work are all limited. Model code reaches no file, socket or process.

mod bag;
mod calls;
mod code;
mod colour;
mod compile;
mod compiled;
mod context;
mod digest;
mod effects;
mod environment;
mod infer;
mod inscription;
mod lexer;
mod library;
mod list;
mod machine;
mod named_constants;
mod names;
mod object;
mod parser;
mod pattern;
mod scope;
mod subterm;
mod syntax;
mod term;
#[cfg(test)]
mod tests;
mod time;
mod types;
mod undrawn;
mod value;

pub(crate) use bag::Bag;
pub(crate) use colour::{ColourSet, Field, Kind};
pub(crate) use compiled::{Action, Conjunct, Equation, Expr, Guard};
pub(crate) use context::{Context, Draw, Draws, Stamp};
pub(crate) use effects::{Effect, EffectKind, Effects};
pub(crate) use environment::{Environment, distinct};
pub(crate) use inscription::{Inscription, Summand};
pub(crate) use lexer::{Lexer, Token, quote, unquote};
pub(crate) use list::List;
pub(crate) use machine::Refusal;
pub(crate) use named_constants::NamedConstants;
pub(crate) use pattern::Pattern;
pub(crate) use scope::{Enabling, Scope, SlotMeaning, Variable};
pub(crate) use subterm::{Construct, Subterm};
pub(crate) use time::Time;
pub(crate) use types::Type;
pub(crate) use value::{Real, Value};

use crate::diagnostic::Diagnostic;

/// What compiling gives: the thing, or every error found in its text.
pub(crate) type Compiled<T> = Result<T, Vec<Diagnostic>>;

/// How deep expressions, patterns and types may nest. Threads of unit tests have small stacks.
const NESTING: usize = if cfg!(test) { 120 } else { 1000 };

fn too_deep() -> String {
    format!("this is nested more than {NESTING} deep")
}
