//! What stands for a continuous draw where delays are ignored and nothing may be sampled.
//!
//! An undrawn value can be named, passed around and put into data, and the library computes
//! another from it. Whatever would decide by it, or hand it to the net, fails as the draw would
//! have. So a result that holds none is the same for every outcome of the draw.

use std::sync::{Arc, OnceLock};

use super::Value;
use super::machine::{Cause, Failure, Machine, Run, ill_typed};
use super::object::Object;
use crate::diagnostic::Span;

const REASON: &str = "draws from infinitely many outcomes, so the graph would depend on the run";

pub(super) struct Undrawn {
    /// The function that draws.
    name: Arc<str>,
    /// Why the net may not depend on it, in words that follow the name.
    reason: &'static str,
    /// The innermost call in the model's own code that gave it.
    site: OnceLock<Span>,
}

impl Undrawn {
    #[cold]
    pub fn failure(&self) -> Box<Failure> {
        let cause = Cause::Refused(self.name.clone(), self.reason);
        Box::new(Failure { cause, at: self.site.get().cloned() })
    }
}

impl Value {
    #[inline]
    pub(super) fn undrawn(&self) -> Option<&Undrawn> {
        let Self::Opaque(opaque) = self else { return None };
        if let Object::Undrawn(undrawn) = &*opaque.object { Some(undrawn) } else { None }
    }

    /// Gives a fresh undrawn value the position of the call that returned it.
    #[inline]
    pub(super) fn locate(&self, site: &Option<Span>) {
        if let Some((undrawn, site)) = self.undrawn().zip(site.as_ref()) {
            undrawn.site.get_or_init(|| site.clone());
        }
    }

    /// The failure for a value that is not of the form that its type promises.
    #[cold]
    pub(super) fn misfit<T>(&self) -> Run<T> {
        self.undrawn().map_or_else(ill_typed, |undrawn| Err(undrawn.failure()))
    }
}

impl Machine<'_> {
    /// The result of a continuous draw that cannot be made.
    pub fn skip_draw(&mut self, name: &str) -> Run<Value> {
        match self.context.ignore_delays {
            true => Ok(self.unknown(name, REASON)),
            false => Cause::Refused(name.into(), REASON).fail(),
        }
    }

    /// A value that the function `name` gives, and that nothing may be decided by.
    pub fn unknown(&mut self, name: &str, reason: &'static str) -> Value {
        self.has_undrawn = true;
        Object::Undrawn(Undrawn { name: name.into(), reason, site: OnceLock::new() }).into()
    }

    /// Fails if any part of the value is undrawn.
    #[inline]
    pub fn require_drawn(&mut self, value: &Value) -> Run<()> {
        if !self.has_undrawn {
            return Ok(());
        }
        self.find_undrawn(&[value])?.0.map_or(Ok(()), Value::misfit)
    }

    /// Runs a function of the library, unless its result depends on a draw.
    #[inline]
    pub fn primitive(
        &mut self,
        arguments: &[&Value],
        run: impl FnOnce(&mut Self) -> Run<Value>,
    ) -> Run<Value> {
        if !self.has_undrawn {
            return run(self);
        }
        match self.find_undrawn(arguments)? {
            (None, _) => run(self),
            (Some(undrawn), false) => Ok(undrawn.clone()),
            // Skipping it might skip an assignment.
            (Some(undrawn), true) => undrawn.misfit(),
        }
    }

    /// An undrawn part of the values, and whether another is a function or a reference.
    #[cold]
    fn find_undrawn<'v>(&mut self, values: &[&'v Value]) -> Run<(Option<&'v Value>, bool)> {
        let (mut parts, mut found, mut has_object) = (values.to_vec(), None, false);
        while let Some(part) = parts.pop() {
            self.spend(1)?;
            match part {
                Value::Opaque(_) if part.undrawn().is_some() => found = Some(part),
                Value::Opaque(_) => has_object = true,
                Value::Tuple(items) => parts.extend(items.iter()),
                Value::List(list) => parts.extend(list.runs().map(|(element, _)| element)),
                Value::Union(_, Some(argument)) => parts.push(argument),
                _ => {}
            }
        }
        Ok((found, has_object))
    }
}
