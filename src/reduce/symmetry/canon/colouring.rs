//! Colours for the points that depend only on the orbit of a subject, and the order they give.

use super::Subject;
use crate::reduce::symmetry::group::{Group, Level, Point, mix};

/// The top bit, which is set in every colour that is a hash. An individualised point has its depth
/// in the search as its colour, so no hash can collide with that.
const HASHED: u64 = 1 << 63;

/// The part of a [`Colouring`] that the search saves before a branch and restores for the next.
#[derive(Clone, Default)]
pub(super) struct ColouringState {
    pub colours: Vec<u64>,
    /// The tree that goes to each position of the roots.
    trees: Vec<u32>,
    /// How many levels of the chain are decided.
    level: usize,
}

/// Two or more siblings of one colour: those at the positions `start`, `start + stride` and so on.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub start: Point,
    pub count: u32,
    pub stride: u32,
    /// Whether every permutation of them fixes the subject.
    pub is_free: bool,
}

const UNTIED: u32 = u32::MAX;

/// A colour for each point, and the order of the points that the colours give.
///
/// A hash collision can only make a colouring coarser, and never makes a result wrong.
#[derive(Default)]
pub(super) struct Colouring {
    pub state: ColouringState,
    /// The point that goes to each position, and its inverse.
    pub points: Vec<Point>,
    pub positions: Vec<Point>,
    pub ties: Vec<Tie>,
    /// The tie that each position is in.
    tie_of: Vec<u32>,
    /// For each point, the sum of the hashes that this round of refinement has given it.
    sums: Vec<u64>,
    sorted: Vec<(u64, Point)>,
    /// The elements of the current level's transversal that are still candidates: each as a score,
    /// and its index there.
    choices: Vec<(u64, u32)>,
    spare: Vec<u32>,
}

impl Colouring {
    /// Starts on a subject, with one round of refinement.
    pub fn start(&mut self, group: &Group, subject: &impl Subject) {
        let forest = &group.forest;
        for each in [&mut self.points, &mut self.positions, &mut self.tie_of] {
            each.resize(forest.len(), 0);
        }
        self.sums.resize(forest.len(), 0);
        self.state.level = 0;
        self.state.trees.clear();
        self.state.trees.extend(0..forest.roots.len() as u32);
        self.state.colours.clear();
        self.state.colours.resize(forest.len(), HASHED);
        for (kind, tuple) in subject.facts() {
            self.add_to_sums(kind, tuple);
        }
        self.recolour(group);
    }

    /// Tells each point the colours of the points with which it shares a fact.
    fn refine(&mut self, group: &Group, subject: &impl Subject) {
        for (kind, tuple) in subject.facts() {
            let colours = tuple.iter().map(|&point| self.state.colours[point as usize]);
            self.add_to_sums(colours.fold(kind, mix), tuple);
        }
        self.recolour(group);
    }

    /// Adds to the sum of each point of a fact a hash of the fact and of the point's place in it.
    #[inline]
    fn add_to_sums(&mut self, mut hash: u64, tuple: &[Point]) {
        for &point in tuple {
            hash = mix(hash, 0);
            self.sums[point as usize] = self.sums[point as usize].wrapping_add(hash);
        }
    }

    /// Gives each point a colour from its sum, its parent's old colour and its children's new ones.
    fn recolour(&mut self, group: &Group) {
        let colours = &mut self.state.colours;
        for (point, &parent) in group.forest.parents.iter().enumerate().rev() {
            let parent = parent as usize;
            let sum = std::mem::take(&mut self.sums[point]);
            if colours[point] >= HASHED {
                let around = sum.wrapping_add(colours[parent].rotate_left(7));
                colours[point] = mix(colours[point], around) | HASHED;
            }
            if parent != point {
                self.sums[parent] = self.sums[parent].wrapping_add(mix(colours[point], 1));
            }
        }
    }

    /// Refines once more if the last round raised the number of colours above `known`, which is
    /// then updated. Returns whether it did.
    fn refine_further(&mut self, group: &Group, subject: &impl Subject, known: &mut usize) -> bool {
        self.sorted.clear();
        self.sorted.extend(self.state.colours.iter().map(|&colour| (colour, 0)));
        self.sorted.sort_unstable();
        self.sorted.dedup();
        let grew = self.sorted.len() > std::mem::replace(known, self.sorted.len());
        if grew {
            self.refine(group, subject);
        }
        grew
    }

    /// Places trees and orders classes for as long as the colours leave a single choice. Returns
    /// the points among which the search must branch. None are returned at a leaf: `positions` is
    /// then an element of the group, and every choice that is left gives the same image.
    pub fn advance(&mut self, group: &Group, subject: &impl Subject) -> Vec<Point> {
        while let Some(level) = group.chain.get(self.state.level) {
            self.shortlist(group, level);
            if self.choices.len() > 1 && subject.facts().any(|(_, tuple)| tuple.len() > 1) {
                self.refine(group, subject);
                self.shortlist(group, level);
            }
            match self.choices[..] {
                [(_, only)] => self.place_tree(group, level, only as usize),
                _ => {
                    return self
                        .choices
                        .iter()
                        .map(|c| self.root(group, level, c.1 as usize))
                        .collect();
                }
            }
        }
        let mut known = 0;
        while !self.order(group, subject) {
            if !self.refine_further(group, subject, &mut known) {
                // Whether a tie is free is an invariant only if all the ties below it are.
                let colour =
                    |tie: &Tie| self.state.colours[self.points[tie.start as usize] as usize];
                let bound = self.ties.iter().filter(|tie| !tie.is_free);
                let target = bound.min_by_key(|tie| (tie.stride, colour(tie))).map(colour);
                let cell = (0..).zip(&self.state.colours).filter(|each| Some(*each.1) == target);
                return cell.map(|(point, _)| point).collect();
            }
        }
        Vec::new()
    }

    /// Takes the branch of one of the points that [`Self::advance`] returned.
    pub fn choose(&mut self, group: &Group, subject: &impl Subject, point: Point, depth: usize) {
        let Some(level) = group.chain.get(self.state.level) else {
            self.state.colours[point as usize] = depth as u64;
            return self.refine(group, subject);
        };
        let mut choices = 0..level.transversal.len();
        let choice = choices.find(|&choice| self.root(group, level, choice) == point);
        self.place_tree(group, level, choice.expect("the root is in the orbit of the base"));
    }

    /// Orders the classes with every tree left where it is, so that as many ties as can be are
    /// free.
    pub fn find_ties(&mut self, group: &Group, subject: &impl Subject) {
        let mut known = 0;
        while !self.order(group, subject) && self.refine_further(group, subject, &mut known) {}
    }

    /// The root that an element of the transversal would bring to the base.
    #[inline]
    fn root(&self, group: &Group, level: &Level, choice: usize) -> Point {
        let position = level.transversal[choice][level.base as usize];
        group.forest.roots[self.state.trees[position as usize] as usize]
    }

    /// Keeps the choices of the least colour, and of those the ones that put the least colours
    /// into the orbits of the next stabiliser.
    fn shortlist(&mut self, group: &Group, level: &Level) {
        let mut choices = std::mem::take(&mut self.choices);
        let ColouringState { colours, trees, .. } = &self.state;
        let keep_least = |choices: &mut Vec<(u64, u32)>| {
            let least = choices.iter().map(|choice| choice.0).min();
            choices.retain(|choice| Some(choice.0) == least);
        };
        let colour = |choice| colours[self.root(group, level, choice) as usize];
        choices.clear();
        choices.extend((0..level.transversal.len()).map(|choice| (colour(choice), choice as u32)));
        keep_least(&mut choices);
        if choices.len() > 1 {
            for (score, choice) in &mut choices {
                let placed = level.transversal[*choice as usize].iter().zip(&level.orbits_after);
                *score = placed.fold(0, |sum: u64, (&from, &orbit)| {
                    let root = group.forest.roots[trees[from as usize] as usize];
                    sum.wrapping_add(mix(colours[root as usize], orbit.into()))
                });
            }
            keep_least(&mut choices);
        }
        self.choices = choices;
    }

    /// Decides a level of the chain: permutes the trees by one element of its transversal.
    fn place_tree(&mut self, group: &Group, level: &Level, choice: usize) {
        let ColouringState { colours, trees, .. } = &mut self.state;
        self.spare.clear();
        self.spare.extend(level.transversal[choice].iter().map(|&from| trees[from as usize]));
        std::mem::swap(trees, &mut self.spare);
        for (&tree, &orbit) in trees.iter().zip(&level.orbits_after) {
            let colour = &mut colours[group.forest.roots[tree as usize] as usize];
            *colour = mix(*colour, orbit.into()) | HASHED;
        }
        self.state.level += 1;
    }

    /// Sorts each class by colour, and returns whether all ties are free.
    fn order(&mut self, group: &Group, subject: &impl Subject) -> bool {
        let forest = &group.forest;
        let colours = &self.state.colours;
        for (&position, &tree) in forest.roots.iter().zip(&self.state.trees) {
            self.points[position as usize] = forest.roots[tree as usize];
        }
        self.ties.clear();
        for class in &forest.classes {
            let shift = self.points[class.parent as usize].wrapping_sub(class.parent);
            let members = class.members().map(|member| member.wrapping_add(shift));
            self.sorted.clear();
            self.sorted.extend(members.map(|point| (colours[point as usize], point)));
            self.sorted.sort_unstable_by_key(|member| member.0);
            let mut position = class.start;
            let stride = class.stride;
            for alike in self.sorted.chunk_by(|a, b| a.0 == b.0) {
                let mut tie = UNTIED;
                if alike.len() > 1 {
                    tie = self.ties.len() as u32;
                    let count = alike.len() as u32;
                    self.ties.push(Tie { start: position, count, stride, is_free: true });
                }
                for &(_, point) in alike {
                    (self.points[position as usize], self.tie_of[position as usize]) = (point, tie);
                    position += stride;
                }
            }
        }
        (0..).zip(&self.points).for_each(|(at, &point)| self.positions[point as usize] = at);
        if !self.ties.is_empty() {
            self.test_ties(group, subject);
        }
        self.ties.iter().all(|tie| tie.is_free)
    }

    /// Exchanges each tied point of each fact with the next of its tie, in a circle. If the facts
    /// of each member go to facts of the next, all have equally many, so each exchange is a
    /// symmetry, and the exchanges generate all permutations.
    fn test_ties(&mut self, group: &Group, subject: &impl Subject) {
        let Self { state, points, positions, ties, tie_of, .. } = self;
        for tie in ties.iter_mut().filter(|tie| tie.stride > 1) {
            let colour = |position: u32| state.colours[points[position as usize] as usize];
            let mut later = tie.start + tie.stride..tie.start + tie.count * tie.stride;
            tie.is_free = later.all(|position| colour(position) == colour(position - tie.stride));
        }
        for (fact, (_, tuple)) in subject.facts().enumerate() {
            for &point in tuple {
                for here in group.forest.lineage(positions[point as usize]) {
                    let Some(tie) = ties.get_mut(tie_of[here as usize] as usize) else { continue };
                    let Tie { start, count, stride, .. } = *tie;
                    let next =
                        if here + stride < start + count * stride { here + stride } else { start };
                    let exchanged = tuple.iter().map(|&point| {
                        let position = positions[point as usize];
                        match (position.wrapping_sub(here), position.wrapping_sub(next)) {
                            (offset, _) if offset < stride => points[(next + offset) as usize],
                            (_, offset) if offset < stride => points[(here + offset) as usize],
                            _ => point,
                        }
                    });
                    tie.is_free = tie.is_free && subject.holds(fact, exchanged);
                }
            }
        }
    }
}
