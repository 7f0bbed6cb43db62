//! The runs of the closed system, one interleaving at a time.
//!
//! An unfolding cannot say that nothing else can occur, which is what a `quiet` step waits for, nor
//! that all testers have passed. A `quiet` step *may end* once only moves that take time, or never
//! stop, are left. It then ends at any moment, since other testers may have gone on meanwhile.

use hashbrown::HashSet;

use super::closed::{ClosedSystem, ENDED, TesterRule};
use crate::error::Result;
use crate::unfold::prefix::{Slot, System, Token};
use crate::unfold::tester::{Action, StepId};

/// The work of one search, in rules that are tried.
const BUDGET: usize = 20_000_000;

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// Sorted.
    tokens: Vec<Token>,
    /// The rules of the `quiet` steps that may end.
    may_end: Vec<usize>,
    has_departure: bool,
}

/// What to look for.
#[derive(Clone, Copy)]
pub(super) enum Sought<'a> {
    /// Every departure. The unexpected outputs are noted in the system.
    Departures,
    /// A run in which all testers pass, and none of these moves occurs.
    PassWithout(&'a [bool]),
}

#[derive(Default)]
pub(super) struct Runs {
    pub can_pass: bool,
    /// The steps at which a tester can be left waiting for ever.
    pub silences: HashSet<StepId>,
}

impl State {
    /// The values that a rule takes, and the tokens that it leaves. Two tokens in one slot are alike.
    fn take(
        &self,
        system: &ClosedSystem<'_>,
        rule: usize,
        preset: &[Slot],
    ) -> Option<(Vec<u64>, Vec<Token>)> {
        let find = |(position, &slot): (usize, &Slot)| {
            let at = self.tokens.binary_search_by_key(&slot, |token| token.slot).ok()?;
            system.admits(rule, position, self.tokens[at].value).then_some(at)
        };
        let taken: Vec<_> = preset.iter().enumerate().map(find).collect::<Option<_>>()?;
        let left = (0..self.tokens.len()).filter(|at| !taken.contains(at));
        let values = taken.iter().map(|&at| self.tokens[at].value);
        Some((values.collect(), left.map(|at| self.tokens[at]).collect()))
    }
}

/// `None` if there are too many states.
pub(super) fn search(system: &mut ClosedSystem<'_>, sought: Sought<'_>) -> Result<Option<Runs>> {
    let (presets, part, context, testers) =
        (system.presets(), system.part, system.context, system.testers);
    let endless = part.endless(|_| true);
    let is_endless = |rule: usize| endless.get(rule) == Some(&true);
    let ground = &context.component.ground;
    let takes_time = |rule: usize| {
        part.moves
            .get(rule)
            .is_some_and(|it| ground.net.transition(ground.origin(it.transition)).window.is_some())
    };
    let is_quiet = |rule| matches!(rule, Some(TesterRule::Step(id)) if matches!(testers[id.tester].steps[id.position].action, Action::Quiet(_)));
    let mut tokens = system.initial();
    tokens.sort_unstable();
    let start = State { tokens, may_end: Vec::new(), has_departure: false };
    let (mut seen, mut due, mut runs): (HashSet<_>, _, _) =
        ([start.clone()].into(), vec![start], Runs::default());
    while let Some(mut state) = due.pop() {
        context.limits.check()?;
        if seen.len() * (presets.len() + 10 * state.tokens.len()) > BUDGET {
            return Ok(None);
        }
        let waiting = system.waiting_steps(&state.tokens);
        runs.can_pass |= !state.has_departure && system.have_all_ended(&state.tokens);
        let banned = match sought {
            Sought::PassWithout(_) if runs.can_pass => break,
            Sought::PassWithout(_) if state.has_departure => continue,
            Sought::PassWithout(moves) => moves,
            Sought::Departures => &[],
        };
        let enabled = presets
            .iter()
            .enumerate()
            .filter_map(|(rule, it)| Some((rule, state.take(system, rule, it)?)));
        let (quiet, mut enabled): (Vec<_>, Vec<_>) =
            enabled.partition(|it| is_quiet(system.tester_rule(it.0)));
        if enabled.len() + quiet.len() == 0 || enabled.iter().any(|it| is_endless(it.0)) {
            runs.silences.extend(waiting);
        }
        if enabled.iter().all(|it| is_endless(it.0) || takes_time(it.0)) {
            state.may_end = quiet.iter().map(|it| it.0).collect();
        }
        enabled.extend(quiet.into_iter().filter(|it| state.may_end.contains(&it.0)));
        for (rule, (values, left)) in
            enabled.into_iter().filter(|it| banned.get(it.0) != Some(&true))
        {
            let reads = matches!(system.tester_rule(rule), Some(TesterRule::Read(_)));
            for gives in system.fire(rule, &values)? {
                let mut next = State {
                    has_departure: state.has_departure || (reads && gives[0].value == ENDED),
                    may_end: state.may_end.iter().copied().filter(|&it| it != rule).collect(),
                    tokens: [&left[..], &gives].concat(),
                };
                next.tokens.sort_unstable();
                due.extend(seen.insert(next.clone()).then_some(next));
            }
        }
    }
    Ok(Some(runs))
}
