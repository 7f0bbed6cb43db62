//! A place/transition net as bare numbers, in a form that is easy to rewrite.

use crate::net::{GroundNet, Rows, Tokens};

/// All the arcs between one transition and one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PlaceArcs {
    pub place: u32,
    pub takes: Tokens,
    pub gives: Tokens,
    /// The place must hold fewer tokens than this. `Tokens::MAX` stands for no inhibitor.
    pub below: Tokens,
    /// The place is emptied between taking and giving.
    pub resets: bool,
}

impl PlaceArcs {
    pub fn none(place: u32) -> Self {
        Self { place, takes: 0, gives: 0, below: Tokens::MAX, resets: false }
    }

    pub fn allows(&self, tokens: Tokens) -> bool {
        self.takes <= tokens && tokens < self.below
    }

    /// The tokens after the transition, given those before, which it must allow.
    pub fn after(&self, tokens: Tokens) -> Tokens {
        if self.resets { self.gives } else { (tokens - self.takes).saturating_add(self.gives) }
    }

    /// What the transition adds to the place, a reset apart.
    pub fn change(&self) -> i64 {
        self.gives as i64 - self.takes as i64
    }

    pub fn has_effect(&self) -> bool {
        self.resets || self.takes != self.gives
    }

    pub fn can_raise(&self) -> bool {
        self.gives > self.takes
    }

    pub fn can_lower(&self) -> bool {
        self.resets || self.takes > self.gives
    }

    pub fn is_inhibitor(&self) -> bool {
        self.below != Tokens::MAX
    }

    pub fn has_guard(&self) -> bool {
        self.takes > 0 || self.is_inhibitor()
    }

    /// Whether there are only input and output arcs, so that more tokens never do harm.
    pub fn is_ordinary(&self) -> bool {
        !self.resets && self.below == Tokens::MAX
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PtNet {
    pub initial: Vec<Tokens>,
    /// The arcs of each transition, sorted by place.
    pub transitions: Vec<Vec<PlaceArcs>>,
}

impl PtNet {
    /// The ground net under the same numbers, without its priorities.
    pub fn of(ground: &GroundNet) -> Self {
        let arcs_of = |transition| {
            let arcs = ground.arcs(transition);
            let mut all = Vec::with_capacity(arcs.inputs.len() + arcs.outputs.len());
            let none = PlaceArcs::none;
            all.extend(arcs.inputs.iter().map(|a| PlaceArcs { takes: a.weight, ..none(a.place) }));
            all.extend(arcs.outputs.iter().map(|a| PlaceArcs { gives: a.weight, ..none(a.place) }));
            let inhibitors = arcs.inhibitors.iter();
            all.extend(inhibitors.map(|a| PlaceArcs { below: a.weight, ..none(a.place) }));
            all.extend(arcs.resets.iter().map(|&place| PlaceArcs { resets: true, ..none(place) }));
            join_by_place(&mut all);
            all
        };
        let transitions = (0..ground.transition_count()).map(arcs_of).collect();
        Self { initial: ground.initial(), transitions }
    }

    pub fn places(&self) -> usize {
        self.initial.len()
    }

    /// Whether all weights and initial tokens are below 2^31, so that sums of them cannot overflow.
    pub fn has_small_numbers(&self) -> bool {
        let weights = self.transitions.iter().flatten().map(|arcs| arcs.takes.max(arcs.gives));
        weights.chain(self.initial.iter().copied()).all(|number| number < 1 << 31)
    }

    /// The places, transitions and arcs together: a measure of the work of one pass.
    pub fn size(&self) -> u64 {
        let arcs: usize = self.transitions.iter().map(Vec::len).sum();
        (self.places() + self.transitions.len() + arcs) as u64
    }

    /// For each place, the transitions that touch it, in order, with their arcs to it.
    pub fn columns(&self) -> Rows<(u32, u32)> {
        Rows::grouped(self.places(), || {
            (0..).zip(&self.transitions).flat_map(|(transition, arcs)| {
                (0..).zip(arcs).map(move |(at, arcs)| (arcs.place as usize, (transition, at)))
            })
        })
    }

    /// For each place, the transitions whose arcs to it pass a test.
    pub fn transitions_by_place(&self, test: impl Fn(&PlaceArcs) -> bool) -> Rows<u32> {
        Rows::grouped(self.places(), || {
            (0..).zip(&self.transitions).flat_map(|(transition, all)| {
                all.iter()
                    .filter(|arcs| test(arcs))
                    .map(move |arcs| (arcs.place as usize, transition))
            })
        })
    }

    /// In order, the transitions whose input places can all get a token. The others never occur.
    /// The places that `may_gain` get tokens from elsewhere.
    pub fn possibly_occurring(&self, may_gain: &[bool]) -> Vec<u32> {
        let is_marked =
            |place: usize| self.initial[place] > 0 || may_gain.get(place) == Some(&true);
        let mut is_marked: Vec<_> = (0..self.places()).map(is_marked).collect();
        let lacks = |arcs: &PlaceArcs| arcs.takes > 0 && !is_marked[arcs.place as usize];
        let waiting = self.transitions_by_place(lacks);
        let mut missing: Vec<_> =
            self.transitions.iter().map(|all| all.iter().filter(|it| lacks(it)).count()).collect();
        let mut found: Vec<_> =
            (0..missing.len() as u32).filter(|&it| missing[it as usize] == 0).collect();
        let mut done = 0;
        while let Some(&transition) = found.get(done) {
            done += 1;
            for arcs in self.transitions[transition as usize].iter().filter(|arcs| arcs.gives > 0) {
                if !std::mem::replace(&mut is_marked[arcs.place as usize], true) {
                    for &taker in waiting.row(arcs.place as usize) {
                        missing[taker as usize] -= 1;
                        found.extend((missing[taker as usize] == 0).then_some(taker));
                    }
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// The arcs that an entry of [`columns`](Self::columns) names.
    pub fn arcs_at(&self, (transition, at): (u32, u32)) -> &PlaceArcs {
        &self.transitions[transition as usize][at as usize]
    }

    pub fn is_enabled(&self, transition: u32, marking: &[Tokens]) -> bool {
        let mut all = self.transitions[transition as usize].iter();
        all.all(|arcs| arcs.allows(marking[arcs.place as usize]))
    }

    /// Fires a transition that is enabled.
    pub fn fire(&self, transition: u32, marking: &mut [Tokens]) {
        for arcs in &self.transitions[transition as usize] {
            marking[arcs.place as usize] = arcs.after(marking[arcs.place as usize]);
        }
    }
}

/// Sorts the arcs of a transition by place, and adds up those of one place.
pub(super) fn join_by_place(all: &mut Vec<PlaceArcs>) {
    all.sort_unstable_by_key(|arcs| arcs.place);
    all.dedup_by(|next, kept| {
        let same = next.place == kept.place;
        if same {
            kept.takes += next.takes;
            kept.gives += next.gives;
            kept.below = kept.below.min(next.below);
            kept.resets |= next.resets;
        }
        same
    });
}

/// The arcs of two transitions that occur in a row. `None` if the first always disables the second.
pub(crate) fn one_after_other(first: &[PlaceArcs], second: &[PlaceArcs]) -> Option<Vec<PlaceArcs>> {
    let (mut all, mut is_possible) = ([first, second].concat(), true);
    all.sort_by_key(|arcs| arcs.place);
    all.dedup_by(|second, first| {
        if first.place != second.place {
            return false;
        }
        if !first.resets {
            // What the second lacks must be there before the first, which passes it on.
            let lacking = second.takes.saturating_sub(first.gives);
            (first.takes, first.gives) =
                (first.takes.saturating_add(lacking), first.gives + lacking);
            if second.is_inhibitor() {
                first.below = first
                    .below
                    .min(second.below.saturating_add(first.takes).saturating_sub(first.gives));
            }
        }
        is_possible &= second.allows(first.gives) && first.takes < first.below;
        first.gives = if is_possible { second.after(first.gives) } else { 0 };
        first.resets |= second.resets;
        true
    });
    all.retain(|arcs| *arcs != PlaceArcs::none(arcs.place));
    is_possible.then_some(all)
}
