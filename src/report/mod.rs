//! The results that the library gives, and their forms: text, JSON, rows, pages, pictures, exports.
//!
//! A result is plain data in the model's own words. Its file has the type, `of` to make it from
//! what the back end found, `keys` for its JSON, and its [`Report`]. Nothing here prints.

pub(crate) mod adapter;
mod checked;
mod comparison;
mod counts;
mod coverage;
pub(crate) mod distributed;
mod exploration;
mod extended;
mod generation;
pub(crate) mod graph;
pub(crate) mod json;
mod mutation;
mod page;
pub(crate) mod picture;
mod requirement;
mod step;
pub(crate) mod suite;
mod summary;
mod table;
mod tested;
mod verdicts;
mod verification;
mod walker;
pub(crate) mod words;

use std::fmt::Display;

use serde::Serialize;

pub use self::adapter::{AdapterKind, Operation};
pub use self::checked::Checked;
pub use self::comparison::{Comparison, Trial, TrialOutcome};
pub use self::counts::{Counts, CriterionCount};
pub use self::coverage::{Coverage, CriterionCoverage, Unfinished, VisibleCoverage};
pub use self::distributed::{Derivation, DerivedTest, DerivedTester, Prefix, Uncovered};
pub use self::exploration::{Exploration, PlaceBounds, ReachedMarking};
pub use self::extended::{ExtendedReport, MultisetBounds};
pub use self::generation::{Generated, LeftOut, Reached, Sample, Simulation};
pub use self::mutation::{MutantClass, MutantOutcome, MutationScores, SuiteScore};
pub use self::page::Page;
pub use self::picture::GraphView;
pub use self::requirement::Requirement;
pub use self::step::{Marking, ModelTime, Step, Tokens};
pub use self::summary::{FullGraph, GraphSummary, Pump, Unseen};
pub use self::table::{Digits, Row, Table};
pub use self::tested::TestReport;
pub use self::verdicts::RunReport;
pub use self::verification::{Answer, Trace, Verification, Verified};
pub(crate) use self::words::printable;
use crate::error::Error;
use crate::limits::Stop;
use crate::setting::Spelling;

/// The result of a command, in each form that the program prints.
///
/// It displays as text for a person, and serialises to the object of [`json`](Self::json) less
/// `model`. Only this crate implements it.
///
/// ```
/// use occurra::{Digits, Model, Options, Report, Table};
///
/// let report = Model::load("datasets/database.cpnl")?.explore(&Options::default())?;
/// assert!(report.to_string().starts_with("datasets/database.cpnl: 28 markings, 42 arcs"));
/// assert_eq!(serde_json::to_value(&report)?["markings"], "28");
/// let table = Table::of_rows(&[], &report.rows(Digits::All));
/// assert!(table.csv().starts_with("model,status,markings,arcs,"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Report: Serialize + Display + sealed::Sealed {
    /// Text for a person, in which any option that it names is written by `spelling`.
    fn text(&self, spelling: Spelling) -> String;

    /// The limit that left it incomplete.
    fn stopped_by(&self) -> Option<Stop> {
        self.common(sealed::Private).stopped_by
    }

    /// The line that `--json` prints, without its line end.
    fn json(&self) -> String {
        json::line(self.common(sealed::Private).model, self)
    }

    /// Its rows in a [`Table`] of many models. Each starts with the column `model`.
    fn rows(&self, _digits: Digits) -> Vec<Row> {
        vec![first_cells(self.common(sealed::Private).model, words::status(self.stopped_by()))]
    }

    /// Its part of an HTML page. It has pictures if [`Options::pictures`](crate::Options) was set.
    fn page(&self) -> Page {
        let mut page = Page::titled(self.common(sealed::Private).model);
        page.preformatted(&self.to_string());
        page
    }
}

mod sealed {
    /// No other crate can name this, so none can call or implement [`Sealed`].
    pub struct Private;

    /// The two fields that every result has.
    pub struct Common<'a> {
        pub model: &'a str,
        pub stopped_by: Option<crate::limits::Stop>,
    }

    pub trait Sealed {
        fn common(&self, _: Private) -> Common<'_>;
    }
}

/// Gives a result that has `model`, `stopped_by` and `keys()` what [`Report`] builds on.
macro_rules! result {
    ($result:ty) => {
        $crate::report::json::serialize_by_keys!($result);

        impl $crate::report::sealed::Sealed for $result {
            fn common(
                &self,
                _: $crate::report::sealed::Private,
            ) -> $crate::report::sealed::Common<'_> {
                $crate::report::sealed::Common { model: &self.model, stopped_by: self.stopped_by }
            }
        }

        impl std::fmt::Display for $result {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&$crate::report::Report::text(self, ToString::to_string))
            }
        }
    };
}
use result;

/// Compares results by these fields alone, so that two files of one net give equal results.
macro_rules! equal_by {
    ($result:ty: $($field:ident),+) => {
        #[doc = concat!("Compares only", $(" `", stringify!($field), "`",)+ ".")]
        impl PartialEq for $result {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&+
            }
        }
    };
}
use equal_by;

fn first_cells(model: &str, status: String) -> Row {
    vec![("model".into(), model.into()), ("status".into(), status)]
}

impl Error {
    /// The line that `--json` prints in place of a result of `model`.
    pub fn json(&self, model: &str) -> String {
        json::line(model, self)
    }

    /// The row that stands in for those of `model` in a [`Table`].
    pub fn row(&self, model: &str) -> Row {
        first_cells(
            model,
            self.stopped_by().map_or("error".into(), |stop| words::status(Some(stop))),
        )
    }

    /// The part of a page that stands in for that of `model`.
    pub fn page(&self, model: &str) -> Page {
        let mut page = Page::titled(model);
        page.text(&self.to_string());
        page
    }

    fn keys(&self) -> json::Keys {
        match self.stopped_by() {
            Some(stop) => json::Keys::head(Some(stop)),
            None => json::Keys::format().value("error", self.to_string()),
        }
    }
}

json::serialize_by_keys!(Error);
