//! Matching values against patterns.

use super::{Failure, Machine};
use crate::ml::Value;
use crate::ml::term::{Constructor, Match};
use crate::ml::undrawn::Undrawn;

impl Machine<'_> {
    /// Matches a value, and stores what the pattern binds in the frame at `base`.
    #[inline(always)]
    pub fn bind(&mut self, pattern: &Match, value: &Value, base: usize) -> bool {
        match pattern {
            Match::Any => true,
            Match::Bind(offset) => {
                let local = &mut self.stack[base + *offset as usize];
                std::mem::replace(local, value.copied()).discard();
                true
            }
            _ => self.bind_parts(pattern, value, base),
        }
    }

    fn bind_parts(&mut self, pattern: &Match, value: &Value, base: usize) -> bool {
        match (pattern, value) {
            (Match::Both(both), _) => both.iter().all(|part| self.bind(part, value, base)),
            _ if self.has_undrawn && self.cannot_match(pattern, value) => false,
            (Match::Constant(constant), _) => constant == value,
            (Match::Either(alternatives), _) => {
                alternatives.iter().any(|each| self.bind(each, value, base))
            }
            (Match::Vector(parts), Value::Tuple(items)) => {
                parts.len() == items.len()
                    && parts
                        .iter()
                        .zip(items.iter())
                        .all(|(part, item)| self.bind(part, item, base))
            }
            (Match::Tuple(parts), Value::Tuple(items)) => {
                parts.iter().zip(items.iter()).all(|(part, item)| self.bind(part, item, base))
            }
            (Match::Tuple(parts), Value::Unit) => parts.is_empty(),
            (Match::List(parts), Value::List(list)) => {
                let mut items = list.iter();
                parts
                    .iter()
                    .all(|part| items.next().is_some_and(|item| self.bind(part, item, base)))
                    && items.next().is_none()
            }
            (Match::Construct(constructor, part), _) => {
                self.take_apart(constructor, part, value, base)
            }
            _ => false,
        }
    }

    /// Whether the match depends on an undrawn value. If so, the evaluation stops at its next call.
    #[cold]
    fn cannot_match(&mut self, pattern: &Match, value: &Value) -> bool {
        let failure = match pattern {
            Match::Constant(_) => self.require_drawn(value).err(),
            _ => value.undrawn().map(Undrawn::failure),
        };
        failure.is_some_and(|failure| !self.leave_undecided(failure))
    }

    /// Voids the evaluation, since a match cannot be decided. Gives `false`, for no match.
    fn leave_undecided(&mut self, failure: Box<Failure>) -> bool {
        self.undecided.get_or_insert(failure);
        self.fuel = 0;
        false
    }

    fn take_apart(
        &mut self,
        constructor: &Constructor,
        part: &Match,
        value: &Value,
        base: usize,
    ) -> bool {
        match (constructor, value) {
            (Constructor::Cons, Value::List(list)) => list.split().is_some_and(|(head, tail)| {
                let tail = Value::List(tail);
                match part {
                    Match::Tuple(pair) if pair.len() == 2 => {
                        self.bind(&pair[0], head, base) && self.bind(&pair[1], &tail, base)
                    }
                    _ => self.bind(part, &Value::tuple([head.clone(), tail]), base),
                }
            }),
            (Constructor::Index, Value::Index(i)) => self.bind(part, &Value::Int(*i), base),
            (Constructor::Union(wanted), Value::Union(tag, Some(argument))) => {
                wanted == tag && self.bind(part, argument, base)
            }
            (Constructor::Exception(wanted, _), Value::Union(number, Some(named))) => {
                wanted == number
                    && named.parts().is_ok_and(|[_, inner]| self.bind(part, inner, base))
            }
            (Constructor::Reference, _) => match self.read(value) {
                Ok(held) => self.bind(part, &held, base),
                Err(failure) => self.leave_undecided(failure),
            },
            _ => false,
        }
    }
}
