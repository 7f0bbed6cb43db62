//! One requirement, as `requirements` and `cover` list it.

use std::fmt;

use super::json::{Keys, serialize_by_keys};
use super::{Step, printable};
use crate::count::Criterion;
use crate::net::Net;
use crate::suite;

/// One thing that a suite must cover. It serialises as a line of a suite that covers it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirement {
    /// The criterion that sets it.
    pub criterion: Criterion,
    /// In the model's own words. A path goes by the numbers of its markings, as in `m0 m1`.
    pub name: String,
    /// For a path, the numbers of its markings.
    pub path: Vec<u64>,
    /// A shortest test that covers it. For what is no path, it is empty unless it was asked for.
    pub steps: Vec<Step>,
}

impl Requirement {
    pub(crate) fn of(net: &Net, criterion: Criterion, listed: &suite::Requirement) -> Self {
        Self {
            criterion,
            name: listed.text.clone(),
            path: listed.path.iter().map(|&node| node.into()).collect(),
            steps: Step::timed(net, &listed.way),
        }
    }

    pub(super) fn keys(&self) -> Keys {
        Keys::default()
            .value("name", &*self.name)
            .value("criterion", self.criterion.name())
            .value("steps", Step::list(&self.steps))
    }

    /// The line that gives the way to it, unless it is a path and so shows its steps itself.
    pub(super) fn way_line(&self) -> Option<String> {
        let way = || format!("way: {}", printable(&Step::line(&self.steps)));
        self.path.is_empty().then(way)
    }
}

/// One line. A path shows each step between its markings, as in `m0 [SM {s = d(1)}> m1`.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.path.split_first() else {
            return f.write_str(&printable(&self.name));
        };
        write!(f, "m{first}")?;
        let mut steps = self.steps.iter().zip(rest);
        steps.try_for_each(|(step, node)| write!(f, " [{}> m{node}", printable(&step.to_string())))
    }
}

serialize_by_keys!(Requirement);
