//! The result of `explore`: the standard report.

use std::sync::Arc;

use num_bigint::BigUint;
use serde_json::Value;

use super::json::{self, Keys};
use super::words::{self, printable, some_of};
use super::{Digits, ExtendedReport, GraphSummary, Marking, Report, Row, Step, Table, Unseen};
use crate::count::Count;
use crate::diagnostic::Diagnostic;
use crate::limits::Stop;
use crate::results::{Check, EngineKind, StandardReport};
use crate::setting::{Sentence, Spelling};

/// A person is shown the bounds of this many places. The JSON has all.
const PLACES_SHOWN: usize = 40;

/// The size of an occurrence graph and its standard report. What is not proved, or was not asked
/// for, is `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exploration {
    /// The limit that left this result incomplete.
    pub stopped_by: Option<Stop>,
    /// Which graph this is.
    pub graph: GraphSummary,
    /// The reachable markings, or their classes under a reduction.
    pub markings: Count,
    /// One for each marking and binding that is enabled in it.
    pub arcs: Count,
    /// The strongly connected components.
    pub scc_count: Option<BigUint>,
    /// The markings in which nothing is enabled.
    pub dead_marking_count: Option<BigUint>,
    /// The markings that can be reached from every marking.
    pub home_marking_count: Option<BigUint>,
    /// `scc_count`, if it fits in 64 bits.
    pub sccs: Option<u64>,
    /// `dead_marking_count`, if it fits in 64 bits.
    pub dead_markings: Option<u64>,
    /// `home_marking_count`, if it fits in 64 bits.
    pub home_markings: Option<u64>,
    /// The most tokens of one colour in one place.
    pub max_tokens_in_place: Option<BigUint>,
    /// The most tokens in one marking.
    pub max_tokens_per_marking: Option<BigUint>,
    /// One for each place, in the order of the model.
    pub bounds: Option<Vec<PlaceBounds>>,
    /// The names of the transitions that can never occur.
    pub dead_transitions: Option<Vec<String>>,
    /// Present in place of `dead_transitions`, if the graph lacks some that may still occur.
    pub unseen: Option<Unseen>,
    /// The names of the transitions that can always occur again.
    pub live_transitions: Option<Vec<String>>,
    /// Up to three dead markings, each with a way to it.
    pub first_dead_markings: Vec<ReachedMarking>,
    /// The rest of the report of CPN Tools, if it was asked for.
    pub extended: Option<ExtendedReport>,
    /// Why something is left out.
    pub notes: Vec<String>,
    model: Arc<str>,
    has_final_marking: bool,
    /// How many transitions the net has.
    transitions: usize,
    /// The verdicts of the two checks, which an incomplete result may have too.
    can_deadlock: Option<bool>,
    proved_dead: Option<Vec<String>>,
}

/// The fewest and the most tokens that a place ever holds, of all colours together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlaceBounds {
    /// The name of the place.
    pub place: String,
    /// The fewest.
    pub min: BigUint,
    /// The most.
    pub max: BigUint,
}

/// A marking of the real net, and a firing sequence that leads to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReachedMarking {
    /// Its breadth-first number, if the graph was listed.
    pub node: Option<u64>,
    /// Its tokens.
    pub marking: Marking,
    /// The steps from the initial marking.
    pub steps: Vec<Step>,
    /// Whether the model declares it a final marking.
    pub is_final: bool,
}

/// A figure of the report that is known.
struct Figure<'a> {
    key: &'static str,
    label: &'static str,
    value: &'a BigUint,
}

super::result!(Exploration);
super::equal_by!(Exploration: stopped_by, markings, arcs, sccs, dead_markings, home_markings, dead_transitions, live_transitions);

impl Exploration {
    pub(crate) fn of(report: StandardReport) -> Self {
        let net = &*report.size.net;
        let graph = GraphSummary::of(&report.size);
        let small = |count: &Option<BigUint>| count.as_ref()?.try_into().ok();
        let names = |ids: &Option<Vec<_>>| ids.as_ref().map(|ids| words::names(net, ids));
        let bounds = report.bounds.as_ref();
        let of_places = bounds.map(|bounds| {
            let places = net.places.iter().zip(&bounds.places).map(|(place, tokens)| PlaceBounds {
                place: place.name.to_string(),
                min: tokens.least.into(),
                max: tokens.most.into(),
            });
            places.collect()
        });
        let dead = report.first_dead_markings.iter().map(|dead| ReachedMarking {
            node: dead.node,
            marking: Marking::of(net, &dead.marking),
            steps: Step::all_of(net, &dead.steps),
            is_final: net.is_final(&dead.marking),
        });
        Self {
            stopped_by: report.size.stopped_by(),
            markings: graph.markings.clone(),
            arcs: graph.arcs.clone(),
            graph,
            sccs: small(&report.sccs),
            dead_markings: small(&report.dead_markings),
            home_markings: small(&report.home_markings),
            max_tokens_in_place: bounds.map(|bounds| bounds.max_tokens_in_place.into()),
            max_tokens_per_marking: bounds.map(|bounds| bounds.max_tokens_per_marking.into()),
            bounds: of_places,
            dead_transitions: names(&report.dead_transitions),
            unseen: report.unseen.as_ref().map(|unseen| Unseen::of(net, unseen)),
            live_transitions: names(&report.live_transitions),
            first_dead_markings: dead.collect(),
            extended: report.extended.as_ref().map(|found| ExtendedReport::of(net, found)),
            model: Arc::clone(&net.file),
            has_final_marking: !net.final_markings.is_empty(),
            transitions: net.transitions.len(),
            can_deadlock: report.verdicts.can_deadlock,
            proved_dead: names(&report.verdicts.dead_transitions),
            scc_count: report.sccs,
            dead_marking_count: report.dead_markings,
            home_marking_count: report.home_markings,
            notes: report.notes,
        }
    }

    /// Whether every transition is live, if that is known.
    pub fn is_live(&self) -> Option<bool> {
        Some(self.live_transitions.as_ref()?.len() == self.transitions)
    }

    /// Whether the net has the fault that `check` looks for, if it was asked for and is decided.
    pub fn has(&self, check: Check) -> Option<bool> {
        match check {
            Check::Deadlock => self.can_deadlock,
            Check::DeadTransition => Some(!self.proved_dead.as_ref()?.is_empty()),
        }
    }

    /// Why the net does not pass `check`: it has the fault, or that is not decided.
    pub fn failure(&self, check: Check) -> Option<Diagnostic> {
        let message = match (check, self.has(check)) {
            (_, Some(false)) => return None,
            (Check::Deadlock, Some(true)) => "the net can deadlock".to_owned(),
            (Check::Deadlock, None) => "cannot tell whether the net can deadlock".to_owned(),
            (Check::DeadTransition, Some(true)) => {
                format!("dead transitions: {}", some_of(self.proved_dead.as_ref()?))
            }
            (Check::DeadTransition, None) => {
                "cannot tell whether every transition can occur".into()
            }
        };
        let failure = Diagnostic::error(message).located(&self.model);
        if check == Check::Deadlock && self.has_final_marking {
            let hint =
                "a final marking counts as a deadlock too; to check a workflow, verify it with {}";
            return Some(failure.advice(Sentence::new(hint, [("standard", "sound")])));
        }
        Some(failure)
    }

    /// The lines of the Model Checking Contest's StateSpace examination: one for each figure of the
    /// full graph that is exact.
    pub fn contest_lines(&self) -> String {
        let GraphSummary { engine, reductions, unreduced, .. } = &self.graph;
        let full = unreduced.as_ref().map(|full| [&full.markings, &full.arcs]);
        let size = full.or(reductions.names().is_empty().then_some([&self.markings, &self.arcs]));
        let tokens = [&self.max_tokens_in_place, &self.max_tokens_per_marking].map(Option::as_ref);
        let figures: Vec<_> = match size {
            Some([Count::Infinite, _]) => vec![Some("+inf".to_owned()); 4],
            _ => {
                let size = size.map_or([None; 2], |counts| counts.map(Count::exact));
                size.into_iter().chain(tokens).map(|known| known.map(BigUint::to_string)).collect()
            }
        };
        let technique = match engine {
            EngineKind::Symbolic => "DECISION_DIAGRAMS STRUCTURAL_REDUCTION",
            _ if reductions.symmetry => "EXPLICIT SYMMETRIES",
            _ => "EXPLICIT",
        };
        let names = ["STATES", "TRANSITIONS", "MAX_TOKEN_IN_PLACE", "MAX_TOKEN_PER_MARKING"];
        let line = |(name, figure): (&str, Option<String>)| {
            Some(format!(
                "STATE_SPACE {name} {} TECHNIQUES {technique} PARALLEL_PROCESSING\n",
                figure?
            ))
        };
        let lines: String = names.into_iter().zip(figures).filter_map(line).collect();
        if lines.is_empty() { "CANNOT_COMPUTE\n".to_owned() } else { lines }
    }

    fn figures(&self) -> impl Iterator<Item = Figure<'_>> {
        let figures = [
            ("sccs", "strongly connected components", &self.scc_count),
            ("dead_markings", "dead markings", &self.dead_marking_count),
            ("home_markings", "home markings", &self.home_marking_count),
            (
                "max_tokens_in_place",
                "most tokens of a colour in a place",
                &self.max_tokens_in_place,
            ),
            ("max_tokens_per_marking", "most tokens in a marking", &self.max_tokens_per_marking),
        ];
        let figures = figures.into_iter();
        figures
            .filter_map(|(key, label, value)| Some(Figure { key, label, value: value.as_ref()? }))
    }

    /// The lists of transitions that are known, each with its key.
    fn lists(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let lists = [
            ("dead_transitions", &self.dead_transitions),
            ("live_transitions", &self.live_transitions),
        ];
        lists.into_iter().filter_map(|(key, list)| Some((key, list.as_deref()?)))
    }

    fn bounds_text(&self) -> String {
        let bounds = self.bounds.as_deref().unwrap_or_default();
        let mut table = Table::new(["place", "fewest tokens", "most"]);
        for PlaceBounds { place, min, max } in bounds.iter().take(PLACES_SHOWN) {
            table.row([place.clone(), min.to_string(), max.to_string()]);
        }
        match bounds.len() {
            0 => String::new(),
            1..=PLACES_SHOWN => format!("\n{table}"),
            all => format!("\n{table}and {} more, which the JSON lists\n", all - PLACES_SHOWN),
        }
    }

    fn keys(&self) -> Keys {
        let keys = Keys::head(self.stopped_by).and(self.graph.keys());
        let keys = self.figures().fold(keys, |keys, figure| keys.figure(figure.key, figure.value));
        let keys = self.lists().fold(keys, |keys, (key, list)| keys.value(key, list));
        let bounds = self.bounds.as_ref().map(|bounds| {
            Value::from_iter(bounds.iter().map(|PlaceBounds { place, min, max }| {
                (place, Keys::default().figure("min", min).figure("max", max))
            }))
        });
        let dead = json::list(&self.first_dead_markings, |dead| {
            let keys = Keys::default().some_figure("node", dead.node).and(dead.marking.keys());
            keys.value("final", dead.is_final.then_some(true))
                .value("steps", Step::list(&dead.steps))
        });
        let faults = [("deadlock", Check::Deadlock), ("dead-transition", Check::DeadTransition)];
        let faults =
            Vec::from_iter(faults.into_iter().filter_map(|(key, it)| Some((key, self.has(it)?))));
        // Of a whole finite graph, the other keys and the exit code tell as much.
        let is_news = !faults.is_empty() && !matches!(self.markings, Count::Exact(_));
        keys.value("live", self.is_live())
            .value("faults", is_news.then(|| Value::from_iter(faults)))
            .value("bounds", bounds)
            .value("first_dead_markings", (!self.first_dead_markings.is_empty()).then_some(dead))
            .and(self.extended.as_ref().map(ExtendedReport::keys))
            .value("notes", (!self.notes.is_empty()).then_some(&self.notes[..]))
    }
}

impl Report for Exploration {
    fn text(&self, spelling: Spelling) -> String {
        let mut table = Table::default();
        self.figures().for_each(|figure| table.row([figure.label, &figure.value.to_string()]));
        for (key, list) in self.lists() {
            let is_all = !list.is_empty() && list.len() == self.transitions;
            table.row([key.replace('_', " "), if is_all { "all".into() } else { some_of(list) }]);
        }
        if let Some(unseen) = &self.unseen {
            table.row(["not seen, but may occur".into(), some_of(&unseen.transitions)]);
        }
        let mut text = self.graph.text(&self.model, self.stopped_by, spelling);
        if !table.rows().is_empty() {
            text += &format!("\n{table}{}", self.bounds_text());
        }
        // A check may have passed although the figure that would show it is missing.
        if self.has(Check::Deadlock) == Some(false) && self.dead_marking_count.is_none() {
            text += "The net cannot deadlock.\n";
        }
        if self.has(Check::DeadTransition) == Some(false) && self.dead_transitions.is_none() {
            text += "Every transition can occur.\n";
        }
        for ReachedMarking { node, marking, steps, is_final } in &self.first_dead_markings {
            let node = node.map(|node| format!(" {node}")).unwrap_or_default();
            let role = if *is_final { " (final)" } else { "" };
            text += &format!("\ndead marking{node}{role}: {}\n", printable(&marking.to_string()));
            text += &format!("  reached by: {}\n", printable(&Step::line(steps)));
        }
        text.extend(self.extended.as_ref().map(ExtendedReport::text));
        self.notes.iter().fold(text, |text, note| format!("{text}\nNote: {note}.\n"))
    }

    fn rows(&self, digits: Digits) -> Vec<Row> {
        let mut row = self.graph.row(&self.model, self.stopped_by, digits);
        row.extend(self.figures().map(|figure| (figure.key.into(), figure.value.to_string())));
        row.extend(self.lists().map(|(key, list)| (key.into(), list.len().to_string())));
        row.extend(self.is_live().map(|live| ("live".into(), live.to_string())));
        vec![row]
    }
}
