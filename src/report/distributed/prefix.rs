//! The result of `unfold`.

use std::sync::Arc;

use crate::limits::Stop;
use crate::net::Net;
use crate::report::Report;
use crate::report::json::Keys;
use crate::report::words::{self, counted};
use crate::setting::Spelling;
use crate::unfold::Unfolding;

/// A complete finite prefix of a net's unfolding, or its start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prefix {
    /// The limit that left this prefix incomplete.
    pub stopped_by: Option<Stop>,
    /// The number of its events.
    pub events: usize,
    /// The number of its conditions.
    pub conditions: usize,
    /// The numbers of the events that are cut-offs, counted from 0.
    pub cutoffs: Vec<usize>,
    /// The names of the places on which a condition stands for the number of tokens.
    pub counted_places: Vec<String>,
    model: Arc<str>,
    /// The occurrence net, if it was asked for.
    pub(crate) net: Option<Arc<Net>>,
}

crate::report::result!(Prefix);

impl Prefix {
    pub(crate) fn of(net: &Net, unfolding: &Unfolding<'_>) -> Self {
        Self {
            stopped_by: unfolding.stopped,
            events: unfolding.events(),
            conditions: unfolding.conditions(),
            cutoffs: unfolding.cutoffs().collect(),
            counted_places: unfolding.counted(),
            model: Arc::clone(&net.file),
            net: None,
        }
    }

    fn keys(&self) -> Keys {
        Keys::head(self.stopped_by)
            .figure("events", self.events)
            .figure("conditions", self.conditions)
            .figure("cutoffs", self.cutoffs.len())
            .value("counted_places", &self.counted_places[..])
    }
}

impl Report for Prefix {
    fn text(&self, _: Spelling) -> String {
        let size = [
            counted(self.events, "event"),
            counted(self.conditions, "condition"),
            counted(self.cutoffs.len(), "cut-off"),
        ];
        let mut lines = vec![format!("{}: {}", self.model, size.join(", "))];
        if !self.counted_places.is_empty() {
            let places = counted(self.counted_places.len(), "place");
            lines.push(format!("On {places}, a condition stands for the number of tokens."));
        }
        words::lines(lines.into_iter().chain(words::incomplete(self.stopped_by)))
    }
}
