//! Proves conditions unreachable, and quantities bounded, by the state equation.
//!
//! Every reachable marking is `initial + C·x` for some firing counts `x >= 0`. A linear program
//! seeks counts whose marking meets a condition. Each solution that is not good enough brings a
//! further row: an inequality of the condition that it violates, or a trap that it leaves empty. At
//! a disjunction or a fraction the search branches. The solver only proposes: a branch is closed by
//! a [`certificate`], which also tells which earlier branchings played no part and can be skipped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use microlp::{
    ComparisonOp, OptimizationDirection, Problem, Solution, SolveOptions, SolveOutcome, Variable,
};

use super::board::{Goal, News};
use super::certificate::{self, Row};
use super::linear::{Inequality, Linear, Translator};
use super::subject::Subject;
use crate::budget::{Budget, Halt};
use crate::condition::Quantity;
use crate::net::GroundNet;
use crate::results::{Finding, Method};
use crate::structure::{PtNet, Skeleton, Traps};

/// What floating point leaves of 0.
const EPSILON: f64 = 1e-6;

/// The solver returns this often, so that limits and the budget can stop it.
const SLICE: Duration = Duration::from_millis(20);

/// Branching on fractions need not end, so there are at most so many such rows at a time.
const MAX_FRACTIONS: usize = 24;

pub(crate) struct StateEquation {
    net: Arc<PtNet>,
    /// `None` if `net` is the skeleton.
    ground: Option<Arc<GroundNet>>,
    /// The transition of each count. Those that can never occur have none, and of those with the
    /// same effect only the first.
    transitions: Vec<u32>,
    /// For each place, that its tokens are not negative.
    rows: Vec<Row>,
    /// For each place, whether it may hold less than its row says, and whether it may hold more.
    strays: Vec<[bool; 2]>,
    /// The program with no condition, which every search starts from.
    base: OnceLock<Option<Program>>,
}

/// Minimises a slack that is added to each row of the condition, so that it always has duals.
struct Program {
    solution: Solution,
    counts: Vec<Variable>,
    slack: Variable,
}

/// The branchings on which a contradiction rests, each by its depth.
type Reasons = BTreeSet<usize>;

enum Outcome {
    Refuted(Reasons),
    /// Counts that meet every row, or none if floating point has failed.
    Open(Vec<f64>),
}

struct Search<'a, 'b> {
    equation: &'a StateEquation,
    program: &'a Program,
    traps: Option<Traps<'a>>,
    /// What must hold, and the rows that have been added. Each has the depth that brought it.
    conditions: Vec<(&'a Linear, usize)>,
    rows: Vec<(Row, usize)>,
    fractions: usize,
    budget: &'a mut Budget<'b>,
}

impl StateEquation {
    /// On the expanded net if there is one, and on the skeleton if the net has colours. The smaller
    /// comes first.
    pub fn all_of(subject: &Subject) -> Vec<Self> {
        let net = subject.engine.net();
        let skeleton = (!net.is_plain()).then(|| Skeleton::of(net)).flatten();
        let erased = skeleton.map(|it| Self::new(Arc::new(it.net), None, &it.may_gain));
        let expanded = subject
            .expanded
            .as_ref()
            .map(|it| Self::new(it.net.clone(), Some(it.ground.clone()), &[]));
        erased.into_iter().chain(expanded).collect()
    }

    fn new(net: Arc<PtNet>, ground: Option<Arc<GroundNet>>, may_gain: &[bool]) -> Self {
        let mut strays: Vec<_> =
            (0..net.places()).map(|it| [false, may_gain.get(it) == Some(&true)]).collect();
        let row = |&tokens| Row { terms: Vec::new(), least: -i128::from(tokens) };
        let mut rows: Vec<_> = net.initial.iter().map(row).collect();
        let (mut transitions, mut effects) = (Vec::new(), hashbrown::HashSet::new());
        for transition in net.possibly_occurring(may_gain) {
            let all = &net.transitions[transition as usize];
            all.iter().for_each(|arcs| strays[arcs.place as usize][0] |= arcs.resets);
            let effect: Vec<_> =
                all.iter().map(|it| (it.place, it.change())).filter(|it| it.1 != 0).collect();
            if !effect.is_empty() && effects.insert(effect.clone()) {
                for (place, change) in effect {
                    rows[place as usize].terms.push((transitions.len() as u32, change.into()));
                }
                transitions.push(transition);
            }
        }
        Self { net, ground, transitions, rows, strays, base: OnceLock::new() }
    }

    /// About the work of copying the program, or of one pivot in it.
    fn size(&self) -> u64 {
        1000 + 10 * (self.transitions.len() + self.rows.len()) as u64 + 2 * self.net.size()
    }

    /// The rows of the places that can restrict the counts.
    fn place_rows(&self) -> impl Iterator<Item = &Row> {
        let rows = self.rows.iter().zip(&self.strays).filter(|(_, strays)| !strays[1]);
        rows.map(|(row, _)| row).filter(|row| row.terms.iter().any(|term| term.1 < 0))
    }

    /// The row that an inequality on places implies, if it implies one.
    fn row(&self, inequality: &Inequality) -> Option<Row> {
        let (mut terms, mut least) = (BTreeMap::<u32, i128>::new(), inequality.least);
        for &(place, weight) in &inequality.terms {
            match self.strays[place as usize] {
                [_, true] if weight > 0 => return None,
                [true, _] if weight < 0 => continue,
                _ => {}
            }
            let row = &self.rows[place as usize];
            least = least.checked_add(weight.checked_mul(row.least)?)?;
            for &(count, change) in &row.terms {
                let sum = terms.entry(count).or_default();
                *sum = sum.checked_add(weight.checked_mul(change)?)?;
            }
        }
        Some(Row { terms: terms.into_iter().filter(|term| term.1 != 0).collect(), least })
    }

    fn problem(
        &self,
        direction: OptimizationDirection,
        objective: &[(u32, i128)],
    ) -> (Problem, Vec<Variable>, Variable) {
        let (mut problem, mut weights) =
            (Problem::new(direction), vec![0.0; self.transitions.len()]);
        objective.iter().for_each(|&(count, weight)| weights[count as usize] = weight as f64);
        let counts: Vec<_> =
            weights.into_iter().map(|it| problem.add_var(it, (0.0, f64::INFINITY))).collect();
        let slack = problem.add_var(f64::from(objective.is_empty()), (0.0, f64::INFINITY));
        for row in self.place_rows() {
            problem.add_constraint(expression(row, &counts), ComparisonOp::Ge, row.least as f64);
        }
        (problem, counts, slack)
    }

    /// Lets the solver go on to its end. `None` if it fails, or the objective has no bound.
    fn finish(
        &self,
        mut outcome: Result<SolveOutcome, microlp::Error>,
        mut paid: u64,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Solution>, Halt> {
        loop {
            let Ok(so_far) = outcome else { return Ok(None) };
            let pivots = so_far.stats().lp_iterations;
            budget
                .spend(pivots.saturating_sub(std::mem::replace(&mut paid, pivots)) * self.size())?;
            budget.limits.check()?;
            match so_far {
                SolveOutcome::Solution(solution) => return Ok(Some(solution)),
                interrupted => outcome = interrupted.resume(),
            }
        }
    }

    /// What the equation tells of a goal. `None` if it is sure to tell nothing more.
    pub fn examine(&self, goal: &Goal, budget: &mut Budget<'_>) -> Result<Option<News>, Halt> {
        let mut translator =
            Translator { net: &self.net, ground: self.ground.as_deref(), is_exact: true };
        budget.spend(50 * self.size())?;
        match goal {
            Goal::Reach(formula) => self.refute(&translator.translate(formula, true), budget),
            Goal::Bound { quantity: Quantity::Sum(sum), .. } => {
                let Some(row) = translator.inequality(sum).and_then(|it| self.row(&it)) else {
                    return Ok(None);
                };
                Ok(self
                    .maximum(&row, budget)?
                    .map(|most| News::AtMost(most, Method::StateEquation)))
            }
            _ => Ok(None),
        }
    }

    /// The most by which the left side of a row can exceed its right side.
    fn maximum(&self, row: &Row, budget: &mut Budget<'_>) -> Result<Option<i128>, Halt> {
        if row.terms.iter().all(|term| term.1 < 0) {
            return Ok(Some(-row.least));
        }
        let (problem, ..) = self.problem(OptimizationDirection::Maximize, &row.terms);
        let solution = self.finish(problem.solve_with(options()), 0, budget)?;
        let rows: Vec<_> = self.place_rows().collect();
        let proved = solution.and_then(|it| certificate::maximum(&row.terms, &rows, it.duals()?));
        Ok(proved.and_then(|(most, _)| most.checked_sub(row.least)))
    }

    fn refute(&self, condition: &Linear, budget: &mut Budget<'_>) -> Result<Option<News>, Halt> {
        let solve = || {
            let (problem, counts, slack) = self.problem(OptimizationDirection::Minimize, &[]);
            let solution = self.finish(
                problem.solve_with(options()),
                0,
                &mut Budget::unlimited(budget.limits),
            );
            Some(Program { solution: solution.ok()??, counts, slack })
        };
        let Some(program) = self.base.get_or_init(solve) else { return Ok(None) };
        let traps = self.ground.as_ref().map(|_| Traps::new(&self.net));
        let conditions = vec![(condition, 0)];
        let mut search = Search {
            equation: self,
            program,
            traps,
            conditions,
            rows: Vec::new(),
            fractions: 0,
            budget,
        };
        Ok(match search.close(program.solution.clone(), 0)? {
            Outcome::Refuted(_) => {
                Some(News::Decided(Finding::truth(false, Method::StateEquation, None)))
            }
            Outcome::Open(counts) => self.ground.as_ref().map(|_| {
                let counts = counts.into_iter().map(|count| (count - EPSILON).ceil() as u64);
                News::Solution(
                    self.transitions.iter().copied().zip(counts).filter(|it| it.1 > 0).collect(),
                )
            }),
        })
    }
}

fn options() -> SolveOptions {
    let mut options = SolveOptions::default();
    options.time_limit = Some(SLICE);
    options.presolve = false;
    options
}

fn expression(row: &Row, counts: &[Variable]) -> Vec<(Variable, f64)> {
    row.terms.iter().map(|&(count, weight)| (counts[count as usize], weight as f64)).collect()
}

impl<'a> Search<'a, '_> {
    /// Adds a row, and goes on from there.
    fn add(
        &mut self,
        solution: Solution,
        row: Row,
        reason: usize,
        depth: usize,
    ) -> Result<Outcome, Halt> {
        let row = row.tightened();
        if row.least > 0 && row.terms.iter().all(|term| term.1 < 0) {
            return Ok(Outcome::Refuted([reason].into()));
        }
        self.budget.spend(12 * self.equation.size())?;
        let mut terms = expression(&row, &self.program.counts);
        terms.push((self.program.slack, 1.0));
        let paid = solution.stats().lp_iterations;
        let outcome =
            solution.add_constraint(terms, ComparisonOp::Ge, row.least as f64).map(|it| it.0);
        let Some(solution) = self.equation.finish(outcome, paid, self.budget)? else {
            return Ok(Outcome::Open(Vec::new()));
        };
        self.rows.push((row, reason));
        let outcome = self.close(solution, depth);
        self.rows.pop();
        outcome
    }

    /// Tries to refute everything below a solution.
    fn close(&mut self, solution: Solution, depth: usize) -> Result<Outcome, Halt> {
        let equation = self.equation;
        if solution.objective() > EPSILON {
            let rows: Vec<_> =
                equation.place_rows().chain(self.rows.iter().map(|it| &it.0)).collect();
            let used = solution.duals().and_then(|duals| certificate::contradiction(&rows, duals));
            let reason =
                |at: usize| Some(self.rows[at.checked_sub(rows.len() - self.rows.len())?].1);
            return Ok(used.map_or(Outcome::Open(Vec::new()), |it| {
                Outcome::Refuted(it.into_iter().filter_map(reason).collect())
            }));
        }
        let counts: Vec<_> = self.program.counts.iter().map(|&count| solution[count]).collect();
        let tokens = |row: &Row| {
            row.terms.iter().map(|&(at, it)| it as f64 * counts[at as usize]).sum::<f64>()
                - row.least as f64
        };
        let marking: Vec<_> = equation.rows.iter().map(tokens).collect();
        self.budget.spend(equation.size() + 3 * self.conditions[0].0.size())?;
        let violated = self
            .conditions
            .iter()
            .filter_map(|&(it, reason)| Some((self.violated(it, &marking)?, reason)));
        match violated.min_by_key(|(part, _)| width(part)) {
            Some((Linear::Atom(atom), reason)) => {
                return equation.row(atom).map_or(Ok(Outcome::Open(counts)), |row| {
                    self.add(solution, row, reason, depth)
                });
            }
            Some((Linear::Any(parts) | Linear::All(parts), reason)) => {
                return self.branch(solution, parts.len(), reason, depth, |this, solution, at| {
                    this.conditions.push((&parts[at], depth + 1));
                    let outcome = this.close(solution, depth + 1);
                    this.conditions.pop();
                    outcome
                });
            }
            None => {}
        }
        self.budget.spend(10 * equation.size())?;
        let empty = marking.iter().map(|&tokens| tokens < EPSILON).collect();
        if let Some(trap) = self.traps.as_ref().and_then(|traps| traps.marked_within(empty))
            && let Some(row) = equation
                .row(&Inequality { terms: trap.into_iter().map(|it| (it, 1)).collect(), least: 1 })
        {
            return self.add(solution, row, 0, depth);
        }
        // Any whole combination of the counts is a whole number. Tokens tell more than single counts.
        let is_fraction = |value: &f64| (value - value.round()).abs() > 1e-4;
        let of_place = marking.iter().position(is_fraction).map(|at| {
            (equation.rows[at].terms.clone(), marking[at] + equation.rows[at].least as f64)
        });
        let of_count =
            || counts.iter().position(is_fraction).map(|at| (vec![(at as u32, 1)], counts[at]));
        let Some((terms, value)) =
            of_place.or_else(of_count).filter(|_| self.fractions < MAX_FRACTIONS)
        else {
            return Ok(Outcome::Open(counts));
        };
        let above = Inequality { terms, least: value.ceil() as i128 };
        self.fractions += 1;
        let outcome = self.branch(solution, 2, 0, depth, |this, solution, at| {
            let Inequality { terms, least } = if at == 0 { above.negated() } else { above.clone() };
            this.add(solution, Row { terms, least }, depth + 1, depth + 1)
        });
        self.fractions -= 1;
        outcome
    }

    /// Tries to refute each of `count` cases, one of which must hold for `reason`.
    fn branch(
        &mut self,
        solution: Solution,
        count: usize,
        reason: usize,
        depth: usize,
        mut case: impl FnMut(&mut Self, Solution, usize) -> Result<Outcome, Halt>,
    ) -> Result<Outcome, Halt> {
        let mut all = Reasons::from([reason]);
        for at in 0..count {
            self.budget.spend(8 * self.equation.size())?;
            match case(self, solution.clone(), at)? {
                Outcome::Refuted(mut reasons) if reasons.contains(&(depth + 1)) => {
                    reasons.remove(&(depth + 1));
                    all.append(&mut reasons);
                }
                outcome => return Ok(outcome),
            }
        }
        Ok(Outcome::Refuted(all))
    }

    /// An atom or a disjunction that a condition needs and a marking violates, the narrowest first.
    fn violated(&self, condition: &'a Linear, marking: &[f64]) -> Option<&'a Linear> {
        let is_violated = match condition {
            Linear::All(parts) => {
                return parts
                    .iter()
                    .filter_map(|it| self.violated(it, marking))
                    .min_by_key(|it| width(it));
            }
            Linear::Any(parts) => parts.iter().all(|part| self.violated(part, marking).is_some()),
            Linear::Atom(Inequality { terms, least }) => {
                let most =
                    |&(place, weight): &(u32, i128)| match self.equation.strays[place as usize] {
                        [_, true] if weight > 0 => f64::INFINITY,
                        [true, _] if weight < 0 => 0.0,
                        _ => weight as f64 * marking[place as usize],
                    };
                terms.iter().map(most).sum::<f64>() < *least as f64 - 1e-4
            }
        };
        is_violated.then_some(condition)
    }
}

/// Into how many cases a violated part splits the search.
fn width(part: &Linear) -> usize {
    if let Linear::Any(parts) = part { parts.len() } else { 1 }
}
