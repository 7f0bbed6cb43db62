//! Remembers the latest calls of a model's pure functions.
//!
//! The guards and arcs of a marking's transitions call the same functions on the same tokens again
//! and again. A call that is remembered is charged the fuel that it first took, so nothing but the
//! time depends on what a worker has seen.

use smallvec::SmallVec;

use super::Value;
use super::digest::{digest, mixed};
use super::machine::{Code, Frame, Machine, Purpose, Run};
use super::object::Opaque;

const ENTRIES: usize = 1 << 9;

/// A context that makes fewer calls is not worth the table.
const FIRST_CALLS: usize = 64;

#[derive(Clone, Debug)]
struct Call {
    hash: u64,
    function: Opaque,
    arguments: SmallVec<[Value; 4]>,
    result: Value,
    fuel: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    made: usize,
    entries: Vec<Option<Call>>,
}

/// The call of a declared function that has no effects. With `is_tuple`, `parts` are the components
/// of its one argument, which a call that is remembered need not build.
pub(super) fn remembered(
    machine: &mut Machine<'_>,
    frame: Frame<'_>,
    function: &Opaque,
    (parts, is_tuple): (&[Code], bool),
) -> Run<Value> {
    let start = super::code::push_all(machine, frame, parts)?;
    // References are the one thing that such a function could still read.
    let is_pure = machine.purpose == Purpose::Occurrence
        && !machine.context.allow_writes
        && !machine.has_undrawn;
    let calls = &mut machine.context.calls;
    calls.made += 1;
    let seed = mixed(
        function.address() as u64,
        u64::from(function.member) << 1 | u64::from(machine.context.ignore_delays),
    );
    let arguments = &machine.stack[start..];
    let hash = arguments.iter().try_fold(seed, |hash, it| Some(mixed(hash, digest(it).plain()?)));
    let key = hash
        .filter(|_| is_pure && calls.made > FIRST_CALLS)
        .map(|it| (it, (it >> 32) as usize % ENTRIES));
    if let Some((hash, at)) = key
        && let Some(Some(call)) = calls.entries.get(at)
        && (call.hash, call.function.address(), call.function.member)
            == (hash, function.address(), function.member)
        && call.arguments[..] == *arguments
    {
        let (result, fuel) = (call.result.clone(), call.fuel);
        machine.stack.truncate(start);
        return machine.spend(fuel).map(|()| result);
    }
    let (key, before) = (key.map(|key| (key, SmallVec::from(arguments))), machine.fuel);
    if is_tuple {
        machine.spend(2 + 3 * parts.len() as u64)?;
        let tuple = Value::tuple(machine.stack.drain(start..));
        machine.stack.push(tuple);
    }
    let result = machine.enter(function)?;
    if let Some(((hash, at), arguments)) = key
        && !(machine.made_reference || machine.has_undrawn || machine.undecided.is_some())
    {
        let (function, fuel) = (function.clone(), before - machine.fuel);
        let entries = &mut machine.context.calls.entries;
        entries.resize(ENTRIES, None);
        entries[at] = Some(Call { hash, function, arguments, result: result.clone(), fuel });
    }
    Ok(result)
}
