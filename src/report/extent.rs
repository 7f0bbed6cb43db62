//! The head of a result: what was explored, how large it is, and how the search ended.

use serde_json::json;

use super::json::{self, Object, put};
use super::{orbits, printable};
use crate::explore::{Ending, Extent, Unproved};
use crate::net::{Net, TimeMode, TransitionId};

/// A list of names for a person is cut after this many.
const NAMES_SHOWN: usize = 12;

/// One of the extent's figures, with words that say what it is.
pub(crate) fn figure(extent: &Extent, found: u64) -> String {
    match extent.ending {
        Ending::Complete => found.to_string(),
        Ending::Unbounded(_) => "infinite".to_owned(),
        Ending::Stopped(_) => format!("at least {found}"),
    }
}

pub(crate) fn json(model: &str, extent: &Extent) -> Object {
    let (mut object, net) = (json::head(model, extent.stopped_by()), &extent.net);
    put(&mut object, "reductions", extent.reductions.names());
    if let Some(mode) = net.time_mode() {
        put(&mut object, "time", mode.name());
        net.time.horizon.iter().for_each(|time| put(&mut object, "horizon", time.to_string()));
    }
    if let Ending::Unbounded(witness) = &extent.ending {
        put(&mut object, "markings", "infinite");
        put(&mut object, "arcs", "infinite");
        let (prefix, pump) = (json::steps(net, &witness.prefix), json::steps(net, &witness.pump));
        put(&mut object, "witness", json!({"prefix": prefix, "pump": pump}));
    } else {
        put(&mut object, "markings", extent.markings.to_string());
        put(&mut object, "arcs", extent.arcs.to_string());
    }
    orbits::json(extent, &mut object);
    object
}

/// The lines with which a result for a person starts.
pub(crate) fn text(model: &str, extent: &Extent) -> String {
    let size = match extent.ending {
        Ending::Unbounded(_) => "infinitely many markings".to_owned(),
        _ => {
            let counted =
                |found, noun| format!("{} {noun}{}", figure(extent, found), plural(found));
            format!("{}, {}", counted(extent.markings, "marking"), counted(extent.arcs, "arc"))
        }
    };
    let mut lines = vec![format!("{model}: {size}")];
    let reductions = extent.reductions.names();
    match (extent.reductions.stubborn, &extent.ending) {
        // The pump is one of the real net, and stubborn sets might have ignored it.
        (Some(_), Ending::Unbounded(_)) => lines.push("The figures are of the full graph.".into()),
        _ if reductions.is_empty() => {}
        (stubborn, _) => {
            let names = reductions.join(", ");
            lines.push(format!("The figures are of the graph reduced by: {names}."));
            let promise = stubborn.map(|keeps| keeps.promise());
            lines.extend(promise.map(|kept| format!("It drops interleavings, and keeps {kept}.")));
        }
    }
    lines.extend(time(&extent.net));
    lines.extend(orbits::lines(extent));
    if let Ending::Unbounded(witness) = &extent.ending {
        lines.push("The net is unbounded: each round of the pump adds tokens.".to_owned());
        lines.push(format!("  prefix: {}", extent.net.show_steps(&witness.prefix)));
        lines.push(format!("  pump:   {}", extent.net.show_steps(&witness.pump)));
    }
    if let Some(stop) = extent.stopped_by() {
        lines.push(format!("INCOMPLETE: stopped by {stop}."));
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

/// Which graph of a timed net this is.
fn time(net: &Net) -> Option<String> {
    let mode = net.time_mode()?;
    let meaning = match (mode, net.time.horizon) {
        (TimeMode::Relative, _) => "stamps count from the current time".to_owned(),
        (TimeMode::Ignore, _) => "the net runs as if it had no delays".to_owned(),
        (TimeMode::Exact, None) => "markings hold the clock".to_owned(),
        (TimeMode::Exact, Some(horizon)) => {
            format!("markings hold the clock, and those with no step by time {horizon} are dead")
        }
    };
    Some(format!("With --time {mode}: {meaning}."))
}

pub(crate) fn plural(count: u64) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// The line that names the transitions which are neither counted nor infeasible.
pub(super) fn unproved(net: &Net, Unproved { transitions, reason }: &Unproved) -> String {
    format!("Not seen, but they may occur, since {reason}: {}.", names(net, transitions))
}

/// The first few names, and how many more there are.
pub(crate) fn names(net: &Net, transitions: &[TransitionId]) -> String {
    let shown = transitions.iter().take(NAMES_SHOWN).map(|&t| &*net.transition(t).name);
    let shown = shown.collect::<Vec<_>>().join(", ");
    match transitions.len() {
        0 => "none".to_owned(),
        1..=NAMES_SHOWN => shown,
        all => format!("{shown} and {} more", all - NAMES_SHOWN),
    }
}
