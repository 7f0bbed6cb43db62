//! Drops the bindings that need more tokens than a place can get, and puts the rest in order.

use std::sync::Arc;

use super::assemble::Assembler;
use super::closure::{Found, is_input_port};
use super::counters::{self, Shared};
use crate::error::Result;
use crate::limits::Limits;
use crate::net::{ArcKind, GroundArcs, GroundNet, Net, Rows};

pub(super) fn ground(
    net: &Arc<Net>,
    found: Found,
    shared: Shared,
    limits: &Limits,
) -> Result<GroundNet> {
    let (mut tokens, mut bindings) = survivors(net, &found);
    limits.check()?;
    tokens.sort_by_key(|&token| (found.tokens[token].place, &found.tokens[token].colour));
    bindings.sort_by_key(|&binding| (found.transitions[binding], found.values.row(binding)));
    let mut numbers = vec![None; found.tokens.len()];
    tokens.iter().zip(0..).for_each(|(&token, number)| numbers[token] = Some(number));
    let mut places: Vec<_> = tokens.iter().map(|&token| found.tokens[token].clone()).collect();
    let (counted, counters) = counters::add(net, &mut places, shared)?;
    let first = |place: u32| places.partition_point(|each| each.place.0 < place) as u32;
    let starts: Vec<_> = (0..=net.places.len() as u32).map(first).collect();

    let mut ground = GroundNet::new(counted, places);
    let mut arcs = Assembler::default();
    let mut pacer = limits.pacer();
    for binding in bindings {
        let id = found.transitions[binding];
        for (kind, rows) in [
            (ArcKind::Input, &found.inputs),
            (ArcKind::Output, &found.outputs),
            (ArcKind::Inhibitor, &found.inhibitors),
        ] {
            pacer.spend(rows.row(binding).len() as u64)?;
            for arc in rows.row(binding) {
                if let Some(place) = numbers[arc.place as usize] {
                    arcs.add(kind, place, arc.weight);
                    let counter = counters[found.tokens[arc.place as usize].place.index()];
                    if let Some(counter) = counter.filter(|_| kind != ArcKind::Inhibitor) {
                        arcs.add(kind, counter, arc.weight);
                    }
                }
            }
        }
        for arc in &net.transition(id).arcs {
            if matches!(
                arc.kind,
                ArcKind::Empty | ArcKind::Unready | ArcKind::Reset | ArcKind::Drain
            ) {
                let colours = starts[arc.place.index()]..starts[arc.place.index() + 1];
                pacer.spend(colours.len() as u64)?;
                colours
                    .chain(counters[arc.place.index()])
                    .for_each(|place| arcs.add(arc.kind, place, 1));
            }
        }
        arcs.finish(&mut ground, id, found.values.row(binding))?;
    }
    Ok(ground)
}

/// The tokens and the bindings that remain. A token that no remaining binding adds to stays within
/// its initial count, which rules out the bindings that need more, and so on.
fn survivors(net: &Net, found: &Found) -> (Vec<usize>, Vec<usize>) {
    let (tokens, bindings) = (found.tokens.len(), found.transitions.len());
    let arcs = |binding| {
        let (inputs, outputs) = (found.inputs.row(binding), found.outputs.row(binding));
        GroundArcs { inputs, outputs, ..GroundArcs::default() }
    };
    let is_port: Vec<_> = net.place_ids().map(|place| is_input_port(net, place)).collect();
    let mut sources: Vec<u32> =
        found.tokens.iter().map(|t| is_port[t.place.index()].into()).collect();
    for binding in 0..bindings {
        let arcs = arcs(binding);
        arcs.changes().filter(|change| change.1 > 0).for_each(|(t, _)| sources[t as usize] += 1);
    }
    let needing_more = Rows::grouped(tokens, || {
        (0..bindings).flat_map(|binding| {
            let inputs = found.inputs.row(binding).iter();
            let inputs = inputs.filter(|arc| arc.weight > found.tokens[arc.place as usize].initial);
            inputs.map(move |arc| (arc.place as usize, binding as u32))
        })
    });
    let mut alive = vec![true; bindings];
    let mut never_added: Vec<_> = (0..tokens).filter(|&token| sources[token] == 0).collect();
    while let Some(token) = never_added.pop() {
        for &binding in needing_more.row(token) {
            if !std::mem::take(&mut alive[binding as usize]) {
                continue;
            }
            for (token, _) in arcs(binding as usize).changes().filter(|change| change.1 > 0) {
                sources[token as usize] -= 1;
                never_added.extend((sources[token as usize] == 0).then_some(token as usize));
            }
        }
    }
    let tokens = (0..tokens).filter(|&token| sources[token] > 0 || found.tokens[token].initial > 0);
    (tokens.collect(), (0..bindings).filter(|&binding| alive[binding]).collect())
}
