//! The parts of a result that symmetry adds: the group's order and the size of the full graph.

use num_bigint::BigUint;
use serde_json::json;

use super::json::{Object, put};
use crate::count::Count;
use crate::results::{Ending, GraphSize};

fn shown(figure: &BigUint, every_digit: bool) -> String {
    if every_digit { figure.to_string() } else { Count::Exact(figure.clone()).to_string() }
}

pub(super) fn json(size: &GraphSize, object: &mut Object) {
    let Some(orbits) = &size.symmetry else { return };
    put(object, "group_order", orbits.group_order.to_string());
    if !orbits.is_whole_group {
        put(object, "subgroup", true);
    }
    if let Some(full) = &orbits.unreduced {
        let [markings, arcs, dead] =
            [&full.markings, &full.arcs, &full.dead_markings].map(|n| shown(n, true));
        put(
            object,
            "unreduced",
            json!({"markings": markings, "arcs": arcs, "dead_markings": dead}),
        );
    } else if matches!(size.ending, Ending::Unbounded(_)) && size.preserved().full_size {
        put(object, "unreduced", json!({"markings": "infinite", "arcs": "infinite"}));
    }
}

pub(super) fn lines(size: &GraphSize) -> Vec<String> {
    let Some(orbits) = &size.symmetry else { return Vec::new() };
    let mut lines = vec![match shown(&orbits.group_order, false).as_str() {
        "1" => "No symmetry was found.".to_owned(),
        order => format!("The group of symmetries has order {order}."),
    }];
    if !orbits.is_whole_group {
        lines.push("The net is too large to be searched for every kind of symmetry.".to_owned());
    }
    lines.extend(orbits.unreduced.iter().map(|full| {
        let [markings, dead, arcs] =
            [&full.markings, &full.dead_markings, &full.arcs].map(|n| shown(n, false));
        format!("Unreduced: markings {markings}, arcs {arcs}, dead markings {dead}.")
    }));
    lines
}

/// The cells for a batch's table, each with its heading.
pub(crate) fn row(size: &GraphSize, every_digit: bool) -> Vec<(&'static str, String)> {
    let Some(orbits) = &size.symmetry else { return Vec::new() };
    let full = orbits.unreduced.iter();
    let full = full
        .flat_map(|full| [("unreduced_markings", &full.markings), ("unreduced_arcs", &full.arcs)]);
    let figures = std::iter::once(("group_order", &orbits.group_order)).chain(full);
    figures.map(|(heading, figure)| (heading, shown(figure, every_digit))).collect()
}
