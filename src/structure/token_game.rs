//! Fires the transitions of a P/T net one at a time, at a cost that follows what each step changes.

use super::PtNet;
use crate::net::{Rows, Tokens};

pub(crate) struct TokenGame<'a> {
    net: &'a PtNet,
    /// For each place, the entries of [`PtNet::columns`] whose transitions test it.
    guards: Rows<(u32, u32)>,
    marking: Vec<Tokens>,
    /// How many places keep each transition from being enabled.
    unmet: Vec<u32>,
    enabled: Vec<u32>,
    /// Where each enabled transition is in `enabled`.
    position: Vec<u32>,
    /// The guards that have been looked at, as a measure of work.
    pub work: u64,
}

impl<'a> TokenGame<'a> {
    pub fn new(net: &'a PtNet) -> Self {
        let (columns, mut guards) = (net.columns(), Rows::default());
        for place in 0..net.places() {
            guards.push(columns.row(place).iter().copied().filter(|&e| net.arcs_at(e).has_guard()));
        }
        let mut game = Self {
            net,
            guards,
            marking: net.initial.clone(),
            unmet: Vec::new(),
            enabled: Vec::new(),
            position: vec![0; net.transitions.len()],
            work: net.size(),
        };
        for (transition, arcs) in (0..).zip(&net.transitions) {
            let unmet = arcs.iter().filter(|arcs| !arcs.allows(net.initial[arcs.place as usize]));
            game.unmet.push(unmet.count() as u32);
            if game.unmet[transition as usize] == 0 {
                game.enable(transition);
            }
        }
        game
    }

    pub fn marking(&self) -> &[Tokens] {
        &self.marking
    }

    /// In an order that depends only on the calls made so far.
    pub fn enabled(&self) -> &[u32] {
        &self.enabled
    }

    /// Fires a transition that is enabled.
    pub fn fire(&mut self, transition: u32) {
        for arcs in &self.net.transitions[transition as usize] {
            self.set(arcs.place, arcs.after(self.marking[arcs.place as usize]));
        }
    }

    pub fn go_to(&mut self, marking: &[Tokens]) {
        (0..).zip(marking).for_each(|(place, &tokens)| self.set(place, tokens));
    }

    fn set(&mut self, place: u32, tokens: Tokens) {
        let before = std::mem::replace(&mut self.marking[place as usize], tokens);
        self.work += 1;
        if before == tokens {
            return;
        }
        let count = self.guards.row(place as usize).len();
        self.work += count as u64;
        for at in 0..count {
            let entry = self.guards.row(place as usize)[at];
            let (arcs, unmet) = (self.net.arcs_at(entry), &mut self.unmet[entry.0 as usize]);
            match (arcs.allows(before), arcs.allows(tokens)) {
                (true, false) => {
                    *unmet += 1;
                    if *unmet == 1 {
                        self.disable(entry.0);
                    }
                }
                (false, true) => {
                    *unmet -= 1;
                    if *unmet == 0 {
                        self.enable(entry.0);
                    }
                }
                _ => {}
            }
        }
    }

    fn enable(&mut self, transition: u32) {
        self.position[transition as usize] = self.enabled.len() as u32;
        self.enabled.push(transition);
    }

    fn disable(&mut self, transition: u32) {
        let at = self.position[transition as usize];
        self.enabled.swap_remove(at as usize);
        if let Some(&moved) = self.enabled.get(at as usize) {
            self.position[moved as usize] = at;
        }
    }
}
