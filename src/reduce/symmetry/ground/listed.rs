//! A group that is small enough to list: each of its few permutations is tried.
//!
//! The representative of an orbit is the image with the least key, a weighted sum of the tokens.
//! Firing adds a constant to the key of each image, so an arc costs an addition for each element.

use std::sync::Arc;

use hashbrown::HashSet;

use super::super::canon::Twins;
use super::super::group::{Group, Order, Point, mix};
use super::super::{BindingName, Leader, Worker};
use super::GroundAction;
use crate::engine::{BindingId, Cell, Engine, Fault, Word};
use crate::error::Result;
use crate::net::{MAX_TOKENS, Rows};

const MAX_ORDER: usize = 48;
const MAX_ENTRIES: usize = 1 << 20;

/// The weights of the places fall by so many bits from the first to the last. The first places then
/// decide most comparisons, and most successors of a representative are representatives.
const SPREAD: usize = 32;

pub(super) struct Elements {
    order: usize,
    /// For each element, the image of each place. The first is the identity.
    images: Vec<Vec<u32>>,
    /// For each place and element, what a token adds to the key of the image.
    weights: Vec<u64>,
    /// The same for each transition and element, and what the transition changes.
    deltas: Vec<u64>,
    changes: Rows<(u32, i64)>,
}

/// Permutations of the points that generate the group.
fn generators(Group { forest, chain, .. }: &Group) -> Vec<Vec<Point>> {
    let identity = || Vec::from_iter(0..forest.len() as Point);
    let swaps = forest.classes.iter().flat_map(|class| {
        class.members().skip(1).map(|member| {
            let mut images = identity();
            (0..class.stride)
                .for_each(|at| images.swap((class.start + at) as _, (member + at) as _));
            images
        })
    });
    let of_trees = chain
        .iter()
        .flat_map(|level| &level.transversal)
        .map(|of_roots| of_roots.iter().flat_map(|&root| forest.tree(root as usize)).collect());
    swaps.chain(of_trees).collect()
}

impl Elements {
    /// `None` if the group is too large, or what a transition changes depends on the marking.
    pub fn of(action: &GroundAction) -> Option<Self> {
        let (net, places) = (&action.net, action.initial.len());
        let order =
            usize::try_from(&action.group.order).ok().filter(|it| (2..=MAX_ORDER).contains(it))?;
        let transitions = 0..net.transition_count();
        if order * (places + transitions.len()) > MAX_ENTRIES
            || transitions.clone().any(|it| !net.arcs(it).resets.is_empty())
        {
            return None;
        }
        let generators = generators(&action.group);
        let mut elements = vec![Vec::from_iter(0..action.group.forest.len() as Point)];
        let mut seen: HashSet<_> = elements.iter().cloned().collect();
        for done in 0..order {
            let element = elements.get(done)?.clone();
            let product =
                |by: &Vec<Point>| Vec::from_iter(element.iter().map(|&it| by[it as usize]));
            elements.extend(generators.iter().map(product).filter(|it| seen.insert(it.clone())));
        }
        let on_places = |points: &Vec<Point>| {
            let mut images = vec![0; places];
            for &object in action.objects.iter().flatten() {
                let to = action.places.row(action.group.image(object, points) as usize);
                let pairs = action.places.row(object as usize).iter().zip(to);
                pairs.for_each(|(&place, &image)| images[place as usize] = image);
            }
            images
        };
        let images: Vec<_> = elements.iter().map(on_places).collect();
        let weight = |place: u32| mix(place.into(), 1) >> (16 + SPREAD * place as usize / places);
        let of_place = |place: usize| images.iter().map(move |images| weight(images[place]));
        let weights: Vec<_> = (0..places).flat_map(of_place).collect();
        let (mut deltas, mut changes) = (vec![0; transitions.len() * order], Rows::default());
        for (transition, keys) in deltas.chunks_exact_mut(order).enumerate() {
            changes.push(net.arcs(transition).changes());
            for &(place, change) in changes.row(transition) {
                add_scaled(keys, &weights[place as usize * order..], change as u64);
            }
        }
        (elements.len() == order).then_some(Self { order, images, weights, deltas, changes })
    }
}

#[inline]
fn add_scaled(keys: &mut [u64], weights: &[u64], factor: u64) {
    keys.iter_mut()
        .zip(weights)
        .for_each(|(key, it)| *key = key.wrapping_add(it.wrapping_mul(factor)));
}

pub(super) struct ListedWorker {
    action: Arc<GroundAction>,
    elements: Arc<Elements>,
    real: Arc<dyn Engine>,
    cells: Vec<Cell>,
    /// The places whose tokens differ from the initial marking, which every element fixes.
    differing: Vec<u32>,
    /// The key of each image of the current marking, less that of the initial one.
    keys: Vec<i64>,
    changes: Vec<(u32, Cell, Cell)>,
    packed_initial: Option<Vec<Word>>,
}

impl ListedWorker {
    pub fn new(action: Arc<GroundAction>, elements: Arc<Elements>, real: Arc<dyn Engine>) -> Self {
        let mut packed = vec![0; real.width()];
        let packed_initial = real.pack(&action.initial, &mut packed).ok().map(|()| packed);
        let (cells, differing, keys, changes) = Default::default();
        Self { action, elements, real, cells, differing, keys, changes, packed_initial }
    }

    fn image(&self, element: usize) -> Vec<Cell> {
        let mut image = vec![0; self.cells.len()];
        let pairs = self.elements.images[element].iter().zip(&self.cells);
        pairs.for_each(|(&place, &tokens)| image[place as usize] = tokens);
        image
    }

    /// Whether two elements give the same image of the marking in `cells`. Then one undoes what
    /// the other does, which needs no image to check if the other is the identity.
    fn agree(&self, a: usize, b: usize) -> bool {
        let moves = self.elements.images[b].iter().zip(&self.cells);
        match a {
            0 => moves.into_iter().all(|(&place, &tokens)| self.cells[place as usize] == tokens),
            _ => {
                let image = self.image(a);
                moves.into_iter().all(|(&place, &tokens)| image[place as usize] == tokens)
            }
        }
    }

    /// The element that gives the representative of the marking in `cells`, given each key.
    #[inline]
    fn least(&self, key: impl Fn(usize) -> i64) -> usize {
        let (mut best, mut least, mut is_tied) = (0, key(0), false);
        for element in 1..self.elements.order {
            let key = key(element);
            is_tied = (is_tied && key > least) || key == least;
            (best, least) = if key < least { (element, key) } else { (best, least) };
        }
        let mut tied = (best + 1..self.elements.order).filter(|&it| key(it) == least);
        if !is_tied || tied.all(|other| self.agree(best, other)) {
            return best;
        }
        let tied = (best..self.elements.order).filter(|&it| key(it) == least);
        tied.min_by_key(|&element| self.image(element)).unwrap_or(best)
    }

    /// Packs an image of the marking in `cells`, which `changes` have made of the current one.
    fn pack(
        &mut self,
        element: usize,
        changes: &[(u32, i64)],
        packed: &mut [Word],
    ) -> Result<(), Fault> {
        let (images, initial) = (&self.elements.images[element], &self.action.initial);
        let is_new = |place: &u32| !self.differing.contains(place);
        let places =
            self.differing.iter().copied().chain(changes.iter().map(|it| it.0).filter(is_new));
        self.changes.clear();
        self.changes.extend(
            places.map(|at| at as usize).map(|at| (images[at], initial[at], self.cells[at])),
        );
        if let Some(initial) = &self.packed_initial {
            packed.copy_from_slice(initial);
            if self.real.repack(&self.changes, packed) {
                return Ok(());
            }
        }
        self.real.pack(&self.image(element), packed)
    }
}

impl Worker for ListedWorker {
    fn cells(&mut self) -> &mut Vec<Cell> {
        &mut self.cells
    }

    fn load(&mut self) {
        let Elements { order, weights, .. } = &*self.elements;
        self.differing.resize(self.cells.len(), 0);
        let mut count = 0;
        for (place, (now, first)) in (0..).zip(self.cells.iter().zip(&self.action.initial)) {
            self.differing[count] = place;
            count += usize::from(now != first);
        }
        self.differing.truncate(count);
        let mut keys = [0; MAX_ORDER];
        for place in self.differing.iter().map(|&place| place as usize) {
            let change = self.cells[place].wrapping_sub(self.action.initial[place]);
            add_scaled(&mut keys[..*order], &weights[place * order..], change);
        }
        self.keys.clear();
        self.keys.extend(keys[..*order].iter().map(|&key| key as i64));
    }

    fn representative(&mut self) -> Result<Vec<Cell>> {
        Ok(self.image(self.least(|element| self.keys[element])))
    }

    fn stabiliser(&mut self) -> Result<Order> {
        let fixes = |&element: &usize| self.keys[element] == self.keys[0] && self.agree(0, element);
        let count = 1 + (1..self.elements.order).filter(fixes).count() as u32;
        Ok(Order { factors: [count][..].into(), ..Order::default() })
    }

    /// Every binding is fired, which is cheaper than telling which are alike.
    fn find_twins(&mut self, _: &mut Twins) {}

    fn list_leaders(&mut self, _: &Twins, _: &mut Vec<Leader>) -> bool {
        false
    }

    fn name(&mut self, binding: BindingId) -> BindingName<'_> {
        BindingName { family: binding.0, tuple: &[] }
    }

    fn class(&mut self, binding: BindingId) -> Result<u32> {
        Ok(self.action.classes[binding.index()])
    }

    fn fire(
        &mut self,
        binding: BindingId,
        target: &[Word],
        packed: &mut [Word],
    ) -> Result<(), Fault> {
        let order = self.elements.order;
        let deltas = &self.elements.deltas[binding.index() * order..][..order];
        let first = self.keys[0].wrapping_add(deltas[0] as i64);
        let mut others = self.keys.iter().zip(deltas).skip(1);
        if others.all(|(key, &delta)| key.wrapping_add(delta as i64) > first) {
            packed.copy_from_slice(target);
            return Ok(());
        }
        let elements = Arc::clone(&self.elements);
        let (changes, deltas) =
            (elements.changes.row(binding.index()), &elements.deltas[binding.index() * order..]);
        let apply = |cells: &mut [Cell], sign: i64| {
            for &(place, change) in changes {
                cells[place as usize] = cells[place as usize].wrapping_add_signed(sign * change);
                debug_assert!(cells[place as usize] <= MAX_TOKENS, "the engine has fired it");
            }
        };
        apply(&mut self.cells, 1);
        let outcome = match self.least(|at| self.keys[at].wrapping_add(deltas[at] as i64)) {
            0 => {
                packed.copy_from_slice(target);
                Ok(())
            }
            element => self.pack(element, changes, packed),
        };
        apply(&mut self.cells, -1);
        outcome
    }
}
