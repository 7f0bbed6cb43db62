//! Finds implicit places: those that equal a sum of others, and never alone disable a transition.
//!
//! If each transition changes p by as much as it changes `Σ c × q`, then `p = Σ c × q + k` in every
//! marking. If also no transition takes more from p than `Σ c × (what it takes from q) + k`, then
//! the q being marked implies that p is. Only sums with c > 0 and k ≥ 0 are sought, by a bounded
//! search: a place that is missed costs time, never exactness.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::equations::Fusion;
use super::{Keep, PlaceArcs, PtNet, Reducer, Role, Sum, Variable};
use crate::net::{Rows, Tokens};

/// Wrong turns, and terms, allowed in the search for one sum.
const MAX_RETREATS: usize = 12;
const MAX_TERMS: usize = 200;
const MAX_COEFFICIENT: i64 = 1 << 10;

/// How many unbalanced transitions are compared for the one with the fewest candidates.
const LOOKAHEAD: usize = 4;

/// The steps that all searches for sums may take together.
pub(super) fn allowance(net: &PtNet) -> u64 {
    (net.size() * 200).min(2_000_000)
}

/// A sum that one variable equals, and what dropping the variable would keep.
enum Finding {
    /// A real place whose every guard follows from the terms.
    Determined(Sum),
    /// Only the guards of the active transitions follow, or the variable is a fusion.
    Implied(Sum),
}

impl Reducer {
    /// Drops each place that changes exactly as another does.
    pub(super) fn drop_duplicates(&mut self) -> bool {
        let (columns, changes) = (self.net.columns(), self.changes());
        let mut classes: Vec<Vec<Variable>> = Vec::new();
        let mut class_of = HashMap::new();
        for variable in (0..self.net.places() as u32).filter(|&v| self.is_ordinary[v as usize]) {
            let column = changes.row(variable as usize);
            if !column.is_empty() {
                let class = *class_of.entry(column).or_insert(classes.len());
                classes.resize_with(classes.len().max(class + 1), Vec::new);
                classes[class].push(variable);
            }
        }
        let steps = self.equations.steps.len();
        for mut class in classes.into_iter().filter(|class| class.len() > 1) {
            // The one to keep is the scarcest and most demanded, and a fusion rather than a place.
            class.sort_by_cached_key(|&v| {
                let taken = columns.row(v as usize).iter().map(|&e| self.net.arcs_at(e).takes);
                (self.net.initial[v as usize], std::cmp::Reverse((taken.sum::<Tokens>(), v)))
            });
            let mut fusion = Fusion { parts: vec![class[0]], ..Fusion::default() };
            for &twin in &class[1..] {
                match self.judge(twin, vec![(class[0], 1)], &columns) {
                    Some(Finding::Determined(sum)) => self.equations.determine(twin, sum),
                    Some(Finding::Implied(sum)) => fusion.implied.push((twin, sum)),
                    None => {}
                }
            }
            if !fusion.implied.is_empty() {
                self.add_fusion(fusion);
            }
        }
        self.rewrite_arcs();
        self.equations.steps.len() > steps
    }

    /// Drops the places that sums of others determine, and tells whether there were any. Also gives
    /// the variables that are only implied, which can go only with a fusion of their terms.
    pub(super) fn drop_implicit(&mut self) -> (bool, Vec<(Variable, Sum)>) {
        let (columns, changes) = (self.net.columns(), self.changes());
        let mut is_free: Vec<_> = self.is_ordinary.clone();
        let mut is_term = vec![false; is_free.len()];
        let (mut has_dropped, mut implied) = (false, Vec::new());
        for variable in 0..self.net.places() as u32 {
            if !is_free[variable as usize] || !self.may_be_implicit(variable, &columns) {
                continue;
            }
            let mut steps = self.steps;
            let search = SumSearch { reducer: self, changes: &changes, is_free: &mut is_free };
            let terms = search.run(variable, &mut steps);
            self.steps = steps;
            match terms.and_then(|terms| self.judge(variable, terms, &columns)) {
                Some(Finding::Determined(sum)) => {
                    self.equations.determine(variable, sum);
                    is_free[variable as usize] = false;
                    has_dropped = true;
                }
                Some(Finding::Implied(sum)) if !is_term[variable as usize] => {
                    sum.terms.iter().for_each(|&(term, _)| is_term[term as usize] = true);
                    is_free[variable as usize] = false;
                    implied.push((variable, sum));
                }
                _ => {}
            }
        }
        self.rewrite_arcs();
        (has_dropped, implied)
    }

    /// For each variable, what each active transition adds to it, where that is not 0.
    fn changes(&self) -> Rows<(u32, i64)> {
        Rows::grouped(self.net.places(), || {
            self.active().flat_map(|(transition, all)| {
                let changing = all.iter().filter(|arcs| arcs.change() != 0);
                changing.map(move |arcs| (arcs.place as usize, (transition, arcs.change())))
            })
        })
    }

    /// A quick test: a transition that could lack this variable's tokens must have another input.
    fn may_be_implicit(&self, variable: Variable, columns: &Rows<(u32, u32)>) -> bool {
        let column = columns.row(variable as usize);
        let is_backed = |&entry: &(u32, u32)| {
            let mut all = self.net.transitions[entry.0 as usize].iter();
            self.roles[entry.0 as usize] != Role::Active
                || self.net.arcs_at(entry).takes <= self.net.initial[variable as usize]
                || all.any(|arcs| arcs.takes > 0 && arcs.place != variable)
        };
        !column.is_empty() && column.iter().all(is_backed)
    }

    /// Checks the guards, given terms that change as the variable does.
    fn judge(
        &self,
        variable: Variable,
        terms: Vec<(Variable, Tokens)>,
        columns: &Rows<(u32, u32)>,
    ) -> Option<Finding> {
        let mut sum = Sum { terms, constant: 0 };
        let initial = |variable: Variable| self.net.initial[variable as usize];
        sum.constant = initial(variable).checked_sub(sum.value(initial))?;
        let mut is_determined = self.equations.fusion(variable).is_none();
        for &entry in columns.row(variable as usize) {
            let all = &self.net.transitions[entry.0 as usize];
            let taken = |term| {
                let found = all.binary_search_by_key(&term, |arcs: &PlaceArcs| arcs.place);
                found.map_or(0, |at| all[at].takes)
            };
            if self.net.arcs_at(entry).takes > sum.value(taken) {
                if self.roles[entry.0 as usize] == Role::Active {
                    return None;
                }
                is_determined = false;
            }
        }
        match (is_determined, self.keep) {
            (true, _) => Some(Finding::Determined(sum)),
            (false, Keep::Markings) => Some(Finding::Implied(sum)),
            (false, Keep::Successors) => None,
        }
    }
}

/// Backtracks for terms that balance the changes of one variable.
struct SumSearch<'a> {
    reducer: &'a Reducer,
    changes: &'a Rows<(u32, i64)>,
    /// Whether each variable may be a term. It is as it was when the search ends.
    is_free: &'a mut [bool],
}

impl SumSearch<'_> {
    fn run(self, variable: Variable, steps: &mut u64) -> Option<Vec<(Variable, Tokens)>> {
        let initial = &self.reducer.net.initial;
        // What the variable gains from each transition beyond what the terms gain, where not 0.
        let mut rest: BTreeMap<u32, i64> =
            self.changes.row(variable as usize).iter().copied().collect();
        let mut spare = initial[variable as usize] as i64;
        type Term = (Variable, i64);
        // Each term, with the candidates that were not tried in its stead.
        let mut path: Vec<(Term, Vec<Term>)> = Vec::new();
        let mut retreats = 0;
        let count = |rest: &mut BTreeMap<u32, i64>, term: Variable, times: i64| {
            for &(transition, change) in self.changes.row(term as usize) {
                let left = rest.entry(transition).or_default();
                *left -= change * times;
                if *left == 0 {
                    rest.remove(&transition);
                }
            }
            self.changes.row(term as usize).len() as u64
        };
        self.is_free[variable as usize] = false;
        while !rest.is_empty() && retreats <= MAX_RETREATS && path.len() < MAX_TERMS && *steps > 0 {
            let mut work = 1;
            let for_transition = |(&transition, &left): (&u32, &i64)| {
                let all = &self.reducer.net.transitions[transition as usize];
                work += all.len() as u64;
                let candidate = |arcs: &PlaceArcs| {
                    let (place, change) = (arcs.place as usize, arcs.change());
                    let times = left.checked_div(change).filter(|_| self.is_free[place])?;
                    let fits = (1..=MAX_COEFFICIENT).contains(&times)
                        && initial[place] as i64 <= spare / times;
                    fits.then_some((arcs.place, times))
                };
                all.iter().filter_map(candidate).collect::<Vec<_>>()
            };
            let lists = rest.iter().take(LOOKAHEAD).map(for_transition);
            let mut candidates = lists.min_by_key(Vec::len).unwrap_or_default();
            // The last is tried first: the one that leaves the fewest transitions unbalanced.
            candidates.sort_by_cached_key(|&(term, times)| {
                let column = self.changes.row(term as usize);
                work += column.len() as u64;
                let gain = |(transition, change): &(u32, i64)| match rest.get(transition) {
                    None => -1,
                    Some(&left) => i64::from(left == change * times),
                };
                column.iter().map(gain).sum::<i64>()
            });
            retreats += usize::from(candidates.is_empty());
            while candidates.is_empty()
                && let Some(((term, times), others)) = path.pop()
            {
                work += count(&mut rest, term, -times);
                spare += initial[term as usize] as i64 * times;
                self.is_free[term as usize] = true;
                candidates = others;
            }
            let Some((term, times)) = candidates.pop() else { break };
            work += count(&mut rest, term, times);
            spare -= initial[term as usize] as i64 * times;
            self.is_free[term as usize] = false;
            path.push(((term, times), candidates));
            *steps = steps.saturating_sub(work);
        }
        self.is_free[variable as usize] = true;
        path.iter().for_each(|((term, _), _)| self.is_free[*term as usize] = true);
        let terms = path.into_iter().map(|((term, times), _)| (term, times as Tokens));
        rest.is_empty().then(|| terms.collect())
    }
}
