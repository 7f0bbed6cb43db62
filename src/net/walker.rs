//! What a net that was read from a GraphWalker model remembers of it, for that tool's paths.

/// A vertex or an edge, as GraphWalker and AltWalker name it in a path.
#[derive(Clone, Debug, Default)]
pub(crate) struct WalkerElement {
    pub model: String,
    pub id: String,
    /// Empty for one that calls no test code.
    pub name: String,
}

#[derive(Clone, Debug)]
pub(crate) struct WalkerVertex {
    pub element: WalkerElement,
    /// The first vertex with its shared state, or itself.
    pub state: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct WalkerEdge {
    pub element: WalkerElement,
    pub source: Option<usize>,
    pub target: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WalkerStart {
    Vertex(usize),
    Edge(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct WalkerModel {
    pub vertices: Vec<WalkerVertex>,
    /// One for each transition.
    pub edges: Vec<WalkerEdge>,
    pub start: WalkerStart,
    pub counters: Vec<WalkerCounter>,
}

/// A variable that is computed by arithmetic.
#[derive(Clone, Debug)]
pub(crate) struct WalkerCounter {
    /// Its name in bindings.
    pub variable: String,
    pub place: String,
    /// The most that a guard may be meant to allow: the greatest number in any script, or 0 if no
    /// guard reads it.
    pub limit: u64,
}
