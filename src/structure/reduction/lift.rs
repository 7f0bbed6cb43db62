//! Turns a firing sequence of the reduced net into one of the real net.
//!
//! Tokens wait in the first loop of their fusion, and are moved only to a part that lacks them, as
//! the proof in [`fusion`](super::fusion) has it. A move of one fusion can need tokens in fusions
//! that were made before it, never in later ones, so the latest is always served first.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::HashMap;

use super::equations::{Equations, Fate, Move, Variable};
use super::{PtNet, Reduction};
use crate::budget::{Budget, Halt};
use crate::net::{Rows, Tokens};

impl Reduction {
    /// A firing sequence of `real` that ends in `target`, given one of the reduced net that ends in
    /// the marking that stands for it.
    pub fn lift(
        &self,
        real: &PtNet,
        steps: &[u32],
        target: &[Tokens],
        budget: &mut Budget<'_>,
    ) -> Result<Vec<u32>, Halt> {
        let equations = &self.equations;
        let values = equations.values(&real.initial);
        let mut lifter =
            Lifter { real, equations, values, into: HashMap::new(), fired: Vec::new() };
        for &step in steps {
            lifter.fire(self.origins[step as usize], Variable::MAX, budget)?;
        }
        let wanted = equations.values(target);
        for fusion in (equations.places..wanted.len()).rev() {
            lifter.serve(fusion as Variable, &|part| wanted[part as usize], budget)?;
        }
        debug_assert_eq!(lifter.values, wanted);
        Ok(lifter.fired)
    }
}

struct Lifter<'a> {
    real: &'a PtNet,
    equations: &'a Equations,
    /// The tokens of each variable after the transitions that have been fired.
    values: Vec<Tokens>,
    /// For each fusion that has been served, the positions of its moves by the part that they feed.
    into: HashMap<Variable, Rows<u32>>,
    fired: Vec<u32>,
}

impl Lifter<'_> {
    /// The place and each fusion whose sum it is in.
    fn sums_with(equations: &Equations, place: u32) -> impl Iterator<Item = Variable> {
        std::iter::successors(Some(place), |&each| match equations.fates[each as usize] {
            Fate::PartOf(fusion) => Some(fusion),
            _ => None,
        })
    }

    /// Fires a real transition, after the moves that it needs in the fusions below `before`.
    fn fire(
        &mut self,
        transition: u32,
        before: Variable,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let (all, equations) = (&self.real.transitions[transition as usize], self.equations);
        budget.spend(100 * (1 + all.len() as u64))?;
        let mut needs: HashMap<Variable, Tokens> = HashMap::new();
        let mut fusions = BTreeSet::new();
        for arcs in all.iter().filter(|arcs| arcs.takes > 0) {
            for variable in Self::sums_with(equations, arcs.place) {
                *needs.entry(variable).or_default() += arcs.takes;
                fusions.extend((variable != arcs.place && variable < before).then_some(variable));
            }
        }
        for &fusion in fusions.iter().rev() {
            self.serve(fusion, &|part| needs.get(&part).copied().unwrap_or(0), budget)?;
        }
        for arcs in all {
            let tokens = self.values[arcs.place as usize];
            debug_assert!(arcs.allows(tokens));
            for variable in Self::sums_with(equations, arcs.place) {
                let value = &mut self.values[variable as usize];
                *value = *value - tokens + arcs.after(tokens);
            }
        }
        self.fired.push(transition);
        Ok(())
    }

    /// Moves tokens within a fusion until each part has what is `wanted` of it.
    fn serve(
        &mut self,
        variable: Variable,
        wanted: &dyn Fn(Variable) -> Tokens,
        budget: &mut Budget<'_>,
    ) -> Result<(), Halt> {
        let Some(fusion) = self.equations.fusion(variable) else { return Ok(()) };
        budget.spend(10 * fusion.parts.len() as u64)?;
        for (at, &part) in (0..).zip(&fusion.parts) {
            while self.values[part as usize] < wanted(part) {
                let route = self.route(variable, at, wanted);
                budget.spend(10 * fusion.moves.len() as u64)?;
                let source = fusion.parts[route[0].from as usize];
                let spare = self.values[source as usize] - wanted(source);
                for _ in 0..spare.min(wanted(part) - self.values[part as usize]) {
                    route
                        .iter()
                        .try_for_each(|step| self.fire(step.transition, variable, budget))?;
                }
            }
        }
        Ok(())
    }

    /// The moves to the part at position `end` from the nearest one that has a token to spare.
    fn route(
        &mut self,
        variable: Variable,
        end: u32,
        wanted: &dyn Fn(Variable) -> Tokens,
    ) -> Vec<Move> {
        let fusion = self.equations.fusion(variable).expect("only fusions are served");
        let into = self.into.entry(variable).or_insert_with(|| {
            let entries = || (0..).zip(&fusion.moves).map(|(at, each)| (each.to as usize, at));
            Rows::grouped(fusion.parts.len(), entries)
        });
        let mut onwards: HashMap<u32, Move> = HashMap::new();
        let mut queue = VecDeque::from([end]);
        loop {
            let at = queue.pop_front().expect("the first loop has the tokens that the parts lack");
            let part = fusion.parts[at as usize];
            if self.values[part as usize] > wanted(part) {
                let first = onwards.get(&at).copied();
                return std::iter::successors(first, |step| onwards.get(&step.to).copied())
                    .collect();
            }
            for step in into.row(at as usize).iter().map(|&step| fusion.moves[step as usize]) {
                if step.from != end && onwards.try_insert(step.from, step).is_ok() {
                    queue.push_back(step.from);
                }
            }
        }
    }
}
