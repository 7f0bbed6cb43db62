//! Expressions read backwards: from a token to the variables that would give it.

use super::{ColourSet, Value};

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    /// A part that is not a pattern, such as `n + 1`. It matches anything, so whoever binds by an
    /// inexact pattern must still evaluate the expression.
    Any,
    Constant(Value),
    /// The first occurrence of a slot, with its colour set if that is narrower than its type.
    Variable(usize, Option<ColourSet>),
    /// A later occurrence of a slot.
    Again(usize),
    /// A tuple or a record.
    Tuple(Box<[Pattern]>),
    /// The first elements of a list, and the rest.
    List(Box<[Pattern]>, Box<Pattern>),
    /// `d(p)`, where `p` matches a [`Value::Int`].
    Index(Box<Pattern>),
    Union(u32, Box<Pattern>),
}

impl Pattern {
    /// Compares with the slots that are `bound` and writes the others, even if it then fails.
    pub fn matches(&self, value: &Value, slots: &mut [Value], bound: &[bool]) -> bool {
        match (self, value) {
            (Self::Any, _) => true,
            (Self::Constant(constant), _) => constant == value,
            (Self::Variable(slot, colours), _) if !bound[*slot] => {
                slots[*slot] = value.clone();
                colours.as_ref().is_none_or(|colours| colours.contains(value))
            }
            (Self::Variable(slot, _) | Self::Again(slot), _) => slots[*slot] == *value,
            (Self::Tuple(parts), Value::Tuple(items)) => {
                parts.iter().zip(items.iter()).all(|(part, item)| part.matches(item, slots, bound))
            }
            (Self::List(first, rest), Value::List(list)) => {
                let tail = first.iter().try_fold(list.clone(), |list, part| {
                    let (head, tail) = list.split()?;
                    part.matches(head, slots, bound).then_some(tail)
                });
                tail.is_some_and(|tail| rest.matches(&Value::List(tail), slots, bound))
            }
            (Self::Index(part), Value::Index(i)) => part.matches(&Value::Int(*i), slots, bound),
            (Self::Union(wanted, part), Value::Union(tag, Some(argument))) => {
                wanted == tag && part.matches(argument, slots, bound)
            }
            _ => false,
        }
    }

    /// The slots that a match binds, in ascending order.
    pub fn variables(&self) -> Vec<usize> {
        let mut slots = Vec::new();
        self.visit(&mut |part| {
            if let Self::Variable(slot, _) = part {
                slots.push(*slot);
            }
        });
        slots.sort_unstable();
        slots
    }

    /// Whether a match proves that the expression gives the value: no part is [`Pattern::Any`].
    pub fn is_exact(&self) -> bool {
        let mut exact = true;
        self.visit(&mut |part| exact &= !matches!(part, Self::Any));
        exact
    }

    /// A constant, if its parts are.
    pub(super) fn simplified(self) -> Self {
        let constant =
            |part: &Self| if let Self::Constant(v) = part { Some(v.clone()) } else { None };
        let value = || match &self {
            Self::Tuple(parts) => {
                parts.iter().map(constant).collect::<Option<_>>().map(Value::Tuple)
            }
            Self::List(first, rest) => {
                let rest = constant(rest)?.items().ok()?.clone();
                let list =
                    first.iter().try_rfold(rest, |l, part| Some(l.prepend(constant(part)?, 1)));
                list.map(Value::List)
            }
            Self::Index(part) => constant(part)?.int().ok().map(Value::Index),
            Self::Union(tag, part) => Some(Value::union(*tag, Some(constant(part)?))),
            _ => None,
        };
        value().map_or(self, Self::Constant)
    }

    fn visit(&self, visitor: &mut impl FnMut(&Self)) {
        visitor(self);
        match self {
            Self::Tuple(parts) => parts.iter().for_each(|part| part.visit(visitor)),
            Self::List(first, rest) => {
                first.iter().chain([&**rest]).for_each(|part| part.visit(visitor));
            }
            Self::Index(part) | Self::Union(_, part) => part.visit(visitor),
            Self::Any | Self::Constant(_) | Self::Variable(..) | Self::Again(_) => {}
        }
    }
}
