//! The classes of markings and bindings, and the representative of each class of markings.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crossbeam::queue::SegQueue;

use super::super::delta::Delta;
use super::file::{Rule, Rules};
use super::partition::{Frame, Key, Partition, lock};
use crate::engine::{BindingId, Cell, Engine};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::{Bag, Context, Value};
use crate::net::{GroundNet, Marking};

/// In how many levels of the search a class has a member compared with its representative.
const CHECKS: u8 = 3;

/// A marking that can be compared in an order that does not depend on the schedule. Token counts
/// have such an order and ids of multisets do not, so for the lazy engine `marking` is filled in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    marking: Option<Marking>,
    delta: Delta,
}

#[derive(Default)]
struct Class {
    representative: OnceLock<Delta>,
    /// The least and the greatest member met in this level.
    met: Mutex<Option<Box<[Member; 2]>>>,
    /// The comparisons so far, up to [`CHECKS`].
    checks: AtomicU8,
}

pub(super) struct Classes {
    pub real: Arc<dyn Engine>,
    pub initial: Vec<Cell>,
    pub limits: Limits,
    pub rules: Rules,
    markings: Partition<Class>,
    bindings: Partition<()>,
    /// The classes with members met in this level.
    met: SegQueue<u32>,
}

impl Classes {
    pub fn new(real: Arc<dyn Engine>, rules: Rules, limits: &Limits) -> Self {
        let markings = Partition::new(limits);
        let bindings = Partition::new(limits);
        let initial = real.initial();
        let limits = limits.clone();
        Self { real, initial, limits, rules, markings, bindings, met: SegQueue::new() }
    }

    /// The most times that a relation is applied to place a new key.
    pub fn comparisons(&self) -> usize {
        let pairwise = self.rules.markings.as_ref().is_some_and(|rule| rule.relation.is_some());
        if pairwise { self.markings.classes.count() } else { 0 }
    }

    pub fn show(&self, cells: &[Cell]) -> String {
        self.real.net().show_marking(&self.real.marking(cells))
    }

    pub fn of_marking(&self, cells: &[Cell], context: &mut Context) -> Result<u32> {
        let Some(rule) = &self.rules.markings else {
            let frame = Frame::Marking(Delta::between(&self.initial, cells));
            return self.markings.class(Key { frame, values: Vec::new() }, None, context);
        };
        (self.key(rule, cells, context))
            .and_then(|key| self.markings.class(key, rule.relation.as_ref(), context))
            .map_err(|error| error.note(format!("in the marking {}", self.show(cells))))
    }

    fn key(&self, rule: &Rule, cells: &[Cell], context: &mut Context) -> Result<Key> {
        let mut evaluate = |tokens: &dyn Fn(usize) -> Value| {
            let slots: Vec<_> = rule.slots.iter().map(|&place| tokens(place)).collect();
            rule.key.eval(&slots, context)
        };
        if let Some(ground) = self.real.ground() {
            let value = evaluate(&|place| bag(ground, place, cells).to_value())?;
            return Ok(Key { frame: Frame::Untimed, values: vec![Some(value)] });
        }
        let marking = self.real.marking(cells);
        let mut values = vec![Some(evaluate(&|place| marking.bags[place].to_value())?)];
        let Some(timing) = &marking.timing else {
            return Ok(Key { frame: Frame::Untimed, values });
        };
        let mut totals = BTreeMap::<_, u128>::new();
        for (at, (place, tokens)) in self.real.net().places.iter().zip(&timing.tokens).enumerate() {
            for token in tokens.iter().filter(|_| place.colours.is_timed()) {
                *totals.entry((token.stamp, at)).or_default() += u128::from(token.count);
            }
        }
        let is_stamp = |stamp| totals.range((stamp, 0)..=(stamp, usize::MAX)).next().is_some();
        let stages = marking.stages().into_iter().filter(|stage| is_stamp(stage.0));
        // A stage is no reachable marking, so a key may well fail on it.
        values.extend(stages.map(|(_, bags)| evaluate(&|place| bags[place].to_value()).ok()));
        let totals = totals.into_iter().collect();
        Ok(Key { frame: Frame::Timed(timing.clock, totals), values })
    }

    pub fn of_binding(&self, id: BindingId, context: &mut Context) -> Result<u32> {
        let binding = self.real.binding(id);
        let Some(rule) = &self.rules.bindings[binding.transition.index()] else {
            let key = Key { frame: Frame::Binding(binding), values: Vec::new() };
            return self.bindings.class(key, None, context);
        };
        let slots: Vec<_> = rule.slots.iter().map(|&slot| binding.values[slot].clone()).collect();
        let mut class = || {
            let values = vec![Some(rule.key.eval(&slots, context)?)];
            let key = Key { frame: Frame::Transition(binding.transition), values };
            self.bindings.class(key, rule.relation.as_ref(), context)
        };
        let shown = || self.real.net().show_binding(&binding);
        class().map_err(|error| error.note(format!("in the binding {}", shown())))
    }

    pub fn member(&self, delta: Delta, cells: &[Cell]) -> Member {
        Member { marking: self.real.ground().is_none().then(|| self.real.marking(cells)), delta }
    }

    /// The class of a marking that the search has met, and which may come to represent it.
    pub fn meet(&self, cells: &[Cell], context: &mut Context) -> Result<u32> {
        let id = self.of_marking(cells, context)?;
        let class = &self.markings.classes[id as usize];
        if class.checks.load(Ordering::Relaxed) == CHECKS {
            return Ok(id);
        }
        let delta = Delta::between(&self.initial, cells);
        if class.representative.get() != Some(&delta) {
            let member = self.member(delta, cells);
            let mut met = lock(&class.met);
            match met.as_deref_mut() {
                Some([least, _]) if member < *least => *least = member,
                Some([_, greatest]) if member > *greatest => *greatest = member,
                Some(_) => {}
                None => {
                    *met = Some(Box::new([member.clone(), member]));
                    self.met.push(id);
                }
            }
        }
        Ok(id)
    }

    /// Gives each new class its least member as representative. Returns the pairs to check: a
    /// representative, and another member of its class.
    pub fn end_level(&self) -> Vec<(&Delta, Delta)> {
        let settle = |id: u32| {
            let class = &self.markings.classes[id as usize];
            let [least, greatest] = *lock(&class.met).take()?;
            let representative = class.representative.get_or_init(|| least.delta);
            (*representative != greatest.delta).then(|| {
                class.checks.fetch_add(1, Ordering::Relaxed);
                (representative, greatest.delta)
            })
        };
        std::iter::from_fn(|| self.met.pop()).filter_map(settle).collect()
    }

    /// Replaces `cells` with the representative of a class or, until it has one, with its least
    /// member. Leaves them alone if no member has been met.
    pub fn representative(&self, id: u32, cells: &mut Vec<Cell>) {
        let class = &self.markings.classes[id as usize];
        if let Some(delta) = class.representative.get() {
            delta.restore(&self.initial, cells);
        } else if let Some(met) = &*lock(&class.met) {
            met[0].delta.restore(&self.initial, cells);
        }
    }
}

/// One place's tokens, which cost far less to list than the whole marking.
fn bag(ground: &GroundNet, place: usize, cells: &[Cell]) -> Bag {
    let start = |place| ground.places.partition_point(|each| each.place.index() < place);
    let marked = (start(place)..start(place + 1)).filter(|&at| cells[at] > 0);
    Bag::sum(marked.map(|at| (ground.places[at].colour.clone(), cells[at]))).unwrap_or_default()
}
