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
    /// For each point, a point of an earlier set that every automorphism moves along with it.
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
    /// For each point, its position in its set and the size of the set: a digit and its radix.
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
        let Naming { mut by_cell, sets, digits, .. } = naming;
        let cells = &structure.cells;
        let mut size = 0;
        let tables = by_cell.iter_mut().map(|cell_tuples| {
            if !cell_tuples.is_complete() {
                cell_tuples.columns.clear();
                return Table::Unnamed;
            }
            let Some(span) = cell_tuples.dense_span(&digits) else { return Table::Hashed };
            size += span;
            Table::Dense(size - span)
        });
        let tables = tables.collect();
        let mut tuples = Rows::default();
        for vertex in structure.vertices() {
            cancellation_point();
            let columns = &by_cell[cells.of(vertex) as usize].columns;
            tuples.push(columns.iter().map(|column| column[cells.position(vertex)]));
        }
        let dense = vec![ABSENT; size];
        let hashed = HashTable::new();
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
        let mut tuples = Rows::default();
        let mut digits = vec![(0, 1); count];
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

/// The tuples of one cell so far: `columns[i][m]` is point `i` of the tuple of member `m`.
struct CellTuples {
    columns: Vec<Vec<Point>>,
    /// A number for each distinct tuple, by member.
    keys: Vec<u32>,
    distinct: usize,
}

impl CellTuples {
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
        let span = |cell_tuples: &Self| {
            let mut radices = cell_tuples.columns.iter().map(|column| digits[column[0] as usize].1);
            let span = radices.try_fold(1usize, |span, radix| span.checked_mul(radix as usize));
            span.filter(|&span| span <= 8 * cell_tuples.keys.len())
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
    by_cell: Vec<CellTuples>,
    /// For each cell, the cells whose vertices have just one edge of some label into it, each with
    /// the position of that edge.
    users: Vec<Vec<(u32, usize)>>,
    sets: Vec<PointSet>,
    digits: Vec<(u32, u32)>,
}

impl<'a> Naming<'a> {
    fn new(structure: &'a Structure) -> Self {
        let cells = &structure.cells;
        let mut users = vec![Vec::new(); cells.ids().len()];
        for cell in cells.ids().filter(|&cell| cells.members(cell).len() > 1) {
            let edges = structure.edges(cells.members(cell)[0]);
            let mut position = 0;
            for alike in edges.chunk_by(|&a, &b| structure.kind(a) == structure.kind(b)) {
                if let [only] = alike {
                    users[cells.of(only.to) as usize].push((cell, position));
                }
                position += alike.len();
            }
        }
        let by_cell = cells.ids().map(|cell| CellTuples::new(cells.members(cell).len())).collect();
        Self { structure, by_cell, users, sets: Vec::new(), digits: Vec::new() }
    }

    fn role(&self, cell: u32) -> Role {
        self.structure.roles[self.structure.cells.members(cell)[0] as usize]
    }

    /// Takes atoms first and small cells first, and rules only where they help to name an object.
    fn choose_points(&mut self, limits: &Limits) -> Result<(), Stop> {
        let mut cells: Vec<u32> = self.structure.cells.ids().collect();
        cells.sort_by_key(|&cell| {
            (self.role(cell) != Role::Atom, self.by_cell[cell as usize].keys.len(), self.role(cell))
        });
        for cell in cells {
            let open = |cell: u32| !self.by_cell[cell as usize].is_complete();
            let helps = || self.users[cell as usize].iter().any(|&(user, _)| open(user));
            if open(cell) && (self.role(cell) != Role::Rule || helps()) {
                self.make_points(cell);
                self.spread(cell, limits)?;
            }
        }
        Ok(())
    }

    fn make_points(&mut self, cell: u32) {
        let first = self.digits.len() as Point;
        let size = self.by_cell[cell as usize].keys.len();
        let old = std::mem::replace(&mut self.by_cell[cell as usize], CellTuples::new(size));
        self.by_cell[cell as usize].offer((first..).take(size).collect());
        self.digits.extend((0..size as u32).map(|digit| (digit, size as u32)));
        let parents = old.columns.into_iter().max_by_key(|column| column[0]);
        self.sets.push(PointSet { cell, first, parents });
    }

    /// Offers the column of a new set of points to the `users` of its cell, then to the users of
    /// those that keep it, and so on.
    fn spread(&mut self, cell: u32, limits: &Limits) -> Result<(), Stop> {
        let structure = self.structure;
        let mut pacer = limits.pacer();
        let mut fresh = VecDeque::from([(cell as usize, 0)]);
        while let Some((source, column)) = fresh.pop_front() {
            for &(user, edge) in &self.users[source] {
                if self.by_cell[user as usize].is_complete() {
                    continue;
                }
                let members = structure.cells.members(user);
                let points = &self.by_cell[source].columns[column];
                pacer.spend(members.len() as u64)?;
                let point =
                    |&member| points[structure.cells.position(structure.edges(member)[edge].to)];
                let offered = members.iter().map(point).collect();
                let cell_tuples = &mut self.by_cell[user as usize];
                if cell_tuples.offer(offered) {
                    fresh.push_back((user as usize, cell_tuples.columns.len() - 1));
                }
            }
        }
        Ok(())
    }
}
