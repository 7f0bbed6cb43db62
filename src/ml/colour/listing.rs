//! The order in which CPN Tools lists a colour set, which `all`, `ord` and `col` show to a model.
//!
//! It is the ascending order of [`order`](super::order), but for these: a record counts by its
//! fields as declared, `subset ... with` keeps its list, and short lists and strings come before
//! long ones. Among the lists of one length, the first element changes fastest.

use super::text::as_declared;
use super::{ColourSet, Kind, Members};
use crate::ml::Value;

/// The length and the place among the words of that length, for a place among all words.
fn length_and_rank(letters: u128, shortest: u64, mut position: u128) -> Option<(u32, u128)> {
    let mut length = u32::try_from(shortest).ok()?;
    while let Some(later) = position.checked_sub(letters.checked_pow(length)?) {
        (length, position) = (length + 1, later);
    }
    Some((length, position))
}

/// The position of a word, from its letters with the one that changes slowest first.
fn word_position(letters: u128, shortest: u64, word: &[u128]) -> Option<u128> {
    let shorter = (shortest as u32..word.len() as u32).map(|length| letters.checked_pow(length));
    Some(
        shorter.sum::<Option<u128>>()?
            + word.iter().fold(0, |rank, letter| rank * letters + letter),
    )
}

impl Kind {
    /// Whether it is listed in another order than the ascending one, even where its parts are not.
    pub(super) fn reorders(&self) -> bool {
        match self {
            Self::Record(fields) => !fields.is_sorted_by_key(|field| field.declared),
            Self::List { .. } | Self::String { .. } => true,
            _ => false,
        }
    }

    /// The components of a product or a record as declared, each with its place in the tuple.
    pub(super) fn declared_parts(&self) -> Vec<(usize, &ColourSet)> {
        match self {
            Self::Record(fields) => as_declared(fields).map(|(at, f)| (at, &f.colours)).collect(),
            _ => self.parts().into_iter().enumerate().collect(),
        }
    }
}

impl ColourSet {
    /// `CS.col`.
    pub(super) fn listed_at(&self, mut position: u128) -> Option<Value> {
        if !self.0.set.reordered {
            return self.value(position);
        }
        self.size().filter(|size| position < *size)?;
        match (self.kind(), &self.0.set.members) {
            (_, Members::Listed { sorted, order }) => {
                Some(sorted[order[position as usize]].clone())
            }
            (kind @ (Kind::Product(_) | Kind::Record(_)), _) => {
                let parts = kind.declared_parts();
                let mut items = vec![Value::Unit; parts.len()];
                for (at, part) in parts.into_iter().rev() {
                    items[at] = part.listed_at(position % part.size()?)?;
                    position /= part.size()?;
                }
                Some(Value::tuple(items))
            }
            (Kind::List { element, length }, _) => {
                let letters = element.size()?;
                let (length, rank) = length_and_rank(letters, (*length)?.0, position)?;
                let items =
                    (0..length).map(|at| element.listed_at(rank / letters.pow(at) % letters));
                items.collect::<Option<_>>().map(Value::List)
            }
            (Kind::String { characters, length }, _) => {
                let (first, last) = (*characters)?;
                let letters = (first..=last).count() as u128;
                let (length, rank) = length_and_rank(letters, (*length)?.0, position)?;
                let letter = |at| (first..=last).nth((rank / letters.pow(at) % letters) as usize);
                Some(Value::String(
                    (0..length).rev().map(letter).collect::<Option<String>>()?.into(),
                ))
            }
            (Kind::Union(variants), _) => {
                // The constructors come in the same order either way.
                let Value::Union(tag, argument) = self.value(position)? else { return None };
                let Some((part, argument)) = variants[tag as usize].1.as_ref().zip(argument) else {
                    return Some(Value::Union(tag, None));
                };
                Some(Value::union(tag, Some(part.listed_at(part.ordinal(&argument)?)?)))
            }
            _ => None,
        }
    }

    /// `CS.ord`.
    pub(in crate::ml) fn listed_position(&self, value: &Value) -> Option<u128> {
        let ordinal = self.ordinal(value)?;
        if !self.0.set.reordered {
            return Some(ordinal);
        }
        match (self.kind(), &self.0.set.members, value) {
            (_, Members::Listed { order, .. }, _) => {
                order.iter().position(|at| *at as u128 == ordinal).map(|at| at as u128)
            }
            (kind, _, Value::Tuple(items)) => {
                kind.declared_parts().into_iter().try_fold(0, |position, (at, part)| {
                    Some(position * part.size()? + part.listed_position(&items[at])?)
                })
            }
            (Kind::List { element, length }, _, Value::List(list)) => {
                let word = list.iter().map(|item| element.listed_position(item));
                let mut word: Vec<_> = word.collect::<Option<_>>()?;
                word.reverse();
                word_position(element.size()?, (*length)?.0, &word)
            }
            (Kind::String { characters, length }, _, Value::String(text)) => {
                let (first, last) = (*characters)?;
                let word: Vec<_> = text.chars().map(|c| (first..c).count() as u128).collect();
                word_position((first..=last).count() as u128, (*length)?.0, &word)
            }
            (Kind::Union(variants), _, Value::Union(tag, Some(argument))) => {
                let part = variants[*tag as usize].1.as_ref()?;
                Some(ordinal - part.ordinal(argument)? + part.listed_position(argument)?)
            }
            _ => Some(ordinal),
        }
    }

    /// `CS.base`, the value that stands for none in particular.
    pub(super) fn base(&self) -> Option<Value> {
        Some(match self.kind() {
            Kind::Int(range) => Value::Int(range.map_or(0, |range| range.0)),
            Kind::Real(range) => Value::Real(crate::ml::Real::new(range.map_or(0.0, |r| r.0))),
            Kind::String { .. } => Value::String("".into()),
            Kind::List { .. } => Value::list([]),
            kind @ (Kind::Product(_) | Kind::Record(_)) => {
                Value::Tuple(kind.parts().into_iter().map(Self::base).collect::<Option<_>>()?)
            }
            Kind::Union(variants) => Value::union(0, variants[0].1.as_ref().and_then(Self::base)),
            Kind::Subset(base) => self.listed_at(0).or_else(|| base.base())?,
            _ => self.value(0)?,
        })
    }
}

impl Members {
    /// The members of a subset, in the order in which it lists them. A repeated one counts once.
    pub(in crate::ml) fn listed(members: Vec<Value>) -> Self {
        let mut sorted = members.clone();
        sorted.sort();
        sorted.dedup();
        let mut seen = vec![false; sorted.len()];
        let order = members.iter().filter_map(|member| sorted.binary_search(member).ok());
        let order = order.filter(|at| !std::mem::replace(&mut seen[*at], true)).collect();
        Self::Listed { sorted: sorted.into(), order }
    }
}
