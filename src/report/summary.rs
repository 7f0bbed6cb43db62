//! The head of a result: which graph was explored, and how large it is.

use num_bigint::BigUint;

use super::json::Keys;
use super::words::{self, counted};
use super::{CriterionCount, Digits, ModelTime, Row, Step};
use crate::count::Count;
use crate::limits::Stop;
use crate::net::{Net, TimeMode};
use crate::reduce::Reductions;
use crate::results::{Ending, EngineKind, GraphSize, UnseenTransitions};
use crate::setting::Spelling;

/// Which occurrence graph a result speaks of, and its size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GraphSummary {
    /// The engine that answered: explicit or symbolic.
    pub engine: EngineKind,
    /// The reductions under which it was built.
    pub reductions: Reductions,
    /// Which graph of a timed net it is. `None` if no place is timed.
    pub time: Option<TimeMode>,
    /// The model time after which no step was taken.
    pub horizon: Option<ModelTime>,
    /// The reachable markings, or their classes under a reduction.
    pub markings: Count,
    /// One for each marking and binding that is enabled in it.
    pub arcs: Count,
    /// The proof that the net is unbounded, if it is.
    pub witness: Option<Pump>,
    /// Under symmetry, the number of symmetries that were found.
    pub group_order: Option<BigUint>,
    /// Whether the net may have more symmetries than were found.
    pub subgroup: bool,
    /// The full graph, where symmetry is the only reduction.
    pub unreduced: Option<FullGraph>,
}

/// After `prefix`, `pump` can be repeated for ever, and adds tokens each time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pump {
    /// The steps from the initial marking.
    pub prefix: Vec<Step>,
    /// The steps that can be repeated.
    pub pump: Vec<Step>,
}

/// The figures of a full graph, worked out from its quotient by symmetry.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FullGraph {
    /// The reachable markings.
    pub markings: Count,
    /// One for each marking and binding that is enabled in it.
    pub arcs: Count,
    /// The markings in which nothing is enabled, if the graph is finite.
    pub dead_markings: Option<BigUint>,
    /// The requirements of each criterion, in the result of a count.
    pub criteria: Option<Vec<CriterionCount>>,
}

/// Transitions that a graph lacks, and that may occur all the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unseen {
    /// Their names.
    pub transitions: Vec<String>,
    /// Why the graph may lack them, as the end of "They may occur, since …".
    pub reason: &'static str,
}

impl Unseen {
    pub(super) fn of(net: &Net, unseen: &UnseenTransitions) -> Self {
        Self { transitions: words::names(net, &unseen.transitions), reason: unseen.reason }
    }

    pub(super) fn line(&self) -> String {
        let names = words::some_of(&self.transitions);
        format!("Not seen, but they may occur, since {}: {names}.", self.reason)
    }
}

impl GraphSummary {
    pub(crate) fn of(size: &GraphSize) -> Self {
        let net = &size.net;
        let witness = match &size.ending {
            Ending::Unbounded(witness) => Some(Pump {
                prefix: Step::all_of(net, &witness.prefix),
                pump: Step::all_of(net, &witness.pump),
            }),
            _ => None,
        };
        let symmetry = size.symmetry.as_ref();
        let finite = symmetry.and_then(|found| found.unreduced.as_ref()).map(|full| FullGraph {
            markings: Count::Exact(full.markings.clone()),
            arcs: Count::Exact(full.arcs.clone()),
            dead_markings: Some(full.dead_markings.clone()),
            criteria: None,
        });
        let is_infinite = symmetry.is_some() && witness.is_some() && size.preserved().full_size;
        let infinite = is_infinite.then_some(FullGraph {
            markings: Count::Infinite,
            arcs: Count::Infinite,
            dead_markings: None,
            criteria: None,
        });
        Self {
            engine: size.engine,
            reductions: size.reductions.clone(),
            time: net.time_mode(),
            horizon: net.time_mode().and(net.time.horizon).map(ModelTime),
            markings: size.count(&size.markings),
            arcs: size.count(&size.arcs),
            witness,
            group_order: symmetry.map(|found| found.group_order.clone()),
            subgroup: symmetry.is_some_and(|found| !found.is_whole_group),
            unreduced: finite.or(infinite),
        }
    }

    pub(super) fn keys(&self) -> Keys {
        let witness = self.witness.as_ref().map(|Pump { prefix, pump }| {
            Keys::default().value("prefix", Step::list(prefix)).value("pump", Step::list(pump))
        });
        let unreduced = self.unreduced.as_ref().map(|full| {
            size_keys(&full.markings, &full.arcs)
                .some_figure("dead_markings", full.dead_markings.as_ref())
                .value("criteria", full.criteria.as_deref().map(CriterionCount::map))
        });
        Keys::default()
            .value("engine", self.engine.name())
            .value("reductions", self.reductions.names())
            .value("time", self.time.map(TimeMode::name))
            .some_figure("horizon", self.horizon)
            .and(size_keys(&self.markings, &self.arcs))
            .value("witness", witness)
            .some_figure("group_order", self.group_order.as_ref())
            .value("subgroup", self.subgroup.then_some(true))
            .value("unreduced", unreduced)
    }

    /// The lines with which a result for a person starts.
    pub(super) fn text(&self, model: &str, stopped_by: Option<Stop>, spelling: Spelling) -> String {
        let figure = |count: &Count, noun| match count {
            Count::Exact(count) => counted(count, noun),
            Count::AtLeast(count) => format!("at least {}", counted(count, noun)),
            other => format!("{other} {noun}s"),
        };
        let mut lines = vec![match self.witness {
            Some(_) => format!("{model}: infinitely many markings"),
            None => {
                format!(
                    "{model}: {}, {}",
                    figure(&self.markings, "marking"),
                    figure(&self.arcs, "arc")
                )
            }
        }];
        let reductions = self.reductions.names().join(", ");
        let preserved = self.reductions.preserved();
        if self.witness.is_some() && !preserved.interleavings {
            // The pump is one of the real net, and stubborn sets might have ignored it.
            lines.push("The figures are of the full graph.".into());
        } else if !reductions.is_empty() {
            lines.push(format!("The figures are of the graph reduced by: {reductions}."));
            let promise = preserved.promise;
            lines.extend(promise.map(|kept| format!("It drops interleavings, and keeps {kept}.")));
        }
        lines.extend(self.time_line(spelling));
        lines.extend(self.symmetry_lines());
        if let Some(Pump { prefix, pump }) = &self.witness {
            lines.push("The net is unbounded: each round of the pump adds tokens.".to_owned());
            lines.push(format!("  prefix: {}", Step::line(prefix)));
            lines.push(format!("  pump:   {}", Step::line(pump)));
        }
        lines.extend(words::incomplete(stopped_by));
        words::lines(lines)
    }

    fn time_line(&self, spelling: Spelling) -> Option<String> {
        let mode = self.time?;
        let meaning = match (mode, self.horizon) {
            (TimeMode::Relative, _) => "stamps count from the current time".to_owned(),
            (TimeMode::Ignore, _) => "the net runs as if it had no delays".to_owned(),
            (TimeMode::Exact, None) => "markings hold the clock".to_owned(),
            (TimeMode::Exact, Some(horizon)) => {
                format!(
                    "markings hold the clock, and those with no step by time {horizon} are dead"
                )
            }
        };
        Some(format!("With {}: {meaning}.", spelling(&("time", mode.name()).into())))
    }

    fn symmetry_lines(&self) -> Vec<String> {
        let Some(order) = &self.group_order else { return Vec::new() };
        let mut lines = vec![match *order == BigUint::from(1_u8) {
            true => "No symmetry was found.".to_owned(),
            false => format!("The group of symmetries has order {}.", Count::Exact(order.clone())),
        }];
        if self.subgroup {
            lines.push("The net is too large to be searched for every kind of symmetry.".into());
        }
        if let Some(FullGraph { markings, arcs, dead_markings: Some(dead), .. }) = &self.unreduced {
            let dead = Count::Exact(dead.clone());
            lines.push(format!(
                "Unreduced: markings {markings}, arcs {arcs}, dead markings {dead}."
            ));
        }
        lines
    }

    /// The cells with which a model's row starts.
    pub(super) fn row(&self, model: &str, stopped_by: Option<Stop>, digits: Digits) -> Row {
        let mut row = super::first_cells(model, words::status(stopped_by));
        let mut add = |heading: &str, cell| row.push((heading.to_owned(), cell));
        add("markings", Digits::All.show(&self.markings));
        add("arcs", Digits::All.show(&self.arcs));
        if let Some(order) = &self.group_order {
            add("group_order", digits.show(&Count::Exact(order.clone())));
        }
        if let Some(full) = self.unreduced.as_ref().filter(|_| self.witness.is_none()) {
            add("unreduced_markings", digits.show(&full.markings));
            add("unreduced_arcs", digits.show(&full.arcs));
        }
        row
    }
}

/// A figure that is only a lower bound has no mark here, since the result is not `complete`.
fn size_keys(markings: &Count, arcs: &Count) -> Keys {
    let figure = |count: &Count| match count {
        Count::AtLeast(found) => found.to_string(),
        other => Digits::All.show(other),
    };
    Keys::default().value("markings", figure(markings)).value("arcs", figure(arcs))
}
