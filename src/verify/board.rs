//! The goals of one run, and what is known of each.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::condition::{Formula, Quantity};
use crate::net::TransitionId;
use crate::property::{Paths, Temporal};
use crate::results::{Finding, Method, Trace, Value};

/// A question that a method can take up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// Some reachable marking meets the condition.
    Reach(Formula),
    /// The greatest value. Unless `is_exact`, any number that is never passed will do.
    Bound {
        quantity: Quantity,
        is_exact: bool,
    },
    Count(Formula),
    /// A formula that starts with a temporal operator.
    Ctl(Temporal),
    Ltl(Temporal),
    /// Every transition is live.
    Live,
}

pub(crate) type GoalId = usize;

/// Why a goal is worked on, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Need {
    /// It has a trace, but a search that passes by may give a shorter one.
    ShorterTrace,
    /// It would make another goal simpler, or a reason fuller.
    Help,
    /// The property has its answer, and lacks a trace.
    Trace,
    /// The property needs its value, and will not show its trace.
    Verdict,
    Answer,
}

impl Need {
    pub fn shows_trace(self) -> bool {
        !matches!(self, Self::Help | Self::Verdict)
    }
}

/// What a method has found out about a goal.
pub(crate) enum News {
    Decided(Finding),
    /// A quantity takes this value, at the end of the trace.
    AtLeast(i128, Method, Option<Arc<Trace>>),
    AtMost(i128, Method),
    NotLive(Vec<TransitionId>, Method),
    /// How often each ground transition occurs in a solution of the state equation.
    Solution(Vec<(u32, u64)>),
    /// No amount of work would let this method decide the goal.
    Beyond(Method),
}

/// A method adds to these as it goes, so that a limit loses none.
pub(crate) type Reports = Vec<(GoalId, News)>;

pub(crate) struct Entry {
    pub goal: Goal,
    pub finding: Option<Finding>,
    pub lower: Option<(i128, Option<Arc<Trace>>)>,
    pub upper: Option<(i128, Method)>,
    pub not_live: Vec<TransitionId>,
    pub solution: Vec<(u32, u64)>,
    /// The trace comes from the breadth-first search.
    is_shortest: bool,
    /// The most work that each method has had for it.
    tried: Vec<(Method, u64)>,
}

#[derive(Default)]
pub(crate) struct Board {
    entries: Vec<Entry>,
    ids: HashMap<Goal, GoalId>,
    /// What has been asked for since the last [`forget`](Self::forget), and is not known.
    wanted: Vec<(GoalId, Need)>,
    /// Whether to ask for goals that only help. The search alone has no use for them.
    pub seeks_help: bool,
}

/// Whether one path can show that a CTL formula has the value `truth`.
pub(super) fn has_path(formula: &Temporal, truth: bool) -> bool {
    match formula {
        Temporal::State(_) => false,
        Temporal::Not(formula) => has_path(formula, !truth),
        Temporal::And(parts) | Temporal::Or(parts) => {
            let needs_all = matches!(formula, Temporal::And(_)) == truth;
            let temporal = parts.iter().filter(|part| !matches!(part, Temporal::State(_)));
            (!needs_all || temporal.count() == 1) && parts.iter().any(|it| has_path(it, truth))
        }
        Temporal::Next(paths, _) | Temporal::Until(paths, _) => (*paths == Paths::Some) == truth,
    }
}

impl Entry {
    pub fn tried(&self, method: Method) -> u64 {
        self.tried.iter().find(|each| each.0 == method).map_or(0, |each| each.1)
    }

    fn has_path(&self, finding: &Finding) -> bool {
        match &self.goal {
            Goal::Reach(_) => finding.is(true),
            Goal::Bound { is_exact, .. } => *is_exact && finding.value != Value::Infinite,
            Goal::Ctl(formula) => has_path(formula, finding.is(true)),
            Goal::Ltl(_) => finding.is(false),
            Goal::Count(_) | Goal::Live => false,
        }
    }

    /// Whether a trace from `method` is to replace the one that is there.
    fn takes_trace(&mut self, has_one: bool, method: Method) -> bool {
        let is_shortest = matches!(method, Method::Search | Method::Symmetry);
        let takes = !has_one || (is_shortest && !self.is_shortest);
        self.is_shortest |= is_shortest;
        takes
    }

    fn decide(&mut self, found: Finding) {
        let has_trace = self.finding.as_ref().is_some_and(|known| known.trace.is_some());
        let takes_trace = found.trace.is_some() && self.takes_trace(has_trace, found.method);
        let known = self.finding.get_or_insert_with(|| found.clone());
        debug_assert_eq!(known.value, found.value, "{:?} and {:?}", known.method, found.method);
        if takes_trace {
            known.trace = found.trace;
        }
    }

    fn settle_bound(&mut self) {
        let (Goal::Bound { is_exact, .. }, Some((upper, method))) = (&self.goal, self.upper) else {
            return;
        };
        let met = self.lower.as_ref().filter(|(lower, _)| *lower == upper);
        if met.is_some() || !is_exact {
            let method = self.finding.as_ref().map_or(method, |known| known.method);
            let trace = met.and_then(|(_, trace)| trace.clone());
            self.finding = Some(Finding { value: Value::Number(upper.into()), method, trace });
        }
    }
}

impl std::ops::Index<GoalId> for Board {
    type Output = Entry;

    fn index(&self, id: GoalId) -> &Entry {
        &self.entries[id]
    }
}

impl Board {
    pub(super) fn enter(&mut self, goal: Goal) -> GoalId {
        *self.ids.entry(goal).or_insert_with_key(|goal| {
            let constant = if let Goal::Reach(formula) = goal { formula.truth() } else { None };
            let trace = |truth: bool| truth.then(Trace::default);
            self.entries.push(Entry {
                goal: goal.clone(),
                finding: constant.map(|it| Finding::truth(it, Method::Simplification, trace(it))),
                lower: None,
                upper: None,
                not_live: Vec::new(),
                solution: Vec::new(),
                is_shortest: constant.is_some(),
                tried: Vec::new(),
            });
            self.entries.len() - 1
        })
    }

    /// What is known of a goal. What is not known becomes [`wanted`](Self::wanted).
    pub(super) fn ask(&mut self, goal: Goal, need: Need) -> Option<Finding> {
        let id = self.enter(goal);
        let entry = &self.entries[id];
        let need = match &entry.finding {
            None => Some(need),
            Some(found) if !need.shows_trace() || !entry.has_path(found) => None,
            Some(Finding { trace: None, .. }) => Some(Need::Trace),
            Some(_) => (!entry.is_shortest).then_some(Need::ShorterTrace),
        };
        self.wanted.extend(need.map(|need| (id, need)));
        entry.finding.clone()
    }

    /// A point to which [`forget`](Self::forget) can go back.
    pub(super) fn mark(&self) -> usize {
        self.wanted.len()
    }

    /// Takes back what has been asked for since a mark.
    pub(super) fn forget(&mut self, mark: usize) {
        self.wanted.truncate(mark);
    }

    /// Each goal that is asked for, once, with its strongest need.
    pub fn wanted(&self) -> Vec<(GoalId, Need)> {
        let mut wanted = self.wanted.clone();
        wanted.sort_by_key(|&(id, need)| (id, std::cmp::Reverse(need)));
        wanted.dedup_by_key(|each| each.0);
        wanted
    }

    pub fn note_work(&mut self, id: GoalId, method: Method, work: u64) {
        let tried = &mut self.entries[id].tried;
        match tried.iter_mut().find(|each| each.0 == method) {
            Some((_, most)) => *most = work.max(*most),
            None => tried.push((method, work)),
        }
    }

    /// Lets every method try again, as it should on another form of the net.
    pub fn forget_work(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.tried.clear());
    }

    pub fn record(&mut self, id: GoalId, news: News) {
        let entry = &mut self.entries[id];
        match news {
            News::Decided(found) => entry.decide(found),
            News::AtLeast(value, method, trace) => {
                let known = entry.lower.as_ref().filter(|(lower, _)| *lower >= value);
                let has_trace = known.is_some_and(|(_, trace)| trace.is_some());
                if known.is_none_or(|(lower, _)| *lower == value) {
                    entry.is_shortest &= has_trace;
                    if entry.takes_trace(has_trace, method) {
                        entry.lower = Some((value, trace));
                    }
                }
                entry.settle_bound();
            }
            News::AtMost(value, method) => {
                if entry.upper.is_none_or(|(upper, _)| value < upper) {
                    entry.upper = Some((value, method));
                }
                entry.settle_bound();
            }
            News::NotLive(transitions, method) => {
                entry.decide(Finding::truth(transitions.is_empty(), method, None));
                entry.not_live = transitions;
            }
            News::Solution(counts) => entry.solution = counts,
            News::Beyond(method) => self.note_work(id, method, u64::MAX),
        }
    }
}
