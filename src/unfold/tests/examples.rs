//! Cases whose testers are known by hand.

use super::*;
use crate::unfold::{Opening, Test};

const RELAY: &str = include_str!("../../../datasets/relay.cpnl");

/// The steps of each tester, with the departures that it tolerates in brackets.
fn shown(test: &Test) -> Vec<String> {
    let step = |step: &crate::unfold::Step| {
        let silence =
            step.tolerates_silence && matches!(step.action, crate::unfold::Action::Receive(_));
        let tolerated =
            step.tolerates.iter().map(ToString::to_string).chain(silence.then(|| "silence".into()));
        tolerated.fold(test.describe(step), |text, each| format!("{text} [{each}]"))
    };
    test.testers.iter().map(|each| Vec::from_iter(each.steps.iter().map(step)).join(", ")).collect()
}

#[track_caller]
fn testers(net: &str, text: &str) -> Vec<String> {
    let component = component(net);
    let derived = derive(&component, text);
    assert_eq!(derived.stopped, None);
    let Some(test) = derived.tests.first() else { return Vec::new() };
    soundness::check_net(&component, Some(&purpose(&component, text).unwrap()), test, text);
    shown(test)
}

#[test]
fn the_relay_needs_no_coordination_and_tolerates_nothing() {
    assert_eq!(
        testers(RELAY, include_str!("../../../datasets/relay-retry.cpnl")),
        [
            "send CONreq, receive DISind, send CONreq, receive CONconf, send DATreq",
            "receive CR, send DR, receive CR, send CC, receive DT"
        ]
    );
    assert!(testers(RELAY, "tester A at user { send DATreq; receive CONconf; }").is_empty());
}

#[test]
fn an_order_that_the_component_lacks_is_coordinated() {
    let net = "input A at p; output X at p; input B at q; output Y at q;
        transition s { in A; out X; } transition t { in B; out Y; }";
    let text = "tester P at p { x: receive X; } tester Q at q { b: send B; } order x < b;";
    assert_eq!(
        testers(net, text),
        ["send A, receive X, signal 1 to Q", "await 1 from P, send B, receive Y"]
    );
}

#[test]
fn an_order_that_only_one_run_has_is_coordinated() {
    let net = "input A at p; output Y at q; place Idle = 1; place Late;
        transition asked { in Idle; in A; out Y; }
        transition wait { in Idle; out Late; } transition unasked { in Late; out Y; }";
    let text = "tester P at p { a: send A; } tester Q at q { y: receive Y; } order a < y;";
    assert_eq!(testers(net, text), ["send A, signal 1 to Q", "await 1 from P, receive Y"]);
}

#[test]
fn a_choice_of_the_component_is_inconclusive() {
    let net = "input Ask at p; output Yes, No, Never at p; place Idle = 1;
        transition yes { in Idle; in Ask; out Yes; } transition no { in Idle; in Ask; out No; }";
    let text = "tester P at p { receive Yes; }";
    assert_eq!(testers(net, text), ["send Ask, receive Yes [No]"]);
    let lossy = format!("{net} transition lose {{ in Ask; }}");
    assert_eq!(testers(&lossy, text), ["send Ask, receive Yes [No] [silence]"]);
    let busy = format!(
        "{net} place Spin; transition hang {{ in Idle; out Spin; }} transition spin {{ read Spin; }}"
    );
    assert_eq!(testers(&busy, text), ["send Ask, receive Yes [No] [silence]"]);
}

#[test]
fn a_window_of_credits_is_concurrent() {
    let net =
        "input X at p; output Y at p; place Credit = 2; transition t { read Credit; in X; out Y; }";
    let text =
        |sends| format!("tester P at p {{ {} receive Y; receive Y; }}", "send X; ".repeat(sends));
    assert_eq!(testers(net, &text(2)), ["send X, send X, receive Y, receive Y"]);
}

#[test]
fn many_concurrent_outputs_at_one_pco_cost_no_interleavings() {
    let worker = |i| {
        format!(
            "input Go{i} at p; output Done{i} at p; place Idle{i} = 1;
        transition work{i} {{ in Idle{i}; in Go{i}; out Done{i}; }}\n"
        )
    };
    let component = component(&(0..40).map(worker).collect::<String>());
    let all: String = (0..40).map(|i| format!("receive Done{i}; ")).collect();
    let test = &derive(&component, &format!("tester P at p {{ {all} }}")).tests[0];
    assert_eq!((test.events(), test.lenient), (40, false));
    let twice = derive(&component, &format!("tester P at p {{ {all} receive Done7; }}"));
    assert_eq!((twice.tests.len(), twice.stopped), (0, None));
}

#[test]
fn a_limit_is_not_a_proof() {
    let net = "input X at p; output Y at p; place Heap, Key;
        transition t { in X; out Heap; } transition u { in Heap: 1000000; out Y; }";
    let derived = derive(&component(net), "tester P at p { receive Y; }");
    assert_eq!((derived.tests.len(), derived.stopped), (0, Some(crate::Stop::MaxEvents)));
}

/// It is unbounded, so no prefix proves that `never` is dead.
const COUNTER: &str =
    "input Req at u; output Ack at u; output Tick at m; place Idle = 1; place Count;
    transition a { in Idle; in Req; out Idle; out Ack; out Count; }
    transition b { in Count: 2; out Tick; } transition never { in Idle: 2; }";

fn assert_partial(derived: &super::Derived, stop: crate::Stop) {
    let gaps = derived.gaps.as_ref().unwrap();
    assert_eq!((derived.tests[0].covers.join(" "), derived.stopped), ("a b".into(), Some(stop)));
    assert_eq!((gaps.unknown.concat(), gaps.infeasible.len()), ("never".into(), 0));
}

#[test]
fn work_ends_a_search_that_events_would_not() {
    let (component, limits) = (component(COUNTER), crate::limits::Limits::default());
    let budget = super::Budget { events: usize::MAX, steps: 50_000 };
    assert_partial(&component.derive(None, budget, &limits).unwrap(), crate::Stop::MaxEvents);
    let far = format!("tester M at m {{ {} }}", "receive Tick;".repeat(500));
    let far = crate::diagnostic::Source::whole("far.cpnl", far);
    let derived = component.derive(Some(&far), budget, &limits).unwrap();
    assert_eq!((derived.tests.len(), derived.stopped), (0, Some(crate::Stop::MaxEvents)));
}

#[test]
fn a_signal_leaves_the_tests_that_were_found() {
    let limits =
        crate::limits::Limits { interrupt: std::sync::Arc::new(true.into()), ..Default::default() };
    let derived = component(COUNTER).derive(None, super::Budget::DEFAULT, &limits).unwrap();
    assert_partial(&derived, crate::Stop::Signal);
}

#[test]
fn a_constant_outside_its_colour_set_is_an_error() {
    let component = component(
        "colset N = int with 0..3; colset P = product N * N; colset R = record a : N * b : N;
        colset U = union Some : P + None; colset L = list N with 2..2; colset D = index d with 1..2;
        var n : N; input In : N at p; output Pair : P at p; output Rec : R at p;
        output Opt : U at p; output Two : L at p; output Id : D at p;",
    );
    let read = |action: &str| purpose(&component, &format!("tester T at p {{ {action}; }}"));
    let actions = [
        "send In: #",
        "send In: 1 + # - 1",
        "receive Pair: (1, #)",
        "receive Pair: (_, #)",
        "receive Rec: {b = #, a = n}",
        "receive Opt: Some (n, #)",
        "receive Two: [n, #]",
        "receive Two: n :: [#]",
        "receive Id: d(#)",
    ];
    for action in actions {
        assert!(read(&action.replace('#', "2")).is_ok(), "{action}");
        let error = read(&action.replace('#', "5")).unwrap_err().to_string();
        let at = format!("purpose.cpnl:1:{}: ", 19 + action.find(':').unwrap());
        assert!(error.contains(&at) && error.contains("is not in the colour set"), "{error}");
    }
}

const ECHO: &str =
    "colset N = int with 0..3; colset P = product N * BOOL; var n, m : N; var b : BOOL;
    input Put : P at p; output Got : N at q; output Full at p;
    transition pass { in Put: (n, true); out Got: (n + 1) mod 4; }
    transition drop { in Put: (n, false); out Full; }";

#[test]
fn patterns_choose_the_data() {
    let with = |send: &str, receive: &str| {
        testers(ECHO, &format!("tester P at p {{ {send} }} tester Q at q {{ {receive} }}"))
            .join("; ")
    };
    assert_eq!(with("", "receive Got: 3;"), "send Put (2,true); receive Got (3)");
    assert_eq!(with("send Put (1, _);", "receive Got;"), "send Put (1,true); receive Got (2)");
    assert_eq!(with("", "receive Got: n [n > 1, n < 3];"), "send Put (1,true); receive Got (2)");
    assert_eq!(
        with("send Put (n, _);", "receive Got (n - 3);"),
        "send Put (3,true); receive Got (0)"
    );
    assert_eq!(with("send Put (n, true); receive Full;", "receive Got (n + 4);"), "");
}

#[test]
fn errors_in_a_purpose_are_all_found_and_placed() {
    let text = "tester A at user { send CONrq; receive CR; send CONconf; x: send CONreq; }
        tester B at per { }\norder x < y;";
    let error = purpose(&component(RELAY), text).unwrap_err().to_string();
    for expected in [
        "purpose.cpnl:1:25: the component has no message `CONrq`\n  did you mean `CONreq`?",
        "`CR` is at `peer`, not at `user`",
        "`CONconf` is an output",
        "no PCO `per`",
        "3:11: no action has the label `y`",
    ] {
        assert!(error.contains(expected), "{expected}\n{error}");
    }
    let cyclic = "tester A at user { a: send CONreq; b: send DATreq; } order b < a;";
    assert!(purpose(&component(RELAY), cyclic).unwrap_err().to_string().contains("cycle"));
    for end in 0..text.len() {
        assert!(purpose(&component(RELAY), &text[..end]).is_err());
    }
}

#[test]
fn components_compose_on_their_shared_places() {
    let responder = "input CR at line; output CC at line; place Idle = 1; place Seen;
        transition request { in Idle; in CR; out CC; out Seen; }";
    let nets = [RELAY, responder].map(|text| (*net_from(text)).clone()).into();
    let openings = Opening::parse(&Source::whole("ports", "output Seen at probe;")).unwrap();
    let component = Component::compose(nets, &openings, &Limits::default()).unwrap();
    let test = &derive(&component, "tester A at user { receive CONconf; }").tests[0];
    assert_eq!(shown(test), ["send CONreq, receive CONconf", "", "receive Seen"]);
    assert_eq!(test.covers, ["request", "confirm", "test.request"].map(Box::from));
}

#[test]
fn delays_add_up_along_causes_and_not_across_concurrency() {
    let net = "input Go at p; output Done at p; place Idle = 1; place A, B, C, D;
        transition fork delay 1..2 { in Idle; in Go; out A; out B; }
        transition a delay 3..4 { in A; out C; } transition b delay 1..7 { in B; out D; }
        transition join { in C; in D; out Done; }";
    let step = |net: &str| {
        derive(&component(net), "tester P at p { receive Done; }").tests[0].testers[0].steps[1]
            .clone()
    };
    let (strict, loose) =
        (step(net), step(&format!("{net} transition slow delay 9..9 {{ in A; out C; }}")));
    assert_eq!(
        (strict.window.since, strict.window.earliest, strict.window.latest),
        (Some(0), 4.0, 9.0)
    );
    assert!(!strict.tolerates_silence && loose.tolerates_silence && loose.window.since.is_none());
}
