//! Counts the values of a colour set and converts between values and their positions, all without
//! listing them. Positions follow the order of [`Value`].

use super::{ColourSet, Kind, Members};
use crate::limits::cancellation_point;
use crate::ml::Value;

/// The lists or strings with a length in a range, over an alphabet of numbered letters.
struct Words {
    shortest: usize,
    /// For each length, how many words begin with any one prefix of that length.
    with_prefix: Vec<u128>,
}

impl Words {
    fn of(kind: &Kind) -> Option<Self> {
        let (letters, (shortest, longest)) = match kind {
            Kind::List { element, length } => (element.size()?, (*length)?),
            Kind::String { characters, length } => {
                (characters.map(|(a, z)| (a..=z).count())? as u128, (*length)?)
            }
            _ => return None,
        };
        // Longer words are too many to count, unless there is just one letter.
        let longest = Some(longest).filter(|longest| *longest < 1 << 12)?;
        let mut with_prefix = vec![0_u128; longest as usize + 2];
        for length in (0..=longest as usize).rev() {
            let longer = letters.checked_mul(with_prefix[length + 1])?;
            with_prefix[length] = longer.checked_add(u128::from(length as u64 >= shortest))?;
        }
        Some(Self { shortest: shortest as usize, with_prefix })
    }

    fn word(&self, mut ordinal: u128) -> Vec<u128> {
        let mut word = Vec::new();
        while let Some(rest) = ordinal.checked_sub(u128::from(word.len() >= self.shortest)) {
            let each = self.with_prefix[word.len() + 1];
            word.push(rest / each);
            ordinal = rest % each;
        }
        word
    }

    fn ordinal(&self, word: impl Iterator<Item = Option<u128>>) -> Option<u128> {
        let before = word.enumerate().map(|(length, letter)| {
            Some(u128::from(length >= self.shortest) + letter? * self.with_prefix.get(length + 1)?)
        });
        before.sum()
    }
}

fn span(low: i64, high: i64) -> u128 {
    if low > high { 0 } else { u128::from(high.abs_diff(low)) + 1 }
}

fn variant_size(argument: Option<&ColourSet>) -> Option<u128> {
    argument.map_or(Some(1), ColourSet::size)
}

pub(super) fn size(kind: &Kind, members: &Members) -> Option<u128> {
    match kind {
        Kind::Unit(_) => Some(1),
        Kind::Bool(_) => Some(2),
        Kind::Int(range) => range.map(|(low, high)| span(low, high)),
        Kind::Index { low, high, .. } => Some(span(*low, *high)),
        Kind::Real(_) => None,
        Kind::Enum(names) => Some(names.len() as u128),
        Kind::Product(_) | Kind::Record(_) => {
            kind.parts().iter().try_fold(1_u128, |size, part| size.checked_mul(part.size()?))
        }
        Kind::List { .. } | Kind::String { .. } => {
            Words::of(kind).map(|words| words.with_prefix[0])
        }
        Kind::Union(variants) => variants
            .iter()
            .try_fold(0_u128, |size, v| size.checked_add(variant_size(v.1.as_ref())?)),
        Kind::Subset(_) => match members {
            Members::Listed { sorted: members, .. } => Some(members.len() as u128),
            _ => None,
        },
    }
}

impl ColourSet {
    /// The values in ascending order; none if [`Self::size`] is `None`.
    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        (0..self.size().unwrap_or(0)).map_while(|ordinal| self.value(ordinal))
    }

    /// The value at a position of [`Self::values`].
    pub fn value(&self, mut ordinal: u128) -> Option<Value> {
        cancellation_point();
        self.size().filter(|size| ordinal < *size)?;
        let from = |low: i64| low.checked_add_unsigned(ordinal as u64);
        Some(match (self.kind(), &self.0.set.members) {
            (_, Members::Listed { sorted: members, .. }) => members[ordinal as usize].clone(),
            (Kind::Unit(_), _) => Value::Unit,
            (Kind::Bool(_), _) => Value::Bool(ordinal == 1),
            (Kind::Int(Some((low, _))), _) => Value::Int(from(*low)?),
            (Kind::Index { low, .. }, _) => Value::Index(from(*low)?),
            (Kind::Enum(_), _) => Value::Enum(ordinal as u32),
            (kind @ (Kind::Product(_) | Kind::Record(_)), _) => {
                let mut later = self.size()?;
                let items = kind.parts().into_iter().map(|part| {
                    later /= part.size()?;
                    part.value(ordinal / later % part.size()?)
                });
                Value::Tuple(items.collect::<Option<_>>()?)
            }
            (kind @ Kind::List { element, .. }, _) => {
                let word = Words::of(kind)?.word(ordinal);
                Value::List(
                    word.into_iter().map(|letter| element.value(letter)).collect::<Option<_>>()?,
                )
            }
            (kind @ Kind::String { characters: Some((a, z)), .. }, _) => {
                let word = Words::of(kind)?.word(ordinal).into_iter();
                Value::String(
                    word.map(|i| (*a..=*z).nth(i as usize)).collect::<Option<String>>()?.into(),
                )
            }
            (Kind::Union(variants), _) => {
                (0..).zip(variants).find_map(|(tag, (_, argument))| {
                    let size = variant_size(argument.as_ref())?;
                    if ordinal >= size {
                        ordinal -= size;
                        return None;
                    }
                    Some(Value::union(tag, argument.as_ref().and_then(|set| set.value(ordinal))))
                })?
            }
            _ => return None,
        })
    }

    /// The position in [`Self::values`].
    pub fn ordinal(&self, value: &Value) -> Option<u128> {
        let size = self.size()?;
        if let Members::Listed { sorted: members, .. } = &self.0.set.members {
            return members.binary_search(value).ok().map(|position| position as u128);
        }
        match (self.kind(), value) {
            (Kind::Unit(_), Value::Unit) => Some(0),
            (Kind::Bool(_), Value::Bool(truth)) => Some(u128::from(*truth)),
            (Kind::Int(Some((low, _))), Value::Int(i))
            | (Kind::Index { low, .. }, Value::Index(i)) => span(*low, *i).checked_sub(1),
            (Kind::Enum(_), Value::Enum(position)) => Some(u128::from(*position)),
            (Kind::Product(parts), Value::Tuple(items)) => mixed_radix(parts.iter(), items),
            (Kind::Record(fields), Value::Tuple(items)) => {
                mixed_radix(fields.iter().map(|f| &f.colours), items)
            }
            (kind @ Kind::List { element, .. }, Value::List(list)) if self.contains(value) => {
                Words::of(kind)?.ordinal(list.iter().map(|item| element.ordinal(item)))
            }
            (kind @ Kind::String { characters: Some((a, _)), .. }, Value::String(text))
                if self.contains(value) =>
            {
                Words::of(kind)?.ordinal(text.chars().map(|c| Some((*a..c).count() as u128)))
            }
            (Kind::Union(variants), Value::Union(tag, argument)) => {
                let (earlier, own) = variants.split_at_checked(*tag as usize)?;
                let before: Option<u128> = earlier.iter().map(|v| variant_size(v.1.as_ref())).sum();
                let within = own.first()?.1.as_ref().zip(argument.as_ref());
                Some(before? + within.map_or(Some(0), |(set, argument)| set.ordinal(argument))?)
            }
            _ => None,
        }
        .filter(|ordinal| *ordinal < size)
    }
}

fn mixed_radix<'a>(parts: impl Iterator<Item = &'a ColourSet>, items: &[Value]) -> Option<u128> {
    parts
        .zip(items)
        .try_fold(0, |ordinal, (part, item)| Some(ordinal * part.size()? + part.ordinal(item)?))
}
