//! Multisets. They are lists, and these functions work on whole runs, whatever their counts.

use std::cmp::Ordering;

use super::lists::{append, length};
use super::{Entry, Exception, int, meaning, ml, pair, unary};
use crate::ml::machine::{CELL, Machine, Run};
use crate::ml::names::Meaning;
use crate::ml::{Bag, List, Value};

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("empty Multiset.empty", "'a ms", || Meaning::Value(Value::list([]))),
    pair("`", "int * 'a -> 'a ms", |m, n, v| m.list(vec![(v.clone(), coefficient(n)?)])),
    ml("``", "fun f (n, x) = n`x"),
    pair("++ +++", "'a ms * 'a ms -> 'a ms", append),
    pair("-- ---", "''a ms * ''a ms -> ''a ms", subtract),
    pair("Multiset.monus", "''a ms * ''a ms -> ''a ms", |m, a, b| {
        let (left, _) = difference(m, a, b)?;
        m.list(left)
    }),
    pair("**", "int * 'a ms -> 'a ms", scale),
    pair("==", TEST, |m, a, b| test(m, a, b, |order| order == Some(Ordering::Equal))),
    pair("!= <><>", TEST, |m, a, b| test(m, a, b, |order| order != Some(Ordering::Equal))),
    pair("<<", TEST, |m, a, b| test(m, a, b, |order| order == Some(Ordering::Less))),
    pair(">>", TEST, |m, a, b| test(m, a, b, |order| order == Some(Ordering::Greater))),
    pair("<<= <<==", TEST, |m, a, b| test(m, a, b, |order| order.is_some_and(Ordering::is_le))),
    pair(">>= >>==", TEST, |m, a, b| test(m, a, b, |order| order.is_some_and(Ordering::is_ge))),
    unary("size Multiset.size", "'a ms -> int", length),
    pair("cf Multiset.cf", "''a * ''a ms -> int", count),
    unary("ms_to_col", "'a ms -> 'a", only),
    unary("ms_to_list", "'a ms -> 'a list", |_, tokens| Ok(tokens.clone())),
    unary("list_to_ms", "'a list -> 'a ms", |_, list| Ok(list.clone())),
    ml("filter", "val f = List.filter"),
    ml("ext_col", "val f = map"),
    ml("ext_ms", "fun f g tokens = list_to_ms (List.concat (map g tokens))"),
    ml("random", "fun f [] = raise Empty | f tokens = List.nth (tokens, discrete (0, size tokens - 1))"),
    ml("get_ran", "fun f exn [] = raise exn | f _ tokens =
        let val i = discrete (0, size tokens - 1)
        in (List.nth (tokens, i), List.take (tokens, i) ^^ List.drop (tokens, i + 1)) end"),
    pair("%", "bool list * 'a -> 'a ms", |m, tests, token| m.list(vec![(token.clone(), all_hold(tests)?.into())])),
    pair("//", "bool list * 'a ms -> 'a ms", |_, tests, tokens| {
        Ok(if all_hold(tests)? { tokens.clone() } else { Value::list([]) })
    }),
    ml("legal_ms", "fun f legal tokens = List.all legal tokens"),
    ml("illegal_msg_ms", r#"fun f message tokens =
        String.concatWith "\n" (List.filter (fn s => s <> "") (map message tokens))"#),
    ml("gen_mkstr_ms", r#"fun f _ _ [] = "empty" | f plus (show, less) tokens =
        let fun count (x, (y, n) :: terms) = if less (y, x) then (x, 1) :: (y, n) :: terms else (y, n + 1) :: terms
              | count (x, []) = [(x, 1)]
            val terms = rev (foldl count [] (sort less tokens))
        in String.concatWith (plus ^ "\n") (map (fn (x, n) => Int.toString n ^ "`" ^ show x) terms) end"#),
    ml("mkstr_ms", r#"fun f functions = gen_mkstr_ms "++" functions"#),
];

const TEST: &str = "''a ms * ''a ms -> bool";

type Runs = Vec<(Value, u64)>;

/// A coefficient below 1 gives nothing.
pub(in crate::ml) fn coefficient(number: &Value) -> Run<u64> {
    Ok(number.int()?.try_into().unwrap_or(0))
}

impl Machine<'_> {
    pub(in crate::ml) fn bag(&mut self, tokens: &Value) -> Run<Bag> {
        let runs: Runs =
            tokens.items()?.runs().map(|(token, count)| (token.clone(), count)).collect();
        self.spend(CELL * runs.len() as u64)?;
        Bag::sum(runs).map_or_else(|| Exception::Overflow.raise(), Ok)
    }
}

/// What is left of `a`, in its order, and whether all of `b` was in it.
fn difference(machine: &mut Machine<'_>, a: &Value, b: &Value) -> Run<(Runs, bool)> {
    let mut owed: Runs = b.items()?.runs().map(|(token, count)| (token.clone(), count)).collect();
    machine.sort(&mut owed)?;
    let mut left = Runs::new();
    for (token, mut count) in a.items()?.runs() {
        let fuel = &mut machine.fuel;
        let found = owed.binary_search_by(|(other, _)| other.compare(token, fuel));
        machine.spend(2)?;
        if let Ok(position) = found {
            let taken = count.min(owed[position].1);
            (count, owed[position].1) = (count - taken, owed[position].1 - taken);
        }
        left.extend((count > 0).then(|| (token.clone(), count)));
    }
    Ok((left, owed.iter().all(|(_, count)| *count == 0)))
}

impl Machine<'_> {
    /// Sorts runs and joins equal ones. It merges by hand because a comparison can run out of
    /// fuel, which the standard sort cannot be told.
    fn sort(&mut self, runs: &mut Runs) -> Run<()> {
        if runs.len() < 2 {
            return Ok(());
        }
        self.spend(runs.len() as u64)?;
        let mut later = runs.split_off(runs.len() / 2);
        self.sort(runs)?;
        self.sort(&mut later)?;
        let mut later = later.into_iter().peekable();
        for (token, mut count) in std::mem::take(runs) {
            while let Some((next, more)) = later.peek() {
                match self.compare(next, &token)? {
                    Ordering::Greater => break,
                    Ordering::Less => runs.extend(later.next()),
                    Ordering::Equal => {
                        count = count
                            .checked_add(*more)
                            .map_or_else(|| Exception::Overflow.raise(), Ok)?;
                        later.next();
                    }
                }
            }
            runs.push((token, count));
        }
        runs.extend(later);
        Ok(())
    }
}

fn subtract(machine: &mut Machine<'_>, a: &Value, b: &Value) -> Run<Value> {
    match difference(machine, a, b)? {
        (left, true) => machine.list(left),
        _ => Exception::Subtract.raise(),
    }
}

/// Tests the partial order of inclusion.
fn test(
    machine: &mut Machine<'_>,
    a: &Value,
    b: &Value,
    wanted: fn(Option<Ordering>) -> bool,
) -> Run<Value> {
    let (left, covered) = difference(machine, a, b)?;
    Ok(Value::Bool(wanted(match (left.is_empty(), covered) {
        (true, true) => Some(Ordering::Equal),
        (true, false) => Some(Ordering::Less),
        (false, true) => Some(Ordering::Greater),
        (false, false) => None,
    })))
}

fn scale(machine: &mut Machine<'_>, factor: &Value, tokens: &Value) -> Run<Value> {
    let factor = coefficient(factor)?;
    let runs =
        tokens.items()?.runs().map(|(token, count)| Some((token, count.checked_mul(factor)?)));
    let Some(runs) = runs.collect::<Option<Vec<_>>>() else { return Exception::Overflow.raise() };
    machine.prepend(runs.into_iter(), List::default()).map(Value::List)
}

fn count(machine: &mut Machine<'_>, wanted: &Value, tokens: &Value) -> Run<Value> {
    let mut total = 0_u128;
    for (token, count) in tokens.items()?.runs() {
        machine.spend(1)?;
        total += if machine.equal(token, wanted)? { u128::from(count) } else { 0 };
    }
    int(total)
}

fn all_hold(tests: &Value) -> Run<bool> {
    Ok(tests.items()?.runs().all(|(test, _)| matches!(test, Value::Bool(true))))
}

fn only(_: &mut Machine<'_>, tokens: &Value) -> Run<Value> {
    let mut all = tokens.items()?.iter();
    match (all.next(), all.next()) {
        (Some(token), None) => Ok(token.clone()),
        _ => Exception::NoSingleton.raise(),
    }
}
