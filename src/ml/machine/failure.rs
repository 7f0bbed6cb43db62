//! The ways in which an evaluation fails, among them a value that has not the form of its type.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Span};
use crate::ml::library::Exception;
use crate::ml::{List, Value};
use crate::setting::Sentence;

pub(in crate::ml) type Run<T> = Result<T, Box<Failure>>;

pub(in crate::ml) struct Failure {
    pub cause: Cause,
    /// The innermost piece of the model's own code that was running.
    pub at: Option<Span>,
}

pub(in crate::ml) enum Cause {
    /// The only cause that `handle` catches.
    Exception(Value),
    Error(String),
    /// The function of this name does what the context does not allow.
    Refused(Arc<str>, Refusal),
    /// A `val` was needed whose own evaluation was refused, with that error.
    Unavailable(Arc<Diagnostic>),
}

/// What a function does that the context does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Clock,
    FiniteDraw,
    ContinuousDraw,
    Assignment,
    /// Output that could be discarded.
    Write,
    /// Any other input or output.
    Io,
    /// It gives something like the number of the step, and the net would depend on that.
    RunDependent,
}

impl Refusal {
    /// The words that follow the function's name in a message.
    fn reason(self) -> &'static str {
        match self {
            Self::Clock => "reads the clock, which has no value in this treatment of time",
            Self::FiniteDraw => "draws at random, which is not allowed here",
            Self::ContinuousDraw => {
                "draws from infinitely many outcomes, so the graph would depend on the run"
            }
            Self::Assignment => {
                "changes a declared reference, so the graph would depend on the run"
            }
            Self::Write | Self::Io => "does input or output, which model code may not",
            Self::RunDependent => "depends on the run, so it may only be written",
        }
    }
}

impl Cause {
    pub fn fail<T>(self) -> Run<T> {
        Err(Box::new(Failure { cause: self, at: None }))
    }
}

/// The failure for a value of the wrong type. Type inference rules that out, except where it is
/// lenient, as with the time in `x @ t`, which may be an integer or a real.
#[cold]
pub(in crate::ml) fn ill_typed<T>() -> Run<T> {
    Cause::Error("a value does not have the type that its code expects".into()).fail()
}

impl Failure {
    /// Puts the failure at `site`, unless it has a position already.
    #[cold]
    pub fn or_at(mut self: Box<Self>, site: &Option<Span>) -> Box<Self> {
        self.at = self.at.or_else(|| site.clone());
        self
    }

    /// The error for the user. `piece` is the inscription or declaration that was evaluated.
    pub fn diagnostic(&self, piece: &Span) -> Diagnostic {
        let message = match &self.cause {
            Cause::Exception(exception) => Exception::describe(exception),
            Cause::Error(message) => message.clone(),
            Cause::Refused(name, refusal) => format!("`{name}` {}", refusal.reason()),
            Cause::Unavailable(reason) => return Diagnostic::clone(reason),
        };
        let at = self.at.as_ref().unwrap_or(piece);
        let within =
            Arc::ptr_eq(&at.source, &piece.source) && piece.range.contains(&at.range.start);
        let mut error = Diagnostic::error(message).at(at.clone());
        if let Cause::Refused(_, Refusal::Write) = self.cause {
            error = error
                .advice(Sentence::new("`{}` runs a model that only writes", ["discard_writes"]));
        }
        if within { error } else { error.note(format!("reached from {piece}")) }
    }
}

/// Each of these gives the contents of a value whose form follows from its type.
impl Value {
    #[inline]
    pub(in crate::ml) fn truth(&self) -> Run<bool> {
        if let Self::Bool(truth) = self { Ok(*truth) } else { self.wrong_form() }
    }

    #[inline]
    pub(in crate::ml) fn int(&self) -> Run<i64> {
        if let Self::Int(number) = self { Ok(*number) } else { self.wrong_form() }
    }

    pub(in crate::ml) fn float(&self) -> Run<f64> {
        if let Self::Real(number) = self { Ok(number.get()) } else { self.wrong_form() }
    }

    pub(in crate::ml) fn text(&self) -> Run<&str> {
        if let Self::String(text) = self { Ok(text) } else { self.wrong_form() }
    }

    #[inline]
    pub(in crate::ml) fn items(&self) -> Run<&List> {
        if let Self::List(list) = self { Ok(list) } else { self.wrong_form() }
    }

    #[inline]
    pub(in crate::ml) fn fields(&self) -> Run<&[Self]> {
        if let Self::Tuple(parts) = self { Ok(parts) } else { self.wrong_form() }
    }

    #[inline]
    pub(in crate::ml) fn parts<const N: usize>(&self) -> Run<&[Self; N]> {
        self.fields()?.try_into().or_else(|_| ill_typed())
    }
}
