//! Finds the [`Formula`] of a well-typed condition.
//!
//! | ML | becomes |
//! | --- | --- |
//! | `andalso`, `orelse`, `not`, `dead`, `enabled T {x = constant}` | the same in the formula |
//! | `=`, `<>`, `<`, `<=`, `>`, `>=` between sums | one comparison with 0 |
//! | `size M`, `length M`, `cf (constant, M)`, with `+`, `-`, `~` and `*` by a constant | a sum |
//! | `==`, `<><>`, `<<=`, `>>=` between `M` and a constant | comparisons, colour by colour |
//! | `M = empty`, `null M`, `mem M constant` | one comparison |
//!
//! `M` is a place, or places and constants joined by `++`. Anything else becomes an ML leaf.

use super::formula::{BindingPattern, Formula, Quantity, TokenCount, TokenSum};
use super::{Condition, MlCondition};
use crate::diagnostic::Diagnostic;
use crate::ml::{Bag, Construct, Enabling, SlotMeaning, Subterm, Type, Value};
use crate::net::{MAX_TOKENS, PlaceId, Tokens, TransitionId};

pub(super) fn recognise(term: Subterm<'_>) -> Result<Condition, Diagnostic> {
    let whole = MlCondition::new(term, Type::bool())?;
    let mut recogniser = Recogniser { max_safe_count: MAX_TOKENS };
    let formula = recogniser.formula(term)?;
    Ok(Condition { formula, whole, max_safe_count: recogniser.max_safe_count })
}

pub(super) fn recognise_quantity(term: Subterm<'_>) -> Result<Quantity, Diagnostic> {
    let ml = MlCondition::new(term, Type::int())?;
    Ok(Linear::of_integer(term).map_or(Quantity::Ml(ml), |linear| Quantity::Sum(linear.sum)))
}

/// An integer expression that is linear in counts of tokens.
///
/// ML raises `Overflow` if any partial result needs over 64 bits, even where the terms cancel in
/// the end. No partial result is further from 0 than `slope · c + offset`, if no count is above `c`.
#[derive(Default)]
struct Linear {
    sum: TokenSum,
    slope: i64,
    offset: i64,
}

impl Linear {
    fn constant(constant: i64) -> Option<Self> {
        let sum = TokenSum { constant, ..TokenSum::default() };
        Some(Self { sum, slope: 0, offset: constant.checked_abs()? })
    }

    fn count(count: TokenCount) -> Self {
        Self { sum: TokenSum { weights: [(count, 1)].into(), constant: 0 }, slope: 1, offset: 0 }
    }

    /// `self + factor · other`.
    fn plus(self, factor: i64, other: &Self) -> Option<Self> {
        // `other` is computed, and may overflow, even if the factor is 0.
        let scale = factor.checked_abs()?.max(1);
        Some(Self {
            sum: self.sum.plus(factor, &other.sum)?,
            slope: self.slope.checked_add(other.slope.checked_mul(scale)?)?,
            offset: self.offset.checked_add(other.offset.checked_mul(scale)?)?,
        })
    }

    fn of_integer(term: Subterm<'_>) -> Option<Self> {
        match term.construct() {
            Construct::Binary("+", a, b) => Self::of_integer(a)?.plus(1, &Self::of_integer(b)?),
            Construct::Binary("-", a, b) => Self::of_integer(a)?.plus(-1, &Self::of_integer(b)?),
            Construct::Binary("*", a, b) => {
                let (a, b) = (Self::of_integer(a)?, Self::of_integer(b)?);
                let (factor, other) = if a.slope == 0 { (a, b) } else { (b, a) };
                (factor.slope == 0).then_some(())?;
                Self::default().plus(factor.sum.constant, &other)
            }
            Construct::Unary("~", a) => Self::default().plus(-1, &Self::of_integer(a)?),
            Construct::Unary("size" | "length", tokens) => Self::of_tokens(tokens, None),
            Construct::Binary("cf", colour, tokens) => {
                Self::of_tokens(tokens, Some(&colour.constant()?))
            }
            _ => match term.constant()? {
                Value::Int(constant) => Self::constant(constant),
                _ => None,
            },
        }
    }

    /// How many tokens of a colour, or of all colours, a multiset has.
    fn of_tokens(term: Subterm<'_>, colour: Option<&Value>) -> Option<Self> {
        match term.construct() {
            Construct::Slot(SlotMeaning::Place(place)) => {
                // `()` is the only colour of its type.
                let colour = colour.filter(|colour| **colour != Value::Unit).cloned();
                Some(Self::count(TokenCount { place: PlaceId(place as u32), colour }))
            }
            Construct::MultisetSum(parts) => {
                parts.into_iter().try_fold(Self::default(), |sum, part| {
                    sum.plus(1, &Self::of_tokens(part, colour)?)
                })
            }
            _ => {
                let bag = constant_bag(term)?;
                let count = colour.map_or(bag.size(), |colour| bag.count(colour).into());
                Self::constant(count.try_into().ok()?)
            }
        }
    }
}

fn constant_bag(term: Subterm<'_>) -> Option<Bag> {
    let Value::List(list) = term.constant()? else { return None };
    Bag::sum(list.runs().map(|(colour, count)| (colour.clone(), count)))
}

struct Recogniser {
    /// The least over the comparisons so far: see [`Condition::max_safe_count`].
    max_safe_count: Tokens,
}

impl Recogniser {
    fn formula(&mut self, term: Subterm<'_>) -> Result<Formula, Diagnostic> {
        let mut all = |parts: Vec<Subterm<'_>>| {
            parts.into_iter().map(|part| self.formula(part)).collect::<Result<Vec<_>, _>>()
        };
        Ok(match term.construct() {
            Construct::And(parts) => Formula::And(all(parts)?),
            Construct::Or(parts) => Formula::Or(all(parts)?),
            Construct::Unary("not", part) => self.formula(part)?.negated(),
            construct => match (self.atom(construct), term.constant()) {
                (_, Some(Value::Bool(truth))) => Formula::constant(truth),
                (Some(atom), _) => atom,
                (None, _) => Formula::Ml(MlCondition::new(term, Type::bool())?),
            },
        })
    }

    fn atom(&mut self, construct: Construct<'_>) -> Option<Formula> {
        match construct {
            Construct::Slot(SlotMeaning::Enabling(Enabling::Dead)) => Some(Formula::Dead),
            Construct::Unary("null", tokens) => self.is_empty(tokens),
            Construct::Binary("mem", list, item) => self.member(list, &item.constant()?),
            Construct::Binary("=", a, b) => self.equal(a, b),
            Construct::Binary("<>", a, b) => self.equal(a, b).map(Formula::negated),
            Construct::Binary(">=", a, b) | Construct::Binary("<=", b, a) => self.at_least(a, b),
            Construct::Binary("<", a, b) | Construct::Binary(">", b, a) => {
                self.at_least(a, b).map(Formula::negated)
            }
            Construct::Binary("==", a, b) => self.same_tokens(a, b),
            Construct::Binary("!=", a, b) => self.same_tokens(a, b).map(Formula::negated),
            Construct::Binary(">>=", a, b) | Construct::Binary("<<=", b, a) => self.includes(a, b),
            _ => None,
        }
    }

    /// `a - b`, which is noted as one of the sums that must not overflow.
    fn difference(&mut self, a: Linear, b: &Linear) -> Option<TokenSum> {
        let Linear { sum, slope, offset } = a.plus(-1, b)?;
        let safe = (i64::MAX - offset) / slope.max(1);
        self.max_safe_count = self.max_safe_count.min(safe as Tokens);
        Some(sum)
    }

    fn at_least(&mut self, a: Subterm<'_>, b: Subterm<'_>) -> Option<Formula> {
        self.difference(Linear::of_integer(a)?, &Linear::of_integer(b)?).map(Formula::NotNegative)
    }

    fn equal(&mut self, a: Subterm<'_>, b: Subterm<'_>) -> Option<Formula> {
        let is_nil = |term| constant_bag(term).is_some_and(|bag| bag.is_empty());
        match (Linear::of_integer(a), Linear::of_integer(b)) {
            (Some(a), Some(b)) => self.difference(a, &b).map(Formula::Zero),
            _ if is_nil(b) => self.is_empty(a),
            _ if is_nil(a) => self.is_empty(b),
            _ => None,
        }
    }

    fn is_empty(&mut self, tokens: Subterm<'_>) -> Option<Formula> {
        self.difference(Linear::of_tokens(tokens, None)?, &Linear::default()).map(Formula::Zero)
    }

    /// `mem list item`, which is also what `enabled` has become.
    fn member(&mut self, list: Subterm<'_>, item: &Value) -> Option<Formula> {
        if let Construct::Slot(SlotMeaning::Enabling(enabling)) = list.construct()
            && let (Enabling::Bindings { transitions, variables }, Value::List(values)) =
                (enabling, item)
        {
            return Some(Formula::Enabled(BindingPattern {
                transitions: transitions.into_iter().map(|at| TransitionId(at as u32)).collect(),
                values: variables.into_iter().zip(values.iter().cloned()).collect(),
            }));
        }
        let count = Linear::of_tokens(list, Some(item))?;
        self.difference(count, &Linear::constant(1)?).map(Formula::NotNegative)
    }

    /// For each colour of the constant `bag`, the tokens of that colour in `a` less those in `b`.
    fn by_colour(&mut self, a: Subterm<'_>, b: Subterm<'_>, bag: &Bag) -> Option<Vec<TokenSum>> {
        let difference = |(colour, _)| {
            let colour = Some(colour);
            self.difference(Linear::of_tokens(a, colour)?, &Linear::of_tokens(b, colour)?)
        };
        bag.iter().map(difference).collect()
    }

    /// `a == b`: the sizes agree, and so do the counts of the constant's colours.
    fn same_tokens(&mut self, a: Subterm<'_>, b: Subterm<'_>) -> Option<Formula> {
        let bag = constant_bag(a).or_else(|| constant_bag(b))?;
        let size = self.difference(Linear::of_tokens(a, None)?, &Linear::of_tokens(b, None)?)?;
        let differences = [size].into_iter().chain(self.by_colour(a, b, &bag)?);
        Some(Formula::And(differences.map(Formula::Zero).collect()))
    }

    /// `a >>= b`: `a` has at least as many tokens of each of the constant's colours. If the
    /// constant is `a`, then `b` must also have no other colours.
    fn includes(&mut self, a: Subterm<'_>, b: Subterm<'_>) -> Option<Formula> {
        // The sizes must fit anyway. Asking for them checks the form of a side that no colour would.
        let size = self.difference(Linear::of_tokens(a, None)?, &Linear::of_tokens(b, None)?)?;
        let mut parts = vec![Formula::NotNegative(size)];
        let bag = match constant_bag(b) {
            Some(bag) => bag,
            None => {
                let bag = constant_bag(a)?;
                let known = bag.iter().try_fold(Linear::default(), |sum, (colour, _)| {
                    sum.plus(1, &Linear::of_tokens(b, Some(colour))?)
                })?;
                parts.push(Formula::Zero(self.difference(Linear::of_tokens(b, None)?, &known)?));
                bag
            }
        };
        parts.extend(self.by_colour(a, b, &bag)?.into_iter().map(Formula::NotNegative));
        Some(Formula::And(parts))
    }
}
