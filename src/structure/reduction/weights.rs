//! Counts, and draws from, the real markings that a place of the reduced net stands for.
//!
//! The *weight* of a variable is a function of its tokens n: the number of ways to share them out
//! down to the real places. For k fused places it is C(n + k - 1, k - 1). Under the guard of a
//! transition only the ways that enable it count. Every weight is a polynomial in n from some
//! threshold on, since it sums products of such polynomials over a simplex. So a weight is computed
//! for a few n, and extrapolated exactly to any other.

use hashbrown::HashMap;
use num_bigint::{BigInt, BigRng010, BigUint};
use num_traits::{One, Zero};
use rand_pcg::Pcg64Mcg;

use super::equations::{Equations, Fusion, Sum, Variable};
use crate::budget::{Budget, Halt};
use crate::net::Tokens;
use crate::structure::PlaceArcs;

/// The work of one product of two counts.
const PRODUCT: u64 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WeightId(u32);

impl WeightId {
    /// 1 for every n: the weight of a real place that no guard tests.
    pub const ONE: Self = Self(0);
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Formula {
    /// Real places of which a guard takes `least` tokens in all. A single one may have an inhibitor.
    Places { count: u64, least: Tokens, below: Tokens },
    /// The tokens are shared between two variables: a convolution.
    Shared(WeightId, WeightId),
    /// The tokens are shared among `parts`, and further variables are sums of those, by position.
    Implying { parts: Vec<WeightId>, implied: Vec<(WeightId, Sum)> },
}

struct Weight {
    formula: Formula,
    /// From `threshold` on, it is a polynomial of at most this degree.
    degree: u64,
    threshold: Tokens,
    values: HashMap<Tokens, BigUint>,
    /// The forward differences at `threshold`, once a larger n has needed them.
    differences: Vec<BigInt>,
}

/// The weights that one guard gives to the variables that it tests, and to the fusions above them.
#[derive(Default)]
pub(crate) struct GuardWeights {
    variables: HashMap<Variable, WeightId>,
    /// Those that are places of the reduced net, sorted.
    pub places: Vec<(u32, WeightId)>,
}

pub(crate) struct Weights {
    weights: Vec<Weight>,
    ids: HashMap<Formula, WeightId>,
    /// The weight of each variable under no guard.
    unguarded: Vec<WeightId>,
}

impl Weights {
    pub fn new(equations: &Equations) -> Self {
        let unguarded = vec![WeightId::ONE; equations.places];
        let mut weights = Self { weights: Vec::new(), ids: HashMap::new(), unguarded };
        weights.intern(Formula::Places { count: 1, least: 0, below: Tokens::MAX });
        for fusion in &equations.fusions {
            let weight = weights.of_fusion(fusion, &GuardWeights::default());
            weights.unguarded.push(weight);
        }
        weights
    }

    /// The weight of each place of the reduced net under no guard.
    pub fn of_places(&self, equations: &Equations) -> Vec<WeightId> {
        equations.kept.iter().map(|&variable| self.unguarded[variable as usize]).collect()
    }

    /// The weights under the guard of a real transition that is not known to be dead.
    pub fn of_guard(
        &mut self,
        equations: &Equations,
        arcs: &[PlaceArcs],
        budget: &mut Budget<'_>,
    ) -> Result<GuardWeights, Halt> {
        let mut guard = GuardWeights::default();
        // Each variable that is due, with those below it that the guard tests.
        let mut due = std::collections::BTreeMap::<_, Vec<Variable>>::new();
        for arcs in arcs.iter().filter(|arcs| arcs.has_guard()) {
            let formula = Formula::Places { count: 1, least: arcs.takes, below: arcs.below };
            guard.variables.insert(arcs.place, self.intern(formula));
            due.insert(arcs.place, Vec::new());
        }
        while let Some((variable, tested)) = due.pop_first() {
            if let Some(fusion) = equations.fusion(variable) {
                let plain = fusion
                    .implied
                    .is_empty()
                    .then(|| self.of_plain_fusion(variable, &tested, &guard))
                    .flatten();
                budget
                    .spend(100 + 2 * plain.map_or(fusion.parts.len(), |_| tested.len()) as u64)?;
                let weight = plain.unwrap_or_else(|| self.of_fusion(fusion, &guard));
                guard.variables.insert(variable, weight);
            }
            equations
                .parent(variable)
                .into_iter()
                .for_each(|parent| due.entry(parent).or_default().push(variable));
            let place = equations.place_of(variable);
            guard.places.extend(place.map(|place| (place, guard.variables[&variable])));
        }
        Ok(guard)
    }

    fn under(&self, guard: &GuardWeights, variable: Variable) -> WeightId {
        *guard.variables.get(&variable).unwrap_or(&self.unguarded[variable as usize])
    }

    /// The weight of a fusion of real places alone, in time that depends only on the `tested` parts.
    fn of_plain_fusion(
        &mut self,
        fusion: Variable,
        tested: &[Variable],
        guard: &GuardWeights,
    ) -> Option<WeightId> {
        let places = |variable: &Variable| match self.weights
            [self.unguarded[*variable as usize].0 as usize]
            .formula
        {
            Formula::Places { count, .. } => Some(count),
            _ => None,
        };
        let count =
            places(&fusion)?.checked_sub(tested.iter().map(places).sum::<Option<u64>>()?)?;
        let mut summands = Vec::from_iter(tested.iter().map(|&part| self.under(guard, part)));
        summands.extend(
            (count > 0)
                .then(|| self.intern(Formula::Places { count, least: 0, below: Tokens::MAX })),
        );
        Some(self.shared(&summands))
    }

    fn of_fusion(&mut self, fusion: &Fusion, guard: &GuardWeights) -> WeightId {
        let terms = fusion.terms();
        let others = fusion.parts.iter().filter(|part| !terms.contains(part));
        let mut summands: Vec<_> = others.map(|&part| self.under(guard, part)).collect();
        if !terms.is_empty() {
            let position = |term| terms.iter().position(|&each| each == term).unwrap_or(0) as u32;
            let by_position = |(variable, sum): &(Variable, Sum)| {
                let terms = sum.terms.iter().map(|&(term, times)| (position(term), times));
                (self.under(guard, *variable), Sum { terms: terms.collect(), ..*sum })
            };
            let implied = fusion.implied.iter().map(by_position).collect();
            let parts = terms.iter().map(|&term| self.under(guard, term)).collect();
            summands.push(self.intern(Formula::Implying { parts, implied }));
        }
        self.shared(&summands)
    }

    /// The weight of one or more variables that share their tokens.
    fn shared(&mut self, summands: &[WeightId]) -> WeightId {
        if let [only] = summands {
            return *only;
        }
        // Real places are added up in closed form, and the rest in an order that equal sets share.
        let (mut count, mut least, mut rest) = (0, 0, Vec::new());
        for &summand in summands {
            match self.weights[summand.0 as usize].formula {
                Formula::Places { count: places, least: tokens, below: Tokens::MAX } => {
                    count += places;
                    least += tokens;
                }
                _ => rest.push(summand),
            }
        }
        rest.sort_unstable();
        if count > 0 {
            rest.push(self.intern(Formula::Places { count, least, below: Tokens::MAX }));
        }
        while rest.len() > 1 {
            let pairs = rest.chunks(2).map(|pair| match *pair {
                [left, right] => self.intern(Formula::Shared(left, right)),
                _ => pair[0],
            });
            rest = pairs.collect();
        }
        rest[0]
    }

    fn intern(&mut self, formula: Formula) -> WeightId {
        if let Some(&id) = self.ids.get(&formula) {
            return id;
        }
        let sum = |children: Vec<WeightId>, parts: usize| {
            let weights = children.iter().map(|child| &self.weights[child.0 as usize]);
            let degree =
                weights.clone().map(|weight| weight.degree).sum::<u64>() + parts as u64 - 1;
            (degree, weights.map(|weight| weight.threshold).fold(0, Tokens::saturating_add))
        };
        let (degree, threshold) = match &formula {
            Formula::Places { count, least, below: Tokens::MAX } => (count - 1, *least),
            Formula::Places { below, .. } => (0, *below),
            Formula::Shared(left, right) => sum(vec![*left, *right], 2),
            Formula::Implying { parts, implied } => {
                let children = parts.iter().copied().chain(implied.iter().map(|each| each.0));
                sum(children.collect(), parts.len())
            }
        };
        let id = WeightId(self.weights.len() as u32);
        self.ids.insert(formula.clone(), id);
        let (values, differences) = Default::default();
        self.weights.push(Weight { formula, degree, threshold, values, differences });
        id
    }

    /// The weight at `n` tokens.
    pub fn at(
        &mut self,
        id: WeightId,
        n: Tokens,
        budget: &mut Budget<'_>,
    ) -> Result<BigUint, Halt> {
        let weight = &self.weights[id.0 as usize];
        if let Formula::Places { count: 1, least, below } = weight.formula {
            return Ok(u8::from(least <= n && n < below).into());
        }
        budget.spend(PRODUCT)?;
        if let Some(known) = weight.values.get(&n) {
            return Ok(known.clone());
        }
        let is_beyond = n > weight.threshold.saturating_add(weight.degree);
        let value = match weight.formula.clone() {
            Formula::Places { least, .. } if n < least => BigUint::ZERO,
            Formula::Places { count, least, .. } => {
                budget.spend(PRODUCT * count.min(n - least))?;
                num_integer::binomial(BigUint::from(n - least) + (count - 1), (count - 1).into())
            }
            _ if is_beyond => self.extrapolate(id, n, budget)?,
            Formula::Shared(left, right) => {
                let mut sum = BigUint::ZERO;
                for tokens in 0..=n {
                    budget.spend(PRODUCT)?;
                    sum += self.at(left, tokens, budget)? * self.at(right, n - tokens, budget)?;
                }
                sum
            }
            Formula::Implying { parts, implied } => {
                self.enumerate(&parts, &implied, &mut Vec::new(), n, budget)?
            }
        };
        self.weights[id.0 as usize].values.insert(n, value.clone());
        Ok(value)
    }

    /// Newton's formula: the sum over j of the j-th difference times C(n - threshold, j).
    fn extrapolate(
        &mut self,
        id: WeightId,
        n: Tokens,
        budget: &mut Budget<'_>,
    ) -> Result<BigUint, Halt> {
        let Weight { degree, threshold, ref differences, .. } = self.weights[id.0 as usize];
        if differences.is_empty() {
            let values = (0..=degree).map(|j| self.at(id, threshold + j, budget).map(BigInt::from));
            let mut table = values.collect::<Result<Vec<_>, _>>()?;
            for order in 1..table.len() {
                budget.spend(PRODUCT * degree)?;
                (order..table.len()).rev().for_each(|j| table[j] = &table[j] - &table[j - 1]);
            }
            self.weights[id.0 as usize].differences = table;
        }
        budget.spend(2 * PRODUCT * degree)?;
        let (mut sum, mut binomial) = (BigInt::ZERO, BigInt::one());
        for (j, difference) in (0..).zip(&self.weights[id.0 as usize].differences) {
            sum += difference * &binomial;
            binomial = binomial * (n - threshold - j) / (j + 1);
        }
        Ok(sum.into_parts().1)
    }

    /// Sums over the ways to give `left` tokens to the parts after those that are `given` theirs.
    fn enumerate(
        &mut self,
        parts: &[WeightId],
        implied: &[(WeightId, Sum)],
        given: &mut Vec<Tokens>,
        left: Tokens,
        budget: &mut Budget<'_>,
    ) -> Result<BigUint, Halt> {
        budget.spend(PRODUCT)?;
        let Some(&part) = parts.get(given.len()) else {
            let mut product = BigUint::one();
            for (weight, sum) in implied {
                product *= self.at(*weight, sum.value(|at| given[at as usize]), budget)?;
            }
            return Ok(product);
        };
        let least = if given.len() + 1 == parts.len() { left } else { 0 };
        let mut sum = BigUint::ZERO;
        for tokens in least..=left {
            let ways = self.at(part, tokens, budget)?;
            if !ways.is_zero() {
                given.push(tokens);
                sum += ways * self.enumerate(parts, implied, given, left - tokens, budget)?;
                given.pop();
            }
        }
        Ok(sum)
    }

    /// Draws uniformly from the real markings that meet the guard and that `reduced` stands for.
    /// There must be one.
    pub fn draw(
        &mut self,
        equations: &Equations,
        guard: &GuardWeights,
        reduced: &[Tokens],
        random: &mut Pcg64Mcg,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Tokens>, Halt> {
        equations.solve(reduced, |variable, n| {
            let fusion = equations.fusion(variable).expect("only fusions are shared out");
            let parts: Vec<_> = fusion.parts.iter().map(|&part| self.under(guard, part)).collect();
            // A share is drawn by the parts' weights, and kept by those of the implied variables,
            // which never fall as tokens are added.
            loop {
                let share = self.draw_share(&parts, n, random, budget)?;
                let (mut actual, mut most) = (BigUint::one(), BigUint::one());
                for (variable, sum) in &fusion.implied {
                    let position = |term| fusion.parts.iter().position(|&part| part == term);
                    let tokens = sum.value(|term| position(term).map_or(0, |at| share[at]));
                    let times = sum.terms.iter().map(|&(_, times)| times).max().unwrap_or(0);
                    let weight = self.under(guard, *variable);
                    actual *= self.at(weight, tokens, budget)?;
                    most *= self.at(weight, n * times + sum.constant, budget)?;
                }
                if random.random_biguint_below(&most) < actual {
                    return Ok(share);
                }
            }
        })
    }

    /// Shares `n` tokens among the parts, each way as likely as the product of their weights.
    fn draw_share(
        &mut self,
        parts: &[WeightId],
        n: Tokens,
        random: &mut Pcg64Mcg,
        budget: &mut Budget<'_>,
    ) -> Result<Vec<Tokens>, Halt> {
        if parts.len() == 1 || n == 0 {
            return Ok(vec![n; parts.len()]);
        }
        let (first, second) = parts.split_at(parts.len() / 2);
        let (left, right, whole) = (self.shared(first), self.shared(second), self.shared(parts));
        let mut rank = random.random_biguint_below(&self.at(whole, n, budget)?);
        let mut tokens = 0;
        loop {
            let ways = self.at(left, tokens, budget)? * self.at(right, n - tokens, budget)?;
            if rank < ways {
                break;
            }
            rank -= ways;
            tokens += 1;
        }
        let mut share = self.draw_share(first, tokens, random, budget)?;
        share.extend(self.draw_share(second, n - tokens, random, budget)?);
        Ok(share)
    }
}
