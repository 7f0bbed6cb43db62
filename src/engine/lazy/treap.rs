//! Large multisets as hash-consed treaps (Seidel and Aragon 1996), so that one which differs from
//! another by a few tokens shares the rest with it.
//!
//! A token's priority is a hash of its id. The shape thus follows from the tokens alone, and equal
//! multisets have one root.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::interner::Interner;
use super::tables::Entry;
use crate::limits::Stop;

/// The id of a node, or none for the empty treap.
pub(super) type Root = Option<u32>;

/// What follows from the entries of a treap.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Sizes {
    pub entries: usize,
    pub tokens: u128,
    pub most_of_a_colour: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    entry: Entry,
    children: [Root; 2],
    sizes: Sizes,
}

pub(super) struct Treaps(Interner<Node>);

fn priority(entry: &Entry) -> (u64, u32) {
    (crate::store::hash(&[entry.token.into()]), entry.token)
}

impl Treaps {
    pub fn new() -> Self {
        Self(Interner::new(1))
    }

    fn node(&self, root: Root) -> Option<&Node> {
        root.map(|id| self.0.get(0, id))
    }

    pub fn sizes(&self, root: Root) -> Sizes {
        self.node(root).map_or_else(Sizes::default, |node| node.sizes)
    }

    fn make(&self, entry: Entry, children: [Root; 2]) -> Result<Root, Stop> {
        let [left, right] = children.map(|child| self.sizes(child));
        let sizes = Sizes {
            entries: left.entries + 1 + right.entries,
            tokens: left.tokens + u128::from(entry.count) + right.tokens,
            most_of_a_colour: entry.count.max(left.most_of_a_colour).max(right.most_of_a_colour),
        };
        self.0.intern(0, &Node { entry, children, sizes }).map(Some)
    }

    /// The treap of entries that are in order.
    pub fn of(&self, entries: &[Entry]) -> Result<Root, Stop> {
        let top = (0..entries.len()).max_by_key(|&at| priority(&entries[at]));
        let Some(top) = top else { return Ok(None) };
        self.make(entries[top], [self.of(&entries[..top])?, self.of(&entries[top + 1..])?])
    }

    /// Appends the entries in order.
    pub fn list(&self, root: Root, entries: &mut Vec<Entry>) {
        if let Some(node) = self.node(root) {
            self.list(node.children[0], entries);
            entries.push(node.entry);
            self.list(node.children[1], entries);
        }
    }

    /// The entries of each of two treaps, outside the subtrees that both have.
    pub fn unshared(&self, roots: [Root; 2]) -> [Vec<Entry>; 2] {
        // The largest is opened first, so a subtree that both have is in the heap twice at its turn.
        let item = |root: Root, side: usize| root.map(|id| (self.sizes(root).entries, id, side));
        let mut open =
            BinaryHeap::from_iter([0, 1].into_iter().filter_map(|it| item(roots[it], it)));
        let mut entries = [Vec::new(), Vec::new()];
        while let Some((_, id, side)) = open.pop() {
            if open.peek().is_some_and(|other| other.1 == id) {
                open.pop();
                continue;
            }
            let node = self.0.get(0, id);
            entries[side].push(node.entry);
            open.extend(node.children.into_iter().filter_map(|child| item(child, side)));
        }
        entries
    }

    /// The entry at a position in the order.
    pub fn entry(&self, root: Root, at: usize) -> &Entry {
        let node = self.node(root).expect("the position is within the multiset");
        let before = self.sizes(node.children[0]).entries;
        match at.cmp(&before) {
            Ordering::Less => self.entry(node.children[0], at),
            Ordering::Equal => &node.entry,
            Ordering::Greater => self.entry(node.children[1], at - before - 1),
        }
    }

    /// The count of a token. `order` compares it with that of an entry.
    pub fn count(&self, root: Root, order: &impl Fn(&Entry) -> Ordering) -> u64 {
        self.node(root).map_or(0, |node| match order(&node.entry) {
            Ordering::Equal => node.entry.count,
            order_of_node => self.count(node.children[usize::from(order_of_node.is_gt())], order),
        })
    }

    /// Gives a token a count, which may be 0. `order` compares it with that of an entry.
    pub fn set(
        &self,
        root: Root,
        entry: Entry,
        order: &impl Fn(&Entry) -> Ordering,
    ) -> Result<Root, Stop> {
        match self.node(root) {
            Some(node) if priority(&node.entry) > priority(&entry) => {
                let (side, mut children) = (usize::from(order(&node.entry).is_gt()), node.children);
                children[side] = self.set(children[side], entry, order)?;
                self.make(node.entry, children)
            }
            _ if entry.count == 0 => self.join(self.split(root, order)?),
            _ => self.make(entry, self.split(root, order)?),
        }
    }

    /// The entries before a token, and those after it.
    fn split(&self, root: Root, order: &impl Fn(&Entry) -> Ordering) -> Result<[Root; 2], Stop> {
        let Some(&Node { entry, children: [left, right], .. }) = self.node(root) else {
            return Ok([None; 2]);
        };
        Ok(match order(&entry) {
            Ordering::Equal => [left, right],
            Ordering::Less => {
                let [before, after] = self.split(left, order)?;
                [before, self.make(entry, [after, right])?]
            }
            Ordering::Greater => {
                let [before, after] = self.split(right, order)?;
                [self.make(entry, [left, before])?, after]
            }
        })
    }

    fn join(&self, [before, after]: [Root; 2]) -> Result<Root, Stop> {
        match (self.node(before), self.node(after)) {
            (Some(left), Some(right)) if priority(&left.entry) > priority(&right.entry) => {
                self.make(left.entry, [left.children[0], self.join([left.children[1], after])?])
            }
            (Some(_), Some(right)) => {
                self.make(right.entry, [self.join([before, right.children[0]])?, right.children[1]])
            }
            _ => Ok(before.or(after)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_treap_is_the_one_of_its_entries_whatever_the_changes_that_made_it() {
        let (treaps, mut random) = (Treaps::new(), rand_pcg::Pcg64::seed_from_u64(0));
        let (mut root, mut naive) = (None, BTreeMap::new());
        for _ in 0..1000 {
            let (token, count) = (random.random_range(0..60), random.random_range(0..3));
            let order = |other: &Entry| u32::cmp(&token, &other.token);
            assert_eq!(treaps.count(root, &order), naive.insert(token, count).unwrap_or(0));
            let old = root;
            root = treaps.set(old, Entry { token, count }, &order).unwrap();
            let [before, after] = treaps.unshared([old, root]);
            let gained = Vec::from_iter(after.iter().filter(|it| !before.contains(it)).copied());
            assert_eq!(
                gained,
                Vec::from_iter((count > 0 && old != root).then_some(Entry { token, count }))
            );
            assert!(
                before.iter().all(|it| it.token == token || after.contains(it))
                    && before.len() < 30
            );
            let entries = naive.iter().map(|(&token, &count)| Entry { token, count });
            let entries = Vec::from_iter(entries.filter(|entry| entry.count > 0));
            assert_eq!(root, treaps.of(&entries).unwrap());
            assert!(entries.iter().enumerate().all(|(at, entry)| treaps.entry(root, at) == entry));
            assert_eq!(treaps.sizes(root).tokens, naive.values().sum::<u64>().into());
        }
    }
}
