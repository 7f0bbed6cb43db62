//! Unfolding and derivation against naive methods, on random components and purposes.

mod embedding;
mod examples;
mod prefix;
mod soundness;

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::purpose::Purpose;
use super::{Budget, Component, Derived};
use crate::diagnostic::Source;
use crate::formats::net_from;
use crate::limits::Limits;
use crate::net::{GroundArcs, Tokens};

fn component(text: &str) -> Component {
    Component::new(net_from(text), &Limits::default()).unwrap()
}

fn purpose(component: &Component, text: &str) -> crate::error::Result<Purpose> {
    Purpose::parse(&Source::whole("purpose.cpnl", text), component, &Limits::default())
}

fn derive(component: &Component, text: &str) -> Derived {
    component
        .derive(
            Some(&Source::whole("purpose.cpnl", text)),
            Budget::events(5000),
            &Limits::default(),
        )
        .unwrap()
}

fn fire(arcs: GroundArcs<'_>, tokens: &[Tokens]) -> Vec<Tokens> {
    let mut tokens = tokens.to_vec();
    arcs.inputs.iter().for_each(|arc| tokens[arc.place as usize] -= arc.weight);
    arcs.resets.iter().for_each(|&place| tokens[place as usize] = 0);
    arcs.outputs.iter().for_each(|arc| tokens[arc.place as usize] += arc.weight);
    tokens
}

/// How many random cases a test tries. `OCCURRA_CASES` multiplies it, for a longer hunt.
fn cases(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("OCCURRA_CASES").map_or(1, |factor| factor.parse().unwrap())
}

/// A bounded component of a few state machines that synchronise, and a purpose for it.
struct Case {
    net: String,
    purpose: String,
}

impl Case {
    fn random(seed: u64) -> Self {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let (pcos, machines) = (rng.random_range(1..=3), rng.random_range(1..=3));
        let (mut net, mut used) = (String::new(), Vec::new());
        for p in 0..pcos {
            _ = writeln!(net, "input I{p}a, I{p}b at p{p}; output O{p}a, O{p}b at p{p};");
        }
        for m in 0..machines {
            let tokens = if rng.random_bool(0.15) { 2 } else { 1 };
            _ = writeln!(net, "place S{m}0 = {tokens}; place S{m}1, S{m}2;");
        }
        let mut reached = vec![1; machines];
        for t in 0..rng.random_range(2..=6) {
            _ = write!(net, "transition t{t} {{");
            let main = rng.random_range(0..machines);
            for (m, reached) in reached.iter_mut().enumerate() {
                if m == main || rng.random_bool(0.2) {
                    let (from, to) =
                        (rng.random_range(0..*reached), rng.random_range(0..=*reached).min(2));
                    *reached = (*reached).max(to + 1);
                    _ = write!(net, " in S{m}{from}; out S{m}{to};");
                }
            }
            for (arc, kind, chance) in
                [("in", 'I', 0.75), ("in", 'I', 0.1), ("out", 'O', 0.7), ("out", 'O', 0.25)]
            {
                if rng.random_bool(chance) {
                    let pco = rng.random_range(0..pcos);
                    let message = format!("{kind}{pco}{}", if rng.random() { 'a' } else { 'b' });
                    _ = write!(net, " {arc} {message};");
                    used.push((pco, message));
                }
            }
            net.push_str(" }\n");
        }
        used.extend(used.is_empty().then(|| (0, "O0a".to_owned())));
        let (mut bodies, actions) = (vec![String::new(); pcos], rng.random_range(1..=4));
        let mut purpose = String::new();
        for action in 0..actions {
            let (pco, message) = &used[rng.random_range(0..used.len())];
            let verb = if message.starts_with('I') { "send" } else { "receive" };
            _ = write!(bodies[*pco], " a{action}: {verb} {message};");
            if action > 0 && rng.random_bool(0.6) {
                _ = writeln!(purpose, "order a{} < a{action};", rng.random_range(0..action));
            }
        }
        for (pco, body) in bodies.iter().enumerate() {
            _ = writeln!(purpose, "tester T{pco} at p{pco} {{{body} }}");
        }
        Self { net, purpose }
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\n{}", self.net, self.purpose)
    }
}
