//! The simple colours within a value, which are what a symmetry permutes.

use hashbrown::HashMap;

use super::group::{LabelledGraph, Numbering, Role, Vertex};
use crate::ml::{ColourSet, Kind, Value};

/// The value with each simple colour in it replaced, from left to right. `replace` is given the
/// colour's set, or the set of which that is a subset.
pub(super) fn replace_atoms(
    colours: &ColourSet,
    value: &Value,
    replace: &mut impl FnMut(&ColourSet, &Value) -> Value,
) -> Value {
    let mut within = |colours, part| replace_atoms(colours, part, replace);
    match (colours.kind(), value) {
        (Kind::Subset(whole), _) => within(whole, value),
        (Kind::Product(sets), Value::Tuple(parts)) => {
            Value::tuple(sets.iter().zip(parts.iter()).map(|(set, part)| within(set, part)))
        }
        (Kind::Record(fields), Value::Tuple(parts)) => {
            Value::tuple(fields.iter().zip(parts.iter()).map(|(f, part)| within(&f.colours, part)))
        }
        (Kind::List { element, .. }, Value::List(list)) => {
            Value::list(list.iter().map(|item| within(element, item)))
        }
        (Kind::Union(constructors), Value::Union(tag, argument)) => {
            let typed = constructors[*tag as usize].1.as_ref().zip(argument.as_deref());
            Value::union(*tag, typed.map(|(set, argument)| within(set, argument)))
        }
        (Kind::Unit(_), _) => Value::Unit,
        _ => replace(colours, value),
    }
}

/// The simple colours that have a vertex.
#[derive(Default)]
pub(super) struct Atoms {
    /// Sets of one declared type, such as a set and its timed form, are one sort.
    sorts: HashMap<ColourSet, u32>,
    vertices: HashMap<(u32, Value), Vertex>,
    values: HashMap<Vertex, Value>,
}

impl Atoms {
    pub fn vertex(&self, colours: &ColourSet, value: &Value) -> Option<Vertex> {
        self.vertices.get(&(*self.sorts.get(colours)?, value.clone())).copied()
    }

    pub fn value(&self, vertex: Vertex) -> &Value {
        &self.values[&vertex]
    }

    fn sort(&mut self, colours: &ColourSet) -> u32 {
        if let Some(&sort) = self.sorts.get(colours) {
            return sort;
        }
        let mut known = self.sorts.iter().filter(|_| colours.is_abstract());
        let alike = known.find(|(other, _)| other.ty() == colours.ty());
        let sort = alike.map_or(self.sorts.len() as u32, |(_, &sort)| sort);
        self.sorts.insert(colours.clone(), sort);
        sort
    }
}

/// The label of an edge.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Link {
    /// To the atom at this position of a value.
    Holds(usize),
    /// From a rule to an object: a kind of arc, and a weight.
    Arc(u8, u64),
}

/// Builds the graph of a coloured net. A vertex's label holds its values with blanks for the
/// atoms, and its edges fill the blanks.
pub(super) struct ColourGraph {
    pub labelled: LabelledGraph,
    pub atoms: Atoms,
    /// Whether the colours of a set are atoms. Others stay in the labels.
    moves: Box<dyn Fn(&ColourSet) -> bool>,
    shapes: Numbering<(usize, u64, Vec<Value>)>,
    links: Numbering<Link>,
}

impl ColourGraph {
    pub fn new(moves: impl Fn(&ColourSet) -> bool + 'static) -> Self {
        Self {
            labelled: LabelledGraph::default(),
            atoms: Atoms::default(),
            moves: Box::new(moves),
            shapes: Numbering::default(),
            links: Numbering::default(),
        }
    }

    pub fn atom(&mut self, colours: &ColourSet, value: &Value) -> Vertex {
        let sort = self.atoms.sort(colours);
        *self.atoms.vertices.entry((sort, value.clone())).or_insert_with(|| {
            let vertex = self.labelled.vertex(Role::Atom, sort);
            self.atoms.values.insert(vertex, value.clone());
            vertex
        })
    }

    /// Adds a vertex that holds `values`. Symmetries keep `owner`, such as the number of a place,
    /// and `amount`, such as its initial tokens.
    pub fn vertex<'v>(
        &mut self,
        role: Role,
        (owner, amount): (usize, u64),
        values: impl IntoIterator<Item = (&'v ColourSet, &'v Value)>,
    ) -> Vertex {
        let vertex = self.labelled.vertex(role, 0);
        let mut position = 0;
        let mut blank = |colours: &ColourSet, value: &Value| {
            if !(self.moves)(colours) {
                return value.clone();
            }
            let atom = self.atom(colours, value);
            self.edge(vertex, atom, Link::Holds(position));
            position += 1;
            Value::Unit
        };
        let blanked = |(colours, value)| replace_atoms(colours, value, &mut blank);
        let shape = values.into_iter().map(blanked).collect();
        self.labelled.vertices[vertex as usize].1 = self.shapes.of((owner, amount, shape));
        vertex
    }

    pub fn edge(&mut self, from: Vertex, to: Vertex, link: Link) {
        self.labelled.edge(from, to, self.links.of(link));
    }
}
