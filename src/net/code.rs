//! How a transition's code is run under each mode of time, and what to say when it cannot be.

use super::{Binding, Label, MAX_TOKENS, Net, PlaceId, Stamped, TimeMode, Tokens, Transition};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::ml::{Action, Bag, Context, EffectKind, Kind, Real, Refusal, Stamp, Time, Value};
use crate::setting::Sentence;

impl Net {
    /// Fits a context to the mode of time.
    pub fn prepare(&self, mut context: Context) -> Context {
        context.ignore_delays = !self.keeps_time();
        context
    }

    /// Each place's first tokens, in order, with a stamp of 0 where there is no time.
    pub fn initial_tokens(&self, context: &mut Context) -> Result<Vec<Vec<Stamped>>> {
        let relative = self.time_mode() == Some(TimeMode::Relative);
        let tokens = |(id, place): (PlaceId, &super::Place)| {
            let fail =
                |error: Diagnostic| error.note(format!("in the initial marking of {}", place.name));
            let mut tokens: Vec<Stamped> = match &place.initial_term {
                None => place.initial.entries().iter().cloned().map(Stamped::from).collect(),
                Some(term) if context.ignore_delays || !place.colours.is_timed() => term
                    .produce(&[], context)
                    .map_err(fail)?
                    .into_iter()
                    .map(Stamped::from)
                    .collect(),
                Some(term) => {
                    let tokens = term.produce_timed(&[], context).map_err(fail)?.into_iter();
                    let stamped = |(colour, Stamp::After(stamp) | Stamp::At(stamp), count)| {
                        let stamp = if relative { Time::default().max(stamp) } else { stamp };
                        Stamped { colour, stamp, count }
                    };
                    tokens.map(stamped).filter(|token| token.count > 0).collect()
                }
            };
            tokens.sort_unstable();
            for colour in tokens.chunk_by(|a, b| a.colour == b.colour) {
                if colour.iter().map(|each| u128::from(each.count)).sum::<u128>()
                    > MAX_TOKENS.into()
                {
                    return Err(self.overflow(id));
                }
            }
            tokens.dedup_by(|next, kept| {
                let same = (&next.colour, next.stamp) == (&kept.colour, kept.stamp);
                kept.count += if same { next.count } else { 0 };
                same
            });
            Ok(tokens)
        };
        self.place_ids().zip(&self.places).map(tokens).collect()
    }

    /// The error for a place with more than [`MAX_TOKENS`].
    pub fn overflow(&self, place: PlaceId) -> Error {
        let name = &self.place(place).name;
        Error::input(format!("place {name} would hold more than {MAX_TOKENS} tokens"))
            .or_in(&self.file)
    }

    /// Names the binding whose occurrence caused a fault of the model.
    pub fn blame(&self, error: Error, binding: &Binding) -> Error {
        match error.kind() {
            ErrorKind::Input => error.note(format!("in transition {}", self.show_binding(binding))),
            _ => error,
        }
    }

    /// What the user can do about a failure that a continuous draw caused.
    pub(super) fn advice(&self, transition: &Transition, context: &Context) -> Option<Sentence> {
        let draws = || transition.effects().filter(|each| each.kind == EffectKind::ContinuousDraw);
        let is_cause = context.refusal == Some(Refusal::ContinuousDraw);
        let only_delays = draws().all(|draw| draw.in_delay) || transition.is_idle();
        is_cause.then(|| match (self.keeps_time(), only_delays) {
            (true, true) => Sentence::new(
                "the draw only feeds a delay, so it is harmless under `{}`",
                [("time", "ignore")],
            ),
            (true, false) => Sentence::new(
                "`simulate` can run such a model, as can `{}` if the draw only feeds delays",
                [("time", "ignore")],
            ),
            (false, _) => Sentence::plain("`simulate` can run such a model"),
        })
    }
}

impl Transition {
    /// A zero for each number that the code segment writes and that no token depends on.
    fn delay_outputs(&self) -> Vec<(usize, Value)> {
        let in_tokens = |slot| {
            self.arcs.iter().any(|arc| match &arc.label {
                Label::Term(term) => term.summands().iter().any(|part| part.depends_on(slot)),
                Label::Weight(_) => false,
            })
        };
        let zero = |slot: usize| match self.variables[slot].colours.kind() {
            Kind::Int(range) => Some(Value::Int(range.map_or(0, |range| range.0))),
            Kind::Real(range) => Some(Value::Real(Real::new(range.map_or(0.0, |range| range.0)))),
            _ => None,
        };
        let outputs =
            self.action.iter().flat_map(Action::outputs).filter(|&&slot| !in_tokens(slot));
        outputs.filter_map(|&slot| Some((slot, zero(slot)?))).collect()
    }

    /// Whether the code segment only computes delays.
    fn is_idle(&self) -> bool {
        let acts = |kind| matches!(kind, EffectKind::Io | EffectKind::WritesReference);
        self.action.as_ref().is_some_and(|action| {
            !action.outputs().is_empty()
                && !action.effects().iter().any(|effect| acts(effect.kind))
                && self.delay_outputs().len() == action.outputs().len()
        })
    }

    /// Runs the code segment. When time is ignored, one that only computes delays is skipped, and
    /// one with a continuous draw gives 0 for its delays, in a graph and in a simulation alike.
    pub(super) fn act(
        &self,
        values: &mut [Value],
        time: Option<TimeMode>,
        context: &mut Context,
    ) -> Result<(), Diagnostic> {
        let Some(action) = &self.action else { return Ok(()) };
        let ignored = time == Some(TimeMode::Ignore);
        if ignored && self.is_idle() {
            self.delay_outputs().into_iter().for_each(|(slot, zero)| values[slot] = zero);
            return Ok(());
        }
        let draws = ignored && action.effects().find(EffectKind::ContinuousDraw).is_some();
        action.run(values, &if draws { self.delay_outputs() } else { Vec::new() }, context)
    }

    /// Whether a variable has its value before the code segment runs.
    pub(super) fn binds(&self, slot: usize) -> bool {
        self.action.as_ref().is_none_or(|action| !action.outputs().contains(&slot))
    }
}

impl Label {
    /// The tokens that an input or inhibitor arc speaks of, without time.
    pub(super) fn eval(&self, values: &[Value], context: &mut Context) -> Result<Bag, Diagnostic> {
        match self {
            Self::Weight(weight) => Ok(units(*weight)),
            Self::Term(term) => term.eval(values, context),
        }
    }

    /// The tokens that an output arc gives, without time.
    pub(super) fn produce(
        &self,
        values: &[Value],
        context: &mut Context,
    ) -> Result<Bag, Diagnostic> {
        match self {
            Self::Weight(weight) => Ok(units(*weight)),
            Self::Term(term) => term.produce(values, context),
        }
    }
}

fn units(count: Tokens) -> Bag {
    Bag::of(Value::Unit, count)
}
