//! The closures that [`compile`](super::compile) builds from parts that are compiled already.

use super::machine::{Applied, CELL, Cause, Code, Frame, Machine, Run, ill_typed};
use super::object::Binary;
use super::{List, Value};
use crate::diagnostic::Span;

/// Evaluates parts onto the stack, and returns where they begin.
#[inline]
pub(super) fn push_all(machine: &mut Machine<'_>, frame: Frame<'_>, parts: &[Code]) -> Run<usize> {
    let start = machine.stack.len();
    for part in parts {
        let value = part.run(machine, frame)?;
        machine.stack.push(value);
    }
    Ok(start)
}

pub(super) fn tuple(parts: Vec<Code>) -> Code {
    Code::new(move |machine, frame| {
        machine.spend(2 + 3 * parts.len() as u64)?;
        if let [a, b] = &parts[..] {
            return Ok(Value::Tuple([a.run(machine, frame)?, b.run(machine, frame)?].into()));
        }
        let start = push_all(machine, frame, &parts)?;
        Ok(Value::tuple(machine.stack.drain(start..)))
    })
}

pub(super) fn list(items: Vec<Code>) -> Code {
    Code::new(move |machine, frame| {
        machine.spend(CELL * items.len() as u64)?;
        let start = push_all(machine, frame, &items)?;
        let runs = machine.stack.drain(start..).map(|item| (item, 1));
        Ok(Value::List(List::default().prepend_runs(runs)))
    })
}

pub(super) fn sum(operands: Vec<Code>) -> Code {
    Code::new(move |machine, frame| {
        let start = push_all(machine, frame, &operands)?;
        let mut total = List::default();
        while machine.stack.len() > start
            && let Some(operand) = machine.stack.pop()
        {
            let list = operand.items()?;
            total = if total.is_empty() {
                list.clone()
            } else {
                machine.prepend(list.runs(), total)?
            };
        }
        Ok(Value::List(total))
    })
}

pub(super) fn select(record: Code, position: usize) -> Code {
    let field =
        move |record: &Value| record.fields()?.get(position).cloned().map_or_else(ill_typed, Ok);
    Code::new(move |machine, frame| match record.peek(machine, frame) {
        Some(record) => field(record),
        None => field(&record.run(machine, frame)?),
    })
}

pub(super) fn repetition(condition: Code, body: Code, cost: u64) -> Code {
    Code::new(move |machine, frame| {
        while condition.holds(machine, frame)? {
            machine.spend(cost)?;
            body.run(machine, frame)?;
        }
        Ok(Value::Unit)
    })
}

pub(super) fn raise(exception: Code, site: Option<Span>) -> Code {
    Code::new(move |machine, frame| {
        Cause::Exception(exception.run(machine, frame)?).fail().map_err(|f| f.or_at(&site))
    })
}

/// A direct call of the library's function `name` with two arguments.
pub(super) fn binary(name: &str, run: Binary, a: Code, b: Code, site: Option<Span>) -> Code {
    let wanted = matches!(name, "=" | "<>").then_some(name == "=");
    let leaves = a.is_leaf() && b.is_leaf();
    Code::new(move |machine, frame| {
        if let Some(wanted) = wanted
            && leaves
            && !machine.has_undrawn
        {
            // Most guards are this. Not cloning spares threads a fight over reference counts.
            let mut fuel = machine.fuel;
            let operands = a.peek(machine, frame).zip(b.peek(machine, frame));
            let equal = operands.is_some_and(|(a, b)| a.compare(b, &mut fuel).is_eq());
            return machine.spend(machine.fuel - fuel).map(|()| Value::Bool(equal == wanted));
        }
        a.with(machine, frame, |machine, a| {
            b.with(machine, frame, |machine, b| {
                machine.primitive(&[a, b], |m| run(m, a, b)).map_err(|it| it.or_at(&site))
            })
        })
    })
}

/// Applies a function to curried arguments. With `tail`, the last step is left to the caller.
pub(super) fn call(
    machine: &mut Machine<'_>,
    frame: Frame<'_>,
    function: &Code,
    arguments: &[Code],
    tail: bool,
) -> Run<Value> {
    let computed;
    let function = if let Code::Constant(function) = function {
        function
    } else {
        computed = function.run(machine, frame)?;
        &computed
    };
    if let Value::Opaque(closure) = function
        && closure.body().is_some_and(|body| body.arity == arguments.len())
    {
        push_all(machine, frame, arguments)?;
        if !tail {
            return machine.enter(closure);
        }
        machine.tail_call = Some(closure.clone());
        return Ok(Value::Unit);
    }
    let mut result = function.clone();
    for (position, argument) in arguments.iter().enumerate() {
        let argument = argument.run(machine, frame)?;
        result = match machine.apply(&result, argument)? {
            Applied::Done(value) => value,
            Applied::Ready(closure) if tail && position + 1 == arguments.len() => {
                machine.tail_call = Some(closure);
                Value::Unit
            }
            Applied::Ready(closure) => machine.enter(&closure)?,
        };
    }
    Ok(result)
}
