//! How a transition's code is run under each mode of time, and what to say when it cannot be.

use super::{Binding, Label, MAX_TOKENS, Net, PlaceId, Stamped, TimeMode, Tokens, Transition};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::ml::{Bag, Context, EffectKind, Kind, Real, Stamp, Time, Value};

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
    pub(super) fn advice(
        &self,
        transition: &Transition,
        error: &Diagnostic,
    ) -> Option<&'static str> {
        let draws = || transition.effects().filter(|each| each.kind == EffectKind::ContinuousDraw);
        let is_cause = draws().any(|draw| error.message.contains(&*draw.name));
        let only_delays = draws().all(|draw| draw.in_delay) || transition.idle_action().is_some();
        is_cause.then(|| match self.keeps_time() && only_delays {
            true => "the draw only feeds a delay, so it is harmless under `--time ignore`",
            false => "`simulate` can run such a model",
        })
    }
}

impl Transition {
    /// If the code segment only computes delays, a zero for each slot that it writes.
    pub(super) fn idle_action(&self) -> Option<Vec<(usize, Value)>> {
        let action = self.action.as_ref().filter(|action| !action.outputs().is_empty())?;
        let acts = |kind| matches!(kind, EffectKind::Io | EffectKind::WritesReference);
        if action.effects().iter().any(|effect| acts(effect.kind)) {
            return None;
        }
        let in_tokens = |slot| {
            self.arcs.iter().any(|arc| match &arc.label {
                Label::Term(term) => term.summands().iter().any(|s| s.variables().contains(slot)),
                Label::Weight(_) => false,
            })
        };
        let zero = |slot: usize| match self.variables[slot].colours.kind() {
            Kind::Int(range) => Some(Value::Int(range.map_or(0, |range| range.0))),
            Kind::Real(range) => Some(Value::Real(Real::new(range.map_or(0.0, |range| range.0)))),
            _ => None,
        };
        let outputs = action.outputs().iter();
        outputs.map(|slot| Some((*slot, zero(*slot).filter(|_| !in_tokens(slot))?))).collect()
    }

    /// Runs the code segment. One that only computes delays is skipped when time is ignored.
    pub(super) fn act(
        &self,
        values: &mut [Value],
        time: Option<TimeMode>,
        context: &mut Context,
    ) -> Result<(), Diagnostic> {
        let Some(action) = &self.action else { return Ok(()) };
        match (time == Some(TimeMode::Ignore)).then(|| self.idle_action()).flatten() {
            Some(zeros) => zeros.into_iter().for_each(|(slot, zero)| values[slot] = zero),
            None => action.run(values, context)?,
        }
        Ok(())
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
