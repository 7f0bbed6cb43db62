//! Net reductions that keep which markings of some *visible* places are reachable (Berthelot, 1986).
//!
//! Transitions that cannot bear on those places are sliced away, and two transitions are
//! agglomerated into one where the second may as well follow the first at once.

use super::{PlaceArcs, PtNet, one_after_other};
use crate::net::Rows;

/// Each pass costs the size of the net, and halves its chains.
const MAX_PASSES: usize = 24;

pub(crate) struct Agglomerated {
    /// It has the real places under their numbers, though some have lost all their arcs.
    pub net: PtNet,
    /// The real firing sequence of each transition.
    pub sequences: Vec<Vec<u32>>,
    pub passes: usize,
}

impl Agglomerated {
    pub fn new(net: &PtNet, is_visible: &[bool]) -> Self {
        let sequences = (0..net.transitions.len() as u32).map(|it| vec![it]).collect();
        let mut this = Self { net: net.clone(), sequences, passes: 0 };
        while this.passes < MAX_PASSES {
            this.passes += 1;
            this.slice(is_visible);
            if !this.net.has_small_numbers() || !this.agglomerate(is_visible) {
                break;
            }
        }
        this
    }

    /// Keeps the transitions that change a visible place, or can help to enable one that is kept.
    fn slice(&mut self, is_visible: &[bool]) {
        let (net, columns) = (&self.net, self.net.columns());
        let mut is_kept = vec![false; net.transitions.len()];
        // For each place, whether lowering it matters, and whether raising it does.
        let mut matters = vec![[false; 2]; net.places()];
        let visible = (0..net.places()).filter(|&place| is_visible[place]);
        let mut due: Vec<_> = visible.flat_map(|place| [(place, 0), (place, 1)]).collect();
        while let Some((place, way)) = due.pop() {
            if std::mem::replace(&mut matters[place][way], true) {
                continue;
            }
            for &entry in columns.row(place) {
                let moves = [net.arcs_at(entry).can_lower(), net.arcs_at(entry).can_raise()];
                if moves[way] && !std::mem::replace(&mut is_kept[entry.0 as usize], true) {
                    for arcs in &net.transitions[entry.0 as usize] {
                        due.extend((arcs.takes > 0).then_some((arcs.place as usize, 1)));
                        due.extend(arcs.is_inhibitor().then_some((arcs.place as usize, 0)));
                    }
                }
            }
        }
        self.retain(&is_kept);
        for all in &mut self.net.transitions {
            all.retain(|arcs| matters[arcs.place as usize] != [false; 2]);
        }
    }

    fn retain(&mut self, is_kept: &[bool]) {
        let mut flags = is_kept.iter();
        self.net.transitions.retain(|_| flags.next() != Some(&false));
        let mut flags = is_kept.iter();
        self.sequences.retain(|_| flags.next() != Some(&false));
    }

    /// Agglomerates around as many places as share no transition. False if there is none.
    fn agglomerate(&mut self, is_visible: &[bool]) -> bool {
        let columns = self.net.columns();
        // More tokens on such a place never do harm, and nobody looks at them.
        let mut is_hidden: Vec<_> = is_visible.iter().map(|&is_visible| !is_visible).collect();
        for arcs in self.net.transitions.iter().flatten() {
            is_hidden[arcs.place as usize] &= arcs.is_ordinary();
        }
        let mut is_kept = vec![true; self.net.transitions.len()];
        for place in 0..self.net.places() {
            let is_free = columns.row(place).iter().all(|entry| is_kept[entry.0 as usize]);
            let pairs = is_free.then(|| self.pairs_around(place, &columns, &is_hidden)).flatten();
            for [first, second] in pairs.unwrap_or_default() {
                (is_kept[first], is_kept[second]) = (false, false);
                let arcs =
                    one_after_other(&self.net.transitions[first], &self.net.transitions[second]);
                self.net.transitions.push(arcs.expect("the places that they share are ordinary"));
                self.sequences.push([&self.sequences[first][..], &self.sequences[second]].concat());
            }
        }
        self.retain(&is_kept);
        is_kept.contains(&false)
    }

    /// Each transition that gives to a place with each that takes from it, if they can be joined.
    fn pairs_around(
        &self,
        place: usize,
        columns: &Rows<(u32, u32)>,
        is_hidden: &[bool],
    ) -> Option<Vec<[usize; 2]>> {
        let (net, mut givers, mut takers) = (&self.net, Vec::new(), Vec::new());
        (is_hidden[place] && net.initial[place] == 0).then_some(())?;
        for &entry in columns.row(place) {
            match net.arcs_at(entry) {
                PlaceArcs { takes: 0, gives: 1, .. } => givers.push(entry.0 as usize),
                PlaceArcs { takes: 1, gives: 0, .. } => takers.push(entry.0 as usize),
                _ => return None,
            }
        }
        let others_all = |transitions: &[usize], test: fn(&PlaceArcs) -> bool| {
            let all = transitions.iter().flat_map(|&transition| &net.transitions[transition]);
            let mut others = all.filter(|arcs| arcs.place as usize != place);
            others.all(|arcs| is_hidden[arcs.place as usize] && test(arcs))
        };
        // A taker that needs nothing else can be brought forward, and a giver that gives nothing
        // else can be put off.
        let can_join = others_all(&takers, |arcs| arcs.takes == 0)
            || others_all(&givers, |arcs| arcs.gives == 0);
        let is_smaller = givers.len() * takers.len() <= givers.len() + takers.len();
        let pairs =
            givers.iter().flat_map(|&giver| takers.iter().map(move |&taker| [giver, taker]));
        (can_join && is_smaller).then(|| pairs.collect())
    }
}
