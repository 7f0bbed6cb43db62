//! A group that is small enough to list: each of its few permutations is tried.
//!
//! The representative of an orbit is the image with the least key, a weighted sum of the tokens.
//! Firing adds a constant to the key of each image, so an arc costs an addition for each element.

use std::sync::Arc;

use hashbrown::HashSet;

use super::super::canon::Twins;
use super::super::group::{Group, Order, Point, mix};
use super::super::{BindingName, Worker};
use super::GroundAction;
use crate::engine::{BindingId, Cell, Engine, Fault, Word};
use crate::error::Result;
use crate::net::{MAX_TOKENS, Rows};
use crate::store::vector::{fastest, known, with_width};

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

#[inline(always)]
fn add_scaled(keys: &mut [u64], weights: &[u64], factor: u64) {
    // Most changes are of one token, and AVX2 cannot multiply 64 bits.
    let pairs = keys.iter_mut().zip(weights);
    if pairs.len() > 4 && factor.wrapping_add(1) & !2 == 0 {
        let sign = (factor as i64 >> 63) as u64;
        pairs.for_each(|(key, it)| *key = key.wrapping_add((it ^ sign).wrapping_sub(sign)));
    } else {
        pairs.for_each(|(key, it)| *key = key.wrapping_add(it.wrapping_mul(factor)));
    }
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
    /// The packed image of the current marking under each element, and a bit for each that is known.
    packed_images: Vec<Word>,
    known_images: u64,
}

impl ListedWorker {
    pub fn new(action: Arc<GroundAction>, elements: Arc<Elements>, real: Arc<dyn Engine>) -> Self {
        let mut packed = vec![0; real.width()];
        let packed_initial = real.pack(&action.initial, &mut packed).ok().map(|()| packed);
        let (cells, differing, keys, changes) = Default::default();
        let packed_images = vec![0; elements.order * real.width()];
        Self {
            action,
            elements,
            real,
            cells,
            differing,
            keys,
            changes,
            packed_initial,
            packed_images,
            known_images: 0,
        }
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

    /// The first element with the least key, and whether another has that key too.
    #[inline]
    fn least_key(keys: impl Iterator<Item = i64>) -> (usize, bool) {
        let (mut best, mut least, mut is_tied) = (0, i64::MAX, false);
        for (element, key) in keys.enumerate() {
            is_tied = (is_tied & (key > least)) | (key == least);
            best = std::hint::select_unpredictable(key < least, element, best);
            least = least.min(key);
        }
        (best, is_tied)
    }

    /// The element that gives the representative of the marking in `cells`, given each key.
    fn least(&self, key: impl Fn(usize) -> i64) -> usize {
        let (best, _) = Self::least_key((0..self.elements.order).map(&key));
        let tied = (best..self.elements.order).filter(|&it| key(it) == key(best));
        if tied.clone().skip(1).all(|other| self.agree(best, other)) {
            return best;
        }
        tied.min_by_key(|&element| self.image(element)).unwrap_or(best)
    }

    /// Packs an image of where a binding leads, as a change to that image of the current marking.
    /// False if either does not fit.
    fn pack(&mut self, element: usize, binding: BindingId, packed: &mut [Word]) -> bool {
        let Self { action, elements, real, cells, changes, .. } = self;
        let image = &mut self.packed_images[element * packed.len()..][..packed.len()];
        let places = &elements.images[element];
        if self.known_images >> element & 1 == 0 {
            let Some(initial) = &self.packed_initial else { return false };
            let differing = self.differing.iter().map(|&at| at as usize);
            changes.clear();
            changes.extend(differing.map(|at| (places[at], action.initial[at], cells[at])));
            image.copy_from_slice(initial);
            if !real.repack(changes, image) {
                return false;
            }
            self.known_images |= 1 << element;
        }
        changes.clear();
        changes.extend(elements.changes.row(binding.index()).iter().map(|&(at, change)| {
            let tokens = cells[at as usize];
            (places[at as usize], tokens, tokens.wrapping_add_signed(change))
        }));
        packed.iter_mut().zip(image).for_each(|(to, from)| *to = *from);
        real.repack(changes, packed)
    }

    /// Fires a binding in `cells` for the time that `look` takes.
    fn after<T>(&mut self, binding: BindingId, look: impl FnOnce(&Self) -> T) -> T {
        let apply = |this: &mut Self, sign: i64| {
            for &(place, change) in this.elements.changes.row(binding.index()) {
                let cell = &mut this.cells[place as usize];
                *cell = cell.wrapping_add_signed(sign * change);
                debug_assert!(*cell <= MAX_TOKENS, "the engine has fired it");
            }
        };
        apply(self, 1);
        let seen = look(self);
        apply(self, -1);
        seen
    }
}

impl Worker for ListedWorker {
    fn cells(&mut self) -> &mut Vec<Cell> {
        &mut self.cells
    }

    fn load(&mut self) {
        let Elements { order, weights, .. } = &*self.elements;
        self.known_images = 0;
        self.differing.resize(self.cells.len(), 0);
        let (differing, mut count) = (&mut self.differing[..], 0);
        for (place, (now, first)) in (0..).zip(self.cells.iter().zip(&self.action.initial)) {
            differing[count] = place;
            count += usize::from(now != first);
        }
        self.differing.truncate(count);
        let (cells, initial, differing) =
            (&self.cells[..], &self.action.initial[..], &self.differing);
        self.keys.clear();
        with_width!(*order, ORDER => fastest(#[inline(always)] || {
            let (order, mut keys) = (known::<ORDER>(*order), [0; MAX_ORDER]);
            for place in differing.iter().map(|&place| place as usize) {
                let change = cells[place].wrapping_sub(initial[place]);
                add_scaled(&mut keys[..order], &weights[place * order..][..order], change);
            }
            self.keys.extend(keys[..order].iter().map(|&key| key as i64));
        }), 2 4 6);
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
        let first = binding.index() * self.elements.order;
        let least = with_width!(self.keys.len(), ORDER => {
            let order = known::<ORDER>(self.keys.len());
            let keys = self.keys[..order].iter().zip(&self.elements.deltas[first..][..order]);
            Self::least_key(keys.map(|(key, &it)| key.wrapping_add(it as i64)))
        }, 2 4 6);
        let element = match least {
            (element, false) => element,
            _ => self.after(binding, |this| {
                this.least(|at| this.keys[at].wrapping_add(this.elements.deltas[first + at] as i64))
            }),
        };
        if element == 0 {
            packed.iter_mut().zip(target).for_each(|(to, from)| *to = *from);
        } else if !self.pack(element, binding, packed) {
            return self.after(binding, |this| this.real.pack(&this.image(element), packed));
        }
        Ok(())
    }
}
