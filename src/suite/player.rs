//! Fires the real net one step at a time.
//!
//! Where its whole graph is at hand, a step is a look-up. Otherwise the engine computes it, so
//! tests replay on infinite nets and under reductions too.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::mem::{replace, take};
use std::ops::Range;
use std::sync::Arc;

use super::chart::{Chart, real};
use crate::engine::{BindingId, Cell, Engine, Stepper};
use crate::error::Result;
use crate::graph::Node;
use crate::ml::{Bag, Time, Value};
use crate::net::{Binding, Marking, Net, PlaceId};

/// With more places than this to a packed word, or to a marked place, it pays to list only the marked ones.
const SPARSE: usize = 256;

/// A player keeps the last few markings that have so many arcs, since tests keep coming back to them.
const BUSY_ARCS: usize = 256;
const BUSY_KEPT: usize = 4;

/// A firing sequence from the initial marking: the position of each step's binding among those
/// that are enabled, in binding order.
pub(crate) type Sequence = Vec<u32>;

/// A firing sequence for people: each step's binding, and its time if the net keeps time.
pub(crate) type Way = Vec<(Binding, Option<Time>)>;

/// A marking of the real net: a node if the player has the whole graph, and else its cells.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum State {
    Node(Node),
    Cells(Vec<Cell>),
    /// The cells that are not 0, where the net has far more places than its markings have bits or tokens.
    Filled(Vec<(usize, Cell)>),
}

/// A step that took place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fired {
    pub binding: BindingId,
    /// When it occurred, if the net keeps time.
    pub time: Option<Time>,
}

pub(crate) struct Player<'a> {
    /// The whole graph of the real net, if it is at hand. A reduced or partial graph is never used.
    chart: Option<&'a Chart<'a>>,
    stepper: Stepper,
    initial: State,
    state: State,
    /// The time of the last step, if the net keeps time.
    clock: Option<Time>,
    enabled: Cow<'a, [BindingId]>,
    /// By id, every binding that has been enabled, unless the chart has them.
    bindings: Vec<Option<Box<Binding>>>,
    /// Markings that it has left, each with the stepper that has fired it and what is enabled.
    busy: VecDeque<(State, Stepper, Vec<BindingId>)>,
    spare: Option<Stepper>,
}

impl<'a> Player<'a> {
    /// A player of the real net behind `engine`, in the initial marking.
    pub fn new(engine: &Arc<dyn Engine>) -> Result<Self> {
        Self::start(engine, None)
    }

    /// A player of the real net behind `chart`, which looks steps up if the chart has them all.
    pub fn on(chart: &'a Chart<'a>) -> Result<Self> {
        Self::start(&chart.space.engine, chart.is_real().then_some(chart))
    }

    fn start(engine: &Arc<dyn Engine>, chart: Option<&'a Chart<'a>>) -> Result<Self> {
        let engine = real(engine);
        let places = engine.ground().map_or(0, |ground| ground.places.len());
        let filled = engine.initial().into_iter().enumerate().filter(|it| it.1 != 0);
        let filled = Vec::from_iter(filled);
        let is_sparse = places > SPARSE * engine.width().min(filled.len().max(1));
        let initial = match chart {
            Some(_) => State::Node(0),
            // What follows calls makes states of its own, which must be of the same form.
            None if is_sparse && !engine.net().has_calls() => State::Filled(filled),
            None => State::Cells(engine.initial()),
        };
        let mut player = Self {
            chart,
            clock: engine.net().keeps_time().then(Time::default),
            stepper: Stepper::new(engine),
            state: initial.clone(),
            initial,
            enabled: Cow::default(),
            bindings: Vec::new(),
            busy: VecDeque::new(),
            spare: None,
        };
        player.reset()?;
        Ok(player)
    }

    /// Makes more players like this one, on any thread.
    pub fn factory(&self) -> impl Fn() -> Result<Self> + Sync + use<'a> {
        let engine = Arc::clone(self.stepper.engine());
        let chart = self.chart;
        move || Self::start(&engine, chart)
    }

    pub fn net(&self) -> &Arc<Net> {
        self.stepper.engine().net()
    }

    pub fn reset(&mut self) -> Result<()> {
        self.jump(self.initial.clone())
    }

    /// Goes to a state that this player has given, and sets the clock to 0.
    pub fn jump(&mut self, state: State) -> Result<()> {
        self.clock = self.clock.map(|_| Time::default());
        self.enter(state)
    }

    fn enter(&mut self, state: State) -> Result<()> {
        if let Cow::Owned(enabled) = &mut self.enabled {
            if enabled.len() >= BUSY_ARCS {
                let oldest = self.busy.drain(self.busy.len().min(BUSY_KEPT - 1)..).next();
                let fresh = oldest.map(|kept| kept.1).or(self.spare.take());
                let fresh =
                    fresh.unwrap_or_else(|| Stepper::new(Arc::clone(self.stepper.engine())));
                let stepper = replace(&mut self.stepper, fresh);
                self.busy.push_front((self.state.clone(), stepper, take(enabled)));
            }
            enabled.clear();
        }
        if let Some(at) = self.busy.iter().position(|kept| kept.0 == state)
            && let Some((state, stepper, enabled)) = self.busy.remove(at)
        {
            self.spare = Some(replace(&mut self.stepper, stepper));
            (self.state, self.enabled) = (state, enabled.into());
            return Ok(());
        }
        let enabled = match (&state, self.chart) {
            (State::Cells(cells), _) => self.stepper.enabled(cells)?,
            (State::Filled(filled), _) => self.stepper.enabled_in_filled(filled)?,
            (&State::Node(node), chart) => {
                self.enabled = chart.map_or(&[][..], |it| &it.labels[it.graph.arcs(node)]).into();
                self.state = state;
                return Ok(());
            }
        };
        match &mut self.enabled {
            Cow::Owned(own) => own.extend(enabled),
            borrowed => *borrowed = enabled.to_vec().into(),
        }
        self.state = state;
        for &id in self.enabled.iter() {
            if id.index() >= self.bindings.len() {
                self.bindings.resize(id.index() + 1, None);
            }
            self.bindings[id.index()]
                .get_or_insert_with(|| self.stepper.engine().binding(id).into());
        }
        Ok(())
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// The enabled bindings, in binding order.
    pub fn enabled(&self) -> &[BindingId] {
        &self.enabled
    }

    /// A binding that is enabled, or has been.
    pub fn binding(&self, id: BindingId) -> &Binding {
        match self.bindings.get(id.index()) {
            Some(Some(binding)) => binding,
            _ => self.chart.expect("entering a state notes its bindings").binding(id),
        }
    }

    /// The positions of the enabled bindings for which `order` gives `Equal`. It must give `Less` for
    /// those before them, and `Greater` for those after.
    pub fn select(&self, order: impl Fn(&Binding) -> Ordering) -> Range<u32> {
        let before = |wanted| self.enabled.partition_point(|&id| order(self.binding(id)) < wanted);
        before(Ordering::Equal) as u32..before(Ordering::Greater) as u32
    }

    /// The enabled bindings with their positions.
    pub fn choices(&self) -> impl Iterator<Item = (u32, &Binding)> {
        (0..).zip(self.enabled.iter().map(|&id| self.binding(id)))
    }

    /// Where the enabled binding at this position leads.
    pub fn target(&self, position: u32) -> State {
        if let (State::Node(node), Some(chart)) = (&self.state, self.chart) {
            return State::Node(chart.graph.successors(*node)[position as usize]);
        }
        if let State::Filled(_) = self.state {
            return State::Filled(self.stepper.filled_target(position as usize));
        }
        let mut cells = Vec::new();
        self.stepper.target(position as usize, &mut cells);
        State::Cells(cells)
    }

    /// The time of the next step, which is the same for all enabled bindings. `None` without time.
    pub fn next_time(&self) -> Result<Option<Time>> {
        let Some(clock) = self.clock else { return Ok(None) };
        self.stepper.engine().step_time(&self.cells(self.state.clone()), clock)
    }

    /// The time of the next step in a marking that was reached at `clock`. `None` without time.
    pub fn time_after(&self, state: &State, clock: Time) -> Result<Option<Time>> {
        self.clock.map_or(Ok(None), |_| {
            self.stepper.engine().step_time(&self.cells(state.clone()), clock)
        })
    }

    pub fn fire(&mut self, position: u32) -> Result<Fired> {
        let fired = Fired { binding: self.enabled[position as usize], time: self.next_time()? };
        self.clock = fired.time.or(self.clock);
        self.enter(self.target(position))?;
        Ok(fired)
    }

    /// Fires a sequence from the initial marking.
    pub fn way(&mut self, sequence: &[u32]) -> Result<Way> {
        self.reset()?;
        let step = |&position| {
            self.fire(position).map(|fired| (self.binding(fired.binding).clone(), fired.time))
        };
        sequence.iter().map(step).collect()
    }

    /// The sequence of these bindings, each of which is enabled in its turn.
    pub fn sequence_of(&mut self, steps: impl Iterator<Item = Binding>) -> Result<Sequence> {
        self.reset()?;
        let fire = |step: Binding| {
            let position = self.enabled.binary_search_by(|&id| self.binding(id).cmp(&step));
            let position = position.expect("the steps are a firing sequence") as u32;
            self.fire(position).map(|_| position)
        };
        steps.map(fire).collect()
    }

    pub fn cells(&self, state: State) -> Vec<Cell> {
        match state {
            State::Node(node) => {
                self.chart.map(|chart| chart.space.cells(node)).unwrap_or_default()
            }
            State::Cells(cells) => cells,
            State::Filled(filled) => self.stepper.all_cells(&filled),
        }
    }

    pub fn marking_of(&self, state: State) -> Marking {
        self.stepper.engine().marking(&self.cells(state))
    }

    /// The places that have tokens now.
    pub fn marked_bags(&self) -> Vec<(PlaceId, Bag)> {
        self.marked_bags_of(&self.state)
    }

    pub fn marked_bags_of(&self, state: &State) -> Vec<(PlaceId, Bag)> {
        match (state, self.chart, self.stepper.engine().ground()) {
            (State::Node(node), Some(chart), _) => chart.space.marked_bags(*node),
            (State::Filled(filled), _, Some(ground)) => ground.marked_bags(filled),
            _ => self.marking_of(state.clone()).into_marked_bags(),
        }
    }

    /// See [`Semantics::changes`](crate::engine::Semantics::changes).
    pub fn changes(&self, place: PlaceId, cells: [&[Cell]; 2]) -> Option<Vec<(Value, [u64; 2])>> {
        self.stepper.engine().semantics().changes(place, cells.map(|it| it[place.index()]))
    }

    /// Whether its cells name multisets.
    pub fn is_lazy(&self) -> bool {
        self.stepper.engine().ground().is_none()
    }

    pub fn marking(&self) -> Marking {
        self.marking_of(self.state.clone())
    }
}

/// How a search came to each of its entries. Entry 0 is the initial marking.
#[derive(Default)]
pub(super) struct Trail {
    /// The step to entry `n` is at index `n - 1`.
    steps: Vec<TrailStep>,
}

#[derive(Clone, Copy)]
struct TrailStep {
    parent: usize,
    /// That of its binding among those that are enabled in `parent`.
    position: u32,
}

impl Trail {
    /// Adds the entry that follows `parent` by the binding at `position`.
    pub fn push(&mut self, parent: usize, position: u32) -> usize {
        self.steps.push(TrailStep { parent, position });
        self.steps.len()
    }

    pub fn sequence(&self, entry: usize) -> Sequence {
        let step = |entry: usize| entry.checked_sub(1).map(|index| self.steps[index]);
        let steps = std::iter::successors(step(entry), |last| step(last.parent));
        let mut sequence: Sequence = steps.map(|step| step.position).collect();
        sequence.reverse();
        sequence
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::choose;
    use crate::formats::net_from;
    use crate::limits::Limits;

    #[test]
    fn markings_with_many_arcs_are_the_same_when_they_come_back() {
        // There are more hubs than a player keeps.
        let text = "colset H = int with 0..5; colset A = int with 0..299; var h : H; var a : A;
            place hub : H = 0; place away : H;
            transition leave [a >= h] { in hub: h; out away: a mod 6; }
            transition return { in away: h; out hub: h; }";
        let mut player = Player::new(&choose(net_from(text), &Limits::default()).unwrap()).unwrap();
        let mut hub = 0;
        for position in (0..100).map(|step| step * step * 7 % 290) {
            assert_eq!(player.enabled().len(), 300 - hub as usize);
            player.fire(position).and_then(|_| player.fire(0)).unwrap();
            hub = (hub + position) % 6;
        }
    }
}
