//! The part of the group that permutes classes of points freely.
//!
//! The points form a forest. A class is a set of siblings that may be put in any order, each
//! taking its subtree along, which covers symmetric groups and their direct and wreath products.
//! Points are numbered in preorder, so a subtree is a range and those of a class are congruent.

use std::ops::Range;

use super::names::PointSet;
use super::{Extender, Orbits, Point, Structure, Vertex};
use crate::limits::{Limits, Stop};

/// Two or more siblings: `start`, `start + stride` and so on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Class {
    pub parent: Point,
    pub start: Point,
    pub count: u32,
    pub stride: u32,
}

impl Class {
    pub fn members(self) -> impl Iterator<Item = Point> + Clone {
        (0..self.count).map(move |rank| self.start + rank * self.stride)
    }
}

#[derive(Default)]
pub(crate) struct Forest {
    /// A root is its own parent.
    pub parents: Vec<Point>,
    /// A class comes after that of its parent.
    pub classes: Vec<Class>,
    pub roots: Vec<Point>,
    /// The vertex of each point. It is `None` for a root that was added to give a class a parent.
    pub vertices: Vec<Option<Vertex>>,
}

impl Forest {
    /// Finds the classes by trying transpositions, and merges the orbits of those that succeed.
    /// Also returns the number in the forest of each point.
    pub(super) fn grow(
        structure: &Structure,
        sets: &[PointSet],
        extender: Extender<'_>,
        orbits: &mut Orbits,
        limits: &Limits,
    ) -> Result<(Self, Vec<Point>), Stop> {
        let vertices: Vec<Vertex> =
            sets.iter().flat_map(|set| structure.cells.members(set.cell)).copied().collect();
        let children = vec![Vec::new(); vertices.len()];
        let mut finder = ClassFinder { extender, orbits, limits, children };
        let mut tops = Vec::new();
        for set in sets.iter().rev() {
            let parent = |point: Point| Some(set.parents.as_ref()?[(point - set.first) as usize]);
            let mut points: Vec<Point> =
                (set.first..).take(structure.cells.members(set.cell).len()).collect();
            points.sort_by_key(|&point| parent(point));
            let siblings: Vec<_> = points.chunk_by(|&a, &b| parent(a) == parent(b)).collect();
            let classes = finder.classes(&siblings)?;
            let one_each = classes.len() == siblings.len();
            for class in classes {
                match parent(class[0]).filter(|_| one_each && class.len() > 1) {
                    Some(parent) => finder.children[parent as usize].push(class),
                    None => tops.push(class),
                }
            }
        }
        let numbers = vec![0; vertices.len()];
        let mut layout =
            ForestLayout { forest: Self::default(), children: &finder.children, vertices, numbers };
        for class in tops {
            let root = layout.forest.len() as Point;
            layout.forest.roots.push(root);
            if let [only] = class[..] {
                layout.subtree(only, root);
            } else {
                layout.forest.parents.push(root);
                layout.forest.vertices.push(None);
                layout.class(&class, root);
            }
        }
        Ok((layout.forest, layout.numbers))
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// The points of the tree at this position of `roots`.
    pub fn tree(&self, root: usize) -> Range<Point> {
        self.roots[root]..self.roots.get(root + 1).map_or(self.len() as Point, |&next| next)
    }

    /// A point and those above it, up to but without the root.
    #[inline]
    pub fn lineage(&self, point: Point) -> impl Iterator<Item = Point> + '_ {
        let mut next = point;
        std::iter::from_fn(move || {
            let point = next;
            next = self.parents[point as usize];
            (next != point).then_some(point)
        })
    }

    /// Appends each point of a tuple to `closed`, after the points above it, from the top down. A
    /// root is left out, unless it is itself in the tuple.
    pub fn close(&self, tuple: &[Point], closed: &mut Vec<Point>) {
        for &point in tuple {
            let start = closed.len();
            closed.extend(self.lineage(point));
            closed[start..].reverse();
            if closed.len() == start {
                closed.push(point);
            }
        }
    }
}

/// Finds the classes, from the leaves up.
struct ClassFinder<'a> {
    extender: Extender<'a>,
    orbits: &'a mut Orbits,
    limits: &'a Limits,
    /// The classes below each point.
    children: Vec<Vec<Vec<Point>>>,
}

impl ClassFinder<'_> {
    /// Splits each list of siblings into classes.
    fn classes(&mut self, siblings: &[&[Point]]) -> Result<Vec<Vec<Point>>, Stop> {
        let mut classes: Vec<Vec<Point>> = Vec::new();
        // If the first point has no twin, the others hardly have, and the library finds any that
        // do. Giving up on a whole cell at once keeps the classes invariant under the group.
        let first = siblings[0][0];
        let others = &siblings[0][1..];
        if self.first_twin(others.iter().copied(), first)?.is_none() {
            return Ok(siblings.iter().copied().flatten().map(|&point| vec![point]).collect());
        }
        for points in siblings {
            let start = classes.len();
            for &point in *points {
                match self.first_twin(classes[start..].iter().map(|class| class[0]), point)? {
                    Some(class) => classes[start + class].push(point),
                    None => classes.push(vec![point]),
                }
            }
        }
        Ok(classes)
    }

    /// The position of the first candidate that can change places with `point`.
    fn first_twin(
        &mut self,
        candidates: impl Iterator<Item = Point>,
        point: Point,
    ) -> Result<Option<usize>, Stop> {
        let own = self.subtree(point);
        for (position, candidate) in candidates.enumerate() {
            self.limits.check_time()?;
            let pairs = own.iter().zip(self.subtree(candidate));
            let swap: Vec<_> = pairs.flat_map(|(&a, b)| [(a, b), (b, a)]).collect();
            if let Some(moves) = self.extender.extend(&swap) {
                for &(vertex, image) in moves {
                    self.orbits.merge(vertex, image);
                }
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn subtree(&self, point: Point) -> Vec<Point> {
        let below = self.children[point as usize].iter().flatten();
        std::iter::once(point).chain(below.flat_map(|&child| self.subtree(child))).collect()
    }
}

/// Numbers the points in preorder.
struct ForestLayout<'a> {
    forest: Forest,
    children: &'a [Vec<Vec<Point>>],
    vertices: Vec<Vertex>,
    numbers: Vec<Point>,
}

impl ForestLayout<'_> {
    fn subtree(&mut self, point: Point, parent: Point) {
        let number = self.forest.len() as Point;
        self.numbers[point as usize] = number;
        self.forest.parents.push(parent);
        self.forest.vertices.push(Some(self.vertices[point as usize]));
        self.children[point as usize].iter().for_each(|class| self.class(class, number));
    }

    fn class(&mut self, members: &[Point], parent: Point) {
        let start = self.forest.len() as Point;
        let count = members.len() as u32;
        let class = self.forest.classes.len();
        self.forest.classes.push(Class { parent, start, count, stride: 0 });
        members.iter().for_each(|&member| self.subtree(member, parent));
        self.forest.classes[class].stride = (self.forest.len() as u32 - start) / count;
    }
}
