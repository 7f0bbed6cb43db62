//! CTL and LTL on a graph that is made only as far as the formula needs it.
//!
//! Which successor comes first decides whether a depth-first search ends soon, so a formula gets
//! several attempts in different orders.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::board::{Goal, News};
use super::evidence::Path;
use super::game::{Changes, Game};
use super::local_ctl::LocalChecker;
use super::markings::Markings;
use super::product::{self, Kripke};
use super::subject::Subject;
use super::walks::rank;
use crate::budget::Budget;
use crate::error::{ErrorKind, Result};
use crate::graph::Node;
use crate::property::Subformulas;
use crate::results::{Finding, Method, Trace};

/// The parts of the work that the attempts get, in turn. Many are short, since a search that has
/// taken a wrong turn seldom comes back from it.
const ATTEMPTS: [(u64, usize); 3] = [(256, 48), (24, 8), (2, 1)];

pub(super) struct LazyGraph<'a> {
    game: Game<'a>,
    markings: Markings,
    /// The node at which the game stands.
    current: Node,
    changes: Changes,
    random: Pcg64Mcg,
    order: Order,
    /// The work so far, and the amount at which the search gives up.
    pub work: u64,
    pub most_work: u64,
    budget: Budget<'a>,
}

/// The order of the successors during one attempt.
#[derive(Clone, Copy, Default)]
struct Order {
    seed: u64,
    /// The same order of steps in every marking, which soon leads round a cycle.
    is_ranked: bool,
    is_guided: bool,
}

/// Gives `None` where the work ran out.
pub(crate) fn within_work<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::TooLarge => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Tries to decide a goal of CTL or LTL.
pub(crate) fn check_on_the_fly(
    subject: &Subject,
    goal: &Goal,
    seed: u64,
    budget: &mut Budget<'_>,
) -> Result<Option<News>> {
    let (Goal::Ctl(formula) | Goal::Ltl(formula)) = goal else { return Ok(None) };
    let formula = Subformulas::of(formula);
    let game = Game::new(subject, &formula.conditions)?;
    let mut graph = LazyGraph {
        markings: Markings::new(game.cells(), budget.limits),
        game,
        current: 0,
        changes: Changes::new(),
        random: Pcg64Mcg::seed_from_u64(seed),
        order: Order::default(),
        work: 0,
        most_work: 0,
        budget: Budget::unlimited(budget.limits),
    };
    let mut checker = LocalChecker::new(&formula);
    let parts = ATTEMPTS.iter().flat_map(|&(part, times)| std::iter::repeat_n(part, times));
    for (attempt, part) in parts.enumerate() {
        let random = &mut graph.random;
        graph.order =
            Order { seed: random.random(), is_ranked: random.random(), is_guided: random.random() };
        graph.most_work = graph.work + budget.left() / part;
        let decided = match goal {
            Goal::Ctl(_) => checker.check(&mut graph, attempt)?,
            _ => within_work(product::counterexample(&mut graph, &formula))?
                .map(|it| (it.is_none(), it)),
        };
        if let Some((truth, path)) = decided {
            let trace = path.map(|path| graph.trace(path)).transpose()?;
            return Ok(Some(News::Decided(Finding::truth(truth, Method::OnTheFly, trace))));
        }
    }
    Ok(None)
}

impl LazyGraph<'_> {
    /// Counts the work that has been done, and `more`.
    fn pay(&mut self, more: u64) -> Result<()> {
        let work = more + self.game.take_work() + std::mem::take(&mut self.markings.work);
        self.work += work;
        self.budget.spend(work)?;
        if self.work > self.most_work { Err(crate::budget::Halt::Effort.into()) } else { Ok(()) }
    }

    fn go_to(&mut self, node: Node) -> Result<()> {
        if node != self.current {
            self.markings.changes(self.current, node, &mut self.changes);
            self.current = node;
            self.game.apply(&self.changes)?;
        }
        Ok(())
    }

    fn target(&mut self, step: u32) -> Result<Node> {
        self.game.changes(step, &mut self.changes);
        Ok(self.markings.changed(self.current, &self.changes)?)
    }

    fn trace(&mut self, Path { prefix, cycle }: Path) -> Result<Trace> {
        let (mut steps, mut wanted) = (Vec::new(), Changes::new());
        self.go_to(0)?;
        for &next in prefix[1..].iter().chain(&cycle) {
            self.markings.changes(self.current, next, &mut wanted);
            let step = self.game.enabled().to_vec().into_iter().find(|&step| {
                self.game.changes(step, &mut self.changes);
                self.changes.retain(|&(at, cell)| self.game.cells()[at as usize] != cell);
                self.changes == wanted
            });
            steps.push(self.game.binding(step.expect("a path has arcs between its nodes")));
            self.go_to(next)?;
        }
        Ok(Trace { cycle: steps.split_off(prefix.len() - 1), prefix: steps })
    }
}

impl Kripke for LazyGraph<'_> {
    const IS_LISTED: bool = false;

    fn holds_in(&mut self, node: Node, condition: usize) -> Result<bool> {
        self.go_to(node)?;
        self.game.holds(condition)
    }

    fn is_dead(&mut self, node: Node) -> Result<bool> {
        self.go_to(node)?;
        Ok(self.game.enabled().is_empty())
    }

    /// The cursor is the key of the last step, so that no list of steps is kept for a node.
    fn successor(
        &mut self,
        node: Node,
        cursor: &mut u64,
        wished: &[(usize, bool)],
    ) -> Result<Option<Node>> {
        self.go_to(node)?;
        self.pay(150 + 2 * self.game.enabled().len() as u64)?;
        let Order { seed, is_ranked, is_guided } = self.order;
        if *cursor == 0 && is_guided {
            *cursor = 1;
            let (early, late) = wished.split_at(self.random.random_range(0..=wished.len()));
            let mut helping = late.iter().chain(early).filter_map(|&(condition, truth)| {
                self.game.towards(condition, truth, seed as usize, &mut self.random)
            });
            if let Some(step) = helping.next() {
                return self.target(step).map(Some);
            }
        }
        let seed = if is_ranked { seed } else { seed.wrapping_add(u64::from(node) << 32) };
        let key = |&step: &u32| u64::from(rank(seed, step) | 1) << 32 | u64::from(step);
        let Some(next) = self.game.enabled().iter().map(key).filter(|key| key > cursor).min()
        else {
            return Ok(None);
        };
        *cursor = next;
        self.target(next as u32).map(Some)
    }
}
