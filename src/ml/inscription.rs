//! Arc inscriptions and initial markings.
//!
//! A multiset is a list, so only its type tells `[a, b]` as two tokens from `[a, b]` as one. The
//! outermost sum is split into summands, which give their tokens without building any list.

use std::fmt;
use std::sync::Arc;

use bumpalo::Bump;
use smallvec::SmallVec;

use super::compile::Program;
use super::compiled::{Evaluated, check_member, combined, evaluate, time_of};
use super::infer::Checker;
use super::library::coefficient;
use super::machine::{Cause, Machine, Purpose, Run, ill_typed};
use super::parser::Parser;
use super::scope::parsed;
use super::syntax::ExprNode;
use super::term::{Constructor, STAMPED, Term};
use super::types::Class;
use super::{
    Bag, ColourSet, Compiled, Context, Effects, Kind, NamedConstants, Pattern, Scope, Stamp, Time,
    Type, Value,
};
use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone)]
pub(crate) struct Inscription(Arc<CompiledInscription>);

struct CompiledInscription {
    summands: Vec<Summand>,
    /// A trailing `@+ d`, which delays every token.
    delay: Option<Program>,
    place: Arc<Target>,
    variables: Vec<usize>,
    effects: Effects,
    named_constants: NamedConstants,
}

/// Where the tokens of an inscription go, which its summands have in common.
struct Target {
    span: Span,
    colours: ColourSet,
    /// Each token comes wrapped with its time.
    timed: bool,
}

/// An operand of an inscription's outermost `++`.
#[derive(Clone)]
pub(crate) struct Summand(Arc<CompiledSummand>);

struct CompiledSummand {
    count: Count,
    tokens: Program,
    pattern: Option<Pattern>,
    variables: Vec<usize>,
    place: Arc<Target>,
}

enum Count {
    /// The summand is one token with a constant coefficient.
    Constant(u64),
    /// ``n`x``, with the code of `n`.
    Computed(Box<Program>),
    /// The summand is a multiset.
    Many,
}

/// How an expression stands for tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Token,
    Multiset,
    /// A number of unit tokens.
    Number,
}

/// An inscription without its trailing delay, once its type is known.
struct Tokens {
    term: Term,
    reading: Reading,
    /// Each token comes with its time, as in `x @ 5`.
    timed: bool,
}

impl fmt::Debug for Inscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.span().text())
    }
}

impl fmt::Debug for Summand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Summand").field(&self.pattern()).finish()
    }
}

impl Scope<'_> {
    /// An arc inscription or an initial marking: one token, else a multiset, else either with
    /// time. On a unit colour set a blank is one token and an integer is that many.
    pub fn inscription(&mut self, text: &Span, colours: &ColourSet) -> Compiled<Inscription> {
        let arena = Bump::new();
        let mut parser = self.parser(&arena, text);
        if colours.is_timed() {
            parser.expand_intervals();
        }
        let delays = parser.lexemes.iter().filter(|l| matches!(l.text, "@+" | "@++")).count();
        let mut errors = None;
        if let Some((tokens, delay)) = (delays > 0).then(|| split_delay(&parser)).flatten() {
            match self.checker(&arena, text).inscription(tokens.as_ref(), Some(&delay), colours) {
                Err(found) => errors = (delays == 1).then_some(found),
                compiled => return compiled,
            }
        }
        let node = (!parser.is_blank()).then(|| parsed(parser.whole_expression())).transpose();
        node.and_then(|node| self.checker(&arena, text).inscription(node.as_ref(), None, colours))
            .map_err(|whole| errors.unwrap_or(whole))
    }
}

/// The tokens and the delay on each side of the last `@+` outside all brackets. Whatever the
/// precedence of that operator says, CPN Tools applies it to the whole inscription.
fn split_delay<'a>(parser: &Parser<'a>) -> Option<(Option<ExprNode<'a>>, ExprNode<'a>)> {
    let mut open = 0;
    let at = parser.lexemes.iter().rposition(|lexeme| {
        open += lexeme.nesting();
        open == 0 && matches!(lexeme.text, "@+" | "@++")
    })?;
    let tokens = (at > 0).then(|| parser.part(&parser.lexemes[..at]).whole_expression());
    Some((
        tokens.transpose().ok()?,
        parser.part(&parser.lexemes[at + 1..]).whole_expression().ok()?,
    ))
}

impl<'a> Checker<'a, '_> {
    fn inscription(
        mut self,
        tokens: Option<&ExprNode<'a>>,
        delay: Option<&ExprNode<'a>>,
        colours: &ColourSet,
    ) -> Compiled<Inscription> {
        let is_unit = matches!(colours.kind(), Kind::Unit(_));
        let Tokens { term, reading, timed } = match tokens {
            Some(node) => self.tokens(node, colours, delay.is_none()),
            None if is_unit => Tokens { term: Term::UNIT, reading: Reading::Token, timed: false },
            None => {
                let message = format!(
                    "an arc needs an inscription where the colour set is {}",
                    colours.name()
                );
                return Err(vec![Diagnostic::error(message).at(self.span)]);
            }
        };
        let delay = delay.map(|node| {
            let number = self.unifier.fresh_in(Class::Number);
            Term::Delay(Box::new(self.check(node, &number)))
        });
        if (timed || delay.is_some()) && !colours.is_timed() {
            let message =
                format!("this has a time, but the colour set {} is not timed", colours.name());
            self.report([Diagnostic::error(message).at(self.span.clone())]);
        }
        self.finish()?;
        let place = Arc::new(Target { span: self.span.clone(), colours: colours.clone(), timed });
        let summands = self.summands(&term, reading, &place);
        let delay = delay.map(|delay| self.program(&delay));
        let programs = summands.iter().flat_map(|summand| summand.0.programs());
        let (variables, effects) = combined(programs.chain(&delay));
        let named_constants = self.named_constants();
        Ok(Inscription(Arc::new(CompiledInscription {
            summands,
            delay,
            place,
            variables,
            effects,
            named_constants,
        })))
    }

    /// Finds the first reading that the type allows.
    fn tokens(&mut self, node: &ExprNode<'a>, colours: &ColourSet, may_be_timed: bool) -> Tokens {
        let (term, found) = self.infer(node);
        let mut readings = [Reading::Token, Reading::Multiset];
        if self.is_multiset(node) {
            readings.reverse();
        }
        for timed in [false, true].into_iter().filter(|timed| may_be_timed || !timed) {
            let token = if timed { colours.ty().clone().timed() } else { colours.ty().clone() };
            for reading in readings {
                let ty =
                    if reading == Reading::Token { token.clone() } else { token.clone().list() };
                if self.unifier.attempt(&ty, &found) {
                    return Tokens { term, reading, timed };
                }
            }
        }
        if !(matches!(colours.kind(), Kind::Unit(_)) && self.unifier.attempt(&Type::int(), &found))
        {
            let name = colours.name();
            let found = self.unifier.describe(&found);
            let error = Diagnostic::error(format!(
                "expected a token or a multiset of {name}, but found `{found}`"
            ));
            let ty = colours.ty().to_string();
            let error = if ty == name { error } else { error.note(format!("{name} is `{ty}`")) };
            self.report([error.at(self.span_of(node.at))]);
        }
        Tokens { term, reading: Reading::Number, timed: false }
    }

    fn summands(&self, term: &Term, reading: Reading, place: &Arc<Target>) -> Vec<Summand> {
        let mut summands = Vec::new();
        let mut pending = vec![(term, reading)];
        while let Some((term, reading)) = pending.pop() {
            let (count, tokens) = match (reading, term) {
                (Reading::Token, _) => (Count::Constant(1), term),
                (Reading::Number, _) => (self.count(term), &Term::UNIT),
                (_, Term::Sum(parts) | Term::List(parts)) => {
                    let reading =
                        if matches!(term, Term::Sum(_)) { reading } else { Reading::Token };
                    pending.extend(parts.iter().rev().map(|part| (part, reading)));
                    continue;
                }
                (_, Term::Constant(Value::List(list))) if list.is_empty() => continue,
                _ => term
                    .operands("`")
                    .map_or((Count::Many, term), |[k, token]| (self.count(k), token)),
            };
            let pattern = matches!(count, Count::Constant(1..))
                .then(|| self.token_pattern(tokens, place.timed));
            let tokens = match &pattern {
                Some(Pattern::Constant(value)) if !place.timed => {
                    self.program(&Term::Constant(value.clone()))
                }
                _ => self.program(tokens),
            };
            let mut part = CompiledSummand {
                count,
                tokens,
                pattern,
                variables: Vec::new(),
                place: place.clone(),
            };
            part.variables = combined(part.programs()).0;
            summands.push(Summand(Arc::new(part)));
        }
        summands
    }

    fn count(&self, term: &Term) -> Count {
        let constant = self.fold(term).and_then(|value| coefficient(&value).ok());
        constant.map_or_else(|| Count::Computed(Box::new(self.program(term))), Count::Constant)
    }

    fn token_pattern(&self, token: &Term, timed: bool) -> Pattern {
        match token {
            _ if !timed => self.read_backwards(token),
            Term::Effectful(_, inner) => self.token_pattern(inner, timed),
            Term::Construct(Constructor::Union(_), pair) => match &**pair {
                Term::Tuple(pair) => self.read_backwards(&pair[0]),
                _ => Pattern::Any,
            },
            _ => Pattern::Any,
        }
    }
}

impl CompiledSummand {
    fn programs(&self) -> impl Iterator<Item = &Program> {
        let count = if let Count::Computed(count) = &self.count { Some(&**count) } else { None };
        count.into_iter().chain([&self.tokens])
    }

    /// Gives each token with its own time, if it has one, and its count.
    #[inline]
    fn each(
        &self,
        machine: &mut Machine<'_>,
        give: &mut impl FnMut(&mut Machine<'_>, Value, Option<Stamp>, u64) -> Run<()>,
    ) -> Run<()> {
        let mut unwrap = |machine: &mut Machine<'_>, token: Value, count| {
            machine.require_drawn(&token)?;
            let (token, stamp) = if self.place.timed { stamped(&token)? } else { (token, None) };
            self.place.colours.pay_for(&token, 1, machine)?;
            give(machine, token, stamp, count)
        };
        let count = match &self.count {
            Count::Constant(count) => *count,
            Count::Computed(count) => coefficient(&count.run(machine)?)?,
            Count::Many => {
                let tokens = self.tokens.run(machine)?;
                return tokens
                    .items()?
                    .runs()
                    .try_for_each(|(token, n)| unwrap(machine, token.clone(), n));
            }
        };
        let token = self.tokens.run(machine)?;
        if count == 0 { Ok(()) } else { unwrap(machine, token, count) }
    }
}

fn stamped(token: &Value) -> Run<(Value, Option<Stamp>)> {
    let Value::Union(tag, Some(pair)) = token else { return ill_typed() };
    let [token, time] = pair.parts()?;
    let stamp = if *tag == STAMPED { Stamp::At } else { Stamp::After };
    Ok((token.clone(), Some(stamp(time_of(time)?))))
}

impl Summand {
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }

    /// Whether its tokens, without their time, may depend on a slot.
    pub fn depends_on(&self, slot: usize) -> bool {
        self.0.programs().any(|program| program.untimed_variables.contains(&slot))
    }

    /// For ``k`p`` or `p` with a constant `k` of at least 1: `k` and `p`, which may be inexact.
    pub fn pattern(&self) -> Option<(u64, &Pattern)> {
        match (&self.0.count, &self.0.pattern) {
            (Count::Constant(count), Some(pattern)) => Some((*count, pattern)),
            _ => None,
        }
    }

    /// Appends the tokens, unsorted, without their time and unchecked against the colour set.
    pub fn eval_into(
        &self,
        slots: &[Value],
        context: &mut Context,
        tokens: &mut Vec<(Value, u64)>,
    ) -> Evaluated<()> {
        evaluate(Machine::new(context, slots, Purpose::Untimed), &self.0.place.span, |machine| {
            self.0.each(machine, &mut |_, token, _, count| {
                tokens.push((token, count));
                Ok(())
            })
        })
    }
}

impl Inscription {
    pub fn span(&self) -> &Span {
        &self.0.place.span
    }

    /// The slots that it reads, in its delays too.
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }

    pub fn effects(&self) -> &Effects {
        &self.0.effects
    }

    pub fn colours(&self) -> &ColourSet {
        &self.0.place.colours
    }

    pub fn named_constants(&self) -> &NamedConstants {
        &self.0.named_constants
    }

    pub fn summands(&self) -> &[Summand] {
        &self.0.summands
    }

    /// How many tokens it gives, if that plainly is the same under every binding.
    pub fn constant_size(&self) -> Option<u64> {
        self.summands().iter().try_fold(0_u64, |size, summand| {
            if let Count::Constant(count) = summand.0.count {
                return size.checked_add(count);
            }
            (summand.variables().is_empty() && self.effects().is_pure()).then_some(())?;
            let mut tokens = Vec::new();
            summand.eval_into(&[], &mut Context::new(), &mut tokens).ok()?;
            tokens.iter().try_fold(size, |size, (_, count)| size.checked_add(*count))
        })
    }

    /// The slot, if it is nothing but one token that is a variable.
    pub fn lone_variable(&self) -> Option<usize> {
        let [summand] = self.summands() else { return None };
        let (1, &Pattern::Variable(slot, _)) = summand.pattern()? else { return None };
        (!self.is_timed() && self.effects().is_pure()).then_some(slot)
    }

    /// Whether it has a delay or a time stamp.
    pub fn is_timed(&self) -> bool {
        self.0.place.timed || self.0.delay.is_some()
    }

    /// The tokens that an input arc asks for, without time. They may be outside the colour set.
    pub fn eval(&self, slots: &[Value], context: &mut Context) -> Evaluated<Bag> {
        self.bag(slots, context, false)
    }

    /// The tokens that an output arc gives, without time. One outside the colour set is an error.
    pub fn produce(&self, slots: &[Value], context: &mut Context) -> Evaluated<Bag> {
        self.bag(slots, context, true)
    }

    /// As [`Self::eval`], with each token's time, in no order.
    pub fn eval_timed(
        &self,
        slots: &[Value],
        context: &mut Context,
    ) -> Evaluated<Vec<(Value, Stamp, u64)>> {
        self.with_times(slots, context, false)
    }

    /// As [`Self::produce`], with each token's time, in no order.
    pub fn produce_timed(
        &self,
        slots: &[Value],
        context: &mut Context,
    ) -> Evaluated<Vec<(Value, Stamp, u64)>> {
        self.with_times(slots, context, true)
    }

    #[inline]
    fn each(
        &self,
        machine: &mut Machine<'_>,
        checked: bool,
        mut give: impl FnMut(Value, Option<Stamp>, u64),
    ) -> Run<()> {
        self.summands().iter().try_for_each(|summand| {
            summand.0.each(machine, &mut |machine, token, stamp, count| {
                if checked {
                    check_member(self.colours(), &token, machine)?;
                }
                give(token, stamp, count);
                Ok(())
            })
        })
    }

    fn bag(&self, slots: &[Value], context: &mut Context, checked: bool) -> Evaluated<Bag> {
        evaluate(Machine::new(context, slots, Purpose::Untimed), self.span(), |machine| {
            let mut tokens = SmallVec::<[_; 4]>::new();
            self.each(machine, checked, |token, _, count| tokens.push((token, count)))?;
            if tokens.len() == 1
                && let Some((token, count)) = tokens.pop()
            {
                return Ok(Bag::of(token, count));
            }
            Bag::sum(tokens)
                .map_or_else(|| Cause::Error("this gives 2^64 tokens or more".into()).fail(), Ok)
        })
    }

    fn with_times(
        &self,
        slots: &[Value],
        context: &mut Context,
        checked: bool,
    ) -> Evaluated<Vec<(Value, Stamp, u64)>> {
        evaluate(Machine::new(context, slots, Purpose::Occurrence), self.span(), |machine| {
            let mut tokens = Vec::new();
            let undelayed = Stamp::After(Time::default());
            self.each(machine, checked, |token, stamp, n| {
                tokens.push((token, stamp.unwrap_or(undelayed), n))
            })?;
            if let Some(delay) = self.0.delay.as_ref().filter(|_| !tokens.is_empty()) {
                let delay = Stamp::After(time_of(&delay.run(machine)?)?);
                tokens.iter_mut().for_each(|token| token.1 = delay);
            }
            Ok(tokens)
        })
    }
}
