//! The random distributions of CPN Tools, with its parameters.
//!
//! A draw with finitely many outcomes is recorded in the context and can be scripted. Only
//! outcomes with a probability above 0 are counted.

use rand::RngExt;
use rand::distr::Distribution;
use rand_distr::{Beta, Binomial, ChiSquared, Exp, Gamma, Normal, Poisson, StudentT, Weibull};
use rand_pcg::Pcg64;

use super::numbers::{real, whole};
use super::{Entry, NamedFunction, int, named};
use crate::ml::machine::{CELL, Cause, Machine, Run};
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
    finite("bernoulli", "real -> int", |m, name, p| binomial(m, name, 1, p.float()?)),
    finite("binomial", "int * real -> int", |m, name, v| {
        let [n, p] = v.parts()?;
        binomial(m, name, n.int()?, p.float()?)
    }),
    continuous("uniform", REALS, |m, name, v| match numbers(v)? {
        [low, high] if low <= high => m.fraction(name, |part| real(low + (high - low) * part)),
        _ => out_of_range(name),
    }),
    continuous("exponential", "real -> real", |m, name, rate| {
        let rate = rate.float()?;
        m.sample(name, Exp::new(rate).ok().filter(|_| rate > 0.0), real)
    }),
    continuous("normal", REALS, |m, name, v| {
        let [mean, variance] = numbers(v)?;
        m.sample(name, Normal::new(mean, variance.sqrt()).ok(), real)
    }),
    continuous("erlang", "int * real -> real", |m, name, v| {
        let [stages, rate] = numbers(v)?;
        m.sample(name, Gamma::new(stages, rate.recip()).ok(), real)
    }),
    continuous("gamma", REALS, |m, name, v| {
        let [scale, shape] = numbers(v)?;
        m.sample(name, Gamma::new(shape, scale).ok(), real)
    }),
    continuous("beta", REALS, |m, name, v| {
        let [a, b] = numbers(v)?;
        m.sample(name, Beta::new(a, b).ok(), real)
    }),
    continuous("weibull", REALS, |m, name, v| {
        let [scale, shape] = numbers(v)?;
        m.sample(name, Weibull::new(scale, shape).ok(), real)
    }),
    continuous("rayleigh", "real -> real", |m, name, s| {
        m.sample(name, Weibull::new(s.float()? * std::f64::consts::SQRT_2, 2.0).ok(), real)
    }),
    continuous("chisq", "int -> real", |m, name, n| m.sample(name, ChiSquared::new(n.int()? as f64).ok(), real)),
    continuous("student", "int -> real", |m, name, n| m.sample(name, StudentT::new(n.int()? as f64).ok(), real)),
    continuous("poisson", "real -> int", |m, name, mean| m.sample(name, Poisson::new(mean.float()?).ok(), whole)),
];

fn out_of_range<T>(name: &str) -> Run<T> {
    Cause::Error(format!("`{name}` cannot draw with these parameters")).fail()
}

/// A pair of finite parameters.
fn numbers(pair: &Value) -> Run<[f64; 2]> {
    let number = |value: &Value| value.float().or_else(|_| value.int().map(|n| n as f64));
    let [a, b] = pair.parts()?;
    Some([number(a)?, number(b)?])
        .filter(|numbers| numbers.iter().all(|number| number.is_finite()))
        .map_or_else(|| super::Exception::Domain.raise(), Ok)
}

fn discrete(machine: &mut Machine<'_>, name: &str, range: &Value) -> Run<Value> {
    let [low, high] = range.parts()?;
    let (low, high) = (i128::from(low.int()?), i128::from(high.int()?));
    let outcomes = (high - low + 1).try_into().unwrap_or(0);
    machine.draw(name, outcomes, &ColourSet::int(), |choice| int(low + i128::from(choice)))
}

fn binomial(machine: &mut Machine<'_>, name: &str, trials: i64, chance: f64) -> Run<Value> {
    let Some(law) = trials.try_into().ok().and_then(|trials| Binomial::new(trials, chance).ok())
    else {
        return out_of_range(name);
    };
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
        let Ok(outcomes @ 1..) = u64::try_from(outcomes) else { return out_of_range(name) };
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
            Draws::Refuse => {
                Cause::Refused(name.into(), "draws at random, which is not allowed here").fail()
            }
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
        self.sample(name, Some(rand::distr::StandardUniform), value)
    }

    /// `law` is `None` if its parameters were out of range.
    fn sample(
        &mut self,
        name: &str,
        law: Option<impl Distribution<f64>>,
        value: impl FnOnce(f64) -> Run<Value>,
    ) -> Run<Value> {
        let Draws::Seeded(rng) = &mut self.context.draws else { return self.skip_draw(name) };
        law.map_or_else(|| out_of_range(name), |law| value(law.sample(rng)))
    }
}
