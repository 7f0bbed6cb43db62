//! Numbers the classes of keys, on many threads at once. The numbers depend on the schedule.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ahash::RandomState;
use hashbrown::HashMap;

use super::super::delta::Delta;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::ml::{Context, Expr, Time, Value};
use crate::net::{Binding, TransitionId};

const SHARDS: usize = 64;

/// The part of a key that must be equal for two keys to be equivalent, whatever the user's
/// relation says of their values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Frame {
    Untimed,
    /// The clock, and how many tokens with each stamp each timed place holds.
    Timed(Time, Vec<((Time, usize), u128)>),
    Transition(TransitionId),
    /// A marking or a binding for which the user gave no key.
    Marking(Delta),
    Binding(Binding),
}

/// The value of the user's key. For a timed marking its value at each of `Marking::stages` follows,
/// or `None` where it fails.
type Values = Vec<Option<Value>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub frame: Frame,
    pub values: Values,
}

/// Holds a `T` for each class.
pub(super) struct Partition<T> {
    pub classes: boxcar::Vec<T>,
    known: Box<[Mutex<HashMap<Key, u32>>]>,
    /// The first key of each class that a relation defines.
    first_keys: Mutex<HashMap<Frame, Vec<(Values, u32)>>>,
    hasher: RandomState,
    limits: Limits,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Default> Partition<T> {
    pub fn new(limits: &Limits) -> Self {
        let known = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self {
            classes: boxcar::Vec::new(),
            known,
            first_keys: Mutex::default(),
            hasher: RandomState::default(),
            limits: limits.clone(),
        }
    }

    pub fn class(&self, key: Key, relation: Option<&Expr>, context: &mut Context) -> Result<u32> {
        let mut known = lock(&self.known[self.hasher.hash_one(&key) as usize % SHARDS]);
        if let Some(&class) = known.get(&key) {
            return Ok(class);
        }
        let class = match relation {
            Some(relation) => self.related_class(&key, relation, context)?,
            None => self.new_class()?,
        };
        known.insert(key, class);
        Ok(class)
    }

    fn new_class(&self) -> Result<u32, Stop> {
        u32::try_from(self.classes.push(T::default())).map_err(|_| Stop::Memory)
    }

    /// Compares the key with every class, so that a relation which is no equivalence shows.
    fn related_class(&self, key: &Key, relation: &Expr, context: &mut Context) -> Result<u32> {
        let mut related = |first: &Values, second: &Values| {
            self.limits.check_time()?;
            for pair in first.iter().zip(second) {
                let holds = match pair {
                    (Some(a), Some(b)) => {
                        let pair = Value::tuple([a.clone(), b.clone()]);
                        relation.call(pair, &[], context)? == Value::Bool(true)
                    }
                    (a, b) => a == b,
                };
                if !holds {
                    return Ok(false);
                }
            }
            Ok::<_, Error>(first.len() == second.len())
        };
        let lacks = |property: &str| {
            let message = format!("this relation is not {property}, so it is no equivalence");
            Error::new(ErrorKind::Check, Diagnostic::error(message).at(relation.span().clone()))
        };
        if !related(&key.values, &key.values)? {
            return Err(lacks("reflexive"));
        }
        let mut first_keys = lock(&self.first_keys);
        let mut found = None;
        let first_keys = first_keys.entry(key.frame.clone()).or_default();
        for (first_key, class) in &*first_keys {
            let holds = related(first_key, &key.values)?;
            if holds != related(&key.values, first_key)? {
                return Err(lacks("symmetric"));
            }
            if holds && found.replace(*class).is_some() {
                return Err(lacks("transitive"));
            }
        }
        let Some(class) = found else {
            let class = self.new_class()?;
            first_keys.push((key.values.clone(), class));
            return Ok(class);
        };
        Ok(class)
    }
}
