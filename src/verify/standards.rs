//! The standard properties, in terms of goals.

use std::sync::Arc;

use super::board::{Goal, Need};
use super::claims::Asker;
use crate::condition::{Formula, Quantity, TokenCount, TokenSum};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::ml::{Bag, Value as Colour};
use crate::net::{ArcKind, Marking, Net, PlaceId, TransitionId};
use crate::property::{Claim, Paths, Standard, Temporal};
use crate::results::{Finding, PropertyAnswer, Reason, Value};

pub(super) struct Standards {
    net: Arc<Net>,
    /// The final markings, if soundness is asked about.
    finals: Vec<Marking>,
    pub notes: Vec<String>,
}

/// The tokens of some places, less a number.
fn tokens(places: impl IntoIterator<Item = PlaceId>, less: u128) -> TokenSum {
    TokenSum::of_places(places, -i64::try_from(less).unwrap_or(i64::MAX))
}

fn finite(places: impl IntoIterator<Item = PlaceId>) -> Goal {
    Goal::Bound { quantity: Quantity::Sum(tokens(places, 0)), is_exact: false }
}

fn answer(finding: Option<Finding>, reasons: impl IntoIterator<Item = Reason>) -> PropertyAnswer {
    PropertyAnswer { finding, reasons: reasons.into_iter().collect(), ..PropertyAnswer::default() }
}

/// One token on the only place from which no transition takes, as in a workflow net.
fn sink_marking(net: &Net) -> Option<(PlaceId, Marking)> {
    let mut is_sink = vec![true; net.places.len()];
    let arcs = net.transitions.iter().flat_map(|transition| &transition.arcs);
    arcs.filter(|it| it.kind == ArcKind::Input).for_each(|it| is_sink[it.place.index()] = false);
    let [sink] = net.place_ids().filter(|it| is_sink[it.index()]).collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut bags = vec![Bag::default(); net.places.len()];
    bags[sink.index()] = Bag::sum(vec![(Colour::Unit, 1)])?;
    net.is_plain().then(|| (sink, bags.into()))
}

impl Standards {
    pub fn new(engine: &Arc<dyn Engine>, claims: &[Claim]) -> Result<Self> {
        let net = Arc::clone(engine.net());
        let (mut finals, mut notes) = (net.final_markings.clone(), Vec::new());
        let asks_sound = claims.iter().any(|it| matches!(it, Claim::Standard(Standard::Sound)));
        if asks_sound && finals.is_empty() {
            let (sink, marking) = sink_marking(&net).ok_or_else(|| {
                Error::input("`sound` needs a final marking, and the model declares none")
                    .note("nor is there just one place from which no transition takes")
                    .or_in(&net.file)
            })?;
            let name = &net.place(sink).name;
            notes.push(format!("no final marking is declared, so it is one token on `{name}`"));
            finals.push(marking);
        }
        Ok(Self { net, finals, notes })
    }

    pub fn answer(&self, standard: Standard, asker: &mut Asker<'_>) -> Result<PropertyAnswer> {
        let never = |asker: &mut Asker<'_>, fault| asker.reach(fault, Need::Answer);
        Ok(match standard {
            Standard::DeadlockFree => never(asker, Formula::Dead).map(Finding::negated).into(),
            Standard::OneSafe => {
                let crowded = self.net.place_ids().map(|it| Formula::not_negative(tokens([it], 2)));
                never(asker, Formula::any(crowded)).map(Finding::negated).into()
            }
            Standard::StableMarking => self.stable_marking(asker)?,
            Standard::QuasiLive => self.quasi_live(asker, Need::Verdict),
            Standard::Live => self.live(asker)?,
            Standard::Bounded => self.bounded(asker),
            Standard::Sound => self.sound(asker)?,
        })
    }

    fn stable_marking(&self, asker: &mut Asker<'_>) -> Result<PropertyAnswer> {
        let is_stable = |asker: &mut Asker<'_>, at: usize| {
            let same =
                Formula::Zero(tokens([PlaceId(at as u32)], self.net.places[at].initial.size()));
            let found = asker.reach(same.negated(), Need::Verdict);
            Ok(found.map(|found| Finding::truth(found.is(false), found.method, None)))
        };
        let (found, place) = asker.join(self.net.places.len(), true, is_stable)?.unzip();
        Ok(answer(found, place.flatten().map(|at| Reason::Stable(PlaceId(at as u32)))))
    }

    fn quasi_live(&self, asker: &mut Asker<'_>, need: Need) -> PropertyAnswer {
        let mark = asker.board.mark();
        let occurs =
            |asker: &mut Asker<'_>, id, need| asker.reach(Formula::enabled(vec![id]), need);
        // Once one is dead the others only make the list whole. Their traces are never shown.
        let found: Vec<_> =
            self.net.transition_ids().map(|id| occurs(asker, id, Need::Help)).collect();
        let all = || self.net.transition_ids().zip(&found);
        let dead =
            all().filter_map(|(id, found)| Some((id, found.clone().filter(|it| it.is(false))?)));
        let (dead, proofs): (Vec<TransitionId>, Vec<_>) = dead.unzip();
        if let Some(proof) = proofs.into_iter().next() {
            let is_whole = found.iter().all(Option::is_some);
            return answer(Some(proof), [Reason::DeadTransitions { transitions: dead, is_whole }]);
        }
        asker.board.forget(mark);
        all().filter(|(_, found)| found.is_none()).for_each(|(id, _)| _ = occurs(asker, id, need));
        let last = found.iter().try_fold(None, |_, found| found.as_ref().map(|it| Some(it.method)));
        let simplification = crate::results::Method::Simplification;
        last.map(|method| Finding::truth(true, method.unwrap_or(simplification), None)).into()
    }

    fn live(&self, asker: &mut Asker<'_>) -> Result<PropertyAnswer> {
        let mark = asker.board.mark();
        if let Some(mut found) = asker.board.ask(Goal::Live, Need::Answer) {
            let id = asker.board.enter(Goal::Live);
            let not_live = asker.board[id].not_live.clone();
            let Some(&first) = not_live.first() else { return Ok(Some(found).into()) };
            let again =
                Temporal::finally(Paths::Some, Temporal::State(Formula::enabled(vec![first])));
            let lost = asker.ctl(&Temporal::globally(Paths::All, again), Need::Trace)?;
            found.trace = lost.and_then(|found| found.trace);
            return Ok(answer(Some(found), [Reason::NotLive(not_live)]));
        }
        // With no transition, the initial marking is dead and the net is live.
        let may_fail = !self.net.transitions.is_empty();
        let deadlock = asker.reach(Formula::Dead, Need::Help).filter(|it| may_fail && it.is(true));
        if deadlock.is_some() {
            asker.board.forget(mark);
            let found = asker.reach(Formula::Dead, Need::Answer).map(Finding::negated);
            return Ok(answer(found, [Reason::NotLive(self.net.transition_ids().collect())]));
        }
        let quasi_live = self.quasi_live(asker, Need::Help);
        if quasi_live.finding.as_ref().is_some_and(|found| found.is(false)) {
            asker.board.forget(mark);
            return Ok(quasi_live);
        }
        Ok(None.into())
    }

    fn bounded(&self, asker: &mut Asker<'_>) -> PropertyAnswer {
        let Some(total) = asker.board.ask(finite(self.net.place_ids()), Need::Answer) else {
            return None.into();
        };
        if total.value != Value::Infinite {
            return Some(Finding::truth(true, total.method, None)).into();
        }
        let each: Vec<_> =
            self.net.place_ids().map(|it| asker.board.ask(finite([it]), Need::Help)).collect();
        let is_unbounded =
            |id: &PlaceId| each[id.index()].as_ref().is_some_and(|it| it.value == Value::Infinite);
        let places = self.net.place_ids().filter(is_unbounded).collect();
        let reason = Reason::Unbounded { places, is_whole: each.iter().all(Option::is_some) };
        answer(Some(Finding { value: Value::Truth(false), ..total }), [reason])
    }

    /// The conditions that the marking is a final one, and that it has a final one and more.
    fn final_conditions(&self) -> [Formula; 2] {
        let (mut equals, mut covers) = (Vec::new(), Vec::new());
        for marking in &self.finals {
            let held = self.net.place_ids().zip(&marking.bags).flat_map(|(place, bag)| {
                bag.iter().map(move |(colour, count)| {
                    let weights = [(TokenCount { place, colour: Some(colour.clone()) }, 1)].into();
                    Formula::not_negative(TokenSum { weights, ..tokens([], count.into()) })
                })
            });
            let (held, size) =
                (Formula::all(held), marking.bags.iter().map(Bag::size).sum::<u128>());
            let more = Formula::not_negative(tokens(self.net.place_ids(), size + 1));
            equals.push(Formula::all([held.clone(), more.negated()]));
            covers.extend((size > 0).then_some(held));
        }
        let is_final = Formula::any(equals);
        [is_final.clone(), Formula::all([Formula::any(covers), is_final.negated()])]
    }

    /// Van der Aalst's three conditions: the option to complete, proper completion, no dead transition.
    fn sound(&self, asker: &mut Asker<'_>) -> Result<PropertyAnswer> {
        let mark = asker.board.mark();
        let [is_final, is_improper] = self.final_conditions();
        let can_complete = Temporal::finally(Paths::Some, Temporal::State(is_final.clone()));
        let is_stuck = Formula::all([Formula::Dead, is_final.negated()]);
        let completes = |asker: &mut Asker<'_>| {
            let found =
                asker.ctl(&Temporal::globally(Paths::All, can_complete.clone()), Need::Answer)?;
            let mut stuck = || asker.reach(is_stuck.clone(), Need::Answer).filter(|it| it.is(true));
            Ok::<_, Error>(found.or_else(|| stuck().map(Finding::negated)))
        };
        let is_proper = |asker: &mut Asker<'_>| {
            asker.reach(is_improper.clone(), Need::Answer).map(Finding::negated)
        };
        let occurs = self.quasi_live(asker, Need::Verdict);
        let mut conditions = vec![
            (completes(asker)?, vec![Reason::CannotComplete]),
            (is_proper(asker), vec![Reason::ImproperCompletion]),
            (occurs.finding, occurs.reasons),
        ];
        let fails = |found: &Option<Finding>| found.as_ref().is_some_and(|it| it.is(false));
        if !conditions.iter().any(|each| fails(&each.0)) {
            if conditions.iter().all(|each| each.0.is_some()) {
                return Ok(conditions.swap_remove(0).0.into());
            }
            let bounded = if self.is_monotonic() { self.bounded(asker) } else { None.into() };
            if !fails(&bounded.finding) {
                return Ok(None.into());
            }
            asker.board.forget(mark);
            return Ok(self.bounded(asker));
        }
        // Only the trace of the first condition that fails is still of use.
        asker.board.forget(mark);
        match conditions.iter().position(|each| fails(&each.0)) {
            Some(0) => _ = completes(asker)?,
            Some(1) => _ = is_proper(asker),
            _ => _ = self.quasi_live(asker, Need::Help),
        }
        conditions.retain(|each| fails(&each.0));
        Ok(answer(conditions[0].0.clone(), conditions.into_iter().flat_map(|each| each.1)))
    }

    /// Whether more tokens never disable a step, and there is one final marking, which has tokens.
    /// Then an unbounded net is not sound: what a pump has added is left over at the end.
    fn is_monotonic(&self) -> bool {
        let net = &self.net;
        let mut arcs = net.transitions.iter().flat_map(|transition| &transition.arcs);
        matches!(&self.finals[..], [only] if only.bags.iter().any(|bag| !bag.is_empty()))
            && arcs.all(|arc| matches!(arc.kind, ArcKind::Input | ArcKind::Output))
            && net.places.iter().all(|place| place.capacity.is_none())
            && !net.has_priorities()
            && !net.keeps_time()
    }
}
