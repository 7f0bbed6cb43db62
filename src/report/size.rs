//! The head of a result: what was explored, how large it is, and how the search ended.

use num_bigint::BigUint;
use serde_json::json;

use super::json::{self, Object, put};
use super::{orbits, printable};
use crate::net::{Net, TimeMode, TransitionId};
use crate::results::{Ending, GraphSize, UnseenTransitions};

/// A list of names for a person is cut after this many.
const NAMES_SHOWN: usize = 12;

/// `size.markings` or `size.arcs`, with words that say if it is not exact.
pub(crate) fn figure(size: &GraphSize, found: &BigUint) -> String {
    match size.ending {
        Ending::Complete => found.to_string(),
        Ending::Unbounded(_) => "infinite".to_owned(),
        Ending::Stopped(_) => format!("at least {found}"),
    }
}

pub(crate) fn json(model: &str, size: &GraphSize) -> Object {
    let (mut object, net) = (json::head(model, size.stopped_by()), &size.net);
    put(&mut object, "reductions", size.reductions.names());
    if let Some(mode) = net.time_mode() {
        put(&mut object, "time", mode.name());
        net.time.horizon.iter().for_each(|time| put(&mut object, "horizon", time.to_string()));
    }
    if let Ending::Unbounded(witness) = &size.ending {
        put(&mut object, "markings", "infinite");
        put(&mut object, "arcs", "infinite");
        let (prefix, pump) = (json::steps(net, &witness.prefix), json::steps(net, &witness.pump));
        put(&mut object, "witness", json!({"prefix": prefix, "pump": pump}));
    } else {
        put(&mut object, "markings", size.markings.to_string());
        put(&mut object, "arcs", size.arcs.to_string());
    }
    orbits::json(size, &mut object);
    object
}

/// The lines with which a result for a person starts.
pub(crate) fn text(model: &str, size: &GraphSize) -> String {
    let head = match size.ending {
        Ending::Unbounded(_) => "infinitely many markings".to_owned(),
        _ => {
            let counted = |found, noun| {
                format!("{} {noun}{}", figure(size, found), plural(found.try_into().unwrap_or(0)))
            };
            format!("{}, {}", counted(&size.markings, "marking"), counted(&size.arcs, "arc"))
        }
    };
    let mut lines = vec![format!("{model}: {head}")];
    let reductions = size.reductions.names();
    let preserved = size.preserved();
    match size.ending {
        // The pump is one of the real net, and stubborn sets might have ignored it.
        Ending::Unbounded(_) if !preserved.interleavings => {
            lines.push("The figures are of the full graph.".into())
        }
        _ if reductions.is_empty() => {}
        _ => {
            let names = reductions.join(", ");
            lines.push(format!("The figures are of the graph reduced by: {names}."));
            let promise = preserved.promise;
            lines.extend(promise.map(|kept| format!("It drops interleavings, and keeps {kept}.")));
        }
    }
    lines.extend(time(&size.net));
    lines.extend(orbits::lines(size));
    if let Ending::Unbounded(witness) = &size.ending {
        lines.push("The net is unbounded: each round of the pump adds tokens.".to_owned());
        lines.push(format!("  prefix: {}", size.net.show_steps(&witness.prefix)));
        lines.push(format!("  pump:   {}", size.net.show_steps(&witness.pump)));
    }
    if let Some(stop) = size.stopped_by() {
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
pub(super) fn unseen(
    net: &Net,
    UnseenTransitions { transitions, reason }: &UnseenTransitions,
) -> String {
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
