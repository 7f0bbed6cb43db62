//! One worker's means of making the markings of the lazy engine canonical.
//!
//! Values are taken apart once for each multiset and permuted once for each of its images, so the
//! usual step reads and writes only numbers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use hashbrown::HashMap;

use super::super::canon::{Canoniser, Subject, Twins};
use super::super::group::{Numbering, Order, Point};
use super::super::{Action, BindingName, Worker};
use super::{LazyAction, tokens, too_many};
use crate::engine::{BindingId, Cell, Engine, Fault, Word};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::{Time, Value};
use crate::net::{Binding, Marking, PlaceId};

/// A worker forgets the multisets, or the images, that it knows when they are more than this.
const MOST_REMEMBERED: usize = 1 << 19;

/// Tokens of one colour that has points in it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    /// The same for the facts of one multiset that differ only in their points.
    family: u32,
    tuple: Vec<Point>,
    /// A hash of the place and the family, which is the same in every run.
    kind: u64,
}

/// The facts of a multiset, sorted, and the points in them.
struct Multiset {
    facts: Vec<Fact>,
    points: Vec<Point>,
}

impl Multiset {
    fn new(action: &LazyAction, marking: &Marking, place: PlaceId) -> Self {
        let colours = &action.engine.net().place(place).colours;
        let mut families = Numbering::<(Value, Time, u64)>::default();
        let mut facts = Vec::new();
        for token in tokens(marking, place) {
            let mut tuple = Vec::new();
            let shape =
                (action.split(colours, &token.colour, &mut tuple), token.stamp, token.count);
            if !tuple.is_empty() {
                let kind = BuildHasherDefault::<DefaultHasher>::new().hash_one((place, &shape));
                facts.push(Fact { family: families.of(shape), tuple, kind });
            }
        }
        facts.sort_unstable();
        let mut points: Vec<_> = facts.iter().flat_map(|fact| &fact.tuple).copied().collect();
        points.sort_unstable();
        points.dedup();
        Self { facts, points }
    }
}

/// A marking, with the multiset of each place.
#[derive(Default)]
struct Loaded {
    cells: Vec<Cell>,
    /// Positions among the known multisets.
    multisets: Vec<usize>,
    /// The multiset of each fact, and its position there.
    facts: Vec<(usize, usize)>,
}

/// A loaded marking as a [`Subject`].
struct MarkingFacts<'a> {
    action: &'a LazyAction,
    known: &'a [Multiset],
    loaded: &'a Loaded,
}

impl Subject for MarkingFacts<'_> {
    type Image = Marking;

    fn facts(&self) -> impl Iterator<Item = (u64, &[Point])> {
        let facts = self.loaded.facts.iter().map(|&(multiset, at)| &self.known[multiset].facts[at]);
        facts.map(|fact| (fact.kind, &fact.tuple[..]))
    }

    fn holds(&self, fact: usize, tuple: impl Iterator<Item = Point> + Clone) -> bool {
        let (multiset, at) = self.loaded.facts[fact];
        let facts = &self.known[multiset].facts;
        let order = |other: &Fact| {
            (other.family.cmp(&facts[at].family))
                .then_with(|| other.tuple.iter().copied().cmp(tuple.clone()))
        };
        facts.binary_search_by(order).is_ok()
    }

    fn image(&self, images: &[Point]) -> Marking {
        self.action.permute_marking(&self.action.engine.marking(&self.loaded.cells), images)
    }
}

/// The multisets that a worker has taken apart, and the images of them that it has made.
#[derive(Default)]
struct MultisetCache {
    positions: HashMap<(PlaceId, Cell), usize>,
    multisets: Vec<Multiset>,
    /// The cell of a permuted multiset. The key is the multiset's index in `multisets`, followed
    /// by the image of each of its `points`.
    images: HashMap<Vec<u32>, Cell>,
}

impl MultisetCache {
    fn load(&mut self, action: &LazyAction, loaded: &mut Loaded) {
        let mut marking = None;
        loaded.multisets.clear();
        loaded.facts.clear();
        for (place, &cell) in action.engine.net().place_ids().zip(&loaded.cells) {
            let position = *self.positions.entry((place, cell)).or_insert_with(|| {
                let marking = marking.get_or_insert_with(|| action.engine.marking(&loaded.cells));
                self.multisets.push(Multiset::new(action, marking, place));
                self.multisets.len() - 1
            });
            loaded.multisets.push(position);
            loaded.facts.extend((0..self.multisets[position].facts.len()).map(|at| (position, at)));
        }
    }

    /// Replaces `cells` with those of the marking's image.
    fn permute(
        &mut self,
        action: &LazyAction,
        loaded: &Loaded,
        images: &[Point],
        cells: &mut Vec<Cell>,
    ) -> Result<()> {
        cells.clone_from(&loaded.cells);
        let mut key = Vec::new();
        let mut unknown = Vec::new();
        for (place, &position) in loaded.multisets.iter().enumerate() {
            let points = &self.multisets[position].points;
            key.clear();
            key.push(position as u32);
            key.extend(points.iter().map(|&point| images[point as usize]));
            if key[1..] != *points {
                match self.images.get(&key) {
                    Some(&cell) => cells[place] = cell,
                    None => unknown.push((place, key.clone())),
                }
            }
        }
        if !unknown.is_empty() {
            let image = action.permute_marking(&action.engine.marking(&loaded.cells), images);
            *cells = action.engine.cells(&image).ok_or_else(too_many)?;
            self.images.extend(unknown.into_iter().map(|(place, key)| (key, cells[place])));
        }
        Ok(())
    }
}

pub(super) struct LazyWorker {
    action: Arc<LazyAction>,
    real: Arc<dyn Engine>,
    canoniser: Canoniser,
    cache: MultisetCache,
    current: Loaded,
    next: Loaded,
    image: Vec<Cell>,
    families: Numbering<Binding>,
    names: HashMap<BindingId, (u32, Vec<Point>)>,
    classes: HashMap<BindingId, u32>,
}

impl LazyWorker {
    pub fn new(action: Arc<LazyAction>, real: Arc<dyn Engine>, limits: &Limits) -> Self {
        let canoniser = Canoniser::new(limits);
        Self {
            action,
            real,
            canoniser,
            cache: MultisetCache::default(),
            current: Loaded::default(),
            next: Loaded::default(),
            image: Vec::new(),
            families: Numbering::default(),
            names: HashMap::new(),
            classes: HashMap::new(),
        }
    }

    /// Fills `image` with the representative of the cells of `next`.
    fn make_canonical(&mut self) -> Result<()> {
        let action = &*self.action;
        self.cache.load(action, &mut self.next);
        let view = MarkingFacts { action, known: &self.cache.multisets, loaded: &self.next };
        let images = self.canoniser.labelling(&action.group, &view)?;
        self.cache.permute(action, &self.next, images, &mut self.image)
    }
}

impl Worker for LazyWorker {
    fn cells(&mut self) -> &mut Vec<Cell> {
        &mut self.current.cells
    }

    fn load(&mut self) {
        if self.cache.multisets.len().max(self.cache.images.len()) > MOST_REMEMBERED {
            self.cache = MultisetCache::default();
        }
        self.cache.load(&self.action, &mut self.current);
    }

    fn representative(&mut self) -> Result<Vec<Cell>> {
        self.next.cells.clone_from(&self.current.cells);
        self.make_canonical()?;
        Ok(self.image.clone())
    }

    fn stabiliser(&mut self) -> Result<Order> {
        let view = MarkingFacts {
            action: &self.action,
            known: &self.cache.multisets,
            loaded: &self.current,
        };
        Ok(self.canoniser.stabiliser(&self.action.group, &view)?)
    }

    fn find_twins(&mut self, twins: &mut Twins) {
        let view = MarkingFacts {
            action: &self.action,
            known: &self.cache.multisets,
            loaded: &self.current,
        };
        self.canoniser.find_twins(&self.action.group, &view, twins);
    }

    fn name(&mut self, binding: BindingId) -> BindingName<'_> {
        let (family, tuple) = self.names.entry(binding).or_insert_with(|| {
            let (shape, tuple) = self.action.split_binding(&self.real.binding(binding));
            let mut closed = Vec::new();
            self.action.group.forest.close(&tuple.0, &mut closed);
            (self.families.of(shape), closed)
        });
        BindingName { family: *family, tuple }
    }

    fn class(&mut self, binding: BindingId) -> Result<u32> {
        if !self.classes.contains_key(&binding) {
            self.classes.insert(binding, self.action.binding_class(binding)?);
        }
        Ok(self.classes[&binding])
    }

    fn fire(&mut self, _: BindingId, target: &[Word], packed: &mut [Word]) -> Result<(), Fault> {
        self.real.unpack(target, &mut self.next.cells);
        self.make_canonical().map_err(Fault::Model)?;
        self.real.pack(&self.image, packed)
    }
}
