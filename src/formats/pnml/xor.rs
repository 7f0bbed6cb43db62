//! Yasper's XOR: a choice that takes from one of its input places and gives to one of its outputs.
//!
//! It does both in one step, so it becomes a transition for each pair of an input and an output
//! place. Parallel arcs count as one, as in Yasper: two arcs from `p` take two tokens or none.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use crate::error::Result;
use crate::limits::Pacer;
use crate::net::{ArcKind, NetArc, Place, PlaceId, Transition};

/// Replaces each transition of which `is_xor` says so.
pub(super) fn expand_all(
    transitions: Vec<Transition>,
    is_xor: &[bool],
    places: &[Place],
    pacer: &mut Pacer<'_>,
) -> Result<Vec<Transition>> {
    if !is_xor.contains(&true) {
        return Ok(transitions);
    }
    let mut taken = transitions.iter().map(|transition| transition.name.clone()).collect();
    let mut expanded = Vec::new();
    for (transition, &is_xor) in transitions.into_iter().zip(is_xor) {
        match is_xor {
            true => expanded.extend(expand(transition, places, &mut taken, pacer)?),
            false => expanded.push(transition),
        }
    }
    Ok(expanded)
}

/// The ways in which an XOR can occur, each named like `choose (p -> q)`. All keep the XOR's own
/// names as aliases. The new names are added to those that are `taken`.
fn expand(
    mut xor: Transition,
    places: &[Place],
    taken: &mut HashSet<Box<str>>,
    pacer: &mut Pacer<'_>,
) -> Result<Vec<Transition>> {
    let inputs = choices(&xor.arcs, ArcKind::Input);
    let outputs = choices(&xor.arcs, ArcKind::Output);
    if inputs.len() == 1 && outputs.len() == 1 {
        return Ok(vec![xor]);
    }
    // Inhibitor and reset arcs hold whichever way is chosen.
    xor.arcs.retain(|arc| !matches!(arc.kind, ArcKind::Input | ArcKind::Output));
    xor.aliases.insert(0, xor.name.clone());
    let place_name =
        |arcs: &[NetArc]| arcs.first().map_or("", |arc| &places[arc.place.index()].name);
    let mut ways = Vec::new();
    for input in &inputs {
        for output in &outputs {
            pacer.spend(16 + xor.arcs.len() as u64)?;
            let ends = format!("{} -> {}", place_name(input), place_name(output));
            let mut name = format!("{} ({})", xor.name, ends.trim());
            while !taken.insert(name.as_str().into()) {
                name.push('\'');
            }
            let arcs = input.iter().chain(output).chain(&xor.arcs).cloned().collect();
            ways.push(Transition { name: name.into(), arcs, ..xor.clone() });
        }
    }
    Ok(ways)
}

/// The arcs of one kind, grouped by their place. With no such arc, the one choice is to use none.
fn choices(arcs: &[NetArc], kind: ArcKind) -> Vec<Vec<NetArc>> {
    let mut by_place = BTreeMap::<PlaceId, Vec<NetArc>>::new();
    for arc in arcs.iter().filter(|arc| arc.kind == kind) {
        by_place.entry(arc.place).or_default().push(arc.clone());
    }
    if by_place.is_empty() { vec![Vec::new()] } else { by_place.into_values().collect() }
}
