//! What a permutation of colours must keep to be a symmetry, if the bindings are not listed.
//!
//! Code that never names a colour or a function of its set can only move the colours about and
//! compare them, so it commutes with every permutation. Any other expression is evaluated for all
//! values of its variables, and its table must be kept. Where there are too many of those, the
//! colours that the expression may single out stay fixed, unless the whole graph is small enough to
//! be its table.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::super::atoms::{ColourGraph, Link};
use super::super::group::{Numbering, Role, Vertex};
use super::tokens;
use crate::engine::{BindingId, Cell, Engine, Stepper};
use crate::error::{ErrorKind, Result};
use crate::limits::Limits;
use crate::ml::{ColourSet, Context, Effects, Kind, NamedConstants, Stamp, Value};
use crate::net::{Binding, Label, Marking, Net, PlaceId, Transition};

/// The most values of one colour set, or of the variables of one expression, that are listed.
const MOST_VALUES: u128 = 100_000;
/// The most arcs, and the most edges for their markings, of a graph that serves as its own table.
const MOST_ARCS: usize = 30_000;
const MOST_EDGES: usize = 2_000_000;

pub(super) fn draw(engine: &Arc<dyn Engine>, limits: &Limits) -> Result<ColourGraph> {
    let mut by_code = Constraints::new(engine, limits);
    for transition in &engine.net().transitions {
        by_code.transition(transition)?;
    }
    by_code.subsets()?;
    let stored = engine.net().environment.stored_constants();
    by_code.pin(|colours, value| stored.singles_out(colours.ty(), value));
    if !by_code.pinned.is_empty()
        && let Some(graph) = SmallGraph::of(engine, limits)?
    {
        let mut by_graph = Constraints::new(engine, limits);
        if by_graph.whole_graph(engine, &graph)? {
            return Ok(by_graph.colour_graph);
        }
    }
    Ok(by_code.colour_graph)
}

/// A whole occurrence graph.
struct SmallGraph {
    markings: Vec<Vec<Cell>>,
    arcs: Vec<(usize, BindingId, usize)>,
}

impl SmallGraph {
    /// `None` if it is large, or the model is at fault: that is for the search to report.
    fn of(engine: &Arc<dyn Engine>, limits: &Limits) -> Result<Option<Self>> {
        let mut stepper = Stepper::new(engine.clone());
        let mut nodes = Numbering::default();
        let mut markings = vec![engine.initial()];
        let mut arcs = Vec::new();
        let mut source = 0;
        nodes.of(engine.initial());
        while let Some(mut cells) = markings.get(source).cloned() {
            limits.check_time()?;
            let enabled = match stepper.enabled(&cells) {
                Ok(enabled) if arcs.len() + enabled.len() <= MOST_ARCS => enabled.to_vec(),
                Err(error) if error.kind() != ErrorKind::Input => return Err(error),
                _ => return Ok(None),
            };
            for (position, binding) in enabled.into_iter().enumerate() {
                stepper.target(position, &mut cells);
                arcs.push((source, binding, nodes.of(cells.clone()) as usize));
                markings.resize_with(nodes.len(), || cells.clone());
            }
            source += 1;
        }
        Ok(Some(Self { markings, arcs }))
    }
}

fn is_listable(colours: &ColourSet) -> bool {
    colours.size().is_some_and(|size| size <= MOST_VALUES)
}

/// Whether symmetries may permute the colours of this set.
fn moves(colours: &ColourSet) -> bool {
    colours.is_abstract() && is_listable(colours)
}

/// One expression of a transition: a conjunct of the guard, a delay, a code segment or an arc's.
struct Code<'a> {
    named: &'a NamedConstants,
    effects: &'a Effects,
    /// The variables that it reads and those that it writes, by position in the transition.
    inputs: &'a [usize],
    outputs: &'a [usize],
}

/// What an expression gives for one assignment.
struct Outcome {
    /// A result without colours in it. `None` if the expression failed.
    plain: Option<Value>,
    tokens: BTreeMap<(PlaceId, Stamp, Value), u64>,
}

impl Outcome {
    fn plain(plain: Option<Value>) -> Self {
        Self { plain, tokens: BTreeMap::new() }
    }
}

/// Builds a graph whose automorphisms keep all that has been added to it.
struct Constraints<'a> {
    net: &'a Net,
    limits: &'a Limits,
    colour_graph: ColourGraph,
    sets: Vec<ColourSet>,
    objects: HashMap<(PlaceId, Stamp, Value), Vertex>,
    stamps: Numbering<Stamp>,
    /// The next unused `owner` for [`ColourGraph::vertex`]. The places have the first numbers.
    next_owner: usize,
    pinned: HashSet<Vertex>,
}

impl<'a> Constraints<'a> {
    /// Starts with every atom and the initial marking.
    fn new(engine: &'a Arc<dyn Engine>, limits: &'a Limits) -> Self {
        let net = &**engine.net();
        let variables = net.transitions.iter().flat_map(|each| &each.variables).map(|v| &v.colours);
        let sets =
            ColourSet::with_parts(net.places.iter().map(|place| &place.colours).chain(variables));
        let mut colour_graph = ColourGraph::new(moves);
        for colours in sets.iter().filter(|colours| moves(colours)) {
            for value in colours.values() {
                colour_graph.atom(colours, &value);
            }
        }
        let next_owner = net.places.len();
        let mut constraints = Self {
            net,
            limits,
            colour_graph,
            sets,
            objects: HashMap::new(),
            stamps: Numbering::default(),
            next_owner,
            pinned: HashSet::new(),
        };
        let owner = constraints.owner();
        let initial = constraints.colour_graph.vertex(Role::Rule, (owner, 0), []);
        constraints.marking(initial, 0, &engine.marking(&engine.initial()));
        constraints
    }

    fn owner(&mut self) -> usize {
        self.next_owner += 1;
        self.next_owner - 1
    }

    fn token(&mut self, rule: Vertex, link: Link, place: PlaceId, stamp: Stamp, colour: &Value) {
        let object = *self.objects.entry((place, stamp, colour.clone())).or_insert_with(|| {
            let owner = (place.index(), self.stamps.of(stamp).into());
            self.colour_graph.vertex(
                Role::Object,
                owner,
                [(&self.net.place(place).colours, colour)],
            )
        });
        self.colour_graph.edge(rule, object, link);
    }

    fn marking(&mut self, rule: Vertex, kind: u8, marking: &Marking) {
        for place in self.net.place_ids() {
            for token in tokens(marking, place) {
                self.token(
                    rule,
                    Link::Arc(kind, token.count),
                    place,
                    Stamp::At(token.stamp),
                    &token.colour,
                );
            }
        }
    }

    /// Fixes the colours for which `singled_out` holds.
    fn pin(&mut self, singled_out: impl Fn(&ColourSet, &Value) -> bool) {
        for colours in self.sets.clone().iter().filter(|colours| moves(colours)) {
            for value in colours.values().filter(|value| singled_out(colours, value)) {
                if self.pinned.insert(self.colour_graph.atom(colours, &value)) {
                    let owner = self.owner();
                    self.colour_graph.vertex(Role::Rule, (owner, 0), [(colours, &value)]);
                }
            }
        }
    }

    /// A subset decides which bindings there are, so it must be kept too.
    fn subsets(&mut self) -> Result<()> {
        for colours in self.sets.clone().iter().filter(|set| matches!(set.kind(), Kind::Subset(_)))
        {
            self.limits.check()?;
            let parts = ColourSet::with_parts([colours]);
            if !is_listable(colours) {
                self.pin(|colours, _| parts.iter().any(|part| part.ty() == colours.ty()));
            } else if parts.iter().any(moves) {
                let owner = self.owner();
                for value in colours.values() {
                    self.colour_graph.vertex(Role::Rule, (owner, 0), [(colours, &value)]);
                }
            }
        }
        Ok(())
    }

    fn transition(&mut self, transition: &Transition) -> Result<()> {
        let conditions = transition.guard.iter().flat_map(|guard| guard.conjuncts());
        for expr in conditions.map(|conjunct| &conjunct.condition).chain(&transition.delay) {
            let code = Code {
                named: expr.named_constants(),
                effects: expr.effects(),
                inputs: expr.variables(),
                outputs: &[],
            };
            self.constrain(transition, code, |slots, context| {
                Outcome::plain(expr.eval(slots, context).ok())
            })?;
        }
        if let Some(action) = &transition.action {
            let code = Code {
                named: action.named_constants(),
                effects: action.effects(),
                inputs: action.variables(),
                outputs: action.outputs(),
            };
            self.constrain(transition, code, |slots, context| {
                Outcome::plain(action.run(slots, &[], context).ok().map(|()| Value::Unit))
            })?;
        }
        for arc in &transition.arcs {
            let Label::Term(term) = &arc.label else { continue };
            let code = Code {
                named: term.named_constants(),
                effects: term.effects(),
                inputs: term.variables(),
                outputs: &[],
            };
            self.constrain(transition, code, |slots, context| {
                let given = term.eval_timed(slots, context).ok();
                let mut outcome = Outcome::plain(given.as_ref().map(|_| Value::Unit));
                for (colour, stamp, count) in given.into_iter().flatten() {
                    let sum = outcome.tokens.entry((arc.place, stamp, colour)).or_default();
                    *sum = sum.saturating_add(count);
                }
                outcome
            })?;
        }
        Ok(())
    }

    /// Makes sure that an expression commutes with every symmetry. `run` evaluates it.
    fn constrain(
        &mut self,
        transition: &Transition,
        Code { named, effects, inputs, outputs }: Code<'_>,
        run: impl Fn(&mut [Value], &mut Context) -> Outcome,
    ) -> Result<()> {
        if !self.sets.iter().any(|colours| moves(colours) && named.concerns(colours.ty())) {
            return Ok(());
        }
        let set = |slot: usize| &transition.variables[slot].colours;
        let count =
            inputs.iter().try_fold(1u128, |count, &slot| count.checked_mul(set(slot).size()?));
        let Some(count) = count.filter(|&count| count <= MOST_VALUES && effects.is_pure()) else {
            self.pin(|colours, value| named.singles_out(colours.ty(), value));
            return Ok(());
        };
        let domains: Vec<Vec<Value>> =
            inputs.iter().map(|&slot| set(slot).values().collect()).collect();
        let mut slots = vec![Value::Unit; transition.variables.len()];
        let owner = self.owner();
        let mut results = Numbering::default();
        let mut context = self.net.prepare(Context::new());
        let mut pacer = self.limits.pacer();
        for mut assignment in 0..count as usize {
            for (&slot, domain) in inputs.iter().zip(&domains) {
                slots[slot] = domain[assignment % domain.len()].clone();
                assignment /= domain.len();
            }
            let Outcome { plain, tokens } = run(&mut slots, &mut context);
            let written = if plain.is_some() { outputs } else { &[] };
            let values = inputs.iter().chain(written).map(|&slot| (set(slot), &slots[slot]));
            let rule =
                self.colour_graph.vertex(Role::Rule, (owner, results.of(plain).into()), values);
            pacer.spend(64)?;
            for ((place, stamp, colour), count) in tokens {
                pacer.spend(8)?;
                self.token(rule, Link::Arc(0, count), place, stamp, &colour);
            }
        }
        Ok(())
    }

    /// Draws every arc with the tokens at its ends. Returns false if those are too many.
    fn whole_graph(&mut self, engine: &Arc<dyn Engine>, graph: &SmallGraph) -> Result<bool> {
        let owner = self.owner();
        let mut labels = Numbering::default();
        let clock = |marking: &Marking| marking.timing.as_ref().map(|timing| timing.clock);
        for &(source, binding, target) in &graph.arcs {
            self.limits.check_time()?;
            if self.colour_graph.labelled.edges.len() > MOST_EDGES {
                return Ok(false);
            }
            let [source, target] =
                [source, target].map(|node| engine.marking(&graph.markings[node]));
            let Binding { transition, values, draws } = engine.binding(binding);
            let label = labels.of((transition, draws, clock(&source), clock(&target))).into();
            let sets = self.net.transition(transition).variables.iter().map(|each| &each.colours);
            let rule = self.colour_graph.vertex(Role::Rule, (owner, label), sets.zip(&values));
            self.marking(rule, 0, &source);
            self.marking(rule, 1, &target);
        }
        Ok(true)
    }
}
