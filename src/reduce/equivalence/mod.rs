//! The user's equivalences on markings and bindings: one node for each class of markings.
//!
//! A packed marking is the number of its class. The search goes by levels, and a class is
//! represented by the least of its members in the level where it first appears, so the graph does
//! not depend on the schedule. An arc is a distinct (binding class, class) that leaves the
//! representative.

mod check;
mod classes;
mod file;
mod partition;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use self::classes::Classes;
use self::file::Rules;
use crate::diagnostic::Source;
use crate::engine::{
    BindingId, Cell, Engine, Equivalence, Expander, Fault, Packing, ReducedEngine, Reduction,
    Stepper, Successors, Word,
};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::Context;
use crate::net::{TokenBounds, TransitionId};

/// The engine of the quotient by the equivalences in `source`. `inner` may drop arcs, but must
/// keep markings as they are.
pub(super) fn reduce(
    inner: Arc<dyn Engine>,
    source: &Arc<Source>,
    limits: &Limits,
) -> Result<Arc<dyn Engine>> {
    let rules = Rules::parse(source, inner.net(), limits)?;
    let real = inner.unreduced().unwrap_or_else(|| inner.clone());
    let classes = Arc::new(Classes::new(real, rules, limits));
    if classes.rules.markings.is_some() {
        check::start_of_real_graph(&classes)?;
    }
    Ok(ReducedEngine::around(inner, classes))
}

impl Reduction for Classes {
    fn expander(self: Arc<Self>, inner: &Arc<dyn Engine>) -> Box<dyn Expander> {
        Box::new(ClassExpander {
            classes: self,
            stepper: Stepper::new(inner.clone()),
            context: Context::default(),
            cells: Vec::new(),
            bindings: HashMap::new(),
            arcs: HashSet::new(),
        })
    }

    fn equivalence(&self) -> Option<&dyn Equivalence> {
        Some(self)
    }
}

impl Equivalence for Classes {
    fn represent(&self, cells: &mut Vec<Cell>) -> Result<()> {
        let class = self.of_marking(cells, &mut Context::new())?;
        self.representative(class, cells);
        Ok(())
    }

    fn binding_class(&self, id: BindingId) -> Result<u32> {
        self.of_binding(id, &mut Context::new())
    }

    fn transition_class(&self, transition: TransitionId) -> TransitionId {
        transition
    }

    /// A class may hold markings with any tokens, so token bounds are not preserved.
    fn extend_bounds(&self, _: &mut TokenBounds) {}

    fn has_finite_classes(&self) -> bool {
        self.rules.markings.is_none()
    }

    fn packing(&self) -> Option<&dyn Packing> {
        Some(self)
    }

    fn needs_levels(&self) -> bool {
        true
    }

    fn end_level(&self) -> Result<()> {
        check::pairs(self, &Classes::end_level(self))
    }
}

impl Packing for Classes {
    fn width(&self) -> usize {
        1
    }

    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault> {
        packed[0] = self.meet(cells, &mut Context::new()).map_err(Fault::Model)?.into();
        Ok(())
    }

    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        self.representative(packed[0] as u32, cells);
    }
}

struct ClassExpander {
    classes: Arc<Classes>,
    stepper: Stepper,
    context: Context,
    cells: Vec<Cell>,
    /// The class of each binding met.
    bindings: HashMap<BindingId, u32>,
    /// The binding class and the target of each arc of the current marking.
    arcs: HashSet<(u32, u32)>,
}

impl ClassExpander {
    fn expand_one(&mut self, class: u32, out: &mut Successors) -> Result<()> {
        let Self { classes, stepper, context, cells, bindings, arcs } = self;
        classes.representative(class, cells);
        arcs.clear();
        for (position, id) in stepper.enabled(cells)?.to_vec().into_iter().enumerate() {
            classes.limits.check_time()?;
            let label = match bindings.get(&id) {
                Some(&label) => label,
                None => *bindings.entry(id).or_insert(classes.of_binding(id, context)?),
            };
            stepper.target(position, cells);
            let target = classes.meet(cells, context)?;
            if arcs.insert((label, target)) {
                out.push(id, &[target.into()]);
            }
        }
        out.end_marking();
        Ok(())
    }
}

impl Expander for ClassExpander {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        out.clear();
        markings
            .iter()
            .try_for_each(|&class| self.expand_one(class as u32, out).map_err(Fault::Model))
    }
}
