//! The state of one evaluation, and calls.
//!
//! Arguments and local variables live on one stack of values. A call in tail position reuses its
//! caller's frame. Every call and allocation spends fuel, and every call checks the depth of the
//! native stack, so each evaluation ends.

mod code;
mod failure;
mod matching;

pub(super) use code::Code;
pub(crate) use failure::Refusal;
pub(super) use failure::{Cause, Failure, Run, ill_typed};

use super::library::Exception;
use super::object::{Arguments, Object, Opaque, Primitive, Reference};
use super::term::{Constructor, Match};
use super::{Context, List, Value};
use crate::diagnostic::Span;
use crate::limits::cancellation_point;
use crate::threads::own_stack_bytes;

/// The fuel for one element of a list.
pub(super) const CELL: u64 = 8;

/// A compiled function. Its frame holds its arguments and then its local variables.
pub(super) struct Body {
    pub arity: usize,
    /// The fuel for a call.
    pub cost: u64,
    pub frame_size: usize,
    pub clauses: Vec<(Vec<Match>, Code)>,
    pub site: Option<Span>,
}

impl Body {
    /// Whether it is `fn (a, b, …) => …` with so many variables. They then follow the argument in
    /// its frame, so a caller can put them there and build no tuple.
    pub fn spreads(&self, count: usize) -> bool {
        let [(patterns, _)] = &self.clauses[..] else { return false };
        let [Match::Tuple(parts)] = &patterns[..] else { return false };
        let is_next = |(part, next): (&Match, u32)| matches!(part, Match::Bind(at) if *at == next);
        parts.len() == count && parts.iter().zip(1..).all(is_next)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Frame<'f> {
    pub base: usize,
    /// The running function, if any.
    pub function: Option<&'f Opaque>,
}

/// Why code is being evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Declaration,
    /// To find a constant in a pattern, which must not depend on any reference.
    Folding,
    Occurrence,
    /// An occurrence of which the delays are not wanted.
    Untimed,
}

pub(super) struct Machine<'a> {
    pub context: &'a mut Context,
    pub purpose: Purpose,
    slots: &'a [Value],
    pub stack: Vec<Value>,
    pub fuel: u64,
    /// Where the native stack was at the start.
    origin: usize,
    /// How much of it may be used. The other half is for the callers, and for the library's functions.
    room: usize,
    /// A function to go on with once the running one returns. Its arguments top the stack.
    pub tail_call: Option<Opaque>,
    /// Whether `ref` has been applied, after which a declaration's type may not be generalised.
    pub made_reference: bool,
    /// Whether any [undrawn](super::undrawn) value has been made.
    pub has_undrawn: bool,
    /// A pattern has met an undrawn value, or a reference that may not be read. The evaluation is
    /// then void, and ends with this.
    pub undecided: Option<Box<Failure>>,
}

/// How far an application got.
pub(super) enum Applied {
    Done(Value),
    /// The function has all its arguments, on top of the stack.
    Ready(Opaque),
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        self.context.spent += self.context.fuel.saturating_sub(self.fuel);
        self.pop_to(0);
        self.context.stack = std::mem::take(&mut self.stack);
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn new(context: &'a mut Context, slots: &'a [Value], purpose: Purpose) -> Self {
        let stack = std::mem::take(&mut context.stack);
        let fuel = context.fuel;
        let origin = stack_position();
        Self {
            context,
            purpose,
            slots,
            stack,
            fuel,
            origin,
            room: own_stack_bytes() / 2,
            tail_call: None,
            made_reference: false,
            has_undrawn: false,
            undecided: None,
        }
    }

    #[inline]
    pub fn spend(&mut self, fuel: u64) -> Run<()> {
        cancellation_point();
        self.fuel = self.fuel.saturating_sub(fuel);
        if self.fuel == 0 { Self::out_of_fuel() } else { Ok(()) }
    }

    #[cold]
    fn out_of_fuel() -> Run<()> {
        Cause::Error("this evaluation does not end, or needs too much time or memory".into()).fail()
    }

    #[inline]
    pub fn compare(&mut self, a: &Value, b: &Value) -> Run<std::cmp::Ordering> {
        let order = a.compare(b, &mut self.fuel);
        self.spend(0).map(|()| order)
    }

    #[inline]
    pub fn equal(&mut self, a: &Value, b: &Value) -> Run<bool> {
        self.compare(a, b).map(std::cmp::Ordering::is_eq)
    }

    /// Puts `(element, count)` pairs in front of a list, and spends fuel for each.
    pub fn prepend<'v>(
        &mut self,
        runs: impl Iterator<Item = (&'v Value, u64)>,
        rest: List,
    ) -> Run<List> {
        let runs: smallvec::SmallVec<[_; 16]> = runs.collect();
        self.spend(CELL * runs.len() as u64)?;
        Ok(rest.prepend_runs(runs.into_iter().map(|(element, count)| (element.clone(), count))))
    }

    pub fn construct(&mut self, constructor: &Constructor, argument: Value) -> Run<Value> {
        self.spend(CELL)?;
        if let Constructor::Reference = constructor {
            self.made_reference = true;
            let declared = self.purpose == Purpose::Declaration;
            return Ok(Object::Reference(Reference::new(argument, declared)).into());
        }
        if let Constructor::Index | Constructor::Cons = constructor {
            self.require_drawn(&argument)?;
        }
        constructor.build(argument).map_or_else(ill_typed, Ok)
    }

    pub fn read(&self, reference: &Value) -> Run<Value> {
        match reference {
            Value::Opaque(opaque) if self.purpose != Purpose::Folding => match &*opaque.object {
                Object::Reference(cell) => Ok(self
                    .context
                    .written
                    .get(&opaque.address())
                    .cloned()
                    .unwrap_or_else(|| cell.get())),
                _ => ill_typed(),
            },
            _ => ill_typed(),
        }
    }

    /// `:=`. A declared reference may always be given the value that it has. A model that discards
    /// its writes does that with `log := TextIO.openOut name`, since all streams are then alike.
    pub fn write(&mut self, reference: &Value, contents: Value) -> Run<Value> {
        let Value::Opaque(opaque) = reference else { return ill_typed() };
        let Object::Reference(cell) = &*opaque.object else { return ill_typed() };
        if !cell.declared || self.purpose == Purpose::Declaration {
            cell.set(contents);
        } else if self.context.allow_writes {
            self.context.written.insert(opaque.address(), contents);
        } else if !self.equal(&cell.get(), &contents)? {
            return Cause::Refused(":=".into(), Refusal::Assignment).fail();
        }
        Ok(Value::Unit)
    }

    pub fn call(&mut self, function: &Value, argument: Value) -> Run<Value> {
        let value = match self.apply(function, argument)? {
            Applied::Done(value) => value,
            Applied::Ready(function) => self.enter(&function)?,
        };
        self.require_drawn(&value).map(|()| value)
    }

    /// Whether delays count as 0.
    #[inline(always)]
    pub fn skips_delays(&self) -> bool {
        self.context.ignore_delays || self.purpose == Purpose::Untimed
    }

    /// As [`call`](Self::call), for a function that is given each element of a list.
    #[inline]
    pub fn call_on(&mut self, function: &Value, argument: &Value) -> Run<Value> {
        let Value::Opaque(closure) = function else { return ill_typed() };
        let Some(body) = closure.body().filter(|body| body.arity == 1) else {
            return self.call(function, argument.clone());
        };
        let value = match &body.clauses[..] {
            // The pattern takes the argument apart, so nothing needs a copy of the whole.
            [(patterns, code)] if let [pattern @ Match::Tuple(_)] = &patterns[..] => {
                let base = self.stack.len();
                self.open_frame(body, base)?;
                if !self.bind(pattern, argument, base) {
                    return Exception::Match.raise().map_err(|failure| failure.or_at(&body.site));
                }
                let result = code.run(self, Frame { base, function: Some(closure) })?;
                self.leave(base, result)?
            }
            _ => {
                self.stack.push(argument.copied());
                self.enter(closure)?
            }
        };
        self.require_drawn(&value).map(|()| value)
    }

    /// Gives a function one more argument, and runs it if it is the library's own.
    pub fn apply(&mut self, function: &Value, argument: Value) -> Run<Applied> {
        let Value::Opaque(opaque) = function else { return ill_typed() };
        let given = match &*opaque.object {
            Object::Primitive(_, Primitive::Unary(run)) => {
                return self.primitive(&[&argument], |m| run(m, &argument)).map(Applied::Done);
            }
            Object::Primitive(_, Primitive::Pair(run)) => {
                let [a, b] = argument.parts()?;
                return self.primitive(&[a, b], |m| run(m, a, b)).map(Applied::Done);
            }
            Object::Method(run) => {
                return self.primitive(&[&argument], |m| run(m, &argument)).map(Applied::Done);
            }
            Object::Undrawn(undrawn) => return Err(undrawn.failure()),
            Object::Constructor(c) => return self.construct(c, argument).map(Applied::Done),
            Object::Partial(Arguments(given)) => &given[..],
            _ => std::slice::from_ref(function),
        };
        let [Value::Opaque(callee), earlier @ ..] = given else { return ill_typed() };
        if let (Some((_, Primitive::Curried(run))), [first]) = (callee.primitive(), earlier) {
            return self
                .primitive(&[first, &argument], |m| run(m, first, &argument))
                .map(Applied::Done);
        }
        if callee.body().is_some_and(|body| body.arity == given.len()) {
            self.stack.extend_from_slice(earlier);
            self.stack.push(argument);
            return Ok(Applied::Ready(callee.clone()));
        }
        self.spend(CELL + 3 * given.len() as u64)?;
        let given = given.iter().cloned().chain([argument]).collect();
        Ok(Applied::Done(Object::Partial(Arguments(given)).into()))
    }

    /// Runs a closure whose arguments top the stack, and pops them.
    pub fn enter(&mut self, function: &Opaque) -> Run<Value> {
        let base = self.stack.len() - function.body().map_or(0, |body| body.arity);
        let result = self.run_clauses(function, base)?;
        self.leave(base, result)
    }

    /// The same for a function that [spreads](Body::spreads) its argument, whose frame starts at `base`.
    pub fn enter_spread(&mut self, function: &Opaque, base: usize) -> Run<Value> {
        let Some(body) = function.body() else { return ill_typed() };
        self.open_frame(body, base)?;
        let result = body.clauses[0].1.run(self, Frame { base, function: Some(function) })?;
        self.leave(base, result)
    }

    #[inline(always)]
    fn open_frame(&mut self, body: &Body, base: usize) -> Run<()> {
        if stack_position().abs_diff(self.origin) > self.room {
            return Self::too_deep();
        }
        self.spend(body.cost + body.frame_size as u64)?;
        while self.stack.len() < base + body.frame_size {
            self.stack.push(Value::Unit);
        }
        Ok(())
    }

    #[cold]
    fn too_deep() -> Run<()> {
        Cause::Error("this recursion does not end, or goes too deep".into()).fail()
    }

    /// Makes the tail calls that a function has left, and pops its frame.
    #[inline(always)]
    fn leave(&mut self, base: usize, mut result: Value) -> Run<Value> {
        if self.tail_call.is_some() {
            result = self.tail_calls(base)?;
        }
        self.pop_to(base);
        Ok(result)
    }

    fn tail_calls(&mut self, base: usize) -> Run<Value> {
        let mut result = Value::Unit;
        while let Some(next) = self.tail_call.take() {
            let arguments = self.stack.len() - next.body().map_or(0, |body| body.arity);
            self.stack.drain(base..arguments);
            result = self.run_clauses(&next, base)?;
        }
        Ok(result)
    }

    #[inline(always)]
    pub fn pop_to(&mut self, height: usize) {
        while self.stack.len() > height
            && let Some(value) = self.stack.pop()
        {
            value.discard();
        }
    }

    #[inline]
    fn run_clauses(&mut self, function: &Opaque, base: usize) -> Run<Value> {
        let Some(body) = function.body() else { return ill_typed() };
        self.open_frame(body, base)?;
        'clauses: for (patterns, code) in &body.clauses {
            for (offset, pattern) in patterns.iter().enumerate() {
                if !matches!(pattern, Match::Any) {
                    let argument = std::mem::take(&mut self.stack[base + offset]);
                    let matched = self.bind(pattern, &argument, base);
                    self.stack[base + offset] = argument;
                    if !matched {
                        continue 'clauses;
                    }
                }
            }
            return code.run(self, Frame { base, function: Some(function) });
        }
        Exception::Match.raise().map_err(|failure| failure.or_at(&body.site))
    }
}
