//! Fires the transitions of a P/T net one at a time, at a cost that follows what each step changes.

use std::sync::Arc;

use super::PtNet;
use crate::net::{Rows, Tokens};

/// What a transition asks of one place: `takes <= tokens < below`.
struct Guard {
    transition: u32,
    takes: Tokens,
    below: Tokens,
}

#[derive(Clone)]
pub(crate) struct TokenGame<'a> {
    net: &'a PtNet,
    /// By place.
    guards: Arc<Rows<Guard>>,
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
            guards.push(columns.row(place).iter().filter_map(|&entry| {
                let arcs = net.arcs_at(entry);
                arcs.has_guard().then_some(Guard {
                    transition: entry.0,
                    takes: arcs.takes,
                    below: arcs.below,
                })
            }));
        }
        let mut game = Self {
            net,
            guards: Arc::new(guards),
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
                game.position[transition as usize] = game.enabled.len() as u32;
                game.enabled.push(transition);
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

    pub fn is_enabled(&self, transition: u32) -> bool {
        self.unmet[transition as usize] == 0
    }

    /// How many places keep a transition from being enabled.
    pub fn unmet(&self, transition: u32) -> u32 {
        self.unmet[transition as usize]
    }

    /// Fires a transition that is enabled.
    pub fn fire(&mut self, transition: u32) {
        for arcs in &self.net.transitions[transition as usize] {
            self.set(arcs.place, arcs.after(self.marking[arcs.place as usize]), |_, _| ());
        }
    }

    pub fn go_to(&mut self, marking: &[Tokens]) {
        (0..).zip(marking).for_each(|(place, &tokens)| self.set(place, tokens, |_, _| ()));
    }

    /// Changes one place, and calls `note` with each transition that this enables or disables.
    pub fn set(&mut self, place: u32, tokens: Tokens, mut note: impl FnMut(u32, bool)) {
        let Self { guards, marking, unmet, enabled, position, work, .. } = self;
        let before = std::mem::replace(&mut marking[place as usize], tokens);
        *work += 1;
        if before == tokens {
            return;
        }
        *work += guards.row(place as usize).len() as u64;
        for &Guard { transition, takes, below } in guards.row(place as usize) {
            let unmet = &mut unmet[transition as usize];
            match ((takes..below).contains(&before), (takes..below).contains(&tokens)) {
                (true, false) => {
                    *unmet += 1;
                    if *unmet == 1 {
                        let at = position[transition as usize];
                        enabled.swap_remove(at as usize);
                        if let Some(&moved) = enabled.get(at as usize) {
                            position[moved as usize] = at;
                        }
                        note(transition, false);
                    }
                }
                (false, true) => {
                    *unmet -= 1;
                    if *unmet == 0 {
                        position[transition as usize] = enabled.len() as u32;
                        enabled.push(transition);
                        note(transition, true);
                    }
                }
                _ => {}
            }
        }
    }
}
