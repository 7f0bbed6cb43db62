//! Fuses the places among which tokens move freely.
//!
//! A *move* is a transition that only takes one token from one place and gives it to another. A
//! fusion starts from a *loop*, a strongly connected set of places under moves, which may be a
//! single place. It then takes in each further loop that starts empty and is fed by nothing but
//! moves from the fusion: a *chain*.
//!
//! Any run of the fused net is one of the real net: tokens wait in the first loop, and move on only
//! when a transition needs them. At the end they can move on to any of the places. So every way to
//! share out the fusion's tokens is reachable. An inhibitor or a reset would see the waiting, so
//! places with one are not fused.

use super::equations::{Fusion, Move};
use super::{PlaceArcs, Reducer, Sum, Variable};
use crate::net::Rows;

/// Counting a fusion enumerates the tokens of the parts that its implied variables depend on, so
/// those must be few, and must themselves stand for few places.
const MAX_TERMS: usize = 5;
const MAX_PLACES: usize = 28;

impl Reducer {
    /// Makes every fusion that there is, and tells whether there was one.
    ///
    /// The `implied` variables are taken out of the net for this, which can turn transitions into
    /// moves. Each that stays out must then have all its terms in one fusion.
    pub(super) fn fuse(&mut self, implied: &[(Variable, Sum)]) -> bool {
        let mut implied = implied.to_vec();
        loop {
            let mut is_out = vec![false; self.net.places()];
            implied.iter().for_each(|(variable, _)| is_out[*variable as usize] = true);
            let (mut fusions, fusion_of) = self.find_fusions(&is_out);
            let home = |sum: &Sum| {
                let mut homes = sum.terms.iter().map(|&(term, _)| fusion_of[term as usize]);
                homes.next().filter(|&first| homes.all(|home| home == first))
            };
            for (variable, sum) in &implied {
                if let Some(home) = home(sum) {
                    fusions[home as usize].implied.push((*variable, sum.clone()));
                }
            }
            let count = implied.len();
            let is_countable: Vec<_> = fusions.iter().map(|each| self.is_countable(each)).collect();
            implied.retain(|(_, sum)| home(sum).is_some_and(|home| is_countable[home as usize]));
            if implied.len() == count {
                fusions.retain(|fusion| fusion.parts.len() + fusion.implied.len() > 1);
                let has_fused = !fusions.is_empty();
                fusions.into_iter().for_each(|fusion| self.add_fusion(fusion));
                self.rewrite_arcs();
                return has_fused;
            }
        }
    }

    pub(super) fn add_fusion(&mut self, fusion: Fusion) {
        let tokens = fusion.parts.iter().map(|&part| self.net.initial[part as usize]).sum();
        self.net.initial.push(tokens);
        self.equations.add(fusion);
    }

    fn is_countable(&self, fusion: &Fusion) -> bool {
        if fusion.parts.len() == 1 || fusion.implied.is_empty() {
            return true;
        }
        let terms = fusion.terms();
        let mut open: Vec<_> = fusion.implied.iter().map(|(variable, _)| *variable).collect();
        open.extend(&terms);
        let mut places = 0;
        while let Some(variable) = open.pop() {
            match self.equations.fusion(variable) {
                Some(inner) => open.extend(inner.children()),
                None => places += 1,
            }
        }
        terms.len() <= MAX_TERMS && places <= MAX_PLACES
    }

    /// Parts all variables into fusions, most of them of one part, and tells which each is in.
    fn find_fusions(&self, is_out: &[bool]) -> (Vec<Fusion>, Vec<u32>) {
        let variables = self.net.places();
        let mut moves = Vec::new();
        let mut has_other_source: Vec<_> = self.net.initial.iter().map(|&n| n > 0).collect();
        for (transition, all) in self.active() {
            let inside = all.iter().filter(|arcs| !is_out[arcs.place as usize]);
            match self.as_move(inside.clone()) {
                Some((from, to)) => moves.push(Move { from, to, transition }),
                None => inside
                    .filter(|arcs| arcs.gives > 0)
                    .for_each(|arcs| has_other_source[arcs.place as usize] = true),
            }
        }
        let sources = Rows::grouped(variables, || moves.iter().map(|m| (m.to as usize, m.from)));
        let mut fusions: Vec<Fusion> = Vec::new();
        let mut fusion_of = vec![u32::MAX; variables];
        let mut position = vec![0; variables];
        for places in components_sources_first(&sources, variables) {
            // A source that is in no fusion yet is in this same loop.
            let feeders = places.iter().flat_map(|&place| sources.row(place as usize));
            let mut feeders = feeders.map(|&p| fusion_of[p as usize]).filter(|&f| f != u32::MAX);
            let sole_feeder = feeders.next().filter(|&first| feeders.all(|each| each == first));
            let is_chain = |_: &u32| places.iter().all(|&p| !has_other_source[p as usize]);
            let home = sole_feeder.filter(is_chain).unwrap_or_else(|| {
                fusions.push(Fusion::default());
                fusions.len() as u32 - 1
            });
            for place in places {
                fusion_of[place as usize] = home;
                position[place as usize] = fusions[home as usize].parts.len() as u32;
                fusions[home as usize].parts.push(place);
            }
        }
        for Move { from, to, transition } in moves {
            let (from, to) = (from as usize, to as usize);
            if fusion_of[from] == fusion_of[to] {
                let inner = Move { from: position[from], to: position[to], transition };
                fusions[fusion_of[from] as usize].moves.push(inner);
            }
        }
        (fusions, fusion_of)
    }

    /// The two places of a transition with these arcs, if it is a move.
    fn as_move<'a>(&self, mut all: impl Iterator<Item = &'a PlaceArcs>) -> Option<(u32, u32)> {
        let (first, second) = (all.next()?, all.next()?);
        let (from, to) = if first.takes > 0 { (first, second) } else { (second, first) };
        let is_move = all.next().is_none()
            && (from.takes, from.gives, to.takes, to.gives) == (1, 0, 0, 1)
            && self.is_ordinary[from.place as usize]
            && self.is_ordinary[to.place as usize];
        is_move.then_some((from.place, to.place))
    }
}

impl Fusion {
    /// The parts that the implied variables depend on.
    pub(super) fn terms(&self) -> Vec<Variable> {
        let is_term = |part: &Variable| {
            self.implied.iter().any(|(_, sum)| sum.terms.iter().any(|(term, _)| term == part))
        };
        self.parts.iter().copied().filter(is_term).collect()
    }

    pub(super) fn children(&self) -> impl Iterator<Item = Variable> {
        self.parts.iter().copied().chain(self.implied.iter().map(|(variable, _)| *variable))
    }
}

/// The strongly connected components, each after all that lead to it (Tarjan, on reversed arcs).
fn components_sources_first(sources: &Rows<u32>, count: usize) -> Vec<Vec<u32>> {
    const DONE: usize = usize::MAX;
    // 0 until a vertex is met, then one more than the least position on `open` that it reaches.
    let mut low = vec![0; count];
    let (mut open, mut components) = (Vec::new(), Vec::new());
    for root in 0..count as u32 {
        if low[root as usize] != 0 {
            continue;
        }
        let mut path = vec![(root, open.len(), sources.row(root as usize).iter())];
        open.push(root);
        low[root as usize] = open.len();
        while let Some((vertex, start, rest)) = path.last_mut() {
            let (vertex, start) = (*vertex as usize, *start);
            match rest.next() {
                Some(&next) if low[next as usize] == 0 => {
                    path.push((next, open.len(), sources.row(next as usize).iter()));
                    open.push(next);
                    low[next as usize] = open.len();
                }
                Some(&next) => low[vertex] = low[vertex].min(low[next as usize]),
                None => {
                    path.pop();
                    if low[vertex] == start + 1 {
                        let component = open.split_off(start);
                        component.iter().for_each(|&member| low[member as usize] = DONE);
                        components.push(component);
                    } else if let Some(&(parent, ..)) = path.last() {
                        low[parent as usize] = low[parent as usize].min(low[vertex]);
                    }
                }
            }
        }
    }
    components
}
