//! The states of the frontier method, and what one arc does to them.
//!
//! A state is a key of 16-bit words. The first is 0 while the path has no end, and then names the
//! class of its last node. The others are sorted items of two bytes. An item is a fragment, from the
//! slot of its first node to that of its last, or a slot with [`PASSED`], for a visit that has both
//! its arcs. Each end of a fragment is a visit too.

use smallvec::SmallVec;

pub(super) type Slot = u8;

/// Nodes on the frontier have slots below this.
pub(super) const SLOTS: usize = 254;
/// Stands for the start of the path in an item's first byte, and for its end in the second.
pub(super) const TIP: Slot = 254;
/// In an item's second byte: no fragment, but a visit that has both its arc in and its arc out.
pub(super) const PASSED: Slot = 255;
/// The one fragment of a finished path.
pub(super) const WHOLE: u16 = item(TIP, TIP);

pub(super) const fn item(first: Slot, last: Slot) -> u16 {
    u16::from_be_bytes([first, last])
}

pub(super) fn parts(item: u16) -> (Slot, Slot) {
    item.to_be_bytes().into()
}

/// The tail or the head of an arc.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub slot: Slot,
    /// Whether the node has undecided arcs in, and out, once this arc is decided.
    pub arcs_in: bool,
    pub arcs_out: bool,
    /// The first word of a state whose path ends here: 0 if none may.
    pub class: u16,
}

/// The decision on one arc.
pub(super) struct Step {
    pub tail: End,
    pub head: End,
    /// A bit for each slot whose node has no arc out left.
    pub sealed: [u64; 4],
}

impl Step {
    /// Calls `send` with each state that one more copy of the arc leads to, and the ways to it.
    /// Each end of the copy joins a fragment or opens a visit, and no fragment joins itself.
    #[inline]
    pub fn take(
        &self,
        key: &[u16],
        k: u32,
        next: &mut Vec<u16>,
        mut send: impl FnMut(&mut Vec<u16>, u32),
    ) {
        let (tail, head) = (self.tail.slot, self.head.slot);
        // The fragments that an end may join, each by its first position and its multiplicity.
        // Position 0 stands for a new visit.
        let (mut before, mut after) = (Choices::new(), Choices::new());
        let (mut tail_visits, mut head_visits) = (0, 0);
        for (position, &each) in key.iter().enumerate().skip(1) {
            let (first, last) = parts(each);
            tail_visits += u32::from(first == tail) + u32::from(last == tail);
            head_visits += u32::from(first == head) + u32::from(last == head);
            if last == tail {
                offer(&mut before, key, position);
            }
            if first == head && last != PASSED {
                offer(&mut after, key, position);
            }
        }
        let looped = tail == head;
        if tail_visits < k && (self.tail.arcs_in || looped) {
            before.push((0, 1));
        }
        if head_visits < k && (self.head.arcs_out || looped || key[0] == 0) {
            after.push((0, 1));
        }
        for &(left, left_ways) in &before {
            for &(mut right, mut right_ways) in &after {
                if left == right && left != 0 {
                    (right, right_ways) = (right + 1, right_ways - 1);
                }
                if right_ways == 0 || (looped && left + right == 0 && tail_visits + 2 > k) {
                    continue;
                }
                next.clear();
                next.push(key[0]);
                next.extend(
                    (1..key.len()).filter(|&at| at != left && at != right).map(|at| key[at]),
                );
                let (mut first, mut last) = (tail, head);
                if left != 0 {
                    first = parts(key[left]).0;
                    insert(next, item(tail, PASSED));
                }
                if right != 0 {
                    last = parts(key[right]).1;
                    insert(next, item(head, PASSED));
                }
                insert(next, item(first, last));
                send(next, left_ways * right_ways);
            }
        }
    }

    /// Updates a state for the nodes that have just lost their last arc in or out: a fragment that
    /// cannot go on ends the path, and visits that no longer matter are dropped. False if the state
    /// cannot become a path.
    #[inline]
    pub fn settle(&self, key: &mut Vec<u16>) -> bool {
        for end in [&self.tail, &self.head] {
            if !end.arcs_out
                && let Some(position) = (1..key.len()).find(|&at| parts(key[at]).1 == end.slot)
            {
                let first = parts(key.remove(position)).0;
                let another = key[1..].iter().any(|&each| parts(each).1 == end.slot);
                if another || key[0] != 0 || end.class == 0 {
                    return false;
                }
                key[0] = end.class;
                insert(key, item(first, TIP));
            }
        }
        let closed = |end: &End| if end.arcs_in { PASSED } else { end.slot };
        let (tail, head) = (closed(&self.tail), closed(&self.head));
        let is_closed = |slot| slot == tail || slot == head;
        let ended = key[0] != 0;
        let whole = key.last() == Some(&WHOLE);
        if !whole && tail == PASSED && head == PASSED && (!ended || self.sealed == [0; 4]) {
            return true;
        }
        let mut kept = 1;
        for position in 1..key.len() {
            let (first, last) = parts(key[position]);
            if last == PASSED {
                // Visits are forgotten where no new one can be opened.
                let sealed = self.sealed[usize::from(first / 64)] >> (first % 64) & 1 == 1;
                if whole || is_closed(first) || (ended && sealed) {
                    continue;
                }
            } else if is_closed(first) || (whole && first != TIP) {
                return false;
            }
            key[kept] = key[position];
            kept += 1;
        }
        key.truncate(kept);
        true
    }
}

/// `(position in the key, number of equal items)` for each fragment that an end may join.
type Choices = SmallVec<[(usize, u32); 4]>;

#[inline]
fn offer(choices: &mut Choices, key: &[u16], position: usize) {
    match choices.last_mut() {
        Some((first, ways)) if key[*first] == key[position] => *ways += 1,
        _ => choices.push((position, 1)),
    }
}

/// Inserts an item, keeping the items sorted.
#[inline]
fn insert(key: &mut Vec<u16>, item: u16) {
    let mut position = key.len();
    key.push(item);
    while position > 1 && key[position - 1] > item {
        key[position] = key[position - 1];
        position -= 1;
    }
    key[position] = item;
}
