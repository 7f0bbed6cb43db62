//! What an evaluation may use: work, the model's clock, random draws and references.

use hashbrown::HashMap;
use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::calls::Calls;
use super::{ColourSet, Refusal, Time, Value};

/// The time that an inscription gives a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stamp {
    /// A delay, from `@+` or `@++`. It is 0 for a token written without time.
    After(Time),
    /// An absolute time, from `@`.
    At(Time),
}

/// Where random draws come from.
#[derive(Clone, Debug, Default)]
pub(crate) enum Draws {
    /// Every draw is an error.
    #[default]
    Refuse,
    Seeded(Pcg64),
    /// Draw number `i` of [`Context::drawn`] takes the choice at `i`, or 0 past the end.
    /// A continuous draw is an error.
    Scripted(Vec<u64>),
}

/// A draw with finitely many outcomes that took place.
#[derive(Clone, Debug)]
pub(crate) struct Draw {
    /// How many outcomes were possible.
    pub outcomes: u64,
    /// Which of them it was, from 0.
    pub choice: u64,
    pub value: Value,
    /// Shows `value`.
    pub colours: ColourSet,
}

/// Each worker keeps one and uses it for all its evaluations.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    /// The work that each evaluation may do. A small call costs 4, as do 32 bytes of memory.
    pub fuel: u64,
    /// The work of all evaluations since this was last reset.
    pub spent: u64,
    /// What `time ()` gives. Reading the clock is an error while this is `None`.
    pub time: Option<Time>,
    /// Delays and time stamps inside expressions are not evaluated, and count as 0. A continuous
    /// draw that cannot be made fails only where its value is needed.
    pub ignore_delays: bool,
    pub draws: Draws,
    /// The finite draws since this was last cleared.
    pub drawn: Vec<Draw>,
    /// Declared references may be assigned. The new contents live in this context alone, so a
    /// fresh one starts from the declared values.
    pub allow_writes: bool,
    /// Why the last evaluation that failed did so, if it was refused.
    pub refusal: Option<Refusal>,
    /// The new contents of declared references, by their addresses.
    pub(super) written: HashMap<usize, Value>,
    /// The machine's stack between evaluations, kept for its allocation.
    pub(super) stack: Vec<Value>,
    pub(super) calls: Calls,
}

impl Default for Context {
    /// Allows only pure computation, at time 0.
    fn default() -> Self {
        Self {
            fuel: 100_000_000,
            spent: 0,
            time: Some(Time::default()),
            ignore_delays: false,
            draws: Draws::Refuse,
            drawn: Vec::new(),
            allow_writes: false,
            refusal: None,
            written: HashMap::new(),
            stack: Vec::new(),
            calls: Calls::default(),
        }
    }
}

impl Context {
    pub fn new() -> Self {
        Self::default()
    }

    /// For simulation: every draw and assignment is allowed.
    pub fn seeded(seed: u64) -> Self {
        let draws = Draws::Seeded(Pcg64::seed_from_u64(seed));
        Self { draws, allow_writes: true, ..Self::default() }
    }

    /// Starts to list the outcomes of some evaluations: run them, then again for as long as
    /// [`Self::next_outcome`] holds.
    pub fn first_outcome(&mut self) {
        self.drawn.clear();
        self.draws = Draws::Scripted(Vec::new());
    }

    /// Scripts the choices that follow those in `drawn`, and clears it. False after the last.
    pub fn next_outcome(&mut self) -> bool {
        while self.drawn.pop_if(|draw| draw.choice + 1 == draw.outcomes).is_some() {}
        let mut script: Vec<u64> = self.drawn.drain(..).map(|draw| draw.choice).collect();
        let more = script.last_mut().map(|last| *last += 1).is_some();
        self.draws = Draws::Scripted(script);
        more
    }
}
