//! Multisets of tokens in canonical form: sorted by colour, with no count of 0.

use smallvec::SmallVec;

use super::{List, Value};
use crate::limits::cancellation_point;

/// A bag of at most one colour does not allocate.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bag(SmallVec<[(Value, u64); 1]>);

impl Bag {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn of(colour: Value, count: u64) -> Self {
        if count == 0 { Self::new() } else { Self(SmallVec::from_buf([(colour, count)])) }
    }

    /// Sums terms given in any order. `None` if a count overflows.
    pub fn sum(terms: impl IntoIterator<Item = (Value, u64)>) -> Option<Self> {
        let mut terms: SmallVec<[(Value, u64); 1]> =
            terms.into_iter().filter(|term| term.1 > 0).inspect(|_| cancellation_point()).collect();
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        let mut overflow = false;
        terms.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                let (sum, wrapped) = kept.1.overflowing_add(next.1);
                (kept.1, overflow) = (sum, overflow | wrapped);
            }
            same
        });
        (!overflow).then_some(Self(terms))
    }

    /// The colours in order, each with its count.
    pub fn entries(&self) -> &[(Value, u64)] {
        &self.0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Value, u64)> + ExactSizeIterator {
        self.0.iter().map(|(colour, count)| (colour, *count))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of tokens.
    pub fn size(&self) -> u128 {
        self.iter().map(|(_, count)| u128::from(count)).sum()
    }

    pub fn count(&self, colour: &Value) -> u64 {
        self.0.binary_search_by(|entry| entry.0.cmp(colour)).map_or(0, |at| self.0[at].1)
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.iter().all(|(colour, count)| self.count(colour) >= count)
    }

    /// `None` if a count overflows.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        Self::sum(self.0.iter().chain(&other.0).cloned())
    }

    pub fn saturating_sub(&self, other: &Self) -> Self {
        let left = self.iter().map(|(colour, n)| (colour, n.saturating_sub(other.count(colour))));
        Self(left.filter(|entry| entry.1 > 0).map(|(colour, n)| (colour.clone(), n)).collect())
    }

    /// The multiset as ML code sees it.
    pub fn to_value(&self) -> Value {
        Value::List(List::default().prepend_runs(self.0.iter().cloned()))
    }
}

impl IntoIterator for Bag {
    type Item = (Value, u64);
    type IntoIter = smallvec::IntoIter<[(Value, u64); 1]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
