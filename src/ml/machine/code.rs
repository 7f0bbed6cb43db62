//! Compiled code, as the machine runs it.

use super::{Frame, Machine, Run, ill_typed};
use crate::ml::Value;
use crate::ml::object::Object;

/// The commonest leaves are spelt out, which saves them an indirect call.
pub(in crate::ml) enum Code {
    Constant(Value),
    Slot(usize),
    Local(usize),
    Captured(usize),
    Closure(Box<Compute>),
}

type Compute = dyn Fn(&mut Machine<'_>, Frame<'_>) -> Run<Value> + Send + Sync;

impl Code {
    pub fn new(
        compute: impl Fn(&mut Machine<'_>, Frame<'_>) -> Run<Value> + Send + Sync + 'static,
    ) -> Self {
        Self::Closure(Box::new(compute))
    }

    pub fn is_leaf(&self) -> bool {
        !matches!(self, Self::Closure(_))
    }

    #[inline(always)]
    pub fn run(&self, machine: &mut Machine<'_>, frame: Frame<'_>) -> Run<Value> {
        match self {
            Self::Closure(compute) => compute(machine, frame),
            _ => match self.peek(machine, frame) {
                Some(value) => Ok(value.copied()),
                None => ill_typed(),
            },
        }
    }

    /// The value of a leaf, without the cost of a clone.
    #[inline(always)]
    pub fn peek<'v>(&'v self, machine: &'v Machine<'_>, frame: Frame<'v>) -> Option<&'v Value> {
        match self {
            Self::Local(offset) => machine.stack.get(frame.base + offset),
            _ => self.outside_stack(machine.slots, frame),
        }
    }

    #[inline(always)]
    fn outside_stack<'v>(&'v self, slots: &'v [Value], frame: Frame<'v>) -> Option<&'v Value> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Slot(slot) => slots.get(*slot),
            Self::Captured(position) => match &*frame.function?.object {
                Object::Closure(closure) => closure.captured.get(*position),
                _ => None,
            },
            _ => None,
        }
    }

    /// Lets `read` see the value. A leaf is not cloned for that, unless it lies on the stack.
    #[inline(always)]
    pub fn with<T>(
        &self,
        machine: &mut Machine<'_>,
        frame: Frame<'_>,
        read: impl FnOnce(&mut Machine<'_>, &Value) -> Run<T>,
    ) -> Run<T> {
        let mut computed = None;
        let value = match self.outside_stack(machine.slots, frame) {
            Some(value) => value,
            None => computed.insert(self.run(machine, frame)?),
        };
        let result = read(machine, value);
        computed.into_iter().for_each(Value::discard);
        result
    }

    #[inline(always)]
    pub fn holds(&self, machine: &mut Machine<'_>, frame: Frame<'_>) -> Run<bool> {
        self.run(machine, frame)?.into_truth()
    }
}

impl Value {
    #[inline(always)]
    pub(in crate::ml) fn into_truth(self) -> Run<bool> {
        let truth = self.truth();
        self.discard();
        truth
    }
}
