//! Lets a net take from an answer the values that the implementation makes up, such as ids.
//!
//! No engine can list the values of such a variable. So it gets a hidden input place, on which the
//! parts of an answer are put. Before the answer, a copy of the transition without that variable
//! tells whether the call is offered.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::diagnostic::Source;
use crate::engine::{Engine, lazy_engine};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::{Bag, ColourSet};
use crate::net::{ArcKind, Label, Marking, Net, NetArc, Place, PlaceId, Transition, TransitionId};

pub(crate) struct MadeUp {
    /// Runs the net with the hidden places and the copies after its own places and transitions.
    pub engine: Arc<dyn Engine>,
    /// For each transition of the real net, the slots that are made up.
    pub(super) slots: Vec<Vec<usize>>,
    /// For each copy, its transition.
    copied: Vec<TransitionId>,
    first_hidden: usize,
}

/// The copy of a transition that is enabled wherever some answer might let the transition occur.
fn offer(transition: &Transition, slots: &[usize]) -> Transition {
    let mut copy = transition.clone();
    let unknown = [slots, copy.action.take().as_ref().map_or(&[], |it| it.outputs())].concat();
    unknown.iter().for_each(|&slot| copy.variables[slot].colours = ColourSet::unit());
    copy.guard = copy.guard.map(|guard| guard.without(&unknown));
    copy.arcs.retain(|arc| match &arc.label {
        _ if arc.kind == ArcKind::Output => false,
        Label::Term(term) => !term.variables().iter().any(|slot| unknown.contains(slot)),
        Label::Weight(_) => true,
    });
    copy.call.iter_mut().for_each(|call| call.result = None);
    Transition { delay: None, ..copy }
}

impl MadeUp {
    /// `None` if the net has no such variable.
    pub fn of(real: &Net, limits: &Limits) -> Result<Option<Self>> {
        let slots: Vec<_> = real.transitions.iter().map(Transition::made_up).collect();
        let copied: Vec<_> =
            real.transition_ids().filter(|id| !slots[id.index()].is_empty()).collect();
        if copied.is_empty() {
            return Ok(None);
        }
        let (mut net, first_hidden) = (real.clone(), real.places.len());
        for &id in &copied {
            let (transition, mut scope) = (real.transition(id), real.environment.scope());
            transition.variables.iter().for_each(|variable| _ = scope.slot(&variable.name));
            for variable in slots[id.index()].iter().map(|&slot| &transition.variables[slot]) {
                let text = Source::whole("result", crate::ml::quote(&variable.name)).all();
                let label = Label::Term(scope.inscription(&text, &variable.colours)?);
                let place = PlaceId(net.places.len() as u32);
                net.places.push(Place::new(
                    format!("result {}", place.0),
                    variable.colours.clone(),
                    Bag::new(),
                ));
                net.transitions[id.index()].arcs.push(NetArc {
                    place,
                    kind: ArcKind::Input,
                    label,
                });
            }
        }
        let hidden = net.place_ids().skip(first_hidden);
        let drains: Vec<_> = hidden
            .map(|place| NetArc { place, kind: ArcKind::Drain, label: Label::Weight(1) })
            .collect();
        net.transitions
            .iter_mut()
            .for_each(|transition| transition.arcs.extend_from_slice(&drains));
        net.transitions
            .extend(copied.iter().map(|&id| offer(real.transition(id), &slots[id.index()])));
        Ok(Some(Self { engine: lazy_engine(Arc::new(net), limits)?, slots, copied, first_hidden }))
    }

    /// The transition of which this is the copy, if it is one.
    pub(super) fn offered_by(&self, id: TransitionId) -> Option<TransitionId> {
        Some(self.copied[id.index().checked_sub(self.slots.len())?])
    }

    /// Puts on each hidden place all the parts of a result that it can hold.
    pub(super) fn supply(&self, marking: &mut Marking, result: &Json) {
        let mut parts = vec![result];
        for done in 0.. {
            match parts.get(done) {
                Some(Json::Array(items)) => parts.extend(items),
                Some(Json::Object(fields)) => parts.extend(fields.values()),
                Some(_) => {}
                None => break,
            }
        }
        for (bag, place) in
            marking.bags.iter_mut().zip(&self.engine.net().places).skip(self.first_hidden)
        {
            let values = parts.iter().filter_map(|part| place.colours.read_json(part));
            *bag = Bag::sum(values.map(|value| (value, 1))).unwrap_or_default();
        }
    }
}
