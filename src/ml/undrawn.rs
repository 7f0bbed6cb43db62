//! What stands for a continuous draw where delays are ignored and nothing may be sampled.
//!
//! An undrawn value can be named, passed around and put into data, and the library computes
//! another from it. Whatever would decide by it, or hand it to the net, fails as the draw would
//! have. So a result that holds none is the same for every outcome of the draw.
//!
//! When writes are discarded, `step ()` and the wall clock give such values too.

use std::sync::{Arc, OnceLock};

use super::Value;
use super::machine::{Cause, Failure, Machine, Refusal, Run, ill_typed};
use super::object::Object;
use crate::diagnostic::Span;

pub(super) struct Undrawn {
    /// The function that draws.
    name: Arc<str>,
    /// Why the net may not depend on it.
    refusal: Refusal,
    /// The innermost call in the model's own code that gave it.
    site: OnceLock<Span>,
}

/// What is found among the parts of some values.
struct Scan<'v> {
    undrawn: Option<&'v Value>,
    /// Another part is a function or a reference.
    has_object: bool,
}

impl Undrawn {
    #[cold]
    pub fn failure(&self) -> Box<Failure> {
        let cause = Cause::Refused(self.name.clone(), self.refusal);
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
    pub(super) fn wrong_form<T>(&self) -> Run<T> {
        self.undrawn().map_or_else(ill_typed, |undrawn| Err(undrawn.failure()))
    }
}

impl Machine<'_> {
    /// The result of a continuous draw that cannot be made.
    pub fn skip_draw(&mut self, name: &str) -> Run<Value> {
        match self.context.ignore_delays {
            true => Ok(self.unknown(name, Refusal::ContinuousDraw)),
            false => Cause::Refused(name.into(), Refusal::ContinuousDraw).fail(),
        }
    }

    /// A value that the function `name` gives, and that nothing may be decided by.
    pub fn unknown(&mut self, name: &str, refusal: Refusal) -> Value {
        self.has_undrawn = true;
        Object::Undrawn(Undrawn { name: name.into(), refusal, site: OnceLock::new() }).into()
    }

    /// Fails if any part of the value is undrawn.
    #[inline]
    pub fn require_drawn(&mut self, value: &Value) -> Run<()> {
        if !self.has_undrawn {
            return Ok(());
        }
        self.scan(&[value])?.undrawn.map_or(Ok(()), Value::wrong_form)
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
        match self.scan(arguments)? {
            Scan { undrawn: None, .. } => run(self),
            Scan { undrawn: Some(undrawn), has_object: false } => Ok(undrawn.clone()),
            // The function might call that part or assign to it, so it cannot be skipped.
            Scan { undrawn: Some(undrawn), has_object: true } => undrawn.wrong_form(),
        }
    }

    #[cold]
    fn scan<'v>(&mut self, values: &[&'v Value]) -> Run<Scan<'v>> {
        let mut parts = values.to_vec();
        let mut found = None;
        let mut has_object = false;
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
        Ok(Scan { undrawn: found, has_object })
    }
}
