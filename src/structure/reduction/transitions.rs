//! Finds the transitions that add no marking, and the places that never change.

use hashbrown::HashMap;

use super::{PlaceArcs, Reducer, Role, Sum};

/// A transition is compared with this many others of the same effect, so that a pass stays linear.
const MAX_RIVALS: usize = 32;

impl Reducer {
    /// Repeats until a death makes no further place constant.
    pub(super) fn drop_dead_and_constant(&mut self) {
        for _ in 0..super::MAX_PASSES {
            let may_occur = self.may_occur();
            for (transition, _) in may_occur.iter().enumerate().filter(|(_, may)| !**may) {
                self.roles[transition] = Role::Dead;
                self.net.transitions[transition].clear();
            }
            if !self.drop_constant() {
                break;
            }
        }
    }

    /// The least set of transitions whose inputs are there at the start or are raised by a member.
    fn may_occur(&self) -> Vec<bool> {
        let (net, columns) = (&self.net, self.net.columns());
        let lacks = |arcs: &PlaceArcs| arcs.takes > net.initial[arcs.place as usize];
        let mut lacking: Vec<_> =
            net.transitions.iter().map(|all| all.iter().filter(|a| lacks(a)).count()).collect();
        let is_ready = |&t: &usize| lacking[t] == 0 && self.roles[t] != Role::Dead;
        let mut ready: Vec<_> = (0..lacking.len()).filter(is_ready).collect();
        let mut may_occur = vec![false; lacking.len()];
        let mut is_raised = vec![false; net.places()];
        while let Some(transition) = ready.pop() {
            may_occur[transition] = true;
            for arcs in net.transitions[transition].iter().filter(|arcs| arcs.change() > 0) {
                if std::mem::replace(&mut is_raised[arcs.place as usize], true) {
                    continue;
                }
                for &entry in columns.row(arcs.place as usize) {
                    if lacks(net.arcs_at(entry)) {
                        lacking[entry.0 as usize] -= 1;
                        ready.extend((lacking[entry.0 as usize] == 0).then_some(entry.0 as usize));
                    }
                }
            }
        }
        may_occur
    }

    /// Takes the arcs off constant places. Returns whether that showed a transition to be dead.
    fn drop_constant(&mut self) -> bool {
        let mut is_constant = vec![true; self.net.places()];
        for arcs in self.net.transitions.iter().flatten() {
            let tokens = self.net.initial[arcs.place as usize];
            is_constant[arcs.place as usize] &=
                !arcs.allows(tokens) || arcs.after(tokens) == tokens;
        }
        let mut has_died = false;
        for (all, role) in self.net.transitions.iter_mut().zip(&mut self.roles) {
            let forbids = |arcs: &PlaceArcs| {
                let place = arcs.place as usize;
                is_constant[place] && !arcs.allows(self.net.initial[place])
            };
            if all.iter().any(forbids) {
                *role = Role::Dead;
                has_died = true;
                all.clear();
            }
            all.retain(|arcs| !is_constant[arcs.place as usize]);
        }
        // A constant fusion stays, without arcs: it still stands for many markings.
        for place in 0..self.equations.places as u32 {
            if is_constant[place as usize] && self.is_present(place) {
                let constant = self.net.initial[place as usize];
                self.equations.determine(place, Sum { terms: Vec::new(), constant });
            }
        }
        has_died
    }

    /// Sets aside each transition without an effect, or with that of another that needs no more.
    pub(super) fn set_aside_redundant(&mut self) {
        let mut by_effect: HashMap<Vec<_>, Vec<u32>> = HashMap::new();
        for (transition, all) in self.active() {
            let effect = all.iter().filter(|arcs| arcs.has_effect()).map(|arcs| {
                let change = if arcs.resets { arcs.gives as i64 } else { arcs.change() };
                (arcs.place, change, arcs.resets)
            });
            by_effect.entry(effect.collect()).or_default().push(transition);
        }
        let arcs = |transition: u32| &self.net.transitions[transition as usize][..];
        for (effect, mut rivals) in by_effect {
            // The weakest guards come first, and equal transitions come together.
            rivals.sort_by_key(|&t| (arcs(t).len(), arcs(t)));
            let mut kept: Vec<u32> = Vec::new();
            for transition in rivals {
                let mut earlier = kept.iter().take(MAX_RIVALS).chain(kept.last());
                if effect.is_empty() || earlier.any(|&t| needs_no_more(arcs(t), arcs(transition))) {
                    self.roles[transition as usize] = Role::GuardOnly;
                } else {
                    kept.push(transition);
                }
            }
        }
    }
}

/// Whether `weaker` is enabled wherever `stronger` is.
fn needs_no_more(weaker: &[PlaceArcs], stronger: &[PlaceArcs]) -> bool {
    weaker.iter().all(|weak| {
        let found = stronger.binary_search_by_key(&weak.place, |arcs| arcs.place);
        let strong = found.map_or(PlaceArcs::none(weak.place), |at| stronger[at]);
        weak.takes <= strong.takes && weak.below >= strong.below
    })
}
