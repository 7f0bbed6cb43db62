//! Writes Promela for SPIN: a variable per place, and a `d_step` per transition in one loop.
//!
//! The process has one control state, so SPIN's states are the net's markings. SPIN truncates a
//! value that does not fit its variable, so a place with no known bound asserts that it fits.

use std::io::{self, Write};

use super::{level, levels, place_name, transition_name};
use crate::error::{Error, Result};
use crate::net::{GroundArcs, GroundNet, Tokens};

/// Promela's types, each with its greatest value.
const TYPES: [(&str, Tokens); 3] = [("byte", 255), ("short", 32_767), ("int", i32::MAX as Tokens)];

/// A net that fits Promela's integers.
pub(crate) struct Promela<'a> {
    ground: &'a GroundNet,
    /// The type of each place.
    types: Vec<(&'static str, Tokens)>,
    /// Whether the types are known to hold every reachable marking.
    proved: bool,
}

impl<'a> Promela<'a> {
    /// `bounds` has the most tokens that each ground place can hold, if that is known.
    pub fn new(ground: &'a GroundNet, bounds: Option<&[Tokens]>) -> Result<Self> {
        let mut heaviest = 0;
        for arcs in (0..ground.transition_count()).map(|transition| ground.arcs(transition)) {
            let weights = arcs.inputs.iter().chain(arcs.outputs).chain(arcs.inhibitors);
            heaviest = weights.fold(heaviest, |heaviest, arc| heaviest.max(arc.weight));
        }
        // Without bounds, the tokens of one place may move to any other.
        let guess = ground.places.iter().fold(heaviest, |most, place| most.max(place.initial));
        let needed = bounds.map_or_else(|| vec![guess; ground.places.len()], <[_]>::to_vec);
        let fitting = |tokens: Tokens| {
            TYPES.into_iter().find(|&(_, most)| tokens <= most).ok_or_else(|| {
                let message = format!("{tokens} tokens are more than Promela's int can count");
                Error::input(message).or_in(&ground.net.file)
            })
        };
        fitting(heaviest)?;
        let types = needed.into_iter().map(fitting).collect::<Result<_>>()?;
        Ok(Self { ground, types, proved: bounds.is_some() })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let ground = self.ground;
        writeln!(out, "/* A Petri net. After `spin -o2 -a`, the states are its markings. */\n")?;
        for (index, (place, (ty, _))) in ground.places.iter().zip(&self.types).enumerate() {
            let name = comment(&place_name(ground, index));
            writeln!(out, "{ty} p{index} = {}; {name}", place.initial)?;
        }
        let levels = levels(ground);
        let mut conditions = vec![Vec::new(); levels.len().saturating_sub(1)];
        for transition in 0..ground.transition_count() {
            if let Some(conditions) = conditions.get_mut(level(ground, &levels, transition)) {
                conditions.push(format!("({})", enabled(ground.arcs(transition))));
            }
        }
        for (level, conditions) in conditions.iter().enumerate() {
            let higher =
                if level == 0 { String::new() } else { format!("LEVEL_{} || ", level - 1) };
            writeln!(
                out,
                "\n/* Some transition of this priority, or of a higher one, is enabled. */"
            )?;
            writeln!(out, "#define LEVEL_{level} ({higher}{})", conditions.join(" \\\n  || "))?;
        }
        writeln!(out, "\nactive proctype net() {{\nend:\n  do")?;
        for transition in 0..ground.transition_count() {
            let arcs = ground.arcs(transition);
            write!(out, "  :: d_step {{ {}", enabled(arcs))?;
            if let Some(higher) = level(ground, &levels, transition).checked_sub(1) {
                write!(out, " && !LEVEL_{higher}")?;
            }
            let name = comment(&transition_name(ground, transition));
            writeln!(out, " -> {} }} {name}", self.statements(arcs))?;
        }
        if ground.transition_count() == 0 {
            writeln!(out, "  :: d_step {{ 0 > 1 -> skip }}")?;
        }
        writeln!(out, "  od\n}}")
    }

    fn statements(&self, arcs: GroundArcs<'_>) -> String {
        let mut statements = Vec::new();
        for &place in arcs.resets {
            let output = arcs.outputs.binary_search_by_key(&place, |arc| arc.place);
            statements
                .push(format!("p{place} = {}", output.map_or(0, |at| arcs.outputs[at].weight)));
        }
        for (place, change) in arcs.changes() {
            if arcs.resets.binary_search(&place).is_ok() {
                continue;
            }
            let sign = if change > 0 { '+' } else { '-' };
            let amount = change.unsigned_abs();
            if change > 0 && !self.proved {
                let room = self.types[place as usize].1 - amount;
                statements.push(format!("assert(p{place} <= {room})"));
            }
            statements.push(format!("p{place} = p{place} {sign} {amount}"));
        }
        if statements.is_empty() { "skip".to_owned() } else { statements.join("; ") }
    }
}

fn enabled(arcs: GroundArcs<'_>) -> String {
    let inputs = arcs.inputs.iter().map(|arc| format!("p{} >= {}", arc.place, arc.weight));
    let inhibitors = arcs.inhibitors.iter().map(|arc| format!("p{} < {}", arc.place, arc.weight));
    let tests: Vec<_> = inputs.chain(inhibitors).collect();
    // The verifier rejects a loop that starts with a literal `true`.
    if tests.is_empty() { "1 > 0".to_owned() } else { tests.join(" && ") }
}

/// A comment that no name can end, on one line.
fn comment(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    format!("/* {} */", name.replace("*/", "* /").replace("/*", "/ *"))
}
