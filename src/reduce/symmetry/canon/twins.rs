//! The points that a marking cannot tell apart, and the orbits of bindings under their exchange.
//!
//! Bindings are given as tuples that [`Forest::close`] has closed.

use super::colouring::Colouring;
use crate::reduce::symmetry::group::{Forest, Point};

#[derive(Clone, Copy)]
struct Twin {
    /// The same for twins, and for no other points.
    class: Point,
    /// Its position among its twins, and their number, itself included.
    rank: u32,
    count: u32,
    /// The same for the points of one orbit.
    orbit: Point,
}

/// The sets of points that can be permuted freely without changing a marking, such as the processes
/// that are idle in it. These permutations form a subgroup of the marking's stabiliser. It is the
/// whole stabiliser unless some symmetry has to move several sets at once.
#[derive(Default)]
pub(crate) struct Twins {
    points: Vec<Twin>,
    /// The number of points that are not the first of their twins.
    pub followers: usize,
}

impl Twins {
    pub(super) fn read(&mut self, forest: &Forest, colouring: &Colouring) {
        let alone = |point| Twin { class: point, rank: 0, count: 1, orbit: point };
        self.points.clear();
        self.points.extend(colouring.positions.iter().copied().map(alone));
        self.followers = 0;
        for tie in colouring.ties.iter().filter(|tie| tie.is_free) {
            self.followers += tie.count as usize - 1;
            for rank in 0..tie.count {
                let point = colouring.points[(tie.start + rank * tie.stride) as usize];
                self.points[point as usize] = Twin { rank, count: tie.count, ..alone(tie.start) };
            }
        }
        for (point, &parent) in forest.parents.iter().enumerate() {
            let shift = colouring.positions[parent as usize] - self.points[parent as usize].orbit;
            self.points[point].orbit -= shift;
        }
    }

    /// A tuple leads its orbit if it uses the twins of each set in order. If `point` may follow
    /// `before` in such a tuple, returns how many points could stand in its place.
    ///
    /// With twins `a, b, c` and `before = [a]`, that is 1 for `a`, 2 for `b` and `None` for `c`.
    #[inline]
    pub fn choices(&self, before: &[Point], point: Point) -> Option<u32> {
        let twin = self.points[point as usize];
        if twin.count == 1 {
            return Some(1);
        }
        if twin.rank as usize > before.len() {
            return None;
        }
        let others = before.iter().map(|&other| self.points[other as usize]);
        let used =
            others.filter(|other| other.class == twin.class).map(|other| other.rank + 1).max();
        match twin.rank.cmp(&used.unwrap_or(0)) {
            std::cmp::Ordering::Less => Some(1),
            std::cmp::Ordering::Equal => Some(twin.count - twin.rank),
            std::cmp::Ordering::Greater => None,
        }
    }

    /// The size of a tuple's orbit, if it is the one tuple that leads it.
    #[inline]
    pub fn copies(&self, tuple: &[Point]) -> Option<u64> {
        (0..tuple.len()).try_fold(1u64, |copies, at| {
            Some(copies.saturating_mul(self.choices(&tuple[..at], tuple[at])?.into()))
        })
    }

    /// Numbers that are the same for two tuples just when they share an orbit.
    pub fn orbit<'a>(&'a self, tuple: &'a [Point]) -> impl Iterator<Item = u32> + 'a {
        tuple.iter().flat_map(|point| {
            let first_use = tuple.iter().take_while(|&other| other != point).count();
            [self.points[*point as usize].orbit, first_use as u32]
        })
    }
}
