//! What a reduced graph still tells of the real net.

use super::{Reductions, Stubborn};

/// The facts of the real net that can be read off a reduced graph. Results and reports ask this
/// value, never which reductions are on. Every reduction preserves the dead markings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Preserved {
    /// Every binding that can occur labels some arc, so a transition with no arc is dead.
    pub occurrences: bool,
    /// Every firing sequence is a path. Then distances and liveness are those of the real net,
    /// and a net that can be pumped has an infinite graph.
    pub interleavings: bool,
    pub token_bounds: bool,
    /// The strongly connected components and the home markings are worth reporting.
    pub components: bool,
    /// The size of the full graph follows from the reduced one.
    pub full_size: bool,
    /// What the graph keeps although it drops interleavings, as the end of "It keeps …".
    pub promise: Option<&'static str>,
    /// The note on what the standard report leaves out.
    pub omissions: Option<&'static str>,
}

impl Preserved {
    const EVERYTHING: Self = Self {
        occurrences: true,
        interleavings: true,
        token_bounds: true,
        components: true,
        full_size: true,
        promise: None,
        omissions: None,
    };

    /// Where a new reduction starts from: what it does not claim is left out of the results.
    const DEAD_MARKINGS: Self = Self {
        occurrences: false,
        interleavings: false,
        token_bounds: false,
        components: false,
        full_size: false,
        promise: None,
        omissions: None,
    };

    const BY_SYMMETRY: Self = Self::EVERYTHING;

    const BY_EQUIVALENCE: Self = Self {
        occurrences: true,
        interleavings: true,
        omissions: Some(
            "an equivalence does not preserve components, home markings or bounds, so they are \
             left out; dead markings are counted by class",
        ),
        ..Self::DEAD_MARKINGS
    };

    const BY_STUBBORN_SETS: Self = Self {
        occurrences: true,
        promise: Some("every dead marking and every binding that can occur"),
        omissions: Some(
            "stubborn sets do not preserve components, home markings, bounds or liveness, so what \
             is not proved is left out",
        ),
        ..Self::DEAD_MARKINGS
    };

    const BY_STUBBORN_SETS_FOR_DEADLOCKS: Self = Self {
        promise: Some("every dead marking, but perhaps not every binding that can occur"),
        omissions: Some(
            "these stubborn sets preserve only the dead markings, so what is not proved is left out",
        ),
        ..Self::DEAD_MARKINGS
    };

    /// What both preserve. Where both have a text, that of `self` is kept.
    fn and(self, other: Self) -> Self {
        Self {
            occurrences: self.occurrences && other.occurrences,
            interleavings: self.interleavings && other.interleavings,
            token_bounds: self.token_bounds && other.token_bounds,
            components: self.components && other.components,
            full_size: self.full_size && other.full_size,
            promise: self.promise.or(other.promise),
            omissions: self.omissions.or(other.omissions),
        }
    }
}

impl Reductions {
    /// What these reductions preserve together.
    pub(crate) fn preserved(&self) -> Preserved {
        let stubborn = self.stubborn.map(|keeps| match keeps {
            Stubborn::Occurrences => Preserved::BY_STUBBORN_SETS,
            Stubborn::Deadlocks => Preserved::BY_STUBBORN_SETS_FOR_DEADLOCKS,
        });
        let equivalence = self.equivalence.as_ref().map(|_| Preserved::BY_EQUIVALENCE);
        let symmetry = self.symmetry.then_some(Preserved::BY_SYMMETRY);
        // The one that loses most comes first, so its note covers what the others lose.
        let each = [stubborn, equivalence, symmetry].into_iter().flatten();
        each.fold(Preserved::EVERYTHING, Preserved::and)
    }
}
