//! Compiled expressions, guards and code segments. All are cheap to clone.
//!
//! Evaluation reads only the slots in `variables()`, which are in ascending order; the
//! others may hold anything. A failure is a diagnostic at the code that failed.

use std::fmt;
use std::sync::Arc;

use super::compile::Program;
use super::machine::{Cause, Machine, Purpose, Run};
use super::{ColourSet, Context, Effects, NamedConstants, Pattern, Time, Type, Value};
use crate::diagnostic::{Diagnostic, Span};

pub(super) type Evaluated<T> = Result<T, Diagnostic>;

/// Runs one evaluation, with its own supply of fuel, for the code at `span`.
#[inline]
pub(super) fn evaluate<T>(
    mut machine: Machine<'_>,
    span: &Span,
    run: impl FnOnce(&mut Machine<'_>) -> Run<T>,
) -> Evaluated<T> {
    let result = run(&mut machine);
    machine.undecided.take().map_or(result, Err).map_err(|failure| {
        machine.context.refusal = match failure.cause {
            Cause::Refused(_, refusal) => Some(refusal),
            _ => None,
        };
        failure.diagnostic(span)
    })
}

/// The variables and effects of several programs together.
pub(super) fn combined<'a>(programs: impl Iterator<Item = &'a Program>) -> (Vec<usize>, Effects) {
    let mut variables = Vec::new();
    let mut effects = Effects::default();
    for program in programs {
        variables.extend(&program.variables);
        effects.extend(&program.effects);
    }
    variables.sort_unstable();
    variables.dedup();
    (variables, effects)
}

pub(super) fn time_of(value: &Value) -> Run<Time> {
    Time::of(value).map_or_else(|| Cause::Error("this time is too large".into()).fail(), Ok)
}

/// Fails unless a value that the net is to keep is in its colour set.
#[inline]
pub(super) fn check_member(
    colours: &ColourSet,
    value: &Value,
    machine: &mut Machine<'_>,
) -> Run<()> {
    if !colours.is_restricted() || colours.is_legal(value, machine)? {
        return Ok(());
    }
    Cause::Error(format!(
        "`{:.200}` is not in the colour set {}",
        colours.excerpt(value),
        colours.name()
    ))
    .fail()
}

#[derive(Clone)]
pub(crate) struct Expr(Arc<CompiledExpr>);

struct CompiledExpr {
    program: Program,
    span: Span,
    ty: Type,
    named_constants: NamedConstants,
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.span().text())
    }
}

impl Expr {
    pub(super) fn new(
        program: Program,
        span: Span,
        ty: Type,
        named_constants: NamedConstants,
    ) -> Self {
        Self(Arc::new(CompiledExpr { program, span, ty, named_constants }))
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    pub fn variables(&self) -> &[usize] {
        &self.0.program.variables
    }

    pub fn effects(&self) -> &Effects {
        &self.0.program.effects
    }

    pub fn named_constants(&self) -> &NamedConstants {
        &self.0.named_constants
    }

    /// The type of an expression from [`Scope::expr`](super::Scope::expr).
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    #[inline]
    fn evaluate_then<T>(
        &self,
        slots: &[Value],
        context: &mut Context,
        finish: impl FnOnce(&mut Machine<'_>, Value) -> Run<T>,
    ) -> Evaluated<T> {
        evaluate(Machine::new(context, slots, Purpose::Occurrence), self.span(), |machine| {
            let value = self.0.program.run(machine)?;
            machine.require_drawn(&value)?;
            finish(machine, value)
        })
    }

    pub fn eval(&self, slots: &[Value], context: &mut Context) -> Evaluated<Value> {
        self.evaluate_then(slots, context, |_, value| Ok(value))
    }

    /// Evaluates a condition, or a list of them.
    pub fn holds(&self, slots: &[Value], context: &mut Context) -> Evaluated<bool> {
        self.evaluate_then(slots, context, |_, value| match value {
            Value::List(list) => Ok(list.runs().all(|(item, _)| matches!(item, Value::Bool(true)))),
            _ => value.truth(),
        })
    }

    /// Evaluates a delay.
    pub fn eval_time(&self, slots: &[Value], context: &mut Context) -> Evaluated<Time> {
        self.evaluate_then(slots, context, |_, value| time_of(&value))
    }

    /// Evaluates a function and applies it.
    pub fn call(
        &self,
        argument: Value,
        slots: &[Value],
        context: &mut Context,
    ) -> Evaluated<Value> {
        self.evaluate_then(slots, context, |machine, function| machine.call(&function, argument))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Guard(Arc<Conditions>);

#[derive(Debug)]
struct Conditions {
    span: Span,
    conjuncts: Vec<Conjunct>,
    variables: Vec<usize>,
    effects: Effects,
}

/// An item of a guard's list, or an operand of an `andalso` in one.
#[derive(Clone, Debug)]
pub(crate) struct Conjunct {
    pub condition: Expr,
    /// For a condition `a = b`: one with `a` as the pattern if `a` has variables, and likewise `b`.
    pub equations: Vec<Equation>,
}

/// `pattern = value`. If the pattern [is exact](Pattern::is_exact), a match shows that the
/// condition holds, and it need not be evaluated.
#[derive(Clone, Debug)]
pub(crate) struct Equation {
    pub pattern: Pattern,
    pub value: Expr,
}

impl Guard {
    pub(super) fn new(span: Span, conjuncts: Vec<Conjunct>) -> Self {
        let (variables, effects) = combined(conjuncts.iter().map(|c| &c.condition.0.program));
        Self(Arc::new(Conditions { span, conjuncts, variables, effects }))
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }

    pub fn effects(&self) -> &Effects {
        &self.0.effects
    }

    /// The guard without the conditions that use any of these slots.
    pub fn without(&self, slots: &[usize]) -> Self {
        let is_kept =
            |it: &&Conjunct| !it.condition.variables().iter().any(|slot| slots.contains(slot));
        Self::new(self.span().clone(), self.conjuncts().iter().filter(is_kept).cloned().collect())
    }

    /// In the order written. One may raise an exception where an earlier one is false.
    pub fn conjuncts(&self) -> &[Conjunct] {
        &self.0.conjuncts
    }

    pub fn holds(&self, slots: &[Value], context: &mut Context) -> Evaluated<bool> {
        for conjunct in self.conjuncts() {
            if !conjunct.condition.holds(slots, context)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A code segment.
#[derive(Clone, Debug)]
pub(crate) struct Action(Arc<Segment>);

#[derive(Debug)]
struct Segment {
    body: Expr,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// The colour sets of the outputs.
    colours: Vec<ColourSet>,
}

impl Action {
    pub(super) fn new(
        body: Expr,
        mut inputs: Vec<usize>,
        outputs: Vec<usize>,
        colours: Vec<ColourSet>,
    ) -> Self {
        inputs.extend(body.variables());
        inputs.sort_unstable();
        inputs.dedup();
        Self(Arc::new(Segment { body, inputs, outputs, colours }))
    }

    pub fn span(&self) -> &Span {
        self.0.body.span()
    }

    pub fn named_constants(&self) -> &NamedConstants {
        self.0.body.named_constants()
    }

    /// The slots that it reads.
    pub fn variables(&self) -> &[usize] {
        &self.0.inputs
    }

    /// The slots that it writes.
    pub fn outputs(&self) -> &[usize] {
        &self.0.outputs
    }

    pub fn effects(&self) -> &Effects {
        self.0.body.effects()
    }

    /// Evaluates the action and stores its outputs in `slots`. For each `(slot, value)` in `fixed`,
    /// `value` is stored in place of what the action computed.
    pub fn run(
        &self,
        slots: &mut [Value],
        fixed: &[(usize, Value)],
        context: &mut Context,
    ) -> Evaluated<()> {
        let Segment { body, outputs, colours, .. } = &*self.0;
        let machine = Machine::new(context, slots, Purpose::Occurrence);
        let values = evaluate(machine, body.span(), |machine| {
            let result = body.0.program.run(machine)?;
            let mut values =
                if outputs.len() > 1 { result.fields()?.to_vec() } else { vec![result] };
            for ((value, colours), slot) in values.iter_mut().zip(colours).zip(outputs) {
                if let Some((_, fixed)) = fixed.iter().find(|fixed| fixed.0 == *slot) {
                    value.clone_from(fixed);
                    continue;
                }
                machine.require_drawn(value)?;
                colours.pay_for(value, 1, machine)?;
                check_member(colours, value, machine)?;
            }
            Ok(values)
        })?;
        outputs.iter().zip(values).for_each(|(slot, value)| slots[*slot] = value);
        Ok(())
    }
}
