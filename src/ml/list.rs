//! Persistent lists, stored as runs of equal elements.
//!
//! In CPN ML a multiset is a list, so ``n`v`` is one run however large `n` is. Neighbouring runs
//! may hold equal elements: where they are cut is never observable.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Value;
use super::digest::{Digest, digest};
use crate::limits::cancellation_point;

/// A list of so many elements is long.
const LONG: u128 = 64;

/// The elements that a long list may have gained since it was last compared.
const FRESH: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct List(Option<Arc<Run>>);

struct Run {
    element: Value,
    /// At least 1.
    count: u64,
    rest: List,
    /// The elements from here on, or `u64::MAX` if they are at least so many.
    length: u64,
    /// That of the list from here on, or 0 until it is asked for.
    digest: AtomicU64,
}

impl List {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether both are one list in memory, and so equal.
    #[inline]
    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// Puts `count` copies of `element` in front.
    pub fn prepend(self, element: Value, count: u64) -> Self {
        cancellation_point();
        if count == 0 {
            return self;
        }
        let length = self.0.as_ref().map_or(0, |run| run.length).saturating_add(count);
        Self(Some(Arc::new(Run { element, count, rest: self, length, digest: 0.into() })))
    }

    #[inline]
    pub(super) fn digest(&self) -> Digest {
        match self.0.as_ref().map(|run| run.digest.load(Relaxed)) {
            Some(digest @ 1..) => Digest(digest),
            _ => self.new_digest(),
        }
    }

    fn new_digest(&self) -> Digest {
        let known = |list: &Self| match &list.0 {
            None => Some(Digest::EMPTY_LIST),
            Some(run) => Some(Digest(run.digest.load(Relaxed))).filter(|it| it.0 != 0),
        };
        let (mut unknown, mut list) = (smallvec::SmallVec::<[&Run; 8]>::new(), self);
        let rest = loop {
            match (known(list), &list.0) {
                (None, Some(run)) => {
                    unknown.push(run);
                    list = &run.rest;
                }
                (digest, _) => break digest.unwrap_or(Digest::EMPTY_LIST),
            }
        };
        unknown.iter().rfold(rest, |rest, run| {
            let whole = rest.prepended(digest(&run.element), run.count);
            run.digest.store(whole.0, Relaxed);
            whole
        })
    }

    /// Puts `runs` in front, in their order.
    pub fn prepend_runs(self, runs: impl DoubleEndedIterator<Item = (Value, u64)>) -> Self {
        runs.rfold(self, |list, (element, count)| list.prepend(element, count))
    }

    /// The head and the tail.
    pub fn split(&self) -> Option<(&Value, Self)> {
        let run = self.0.as_deref()?;
        let rest = run.rest.clone();
        let tail =
            if run.count == 1 { rest } else { rest.prepend(run.element.clone(), run.count - 1) };
        Some((&run.element, tail))
    }

    /// What follows the first `count` elements, if there are so many. Each run costs 1 of `fuel`.
    pub(super) fn skip(&self, mut count: u64, fuel: &mut u64) -> Option<Self> {
        let mut list = self;
        while count > 0 {
            let run = list.0.as_deref()?;
            if count < run.count {
                return Some(run.rest.clone().prepend(run.element.clone(), run.count - count));
            }
            (list, count, *fuel) = (&run.rest, count - run.count, fuel.saturating_sub(1));
        }
        Some(list.clone())
    }

    /// Each element with how often it stands in a row: `[a, a, b]` may give `(a, 2), (b, 1)`.
    pub fn runs(&self) -> impl Iterator<Item = (&Value, u64)> + Clone {
        std::iter::successors(self.0.as_deref(), |run| run.rest.0.as_deref())
            .map(|run| (&run.element, run.count))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> + Clone {
        let (mut next, mut used) = (self.0.as_deref(), 0);
        std::iter::from_fn(move || {
            let run = next?;
            used += 1;
            if used == run.count {
                (next, used) = (run.rest.0.as_deref(), 0);
            }
            Some(&run.element)
        })
    }

    pub fn length(&self) -> u128 {
        match self.0.as_ref().map_or(0, |run| run.length) {
            u64::MAX => self.runs().map(|(_, count)| u128::from(count)).sum(),
            length => length.into(),
        }
    }

    /// As [`Self::runs`] with equal neighbours joined, so equal lists give equal runs. It serves
    /// hashing, so a count may wrap around.
    pub(super) fn maximal_runs(&self) -> impl Iterator<Item = (&Value, u64)> {
        let mut runs = self.runs().peekable();
        std::iter::from_fn(move || {
            let (element, mut count) = runs.next()?;
            while let Some((_, more)) = runs.next_if(|(next, _)| *next == element) {
                count = count.wrapping_add(more);
            }
            Some((element, count))
        })
    }

    /// The lexicographic order, for a caller that counts no work. Equal lists that grow side by side, as a
    /// model's and its mutant's do, share no memory. So each thread remembers the last long pair.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        thread_local!(static EQUAL: RefCell<[List; 2]> = RefCell::default());
        if self.length() < LONG {
            return self.compare_by(other, Value::cmp_in_full);
        }
        let [mut a, mut b] = [self, other];
        let is_known = |a: &Self, b: &Self| {
            EQUAL.with_borrow(|[c, d]| {
                [[c, d], [d, c]].iter().any(|[c, d]| a.is_shared_with(c) && b.is_shared_with(d))
            })
        };
        for _ in 0..FRESH {
            match (&a.0, &b.0) {
                _ if is_known(a, b) => b = a,
                (Some(x), Some(y))
                    if x.count == y.count && x.element.cmp_in_full(&y.element).is_eq() =>
                {
                    [a, b] = [&x.rest, &y.rest];
                    continue;
                }
                _ => {}
            }
            break;
        }
        let order = a.compare_by(b, Value::cmp_in_full);
        if order.is_eq() {
            EQUAL.set([self.clone(), other.clone()]);
        }
        order
    }

    /// The lexicographic order, by that of the elements.
    pub(super) fn compare_by<'v>(
        &'v self,
        other: &'v Self,
        mut element: impl FnMut(&'v Value, &'v Value) -> Ordering,
    ) -> Ordering {
        let (mut left, mut right) = (self.0.as_deref(), other.0.as_deref());
        let (mut left_used, mut right_used) = (0, 0);
        while let (Some(a), Some(b)) = (left, right) {
            if std::ptr::eq(a, b) && left_used == right_used {
                return Ordering::Equal;
            }
            let order = element(&a.element, &b.element);
            if order.is_ne() {
                return order;
            }
            let step = (a.count - left_used).min(b.count - right_used);
            (left_used, right_used) = (left_used + step, right_used + step);
            if left_used == a.count {
                (left, left_used) = (a.rest.0.as_deref(), 0);
            }
            if right_used == b.count {
                (right, right_used) = (b.rest.0.as_deref(), 0);
            }
        }
        left.is_some().cmp(&right.is_some())
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        let elements: smallvec::SmallVec<[Value; 8]> = elements.into_iter().collect();
        Self::default().prepend_runs(elements.into_iter().map(|element| (element, 1)))
    }
}

impl Drop for Run {
    /// Unlinks in a loop, since recursion would take a frame for each element.
    fn drop(&mut self) {
        let mut next = self.rest.0.take();
        while let Some(mut run) = next.and_then(Arc::into_inner) {
            next = run.rest.0.take();
        }
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.runs()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_that_grow_side_by_side_keep_their_order() {
        let (mut left, mut right) = (List::default(), List::default());
        for number in 0..200 {
            let grown = |list: &List, by: i64| list.clone().prepend(Value::Int(number + by), 1);
            let deeper = |list: &List, by| grown(list, by).prepend(Value::Int(0), 1);
            assert_eq!(grown(&left, 0).order(&grown(&right, 1)), Ordering::Less);
            assert_eq!(deeper(&right, 1).order(&deeper(&left, 0)), Ordering::Greater);
            (left, right) = (grown(&left, 0), grown(&right, 0));
            assert_eq!(left.order(&right), Ordering::Equal);
        }
        let last_differs: List = left.iter().take(199).cloned().chain([Value::Int(1)]).collect();
        assert_eq!(left.order(&last_differs), Ordering::Less);
    }
}
