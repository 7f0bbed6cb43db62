//! The standard report of `explore`.

use serde_json::{Value, json};

use super::json::{self, Object, put};
use super::{Report, Table, printable, size};
use crate::net::{Extremes, Place, TransitionId};
use crate::results::{DeadMarking, Ending, GraphSize, StandardReport};

/// A person is shown the bounds of this many places. The JSON has all.
const PLACES_SHOWN: usize = 40;

impl StandardReport {
    /// The JSON key, the label and the value of each figure that is self.
    fn figures(&self) -> Vec<(&'static str, &'static str, String)> {
        let bounds = self.bounds.as_ref();
        let figures = [
            ("sccs", "strongly connected components", self.sccs.clone()),
            ("dead_markings", "dead markings", self.dead_markings.clone()),
            ("home_markings", "home markings", self.home_markings.clone()),
            (
                "max_tokens_in_place",
                "most tokens of a colour in a place",
                bounds.map(|b| b.max_tokens_in_place.into()),
            ),
            (
                "max_tokens_per_marking",
                "most tokens in a marking",
                bounds.map(|b| b.max_tokens_per_marking.into()),
            ),
        ];
        figures
            .into_iter()
            .filter_map(|(key, label, value)| Some((key, label, value?.to_string())))
            .collect()
    }

    fn lists(&self) -> impl Iterator<Item = (&'static str, &[TransitionId])> {
        let lists = [
            ("dead_transitions", &self.dead_transitions),
            ("live_transitions", &self.live_transitions),
        ];
        lists.into_iter().filter_map(|(key, list)| Some((key, list.as_deref()?)))
    }

    fn place_bounds(&self) -> impl Iterator<Item = (&Place, &Extremes)> {
        self.size.net.places.iter().zip(self.bounds.iter().flat_map(|bounds| &bounds.places))
    }

    fn bounds_text(&self) -> String {
        let mut table = Table::new(["place", "fewest tokens", "most"]);
        for (place, Extremes { least, most }) in self.place_bounds().take(PLACES_SHOWN) {
            table.row([place.name.to_string(), least.to_string(), most.to_string()]);
        }
        match self.place_bounds().count() {
            0 => String::new(),
            1..=PLACES_SHOWN => format!("\n{table}"),
            all => format!("\n{table}and {} more, which --json lists\n", all - PLACES_SHOWN),
        }
    }

    /// The lines of the Model Checking Contest's StateSpace examination.
    pub fn contest_lines(&self) -> String {
        let bounds = self.bounds.as_ref();
        let figures = match (&self.size.ending, bounds) {
            (Ending::Unbounded(_), _) => ["+inf"; 4].map(String::from),
            (Ending::Complete, Some(bounds)) => [
                self.size.markings.to_string(),
                self.size.arcs.to_string(),
                bounds.max_tokens_in_place.to_string(),
                bounds.max_tokens_per_marking.to_string(),
            ],
            _ => return "CANNOT_COMPUTE\n".to_owned(),
        };
        let names = ["STATES", "TRANSITIONS", "MAX_TOKEN_IN_PLACE", "MAX_TOKEN_PER_MARKING"];
        let line = |(name, figure)| {
            format!("STATE_SPACE {name} {figure} TECHNIQUES EXPLICIT PARALLEL_PROCESSING\n")
        };
        names.into_iter().zip(figures).map(line).collect()
    }
}

impl Report for StandardReport {
    fn size(&self) -> &GraphSize {
        &self.size
    }

    fn text(&self, model: &str) -> String {
        let (net, mut table) = (&self.size.net, Table::default());
        self.figures().into_iter().for_each(|(_, label, value)| table.row([label, &value]));
        for (key, list) in self.lists() {
            let all = !list.is_empty() && list.len() == net.transitions.len();
            table.row([
                key.replace('_', " "),
                if all { "all".into() } else { size::names(net, list) },
            ]);
        }
        if let Some(unseen) = &self.unseen {
            table.row(["not seen, but may occur".into(), size::names(net, &unseen.transitions)]);
        }
        let mut text = size::text(model, &self.size);
        if !table.rows().is_empty() {
            text += &format!("\n{table}{}", self.bounds_text());
        }
        for DeadMarking { node, marking, steps } in &self.first_dead_markings {
            let number = node.map(|node| format!(" {node}")).unwrap_or_default();
            text += &format!("\ndead marking{number}: {}\n", printable(&net.show_marking(marking)));
            text += &format!("  reached by: {}\n", printable(&net.show_steps(steps)));
        }
        self.notes.iter().fold(text, |text, note| format!("{text}\nNote: {note}.\n"))
    }

    fn json(&self, object: &mut Object) {
        let net = &self.size.net;
        self.figures().into_iter().for_each(|(key, _, value)| put(object, key, value));
        self.lists().for_each(|(key, list)| put(object, key, json::names(net, list)));
        if let Some(live) = self.is_live() {
            put(object, "live", live);
        }
        if self.bounds.is_some() {
            let bounds = self.place_bounds().map(|(place, Extremes { least, most })| {
                (&*place.name, json!({"min": least.to_string(), "max": most.to_string()}))
            });
            put(object, "bounds", bounds.collect::<Value>());
        }
        if !self.first_dead_markings.is_empty() {
            let ends =
                self.first_dead_markings.iter().map(|DeadMarking { node, marking, steps }| {
                    let mut end = node.map_or(json!({}), |node| json!({"node": node.to_string()}));
                    json::put_marking(&mut end, net, marking);
                    end["steps"] = json::steps(net, steps);
                    end
                });
            put(object, "first_dead_markings", ends.collect::<Value>());
        }
        if !self.notes.is_empty() {
            put(object, "notes", self.notes.clone());
        }
    }

    fn row(&self, _every_digit: bool) -> Vec<(&'static str, String)> {
        let figures = self.figures().into_iter().map(|(key, _, value)| (key, value));
        let lists = self.lists().map(|(key, list)| (key, list.len().to_string()));
        figures.chain(lists).chain(self.is_live().map(|live| ("live", live.to_string()))).collect()
    }
}
