//! The coverage criteria and their names.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// A coverage criterion: a rule that says what a suite must cover.
///
/// A path is a sequence of markings from the initial one, so parallel arcs make one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Criterion {
    /// Every reachable marking.
    Markings,
    /// Every transition that can occur.
    Transitions,
    /// Every binding that can occur.
    Bindings,
    /// Every arc of the occurrence graph.
    Arcs,
    /// Every path whose markings all differ.
    LoopFreePaths,
    /// Every loop-free path, and every one that then closes on the initial marking.
    SimplePaths,
    /// Every path that holds each marking at most k times.
    KMarkingPaths,
    /// Every path.
    Paths,
}

impl Criterion {
    /// Every criterion, in the order of reports.
    pub const ALL: &'static [Self] = &[
        Self::Markings,
        Self::Transitions,
        Self::Bindings,
        Self::Arcs,
        Self::LoopFreePaths,
        Self::SimplePaths,
        Self::KMarkingPaths,
        Self::Paths,
    ];

    /// The name on the command line and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Markings => "all-markings",
            Self::Transitions => "all-transitions",
            Self::Bindings => "all-bindings",
            Self::Arcs => "all-arcs",
            Self::LoopFreePaths => "all-loop-free-paths",
            Self::SimplePaths => "all-simple-paths",
            Self::KMarkingPaths => "all-paths-k-markings",
            Self::Paths => "all-paths",
        }
    }

    /// Whether the requirements are paths, which takes the arcs of the graph to count.
    pub fn is_about_paths(self) -> bool {
        self >= Self::LoopFreePaths
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Criterion {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|each| each.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|each| each.name()).collect();
            Error::input(format!("unknown criterion `{name}`"))
                .note(format!("the criteria are {}", names.join(", ")))
        })
    }
}
