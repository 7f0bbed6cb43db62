//! The standard report and the counts of requirements, from diagrams.

use std::sync::Arc;

use num_bigint::BigUint;
use num_traits::Zero;

use super::Reachable;
use super::behaviour::Behaviour;
use crate::count::{
    Answer, Criterion, PathFacts, PathOptions, Size, exact_answers, paths_without_graph,
};
use crate::error::Result;
use crate::limits::stoppable;
use crate::net::{Extremes, GroundNet, Net, TokenBounds, TransitionId};
use crate::results::{
    Check, DEAD_MARKINGS_SHOWN, DeadMarking, Detail, Ending, EngineKind, GraphSize,
    RequirementCounts, StandardReport, UnseenTransitions,
};

/// The work of symbolic walks at effort 1: about a second.
const WALKS: u64 = 1_000_000_000;

/// Why diagrams cannot take a net, as far as that shows before it is grounded.
pub(crate) fn obstacle(net: &Net) -> Option<&'static str> {
    if net.keeps_time() {
        Some("it keeps time")
    } else if net.has_priorities() {
        Some("its transitions have priorities")
    } else {
        net.lost_by_ignoring_time().map(|_| "ignoring its time may lose some of its steps")
    }
}

/// A net's markings as a diagram, counted.
pub(crate) struct Diagrams<'a> {
    pub ground: Arc<GroundNet>,
    /// Its places and transitions are those of `ground`.
    pub reachable: Reachable<'a>,
    pub size: GraphSize,
    /// The arcs of each ground transition.
    pub arcs: Vec<BigUint>,
}

impl<'a> Diagrams<'a> {
    pub fn new(ground: Arc<GroundNet>, mut reachable: Reachable<'a>) -> Result<Self> {
        let (markings, arcs) = (reachable.markings()?, reachable.arcs()?);
        let size = GraphSize::new(Arc::clone(&ground.net), EngineKind::Symbolic, Ending::Complete);
        let size = GraphSize { markings, arcs: arcs.iter().sum(), ..size };
        Ok(Self { ground, reachable, size, arcs })
    }

    /// For each transition of the net, its ground transitions that can occur.
    pub fn occurring_bindings(&self) -> Vec<Vec<u32>> {
        let mut bindings = vec![Vec::new(); self.ground.net.transitions.len()];
        for (binding, _) in self.arcs.iter().enumerate().filter(|(_, arcs)| !arcs.is_zero()) {
            bindings[self.ground.origin(binding).index()].push(binding as u32);
        }
        bindings
    }

    /// The transitions that label no arc.
    pub fn absent_transitions(&self) -> Vec<TransitionId> {
        let all = self.ground.net.transition_ids().zip(self.occurring_bindings());
        all.filter(|(_, bindings)| bindings.is_empty()).map(|(id, _)| id).collect()
    }

    /// As much of the standard report as `detail` says, and the verdicts of `checks`.
    pub fn report(&mut self, detail: Detail, checks: &[Check]) -> Result<StandardReport> {
        let mut report = StandardReport::new(self.size.clone());
        let absent = self.absent_transitions();
        report.verdicts.dead_transitions =
            checks.contains(&Check::DeadTransition).then(|| absent.clone());
        let tells_dead = matches!(detail, Detail::Markings | Detail::Full);
        report.dead_transitions = tells_dead.then_some(absent);
        if detail != Detail::Size {
            let bounds = stoppable(|| self.token_bounds()).unwrap_or_else(|stop| Err(stop.into()));
            report.bounds = report.size.unless_stopped(bounds)?;
        }
        if !tells_dead && !checks.contains(&Check::Deadlock) {
            return Ok(report);
        }
        let mut behaviour = Behaviour::default();
        let classes = (detail == Detail::Full).then(|| self.occurring_bindings());
        let find = || {
            self.reachable.find_behaviour(DEAD_MARKINGS_SHOWN, classes.as_deref(), &mut behaviour)
        };
        let stopped = stoppable(find).flatten().err();
        report.size.stopped_later = report.size.stopped_later.or(stopped);
        if let Some(dead) = behaviour.dead {
            report.verdicts.can_deadlock =
                checks.contains(&Check::Deadlock).then_some(!dead.count.is_zero());
            report.live_transitions = (tells_dead && !dead.count.is_zero()).then(Vec::new);
            report.dead_markings = tells_dead.then_some(dead.count);
            let with_way = |(tokens, way): (Vec<_>, Vec<u32>)| DeadMarking {
                node: None,
                marking: self.ground.marking(&tokens),
                steps: way.iter().map(|&step| self.ground.binding(step as usize)).collect(),
            };
            report.first_dead_markings = dead.first.into_iter().map(with_way).collect();
        }
        report.home_markings = behaviour.home_markings;
        if let Some(is_live) = behaviour.is_live {
            let all = self.ground.net.transition_ids().zip(is_live);
            report.live_transitions = Some(all.filter(|each| each.1).map(|each| each.0).collect());
        }
        report.notes = notes(&report, detail);
        Ok(report)
    }

    fn token_bounds(&mut self) -> Result<TokenBounds> {
        let places = &self.ground.places;
        let mut bounds = TokenBounds::new(self.ground.net.places.len());
        bounds.places.fill(Extremes { least: 0, most: 0 });
        let mut first = 0;
        for colours in places.chunk_by(|a, b| a.place == b.place) {
            let range = first..first + colours.len() as u32;
            first = range.end;
            let extremes = self.reachable.extremes(range.clone())?;
            bounds.places[colours[0].place.index()] = extremes;
            for colour in range {
                if extremes.most > bounds.max_tokens_in_place.into() {
                    let most = self.reachable.most_tokens(colour..colour + 1)? as u64;
                    bounds.max_tokens_in_place = bounds.max_tokens_in_place.max(most);
                }
            }
        }
        bounds.max_tokens_per_marking = self.reachable.most_tokens(0..first)?;
        Ok(bounds)
    }

    /// The requirements of each criterion. The markings must be those within `options.max_length`.
    pub fn counts(
        &mut self,
        wanted: &[Criterion],
        options: &PathOptions,
    ) -> Result<RequirementCounts> {
        let named = Criterion::named(wanted)
            .map(|it| Ok(Answer::plain(it, self.count_by_name(it, options)?)));
        let named = named.collect::<Result<Vec<_>>>()?;
        let mut size = self.size.clone();
        let occurs: Vec<_> = self.arcs.iter().map(|arcs| !arcs.is_zero()).collect();
        let bindings = occurs.iter().filter(|&&occurs| occurs).count();
        let absent = self.absent_transitions();
        let mut facts = PathFacts::default();
        if wanted.iter().any(|criterion| criterion.is_about_paths()) {
            let work = if options.bounds_only { 0 } else { WALKS.saturating_mul(options.effort) };
            let find = || self.reachable.find_paths(&occurs, options.max_length, work, &mut facts);
            size.stopped_later = size.stopped_later.or(stoppable(find).flatten().err());
        }
        let graph = Size {
            markings: size.markings.clone(),
            arcs: size.arcs.clone(),
            max_out_degree: Some(bindings as u64),
            cyclic: facts.has_cycle == Some(true),
        };
        let paths = paths_without_graph(&graph, facts, wanted, options, self.reachable.limits());
        size.stopped_later = size.stopped_later.or(paths.stopped);
        let transitions = self.ground.net.transitions.len() - absent.len();
        let found = [graph.markings, transitions.into(), bindings.into(), graph.arcs];
        let is_proved = self.reachable.is_whole() || absent.is_empty();
        let unseen = UnseenTransitions { transitions: absent, reason: UnseenTransitions::TOO_FAR };
        Ok(RequirementCounts {
            size,
            options: options.clone(),
            answers: [exact_answers(found, paths, wanted), named].concat(),
            infeasible: is_proved.then(|| unseen.transitions.clone()),
            unseen: (!is_proved).then_some(unseen),
            arcs_dropped: false,
            is_shared: false,
            unreduced: None,
        })
    }
}

/// Says what a report from diagrams lacks of what `detail` asks for.
fn notes(report: &StandardReport, detail: Detail) -> Vec<String> {
    let is_full = detail == Detail::Full;
    let lacking = [
        (report.dead_markings.is_none() && report.verdicts.can_deadlock.is_none(), "dead markings"),
        (is_full && report.home_markings.is_none(), "home markings"),
        (is_full && report.live_transitions.is_none(), "live transitions"),
    ];
    let lacking: Vec<_> = lacking.into_iter().filter(|each| each.0).map(|each| each.1).collect();
    let is_dead = report.dead_markings.as_ref().is_some_and(|count| !count.is_zero());
    let can_deadlock = is_dead || report.verdicts.can_deadlock == Some(true);
    let mut notes = Vec::new();
    if is_full {
        notes.push("the graph was not listed, so its components are left out".to_owned());
    }
    if report.size.stopped_later.is_none() && !lacking.is_empty() {
        notes.push(format!("these took the diagrams too much work: {}", lacking.join(", ")));
    }
    if !report.first_dead_markings.is_empty() {
        notes.push("a way that diagrams have found need not be a shortest one".to_owned());
    } else if can_deadlock {
        notes.push("no way to a dead marking was found within the work allowed".to_owned());
    }
    notes
}
