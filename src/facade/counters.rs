//! Warns of the counters that make a GraphWalker model infinite.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::diagnostic::Diagnostic;
use crate::engine::lazy_engine;
use crate::explore::{Record, explore};
use crate::formats::BOUND;
use crate::limits::{Limits, Stop};
use crate::net::Net;
use crate::results::Ending;
use crate::setting::Sentence;

/// How many markings are explored: hundredths of a second.
const MARKINGS: u64 = 20_000;

/// The warning, if a short search does not end, and counters take more values in it than the
/// model's own numbers explain. A search that fails will fail again for the command that needs it.
pub(super) fn warning(net: &Arc<Net>, limits: &Limits) -> Option<Diagnostic> {
    let model = net.walker.as_ref().filter(|model| !model.counters.is_empty())?;
    if net.values.iter().any(|(name, _)| name == BOUND) {
        return None;
    }
    let limits = Limits {
        max_markings: Some(MARKINGS),
        spill: None,
        cluster: None,
        meter: Arc::default(),
        ..limits.clone()
    };
    let space = explore(lazy_engine(Arc::clone(net), &limits).ok()?, Record::Size, &limits).ok()?;
    if !matches!(space.ending, Ending::Stopped(Stop::MaxMarkings)) {
        return None;
    }
    let mut values = HashMap::<String, HashSet<_>>::new();
    for binding in space.tally.occurred.iter().map(|id| space.engine.binding(id)) {
        for (name, value) in net.assignments(&binding) {
            values.entry_ref(name).or_default().insert(value);
        }
    }
    let endless = model.counters.iter().filter(|counter| {
        // A counter that a guard limits goes from 0 to one past the limit, and may be unset.
        values.get(&*counter.variable).is_some_and(|values| values.len() as u64 > counter.limit + 3)
    });
    let message = match &endless.map(|it| format!("`{}`", it.place)).collect::<Vec<_>>()[..] {
        [] => return None,
        [name] => format!("the counter {name} seems to have no limit"),
        names => format!("the counters {} seem to have no limit", names.join(", ")),
    };
    let advice = Sentence::new("`{}` lets no counter pass 3", [("values", "bound=3")]);
    Some(
        Diagnostic::warning(message + ", so the graph is infinite")
            .located(&net.file)
            .advice(advice),
    )
}
