//! The incidence matrix: what each transition adds to each place, less what it takes.

use hashbrown::HashMap;

use crate::net::{GroundNet, Rows};

/// The entries of the incidence matrix that are not 0, by row and by column.
///
/// Reset arcs have no entry, since their effect depends on the marking. A place for which
/// [`is_reset`](Self::is_reset) holds therefore does not obey the state equation.
pub(crate) struct Incidence {
    by_transition: Rows<(u32, i64)>,
    by_place: Rows<(u32, i64)>,
    reset: Vec<bool>,
}

impl Incidence {
    pub fn new(net: &GroundNet) -> Self {
        let mut by_transition = Rows::default();
        let mut reset = vec![false; net.places.len()];
        for arcs in (0..net.transition_count()).map(|transition| net.arcs(transition)) {
            by_transition.push(arcs.changes());
            arcs.resets.iter().for_each(|&place| reset[place as usize] = true);
        }
        let by_place = Rows::grouped(net.places.len(), || {
            (0..net.transition_count()).flat_map(|t| {
                by_transition
                    .row(t)
                    .iter()
                    .map(move |&(place, change)| (place as usize, (t as u32, change)))
            })
        });
        Self { by_transition, by_place, reset }
    }

    /// `(transition, change)` for each transition that changes this place, by transition.
    pub fn of_place(&self, place: u32) -> &[(u32, i64)] {
        self.by_place.row(place as usize)
    }

    /// `(place, change)` for each place that this transition changes, by place.
    pub fn of_transition(&self, transition: u32) -> &[(u32, i64)] {
        self.by_transition.row(transition as usize)
    }

    /// How many entries are not 0.
    pub fn entries(&self) -> usize {
        self.by_place.items().len()
    }

    /// Whether some transition has a reset arc to this place.
    pub fn is_reset(&self, place: u32) -> bool {
        self.reset[place as usize]
    }

    /// For each place, the first place that has the same initial tokens and the same changes, and
    /// so always holds as many tokens. That is often the place itself. `None` if it never changes.
    pub fn first_twins(&self, net: &GroundNet) -> Vec<Option<usize>> {
        let mut first = HashMap::new();
        let first_twin = |place: usize| {
            let changes = self.of_place(place as u32);
            if self.is_reset(place as u32) {
                Some(place)
            } else if changes.is_empty() {
                None
            } else {
                Some(*first.entry((net.places[place].initial, changes)).or_insert(place))
            }
        };
        (0..net.places.len()).map(first_twin).collect()
    }
}
