//! The net expanded to places and transitions without colours.
//!
//! A ground place is a place with one colour, and a ground transition is a binding. Both are
//! listed in the net's order, so a ground transition's number gives the binding order.

use std::ops::Range;
use std::sync::Arc;

use super::{Binding, Marking, Net, PlaceId, Priority, Tokens, TransitionId};
use crate::ml::{Bag, Value};

/// A ground place and a number of tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Weighted {
    pub place: u32,
    pub weight: Tokens,
}

#[derive(Clone, Debug)]
pub(crate) struct GroundPlace {
    pub place: PlaceId,
    pub colour: Value,
    pub initial: Tokens,
}

/// What a ground transition needs and does. Each list is sorted by place and names a place once,
/// with a weight above 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GroundArcs<'a> {
    pub inputs: &'a [Weighted],
    pub outputs: &'a [Weighted],
    /// Enabled only while the place holds fewer tokens than the weight. Capacities become these.
    pub inhibitors: &'a [Weighted],
    /// Emptied after the inputs are taken and before the outputs are added.
    pub resets: &'a [u32],
}

impl GroundArcs<'_> {
    pub fn enabled(&self, tokens: &[Tokens]) -> bool {
        self.inputs.iter().all(|arc| tokens[arc.place as usize] >= arc.weight)
            && self.inhibitors.iter().all(|arc| tokens[arc.place as usize] < arc.weight)
    }

    /// Outputs minus inputs for each place where they differ, sorted by place. Resets are apart.
    pub fn changes(&self) -> impl Iterator<Item = (u32, i64)> + '_ {
        let (mut inputs, mut outputs) = (self.inputs, self.outputs);
        std::iter::from_fn(move || {
            let place = inputs.first().into_iter().chain(outputs.first()).map(|a| a.place).min()?;
            let take = |arcs: &mut &[Weighted]| match arcs.first() {
                Some(&arc) if arc.place == place => {
                    *arcs = &arcs[1..];
                    arc.weight as i64
                }
                _ => 0,
            };
            Some((place, take(&mut outputs) - take(&mut inputs)))
        })
        .filter(|&(_, change)| change != 0)
    }
}

/// Lists of varying length, stored end to end.
#[derive(Clone, Debug)]
pub(crate) struct Rows<T> {
    ends: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { ends: vec![0], items: Vec::new() }
    }
}

impl<T> Rows<T> {
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.ends.push(self.items.len());
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.items[self.ends[row]..self.ends[row + 1]]
    }

    pub fn len(&self) -> usize {
        self.ends.len() - 1
    }

    /// Every row's items, end to end.
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl<T: Copy + Default> Rows<T> {
    /// Groups `(row, item)` pairs by row, keeping their order. The pairs are listed twice.
    pub fn grouped<I: Iterator<Item = (usize, T)>>(rows: usize, pairs: impl Fn() -> I) -> Self {
        let mut ends = vec![0; rows + 2];
        pairs().for_each(|(row, _)| ends[row + 2] += 1);
        (2..ends.len()).for_each(|row| ends[row] += ends[row - 1]);
        let mut items = vec![T::default(); ends[rows + 1]];
        pairs().for_each(|(row, item)| {
            items[ends[row + 1]] = item;
            ends[row + 1] += 1;
        });
        ends.pop();
        Self { ends, items }
    }
}

/// Holds every colour that a place can have and every binding that can occur, and perhaps more.
#[derive(Debug)]
pub(crate) struct GroundNet {
    pub net: Arc<Net>,
    /// Sorted by place and then by colour.
    pub places: Vec<GroundPlace>,
    transitions: Vec<TransitionId>,
    values: Rows<Value>,
    inputs: Rows<Weighted>,
    outputs: Rows<Weighted>,
    inhibitors: Rows<Weighted>,
    resets: Rows<u32>,
}

impl GroundNet {
    pub fn new(net: Arc<Net>, places: Vec<GroundPlace>) -> Self {
        Self {
            net,
            places,
            transitions: Vec::new(),
            values: Rows::default(),
            inputs: Rows::default(),
            outputs: Rows::default(),
            inhibitors: Rows::default(),
            resets: Rows::default(),
        }
    }

    /// Adds the next ground transition, in binding order.
    pub fn push(&mut self, transition: TransitionId, values: &[Value], arcs: GroundArcs<'_>) {
        self.transitions.push(transition);
        self.values.push(values.iter().cloned());
        self.inputs.push(arcs.inputs.iter().copied());
        self.outputs.push(arcs.outputs.iter().copied());
        self.inhibitors.push(arcs.inhibitors.iter().copied());
        self.resets.push(arcs.resets.iter().copied());
    }

    pub fn transition_count(&self) -> usize {
        self.transitions.len()
    }

    #[inline]
    pub fn arcs(&self, transition: usize) -> GroundArcs<'_> {
        GroundArcs {
            inputs: self.inputs.row(transition),
            outputs: self.outputs.row(transition),
            inhibitors: self.inhibitors.row(transition),
            resets: self.resets.row(transition),
        }
    }

    /// The net's transition of which this ground transition is a binding.
    pub fn origin(&self, transition: usize) -> TransitionId {
        self.transitions[transition]
    }

    pub fn values(&self, transition: usize) -> &[Value] {
        self.values.row(transition)
    }

    pub fn binding(&self, transition: usize) -> Binding {
        Binding::new(self.origin(transition), self.values(transition))
    }

    pub fn priority(&self, transition: usize) -> Priority {
        self.net.transition(self.origin(transition)).priority
    }

    pub fn initial(&self) -> Vec<Tokens> {
        self.places.iter().map(|place| place.initial).collect()
    }

    /// The marking with these tokens on the ground places.
    pub fn marking(&self, tokens: &[Tokens]) -> Marking {
        let mut colours = vec![Vec::new(); self.net.places.len()];
        for (place, &tokens) in self.places.iter().zip(tokens).filter(|&(_, &tokens)| tokens > 0) {
            colours[place.place.index()].push((place.colour.clone(), tokens));
        }
        let bag = |colours| Bag::sum(colours).expect("distinct colours add nothing up");
        Marking::from(colours.into_iter().map(bag).collect::<Vec<_>>())
    }

    /// The tokens of some ground places, which are in order, as those of their places.
    pub fn marked_bags(&self, tokens: &[(usize, Tokens)]) -> Vec<(PlaceId, Bag)> {
        let place = |entry: &(usize, Tokens)| self.places[entry.0].place;
        let bag = |entries: &[(usize, Tokens)]| {
            let colours =
                entries.iter().map(|&(at, tokens)| (self.places[at].colour.clone(), tokens));
            (
                place(&entries[0]),
                Bag::sum(Vec::from_iter(colours)).expect("distinct colours add nothing up"),
            )
        };
        tokens.chunk_by(|a, b| place(a) == place(b)).map(bag).collect()
    }

    /// The ground places of a place: one for each colour that it can hold.
    pub fn colours_of(&self, place: PlaceId) -> Range<usize> {
        let start = self.places.partition_point(|each| each.place < place);
        start..self.places.partition_point(|each| each.place <= place)
    }

    /// The ground transitions that are bindings of a transition.
    pub fn bindings_of(&self, transition: TransitionId) -> Range<usize> {
        let start = self.transitions.partition_point(|&each| each < transition);
        start..self.transitions.partition_point(|&each| each <= transition)
    }

    pub fn find_place(&self, place: PlaceId, colour: &Value) -> Option<usize> {
        self.places.binary_search_by(|each| (each.place, &each.colour).cmp(&(place, colour))).ok()
    }

    pub fn find_binding(&self, transition: TransitionId, values: &[Value]) -> Option<usize> {
        let (mut low, mut high) = (0, self.transition_count());
        while low < high {
            let middle = low.midpoint(high);
            match (self.origin(middle), self.values(middle)).cmp(&(transition, values)) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}
