//! Which transitions of a P/T net are live, from a quotient in which they have been permuted.
//!
//! A terminal component of the quotient stands for several of the full graph, which the group
//! permutes. A transition is live if all of its orbit occurs in one of them. That one is walked
//! with a single marking per orbit: an arc into an orbit already seen shows an element that keeps
//! the component, and such elements generate enough to reach all of it.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};

use super::super::canon::{Canoniser, Subject};
use super::super::group::{Extender, Orbits, Point, Vertex, inverse};
use super::GroundAction;
use super::worker::Difference;
use crate::engine::{Cell, Engine, Stepper};
use crate::error::Result;
use crate::limits::Limits;
use crate::net::TransitionId;

impl GroundAction {
    /// Keeps the transitions that are live. Each has a member of its orbit in every terminal
    /// component of the quotient, and `terminals` has a marking of each such component.
    pub fn keep_live(
        &self,
        real: &Arc<dyn Engine>,
        terminals: impl Iterator<Item = Vec<Cell>>,
        live: &mut Vec<TransitionId>,
        limits: &Limits,
    ) -> Result<()> {
        if live.is_empty() || !self.net.net.is_plain() {
            return Ok(());
        }
        let rule = |transition| self.net.find_binding(transition, &[]).map(|at| self.rules[at]);
        let orbit = |rule: Vertex| self.group.leaders[rule as usize];
        let extender = Extender::new(&self.group.structure, &self.group.names);
        let stepper = Stepper::new(real.clone());
        let canoniser = Canoniser::new(limits);
        let mut walk = ComponentWalk { action: self, extender, stepper, canoniser, limits };
        for start in terminals {
            let wanted = live.iter().filter_map(|&transition| rule(transition)).collect();
            let missing: HashSet<_> = walk.missing(start, wanted)?.into_iter().map(orbit).collect();
            live.retain(|&each| rule(each).is_some_and(|rule| !missing.contains(&orbit(rule))));
        }
        Ok(())
    }
}

/// Walks one terminal component of the full graph, with one marking for each orbit.
struct ComponentWalk<'a> {
    action: &'a GroundAction,
    extender: Extender<'a>,
    stepper: Stepper,
    canoniser: Canoniser,
    limits: &'a Limits,
}

impl ComponentWalk<'_> {
    /// Those of the wanted rules that never occur after `start`.
    fn missing(&mut self, start: Vec<Cell>, mut wanted: Vec<Vertex>) -> Result<Vec<Vertex>> {
        let action = self.action;
        // `sets` has an item for each vertex and one more, `occurring`. A rule is known to occur
        // when it is in the set of that item.
        let occurring = action.group.leaders.len() as u32;
        let mut sets = Orbits::new(occurring as usize + 1);
        let mut seen = HashMap::new();
        let mut elements = HashSet::new();
        let Labelled { image, labelling, facts } = self.label(&start)?;
        seen.insert(image, inverse(&labelling));
        let mut queue = VecDeque::from([facts]);
        let mut cells = start;
        while let Some(facts) = queue.pop_front().filter(|_| !wanted.is_empty()) {
            self.limits.check()?;
            cells.clone_from(&action.initial);
            for (object, tokens) in facts {
                action
                    .places
                    .row(object as usize)
                    .iter()
                    .for_each(|&at| cells[at as usize] = tokens);
            }
            let source = cells.clone();
            let mut grew = false;
            for (position, binding) in
                self.stepper.enabled(&cells)?.to_vec().into_iter().enumerate()
            {
                grew |= sets.merge(occurring, action.rules[binding.index()]);
                self.stepper.target(position, &mut cells);
                if cells == source {
                    continue;
                }
                self.limits.check_time()?;
                let Labelled { image, labelling, facts } = self.label(&cells)?;
                let back = match seen.entry(image) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(inverse(&labelling));
                        queue.push_back(facts);
                        continue;
                    }
                };
                let element = (0..).zip(labelling.iter().map(|&at| back[at as usize]));
                let moved: Vec<_> = element.filter(|(point, image)| point != image).collect();
                if !elements.contains(&moved) {
                    for &(vertex, image) in self.extender.extend(&moved).into_iter().flatten() {
                        grew |= sets.merge(vertex, image);
                    }
                    elements.insert(moved);
                }
            }
            if grew {
                wanted.retain(|&rule| sets.leader(rule) != sets.leader(occurring));
            }
        }
        Ok(wanted)
    }

    fn label(&mut self, cells: &[Cell]) -> Result<Labelled> {
        let mut facts = Vec::new();
        self.action.differences(cells, &mut facts);
        let subject = Difference { action: self.action, cells, facts: &facts };
        let labelling = self.canoniser.labelling(&self.action.group, &subject)?;
        let image = subject.image(labelling);
        Ok(Labelled { image, labelling: labelling.to_vec(), facts })
    }
}

/// A marking and its canonical form, each as the objects that differ from the initial marking.
struct Labelled {
    facts: Vec<(Vertex, Cell)>,
    image: Vec<(Vertex, Cell)>,
    /// The element of the group that takes `facts` to `image`.
    labelling: Vec<Point>,
}
