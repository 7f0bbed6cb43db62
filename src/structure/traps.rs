//! Traps: sets of places to which every transition that takes from them also gives.
//!
//! A trap that has a token in the initial marking has one in every reachable marking.

use super::PtNet;
use crate::net::Rows;

pub(crate) struct Traps<'a> {
    net: &'a PtNet,
    columns: Rows<(u32, u32)>,
}

impl<'a> Traps<'a> {
    pub fn new(net: &'a PtNet) -> Self {
        Self { net, columns: net.columns() }
    }

    /// A small trap that is marked initially, among the places that are `allowed`, if there is one.
    pub fn marked_within(&self, mut allowed: Vec<bool>) -> Option<Vec<u32>> {
        self.shrink(&mut allowed);
        let is_marked = |&place: &usize| allowed[place] && self.net.initial[place] > 0;
        let mut trap = vec![(0..allowed.len()).find(is_marked)? as u32];
        let mut is_in = vec![false; allowed.len()];
        is_in[trap[0] as usize] = true;
        let mut done = 0;
        while let Some(&place) = trap.get(done) {
            done += 1;
            let takers = self.columns.row(place as usize).iter();
            for &(transition, _) in takers.filter(|&&entry| self.net.arcs_at(entry).takes > 0) {
                if !self.outputs(transition).any(|place| is_in[place]) {
                    let next = self.outputs(transition).find(|&place| allowed[place])?;
                    is_in[next] = true;
                    trap.push(next as u32);
                }
            }
        }
        Some(trap)
    }

    fn outputs(&self, transition: u32) -> impl Iterator<Item = usize> {
        let all = self.net.transitions[transition as usize].iter();
        all.filter(|arcs| arcs.gives > 0).map(|arcs| arcs.place as usize)
    }

    /// Leaves the greatest trap among some places. No place of it is ever reset.
    fn shrink(&self, is_in: &mut [bool]) {
        let resets = self.net.transitions.iter().flatten().filter(|arcs| arcs.resets);
        resets.for_each(|arcs| is_in[arcs.place as usize] = false);
        let transitions = 0..self.net.transitions.len() as u32;
        let outputs_in = |transition| self.outputs(transition).filter(|&it| is_in[it]).count();
        let mut giving: Vec<_> = transitions.clone().map(outputs_in).collect();
        let mut draining: Vec<_> = transitions.filter(|&it| giving[it as usize] == 0).collect();
        while let Some(transition) = draining.pop() {
            for arcs in self.net.transitions[transition as usize].iter().filter(|it| it.takes > 0) {
                if !std::mem::take(&mut is_in[arcs.place as usize]) {
                    continue;
                }
                let column = self.columns.row(arcs.place as usize).iter();
                for &(giver, _) in column.filter(|&&entry| self.net.arcs_at(entry).gives > 0) {
                    giving[giver as usize] -= 1;
                    draining.extend((giving[giver as usize] == 0).then_some(giver));
                }
            }
        }
    }
}
