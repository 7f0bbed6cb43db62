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

/// What must be equal, whatever the user's relation is.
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

/// The user's key, then that of each stage of a timed marking, where it has a value.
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
    founders: Mutex<HashMap<Frame, Vec<(Values, u32)>>>,
    hasher: RandomState,
    limits: Limits,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Default> Partition<T> {
    pub fn new(limits: &Limits) -> Self {
        let known = (0..SHARDS).map(|_| Mutex::default()).collect();
        let (classes, founders, hasher) = Default::default();
        Self { classes, known, founders, hasher, limits: limits.clone() }
    }

    pub fn class(&self, key: Key, relation: Option<&Expr>, context: &mut Context) -> Result<u32> {
        let mut known = lock(&self.known[self.hasher.hash_one(&key) as usize % SHARDS]);
        if let Some(&class) = known.get(&key) {
            return Ok(class);
        }
        let class = match relation {
            Some(relation) => self.related_class(&key, relation, context)?,
            None => self.found()?,
        };
        known.insert(key, class);
        Ok(class)
    }

    fn found(&self) -> Result<u32, Stop> {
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
        let (mut founders, mut found) = (lock(&self.founders), None);
        let founders = founders.entry(key.frame.clone()).or_default();
        for (founder, class) in &*founders {
            let holds = related(founder, &key.values)?;
            if holds != related(&key.values, founder)? {
                return Err(lacks("symmetric"));
            }
            if holds && found.replace(*class).is_some() {
                return Err(lacks("transitive"));
            }
        }
        let Some(class) = found else {
            let class = self.found()?;
            founders.push((key.values.clone(), class));
            return Ok(class);
        };
        Ok(class)
    }
}
