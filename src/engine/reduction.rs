//! What a reduction supplies, and the one wrapper that makes an engine of it.

use std::sync::Arc;

use super::{BindingId, Cell, Engine, Expander, Packing, Semantics};
use crate::error::Result;
use crate::net::{TokenBounds, TransitionId};

/// Makes the graph of an inner engine smaller, with the same cells and binding ids.
pub(crate) trait Reduction: Send + Sync {
    /// Gives the arcs of the reduced graph. `inner` is the wrapped engine as last widened.
    fn expander(self: Arc<Self>, inner: &Arc<dyn Engine>) -> Box<dyn Expander>;

    /// `None` if the reduction only drops arcs, so that each node is one real marking.
    fn equivalence(&self) -> Option<&dyn Equivalence>;
}

/// Which markings, bindings and transitions a reduction treats as the same. No method has a
/// default, since none would be right for every equivalence.
pub(crate) trait Equivalence {
    /// Replaces a real marking by the one that stands for its class.
    fn represent(&self, cells: &mut Vec<Cell>) -> Result<()>;

    /// A number that is the same for two bindings just when they are one requirement.
    fn binding_class(&self, id: BindingId) -> Result<u32>;

    /// The least transition that is the same requirement as this one.
    fn transition_class(&self, transition: TransitionId) -> TransitionId;

    /// Extends token bounds over the representatives to all members of their classes. It is only
    /// called for a reduction that claims to preserve token bounds.
    fn extend_bounds(&self, bounds: &mut TokenBounds);

    /// Whether every class is finite, so that an unbounded net has infinitely many classes.
    fn has_finite_classes(&self) -> bool;

    /// How classes are stored. `None` stores representatives as the inner engine packs them.
    fn packing(&self) -> Option<&dyn Packing>;

    /// Whether representatives are chosen level by level. The search then finishes each
    /// breadth-first level, and calls [`end_level`](Self::end_level), before it starts the next.
    fn needs_levels(&self) -> bool;

    fn end_level(&self) -> Result<()>;
}

/// An engine under one reduction.
pub(crate) struct ReducedEngine {
    inner: Arc<dyn Engine>,
    reduction: Arc<dyn Reduction>,
}

impl ReducedEngine {
    /// `inner` may drop arcs, but must not have an [`Equivalence`].
    pub fn around(inner: Arc<dyn Engine>, reduction: Arc<dyn Reduction>) -> Arc<dyn Engine> {
        assert!(inner.equivalence().is_none(), "an equivalence is the outermost reduction");
        Arc::new(Self { inner, reduction })
    }

    /// The engine under all the reductions.
    pub(super) fn real(&self) -> Arc<dyn Engine> {
        self.inner.unreduced().unwrap_or_else(|| Arc::clone(&self.inner))
    }

    pub(super) fn equivalence(&self) -> Option<&dyn Equivalence> {
        self.reduction.equivalence()
    }
}

impl Engine for ReducedEngine {
    fn semantics(&self) -> &dyn Semantics {
        self.inner.semantics()
    }

    fn packing(&self) -> &dyn Packing {
        self.equivalence().and_then(Equivalence::packing).unwrap_or_else(|| self.inner.packing())
    }

    fn expander(&self) -> Box<dyn Expander> {
        Arc::clone(&self.reduction).expander(&self.inner)
    }

    fn widened(&self) -> Result<Arc<dyn Engine>> {
        Ok(Self::around(self.inner.widened()?, Arc::clone(&self.reduction)))
    }

    fn with_field_widths(&self, bits: &[u32]) -> Option<Arc<dyn Engine>> {
        Some(Self::around(self.inner.with_field_widths(bits)?, Arc::clone(&self.reduction)))
    }

    fn as_reduced(&self) -> Option<&ReducedEngine> {
        Some(self)
    }
}
