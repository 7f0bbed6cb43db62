//! The choices of how a suite is written.

/// How a suite is written. The default is JSON Lines with no expected markings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SuiteOutput {
    /// The format of the file.
    pub format: SuiteFormat,
    /// Writes the marking that is expected after each step.
    pub oracles: Option<Oracles>,
}

/// The format of a suite that is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SuiteFormat {
    /// JSON Lines, a test on each line.
    #[default]
    Jsonl,
    /// An XES event log.
    Xes,
    /// The lines that GraphWalker prints for an offline walk.
    Graphwalker,
    /// The steps that AltWalker reads.
    Altwalker,
}

/// Which places a step's expected marking names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oracles {
    /// Every place.
    All,
    /// The places that the step changes.
    Changes,
}
