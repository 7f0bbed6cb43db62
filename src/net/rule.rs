//! The occurrence rule: which bindings of a transition are enabled, and what each one does.
//!
//! Time follows Jensen and Kristensen. A binding is ready when the tokens that it needs have stamps
//! no later than the clock, and of the ready tokens of one colour it takes those with the latest
//! stamps. Without time, every stamp and the clock are 0.

use smallvec::SmallVec;

use super::binder::{Assignment, Binder, Guards, Meter, Plan, Supply, outcomes};
use super::firing::{Firing, Taken, Taking};
use super::holdings::Holdings;
use super::{
    ArcKind, Binding, Label, Net, NetArc, PlaceId, Stamped, TimeMode, Transition, TransitionId,
};
use crate::diagnostic::Diagnostic;
use crate::error::{ErrorKind, Result};
use crate::ml::{Context, EffectKind, Stamp, Time, Value};

/// A binding that is enabled, unless a capacity or a priority forbids it.
#[derive(Clone, Debug)]
pub(crate) struct Enabled {
    assignment: Assignment,
    taken: Taking,
}

/// What a transition can do in a marking.
#[derive(Debug, Default)]
pub(crate) struct Enabling {
    pub ready: Vec<Enabled>,
    /// The next time at which another of its bindings may be ready.
    pub next: Option<Time>,
}

/// The earlier of two times, where `None` is never.
pub(crate) fn sooner(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}

/// What an assignment finds in the places.
enum Demand {
    /// A token is missing, or an inhibitor arc forbids it.
    Unmet,
    /// The tokens are there, but not ready before this time.
    Until(Time),
    /// It is ready, and takes these tokens.
    Met(Taking),
}

/// Tokens that an input arc asks for. For `x @+ 3` the stamp is 3: it may take `x` that much early.
type Asked = (PlaceId, Stamped);

#[derive(Debug)]
pub(crate) struct Rule {
    pub id: TransitionId,
    time: Option<TimeMode>,
    binder: Binder,
    /// Tests the guard as soon as it can. If that fails, `late` finds whether the error is real.
    early: Plan,
    late: Plan,
    /// The places on whose tokens its enabling or its effect depends, in order.
    pub reads: Vec<PlaceId>,
    /// The places to which it only adds tokens, in order.
    pub feeds: Vec<PlaceId>,
    /// Places that disable it by being empty.
    pub needs: Vec<PlaceId>,
    /// Whether what it does depends on the clock.
    pub is_timed: bool,
    /// Whether its guard or an input reads the clock, and so may come to hold by waiting.
    watches_clock: bool,
    /// For each arc, the slot if it carries just a variable of its place's colour set, which needs no ML.
    lone_variables: Vec<Option<usize>>,
    /// Whether those are all its inputs, each from a place of its own, and it has no time or inhibitor.
    takes_variables: bool,
}

impl Rule {
    pub fn new(net: &Net, id: TransitionId, time: Option<TimeMode>) -> Result<Self, Diagnostic> {
        let keeps_time = time.is_some_and(|mode| mode != TimeMode::Ignore);
        let transition = net.transition(id);
        let binder = Binder::new(net, id);
        let (late, early) =
            (binder.plan(net, 0, Guards::Late)?, binder.plan(net, 0, Guards::Early)?);
        let places = |wanted: &dyn Fn(&NetArc) -> bool| {
            let arcs = transition.arcs.iter().filter(|arc| wanted(arc));
            let mut places: Vec<_> = arcs.map(|arc| arc.place).collect();
            places.sort_unstable();
            places.dedup();
            places
        };
        let reads = places(&|a| a.kind != ArcKind::Output || net.place(a.place).capacity.is_some());
        let feeds = places(&|arc| reads.binary_search(&arc.place).is_err());
        let needs = places(&|arc| match (arc.kind, &arc.label) {
            (ArcKind::Input, Label::Weight(weight)) => *weight > 0,
            (ArcKind::Input, Label::Term(t)) => t.summands().iter().any(|s| s.pattern().is_some()),
            _ => false,
        });
        let tests = transition.arcs.iter().filter_map(|arc| match (arc.kind, &arc.label) {
            (ArcKind::Input | ArcKind::Inhibitor, Label::Term(term)) => Some(term.effects()),
            _ => None,
        });
        let watches_clock = keeps_time
            && (tests.chain(transition.guard.iter().map(|guard| guard.effects())))
                .any(|effects| effects.find(EffectKind::ReadsClock).is_some());
        let is_timed = keeps_time
            && (transition.arcs.iter().any(|arc| net.place(arc.place).colours.is_timed())
                || transition.effects().any(|effect| effect.kind == EffectKind::ReadsClock));
        let lone_variable = |arc: &NetArc| {
            let Label::Term(term) = &arc.label else { return None };
            let colours = &net.place(arc.place).colours;
            term.lone_variable().filter(|&slot| transition.variables[slot].colours == *colours)
        };
        // A value that a guard has made may be too large for a token, which only the ML would notice.
        let inputs = transition.arcs.iter().filter(|arc| arc.kind == ArcKind::Input);
        let from_tokens = Vec::from_iter(inputs.clone().filter_map(lone_variable));
        let is_safe = |slot: &usize| {
            from_tokens.contains(slot) || transition.variables[*slot].colours.is_small()
        };
        let lone_variables: Vec<_> =
            transition.arcs.iter().map(|arc| lone_variable(arc).filter(is_safe)).collect();
        let takes_variables = !is_timed
            && inputs.count() == places(&|arc| arc.kind == ArcKind::Input).len()
            && transition.arcs.iter().zip(&lone_variables).all(|(arc, slot)| match arc.kind {
                ArcKind::Input => slot.is_some(),
                kind => kind != ArcKind::Inhibitor,
            });
        Ok(Self {
            id,
            time,
            binder,
            early,
            late,
            reads,
            feeds,
            needs,
            is_timed,
            watches_clock,
            lone_variables,
            takes_variables,
        })
    }

    /// A place without whose tokens no binding is enabled.
    pub fn needed_place(&self) -> Option<PlaceId> {
        self.needs.first().copied()
    }

    /// The bindings that are ready at the context's time, each once.
    pub fn enabling(
        &self,
        net: &Net,
        holdings: &impl Holdings,
        context: &mut Context,
        meter: &mut Meter<'_>,
    ) -> Result<Enabling> {
        let transition = net.transition(self.id);
        let now = context.time.unwrap_or_default();
        let mut enabling = Enabling::default();
        let blocked = |arc: &NetArc| match arc.kind {
            ArcKind::Empty => holdings.entries(arc.place) > 0,
            ArcKind::Unready => {
                (0..holdings.entries(arc.place)).any(|at| holdings.entry(arc.place, at).1 <= now)
            }
            _ => false,
        };
        if self.needs.iter().any(|&place| holdings.entries(place) == 0)
            || transition.arcs.iter().any(blocked)
        {
            return Ok(enabling);
        }
        let mut assignments = match self.binder.find(net, &self.early, holdings, context, meter) {
            Err(error) if error.kind() == ErrorKind::Input => {
                self.binder.find(net, &self.late, holdings, context, meter)?
            }
            found => found?,
        };
        assignments.sort_unstable();
        assignments.dedup();
        enabling.ready.reserve(assignments.len());
        for assignment in assignments {
            meter.spend(1 + transition.arcs.len() as u64)?;
            if self.takes_variables {
                let taken = self.take_variables(transition, &assignment.values, holdings);
                enabling.ready.extend(taken.map(|taken| Enabled { assignment, taken }));
                continue;
            }
            let values = &assignment.values;
            let blame = |error, context: &Context| {
                net.failure(error, context, self.id, values, |slot| transition.binds(slot))
            };
            let demands =
                outcomes(context, meter, |ml| self.demand(net, values, holdings, ml), blame)?;
            for (demand, draws) in demands {
                match demand {
                    Demand::Unmet => {}
                    Demand::Until(time) => enabling.next = sooner(enabling.next, Some(time)),
                    Demand::Met(taken) => {
                        let mut assignment = assignment.clone();
                        assignment.draws.extend(draws);
                        enabling.ready.push(Enabled { assignment, taken });
                    }
                }
            }
        }
        for &place in self.reads.iter().filter(|_| self.watches_clock) {
            let stamps = (0..holdings.entries(place)).map(|at| holdings.entry(place, at).1);
            enabling.next = sooner(enabling.next, stamps.filter(|&stamp| stamp > now).min());
        }
        Ok(enabling)
    }

    /// What [`demand`](Self::demand) comes to for a rule that `takes_variables`.
    fn take_variables(
        &self,
        transition: &Transition,
        values: &[Value],
        holdings: &impl Holdings,
    ) -> Option<Taking> {
        let mut taken = Taking::new();
        for (&NetArc { place, kind, .. }, slot) in transition.arcs.iter().zip(&self.lone_variables)
        {
            if let (ArcKind::Input, Some(slot)) = (kind, slot) {
                let entry = holdings.select(place, |each| each.cmp(&values[*slot])).next()?;
                taken.push(Taken { place, entry, count: 1 });
            }
        }
        Some(taken)
    }

    /// An arc that cannot be evaluated is an error only if no other arc disables the binding.
    fn demand(
        &self,
        net: &Net,
        values: &[Value],
        holdings: &impl Holdings,
        context: &mut Context,
    ) -> Result<Demand, Diagnostic> {
        let (mut asked, mut failure) = (SmallVec::<[Asked; 6]>::new(), None);
        for arc in &net.transition(self.id).arcs {
            let evaluated = match (arc.kind, &arc.label) {
                (ArcKind::Input, Label::Term(term)) if self.is_timed && term.is_timed() => {
                    term.eval_timed(values, context).and_then(|tokens| {
                        tokens.into_iter().try_for_each(|(colour, stamp, count)| {
                            let stamp = head_start(stamp).map_err(|e| e.at(term.span().clone()))?;
                            asked.push((arc.place, Stamped { colour, stamp, count }));
                            Ok(())
                        })
                    })
                }
                (ArcKind::Input, label) => label.eval(values, context).map(|bag| {
                    asked.extend(bag.into_iter().map(|token| (arc.place, token.into())));
                }),
                (ArcKind::Inhibitor, label) => match label.eval(values, context) {
                    Ok(bag) if bag.iter().any(|(c, n)| !holdings.lacks(arc.place, c, n)) => {
                        return Ok(Demand::Unmet);
                    }
                    evaluated => evaluated.map(drop),
                },
                _ => Ok(()),
            };
            failure = failure.or(evaluated.err());
        }
        asked.sort_unstable();
        let now = context.time.unwrap_or_default();
        let mut ready = now;
        let mut taken = Taking::new();
        for asked in asked.chunk_by(|a, b| a.0 == b.0 && a.1.colour == b.1.colour) {
            match take(asked, holdings, now, &mut taken) {
                Some(time) => ready = ready.max(time),
                None => return Ok(Demand::Unmet),
            }
        }
        match ready > now {
            true => Ok(Demand::Until(ready)),
            false => failure.map_or(Ok(Demand::Met(taken)), Err),
        }
    }

    /// Appends the occurrences of a binding: one for each outcome of its draws that the capacities
    /// allow.
    pub fn fire(
        &self,
        net: &Net,
        enabled: &Enabled,
        holdings: &impl Holdings,
        context: &mut Context,
        meter: &mut Meter<'_>,
        firings: &mut Vec<Firing>,
    ) -> Result<()> {
        let transition = net.transition(self.id);
        let now = context.time.unwrap_or_default();
        let Assignment { values: start, draws: drawn } = &enabled.assignment;
        let occur = |context: &mut Context| {
            let mut values: Box<[Value]> = start.iter().map(Value::copied).collect();
            transition.act(&mut values, self.time, context)?;
            Ok((self.outputs(net, &values, context)?, values))
        };
        let blame = |error, context: &Context| {
            net.failure(error, context, self.id, start, |slot| transition.binds(slot))
        };
        for ((given, values), draws) in outcomes(context, meter, occur, blame)? {
            let draws = drawn.iter().cloned().chain(draws).collect();
            let binding = Binding { transition: self.id, values, draws };
            let mut firing = Firing { binding, taken: enabled.taken.clone(), given };
            firing.reset(transition, holdings, now);
            if self.reads.iter().all(|&place| firing.fits(net, place, holdings)) {
                firings.push(firing);
            }
        }
        Ok(())
    }

    fn outputs(
        &self,
        net: &Net,
        values: &[Value],
        context: &mut Context,
    ) -> Result<Vec<(PlaceId, Stamped)>, Diagnostic> {
        let transition = net.transition(self.id);
        let now = context.time.unwrap_or_default();
        let mut end = now;
        if let Some(delay) = transition.delay.as_ref().filter(|_| self.is_timed) {
            end = later(end, delay.eval_time(values, context)?)
                .map_err(|e| e.at(delay.span().clone()))?;
        }
        let mut given = Vec::new();
        let arcs = transition.arcs.iter().zip(&self.lone_variables);
        for (arc, &slot) in arcs.filter(|(arc, _)| arc.kind == ArcKind::Output) {
            let timed = self.is_timed && net.place(arc.place).colours.is_timed();
            match &arc.label {
                _ if !timed && let Some(slot) = slot => {
                    given.push((arc.place, (values[slot].copied(), 1).into()));
                }
                Label::Term(term) if timed && term.is_timed() => {
                    for (colour, stamp, count) in term.produce_timed(values, context)? {
                        let stamp = match stamp {
                            Stamp::After(delay) => {
                                later(end, delay).map_err(|e| e.at(term.span().clone()))?
                            }
                            Stamp::At(time) if transition.delays_stamps => {
                                later(time, end.saturating_sub(now))
                                    .map_err(|e| e.at(term.span().clone()))?
                            }
                            Stamp::At(time) => time,
                        };
                        given.push((arc.place, Stamped { colour, stamp, count }));
                    }
                }
                label => {
                    let stamp = if timed { end } else { Time::default() };
                    let bag = label.produce(values, context)?.into_iter();
                    given.extend(
                        bag.map(|(colour, count)| (arc.place, Stamped { colour, stamp, count })),
                    );
                }
            }
        }
        given.retain(|(_, token)| token.count > 0);
        Ok(given)
    }
}

/// The time after a delay.
pub(crate) fn later(time: Time, delay: Time) -> Result<Time, Diagnostic> {
    time.checked_add(delay).ok_or_else(|| Diagnostic::error("the model time passes 2^53"))
}

/// How long before a token's stamp an input arc with this delay may take it.
fn head_start(stamp: Stamp) -> Result<Time, Diagnostic> {
    match stamp {
        Stamp::After(delay) if delay >= Time::default() => Ok(delay),
        Stamp::After(delay) => {
            Err(Diagnostic::error(format!("an input arc has the negative delay {delay}")))
        }
        Stamp::At(_) => Err(Diagnostic::error("an input arc cannot have an absolute time stamp")),
    }
}

/// When, from `now` on, the tokens of one place and colour are ready, or `None` if there are too
/// few. If they are ready `now`, adds them to `taken`.
fn take(asked: &[Asked], holdings: &impl Holdings, now: Time, taken: &mut Taking) -> Option<Time> {
    let (place, Stamped { colour, .. }) = &asked[0];
    let entries = holdings.select(*place, |each| each.cmp(colour));
    let due = |entry, asked: &Stamped| holdings.entry(*place, entry).1.saturating_sub(asked.stamp);
    // The earliest tokens go to the arcs with the least head start.
    let mut ready = now;
    let mut earliest = entries.clone();
    let mut spare = 0_i128;
    for (_, asked) in asked.iter().filter(|(_, asked)| asked.count > 0) {
        spare -= i128::from(asked.count);
        while spare < 0 {
            spare += i128::from(holdings.entry(*place, earliest.next()?).2);
        }
        ready = ready.max(due(earliest.start - 1, asked));
    }
    if ready <= now {
        let mut left: SmallVec<[u64; 4]> =
            entries.clone().map(|at| holdings.entry(*place, at).2).collect();
        for (_, asked) in asked {
            let mut wanted = asked.count;
            for (entry, left) in entries.clone().zip(&mut left).rev() {
                let count = wanted.min(*left);
                if count > 0 && due(entry, asked) <= now {
                    (wanted, *left) = (wanted - count, *left - count);
                    taken.push(Taken { place: *place, entry, count });
                }
            }
        }
    }
    Some(ready)
}

/// The rule of each transition, in groups of one priority: the most urgent first, and each in the
/// order of the transitions.
pub(crate) fn rules(net: &Net) -> Result<Vec<Vec<Rule>>> {
    let time = net.time_mode();
    let (mut groups, mut errors) = (std::collections::BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for id in net.transition_ids() {
        match Rule::new(net, id, time) {
            Ok(rule) => groups.entry(net.transition(id).priority).or_default().push(rule),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(groups.into_values().collect()) } else { Err(errors.into()) }
}
