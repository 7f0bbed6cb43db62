//! Compiled conditions against plain ML, on every reachable marking and both engines.

use std::sync::Arc;

use hashbrown::HashSet;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::formula::Formula;
use super::{Condition, Matcher};
use crate::engine::{Cell, Engine, Stepper, choose, lazy_engine};
use crate::formats::net_from;
use crate::limits::Limits;
use crate::net::Net;
use crate::testing::{RandomNets, check_nets};

const COLOURED: &str = "colset C = with r | g | b; colset N = int with 0..3; var c : C; var n : N;
    val two = 2; fun half n = n div 2;
    place Idle : C = 1`r ++ 2`g ++ 1`b; place Busy : C; place Count : N = 1`0; place Fuel = 3;
    transition start { in Idle: c; in Fuel; out Busy: c; }
    transition stop { guard n < 3; in Busy: c; in Count: n; out Idle: c; out Count: n + 1; }";

/// Conditions on [`COLOURED`] that need no ML.
const RECOGNISED: &[&str] = &[
    "size Busy = two",
    "length Idle - 2 * cf (g, Busy) > ~(cf (r, Idle)) + half 5",
    "size (Idle ++ Busy ++ 1`r) <> 5",
    "cf (2, Count) >= 1",
    "cf (7, Count) < 1",
    "Fuel <= 1",
    "Fuel == 2`()",
    "Busy == 1`g ++ 1`r",
    "2`g <><> Idle ++ 1`g",
    "Busy != empty",
    "Busy >>= 1`g ++ 1`b",
    "Busy <<= 2`g",
    "empty <<= Busy",
    "Busy <<= empty",
    "Busy = []",
    "empty <> Busy",
    "null Busy",
    "mem Busy b",
    "two = 2",
    "dead",
    "enabled start",
    "enabled stop {c = g}",
    "enabled stop {n = two - 1, c = r}",
];

/// Conditions on [`COLOURED`] that stay ML. Some fail in some markings.
const LEFT_TO_ML: &[&str] = &[
    "Busy = 1`g ++ 1`r",
    "Busy << Idle",
    "ms_to_col Count = size Busy",
    "ms_to_col Busy = g",
    "6 div size Busy = 3",
    "size Busy * size Idle = 4",
    "size (Idle -- 1`r) = 2",
    "let fun size _ = 1 in size Busy = 1 end",
    "List.exists (fn x => enabled start {c = x}) Busy",
    "enabled stop {n = size Busy}",
    "(if dead then 1 else 0) < size Busy",
];

/// All the reachable markings of a net, up to a limit, and an engine that can pack them.
struct Listed {
    engine: Arc<dyn Engine>,
    markings: Vec<Vec<Cell>>,
}

impl Listed {
    fn new(engine: Arc<dyn Engine>) -> Self {
        let mut markings = vec![engine.initial()];
        let mut seen: HashSet<_> = markings.iter().cloned().collect();
        let mut stepper = Stepper::new(engine);
        let mut next = 0;
        while next < markings.len().min(300) {
            for position in 0..stepper.enabled(&markings[next]).unwrap().len() {
                let mut cells = Vec::new();
                stepper.target(position, &mut cells);
                markings.extend(seen.insert(cells.clone()).then_some(cells));
            }
            next += 1;
        }
        markings.truncate(next);
        Self { engine: Arc::clone(stepper.engine()), markings }
    }

    fn on_both_engines(net: &Arc<Net>) -> [Self; 2] {
        let limits = Limits::default();
        [choose, lazy_engine].map(|make| Self::new(make(Arc::clone(net), &limits).unwrap()))
    }

    fn found(&self, condition: &Condition) -> Vec<usize> {
        let width = self.engine.width();
        let mut words = vec![0; self.markings.len() * width];
        for (cells, packed) in self.markings.iter().zip(words.chunks_exact_mut(width)) {
            self.engine.pack(cells, packed).unwrap();
        }
        let mut found = Vec::new();
        Matcher::new(condition, &self.engine).find(&words, &mut found).unwrap();
        found
    }

    /// Checks a condition and its negation, which together tell true, false and failure apart.
    /// Returns whether it holds in some markings and not in others.
    fn check(&self, text: &str) -> bool {
        let compile = |text: &str| {
            let condition = Condition::new(self.engine.net(), text);
            condition.unwrap_or_else(|error| panic!("{text}: {error}"))
        };
        let condition = compile(text);
        let by_ml: Vec<_> =
            self.markings.iter().map(|cells| condition.holds(&self.engine, cells).ok()).collect();
        let all_but =
            |truth| Vec::from_iter((0..by_ml.len()).filter(|&at| by_ml[at] != Some(truth)));
        assert_eq!(self.found(&condition), all_but(false), "{text}");
        assert_eq!(self.found(&compile(&format!("not ({text})"))), all_but(true), "not ({text})");
        by_ml.contains(&Some(true)) && by_ml.contains(&Some(false))
    }
}

/// Joins random atoms by `andalso`, `orelse` and `not`.
fn combine(random: &mut Pcg64, depth: u32, atom: &impl Fn(&mut Pcg64) -> String) -> String {
    let form = if depth == 0 { 0 } else { random.random_range(0..6) };
    if form == 0 {
        return atom(random);
    }
    let mut part = || combine(random, depth - 1, atom);
    match form {
        1 => format!("not ({})", part()),
        2 | 3 => format!("({}) andalso ({})", part(), part()),
        _ => format!("({}) orelse ({})", part(), part()),
    }
}

fn plain_atom(net: &Net, random: &mut Pcg64) -> String {
    let [p, q] = [(); 2].map(|()| &net.places.choose(random).unwrap().name);
    let t = &net.transitions.choose(random).unwrap().name;
    let relation = ["<", "<=", "=", "<>", ">=", ">"].choose(random).unwrap();
    let n = random.random_range(0..3);
    match random.random_range(0..9) {
        0 | 1 => format!("{p} {relation} {n}"),
        2 => format!("2 * {p} - {q} {relation} {q} + {n}"),
        3 => format!("{p} * {q} {relation} {n}"),
        4 => format!("4 div {p} {relation} {q} + 3"),
        5 => "dead".to_owned(),
        6 => format!("enabled {t} = ({p} > {n})"),
        _ => format!("enabled {t}"),
    }
}

fn has_ml(formula: &Formula) -> bool {
    match formula {
        Formula::Not(formula) => has_ml(formula),
        Formula::And(parts) | Formula::Or(parts) => parts.iter().any(has_ml),
        formula => matches!(formula, Formula::Ml(_)),
    }
}

#[test]
fn random_conditions_on_random_nets_agree_with_ml() {
    let mut random = Pcg64::seed_from_u64(1);
    let without_priorities = RandomNets { priorities: false, ..RandomNets::ALL_FEATURES };
    let nets = RandomNets::ALL_FEATURES.take(15).chain(without_priorities.take(25));
    check_nets(nets, 30, |text| {
        let net = net_from(text);
        let both = Listed::on_both_engines(&net);
        let mut tells_markings_apart = false;
        for depth in [0, 0, 1, 2, 3] {
            let condition = combine(&mut random, depth, &|random| plain_atom(&net, random));
            both.iter().for_each(|listed| tells_markings_apart |= listed.check(&condition));
        }
        tells_markings_apart
    });
}

#[test]
fn conditions_on_colours_agree_with_ml() {
    let net = net_from(COLOURED);
    let atoms = [RECOGNISED, LEFT_TO_ML].concat();
    let atom = |random: &mut Pcg64| (*atoms.choose(random).unwrap()).to_owned();
    let mut random = Pcg64::seed_from_u64(2);
    let both = Listed::on_both_engines(&net);
    assert!(both[0].engine.ground().is_some());
    for listed in both {
        assert!(atoms.iter().filter(|atom| listed.check(atom)).count() >= 25);
        assert!((0..40).filter(|_| listed.check(&combine(&mut random, 2, &atom))).count() >= 20);
    }
}

#[test]
fn sums_and_enabling_need_no_ml() {
    let net = net_from(COLOURED);
    for (texts, expected) in [(RECOGNISED, false), (LEFT_TO_ML, true)] {
        for text in texts {
            let condition = Condition::new(&net, text).unwrap();
            assert_eq!(has_ml(&condition.formula), expected, "{text}");
        }
    }
}

#[test]
fn enabling_means_what_the_arcs_and_guards_say() {
    let net = net_from(COLOURED);
    let start = "Fuel > 0 andalso size Idle > 0";
    let stop = "ms_to_col Count < 3 andalso size Busy > 0";
    for listed in Listed::on_both_engines(&net) {
        let found = |text: &str| listed.found(&Condition::new(&net, text).unwrap());
        assert_eq!(found("enabled start"), found(start));
        assert_eq!(found("dead"), found(&format!("not ({start} orelse {stop})")));
        let binding = found("enabled stop {n = 1, c = r}");
        assert_eq!(binding, found("Count == 1`1 andalso cf (r, Busy) = 1"));
        assert!(!binding.is_empty());
    }
}

#[test]
fn a_sum_overflows_where_ml_does() {
    let net = net_from("place A = 3; place B; transition t { in A; out B: 2305843009213693952; }");
    for listed in Listed::on_both_engines(&net) {
        for text in
            ["B + B > 0", "B + B - B - B = 0", "0 * (2 * B) = 0", "B + 9223372036854775807 > 0"]
        {
            listed.check(text);
            let condition = Condition::new(&net, text).unwrap();
            assert!(condition.holds(&listed.engine, &listed.markings[2]).is_err(), "{text}");
        }
    }
}

#[test]
fn enabling_fails_only_in_the_marking_whose_step_does() {
    let net = net_from(
        "colset N = int; var n : N; place A : N = 1`0 ++ 1`2; place B : N;
        transition move { in A: n; out B: n; }
        transition divide { in B: n; out B: 2 div n; }",
    );
    let engine = lazy_engine(Arc::clone(&net), &Limits::default()).unwrap();
    let mut markings = vec![engine.initial(); 3];
    let mut stepper = Stepper::new(engine);
    stepper.enabled(&markings[0]).unwrap();
    stepper.target(0, &mut markings[1]);
    stepper.target(1, &mut markings[2]);
    let listed = Listed { engine: Arc::clone(stepper.engine()), markings };
    let found = |text| listed.found(&Condition::new(&net, text).unwrap());
    assert_eq!(found("dead"), [1]);
    assert_eq!(found("enabled divide"), [1, 2]);
}

#[test]
fn the_names_of_the_model_win() {
    let holds_at_first = |model: &str, text: &str| {
        let net = net_from(model);
        let engine = choose(Arc::clone(&net), &Limits::default()).unwrap();
        Condition::new(&net, text).unwrap().holds(&engine, &engine.initial()).unwrap()
    };
    let live = "place A = 1; transition t { in A; }";
    assert!(!holds_at_first(live, "dead"));
    assert!(holds_at_first(live, "let val dead = true in dead end"));
    assert!(holds_at_first(&format!("val dead = true; {live}"), "dead"));
    assert!(holds_at_first(&format!("fun enabled n = n = 1; {live}"), "enabled A"));
    assert!(holds_at_first(&format!("place dead = 2; place enabled; {live}"), "dead > enabled"));
    assert!(holds_at_first("place A = 1; transition dead { in A; }", "enabled dead <> dead"));
}

#[test]
fn a_wrong_use_of_enabled_is_explained() {
    let net = net_from(COLOURED);
    for (text, message) in [
        ("enabled strat", "the model has no transition `strat`"),
        ("enabled start {n = 1}", "`start` has no variable `n`"),
        ("enabled stop {n = r}", "expected type `int`"),
        ("enabled stop {n = 1, n = 2}", "appears twice"),
        ("enabled stop {n = n}", "`n` is a variable"),
        ("not enabled stop", "`enabled` needs a transition's name"),
    ] {
        let error = Condition::new(&net, text).err().unwrap().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}
