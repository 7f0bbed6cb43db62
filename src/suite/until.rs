//! Lets each test end in a marking where a condition holds, such as one that leaves nothing open.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::chart::real;
use super::generate::{Plan, Summary};
use super::player::{Player, Sequence, State, Trail};
use crate::condition::Condition;
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;

struct Ender<'a, 'p> {
    condition: &'a Condition,
    engine: Arc<dyn Engine>,
    player: &'a mut Player<'p>,
    limits: &'a Limits,
    /// A shortest way to the condition from each marking that was tried, or that there is none.
    known: HashMap<State, Option<Sequence>>,
}

impl Plan<'_> {
    /// The same tests, each with a shortest way on to the condition. One from whose end there is none
    /// is cut back until there is, and the number of those is given too.
    pub fn until(
        self,
        condition: &Condition,
        engine: &Arc<dyn Engine>,
        player: &mut Player<'_>,
        limits: &Limits,
    ) -> Result<(Plan<'static>, u64)> {
        let mut ender =
            Ender { condition, engine: real(engine), player, limits, known: HashMap::new() };
        let (summary, mut tests, mut cut) = (self.summary.clone(), Vec::new(), 0);
        for test in self.tests(limits)? {
            let mut test = test?;
            ender.player.reset()?;
            let mut states = vec![ender.player.state().clone()];
            for &position in &test {
                ender.player.fire(position)?;
                states.push(ender.player.state().clone());
            }
            let mut ways = states
                .into_iter()
                .enumerate()
                .rev()
                .map(|(at, it)| Ok(ender.way_from(it)?.map(|way| (at, way))));
            let (length, way) = ways.find_map(Result::transpose).unwrap_or_else(|| {
                let message =
                    "no test can end as asked: the condition holds in no reachable marking";
                Err(Error::new(ErrorKind::Check, Diagnostic::error(message)))
            })?;
            cut += u64::from(length < test.len());
            test.splice(length.., way);
            tests.push(test);
        }
        let mut plan = Plan::of(tests);
        plan.summary = Summary { tests: plan.summary.tests, steps: plan.summary.steps, ..summary };
        Ok((plan, cut))
    }
}

impl Ender<'_, '_> {
    fn way_from(&mut self, start: State) -> Result<Option<Sequence>> {
        if let Some(known) = self.known.get(&start) {
            return Ok(known.clone());
        }
        let (mut trail, mut pacer) = (Trail::default(), self.limits.pacer());
        let mut seen: HashSet<_> = HashSet::from([start.clone()]);
        let mut queue = VecDeque::from([(start.clone(), 0)]);
        while let Some((state, entry)) = queue.pop_front() {
            pacer.spend(64)?;
            if self.condition.holds(&self.engine, &self.player.cells(state.clone()))? {
                self.known.insert(start, Some(trail.sequence(entry)));
                return Ok(Some(trail.sequence(entry)));
            }
            self.player.jump(state)?;
            for position in 0..self.player.enabled().len() as u32 {
                let target = self.player.target(position);
                if self.known.get(&target) != Some(&None) && seen.insert(target.clone()) {
                    queue.push_back((target, trail.push(entry, position)));
                }
            }
        }
        self.known.extend(seen.into_iter().map(|state| (state, None)));
        Ok(None)
    }
}
