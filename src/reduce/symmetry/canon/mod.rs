//! The canonical member of an orbit, by individualisation and refinement.
//!
//! Every choice in the search depends only on the orbit, so the least leaf is canonical. Points
//! that may be exchanged freely are never told apart, which leaves most searches a single leaf.
//! The rest are pruned by the automorphisms that equal leaves reveal, as in McKay's algorithm.

mod colouring;
mod twins;

use colouring::Colouring;
pub(super) use twins::Twins;

use super::group::{Group, Orbits, Order, Point};
use crate::limits::{Limits, Stop};

/// What the group acts on: a set of facts, each of some kind and about a tuple of points.
pub(super) trait Subject {
    type Image: Ord;

    /// A hash of each fact's kind, which is the same in every run, and its tuple.
    fn facts(&self) -> impl Iterator<Item = (u64, &[Point])>;

    /// Whether there is a fact of the same kind as the one at this position, about `tuple`.
    fn holds(&self, fact: usize, tuple: impl Iterator<Item = Point> + Clone) -> bool;

    /// The subject after each point has gone to its image, exactly.
    fn image(&self, images: &[Point]) -> Self::Image;
}

/// One worker's scratch space.
pub(super) struct Canoniser {
    colouring: Colouring,
    limits: Limits,
}

impl Canoniser {
    pub fn new(limits: &Limits) -> Self {
        Self { colouring: Colouring::default(), limits: limits.clone() }
    }

    /// The image of each point under an element that makes the subject canonical.
    pub fn labelling(&mut self, group: &Group, subject: &impl Subject) -> Result<&[Point], Stop> {
        self.run(group, subject)?;
        Ok(&self.colouring.positions)
    }

    /// The order of the subject's stabiliser.
    pub fn stabiliser(&mut self, group: &Group, subject: &impl Subject) -> Result<Order, Stop> {
        let mut order = self.run(group, subject)?.unwrap_or_else(|| leaf_order(&self.colouring));
        order.factors.sort_unstable();
        order.factorials.sort_unstable();
        Ok(order)
    }

    pub fn find_twins(&mut self, group: &Group, subject: &impl Subject, twins: &mut Twins) {
        self.colouring.start(group, subject);
        self.colouring.find_ties(group, subject);
        twins.read(&group.forest, &self.colouring);
    }

    /// Leaves the canonical labelling in `colouring.positions`. If the search had to branch, it
    /// also returns the order of the stabiliser; otherwise [`leaf_order`] gives that.
    fn run(&mut self, group: &Group, subject: &impl Subject) -> Result<Option<Order>, Stop> {
        let Self { colouring, limits } = self;
        colouring.start(group, subject);
        let cell = colouring.advance(group, subject);
        if cell.is_empty() {
            return Ok(None);
        }
        let mut search = LabellingSearch {
            group,
            subject,
            limits,
            colouring,
            path: Vec::new(),
            leaves: Vec::new(),
            automorphisms: Vec::new(),
            order: Order::default(),
        };
        search.branch(&cell)?;
        if let Some(best) = search.leaves.pop() {
            search.colouring.positions = best.positions;
        }
        Ok(Some(search.order))
    }
}

/// The number of ways to permute the points within the ties of a leaf.
fn leaf_order(colouring: &Colouring) -> Order {
    Order { factorials: colouring.ties.iter().map(|tie| tie.count).collect(), ..Order::default() }
}

struct Leaf<I> {
    path: Vec<Point>,
    positions: Vec<Point>,
    /// The positions of the points of `path`, and the subject's image. If two leaves have the same
    /// certificate, an automorphism of the subject takes one path to the other.
    certificate: (Vec<Point>, I),
}

/// The tree search for one subject, which individualises one more point at each level.
struct LabellingSearch<'a, S: Subject> {
    group: &'a Group,
    subject: &'a S,
    limits: &'a Limits,
    colouring: &'a mut Colouring,
    path: Vec<Point>,
    /// The first leaf, and then the least if that is another.
    leaves: Vec<Leaf<S::Image>>,
    automorphisms: Vec<Vec<Point>>,
    order: Order,
}

impl<S: Subject> LabellingSearch<'_, S> {
    /// Tries one point of each orbit in `cell`. Returns the depth at which the search goes on.
    fn branch(&mut self, cell: &[Point]) -> Result<usize, Stop> {
        self.limits.check_time()?;
        let state = self.colouring.state.clone();
        let depth = self.path.len();
        let is_on_first_path = self.leaves.is_empty();
        let mut orbits = Orbits::new(state.colours.len());
        let mut followed = 0;
        let mut tried = Vec::new();
        for &point in cell {
            let leader = orbits.leader(point);
            if tried.iter().any(|&other| orbits.leader(other) == leader) {
                continue;
            }
            tried.push(point);
            self.colouring.state.clone_from(&state);
            self.colouring.choose(self.group, self.subject, point, depth);
            self.path.push(point);
            let below = self.colouring.advance(self.group, self.subject);
            let resume = if below.is_empty() { self.leaf() } else { self.branch(&below)? };
            self.path.pop();
            if resume < depth {
                return Ok(resume);
            }
            for automorphism in &self.automorphisms[followed..] {
                if self.path.iter().all(|&fixed| automorphism[fixed as usize] == fixed) {
                    orbits.follow(automorphism);
                }
            }
            followed = self.automorphisms.len();
        }
        if is_on_first_path {
            let first = orbits.leader(cell[0]);
            let orbit = cell.iter().filter(|&&point| orbits.leader(point) == first);
            self.order.factors.push(orbit.count() as u32);
        }
        Ok(depth)
    }

    /// Records the current leaf. Returns the depth at which the search goes on: if the leaf equals
    /// an earlier one, that is where their paths part.
    fn leaf(&mut self) -> usize {
        let Colouring { points, positions, .. } = &*self.colouring;
        let went = self.path.iter().map(|&point| positions[point as usize]).collect();
        let certificate = (went, self.subject.image(positions));
        if let Some(equal) = self.leaves.iter().find(|leaf| leaf.certificate == certificate) {
            self.automorphisms
                .push(equal.positions.iter().map(|&at| points[at as usize]).collect());
            return equal.path.iter().zip(&self.path).take_while(|(a, b)| a == b).count();
        }
        if self.leaves.is_empty() {
            self.order = leaf_order(self.colouring);
        }
        if self.leaves.last().is_none_or(|least| certificate < least.certificate) {
            self.leaves.truncate(1);
            self.leaves.push(Leaf {
                path: self.path.clone(),
                positions: positions.clone(),
                certificate,
            });
        }
        self.path.len()
    }
}
