//! The random distributions of CPN Tools, with its parameters.
//!
//! A draw with finitely many outcomes is recorded in the context and can be scripted. Only
//! outcomes with a probability above 0 are counted.

use std::f64::consts::SQRT_2;

use rand::RngExt;
use rand::distr::Distribution;
use rand_distr::{Beta, Binomial, ChiSquared, Exp, Gamma, Normal, Poisson, StudentT, Weibull};
use rand_pcg::Pcg64;

use super::numbers::{real, whole};
use super::{Entry, Exception, NamedFunction, int, ml, named};
use crate::ml::machine::{CELL, Cause, Machine, Refusal, Run};
use crate::ml::{ColourSet, Draw, Draws, EffectKind, Value};

const fn finite(name: &'static str, ty: &'static str, run: NamedFunction) -> Entry {
    named(name, ty, run).with(EffectKind::FiniteDraw)
}

const fn continuous(name: &'static str, ty: &'static str, run: NamedFunction) -> Entry {
    named(name, ty, run).with(EffectKind::ContinuousDraw)
}

const REALS: &str = "real * real -> real";

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    finite("discrete", "int * int -> int", discrete),
    finite("bernoulli", "real -> int", |m, name, p| binomial(m, name, 1, p.float()?, Exception::Bernoulli)),
    finite("binomial", "int * real -> int", |m, name, v| {
        let [n, p] = v.parts()?;
        binomial(m, name, n.int()?, p.float()?, Exception::Binomial)
    }),
    continuous("uniform", REALS, |m, name, v| match numbers(v)? {
        [low, high] if low <= high => m.fraction(name, |part| real(low + (high - low) * part)),
        _ => Exception::Uniform.raise(),
    }),
    continuous("exponential", "real -> real", |m, name, rate| {
        let rate = rate.float()?;
        m.sample(name, valid(Exp::new(rate).ok().filter(|_| rate > 0.0), Exception::Exponential)?, real)
    }),
    continuous("normal", REALS, |m, name, v| {
        let [mean, variance] = numbers(v)?;
        m.sample(name, valid(Normal::new(mean, variance.sqrt()).ok(), Exception::Normal)?, real)
    }),
    continuous("erlang", "int * real -> real", |m, name, v| {
        let [stages, rate] = numbers(v)?;
        let law = Gamma::new(stages, rate.recip()).ok().filter(|_| rate > 0.0);
        m.sample(name, valid(law, Exception::Erlang)?, real)
    }),
    continuous("gamma", REALS, |m, name, v| match numbers(v)? {
        [_, shape] if shape <= 0.0 => real(0.0),
        [rate, shape] => m.sample(name, valid(Gamma::new(shape, 1.0).ok(), Exception::Gamma)?, |x| real(x / rate)),
    }),
    continuous("beta", REALS, |m, name, v| {
        let [a, b] = numbers(v)?;
        m.sample(name, valid(Beta::new(a, b).ok(), Exception::Beta)?, real)
    }),
    // The beta distribution with PERT's mean, and a sixth of the range as its standard deviation.
    ml("beta_pert", "fun f (low, high, mode) = if not (low < mode andalso mode < high) then raise Beta else
        let val mean = ((low + 4.0 * mode + high) / 6.0 - low) / (high - low)
            val weight = 36.0 * mean * (1.0 - mean) - 1.0
        in low + (high - low) * beta (mean * weight, (1.0 - mean) * weight) end"),
    continuous("weibull", REALS, |m, name, v| {
        let [scale, shape] = numbers(v)?;
        m.sample(name, valid(Weibull::new(scale, shape).ok(), Exception::Weibull)?, real)
    }),
    continuous("rayleigh", "real -> real", |m, name, sigma| match sigma.float()? {
        0.0 => real(0.0),
        sigma => m.sample(name, valid(Weibull::new(sigma * SQRT_2, 2.0).ok(), Exception::Rayleigh)?, real),
    }),
    continuous("chisq", "int -> real", |m, name, n| {
        m.sample(name, valid(ChiSquared::new(n.int()? as f64).ok(), Exception::Chisq)?, real)
    }),
    // CPN Tools divides a normal draw by the root of `chisq n`, where Student has `chisq n / n`.
    continuous("student", "int -> real", |m, name, n| {
        let degrees = n.int()? as f64;
        m.sample(name, valid(StudentT::new(degrees).ok(), Exception::Student)?, |t| real(t / degrees.sqrt()))
    }),
    continuous("poisson", "real -> int", |m, name, mean| {
        m.sample(name, valid(Poisson::new(mean.float()?).ok(), Exception::Poisson)?, whole)
    }),
    continuous("problibrandom", "unit -> real", |m, name, _| m.fraction(name, real)),
    ml("RandomValues.real", "fun f x = x * problibrandom ()"),
    ml("RandomValues.int", "fun f 0 = raise Div | f n = Int.sign n * discrete (0, abs n - 1)"),
    ml("RandomValues.normal", "val f = normal"),
    ml("RandomValues.init", "fun f (_ : int option) = ()"),
];

/// The distribution, or the exception for parameters that give none.
fn valid<T>(law: Option<T>, exception: Exception) -> Run<T> {
    law.map_or_else(|| exception.raise(), Ok)
}

/// A pair of finite parameters.
fn numbers(pair: &Value) -> Run<[f64; 2]> {
    let number = |value: &Value| value.float().or_else(|_| value.int().map(|n| n as f64));
    let [a, b] = pair.parts()?;
    Some([number(a)?, number(b)?])
        .filter(|numbers| numbers.iter().all(|number| number.is_finite()))
        .map_or_else(|| Exception::Domain.raise(), Ok)
}

fn discrete(machine: &mut Machine<'_>, name: &str, range: &Value) -> Run<Value> {
    let [low, high] = range.parts()?;
    let (low, high) = (i128::from(low.int()?), i128::from(high.int()?));
    let outcomes = valid(u128::try_from(high - low).ok(), Exception::Discrete)? + 1;
    machine.draw(name, outcomes, &ColourSet::int(), |choice| int(low + i128::from(choice)))
}

fn binomial(
    machine: &mut Machine<'_>,
    name: &str,
    trials: i64,
    chance: f64,
    exception: Exception,
) -> Run<Value> {
    let law = valid(Binomial::new(trials as u64, chance).ok().filter(|_| trials > 0), exception)?;
    if chance == 0.0 || chance == 1.0 {
        return Ok(Value::Int(trials * chance as i64));
    }
    let choice = machine.choose(name, trials as u64 + 1, |rng| law.sample(rng))?;
    Ok(machine.record(trials as u64 + 1, choice, int(choice)?, &ColourSet::int()))
}

impl Machine<'_> {
    /// Draws one of equally likely outcomes.
    pub(in crate::ml) fn draw(
        &mut self,
        name: &str,
        outcomes: u128,
        colours: &ColourSet,
        value: impl FnOnce(u64) -> Run<Value>,
    ) -> Run<Value> {
        let Ok(outcomes @ 1..) = u64::try_from(outcomes) else {
            return Cause::Error(format!("`{name}` cannot draw from {outcomes} outcomes")).fail();
        };
        let choice = self.choose(name, outcomes, |rng| rng.random_range(0..outcomes))?;
        Ok(self.record(outcomes, choice, value(choice)?, colours))
    }

    fn choose(
        &mut self,
        name: &str,
        outcomes: u64,
        sample: impl FnOnce(&mut Pcg64) -> u64,
    ) -> Run<u64> {
        self.spend(2 * CELL)?;
        match &mut self.context.draws {
            Draws::Seeded(rng) => Ok(sample(rng)),
            Draws::Scripted(script) => {
                match script.get(self.context.drawn.len()).copied().unwrap_or(0) {
                    choice if choice < outcomes => Ok(choice),
                    _ => Cause::Error(format!("`{name}` has no such outcome here")).fail(),
                }
            }
            Draws::Refuse => Cause::Refused(name.into(), Refusal::FiniteDraw).fail(),
        }
    }

    fn record(&mut self, outcomes: u64, choice: u64, value: Value, colours: &ColourSet) -> Value {
        self.context.drawn.push(Draw {
            outcomes,
            choice,
            value: value.clone(),
            colours: colours.clone(),
        });
        value
    }

    /// What `value` makes of a real from 0 up to 1.
    pub(in crate::ml) fn fraction(
        &mut self,
        name: &str,
        value: impl FnOnce(f64) -> Run<Value>,
    ) -> Run<Value> {
        self.sample(name, rand::distr::StandardUniform, value)
    }

    fn sample(
        &mut self,
        name: &str,
        law: impl Distribution<f64>,
        value: impl FnOnce(f64) -> Run<Value>,
    ) -> Run<Value> {
        let Draws::Seeded(rng) = &mut self.context.draws else { return self.skip_draw(name) };
        value(law.sample(rng))
    }
}
