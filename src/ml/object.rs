//! The values that have an identity: functions, references and draws that were not made.

use std::fmt;
use std::mem::take;
use std::sync::{Arc, Mutex, PoisonError};

use super::Value;
use super::machine::{Body, Machine, Run};
use super::term::Constructor;
use super::undrawn::Undrawn;
use super::value::release;

#[derive(Clone)]
pub(crate) struct Opaque {
    pub(super) object: Arc<Object>,
    /// Which function of a [`Closure`] this is.
    pub(super) member: u32,
}

pub(super) enum Object {
    Closure(Closure),
    /// A function and its first arguments.
    Partial(Arguments),
    /// A function of the library, with its names.
    Primitive(&'static str, Primitive),
    Constructor(Constructor),
    /// A function of the library that belongs to a colour set, or knows its own name.
    Method(Box<Method>),
    Reference(Reference),
    Undrawn(Undrawn),
}

pub(super) type Method = dyn Fn(&mut Machine<'_>, &Value) -> Run<Value> + Send + Sync;
pub(super) type Unary = fn(&mut Machine<'_>, &Value) -> Run<Value>;
pub(super) type Binary = fn(&mut Machine<'_>, &Value, &Value) -> Run<Value>;

#[derive(Clone, Copy)]
pub(super) enum Primitive {
    Unary(Unary),
    /// It takes a pair, which a direct call need not build.
    Pair(Binary),
    Curried(Binary),
}

/// Functions that were declared together. They reach each other through their shared closure,
/// which therefore never holds itself.
pub(super) struct Closure {
    pub bodies: Arc<[Body]>,
    pub captured: Box<[Value]>,
}

pub(super) struct Arguments(pub Vec<Value>);

pub(super) struct Reference {
    contents: Mutex<Value>,
    /// It was made by a declaration, so it outlives evaluations.
    pub declared: bool,
}

impl Reference {
    pub fn new(contents: Value, declared: bool) -> Self {
        Self { contents: Mutex::new(contents), declared }
    }

    pub fn get(&self) -> Value {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set(&self, contents: Value) {
        *self.contents.lock().unwrap_or_else(PoisonError::into_inner) = contents;
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        release((take(&mut self.bodies), take(&mut self.captured)));
    }
}

impl Drop for Arguments {
    fn drop(&mut self) {
        release(take(&mut self.0));
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        release(take(&mut self.contents));
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Opaque(Opaque { object: Arc::new(object), member: 0 })
    }
}

impl Opaque {
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.object).addr()
    }

    pub(super) fn primitive(&self) -> Option<(&'static str, Primitive)> {
        match *self.object {
            Object::Primitive(names, primitive) => Some((names, primitive)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn body(&self) -> Option<&Body> {
        match &*self.object {
            Object::Closure(closure) => Some(&closure.bodies[self.member as usize]),
            _ => None,
        }
    }
}

impl fmt::Debug for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(*self.object, Object::Reference(_)) { "ref" } else { "fn" })
    }
}

pub(super) fn constructor_function(constructor: Constructor) -> Value {
    Object::Constructor(constructor).into()
}

pub(super) fn as_constructor(value: &Value) -> Option<Constructor> {
    let Value::Opaque(opaque) = value else { return None };
    if let Object::Constructor(constructor) = &*opaque.object {
        Some(constructor.clone())
    } else {
        None
    }
}
