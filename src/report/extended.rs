//! What `explore` adds to the standard report when it is asked for all that CPN Tools reports.

use serde_json::Value;

use super::json::{self, Keys};
use super::words::printable;
use super::{Marking, Table};
use crate::net::Net;
use crate::results::{self, Fairness};

/// The rest of the state space report of CPN Tools.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExtendedReport {
    /// The arcs that lead from one strongly connected component to another.
    pub scc_arcs: u64,
    /// One for each place, in the order of the model.
    pub multiset_bounds: Vec<MultisetBounds>,
    /// The name of each transition, and its fairness. `None` if no firing sequence is infinite.
    pub fairness: Option<Vec<(String, Fairness)>>,
    /// The first dead markings, each after its breadth-first number.
    pub dead_markings: Vec<(u64, Marking)>,
    /// The first home markings, each after its breadth-first number.
    pub home_markings: Vec<(u64, Marking)>,
}

/// The fewest and the most tokens of each colour that a place ever holds, as CPN ML.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MultisetBounds {
    /// The name of the place.
    pub place: String,
    /// The tokens that it always has.
    pub lower: String,
    /// The least multiset that holds every marking of it.
    pub upper: String,
}

const NO_FAIRNESS: &str = "no infinite occurrence sequences";

impl ExtendedReport {
    pub(super) fn of(net: &Net, found: &results::ExtendedReport) -> Self {
        let bounds = net.place_ids().zip(&found.multiset_bounds).map(|(place, [lower, upper])| {
            MultisetBounds {
                place: net.place(place).name.to_string(),
                lower: net.show_tokens(place, lower),
                upper: net.show_tokens(place, upper),
            }
        });
        let names = net.transitions.iter().map(|transition| transition.name.to_string());
        let list =
            |all: &[(u64, _)]| all.iter().map(|(node, it)| (*node, Marking::of(net, it))).collect();
        Self {
            scc_arcs: found.scc_arcs,
            multiset_bounds: bounds.collect(),
            fairness: found.fairness.as_ref().map(|all| names.zip(all.iter().copied()).collect()),
            dead_markings: list(&found.dead_markings),
            home_markings: list(&found.home_markings),
        }
    }

    pub(super) fn keys(&self) -> Keys {
        let bounds = self.multiset_bounds.iter().map(|MultisetBounds { place, lower, upper }| {
            (place, Keys::default().value("lower", &**lower).value("upper", &**upper))
        });
        let fairness = self.fairness.as_ref().map_or(NO_FAIRNESS.into(), |all| {
            Value::from_iter(all.iter().map(|(transition, fairness)| (transition, fairness.name())))
        });
        let list = |all| {
            json::list(all, |(node, it): &(u64, Marking)| {
                Keys::default().figure("node", node).and(it.keys())
            })
        };
        Keys::default()
            .figure("scc_arcs", self.scc_arcs)
            .value("multiset_bounds", Value::from_iter(bounds))
            .value("fairness", fairness)
            .value("dead_marking_list", list(&self.dead_markings))
            .value("home_marking_list", list(&self.home_markings))
    }

    pub(super) fn text(&self) -> String {
        let mut bounds = Table::new(["place", "lower multiset bound", "upper multiset bound"]);
        self.multiset_bounds.iter().for_each(|it| bounds.row([&it.place, &it.lower, &it.upper]));
        let fairness = self.fairness.as_ref().map_or(format!("fairness: {NO_FAIRNESS}\n"), |all| {
            let mut table = Table::new(["transition", "fairness"]);
            all.iter().for_each(|(transition, fairness)| table.row([transition, fairness.name()]));
            table.to_string()
        });
        let mut text =
            format!("\narcs between components: {}\n\n{bounds}\n{fairness}", self.scc_arcs);
        for (kind, all) in [("dead", &self.dead_markings), ("home", &self.home_markings)] {
            text.extend((!all.is_empty()).then(|| format!("\n{kind} markings:\n")));
            text.extend(
                all.iter().map(|(node, it)| format!("  {node}: {}\n", printable(&it.to_string()))),
            );
        }
        text
    }
}
