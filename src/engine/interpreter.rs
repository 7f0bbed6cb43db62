//! Runs a net one random step at a time, with no tables and no graph.
//!
//! It can thus run what no engine can: continuous draws and references that change.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::{Rng, RngExt};

use crate::error::{ErrorKind, Result};
use crate::limits::Limits;
use crate::ml::{Context, Draws, EffectKind, Time, Value};
use crate::net::{
    Binding, Firing, Holdings, MAX_TOKENS, Marking, Meter, Net, PlaceId, Rule, Timing, colours,
    rules, sooner,
};

pub(crate) struct Interpreter {
    net: Arc<Net>,
    groups: Vec<Vec<Rule>>,
    candidates: Candidates,
    keeps_time: bool,
    /// Time is absolute, whatever the mode.
    state: Timing,
    context: Context,
    limits: Limits,
}

/// The rules that are worth trying, so that a step costs what it changes. Each watches a place that it needs.
struct Candidates {
    /// For each group, the positions of the rules whose place is marked, or that need none.
    by_group: Vec<BTreeSet<usize>>,
    /// For each place, whether it is marked, and the group and the position of each watcher.
    watchers: Vec<(bool, Vec<(usize, usize)>)>,
}

impl Candidates {
    fn new(net: &Net, groups: &[Vec<Rule>], state: &Timing) -> Self {
        let watchers = vec![(false, Vec::new()); net.places.len()];
        let mut candidates = Self { by_group: vec![BTreeSet::new(); groups.len()], watchers };
        for (group, rules) in groups.iter().enumerate() {
            for (at, rule) in rules.iter().enumerate() {
                match rule.needed_place() {
                    Some(place) => candidates.watchers[place.index()].1.push((group, at)),
                    None => _ = candidates.by_group[group].insert(at),
                }
            }
        }
        net.place_ids().for_each(|place| candidates.update(place, state));
        candidates
    }

    fn update(&mut self, place: PlaceId, state: &Timing) {
        let (is_marked, (was_marked, watchers)) =
            (state.entries(place) > 0, &mut self.watchers[place.index()]);
        if std::mem::replace(was_marked, is_marked) != is_marked {
            for (group, at) in watchers {
                let group = &mut self.by_group[*group];
                _ = if is_marked { group.insert(*at) } else { group.remove(at) };
            }
        }
    }
}

impl Holdings for Timing {
    fn entries(&self, place: PlaceId) -> usize {
        self.tokens[place.index()].len()
    }

    fn entry(&self, place: PlaceId, at: usize) -> (&Value, Time, u64) {
        let token = &self.tokens[place.index()][at];
        (&token.colour, token.stamp, token.count)
    }
}

fn draws(net: &Net, rule: &Rule) -> bool {
    net.transition(rule.id).effects().any(|effect| effect.kind == EffectKind::FiniteDraw)
}

/// Evaluates for every outcome of the draws. Code whose outcomes cannot be listed gives nothing.
fn scripted<T: Default>(
    context: &mut Context,
    evaluate: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let seeded = std::mem::replace(&mut context.draws, Draws::Scripted(Vec::new()));
    let outcome = evaluate(context);
    context.draws = seeded;
    match outcome {
        Err(error) if error.kind() == ErrorKind::Input => Ok(T::default()),
        outcome => outcome,
    }
}

impl Interpreter {
    /// Starts at the initial marking. The context gives the draws.
    pub fn new(net: &Arc<Net>, context: Context, limits: &Limits) -> Result<Self> {
        let mut context = net.prepare(context);
        let state = Timing { clock: Time::default(), tokens: net.initial_tokens(&mut context)? };
        let groups = rules(net)?;
        let keeps_time = net.keeps_time();
        Ok(Self {
            net: Arc::clone(net),
            candidates: Candidates::new(net, &groups, &state),
            groups,
            keeps_time,
            state,
            context,
            limits: limits.clone(),
        })
    }

    pub fn marking(&self) -> Marking {
        if self.keeps_time {
            return self.state.clone().into();
        }
        let bags = self.state.tokens.iter().map(|tokens| colours(tokens.iter().cloned()));
        bags.collect::<Vec<_>>().into()
    }

    /// Lets one of the enabled bindings occur, each as likely as another. Returns it, with its
    /// time if the net keeps time, or `None` in a dead marking.
    pub fn step(&mut self, rng: &mut impl Rng) -> Result<Option<(Binding, Option<Time>)>> {
        let Some((firing, now)) = self.choose(rng)? else { return Ok(None) };
        self.apply(&firing).map_err(|error| self.net.blame(error, &firing.binding))?;
        let places =
            firing.taken.iter().map(|it| it.place).chain(firing.given.iter().map(|it| it.0));
        places.for_each(|place| self.candidates.update(place, &self.state));
        self.state.clock = now;
        Ok(Some((firing.binding, self.keeps_time.then_some(now))))
    }

    fn choose(&mut self, rng: &mut impl Rng) -> Result<Option<(Firing, Time)>> {
        let Self { net, state, context, limits, .. } = self;
        let meter = &mut Meter::new(limits, u64::MAX);
        let (mut now, mut firings) = (state.clock, Vec::new());
        loop {
            context.time = Some(now);
            let mut next = None;
            // An unlucky draw must not pass for a disabled binding, since the graph has an arc for
            // each outcome. So a group that gave nothing is tried again with all of them.
            let groups = self.groups.iter().zip(&self.candidates.by_group);
            for ((group, candidates), every_outcome) in
                groups.flat_map(|it| [(it, false), (it, true)])
            {
                let mut ready = Vec::new();
                for rule in candidates
                    .iter()
                    .map(|&at| &group[at])
                    .filter(|rule| !every_outcome || draws(net, rule))
                {
                    let mut find =
                        |context: &mut Context| rule.enabling(net, state, context, meter);
                    let enabling =
                        if every_outcome { scripted(context, find) } else { find(context) }?;
                    ready.extend(enabling.ready.into_iter().map(|enabled| (rule, enabled)));
                    next = sooner(next, enabling.next);
                }
                // Only firing tells whether a capacity forbids a binding.
                while !ready.is_empty() {
                    let (rule, enabled) = ready.swap_remove(rng.random_range(0..ready.len()));
                    rule.fire(net, &enabled, state, context, meter, &mut firings)?;
                    if every_outcome && firings.is_empty() {
                        scripted(context, |context| {
                            rule.fire(net, &enabled, state, context, meter, &mut firings)
                        })?;
                    }
                    if let Some(firing) = firings.pop() {
                        return Ok(Some((firing, now)));
                    }
                }
            }
            match next.filter(|&next| net.is_within_horizon(next)) {
                Some(next) => now = next,
                None => return Ok(None),
            }
        }
    }

    fn apply(&mut self, firing: &Firing) -> Result<()> {
        let places = &mut self.state.tokens;
        firing.taken.iter().for_each(|t| places[t.place.index()][t.entry].count -= t.count);
        firing.taken.iter().for_each(|t| places[t.place.index()].retain(|token| token.count > 0));
        for (place, token) in &firing.given {
            let held = self.state.select(*place, |colour| colour.cmp(&token.colour));
            if self.state.total(*place, held) + u128::from(token.count) > MAX_TOKENS.into() {
                return Err(self.net.overflow(*place));
            }
            let tokens = &mut self.state.tokens[place.index()];
            let key = (&token.colour, token.stamp);
            let at = tokens.binary_search_by_key(&key, |each| (&each.colour, each.stamp));
            match at {
                Ok(at) => tokens[at].count += token.count,
                Err(at) => tokens.insert(at, token.clone()),
            }
        }
        Ok(())
    }
}
