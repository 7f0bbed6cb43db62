//! A part of a component as a safe system, with tokens on demand at its inputs.
//!
//! A place that never holds two tokens is a slot as it is. Any other place is *counted*: its slot
//! always holds one token, whose value is the number of tokens on the place. This is the execution
//! semantics of Esparza, Römer and Vogler, kept to the places that need it. Unfolding finds them:
//! it starts again whenever it sees two tokens in a slot.
//!
//! The systems built on a part keep its slots and its rules first, under their own numbers.

use super::component::{MessageId, Pco};
use super::prefix::{self, Budget, Ending, Prefix, Slot, System, Token};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::net::{MAX_TOKENS, Rows, Tokens};

/// All the arcs between one move and one place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PlaceArcs {
    pub slot: Slot,
    pub take: Tokens,
    pub give: Tokens,
    /// The place must hold fewer tokens than this: the weight of an inhibitor arc.
    pub below: Option<Tokens>,
    pub reset: bool,
}

/// A ground transition, with its arcs to inner places apart from its messages.
#[derive(Clone, Debug)]
pub(super) struct Move {
    pub transition: usize,
    pub touches: Vec<PlaceArcs>,
    /// Sorted, with an entry for each copy.
    pub inputs: Vec<MessageId>,
    pub outputs: Vec<MessageId>,
}

#[derive(Clone, Debug)]
pub(super) struct Part {
    /// The PCOs of its messages, in ascending order. Its testers are in this order too.
    pub pcos: Vec<Pco>,
    /// The ground place of each slot. There is one more slot for each move that takes from no inner
    /// place: the move takes its token and puts it back, so that its occurrences are ordered.
    pub places: Vec<u32>,
    /// By slot.
    pub initial: Vec<Tokens>,
    /// By slot, whether it is counted.
    pub counted: Vec<bool>,
    pub moves: Vec<Move>,
    /// The preset of each move, as positions in its `touches`.
    takes: Vec<Vec<usize>>,
}

impl Part {
    pub fn new(
        pcos: Vec<Pco>,
        mut initial: Vec<Tokens>,
        places: Vec<u32>,
        mut moves: Vec<Move>,
    ) -> Self {
        for step in moves.iter_mut().filter(|step| step.touches.iter().all(|each| each.take == 0)) {
            let slot = initial.len() as Slot;
            step.touches.push(PlaceArcs { slot, take: 1, give: 1, ..PlaceArcs::default() });
            initial.push(1);
        }
        let counted = initial.iter().map(|&tokens| tokens > 1).collect();
        let touches = moves.iter().flat_map(|step| &step.touches);
        let needs_count =
            touches.filter(|t| t.take.max(t.give) > 1 || t.below.is_some() || t.reset);
        let needs_count: Vec<_> = needs_count.map(|touch| touch.slot).collect();
        let mut part = Self { pcos, places, initial, counted, moves, takes: Vec::new() };
        part.make_counted(&needs_count);
        part
    }

    /// Makes these slots counted ones.
    fn make_counted(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.counted[slot as usize] = true);
        let takes = self.moves.iter().map(|Move { touches, .. }| {
            let taken =
                |&at: &usize| touches[at].take > 0 || self.counted[touches[at].slot as usize];
            (0..touches.len()).filter(taken).collect()
        });
        self.takes = takes.collect();
    }

    /// How many slots a move takes from. A system built on the part lists these first.
    pub fn arity(&self, rule: usize) -> usize {
        self.takes[rule].len()
    }

    /// The tokens that a move gives, from the values of those that it takes.
    pub fn gives(&self, rule: usize, values: &[u64]) -> Result<Vec<Token>> {
        let mut values = values.iter();
        let mut gives = Vec::new();
        for &PlaceArcs { slot, take, give, reset, .. } in &self.moves[rule].touches {
            let counted = self.counted[slot as usize];
            let held = if counted || take > 0 { values.next().copied() } else { None };
            let value = give + held.filter(|_| !reset).map_or(0, |held| held - take);
            if value > MAX_TOKENS {
                return Err(Error::input(format!("a place gets more than {MAX_TOKENS} tokens")));
            }
            if counted || value > 0 {
                gives.push(Token { slot, value });
            }
        }
        Ok(gives)
    }

    /// Runs `attempt`, which unfolds a system built on this part. Whenever that finds two tokens in
    /// a slot, the slot becomes counted and `attempt` runs again.
    pub fn until_safe<T>(
        &mut self,
        mut attempt: impl FnMut(&Self) -> Result<(T, Ending)>,
    ) -> Result<(T, Ending)> {
        loop {
            match attempt(self)? {
                (_, Ending::Unsafe(slots)) => self.make_counted(&slots),
                done => return Ok(done),
            }
        }
    }

    /// Unfolds the part by itself, up to the first event that passes a test. `stop()` makes that
    /// test, anew for each attempt, since it may keep state.
    pub fn unfold<F: FnMut(&Self, &Prefix, prefix::EventId) -> bool>(
        &mut self,
        budget: Budget,
        limits: &Limits,
        stop: impl Fn() -> F,
    ) -> Result<(Prefix, Ending)> {
        self.until_safe(|part| prefix::build(&mut PartAlone { part, stop: stop() }, budget, limits))
    }

    pub fn slots(&self) -> usize {
        self.initial.len()
    }

    pub fn tokens(&self) -> Vec<Token> {
        let tokens = (0..).zip(&self.initial).map(|(slot, &value)| Token { slot, value });
        tokens.filter(|token| token.value > 0 || self.counted[token.slot as usize]).collect()
    }

    pub fn presets(&self) -> Vec<Vec<Slot>> {
        let moves = self.moves.iter().zip(&self.takes);
        moves.map(|(step, takes)| takes.iter().map(|&at| step.touches[at].slot).collect()).collect()
    }

    /// Like [`System::admits`], and true at the rules and positions that are not the part's.
    pub fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        self.takes.get(rule).and_then(|takes| takes.get(position)).is_none_or(|&at| {
            let touch = self.moves[rule].touches[at];
            value >= touch.take && touch.below.is_none_or(|below| value < below)
        })
    }

    /// Which places have an inhibitor or a reset arc, so that all events that touch them are ordered.
    pub fn ordered(&self) -> Vec<bool> {
        let mut ordered = vec![false; self.slots()];
        for touch in self.moves.iter().flat_map(|step| &step.touches) {
            ordered[touch.slot as usize] |= touch.below.is_some() || touch.reset;
        }
        ordered
    }

    /// For each move, whether it might occur infinitely often although only finitely many inputs
    /// come. Moves for which `occur` is false are known never to occur.
    pub fn endless(&self, occur: impl Fn(usize) -> bool) -> Vec<bool> {
        let moves = || self.moves.iter().enumerate();
        let mut endless: Vec<_> = moves().map(|(at, m)| occur(at) && m.inputs.is_empty()).collect();
        let touches = || moves().flat_map(|(at, m)| m.touches.iter().map(move |touch| (at, touch)));
        // A move that drains a place ends unless an endless one fills it.
        let drains = Rows::grouped(self.slots(), || {
            touches().filter(|(_, t)| t.take > t.give).map(|(at, t)| (t.slot as usize, at))
        });
        let fills = |touch: &PlaceArcs| touch.give > touch.take;
        let mut fillers = vec![0_usize; self.slots()];
        for (_, touch) in touches().filter(|&(at, touch)| endless[at] && fills(touch)) {
            fillers[touch.slot as usize] += 1;
        }
        let mut dry: Vec<_> = (0..self.slots()).filter(|&slot| fillers[slot] == 0).collect();
        while let Some(slot) = dry.pop() {
            for &at in drains.row(slot) {
                if std::mem::take(&mut endless[at]) {
                    for touch in self.moves[at].touches.iter().filter(|touch| fills(touch)) {
                        let slot = touch.slot as usize;
                        fillers[slot] -= 1;
                        dry.extend((fillers[slot] == 0).then_some(slot));
                    }
                }
            }
        }
        endless
    }
}

/// A part with nothing added, as a [`System`].
struct PartAlone<'a, F> {
    part: &'a Part,
    stop: F,
}

impl<F: FnMut(&Part, &Prefix, prefix::EventId) -> bool> System for PartAlone<'_, F> {
    fn slots(&self) -> usize {
        self.part.slots()
    }

    fn initial(&self) -> Vec<Token> {
        self.part.tokens()
    }

    fn presets(&self) -> Vec<Vec<Slot>> {
        self.part.presets()
    }

    fn admits(&self, rule: usize, position: usize, value: u64) -> bool {
        self.part.admits(rule, position, value)
    }

    fn fire(&mut self, rule: usize, values: &[u64]) -> Result<Vec<Vec<Token>>> {
        Ok(vec![self.part.gives(rule, values)?])
    }

    fn stops_at(&mut self, prefix: &Prefix, event: prefix::EventId) -> bool {
        (self.stop)(self.part, prefix, event)
    }
}
