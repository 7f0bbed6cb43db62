//! Which silent transitions the replay of a log must try: a stubborn set.
//!
//! A mined net has many concurrent silent steps. Any way to the next event, or to a final marking,
//! can be reordered to begin with a transition of the set, and has the same steps then. So the
//! fewest silent steps are still found, without trying every order of them.

use crate::net::{ArcKind, Label, Marking, Net, Tokens, TransitionId};

/// The structure of a place/transition net with only ordinary arcs.
pub(super) struct SilentSteps {
    /// For each transition, what it needs of each place.
    inputs: Vec<Vec<(usize, Tokens)>>,
    /// For each place, the silent transitions that take from it, and those that give to it.
    takers: Vec<Vec<usize>>,
    givers: Vec<Vec<usize>>,
}

impl SilentSteps {
    /// `None` if the net has nothing to gain, or is of a kind in which steps do not commute so simply.
    pub fn of(net: &Net) -> Option<Self> {
        let has_levels =
            net.transitions.windows(2).any(|pair| pair[0].priority != pair[1].priority);
        let has_capacities = net.places.iter().any(|place| place.capacity.is_some());
        if has_levels
            || has_capacities
            || net.keeps_time()
            || !net.transitions.iter().any(|it| it.silent)
        {
            return None;
        }
        let none = vec![Vec::new(); net.places.len()];
        let mut steps = Self { inputs: Vec::new(), takers: none.clone(), givers: none };
        for (number, transition) in net.transitions.iter().enumerate() {
            let mut inputs = std::collections::BTreeMap::<_, Tokens>::new();
            for arc in &transition.arcs {
                let (place, Label::Weight(weight)) = (arc.place.index(), &arc.label) else {
                    return None;
                };
                let neighbours = match arc.kind {
                    ArcKind::Input => {
                        let needed = inputs.entry(place).or_default();
                        *needed = needed.saturating_add(*weight);
                        &mut steps.takers
                    }
                    ArcKind::Output => &mut steps.givers,
                    _ => return None,
                };
                neighbours[place].extend(transition.silent.then_some(number));
            }
            steps.inputs.push(inputs.into_iter().collect());
        }
        Some(steps)
    }

    /// For each transition, whether to try it on the way to one of the `events`.
    pub fn towards(
        &self,
        events: impl Iterator<Item = TransitionId>,
        marking: &Marking,
    ) -> Vec<bool> {
        self.closure(events.map(TransitionId::index).collect(), marking)
    }

    /// The same on the way to a final marking. Some place in which it differs must change.
    pub fn towards_end(&self, finals: &[Marking], marking: &Marking) -> Vec<bool> {
        let seeds = finals.iter().filter_map(|end| {
            let places = marking.bags.iter().zip(&end.bags).enumerate();
            let changers =
                places.filter(|(_, (now, then))| now != then).map(|(place, (now, then))| {
                    if now.size() > then.size() { &self.takers[place] } else { &self.givers[place] }
                });
            changers.min_by_key(|changers| changers.len())
        });
        self.closure(seeds.flatten().copied().collect(), marking)
    }

    fn closure(&self, mut stack: Vec<usize>, marking: &Marking) -> Vec<bool> {
        let mut is_in = vec![false; self.inputs.len()];
        while let Some(transition) = stack.pop() {
            if std::mem::replace(&mut is_in[transition], true) {
                continue;
            }
            let inputs = self.inputs[transition].iter();
            let lacking = inputs.clone().filter(|it| marking.bags[it.0].size() < it.1.into());
            match lacking.map(|(place, _)| &self.givers[*place]).min_by_key(|givers| givers.len()) {
                Some(givers) => stack.extend(givers),
                None => stack.extend(inputs.flat_map(|(place, _)| &self.takers[*place])),
            }
        }
        is_in
    }
}
