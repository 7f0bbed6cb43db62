//! How the markings of a reduced net stand for those of the real one.

use std::collections::BTreeSet;

use crate::net::Tokens;

/// A number of tokens: of a real place, under its own number, or of a [`Fusion`], after those.
pub(super) type Variable = u32;

/// `constant + Σ coefficient × variable`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub terms: Vec<(Variable, Tokens)>,
    pub constant: Tokens,
}

impl Sum {
    pub fn value(&self, tokens: impl Fn(Variable) -> Tokens) -> Tokens {
        let term = |&(variable, times): &(Variable, Tokens)| tokens(variable).saturating_mul(times);
        self.terms.iter().map(term).fold(self.constant, Tokens::saturating_add)
    }
}

/// A real transition that takes one token from one part of a fusion and gives it to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    /// Positions in [`Fusion::parts`].
    pub from: u32,
    pub to: u32,
    pub transition: u32,
}

/// A variable that is the sum of its parts. Each way to share it out among them is reachable.
#[derive(Debug, Default)]
pub(super) struct Fusion {
    pub parts: Vec<Variable>,
    pub moves: Vec<Move>,
    /// Variables that are sums of the parts, and that still bear on counts: each is itself a fusion,
    /// or is in a guard that the parts do not imply.
    pub implied: Vec<(Variable, Sum)>,
}

/// What became of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is a place of the reduced net.
    Kept,
    PartOf(Variable),
    /// It is in [`Fusion::implied`] of this fusion.
    ImpliedIn(Variable),
    /// It is a real place that equals this sum, and any guard on it follows from the other guards.
    Determined(Sum),
}

#[derive(Debug)]
pub(crate) struct Equations {
    /// How many real places there are.
    pub(super) places: usize,
    pub(super) fusions: Vec<Fusion>,
    pub(super) fates: Vec<Fate>,
    /// Each fusion and each determined place, in the order in which the rules made them.
    pub(super) steps: Vec<Variable>,
    /// For each variable that is not kept, the position in `steps` at which it left the net.
    left_at: Vec<u32>,
    /// The variable of each place of the reduced net, ascending.
    pub(super) kept: Vec<Variable>,
}

/// `constant + Σ slope × place`, over the places of the reduced net.
pub(crate) struct LinearForm {
    pub slopes: Vec<(u32, i128)>,
    pub constant: i128,
}

impl Equations {
    pub(super) fn new(places: usize) -> Self {
        Self {
            places,
            fusions: Vec::new(),
            fates: vec![Fate::Kept; places],
            steps: Vec::new(),
            left_at: vec![0; places],
            kept: Vec::new(),
        }
    }

    pub(super) fn fusion(&self, variable: Variable) -> Option<&Fusion> {
        Some(&self.fusions[(variable as usize).checked_sub(self.places)?])
    }

    /// The fusion that a variable is a part of, or is implied in.
    pub(super) fn parent(&self, variable: Variable) -> Option<Variable> {
        match self.fates[variable as usize] {
            Fate::PartOf(fusion) | Fate::ImpliedIn(fusion) => Some(fusion),
            Fate::Kept | Fate::Determined(_) => None,
        }
    }

    /// The place of the reduced net that a variable is.
    pub(super) fn place_of(&self, variable: Variable) -> Option<u32> {
        self.kept.binary_search(&variable).ok().map(|place| place as u32)
    }

    pub(super) fn determine(&mut self, place: Variable, sum: Sum) {
        self.leave(place, Fate::Determined(sum));
        self.steps.push(place);
    }

    pub(super) fn add(&mut self, fusion: Fusion) {
        let variable = self.fates.len() as Variable;
        fusion.parts.iter().for_each(|&part| self.leave(part, Fate::PartOf(variable)));
        fusion.implied.iter().for_each(|(each, _)| self.leave(*each, Fate::ImpliedIn(variable)));
        self.fusions.push(fusion);
        self.fates.push(Fate::Kept);
        self.left_at.push(0);
        self.steps.push(variable);
    }

    fn leave(&mut self, variable: Variable, fate: Fate) {
        self.fates[variable as usize] = fate;
        self.left_at[variable as usize] = self.steps.len() as u32;
    }

    /// Whether each reduced marking stands for one real marking.
    pub fn is_one_to_one(&self) -> bool {
        self.fusions.is_empty()
    }

    /// The tokens of every variable in a real marking.
    pub(super) fn values(&self, marking: &[Tokens]) -> Vec<Tokens> {
        let mut values = marking.to_vec();
        for fusion in &self.fusions {
            values.push(fusion.parts.iter().map(|&part| values[part as usize]).sum());
        }
        values
    }

    /// The reduced marking that stands for a real one.
    pub fn project(&self, marking: &[Tokens]) -> Vec<Tokens> {
        let values = self.values(marking);
        self.kept.iter().map(|&variable| values[variable as usize]).collect()
    }

    /// A real marking that a reduced one stands for. `share` gives the tokens of each part of a
    /// fusion, from those of the whole.
    pub(super) fn solve<E>(
        &self,
        reduced: &[Tokens],
        mut share: impl FnMut(Variable, Tokens) -> Result<Vec<Tokens>, E>,
    ) -> Result<Vec<Tokens>, E> {
        let mut values = vec![0; self.fates.len()];
        self.kept.iter().zip(reduced).for_each(|(&v, &tokens)| values[v as usize] = tokens);
        for &step in self.steps.iter().rev() {
            if let Some(fusion) = self.fusion(step) {
                for (&part, tokens) in fusion.parts.iter().zip(share(step, values[step as usize])?)
                {
                    values[part as usize] = tokens;
                }
                for (variable, sum) in &fusion.implied {
                    values[*variable as usize] = sum.value(|v| values[v as usize]);
                }
            } else if let Fate::Determined(sum) = &self.fates[step as usize] {
                values[step as usize] = sum.value(|v| values[v as usize]);
            }
        }
        values.truncate(self.places);
        Ok(values)
    }

    /// The real marking of a reduced one, where the reduction [is one to one](Self::is_one_to_one).
    pub fn real_marking(&self, reduced: &[Tokens]) -> Vec<Tokens> {
        self.solve(reduced, |_, _| Err(())).expect("no places are fused")
    }

    /// The most that `Σ slope × place` over real places can be, as a function of the reduced
    /// marking. It is linear, since a fusion gives most with all its tokens on its best part.
    pub fn maximum(&self, real: impl Iterator<Item = (u32, i128)>) -> LinearForm {
        let mut form =
            Substitution { equations: self, slopes: <_>::default(), due: <_>::default() };
        let mut constant = 0;
        real.for_each(|(place, slope)| form.add(place, slope));
        while let Some(step) = form.due.pop_first() {
            let step = self.steps[step as usize];
            if let Some(fusion) = self.fusion(step) {
                for (variable, sum) in &fusion.implied {
                    constant += form.substitute(*variable, sum);
                }
                let slopes = fusion.parts.iter().map(|part| form.slopes.remove(part).unwrap_or(0));
                let best = slopes.max().unwrap_or(0);
                form.add(step, best);
            } else if let Fate::Determined(sum) = &self.fates[step as usize] {
                constant += form.substitute(step, sum);
            }
            form.due.remove(&self.made_at(step));
        }
        let kept = |(variable, slope)| Some((self.place_of(variable)?, slope));
        LinearForm { slopes: form.slopes.into_iter().filter_map(kept).collect(), constant }
    }

    /// The position of a fusion or a determined place in `steps`.
    fn made_at(&self, step: Variable) -> u32 {
        self.left_at[self.fusion(step).map_or(step, |fusion| fusion.parts[0]) as usize]
    }
}

/// A linear form on its way from the real places to the kept ones.
struct Substitution<'a> {
    equations: &'a Equations,
    slopes: hashbrown::HashMap<Variable, i128>,
    /// The steps that take one of its variables out of the net.
    due: BTreeSet<u32>,
}

impl Substitution<'_> {
    fn add(&mut self, variable: Variable, slope: i128) {
        if slope == 0 {
            return;
        }
        let total = self.slopes.entry(variable).or_default();
        *total = total.saturating_add(slope);
        if self.equations.fates[variable as usize] != Fate::Kept {
            self.due.insert(self.equations.left_at[variable as usize]);
        }
    }

    /// Replaces a variable by the terms of its sum, and returns what the constant adds.
    fn substitute(&mut self, variable: Variable, sum: &Sum) -> i128 {
        let slope = self.slopes.remove(&variable).unwrap_or(0);
        for &(term, times) in &sum.terms {
            self.add(term, slope.saturating_mul(times.into()));
        }
        slope.saturating_mul(sum.constant.into())
    }
}
