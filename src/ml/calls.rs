//! Remembers the latest calls of a model's pure functions.
//!
//! The guards and arcs of a marking's transitions call the same functions on the same tokens again
//! and again. A call that is remembered is charged the fuel that it first took.

use smallvec::SmallVec;

use super::Value;
use super::digest::{digest, mixed};
use super::machine::{Code, Frame, Machine, Purpose, Run};
use super::object::Opaque;

const ENTRIES: usize = 1 << 10;

/// A context that makes fewer calls is not worth the table.
const FIRST_CALLS: usize = 64;

/// Comparing a value with itself takes no fuel. So only a small value is shared between calls, and
/// the fuel hardly depends on what was remembered.
const MOST_SHARED_FUEL: u64 = 1 << 12;

#[derive(Clone, Debug)]
struct Call {
    hash: u64,
    function: Opaque,
    /// Whether delays counted as 0.
    skips_delays: bool,
    arguments: SmallVec<[Value; 4]>,
    result: Value,
    fuel: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    made: usize,
    entries: Vec<Option<Call>>,
}

/// The call of a declared function that has no effects.
pub(super) struct DeclaredCall {
    function: Opaque,
    /// Its arguments, or with `is_tuple` the components of its one argument.
    parts: Vec<Code>,
    is_tuple: bool,
    /// Whether the function [spreads](super::machine::Body::spreads) that tuple.
    spreads: bool,
    /// Whether the parts can be read in place.
    are_leaves: bool,
}

impl DeclaredCall {
    pub fn new(function: Opaque, parts: Vec<Code>, is_tuple: bool) -> Self {
        let spreads = is_tuple && function.body().is_some_and(|body| body.spreads(parts.len()));
        Self { are_leaves: parts.iter().all(Code::is_leaf), function, parts, is_tuple, spreads }
    }

    #[inline]
    pub fn run(&self, machine: &mut Machine<'_>, frame: Frame<'_>) -> Run<Value> {
        machine.context.calls.made += 1;
        let base = machine.stack.len();
        let (hash, known) = if self.are_leaves {
            let read = |part| Code::peek(part, machine, frame).unwrap_or(&Value::Unit);
            self.look_up(machine, self.parts.iter().map(read))
        } else {
            self.push(machine, frame)?;
            self.look_up(machine, machine.stack[base + usize::from(self.spreads)..].iter())
        };
        if let Some(call) = known {
            let (result, fuel) = (call.result.copied(), call.fuel);
            machine.pop_to(base);
            return machine.spend(fuel).map(|()| result);
        }
        if self.are_leaves {
            self.push(machine, frame)?;
        }
        self.compute(machine, base, hash)
    }

    fn push(&self, machine: &mut Machine<'_>, frame: Frame<'_>) -> Run<usize> {
        machine.stack.extend(self.spreads.then_some(Value::Unit));
        super::code::push_all(machine, frame, &self.parts)
    }

    /// The hash of a call that may be remembered, and the call if it is.
    #[inline(always)]
    fn look_up<'m, 'v>(
        &self,
        machine: &'m Machine<'_>,
        arguments: impl Iterator<Item = &'v Value> + Clone,
    ) -> (Option<u64>, Option<&'m Call>) {
        let (function, context) = (&self.function, &*machine.context);
        // References are the one thing that such a function could still read.
        let is_pure = matches!(machine.purpose, Purpose::Occurrence | Purpose::Untimed)
            && !context.allow_writes
            && !machine.has_undrawn;
        let skips_delays = machine.skips_delays();
        let mut hash = function.address() as u64
            ^ (u64::from(function.member) << 49 | u64::from(skips_delays));
        for argument in arguments.clone() {
            let Some(digest) = digest(argument).plain() else { return (None, None) };
            hash = mixed(hash, digest);
        }
        if !is_pure || context.calls.made <= FIRST_CALLS {
            return (None, None);
        }
        let call = context.calls.entries.get(home(hash)).and_then(Option::as_ref).filter(|call| {
            (call.hash, call.function.address(), call.function.member, call.skips_delays)
                == (hash, function.address(), function.member, skips_delays)
                && call.arguments.len() == self.parts.len()
                && call.arguments.iter().zip(arguments).all(|(a, b)| a == b)
        });
        (Some(hash), call)
    }

    /// The arguments are on the stack, from `base` on.
    fn compute(&self, machine: &mut Machine<'_>, base: usize, hash: Option<u64>) -> Run<Value> {
        let (mut arguments, before) = (SmallVec::new(), machine.fuel);
        for argument in
            machine.stack[base + usize::from(self.spreads)..].iter().filter(|_| hash.is_some())
        {
            arguments.push(argument.copied());
        }
        if self.is_tuple {
            machine.spend(2 + 3 * self.parts.len() as u64)?;
        }
        let result = if self.spreads {
            machine.enter_spread(&self.function, base)?
        } else {
            if self.is_tuple {
                let tuple = Value::tuple(machine.stack.drain(base..));
                machine.stack.push(tuple);
            }
            machine.enter(&self.function)?
        };
        if let Some(hash) = hash
            && (before - machine.fuel <= MOST_SHARED_FUEL || result.is_scalar())
            && !(machine.made_reference || machine.has_undrawn || machine.undecided.is_some())
        {
            let (function, fuel) = (self.function.clone(), before - machine.fuel);
            let skips_delays = machine.skips_delays();
            let entries = &mut machine.context.calls.entries;
            entries.resize(ENTRIES, None);
            entries[home(hash)] = Some(Call {
                hash,
                function,
                skips_delays,
                arguments,
                result: result.copied(),
                fuel,
            });
        }
        Ok(result)
    }
}

#[inline(always)]
fn home(hash: u64) -> usize {
    (hash >> 32) as usize % ENTRIES
}
