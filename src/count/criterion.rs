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
    /// Every walk of 1 to N arcs, from any reachable marking.
    ArcSequences,
    /// Every sequence of 1 to N transitions that can occur one after the other.
    TransitionSequences,
    /// Every call that can occur, with its arguments and its result.
    Calls,
    /// Every sequence of 1 to N of those, with any internal steps between them.
    CallSequences,
    /// Every tag of a transition that can occur.
    Tags,
}

impl Criterion {
    /// The criteria that are counted unless others are named, in the order of reports.
    pub const ALL: &'static [Self] = Self::KNOWN.split_at(8).0;

    /// Those, and then the ones that are counted only when they are named.
    pub const KNOWN: &'static [Self] = &[
        Self::Markings,
        Self::Transitions,
        Self::Bindings,
        Self::Arcs,
        Self::LoopFreePaths,
        Self::SimplePaths,
        Self::KMarkingPaths,
        Self::Paths,
        Self::ArcSequences,
        Self::TransitionSequences,
        Self::Calls,
        Self::CallSequences,
        Self::Tags,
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
            Self::ArcSequences => "all-arc-sequences",
            Self::TransitionSequences => "all-transition-sequences",
            Self::Calls => "all-calls",
            Self::CallSequences => "all-call-sequences",
            Self::Tags => "all-tags",
        }
    }

    /// Whether the requirements are paths, which takes the arcs of the graph to count.
    pub fn is_about_paths(self) -> bool {
        (Self::LoopFreePaths..=Self::Paths).contains(&self)
    }

    /// Whether it is counted only when it is named.
    pub(crate) fn is_by_name(self) -> bool {
        self > Self::Paths
    }

    pub(crate) fn is_about_calls(self) -> bool {
        matches!(self, Self::Calls | Self::CallSequences)
    }

    pub(crate) fn is_about_sequences(self) -> bool {
        matches!(self, Self::ArcSequences | Self::TransitionSequences | Self::CallSequences)
    }

    /// The most steps of one requirement that is no path.
    pub(crate) fn length(self, options: &super::PathOptions) -> u32 {
        if self.is_about_sequences() { options.length } else { 1 }
    }

    /// Those of `wanted` that are counted only by name, in order.
    pub(crate) fn named(wanted: &[Self]) -> impl Iterator<Item = Self> {
        Self::KNOWN.iter().copied().filter(|each| each.is_by_name() && wanted.contains(each))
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
        let found = Self::KNOWN.iter().find(|each| each.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::KNOWN.iter().map(|each| each.name()).collect();
            Error::input(format!("unknown criterion `{name}`"))
                .note(format!("the criteria are {}", names.join(", ")))
        })
    }
}
