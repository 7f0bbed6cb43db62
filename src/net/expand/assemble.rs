//! Turns arcs of every kind into the four lists of a ground transition.

use crate::error::{Error, Result};
use crate::ml::Value;
use crate::net::{ArcKind, GroundArcs, GroundNet, MAX_TOKENS, Tokens, TransitionId, Weighted};

/// Collects the arcs of one ground transition at a time, in any order.
#[derive(Default)]
pub(super) struct Assembler {
    inputs: Vec<Weighted>,
    outputs: Vec<Weighted>,
    inhibitors: Vec<Weighted>,
    resets: Vec<u32>,
    drains: Vec<u32>,
}

impl Assembler {
    #[inline]
    pub fn add(&mut self, kind: ArcKind, place: u32, weight: Tokens) {
        match kind {
            ArcKind::Empty | ArcKind::Unready => {
                self.inhibitors.push(Weighted { place, weight: 1 })
            }
            ArcKind::Reset => self.resets.push(place),
            ArcKind::Drain => self.drains.push(place),
            _ if weight == 0 => {}
            ArcKind::Input => self.inputs.push(Weighted { place, weight }),
            ArcKind::Output => self.outputs.push(Weighted { place, weight }),
            ArcKind::Inhibitor => self.inhibitors.push(Weighted { place, weight }),
        }
    }

    /// Adds the transition to `ground`, and forgets its arcs. A place with a capacity must have
    /// one ground place.
    pub fn finish(
        &mut self,
        ground: &mut GroundNet,
        transition: TransitionId,
        values: &[Value],
    ) -> Result<()> {
        merge(&mut self.inputs, Tokens::saturating_add);
        merge(&mut self.outputs, Tokens::saturating_add);
        if let Some(arc) = self.inputs.iter().chain(&self.outputs).find(|a| a.weight > MAX_TOKENS) {
            let net = &ground.net;
            let place = &net.place(ground.places[arc.place as usize].place).name;
            let transition = &net.transition(transition).name;
            let message = format!(
                "the arcs between {place} and {transition} carry more than {MAX_TOKENS} tokens"
            );
            return Err(Error::input(message).or_in(&net.file));
        }
        self.drains.sort_unstable();
        self.outputs.retain(|arc| self.drains.binary_search(&arc.place).is_err());
        self.resets.append(&mut self.drains);
        self.resets.sort_unstable();
        self.resets.dedup();
        self.respect_capacities(ground);
        self.inhibitors.retain(|arc| arc.weight <= MAX_TOKENS);
        merge(&mut self.inhibitors, Tokens::min);
        let Self { inputs, outputs, inhibitors, resets, .. } = self;
        ground.push(transition, values, GroundArcs { inputs, outputs, inhibitors, resets });
        [inputs, outputs, inhibitors].into_iter().for_each(Vec::clear);
        resets.clear();
        Ok(())
    }

    fn respect_capacities(&mut self, ground: &GroundNet) {
        let mut overfull = None;
        for &Weighted { place, weight: given } in &self.outputs {
            let target = &ground.places[place as usize];
            let Some(capacity) = ground.net.place(target.place).capacity else { continue };
            let taken = self.inputs.binary_search_by_key(&place, |arc| arc.place);
            let taken = taken.map_or(0, |at| self.inputs[at].weight);
            if given > capacity {
                overfull = Some(place);
            } else if (given > taken || target.initial > capacity)
                && self.resets.binary_search(&place).is_err()
            {
                let weight = (capacity - given).saturating_add(taken + 1);
                self.inhibitors.push(Weighted { place, weight });
            }
        }
        // The transition can never occur. An input and an inhibitor arc on one place say that.
        if let Some(place) = overfull {
            self.inputs.push(Weighted { place, weight: 1 });
            self.inhibitors.push(Weighted { place, weight: 1 });
            merge(&mut self.inputs, Tokens::max);
        }
    }
}

/// Sorts arcs by place, and joins those of one place.
pub(super) fn merge(arcs: &mut Vec<Weighted>, join: fn(Tokens, Tokens) -> Tokens) {
    arcs.sort_unstable_by_key(|arc| arc.place);
    arcs.dedup_by(|next, kept| {
        let same = next.place == kept.place;
        if same {
            kept.weight = join(kept.weight, next.weight);
        }
        same
    });
}
