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
use crate::engine::{BindingId, Cell, Engine, Expander, Fault, Stepper, Successors, Word};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::Context;
use crate::net::{Binding, GroundNet, Marking, Net};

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
        check::probe(&classes)?;
    }
    Ok(Arc::new(ClassEngine { classes, inner }))
}

#[derive(Clone)]
struct ClassEngine {
    classes: Arc<Classes>,
    inner: Arc<dyn Engine>,
}

impl Engine for ClassEngine {
    fn net(&self) -> &Arc<Net> {
        self.inner.net()
    }

    fn ground(&self) -> Option<&Arc<GroundNet>> {
        self.inner.ground()
    }

    fn width(&self) -> usize {
        1
    }

    fn initial(&self) -> Vec<Cell> {
        self.classes.initial.clone()
    }

    fn expander(&self) -> Box<dyn Expander> {
        let (classes, stepper) = (self.classes.clone(), Stepper::new(self.inner.clone()));
        let (context, cells, bindings, arcs) = Default::default();
        Box::new(Firing { classes, stepper, context, cells, bindings, arcs })
    }

    fn unpack(&self, packed: &[Word], cells: &mut Vec<Cell>) {
        self.classes.representative(packed[0] as u32, cells);
    }

    fn pack(&self, cells: &[Cell], packed: &mut [Word]) -> Result<(), Fault> {
        let class = self.classes.meet(cells, &mut Context::new());
        packed[0] = class.map_err(Fault::Model)?.into();
        Ok(())
    }

    fn widened(&self) -> Result<Arc<dyn Engine>> {
        Ok(Arc::new(self.clone()))
    }

    fn marking(&self, cells: &[Cell]) -> Marking {
        self.inner.marking(cells)
    }

    fn binding(&self, id: BindingId) -> Binding {
        self.inner.binding(id)
    }

    fn unreduced(&self) -> Option<Arc<dyn Engine>> {
        Some(self.classes.real.clone())
    }

    fn represent(&self, cells: &mut Vec<Cell>) -> Result<()> {
        let class = self.classes.of_marking(cells, &mut Context::new())?;
        self.classes.representative(class, cells);
        Ok(())
    }

    fn binding_class(&self, id: BindingId) -> Result<u32> {
        self.classes.of_binding(id, &mut Context::new())
    }

    fn pumping_proves_infinity(&self) -> bool {
        self.classes.rules.markings.is_none() && self.inner.pumping_proves_infinity()
    }

    fn by_levels(&self) -> bool {
        true
    }

    fn end_level(&self) -> Result<()> {
        check::pairs(&self.classes, &self.classes.end_level())
    }
}

struct Firing {
    classes: Arc<Classes>,
    stepper: Stepper,
    context: Context,
    cells: Vec<Cell>,
    /// The class of each binding met.
    bindings: HashMap<BindingId, u32>,
    /// The binding class and the target of each arc of the current marking.
    arcs: HashSet<(u32, u32)>,
}

impl Firing {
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

impl Expander for Firing {
    fn expand(&mut self, markings: &[Word], out: &mut Successors) -> Result<(), Fault> {
        out.clear();
        markings
            .iter()
            .try_for_each(|&class| self.expand_one(class as u32, out).map_err(Fault::Model))
    }
}
