//! Which messages an action of a purpose stands for.
//!
//! A pattern is written like the inscription of an arc, over declared variables, and `_` matches
//! anything. A variable has one value in the whole purpose.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::component::{Component, MessageId, Pco};
use super::purpose::PurposeAction;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::limits::{Limits, Stop};
use crate::ml::{
    ColourSet, Compiled, Context, Environment, Inscription, Kind, Lexer, Pattern, Value, Variable,
};
use crate::net::PlaceId;

/// The most combinations of a message and values of variables that one action may have to try.
const MAX_TRIALS: u128 = 1 << 20;

/// An inscription has no `_`, so this stands in for it. It has any type, and is read backwards as
/// [`Pattern::Any`].
const WILDCARD: &str = "(raise Match)";

/// The messages that fit an action, each with values for the action's variables.
#[derive(Clone, Debug, Default)]
pub(super) struct Candidates {
    variables: Vec<Arc<str>>,
    rows: Vec<Candidate>,
}

#[derive(Clone, Debug)]
struct Candidate {
    message: MessageId,
    /// One for each of [`Candidates::variables`].
    values: Vec<Value>,
}

/// Compiles patterns, with the model's declarations and the purpose's own.
pub(super) struct PatternCompiler<'a> {
    component: &'a Component,
    /// One for each composed net.
    environments: Vec<Environment>,
    limits: &'a Limits,
}

impl<'a> PatternCompiler<'a> {
    pub fn new(component: &'a Component, limits: &'a Limits) -> Self {
        let environments = component.origins.iter().map(|each| each.environment.clone()).collect();
        Self { component, environments, limits }
    }

    /// A declaration is in error only if it fits none of the composed nets.
    pub fn declare(&mut self, text: &Span) -> Vec<Diagnostic> {
        let errors = self.environments.iter_mut().map(|environment| environment.declare(text));
        errors.min_by_key(Vec::len).unwrap_or_default()
    }

    /// The messages of `port` that fit a pattern and a guard.
    pub fn candidates(
        &self,
        port: PlaceId,
        pattern: Option<Span>,
        guard: Option<Span>,
    ) -> Compiled<Candidates> {
        let messages: Vec<_> = self.component.messages(port).collect();
        let pattern = pattern.filter(|pattern| pattern.text() != "_");
        let Some(span) = pattern.as_ref().or(guard.as_ref()) else {
            let rows = messages
                .iter()
                .map(|&(message, _)| Candidate { message, values: Vec::new() })
                .collect();
            return Ok(Candidates { variables: Vec::new(), rows });
        };
        let refuse = |text: &str| vec![Diagnostic::error(text).at(span.clone())];
        let mut scope = self.environments[self.component.origin(port)].scope();
        let colours = &self.component.net().place(port).colours;
        let (text, wildcards) = pattern.as_ref().map(without_wildcards).unzip();
        let term = text.map(|text| scope.inscription(&text, colours)).transpose();
        let term = term.map_err(|errors| unsupported(span).map_or(errors, |error| vec![error]))?;
        let guard = guard.as_ref().map(|text| scope.guard(text)).transpose()?;
        let summands = term.iter().flat_map(Inscription::summands);
        let patterns: Vec<_> = summands.filter_map(|each| each.pattern()).collect();
        if let Some(text) =
            patterns.iter().find_map(|(_, pattern)| constant_outside(pattern, colours))
        {
            return Err(refuse(&text));
        }
        let not_one = || {
            let error = Diagnostic::error("an action is one message").at(span.clone());
            vec![error.note("for several, write an action for each")]
        };
        if !matches!(patterns[..], [] | [(1, _)]) {
            return Err(not_one());
        }
        let shape = term.as_ref().and_then(shape);
        // If nothing but `_` was read as `Any`, matching decides alone, with no evaluation.
        let exact = shape.is_some_and(|shape| Some(wildcard_count(shape)) == wildcards);
        if !exact && wildcards.is_some_and(|count| count > 0) {
            return Err(refuse("beside `_`, a pattern may hold only constants and variables"));
        }
        let variables = scope.variables();
        let bound = shape.map(Pattern::variables).unwrap_or_default();
        let free: Vec<_> = (0..variables.len()).filter(|slot| !bound.contains(slot)).collect();
        let trials = combinations(variables, &free)
            .filter(|trials| trials.saturating_mul(messages.len() as u128) <= MAX_TRIALS)
            .ok_or_else(|| refuse("the variables of this action have too many values to try"))?;

        let mut rows = Vec::new();
        let mut context = Context::new();
        let mut slots = vec![Value::Unit; variables.len()];
        let unbound = vec![false; variables.len()];
        for (id, value) in messages {
            if shape.is_some_and(|shape| !shape.matches(value, &mut slots, &unbound)) {
                continue;
            }
            for mut trial in 0..trials {
                self.limits.check_time().map_err(|stop| refuse(&format!("stopped by {stop}")))?;
                for &slot in &free {
                    let colours = &variables[slot].colours;
                    let size = size(&variables[slot]);
                    slots[slot] = colours.value(trial % size).unwrap_or_default();
                    trial /= size;
                }
                let holds = guard.as_ref().map(|guard| guard.holds(&slots, &mut context));
                if !holds.unwrap_or(Ok(true)).map_err(|failure| vec![failure])? {
                    continue;
                }
                let given = term.as_ref().filter(|_| !exact);
                let given = given.map(|term| term.eval(&slots, &mut context)).transpose();
                match given.map_err(|failure| vec![failure])? {
                    Some(tokens) if tokens.size() != 1 => return Err(not_one()),
                    Some(tokens) if tokens.count(value) == 0 => {}
                    _ => rows.push(Candidate { message: id, values: slots.clone() }),
                }
            }
        }
        Ok(Candidates { variables: variables.iter().map(|each| each.name.clone()).collect(), rows })
    }
}

fn size(variable: &Variable) -> u128 {
    variable.colours.size().unwrap_or(u128::MAX)
}

fn combinations(variables: &[Variable], free: &[usize]) -> Option<u128> {
    free.iter().try_fold(1_u128, |count, &slot| count.checked_mul(size(&variables[slot])))
}

/// The pattern of an inscription that is one token.
fn shape(term: &Inscription) -> Option<&Pattern> {
    match term.summands() {
        [summand] => summand.pattern().map(|(_, pattern)| pattern),
        _ => None,
    }
}

/// An error message, if a pattern has a constant that is outside its colour set. That is surely a
/// typing mistake, which the answer "no test exists" would hide.
fn constant_outside(pattern: &Pattern, colours: &ColourSet) -> Option<String> {
    match (pattern, colours.kind()) {
        (Pattern::Constant(value), _) => (!colours.contains(value)).then(|| {
            format!("`{:.200}` is not in the colour set {}", colours.show(value), colours.name())
        }),
        (_, Kind::Subset(base)) => constant_outside(pattern, base),
        (Pattern::Tuple(parts), Kind::Product(sets)) => {
            parts.iter().zip(sets).find_map(|(part, colours)| constant_outside(part, colours))
        }
        (Pattern::Tuple(parts), Kind::Record(fields)) => parts
            .iter()
            .zip(fields)
            .find_map(|(part, field)| constant_outside(part, &field.colours)),
        (Pattern::Union(tag, part), Kind::Union(constructors)) => {
            constant_outside(part, constructors.get(*tag as usize)?.1.as_ref()?)
        }
        // The rest of a list need not have the length of a whole one.
        (Pattern::List(first, rest), Kind::List { element, .. }) => first
            .iter()
            .find_map(|part| constant_outside(part, element))
            .or_else(|| match &**rest {
                Pattern::Constant(Value::List(items)) => items.runs().find_map(|(item, _)| {
                    constant_outside(&Pattern::Constant(item.clone()), element)
                }),
                rest => constant_outside(rest, colours),
            }),
        _ => None,
    }
}

/// An error, if the pattern uses `...` or `as`, which ML has and an inscription has not.
fn unsupported(pattern: &Span) -> Option<Diagnostic> {
    Lexer::new(pattern).find_map(|(_, range)| {
        let word = &pattern.source.text[range.clone()];
        let span = pattern.source.span(range);
        let advice = match word {
            "..." => "name every field, with `_` for any value",
            "as" => "name the whole message, and test its parts in a guard",
            _ => return None,
        };
        let message = format!("the pattern of an action cannot hold `{word}`");
        Some(Diagnostic::error(message).at(span).note(advice))
    })
}

/// The text with each `_` replaced, and their number.
fn without_wildcards(pattern: &Span) -> (Span, usize) {
    let whole = &pattern.source.text;
    let mut text = String::new();
    let mut from = pattern.range.start;
    let mut count = 0;
    for (_, range) in Lexer::new(pattern).filter(|(_, range)| &whole[range.clone()] == "_") {
        text.extend([&whole[from..range.start], WILDCARD]);
        (from, count) = (range.end, count + 1);
    }
    if count == 0 {
        return (pattern.clone(), 0);
    }
    text.push_str(&whole[from..pattern.range.end]);
    let file = pattern.source.file.clone();
    let origin = format!("the pattern {}", pattern.text());
    (Source::embedded(file, origin, pattern.position().0, text).all(), count)
}

/// How many [`Pattern::Any`] a pattern holds.
fn wildcard_count(pattern: &Pattern) -> usize {
    match pattern {
        Pattern::Any => 1,
        Pattern::Tuple(parts) => parts.iter().map(wildcard_count).sum(),
        Pattern::List(first, rest) => {
            first.iter().map(wildcard_count).sum::<usize>() + wildcard_count(rest)
        }
        Pattern::Index(part) | Pattern::Union(_, part) => wildcard_count(part),
        Pattern::Constant(_) | Pattern::Variable(..) | Pattern::Again(_) => 0,
    }
}

/// Values for some variables.
pub(super) type Assignment = BTreeMap<Arc<str>, Value>;

impl Candidates {
    fn fitting<'a>(&'a self, assignment: &'a Assignment) -> impl Iterator<Item = &'a Candidate> {
        self.rows.iter().filter(|Candidate { values, .. }| {
            let mut pairs = self.variables.iter().zip(values);
            pairs.all(|(name, value)| assignment.get(name).is_none_or(|fixed| fixed == value))
        })
    }

    /// The messages that fit under an assignment, in ascending order.
    pub fn messages(&self, assignment: &Assignment) -> Vec<MessageId> {
        let mut messages: Vec<_> = self.fitting(assignment).map(|row| row.message).collect();
        messages.dedup();
        messages
    }
}

/// Pairs of PCOs whose actions share a variable.
pub(super) fn links(actions: &[Vec<PurposeAction>]) -> Vec<(Pco, Pco)> {
    let mut first = HashMap::new();
    let mut links = Vec::new();
    for (pco, actions) in actions.iter().enumerate() {
        for name in actions.iter().flat_map(|action| &action.candidates.variables) {
            links.push((*first.entry(name).or_insert(pco), pco));
        }
    }
    links
}

/// Every assignment to the variables that actions share under which each action has a message.
pub(super) fn assignments<'a>(
    actions: impl Iterator<Item = &'a PurposeAction> + Clone,
    limits: &Limits,
) -> Result<Vec<Assignment>, Stop> {
    let mut seen = HashSet::new();
    let names = actions.clone().flat_map(|action| &action.candidates.variables);
    let shared: HashSet<_> = names.filter(|&name| !seen.insert(name)).collect();
    let mut assignments = vec![Assignment::new()];
    let mut pacer = limits.pacer();
    for PurposeAction { candidates, .. } in actions {
        let mut longer = std::collections::BTreeSet::new();
        for assignment in &assignments {
            pacer.spend(candidates.rows.len() as u64)?;
            for Candidate { values, .. } in candidates.fitting(assignment) {
                let pairs = candidates.variables.iter().cloned().zip(values.iter().cloned());
                let mut extended = assignment.clone();
                extended.extend(pairs.filter(|(name, _)| shared.contains(name)));
                longer.insert(extended);
            }
        }
        assignments = longer.into_iter().collect();
    }
    Ok(assignments)
}
