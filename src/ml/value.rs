//! Values. They carry no names: a [`ColourSet`](super::ColourSet) shows and parses them.
//!
//! Among the values of one type, `Ord` is the colour set's natural order. Comparing, hashing and
//! dropping use bounded stack however deep a recursive datatype or a chain of closures is.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::List;
use super::object::Opaque;

/// Recursion over a value goes on in the heap below this depth.
const STACK_DEPTH: usize = 48;

#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    #[default]
    Unit,
    Bool(bool),
    /// An integer of any ML type, or the code of a character.
    Int(i64),
    Real(Real),
    String(Arc<str>),
    /// A constant of an enumeration, by its position from 0.
    Enum(u32),
    /// `d(i)` of an index colour set, by `i`; or a word, which no token holds.
    Index(i64),
    /// A tuple, a vector, or a record with its fields in the order of [`Kind::Record`](super::Kind).
    Tuple(Arc<[Value]>),
    /// A list, which is also what a multiset is in ML.
    List(List),
    /// A constructor of a union or a datatype, by its position from 0, and its argument.
    Union(u32, Option<Payload>),
    /// A function or a reference. No token holds one.
    Opaque(Opaque),
}

impl Value {
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn union(tag: u32, argument: Option<Self>) -> Self {
        Self::Union(tag, argument.map(|value| Payload(Arc::new(value))))
    }

    /// A clone, which for the commonest values needs no call.
    #[inline(always)]
    pub(crate) fn copied(&self) -> Self {
        match *self {
            Self::Int(number) => Self::Int(number),
            Self::Index(number) => Self::Index(number),
            Self::Enum(position) => Self::Enum(position),
            Self::Bool(truth) => Self::Bool(truth),
            _ => self.clone(),
        }
    }

    #[inline(always)]
    pub(super) fn is_scalar(&self) -> bool {
        matches!(self, Self::Unit | Self::Bool(_) | Self::Int(_) | Self::Enum(_) | Self::Index(_))
    }

    /// Drops the value, with no call unless it holds memory.
    #[inline(always)]
    pub(super) fn discard(self) {
        if self.is_scalar() {
            std::mem::forget(self);
        }
    }

    /// Compares, spending one of `budget` for each part visited. The answer means nothing if that
    /// leaves 0: shared parts can make a small value take for ever to walk.
    #[inline]
    pub(super) fn compare(&self, other: &Self, budget: &mut u64) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) | (Self::Index(a), Self::Index(b)) => a.cmp(b),
            (Self::Enum(a), Self::Enum(b)) => a.cmp(b),
            (Self::Unit, Self::Unit) => Ordering::Equal,
            _ => self.compare_at(other, 0, budget),
        }
    }

    #[inline]
    pub(super) fn cmp_in_full(&self, other: &Self) -> Ordering {
        self.compare(other, &mut { u64::MAX })
    }

    fn compare_at(&self, other: &Self, depth: usize, budget: &mut u64) -> Ordering {
        if depth == STACK_DEPTH {
            return self.compare_deep(other, budget);
        }
        let cost = if let Self::String(text) = self { 1 + text.len() as u64 / 64 } else { 1 };
        *budget = budget.saturating_sub(cost);
        if *budget == 0 {
            return Ordering::Less;
        }
        self.compare_by(other, |a, b| a.compare_at(b, depth + 1, budget))
    }

    #[cold]
    fn compare_deep(&self, other: &Self, budget: &mut u64) -> Ordering {
        // `Ok` is a pair still to compare. `Err` is the answer if all pairs above it are equal.
        let mut pending = vec![Ok((self, other))];
        let mut parts = Vec::new();
        while let Some(entry) = pending.pop() {
            let (a, b) = match entry {
                Ok(pair) if *budget > 0 => pair,
                Ok(_) => return Ordering::Less,
                Err(order) => return order,
            };
            let order = a.compare_by(b, |a, b| {
                parts.push(Ok((a, b)));
                Ordering::Equal
            });
            *budget = budget.saturating_sub(parts.len() as u64 + 1);
            pending.extend(order.is_ne().then_some(Err(order)));
            pending.extend(parts.drain(..).rev());
        }
        Ordering::Equal
    }

    /// Compares the outermost layer, and the parts with `part`.
    #[inline]
    fn compare_by<'v>(
        &'v self,
        other: &'v Self,
        mut part: impl FnMut(&'v Self, &'v Self) -> Ordering,
    ) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) | (Self::Index(a), Self::Index(b)) => a.cmp(b),
            (Self::Real(a), Self::Real(b)) => a.cmp(b),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Enum(a), Self::Enum(b)) => a.cmp(b),
            (Self::Tuple(a), Self::Tuple(b)) if Arc::ptr_eq(a, b) => Ordering::Equal,
            (Self::Tuple(a), Self::Tuple(b)) => {
                let mut orders = a.iter().zip(b.iter()).map(|(a, b)| part(a, b));
                orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
            }
            (Self::List(a), Self::List(b)) => a.compare_by(b, part),
            (Self::Union(a, Some(x)), Self::Union(b, Some(y))) if a == b => part(x, y),
            (Self::Union(a, _), Self::Union(b, _)) => a.cmp(b),
            (Self::Opaque(a), Self::Opaque(b)) => a.address().cmp(&b.address()),
            _ => self.rank().cmp(&other.rank()),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Unit => 0,
            Self::Bool(_) => 1,
            Self::Int(_) => 2,
            Self::Real(_) => 3,
            Self::String(_) => 4,
            Self::Enum(_) => 5,
            Self::Index(_) => 6,
            Self::Tuple(_) => 7,
            Self::List(_) => 8,
            Self::Union(..) => 9,
            Self::Opaque(_) => 10,
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::List(a), Self::List(b)) if a.is_shared_with(b) => Ordering::Equal,
            (Self::List(a), Self::List(b)) => a.order(b),
            _ => self.cmp_in_full(other),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(super::digest::digest(self).0);
    }
}

/// The argument of a constructor, made by [`Value::union`].
#[derive(Clone, Debug)]
pub(crate) struct Payload(Arc<Value>);

impl Deref for Payload {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        if let Some(value) = Arc::get_mut(&mut self.0) {
            release(std::mem::take(value));
        }
    }
}

/// Drops a value without deep recursion: parts below [`STACK_DEPTH`] are dropped afterwards, in a
/// loop. Constructors, closures and references use it, since they can nest without limit.
pub(super) fn release<T: Any>(value: T) {
    thread_local! {
        static DEPTH: Cell<usize> = const { Cell::new(0) };
        static PUT_OFF: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    }
    let depth = DEPTH.get();
    if depth == STACK_DEPTH {
        // This fails only while the thread ends, and then the value is simply dropped.
        let _ = PUT_OFF.try_with(|values| values.borrow_mut().push(Box::new(value)));
        return;
    }
    DEPTH.set(depth + 1);
    drop(value);
    while depth == 0
        && let Ok(Some(value)) = PUT_OFF.try_with(|values| values.borrow_mut().pop())
    {
        drop(value);
    }
    DEPTH.set(depth);
}

/// A real with a total order: there is one zero, and one NaN that follows everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Real(u64);

impl Real {
    pub fn new(number: f64) -> Self {
        Self(if number.is_nan() { f64::NAN.abs() } else { number + 0.0 }.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl Ord for Real {
    fn cmp(&self, other: &Self) -> Ordering {
        self.get().total_cmp(&other.get())
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
