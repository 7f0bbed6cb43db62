//! The result of `check`.

use std::sync::Arc;

use super::json::Keys;
use super::words::{self, counted};
use super::{Digits, Report, Row};
use crate::diagnostic::Diagnostic;
use crate::limits::Stop;
use crate::net::Net;
use crate::setting::Spelling;

/// The JSON lists this many, since finding the line of a warning takes a pass over the file.
const WARNINGS_LISTED: usize = 200;

/// A model that has no errors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The number of its places.
    pub places: usize,
    /// The number of its transitions.
    pub transitions: usize,
    /// Those of reading it, and then what may go wrong in a run.
    pub warnings: Vec<Diagnostic>,
    model: Arc<str>,
    stopped_by: Option<Stop>,
}

super::result!(Checked);

impl Checked {
    /// The columns of its row.
    pub const HEADINGS: &[&str] = &["model", "status", "places", "transitions", "warnings"];

    pub(crate) fn of(net: &Net, warnings: Vec<Diagnostic>) -> Self {
        Self {
            places: net.places.len(),
            transitions: net.transitions.len(),
            warnings: [net.warnings.clone(), warnings].concat(),
            model: Arc::clone(&net.file),
            stopped_by: None,
        }
    }

    fn keys(&self) -> Keys {
        let (listed, rest) = self.warnings.split_at(self.warnings.len().min(WARNINGS_LISTED));
        let mut warnings: Vec<_> = listed.iter().map(ToString::to_string).collect();
        warnings.extend((!rest.is_empty()).then(|| format!("and {} more", rest.len())));
        Keys::head(self.stopped_by)
            .figure("places", self.places)
            .figure("transitions", self.transitions)
            .value("warnings", warnings)
    }
}

impl Report for Checked {
    fn text(&self, _: Spelling) -> String {
        words::lines([format!(
            "{}: ok, {}, {}, {}",
            self.model,
            counted(self.places, "place"),
            counted(self.transitions, "transition"),
            counted(self.warnings.len(), "warning"),
        )])
    }

    fn rows(&self, _: Digits) -> Vec<Row> {
        let counts = [self.places, self.transitions, self.warnings.len()].map(|n| n.to_string());
        let cells = [self.model.to_string(), "ok".into()].into_iter().chain(counts);
        vec![Self::HEADINGS.iter().map(ToString::to_string).zip(cells).collect()]
    }
}
