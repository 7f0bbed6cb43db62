//! Why a binding is not enabled in a marking.

use std::fmt;

use super::{ArcKind, Label, Marking, Meter, Net, NetArc, Rule, Stamped, TimeMode, Timing};
use super::{Binding, TransitionId};
use crate::error::Result;
use crate::limits::Limits;
use crate::ml::{Bag, Context, Value};

/// One reason why a step is not enabled. Tokens and conditions are CPN ML.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disabled {
    /// A condition of the guard is false.
    #[non_exhaustive]
    Guard {
        /// As the model writes it.
        condition: String,
    },
    /// A place does not hold what the input arcs take from it.
    #[non_exhaustive]
    Lacks {
        /// Its name.
        place: String,
        /// The tokens that are missing, or the arc's inscription if the place is empty and the
        /// step leaves a variable of the arc open.
        tokens: String,
    },
    /// An inhibitor arc forbids the tokens on a place.
    #[non_exhaustive]
    Inhibited {
        /// Its name.
        place: String,
    },
    /// The step would leave more tokens on a place than it may hold.
    #[non_exhaustive]
    Capacity {
        /// Its name.
        place: String,
    },
    /// A transition with a more urgent priority is enabled.
    #[non_exhaustive]
    Priority {
        /// Its name.
        transition: String,
    },
    /// Its tokens are not ready before another step occurs, or before the horizon.
    NotReady,
    /// No values of the variables that the step leaves open, and no outcome of its code or its
    /// draws, meet the guard and all arcs together.
    NoBinding,
}

impl fmt::Display for Disabled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guard { condition } => write!(f, "`{condition}` is false"),
            Self::Lacks { place, tokens } => write!(f, "{place} lacks {tokens}"),
            Self::Inhibited { place } => write!(f, "the tokens on {place} inhibit it"),
            Self::Capacity { place } => write!(f, "{place} would be over its capacity"),
            Self::Priority { transition } => write!(f, "{transition} has priority"),
            Self::NotReady => f.write_str("its tokens are not ready in time"),
            Self::NoBinding => f.write_str("no binding meets the guard and all arcs together"),
        }
    }
}

/// A transition with values for some of its variables.
pub(crate) struct PartialBinding {
    pub transition: TransitionId,
    /// By the variable's slot.
    pub values: Vec<Option<Value>>,
}

impl PartialBinding {
    pub fn matches(&self, binding: &Binding) -> bool {
        let agrees =
            |(given, value): (&Option<Value>, _)| given.as_ref().is_none_or(|it| it == value);
        self.transition == binding.transition && self.values.iter().zip(&binding.values).all(agrees)
    }

    fn binds(&self, slots: &[usize]) -> bool {
        slots.iter().all(|&slot| self.values[slot].is_some())
    }

    /// The values for evaluation. What is open is never read.
    fn slots(&self) -> Vec<Value> {
        self.values.iter().map(|value| value.clone().unwrap_or(Value::Unit)).collect()
    }
}

impl Net {
    /// The reasons why no binding that matches `step` is among the `enabled` ones of `marking`.
    /// What cannot be evaluated with the values given is passed over.
    pub fn why_disabled(
        &self,
        step: &PartialBinding,
        marking: &Marking,
        enabled: &[Binding],
        limits: &Limits,
    ) -> Result<Vec<Disabled>> {
        let (transition, step) = (self.transition(step.transition), &self.completed(step, marking));
        let time = Some(marking.clock().unwrap_or_default());
        let mut context = Context::new();
        context.time = time;
        context.ignore_delays = true;
        let slots = step.slots();
        let mut reasons = Vec::new();
        for conjunct in transition.guard.iter().flat_map(|guard| guard.conjuncts()) {
            let condition = &conjunct.condition;
            if step.binds(condition.variables())
                && matches!(condition.holds(&slots, &mut context), Ok(false))
            {
                let condition = condition.span().text().trim().to_owned();
                reasons.push(Disabled::Guard { condition });
            }
        }
        let mut arcs: Vec<_> = transition.arcs.iter().collect();
        arcs.sort_by_key(|arc| arc.place);
        for arcs in arcs.chunk_by(|a, b| a.place == b.place) {
            let held = &marking.bags[arcs[0].place.index()];
            reasons.extend(self.obstacle_at_place(arcs, held, step, &mut context));
        }
        if !reasons.is_empty() {
            return Ok(reasons);
        }
        if !self.has_untimed_firing(step, marking, &mut context, limits)? {
            return Ok(vec![Disabled::NoBinding]);
        }
        let mut others = enabled.iter().map(|binding| self.transition(binding.transition));
        Ok(vec![match others.find(|other| other.priority < transition.priority) {
            Some(other) => Disabled::Priority { transition: other.name.to_string() },
            None if self.keeps_time() => Disabled::NotReady,
            None => Disabled::NoBinding,
        }])
    }

    /// Adds the values that a step must have, because only one token fits the pattern of an arc.
    fn completed(&self, step: &PartialBinding, marking: &Marking) -> PartialBinding {
        let mut step = PartialBinding { values: step.values.clone(), ..*step };
        for arc in
            self.transition(step.transition).arcs.iter().filter(|arc| arc.kind == ArcKind::Input)
        {
            let Label::Term(term) = &arc.label else { continue };
            let [summand] = term.summands() else { continue };
            let Some((1.., pattern)) = summand.pattern() else { continue };
            let bound: Vec<_> = step.values.iter().map(Option::is_some).collect();
            let mut fitting = marking.bags[arc.place.index()].iter().filter_map(|(token, _)| {
                let mut slots = step.slots();
                pattern.matches(token, &mut slots, &bound).then_some(slots)
            });
            if let (Some(slots), None) = (fitting.next(), fitting.next()) {
                drop(fitting);
                pattern
                    .variables()
                    .iter()
                    .for_each(|&slot| step.values[slot] = Some(slots[slot].clone()));
            }
        }
        step
    }

    /// What the `arcs` of a step that touch one place find wrong with the tokens `held` there.
    fn obstacle_at_place(
        &self,
        arcs: &[&NetArc],
        held: &Bag,
        step: &PartialBinding,
        context: &mut Context,
    ) -> Option<Disabled> {
        let id = arcs[0].place;
        let place = self.place(id).name.to_string();
        let slots = step.slots();
        let mut taken = Bag::new();
        let mut given = Bag::new();
        let mut is_reset = false;
        // Whether `taken` and `given` tell how many tokens the place has afterwards.
        let mut is_known = true;
        for arc in arcs {
            let tokens = match &arc.label {
                Label::Term(term) if !step.binds(term.variables()) => None,
                label => label.eval(&slots, context).ok(),
            };
            match (arc.kind, tokens, &arc.label) {
                (ArcKind::Input, Some(tokens), _) => taken = taken.checked_add(&tokens)?,
                (ArcKind::Output, Some(tokens), _) => given = given.checked_add(&tokens)?,
                (ArcKind::Input, None, Label::Term(term))
                    if held.is_empty()
                        && term.summands().iter().any(|it| it.pattern().is_some()) =>
                {
                    let tokens = term.span().text().trim().to_owned();
                    return Some(Disabled::Lacks { place, tokens });
                }
                (ArcKind::Inhibitor, Some(tokens), _) => {
                    if tokens.iter().any(|(colour, count)| held.count(colour) >= count) {
                        return Some(Disabled::Inhibited { place });
                    }
                }
                (ArcKind::Unready, ..) if self.keeps_time() => {}
                (ArcKind::Empty | ArcKind::Unready, ..) if !held.is_empty() => {
                    return Some(Disabled::Inhibited { place });
                }
                (ArcKind::Empty | ArcKind::Unready, ..) => {}
                (ArcKind::Reset, ..) => is_reset = true,
                _ => is_known = false,
            }
        }
        if !held.contains(&taken) {
            let tokens = self.show_tokens(id, &taken.saturating_sub(held));
            return Some(Disabled::Lacks { place, tokens });
        }
        let after = given.size() + if is_reset { 0 } else { held.size() - taken.size() };
        let is_over = self.place(id).capacity.is_some_and(|most| after > most.into());
        (is_known && is_over && !given.is_empty()).then_some(Disabled::Capacity { place })
    }

    /// Whether the step could occur if there were no priorities and every token were ready.
    fn has_untimed_firing(
        &self,
        step: &PartialBinding,
        marking: &Marking,
        context: &mut Context,
        limits: &Limits,
    ) -> Result<bool> {
        let rule = Rule::new(self, step.transition, self.time_mode().and(Some(TimeMode::Ignore)))?;
        let unstamped = |bag: &Bag| bag.entries().iter().cloned().map(Stamped::from).collect();
        let tokens = marking.bags.iter().map(unstamped).collect();
        let held = Timing { clock: marking.clock().unwrap_or_default(), tokens };
        let meter = &mut Meter::new(limits, u64::MAX);
        let mut firings = Vec::new();
        context.first_outcome();
        for ready in rule.enabling(self, &held, context, meter)?.ready {
            rule.fire(self, &ready, &held, context, meter, &mut firings)?;
        }
        Ok(firings.iter().any(|firing| step.matches(&firing.binding)))
    }
}
