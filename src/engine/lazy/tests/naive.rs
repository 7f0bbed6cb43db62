//! The definitions read literally: every assignment is tried, at every integer time, on tokens
//! that are listed one by one.

use crate::ml::{Bag, Context, Stamp, Time, Value};
use crate::net::{
    ArcKind, Binding, Drawn, Label, Marking, Net, NetArc, Stamped, Timing, Transition, TransitionId,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub clock: i64,
    places: Vec<Vec<(Value, i64)>>,
}

pub fn time(time: i64) -> Time {
    Time::new(time as f64).unwrap()
}

fn singly(tokens: Vec<(Value, Stamp, u64)>) -> Vec<(Value, i64)> {
    let copies = |(colour, Stamp::After(time) | Stamp::At(time), count)| {
        std::iter::repeat_n((colour, Time::get(time) as i64), count as usize)
    };
    let mut tokens: Vec<_> = tokens.into_iter().flat_map(copies).collect();
    tokens.sort();
    tokens
}

fn untimed(bag: Bag) -> Vec<(Value, i64)> {
    singly(bag.into_iter().map(|(colour, n)| (colour, Stamp::After(time(0)), n)).collect())
}

fn tokens(arc: &NetArc, values: &[Value], context: &mut Context) -> Vec<(Value, i64)> {
    match &arc.label {
        Label::Weight(weight) => vec![(Value::Unit, 0); *weight as usize],
        Label::Term(term) if context.ignore_delays => untimed(term.eval(values, context).unwrap()),
        Label::Term(term) => singly(term.eval_timed(values, context).unwrap()),
    }
}

fn assignments(transition: &Transition) -> Vec<Vec<Value>> {
    let outputs = transition.action.as_ref().map_or(&[][..], |action| action.outputs());
    transition.variables.iter().enumerate().fold(vec![vec![]], |shorter, (slot, variable)| {
        let most = if outputs.contains(&slot) { 1 } else { usize::MAX };
        let longer = |values: &Vec<Value>| {
            let all = variable.colours.values().take(most);
            all.map(|value| [&values[..], &[value]].concat()).collect::<Vec<_>>()
        };
        shorter.iter().flat_map(longer).collect()
    })
}

impl State {
    pub fn initial(net: &Net) -> Self {
        let places = net.places.iter().map(|place| match &place.initial_term {
            Some(term) if net.keeps_time() => {
                singly(term.produce_timed(&[], &mut Context::new()).unwrap())
            }
            _ => untimed(place.initial.clone()),
        });
        Self { clock: 0, places: places.collect() }
    }

    /// With the stamps counted from the clock, and none in the past.
    pub fn relative(&self) -> Self {
        let shift = |(colour, stamp): &(Value, i64)| (colour.clone(), (stamp - self.clock).max(0));
        let places = self.places.iter().map(|tokens| tokens.iter().map(shift).collect());
        Self { clock: 0, places: places.collect() }
    }

    pub fn marking(&self, timed: bool) -> Marking {
        let runs = |tokens: &Vec<(Value, i64)>| {
            let run = |run: &[(Value, i64)]| Stamped {
                colour: run[0].0.clone(),
                stamp: time(run[0].1),
                count: run.len() as u64,
            };
            tokens.chunk_by(|a, b| a == b).map(run).collect()
        };
        let tokens = self.places.iter().map(runs).collect();
        let marking = Marking::from(Timing { clock: time(self.clock), tokens });
        if timed { marking } else { marking.bags.into() }
    }

    /// The arcs, in binding order.
    pub fn successors(&self, net: &Net) -> Vec<(Binding, Self)> {
        let last = self.places.iter().flatten().map(|token| token.1).fold(self.clock, i64::max);
        for now in (self.clock..=last).filter(|&now| net.is_within_horizon(time(now))) {
            let mut arcs: Vec<_> =
                net.transition_ids().flat_map(|id| self.arcs(net, id, now)).collect();
            let priority = |arc: &(Binding, Self)| net.transition(arc.0.transition).priority;
            if let Some(best) = arcs.iter().map(priority).min() {
                arcs.retain(|arc| priority(arc) == best);
                arcs.sort();
                return arcs;
            }
        }
        Vec::new()
    }

    fn arcs(&self, net: &Net, id: TransitionId, now: i64) -> Vec<(Binding, Self)> {
        let (mut arcs, mut context) = (Vec::new(), Context::new());
        (context.time, context.ignore_delays) = (Some(time(now)), !net.keeps_time());
        for assignment in assignments(net.transition(id)) {
            context.first_outcome();
            loop {
                let mut values = assignment.clone();
                if let Some(target) = self.fire(net, id, &mut values, now, &mut context) {
                    let draws = context.drawn.iter().map(|draw| Drawn {
                        choice: draw.choice,
                        text: draw.colours.show(&draw.value).into(),
                    });
                    arcs.push((
                        Binding { draws: draws.collect(), ..Binding::new(id, values) },
                        target,
                    ));
                }
                if !context.next_outcome() {
                    break;
                }
            }
        }
        arcs
    }

    fn fire(
        &self,
        net: &Net,
        id: TransitionId,
        values: &mut [Value],
        now: i64,
        context: &mut Context,
    ) -> Option<Self> {
        let transition = net.transition(id);
        let arcs = |kind| transition.arcs.iter().filter(move |arc| arc.kind == kind);
        let held = |arc: &NetArc| &self.places[arc.place.index()];
        transition
            .guard
            .as_ref()
            .is_none_or(|guard| guard.holds(values, context).unwrap())
            .then_some(())?;
        arcs(ArcKind::Empty).all(|arc| held(arc).is_empty()).then_some(())?;
        arcs(ArcKind::Unready).all(|arc| held(arc).iter().all(|t| t.1 > now)).then_some(())?;
        for arc in arcs(ArcKind::Inhibitor) {
            let bound = tokens(arc, values, context);
            let count =
                |tokens: &[(Value, i64)], c: &Value| tokens.iter().filter(|t| t.0 == *c).count();
            bound.iter().all(|(c, _)| count(held(arc), c) < count(&bound, c)).then_some(())?;
        }
        let mut asked = Vec::new();
        for arc in arcs(ArcKind::Input) {
            asked.extend(tokens(arc, values, context).into_iter().map(|token| (arc.place, token)));
        }
        asked.sort();
        let mut places = self.places.clone();
        for (place, (colour, early)) in asked {
            let tokens = &mut places[place.index()];
            tokens.remove(tokens.iter().rposition(|t| t.0 == colour && t.1 <= now + early)?);
        }
        transition.action.iter().for_each(|action| action.run(values, &[], context).unwrap());
        let delay = transition.delay.as_ref().filter(|_| net.keeps_time());
        let end =
            now + delay.map_or(0, |delay| delay.eval_time(values, context).unwrap().get() as i64);
        arcs(ArcKind::Reset).for_each(|arc| places[arc.place.index()].retain(|t| t.1 > now));
        for arc in arcs(ArcKind::Output) {
            let timed = net.keeps_time() && net.place(arc.place).colours.is_timed();
            let given = tokens(arc, values, context).into_iter();
            places[arc.place.index()]
                .extend(given.map(|(c, d)| (c, if timed { end + d } else { 0 })));
        }
        arcs(ArcKind::Drain).for_each(|arc| places[arc.place.index()].retain(|t| t.1 > now));
        places.iter_mut().for_each(|tokens| tokens.sort());
        let mut capacities = net.places.iter().map(|place| place.capacity.unwrap_or(u64::MAX));
        let fits = places.iter().all(|tokens| Some(tokens.len() as u64) <= capacities.next());
        fits.then_some(Self { clock: now, places })
    }
}
