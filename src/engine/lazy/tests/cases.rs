//! Nets written for one rule each.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::{arcs, lazy, timed_net, try_timed_net};
use crate::engine::{Interpreter, Stepper, choose};
use crate::error::Result;
use crate::formats::net_from;
use crate::limits::Limits;
use crate::ml::Context;
use crate::net::{Net, TimeMode, binding_errors, expand};

/// The markings and the arcs, by the engine that is chosen.
fn size(net: &Arc<Net>) -> Result<(usize, usize)> {
    let engine = choose(Arc::clone(net), &Limits::default())?;
    let (mut stepper, mut count) = (Stepper::new(Arc::clone(&engine)), 0);
    let mut open = vec![engine.marking(&engine.initial())];
    let mut seen = BTreeSet::from_iter(open.clone());
    while let Some(marking) = open.pop() {
        let arcs = arcs(&mut stepper, &engine.cells(&marking).unwrap())?;
        count += arcs.len();
        open.extend(arcs.into_iter().map(|arc| arc.1).filter(|to| seen.insert(to.clone())));
    }
    Ok((seen.len(), count))
}

fn is_ground(net: &Arc<Net>) -> bool {
    choose(Arc::clone(net), &Limits::default()).unwrap().ground().is_some()
}

fn first_arcs(net: &Arc<Net>) -> Vec<String> {
    let engine = lazy(net);
    let arcs = arcs(&mut Stepper::new(Arc::clone(&engine)), &engine.initial()).unwrap();
    arcs.iter()
        .map(|(b, to)| format!("{} -> {}", net.show_binding(b), net.show_marking(to)))
        .collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let message = result.err().expect("there is no error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn values_that_keep_growing_go_to_the_lazy_engine() {
    for (colours, first, next) in
        [("int", "0", "v + 1"), ("string", "\"a\"", "v ^ v"), ("list INT", "[1]", "v ^^ v")]
    {
        let net = net_from(&format!(
            "colset C = {colours}; var v : C; place P : C = 1`{first}; place Fuel = 5;
             transition t {{ in Fuel; in P: v; out P: {next}; }}"
        ));
        assert!(!is_ground(&net));
        assert_eq!(size(&net).unwrap(), (6, 5));
    }
}

#[test]
fn integers_that_a_guard_bounds_are_grounded() {
    let net = net_from(
        "var i : INT; place P : INT = 0; transition t [i < 50] { in P: i; out P: i + 1; }",
    );
    assert!(is_ground(&net));
    assert_eq!(size(&net).unwrap(), (51, 50));
}

#[test]
fn cells_widen_as_multisets_multiply() {
    let places: String = (0..40).map(|n| format!("place P{n} : INT = 0;")).collect();
    let net = net_from(&format!(
        "var i : INT; {places} place Fuel = 3000; transition t {{ in Fuel; in P7: i; out P7: i + 1; }}"
    ));
    assert_eq!(size(&net).unwrap(), (3001, 3000));
}

#[test]
fn only_an_enabled_binding_can_fail() {
    let text = |fuel| {
        format!(
            "colset C = int with 0..2; var i : C; place P : C = 0; place Fuel = {fuel};
             transition step {{ in Fuel; in P: i; out P: i + 1; }}"
        )
    };
    assert_eq!(size(&net_from(&text(2))).unwrap(), (3, 2));
    assert_fails(size(&net_from(&text(3))), &["in transition step {i = 2}"]);
    assert_fails(expand(&net_from(&text(2)), &Limits::default()), &["may never be enabled"]);
}

#[test]
fn a_guard_fails_only_where_the_inputs_are_there() {
    let text = |other| {
        format!(
            "var i, j : INT; place P : INT = 0; place Q : INT = {other};
             transition t [1 div i > 0] {{ in P: i; in Q: i + 1; }}"
        )
    };
    assert_eq!(size(&net_from(&text(5))).unwrap(), (1, 0));
    assert_fails(size(&net_from(&text(1))), &["Div", "in transition t {i = 0}"]);
}

#[test]
fn bindings_that_need_more_than_a_place_can_get_are_dropped() {
    let net = net_from(
        "colset C = with a | b | c; var x, y : C; place P : C = C.all (); place Q, R : C;
         transition pair { in P: 1`x ++ 1`y; out Q: if x = y then 1`x else empty; }
         transition onward { in Q: x; out R: x; }",
    );
    let ground = expand(&net, &Limits::default()).unwrap();
    assert_eq!((ground.places.len(), ground.transition_count()), (3, 6));
}

#[test]
fn a_chain_of_inputs_is_joined_and_not_multiplied() {
    let net = net_from(
        "colset C = int with 0..999; colset CC = product C * C; var a, b, c, d : C;
         place Next : CC = List.tabulate (1000, fn i => (i, (i + 1) mod 1000));
         transition t { read Next: 1`(a, b) ++ 1`(c, d) ++ 1`(b, c); }",
    );
    assert!(is_ground(&net));
    assert_eq!(size(&net).unwrap(), (1, 1000));
}

#[test]
fn a_variable_that_cannot_be_listed_is_refused() {
    let text = |colours| {
        format!("colset C = {colours}; var v : C; place P : C; transition t {{ out P: v; }}")
    };
    let huge = net_from(&text("int with 1..1000000000000"));
    assert_fails(expand(&huge, &Limits::default()), &["variable v of transition t", "too many"]);
    assert_fails(size(&huge), &["too many values"]);
    assert_fails(size(&net_from(&text("int"))), &["variable v of transition t cannot be bound"]);
    let wide = Arc::unwrap_or_clone(net_from(&text("int with 1..101")));
    assert!(binding_errors(&wide).is_empty());
    assert_eq!(binding_errors(&Net { ranges_freely: false, ..wide }).len(), 1);
}

#[test]
fn too_many_tokens_are_an_error() {
    let net = net_from(
        "var i : INT; place P : INT = 0; place Q : INT;
         transition t { in P: i; out P: i + 1; out Q: 4611686018427387903`1; }",
    );
    assert_fails(size(&net), &["place Q would hold more than", "in transition t {i = 2}"]);
}

#[test]
fn a_binding_records_its_draws() {
    let net = net_from(
        "place Go = 1; place P : INT; transition t { in Go; out P: discrete (4, 6) div 2; }",
    );
    let expected = ["t {draws 4} -> P: 1`2", "t {draws 5} -> P: 1`2", "t {draws 6} -> P: 1`3"];
    assert_eq!(first_arcs(&net), expected);
    for draws in ["discrete (1, 1000000000)", "List.tabulate (9, fn _ => discrete (1, 6))"] {
        let wide = net_from(&format!("place P : INT; transition t {{ out P: {draws}; }}"));
        assert_fails(size(&wide), &["too many outcomes", "in transition t"]);
    }
}

const TIMED: &str = "colset T = int timed; var i, d : INT;";

#[test]
fn the_latest_ready_token_is_taken() {
    let text = format!(
        "{TIMED} place P : T = 1`0@1 +++ 1`0@4 +++ 1`0@9; place Wait : T = 1`0@5; place Q : T;
         transition t @+ 2 {{ in P: i; in Wait: i; out Q: i @+ 10; }}"
    );
    let arcs = |mode| first_arcs(&timed_net(&text, Some(mode), None));
    assert_eq!(arcs(TimeMode::Exact), ["t {i = 0} -> at time 5, P: 1`0@1 +++ 1`0@9; Q: 1`0@17"]);
    assert_eq!(arcs(TimeMode::Relative), ["t {i = 0} -> P: 1`0@0 +++ 1`0@4; Q: 1`0@12"]);
    assert_eq!(arcs(TimeMode::Ignore), ["t {i = 0} -> P: 2`0; Q: 1`0"]);
}

#[test]
fn a_cycle_is_finite_under_relative_time_or_a_horizon() {
    for (real, delay, markings) in [("", "3", 5), ("time real;", "2.5", 6)] {
        let text =
            format!("{real} {TIMED} place P : T = 0; transition t @+ {delay} {{ read P: i; }}");
        assert_eq!(size(&timed_net(&text, None, None)).unwrap(), (2, 2));
        assert_eq!(size(&timed_net(&text, None, Some(10))).unwrap(), (markings, markings - 1));
    }
}

#[test]
fn real_times_that_are_equal_as_decimals_are_equal() {
    let race = "time real; colset U = unit timed;
        place A : U = 1`()@0.1; place A2 : U; place B : U = 1`()@0.4; place K = 1;
        transition a { in A; out A2: () @+ 0.3; }
        transition a2 { in A2; in K; } transition b { in B; in K; }";
    let early = "time real; colset U = unit timed;
        place A : U = 1`()@0.3; place B : U = 1`()@0.4; place K = 1;
        transition a { in A; in K; } transition b { in B: () @+ 0.1; in K; }";
    for mode in [TimeMode::Relative, TimeMode::Exact] {
        assert_eq!(size(&timed_net(race, Some(mode), None)).unwrap(), (4, 3));
        assert_eq!(size(&timed_net(early, Some(mode), None)).unwrap(), (3, 2));
    }
    let cycles = "time real; colset U = unit timed; place A, B : U = 1`();
        transition a { in A; out A: () @+ 0.1; } transition b { in B; out B: () @+ 0.7; }";
    assert_eq!(size(&timed_net(cycles, None, None)).unwrap(), (10, 12));
}

#[test]
fn reading_the_clock_needs_exact_time() {
    let text = format!(
        "{TIMED} place P : T = 1`1@3 +++ 1`2@8;
         transition t [IntInf.toInt (time ()) > 5] {{ in P: i; }}"
    );
    let net = |mode| timed_net(&text, mode, None);
    assert_eq!(net(None).time_mode(), Some(TimeMode::Exact));
    assert_eq!(size(&net(None)).unwrap(), (4, 4));
    assert_fails(
        try_timed_net(&text, Some(TimeMode::Relative), None),
        &[":2:", "reads the clock", "time = exact"],
    );
    let ignored = net(Some(TimeMode::Ignore));
    assert_eq!(size(&ignored).unwrap(), (1, 0));
    assert!(ignored.warnings[0].message.contains("the clock stays at 0"));
}

#[test]
fn a_continuous_delay_is_harmless_when_time_is_ignored() {
    for transition in [
        "@+ (round (exponential 0.5)) { read P: i; }",
        "{ in P: i; out P: i @+ round (exponential 0.5); }",
        "@+ d { read P: i; code { output (d); action round (exponential 0.5) } }",
        "{ in P: i; out P: let val d = round (exponential 0.5) in 1`i @+ d end; }",
        "{ in P: i; out P: later (i, Int.max (1, 2 * floor (exponential 0.5 + 1.0))); }",
        "@+ d { in P: i; out P: j; code { output (j, d); action (i, round (exponential 0.5)) } }",
        "{ in P: i; out P: if j = 0 then 1`j @+ d else empty; code { output (j, d); action job i } }",
    ] {
        let text = format!(
            "{TIMED} var j : INT; fun later (x, by) = x @+ by;
             fun job x = let val wait = exponential 0.5 in (x, round wait) end;
             place P : T = 0; transition t {transition}"
        );
        assert_fails(size(&timed_net(&text, None, None)), &["exponential", "`time = ignore`"]);
        assert_eq!(size(&timed_net(&text, Some(TimeMode::Ignore), None)).unwrap(), (1, 1));
        let net = timed_net(&text, Some(TimeMode::Ignore), None);
        let mut interpreter =
            Interpreter::new(&net, Context::seeded(1), &Limits::default()).unwrap();
        let (binding, _) = interpreter.step(&mut Pcg32::seed_from_u64(1)).unwrap().unwrap();
        assert!(first_arcs(&net)[0].starts_with(&net.show_binding(&binding)));
    }
}

#[test]
fn a_continuous_draw_that_matters_is_refused_when_time_is_ignored() {
    let uses = [
        "1`x",
        "x`1",
        "1`(x + 1) @+ x",
        "if x = i then 1 else 2",
        "if x > 0 andalso true then 1 else 2",
        "if mem [(x, 1)] (0, 1) then 1 else 2",
        "case x of 0 => 1 | _ => 2",
        "case SOME [x] of SOME [0] => 1 | _ => 2",
        "(fn (n, 0) => n) (1, x) handle Match => 2",
        "case e x of e 1 => 1 | _ => 2",
        "String.size (INT.mkstr x)",
        "let val r = ref 0 in r := x; !r end",
        "let fun down 0 = 0 | down n = down (n - 1) in down x end",
    ];
    let outputs =
        uses.map(|each| format!("{{ in P: i; out P: let val x = draw () in {each} end; }}"));
    let others = [
        "[draw () > 1] { read P: i; }",
        "[d = draw ()] { read P: i; }",
        "@+ d { in P: i; out P: j; code { output (j, d); action (draw (), 1) } }",
    ];
    for transition in outputs.iter().map(|text| &**text).chain(others) {
        let text = format!(
            "{TIMED} var j : INT; colset E = index e with 0..9;
             fun draw () = round (exponential 0.5);
             place P : T = 0; transition t {transition}"
        );
        let net = timed_net(&text, Some(TimeMode::Ignore), None);
        assert_fails(size(&net), &["`exponential` draws from infinitely many", ":2:"]);
    }
}

#[test]
fn the_interpreter_runs_what_the_engines_refuse() {
    for (output, cause) in [("round (uniform (1.0, 9.0))", "uniform"), ("(r := !r + 1; !r)", ":=")]
    {
        let net =
            net_from(&format!("globref r = 0; place P : INT; transition t {{ out P: {output}; }}"));
        assert_fails(size(&net), &[cause, ":1:"]);
        let mut interpreter =
            Interpreter::new(&net, Context::seeded(1), &Limits::default()).unwrap();
        let rng = &mut Pcg32::seed_from_u64(1);
        assert!((0..20).all(|_| interpreter.step(rng).unwrap().is_some()));
        let bag = &interpreter.marking().bags[0];
        assert!(bag.size() == 20 && bag.entries().len() > 3);
    }
}

#[test]
fn a_variable_that_a_guard_makes_too_large_is_no_token() {
    let text = "colset L = list INT; var l : L; place P : L; place go = 1;
        transition t [l = 2000000000`1] { in go; out P: l; }";
    let limits = crate::limits::Limits::default();
    let engine = crate::engine::lazy_engine(crate::formats::net_from(text), &limits).unwrap();
    let error = crate::engine::Stepper::new(engine.clone()).enabled(&engine.initial()).unwrap_err();
    assert!(error.to_string().contains("needs too much time or memory"), "{error}");
}
