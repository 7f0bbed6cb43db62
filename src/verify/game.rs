//! Moves one marking about, for the methods that follow single runs, and watches conditions in it.

use hashbrown::HashMap;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::circuit::{Circuit, Gate, Source};
use super::subject::{Expanded, Subject};
use crate::condition::Formula;
use crate::engine::{BindingId, Cell, Stepper};
use crate::error::Result;
use crate::net::Binding;
use crate::structure::TokenGame;

/// New values of some cells, by position.
pub(super) type Changes = Vec<(u32, Cell)>;

/// How many transitions back a step towards a condition is sought, and how many are tried each time.
const REGRESSION_DEPTH: usize = 48;
const CANDIDATES: usize = 12;

/// A *step* is a ground transition. Where there are none, bindings are numbered as they are met.
pub(super) struct Game<'a> {
    mover: Mover<'a>,
    pub circuit: Circuit,
    work: u64,
}

enum Mover<'a> {
    Arcs(&'a Expanded, TokenGame<'a>),
    Engine(Box<EngineMover>),
}

/// For nets with priorities or time, and those that are not expanded.
struct EngineMover {
    stepper: Stepper,
    cells: Vec<Cell>,
    target: Vec<Cell>,
    enabled: Vec<u32>,
    steps: HashMap<BindingId, u32>,
    ids: Vec<BindingId>,
}

impl<'a> Game<'a> {
    /// It starts at the initial marking.
    pub fn new(subject: &'a Subject, conditions: &[Formula]) -> Result<Self> {
        let cells = subject.engine.initial();
        let mut circuit = Circuit::new(&subject.engine, cells.len(), conditions);
        (0..).zip(&cells).for_each(|(at, &cell)| circuit.set_cell(at, cell));
        let mover = if let Some(expanded) = subject.plain() {
            let game = TokenGame::new(&expanded.net);
            game.enabled().iter().for_each(|&step| circuit.set_enabled(step, true));
            Mover::Arcs(expanded, game)
        } else {
            let stepper = Stepper::new(subject.engine.clone());
            let (target, enabled, steps, ids) = Default::default();
            Mover::Engine(EngineMover { stepper, cells, target, enabled, steps, ids }.into())
        };
        let mut game = Self { mover, circuit, work: subject.setup_work() };
        game.apply(&[]).map(|()| game)
    }

    /// The work since the last call.
    pub fn take_work(&mut self) -> u64 {
        let of_arcs = match &mut self.mover {
            Mover::Arcs(_, game) => 2 * std::mem::take(&mut game.work),
            Mover::Engine(_) => 0,
        };
        of_arcs + std::mem::take(&mut self.work) + std::mem::take(&mut self.circuit.work)
    }

    /// Whether a step and its undoing cost little more than their arcs.
    pub fn is_quick(&self) -> bool {
        matches!(self.mover, Mover::Arcs(..))
    }

    pub fn cells(&self) -> &[Cell] {
        match &self.mover {
            Mover::Arcs(_, game) => game.marking(),
            Mover::Engine(mover) => &mover.cells,
        }
    }

    pub fn enabled(&self) -> &[u32] {
        match &self.mover {
            Mover::Arcs(_, game) => game.enabled(),
            Mover::Engine(mover) => &mover.enabled,
        }
    }

    pub fn is_enabled(&self, step: u32) -> bool {
        match &self.mover {
            Mover::Arcs(_, game) => game.is_enabled(step),
            Mover::Engine(mover) => mover.enabled.contains(&step),
        }
    }

    pub fn binding(&self, step: u32) -> Binding {
        match &self.mover {
            Mover::Arcs(expanded, _) => expanded.ground.binding(step as usize),
            Mover::Engine(mover) => {
                let engine = mover.stepper.engine();
                engine.binding(if engine.ground().is_some() {
                    BindingId(step)
                } else {
                    mover.ids[step as usize]
                })
            }
        }
    }

    /// Replaces `out` with what an enabled step would change.
    pub fn changes(&mut self, step: u32, out: &mut Changes) {
        out.clear();
        match &mut self.mover {
            Mover::Arcs(expanded, game) => {
                let all = &expanded.net.transitions[step as usize];
                self.work += 10 + 5 * all.len() as u64;
                let changing = all.iter().filter(|arcs| arcs.has_effect());
                out.extend(
                    changing.map(|it| (it.place, it.after(game.marking()[it.place as usize]))),
                );
            }
            Mover::Engine(mover) => {
                let position = mover.enabled.iter().position(|&each| each == step);
                mover.stepper.target(position.expect("the step is enabled"), &mut mover.target);
                self.work += 4 * mover.cells.len() as u64;
                let cells = (0..).zip(&mover.target).zip(&mover.cells);
                out.extend(
                    cells.filter(|((_, new), old)| new != old).map(|((at, &new), _)| (at, new)),
                );
            }
        }
    }

    /// Replaces `out` with the changes that lead to a marking.
    pub fn changes_to(&mut self, cells: &[Cell], out: &mut Changes) {
        out.clear();
        let all = (0..).zip(cells).zip(self.cells());
        out.extend(all.filter(|((_, new), old)| new != old).map(|((at, &new), _)| (at, new)));
        self.work += cells.len() as u64;
    }

    /// The changes must lead to a reachable marking.
    pub fn apply(&mut self, changes: &[(u32, Cell)]) -> Result<()> {
        let circuit = &mut self.circuit;
        changes.iter().for_each(|&(at, cell)| circuit.set_cell(at, cell));
        let mover = match &mut self.mover {
            Mover::Engine(mover) => &mut **mover,
            Mover::Arcs(_, game) => {
                let mut flips = 0;
                for &(place, tokens) in changes {
                    game.set(place, tokens, |step, is_enabled| {
                        flips += 1;
                        circuit.set_enabled(step, is_enabled);
                    });
                }
                self.work += 10 * (flips + changes.len() as u64);
                return Ok(());
            }
        };
        changes.iter().for_each(|&(at, cell)| mover.cells[at as usize] = cell);
        mover.enabled.drain(..).for_each(|step| circuit.set_enabled(step, false));
        let engine = mover.stepper.engine().clone();
        for &id in mover.stepper.enabled(&mover.cells)? {
            let name = || {
                mover.ids.push(id);
                circuit.name_step(mover.ids.len() as u32 - 1, &engine.binding(id));
                mover.ids.len() as u32 - 1
            };
            let step = if engine.ground().is_some() {
                id.0
            } else {
                *mover.steps.entry(id).or_insert_with(name)
            };
            mover.enabled.push(step);
            circuit.set_enabled(step, true);
        }
        let per_arc = if engine.ground().is_some() { 30 } else { 1500 };
        self.work += 500 + 20 * mover.cells.len() as u64 + per_arc * mover.enabled.len() as u64;
        Ok(())
    }

    pub fn holds(&mut self, condition: usize) -> Result<bool> {
        let mut work = 0;
        let holds = self.circuit.holds(&self.circuit.gates[condition], self.cells(), &mut work);
        self.work += work;
        holds
    }

    /// Raises the threshold of a condition `quantity >= least`, which holds, until it does not. Gives
    /// by how much.
    pub fn raise_threshold(&mut self, condition: usize) -> Result<i128> {
        let Gate::Atom(atom, _) = self.circuit.gates[condition] else { return Ok(0) };
        let rise = self.circuit.value(atom, self.cells(), &mut 0)? + 1;
        self.circuit.add(atom, -rise);
        Ok(rise)
    }

    pub fn distance(&mut self, condition: usize, truth: bool) -> u64 {
        self.circuit.distance(&self.circuit.gates[condition], truth, &mut self.work)
    }

    /// An enabled step that helps a condition to get the value `truth`: it moves an atom the right
    /// way, or gives a token to a transition that helps. Where one of several things would do,
    /// `focus` picks it, so that a walk can keep to one.
    pub fn towards(
        &mut self,
        condition: usize,
        truth: bool,
        focus: usize,
        random: &mut Pcg64Mcg,
    ) -> Option<u32> {
        let Self { mover: Mover::Arcs(expanded, game), circuit, work } = self else { return None };
        let (mut gate, mut focus) = (&circuit.gates[condition], focus);
        let (atom, raises) = loop {
            gate = match gate {
                Gate::Atom(atom, positive) => break (&circuit.atoms[*atom], *positive == truth),
                Gate::Join(needs_all, parts) if *needs_all == truth => {
                    let (early, late) = parts.split_at(random.random_range(0..=parts.len()));
                    late.iter().chain(early).find(|it| circuit.distance(it, truth, work) > 0)?
                }
                Gate::Join(_, parts) => {
                    let part = parts.get(focus.checked_rem(parts.len())?)?;
                    focus = focus.rotate_right(7);
                    part
                }
            };
        };
        ((atom.value >= 0) != raises).then_some(())?;
        let marking = game.marking();
        let arcs_of = |step: u32| &expanded.net.transitions[step as usize];
        let mut nearest = |steps: &[u32], random: &mut Pcg64Mcg| {
            let (early, late) = steps.split_at(random.random_range(0..=steps.len()));
            *work += 30 + 4 * steps.len().min(CANDIDATES) as u64;
            let tried = late.iter().chain(early).take(CANDIDATES).copied();
            // One that lacks more is taken now and then, since the nearest may be a dead end.
            let is_picky = random.random_ratio(3, 4);
            tried.min_by_key(|&step| game.unmet(step).min(if is_picky { u32::MAX } else { 1 }))
        };
        let mut step = match &atom.source {
            Source::Sum(terms) => {
                let (early, late) = terms.split_at(random.random_range(0..=terms.len()));
                let moves = late
                    .iter()
                    .chain(early)
                    .map(|&(place, weight)| (place, (weight > 0) == raises));
                let mut moves = moves.filter(|&(place, up)| up || marking[place as usize] > 0);
                moves.find_map(|(place, up)| nearest(expanded.changers.of(place, up), random))?
            }
            Source::Enabled(_, steps) if raises => match focus % 2 {
                0 => nearest(steps, random)?,
                _ => *steps.get((focus / 2).checked_rem(steps.len())?)?,
            },
            Source::Enabled(_, steps) => {
                let (early, late) = steps.split_at(random.random_range(0..=steps.len()));
                let enabled = *late.iter().chain(early).find(|&&step| game.is_enabled(step))?;
                let guards: Vec<_> = arcs_of(enabled).iter().filter(|it| it.has_guard()).collect();
                let arcs = guards.choose(random)?;
                nearest(expanded.changers.of(arcs.place, arcs.takes == 0), random)?
            }
            Source::AnyEnabled | Source::Ml(_) => return None,
        };
        for _ in 0..REGRESSION_DEPTH {
            if game.is_enabled(step) {
                return Some(step);
            }
            let mut unmet =
                arcs_of(step).iter().filter(|it| !it.allows(marking[it.place as usize]));
            let arcs = unmet.nth(random.random_range(0..game.unmet(step)) as usize)?;
            step = nearest(
                expanded.changers.of(arcs.place, marking[arcs.place as usize] < arcs.takes),
                random,
            )?;
        }
        None
    }
}
