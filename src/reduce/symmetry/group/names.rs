//! Names for vertices: a cell, and a tuple over a few of the vertices, the points.
//!
//! If a vertex has just one edge of some label into some cell, an automorphism that maps it
//! somewhere maps that neighbour along. Following such edges down to the points gives a tuple, and
//! the tuple of the image is the image of the tuple. Points are chosen until the tuples tell all
//! atoms and objects of a cell apart. This recovers the colours from a net that was expanded.

use std::collections::VecDeque;

use hashbrown::HashTable;

use super::{Numbering, Point, Role, Structure, Vertex, mix};
use crate::limits::{Limits, Stop, cancellation_point};
use crate::net::Rows;

/// A cell whose vertices are points, numbered from `first` in the cell's order.
pub(super) struct PointSet {
    pub cell: u32,
    pub first: Point,
    /// For each point, a point of an earlier set that it determines.
    pub parents: Option<Vec<Point>>,
}

/// How the vertex of a tuple is found.
#[derive(Clone, Copy)]
enum Table {
    /// By the tuple read as a number, from this offset.
    Dense(usize),
    Hashed,
    /// Tuples do not tell these rules apart.
    Unnamed,
}

pub(crate) struct Names {
    tuples: Rows<Point>,
    tables: Vec<Table>,
    /// The position of each point in its set, and the size of that.
    digits: Vec<(u32, u32)>,
    dense: Vec<Vertex>,
    hashed: HashTable<(u32, Vertex)>,
}

const ABSENT: Vertex = Vertex::MAX;

impl Names {
    pub(super) fn new(
        structure: &Structure,
        limits: &Limits,
    ) -> Result<(Self, Vec<PointSet>), Stop> {
        let mut naming = Naming::new(structure);
        naming.choose_points(limits)?;
        let Naming { mut drafts, sets, digits, .. } = naming;
        let (cells, mut size) = (&structure.cells, 0);
        let tables = drafts.iter_mut().map(|draft| {
            if !draft.is_complete() {
                draft.columns.clear();
                return Table::Unnamed;
            }
            let Some(span) = draft.dense_span(&digits) else { return Table::Hashed };
            size += span;
            Table::Dense(size - span)
        });
        let (tables, mut tuples) = (tables.collect(), Rows::default());
        for vertex in structure.vertices() {
            cancellation_point();
            let columns = &drafts[cells.of(vertex) as usize].columns;
            tuples.push(columns.iter().map(|column| column[cells.position(vertex)]));
        }
        let (dense, hashed) = (vec![ABSENT; size], HashTable::new());
        let mut names = Self { tuples, tables, digits, dense, hashed };
        structure.vertices().for_each(|vertex| names.enter(cells.of(vertex), vertex));
        Ok((names, sets))
    }

    fn enter(&mut self, cell: u32, vertex: Vertex) {
        cancellation_point();
        let Self { tuples, digits, .. } = self;
        let number = |vertex| number(digits, tuples.row(vertex as usize).iter().copied());
        match self.tables[cell as usize] {
            Table::Dense(offset) => self.dense[offset + number(vertex) as usize] = vertex,
            Table::Hashed => {
                let hash = |&(cell, vertex): &(u32, Vertex)| mix(cell.into(), number(vertex));
                self.hashed.insert_unique(hash(&(cell, vertex)), (cell, vertex), hash);
            }
            Table::Unnamed => {}
        }
    }

    /// Gives each point a new number, below `count`.
    pub(super) fn renumber(&mut self, vertices: usize, numbers: &[Point], count: usize) {
        let (mut tuples, mut digits) = (Rows::default(), vec![(0, 1); count]);
        for vertex in 0..vertices {
            cancellation_point();
            tuples.push(self.tuples.row(vertex).iter().map(|&point| numbers[point as usize]));
        }
        numbers.iter().zip(&self.digits).for_each(|(&new, &digit)| digits[new as usize] = digit);
        (self.tuples, self.digits) = (tuples, digits);
    }

    pub fn point_count(&self) -> usize {
        self.digits.len()
    }

    pub fn is_named(&self, cell: u32) -> bool {
        !matches!(self.tables[cell as usize], Table::Unnamed)
    }

    /// Empty for a vertex that is alone in its cell or has no name.
    #[inline]
    pub fn tuple(&self, vertex: Vertex) -> &[Point] {
        self.tuples.row(vertex as usize)
    }

    /// The vertex of a cell with this tuple, whose points are from the right sets.
    #[inline]
    pub fn find(&self, cell: u32, tuple: impl Iterator<Item = Point> + Clone) -> Option<Vertex> {
        let number = number(&self.digits, tuple.clone());
        match self.tables[cell as usize] {
            Table::Dense(offset) => {
                Some(self.dense[offset + number as usize]).filter(|&vertex| vertex != ABSENT)
            }
            Table::Hashed => {
                let same = |&(other, vertex): &(u32, Vertex)| {
                    other == cell && self.tuple(vertex).iter().copied().eq(tuple.clone())
                };
                self.hashed.find(mix(cell.into(), number), same).map(|entry| entry.1)
            }
            Table::Unnamed => None,
        }
    }
}

/// A tuple as a number of mixed radix. It wraps only where the table is hashed.
#[inline]
fn number(digits: &[(u32, u32)], tuple: impl Iterator<Item = Point>) -> u64 {
    tuple.fold(0, |number: u64, point| {
        let (digit, radix) = digits[point as usize];
        number.wrapping_mul(radix.into()).wrapping_add(digit.into())
    })
}

/// The tuples of one cell so far, column by column.
struct Draft {
    columns: Vec<Vec<Point>>,
    /// A number for each distinct tuple, by member.
    keys: Vec<u32>,
    distinct: usize,
}

impl Draft {
    fn new(size: usize) -> Self {
        Self { columns: Vec::new(), keys: vec![0; size], distinct: 1 }
    }

    fn is_complete(&self) -> bool {
        self.distinct == self.keys.len()
    }

    /// Keeps a column if it tells more members apart, and returns whether it did.
    fn offer(&mut self, column: Vec<Point>) -> bool {
        cancellation_point();
        let mut numbering = Numbering::default();
        let keys = self.keys.iter().zip(&column).map(|(&key, &point)| numbering.of((key, point)));
        let keys = keys.collect();
        let useful = numbering.len() > self.distinct;
        if useful {
            (self.keys, self.distinct) = (keys, numbering.len());
            self.columns.push(column);
        }
        useful
    }

    /// The size of a dense table, if that is not much larger than the cell.
    fn dense_span(&mut self, digits: &[(u32, u32)]) -> Option<usize> {
        let span = |draft: &Self| {
            let mut radices = draft.columns.iter().map(|column| digits[column[0] as usize].1);
            let span = radices.try_fold(1usize, |span, radix| span.checked_mul(radix as usize));
            span.filter(|&span| span <= 8 * draft.keys.len())
        };
        span(self).or_else(|| {
            // A later column may have made an earlier one redundant.
            let old = std::mem::replace(self, Self::new(self.keys.len()));
            for column in old.columns.into_iter().rev() {
                self.offer(column);
            }
            span(self)
        })
    }
}

struct Naming<'a> {
    structure: &'a Structure,
    drafts: Vec<Draft>,
    /// For each cell, the cells whose vertices determine one of its own, and by which edge.
    users: Vec<Vec<(u32, usize)>>,
    sets: Vec<PointSet>,
    digits: Vec<(u32, u32)>,
}

impl<'a> Naming<'a> {
    fn new(structure: &'a Structure) -> Self {
        let cells = &structure.cells;
        let mut users = vec![Vec::new(); cells.ids().len()];
        for cell in cells.ids().filter(|&cell| cells.members(cell).len() > 1) {
            let (edges, mut position) = (structure.edges(cells.members(cell)[0]), 0);
            for alike in edges.chunk_by(|&a, &b| structure.kind(a) == structure.kind(b)) {
                if let [only] = alike {
                    users[cells.of(only.to) as usize].push((cell, position));
                }
                position += alike.len();
            }
        }
        let drafts = cells.ids().map(|cell| Draft::new(cells.members(cell).len())).collect();
        Self { structure, drafts, users, sets: Vec::new(), digits: Vec::new() }
    }

    fn role(&self, cell: u32) -> Role {
        self.structure.roles[self.structure.cells.members(cell)[0] as usize]
    }

    /// Takes atoms first and small cells first, and rules only where they help to name an object.
    fn choose_points(&mut self, limits: &Limits) -> Result<(), Stop> {
        let mut cells: Vec<u32> = self.structure.cells.ids().collect();
        cells.sort_by_key(|&cell| {
            (self.role(cell) != Role::Atom, self.drafts[cell as usize].keys.len(), self.role(cell))
        });
        for cell in cells {
            let open = |cell: u32| !self.drafts[cell as usize].is_complete();
            let helps = || self.users[cell as usize].iter().any(|&(user, _)| open(user));
            if open(cell) && (self.role(cell) != Role::Rule || helps()) {
                self.make_points(cell);
                self.spread(cell, limits)?;
            }
        }
        Ok(())
    }

    fn make_points(&mut self, cell: u32) {
        let (first, size) = (self.digits.len() as Point, self.drafts[cell as usize].keys.len());
        let old = std::mem::replace(&mut self.drafts[cell as usize], Draft::new(size));
        self.drafts[cell as usize].offer((first..).take(size).collect());
        self.digits.extend((0..size as u32).map(|digit| (digit, size as u32)));
        let parents = old.columns.into_iter().max_by_key(|column| column[0]);
        self.sets.push(PointSet { cell, first, parents });
    }

    /// Passes the column of a new set of points on, breadth-first.
    fn spread(&mut self, cell: u32, limits: &Limits) -> Result<(), Stop> {
        let (structure, mut pacer) = (self.structure, limits.pacer());
        let mut fresh = VecDeque::from([(cell as usize, 0)]);
        while let Some((source, column)) = fresh.pop_front() {
            for &(user, edge) in &self.users[source] {
                if self.drafts[user as usize].is_complete() {
                    continue;
                }
                let (members, points) =
                    (structure.cells.members(user), &self.drafts[source].columns[column]);
                pacer.spend(members.len() as u64)?;
                let point =
                    |&member| points[structure.cells.position(structure.edges(member)[edge].to)];
                let offered = members.iter().map(point).collect();
                let draft = &mut self.drafts[user as usize];
                if draft.offer(offered) {
                    fresh.push_back((user as usize, draft.columns.len() - 1));
                }
            }
        }
        Ok(())
    }
}
