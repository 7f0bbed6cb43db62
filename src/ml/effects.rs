//! What code may do besides computing, known without running it.
//!
//! Code has the effects of every function that it names, even if it never calls it.

use std::sync::Arc;

use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectKind {
    /// A random draw with finitely many outcomes: `discrete`, `bernoulli`, `CS.ran`.
    FiniteDraw,
    /// Any other draw: `uniform`, `exponential`, `poisson`.
    ContinuousDraw,
    /// `time ()`.
    ReadsClock,
    /// An absolute time stamp, `x @ t`.
    AbsoluteStamp,
    /// `:=`, `inc` or `dec`, perhaps of a harmless local reference.
    WritesReference,
    /// Files, sockets, the console or the simulator's own state.
    Io,
}

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    /// The library function.
    pub name: Arc<str>,
    /// Where the model names it.
    pub span: Span,
    /// It is within a delay or a time stamp, which is not evaluated when time is ignored.
    pub in_delay: bool,
}

/// The first effect of each kind, within delays and outside them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effects(Vec<Effect>);

impl Effects {
    pub fn is_pure(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Effect> {
        self.0.iter()
    }

    pub fn find(&self, kind: EffectKind) -> Option<&Effect> {
        self.iter().find(|effect| effect.kind == kind)
    }

    pub fn extend(&mut self, other: &Self) {
        other.iter().for_each(|effect| self.add(effect.clone()));
    }

    pub(super) fn add(&mut self, effect: Effect) {
        if !self.iter().any(|old| (old.kind, old.in_delay) == (effect.kind, effect.in_delay)) {
            self.0.push(effect);
        }
    }
}
