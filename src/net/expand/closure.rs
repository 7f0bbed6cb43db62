//! The least set of tokens and bindings in which each binding's inputs bring its outputs.
//!
//! The fixpoint is semi-naive: a join is run only on combinations with a token that it has not
//! seen. A binding whose other inputs are missing waits for them. Counts, inhibitors and priorities
//! are disregarded, so the result holds all that is reachable and depends on no order.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use ahash::RandomState;
use hashbrown::{HashMap, HashSet, HashTable};
use smallvec::SmallVec;

use super::Effort;
use super::assemble::merge;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::ml::{ColourSet, Context, Value};
use crate::net::binder::{Assignment, Binder, Guards, Join, Meter, Plan, Supply, part_at};
use crate::net::{
    ArcKind, Binding, Direction, GroundPlace, Net, PlaceId, Rows, Stamped, TimeMode, Tokens,
    TransitionId, Weighted,
};

/// Whether a colour set is finite, and small enough to have a ground place for each value.
pub(super) fn is_listable(colours: &ColourSet) -> bool {
    colours.size().is_some_and(|size| size <= 1 << 22)
}

/// Whether a tester can put any colour on the place.
pub(super) fn is_input_port(net: &Net, place: PlaceId) -> bool {
    let place = net.place(place);
    place.port.as_ref().is_some_and(|port| port.direction == Direction::Input)
}

/// The tokens and the bindings, in the order found. Arcs name tokens by their position.
#[derive(Default)]
pub(super) struct Found {
    /// Each is a place with a colour. Some are only on input or inhibitor arcs, and never marked.
    pub tokens: Vec<GroundPlace>,
    pub transitions: Vec<TransitionId>,
    pub values: Rows<Value>,
    pub inputs: Rows<Weighted>,
    pub outputs: Rows<Weighted>,
    pub inhibitors: Rows<Weighted>,
}

pub(super) fn close(net: &Net, effort: Effort, limits: &Limits) -> Result<Found> {
    let mut closure = Closure::new(net, effort, limits);
    closure.seed()?;
    let mut progress: Vec<_> = net.transition_ids().map(|id| JoinProgress::new(net, id)).collect();
    for (id, each) in net.transition_ids().zip(&progress) {
        each.binder.atoms().iter().for_each(|atom| closure.readers[atom.place.index()].push(id));
    }
    while let Some(id) = closure.stale.pop_front() {
        closure.is_stale[id.index()] = false;
        closure.advance(id, &mut progress[id.index()]).map_err(|error| match error.kind() {
            ErrorKind::TooLarge => Error::input(format!(
                "the bindings of transition {} are too many to list",
                net.transition(id).name
            )),
            _ => error,
        })?;
    }
    Ok(closure.found)
}

/// As [`close`], where `bindings` are known to be all that can occur.
pub(super) fn of_bindings(
    net: &Net,
    bindings: Vec<Binding>,
    effort: Effort,
    limits: &Limits,
) -> Result<Found> {
    let mut closure = Closure::new(net, effort, limits);
    closure.seed()?;
    for Binding { transition, values, draws } in bindings {
        if !draws.is_empty() {
            let name = &net.transition(transition).name;
            return Err(Error::input(format!("transition {name} draws at random")));
        }
        closure.evaluate(transition, ArcKind::Input, &values)?;
        let values = values.into_vec().into();
        let inputs = closure.arcs.clone();
        closure.woken.push(Pending { transition, values, inputs });
    }
    while let Some(pending) = closure.woken.pop() {
        closure.follow(pending)?;
    }
    Ok(closure.found)
}

/// How far the joins of one transition have come.
struct JoinProgress {
    binder: Binder,
    /// For each atom, how many colours of its place have been joined.
    joined: Vec<usize>,
    /// For each atom, the plan that starts there.
    plans: Vec<Option<Plan>>,
    /// Kept only if an inexact pattern can give an assignment twice.
    seen: Option<HashSet<SmallVec<[Value; 4]>>>,
}

impl JoinProgress {
    fn new(net: &Net, id: TransitionId) -> Self {
        let binder = Binder::new(net, id);
        let atoms = binder.atoms();
        let seen = atoms.iter().any(|atom| !atom.pattern.is_exact()).then(HashSet::new);
        let (joined, plans) = (vec![0; atoms.len()], vec![None; atoms.len().max(1)]);
        Self { binder, joined, plans, seen }
    }
}

/// The positions of a place's colours, by a hash of some of their parts.
struct ColourIndex {
    paths: Vec<Vec<usize>>,
    positions: HashMap<u64, SmallVec<[u32; 4]>>,
    covered: usize,
}

/// The colours that a place can hold, in the order found.
#[derive(Default)]
struct PlaceColours {
    colours: Vec<Value>,
    indexes: Vec<ColourIndex>,
}

fn digest<'a>(hasher: &RandomState, parts: impl Iterator<Item = &'a Value>) -> u64 {
    let mut state = hasher.build_hasher();
    parts.for_each(|part| part.hash(&mut state));
    state.finish()
}

impl PlaceColours {
    fn index_for(&self, join: &Join) -> Option<usize> {
        let paths = || join.keys.iter().map(|key| &key.path);
        self.indexes.iter().position(|index| index.paths.iter().eq(paths()))
    }

    fn update_index(&mut self, join: &Join, hasher: &RandomState) {
        let at = self.index_for(join).unwrap_or_else(|| {
            let paths = join.keys.iter().map(|key| key.path.clone()).collect();
            self.indexes.push(ColourIndex { paths, positions: HashMap::new(), covered: 0 });
            self.indexes.len() - 1
        });
        let index = &mut self.indexes[at];
        for (position, colour) in self.colours.iter().enumerate().skip(index.covered) {
            let hash = digest(hasher, index.paths.iter().map(|path| part_at(colour, path)));
            index.positions.entry(hash).or_default().push(position as u32);
        }
        index.covered = self.colours.len();
    }
}

/// For each atom, the range of its place's colours that a join may try.
struct ColourRanges<'a> {
    held: &'a [PlaceColours],
    ranges: &'a [Range<usize>],
    hasher: &'a RandomState,
}

impl Supply for ColourRanges<'_> {
    const COUNTS: bool = false;

    fn candidates<'a>(&'a self, join: &Join, slots: &[Value]) -> SmallVec<[&'a Value; 8]> {
        let held = &self.held[join.place.index()];
        let range = &self.ranges[join.atom];
        let Some(index) = held.index_for(join) else {
            return held.colours[range.clone()].iter().collect();
        };
        let hash = digest(self.hasher, join.keys.iter().map(|key| key.wanted(slots)));
        let positions = held.indexes[index].positions.get(&hash).map_or(&[][..], |list| list);
        let from = |start| positions.partition_point(|&position| (position as usize) < start);
        let positions = &positions[from(range.start)..from(range.end)];
        positions.iter().map(|&position| &held.colours[position as usize]).collect()
    }

    fn lacks(&self, _place: PlaceId, _colour: &Value, _count: u64) -> bool {
        false
    }
}

/// A binding with inputs that cannot be marked yet.
struct Pending {
    transition: TransitionId,
    values: SmallVec<[Value; 4]>,
    inputs: Vec<Weighted>,
}

struct Closure<'a> {
    net: &'a Net,
    time: Option<TimeMode>,
    context: Context,
    meter: Meter<'a>,
    colours_left: u64,
    hasher: RandomState,
    found: Found,
    /// The positions in `found.tokens`, by place and colour.
    numbers: HashTable<u32>,
    /// For each token, the bindings that wait for it, or `None` once it can be marked.
    waiting: Vec<Option<Vec<Pending>>>,
    /// Bindings whose awaited token can now be marked.
    woken: Vec<Pending>,
    held: Vec<PlaceColours>,
    /// For each place, the transitions with an atom on it.
    readers: Vec<Vec<TransitionId>>,
    /// The transitions with colours on their input places that they have not joined yet.
    stale: VecDeque<TransitionId>,
    is_stale: Vec<bool>,
    arcs: Vec<Weighted>,
}

impl<'a> Closure<'a> {
    fn new(net: &'a Net, effort: Effort, limits: &'a Limits) -> Self {
        let mut context = net.prepare(Context::new());
        context.fuel = effort.fuel;
        // The budget grows with the net, so that size alone does not exhaust it.
        let arcs: usize = net.transitions.iter().map(|each| 1 + each.arcs.len()).sum();
        Self {
            net,
            time: net.time_mode(),
            context,
            meter: Meter::new(limits, effort.steps + 16 * arcs as u64),
            colours_left: effort.colours + net.places.len() as u64,
            hasher: RandomState::with_seeds(1, 2, 3, 4),
            found: Found::default(),
            numbers: HashTable::new(),
            waiting: Vec::new(),
            woken: Vec::new(),
            held: net.places.iter().map(|_| PlaceColours::default()).collect(),
            readers: vec![Vec::new(); net.places.len()],
            stale: net.transition_ids().collect(),
            is_stale: vec![true; net.transitions.len()],
            arcs: Vec::new(),
        }
    }

    fn seed(&mut self) -> Result<()> {
        let net = self.net;
        for (id, tokens) in net.place_ids().zip(net.initial_tokens(&mut self.context)?) {
            for Stamped { colour, count, .. } in tokens {
                let token = self.number(id, colour);
                self.found.tokens[token as usize].initial = count;
                self.mark(token);
            }
            let place = net.place(id);
            if is_input_port(net, id) && !is_listable(&place.colours) {
                return Err(too_many_colours(&place.name).note("a tester can send any of them"));
            }
            for colour in
                is_input_port(net, id).then(|| place.colours.values()).into_iter().flatten()
            {
                self.pay_for(id, &colour)?;
                let token = self.number(id, colour);
                self.mark(token);
            }
        }
        Ok(())
    }

    fn number(&mut self, place: PlaceId, colour: Value) -> u32 {
        let tokens = &self.found.tokens;
        let hasher = &self.hasher;
        let key = |&token: &u32| (tokens[token as usize].place, &tokens[token as usize].colour);
        let hash = hasher.hash_one((place, &colour));
        if let Some(&token) = self.numbers.find(hash, |token| key(token) == (place, &colour)) {
            return token;
        }
        let token = tokens.len() as u32;
        self.numbers.insert_unique(hash, token, |token| hasher.hash_one(key(token)));
        self.found.tokens.push(GroundPlace { place, colour, initial: 0 });
        self.waiting.push(Some(Vec::new()));
        token
    }

    fn mark(&mut self, token: u32) {
        let Some(waiting) = self.waiting[token as usize].take() else { return };
        self.woken.extend(waiting);
        let GroundPlace { place, colour, .. } = &self.found.tokens[token as usize];
        self.held[place.index()].colours.push(colour.clone());
        for &reader in &self.readers[place.index()] {
            if !std::mem::replace(&mut self.is_stale[reader.index()], true) {
                self.stale.push_back(reader);
            }
        }
    }

    /// Charges `colours_left` for a new colour of a place: 1 if its set is listable, else by its size.
    fn pay_for(&mut self, place: PlaceId, colour: &Value) -> Result<()> {
        let place = self.net.place(place);
        let cost =
            if is_listable(&place.colours) { 1 } else { 16 + size(colour, self.colours_left) };
        let spent = || too_many_colours(&place.name);
        self.colours_left = self.colours_left.checked_sub(cost).ok_or_else(spent)?;
        Ok(())
    }

    /// Joins what is new to a transition, and follows up the bindings that this gives.
    fn advance(&mut self, id: TransitionId, progress: &mut JoinProgress) -> Result<()> {
        let atoms = progress.binder.atoms();
        let mut ranges: Vec<_> =
            atoms.iter().map(|atom| 0..self.held[atom.place.index()].colours.len()).collect();
        self.meter.spend(1 + ranges.len() as u64)?;
        if ranges.iter().any(Range::is_empty) {
            return Ok(());
        }
        if ranges.is_empty() {
            self.join(id, progress, 0, &ranges)?;
        }
        for atom in 0..ranges.len() {
            let old = std::mem::replace(&mut progress.joined[atom], ranges[atom].end);
            ranges[atom].start = old;
            if !ranges.iter().any(Range::is_empty) {
                self.join(id, progress, atom, &ranges)?;
            }
            ranges[atom] = 0..old;
        }
        while let Some(pending) = self.woken.pop() {
            self.follow(pending)?;
        }
        Ok(())
    }

    fn join(
        &mut self,
        id: TransitionId,
        progress: &mut JoinProgress,
        first: usize,
        ranges: &[Range<usize>],
    ) -> Result<()> {
        let JoinProgress { binder, plans, seen, .. } = progress;
        let plan = match &mut plans[first] {
            Some(plan) => plan,
            unknown => {
                self.meter.spend(ranges.len().pow(2) as u64 / 4)?;
                unknown.insert(binder.plan(self.net, first, Guards::Early)?)
            }
        };
        let assignments = match self.find(binder, plan, ranges) {
            Err(error) if error.kind() == ErrorKind::Input => {
                *plan = binder.plan(self.net, first, Guards::Late)?;
                self.find(binder, plan, ranges)?
            }
            found => found?,
        };
        for Assignment { values, .. } in assignments {
            if seen.as_mut().is_none_or(|seen| seen.insert(values.clone())) {
                self.evaluate(id, ArcKind::Input, &values)?;
                self.follow(Pending { transition: id, values, inputs: self.arcs.clone() })?;
            }
        }
        Ok(())
    }

    fn find(
        &mut self,
        binder: &Binder,
        plan: &Plan,
        ranges: &[Range<usize>],
    ) -> Result<Vec<Assignment>> {
        for join in plan.joins().filter(|join| !join.keys.is_empty()) {
            self.held[join.place.index()].update_index(join, &self.hasher);
        }
        let supply = ColourRanges { held: &self.held, ranges, hasher: &self.hasher };
        binder.find(self.net, plan, &supply, &mut self.context, &mut self.meter)
    }

    /// Evaluates a binding's arcs of one kind into `self.arcs`.
    fn evaluate(&mut self, id: TransitionId, kind: ArcKind, values: &[Value]) -> Result<()> {
        let net = self.net;
        let transition = self.net.transition(id);
        self.arcs.clear();
        for arc in transition.arcs.iter().filter(|arc| arc.kind == kind) {
            let bag = match kind {
                ArcKind::Output => arc.label.produce(values, &mut self.context),
                _ => arc.label.eval(values, &mut self.context),
            };
            let known = |slot| kind == ArcKind::Output || transition.binds(slot);
            let bag =
                bag.map_err(|error| unlistable(net, error, &self.context, id, values, known))?;
            self.meter.charge(&mut self.context)?;
            self.meter.spend(bag.entries().len() as u64)?;
            for (colour, weight) in bag {
                let place = self.number(arc.place, colour);
                self.arcs.push(Weighted { place, weight });
            }
        }
        let join = if kind == ArcKind::Inhibitor { Tokens::min } else { Tokens::saturating_add };
        merge(&mut self.arcs, join);
        Ok(())
    }

    /// Lists a binding and marks its outputs, or lets it wait for an input.
    fn follow(&mut self, pending: Pending) -> Result<()> {
        self.meter.spend(1 + pending.inputs.len() as u64 / 16)?;
        let missing = pending.inputs.iter().rfind(|arc| self.waiting[arc.place as usize].is_some());
        if let Some(waiting) = missing.and_then(|arc| self.waiting[arc.place as usize].as_mut()) {
            waiting.push(pending);
            return Ok(());
        }
        let Pending { transition: id, mut values, inputs } = pending;
        let net = self.net;
        let transition = self.net.transition(id);
        self.evaluate(id, ArcKind::Inhibitor, &values)?;
        self.found.inhibitors.push(self.arcs.iter().copied());
        let acted = transition.act(&mut values, self.time, &mut self.context);
        acted.map_err(|error| {
            unlistable(net, error, &self.context, id, &values, |slot| transition.binds(slot))
        })?;
        self.evaluate(id, ArcKind::Output, &values)?;
        self.found.outputs.push(self.arcs.iter().copied());
        self.found.inputs.push(inputs);
        self.found.transitions.push(id);
        self.found.values.push(values);
        while let Some(Weighted { place: token, .. }) = self.arcs.pop() {
            if self.waiting[token as usize].is_some() {
                let GroundPlace { place, colour, .. } = self.found.tokens[token as usize].clone();
                self.pay_for(place, &colour)?;
                self.mark(token);
            }
        }
        Ok(())
    }
}

fn too_many_colours(place: &str) -> Error {
    Error::input(format!("the colours of place {place} are too many to list"))
}

fn unlistable(
    net: &Net,
    error: Diagnostic,
    context: &Context,
    transition: TransitionId,
    values: &[Value],
    bound: impl Fn(usize) -> bool,
) -> Error {
    let note = "so the bindings cannot be listed, although this one may never be enabled";
    net.failure(error, context, transition, values, bound).note(note)
}

/// The number of a value's parts, counted until it passes `most`.
fn size(value: &Value, most: u64) -> u64 {
    let (mut size, mut parts) = (0, SmallVec::<[&Value; 16]>::from_elem(value, 1));
    while let Some(part) = parts.pop().filter(|_| size <= most) {
        size += 1;
        match part {
            Value::String(text) => size += text.len() as u64 / 4,
            Value::Tuple(items) => parts.extend(items.iter()),
            Value::List(list) => parts.extend(list.runs().map(|(element, _)| element)),
            Value::Union(_, Some(argument)) => parts.push(argument),
            _ => {}
        }
    }
    size
}
