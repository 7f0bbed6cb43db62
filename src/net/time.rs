//! Model time: which graph of a timed net is meant, and the time stamps of a marking.

use std::fmt;

use super::{ArcKind, Label, Marking, Net, NetArc, Transition};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::ml::{Action, Bag, Effect, EffectKind, Effects, Expr, Guard, Time, Value};
use crate::setting::{Sentence, Setting};

/// Which occurrence graph of a timed net to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum TimeMode {
    /// Markings hold the clock and absolute time stamps.
    Exact,
    /// Time stamps count from the current time, and one in the past counts as now.
    Relative,
    /// The net runs as if it had no time.
    Ignore,
}

impl TimeMode {
    /// The value of `time` in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Relative => "relative",
            Self::Ignore => "ignore",
        }
    }
}

impl fmt::Display for TimeMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What the user asked for. It means nothing to a net without timed places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TimeOptions {
    pub mode: Option<TimeMode>,
    /// No binding occurs after this time.
    pub horizon: Option<Time>,
}

/// So many tokens of one colour and one time stamp. The order is by colour and then by stamp.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stamped {
    pub colour: Value,
    pub stamp: Time,
    pub count: u64,
}

/// The time in a marking of a timed net.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Timing {
    /// When the marking was reached. It is 0 under relative time.
    pub clock: Time,
    /// The tokens of each place in order, with a stamp of 0 where the place is not timed.
    pub tokens: Vec<Vec<Stamped>>,
}

impl From<(Value, u64)> for Stamped {
    fn from((colour, count): (Value, u64)) -> Self {
        Self { colour, stamp: Time::default(), count }
    }
}

impl From<Timing> for Marking {
    fn from(timing: Timing) -> Self {
        let bags = timing.tokens.iter().map(|tokens| colours(tokens.iter().cloned())).collect();
        Self { bags, timing: Some(Box::new(timing)) }
    }
}

impl Marking {
    /// For each time stamp but the latest, in order, the tokens whose stamps are no later.
    /// With the whole marking, these show all its stamps to what sees only multisets.
    pub fn stages(&self) -> Vec<(Time, Vec<Bag>)> {
        let Some(timing) = &self.timing else { return Vec::new() };
        let mut stamps: Vec<_> = timing.tokens.iter().flatten().map(|each| each.stamp).collect();
        stamps.sort_unstable();
        stamps.dedup();
        stamps.pop();
        let ready = |by: Time, tokens: &[Stamped]| {
            colours(tokens.iter().filter(|each| each.stamp <= by).cloned())
        };
        let stage = |by| (by, timing.tokens.iter().map(|tokens| ready(by, tokens)).collect());
        stamps.into_iter().map(stage).collect()
    }
}

/// A place's tokens without their stamps. No place holds so many that a count could overflow.
pub(crate) fn colours(tokens: impl Iterator<Item = Stamped>) -> Bag {
    Bag::sum(tokens.map(|each| (each.colour, each.count))).unwrap_or_default()
}

impl Transition {
    /// What each of its pieces of code may do.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        let arcs = self.arcs.iter().filter_map(|arc| match &arc.label {
            Label::Term(term) => Some(term.effects()),
            Label::Weight(_) => None,
        });
        (self.guard.iter().map(Guard::effects))
            .chain(self.action.iter().map(Action::effects))
            .chain(self.delay.iter().map(Expr::effects))
            .chain(arcs)
            .flat_map(Effects::iter)
    }
}

impl Net {
    /// The graph that is built, or `None` if no place is timed. The default is relative time,
    /// which is finite most often, unless only exact time can serve.
    pub fn time_mode(&self) -> Option<TimeMode> {
        let default = || match self.time.horizon.is_some() || self.clock_use().is_some() {
            true => TimeMode::Exact,
            false => TimeMode::Relative,
        };
        let timed = self.places.iter().any(|place| place.colours.is_timed());
        timed.then(|| self.time.mode.unwrap_or_else(default))
    }

    /// Whether markings hold time stamps.
    pub fn keeps_time(&self) -> bool {
        matches!(self.time_mode(), Some(TimeMode::Exact | TimeMode::Relative))
    }

    pub fn is_within_horizon(&self, time: Time) -> bool {
        self.time.horizon.is_none_or(|horizon| time <= horizon)
    }

    /// Chooses the graph. Relative time is refused where the net depends on absolute time.
    pub fn set_time(&mut self, options: TimeOptions) -> Result<()> {
        if let Some(mode) = options.mode.filter(|&mode| mode != TimeMode::Exact)
            && options.horizon.is_some()
        {
            let settings = [Setting::from("horizon"), ("time", mode.name()).into()];
            let message = Sentence::new("{} needs a clock, and `{}` has none", settings);
            return Err(Diagnostic::error_on(message).into());
        }
        self.time = options;
        if self.time_mode() == Some(TimeMode::Ignore) {
            let read = self.clock_read_outside_delays().map(|effect| effect.span.clone());
            let warning = Diagnostic::warning_on(Sentence::new(
                "the clock stays at 0 under `{}`",
                [("time", "ignore")],
            ));
            self.warnings.extend(read.map(|span| warning.at(span)));
        }
        let relative = self.time_mode() == Some(TimeMode::Relative);
        let Some(effect) = self.clock_use().filter(|_| relative) else { return Ok(()) };
        let cause = match effect.kind {
            EffectKind::ReadsClock => "reads the clock",
            _ => "gives an absolute time stamp",
        };
        let message = format!("time cannot be relative, since `{}` {cause}", effect.name);
        let advice = Sentence::new(
            "use `{}`, with a `{}` if the net runs for ever",
            [Setting::from(("time", "exact")), "horizon".into()],
        );
        Err(Diagnostic::error(message).at(effect.span.clone()).advice(advice).into())
    }

    fn clock_read_outside_delays(&self) -> Option<&Effect> {
        let mut effects = self.transitions.iter().flat_map(Transition::effects);
        effects.find(|effect| effect.kind == EffectKind::ReadsClock && !effect.in_delay)
    }

    /// Whether the treatment of time may keep steps of the net out of its graph.
    pub fn may_lose_steps(&self) -> bool {
        self.time.horizon.is_some() || self.lost_by_ignoring_time().is_some()
    }

    /// If time is ignored, why that may lose firing sequences. Otherwise it only adds some.
    pub fn lost_by_ignoring_time(&self) -> Option<&'static str> {
        let arcs = || self.transitions.iter().flat_map(|each| &each.arcs);
        let resets_timed = |arc: &NetArc| {
            matches!(arc.kind, ArcKind::Reset | ArcKind::Drain)
                && self.place(arc.place).colours.is_timed()
        };
        if self.time_mode() != Some(TimeMode::Ignore) {
            None
        } else if self.has_priorities() {
            Some("with time ignored, a priority also wins where it would have to wait")
        } else if arcs().any(resets_timed) {
            Some("with time ignored, a reset arc also removes tokens that are not ready")
        } else if arcs().any(|arc| arc.kind == ArcKind::Unready) {
            Some("with time ignored, an inhibitor arc also sees tokens that are not ready")
        } else {
            self.clock_read_outside_delays().map(|_| "with time ignored, the clock stays at 0")
        }
    }

    /// The first place where a transition depends on absolute time.
    pub fn clock_use(&self) -> Option<&Effect> {
        let mut effects = self.transitions.iter().flat_map(Transition::effects);
        effects.find(|each| matches!(each.kind, EffectKind::ReadsClock | EffectKind::AbsoluteStamp))
    }
}
