//! Firing by hand, and why a step is not enabled.

use occurra::{ErrorKind, Step};

use crate::{database, model};

#[track_caller]
fn why_not(text: &str, step: Step) -> String {
    let reasons = model(text).play().unwrap().why_not(&step).unwrap();
    reasons.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

#[test]
fn each_thing_that_disables_a_plain_transition_is_named() {
    for (arcs, expected) in [
        ("in A;", ""),
        ("in A: 2; in A: 3;", "A lacks 3"),
        ("in Empty; inhibitor A: 2;", "the tokens on A inhibit it; Empty lacks 1"),
        ("empty A;", "the tokens on A inhibit it"),
        ("in Full; out Full: 2;", "Full would be over its capacity"),
        ("priority 2000; in A; inhibitor A: 3;", "u has priority"),
    ] {
        let places = "place A = 2; place Empty; place Full capacity 1 = 1;";
        let text = format!("{places} transition u {{ in A; }} transition t {{ {arcs} }}");
        assert_eq!(why_not(&text, Step::new("t")), expected, "{arcs}");
    }
}

#[test]
fn a_binding_is_told_its_false_condition_and_its_missing_tokens() {
    let text = "colset N = int; var x, y : N; place A : N = 1`1 ++ 1`2; place B : N;
        transition t [x < y, y < 2] { in A: 1`x ++ 1`y; }
        transition u { in B: x; }";
    let step = |x: &str, y: &str| Step::new("t").with("x", x).with("y", y);
    assert_eq!(why_not(text, step("1", "2")), "`y < 2` is false");
    assert_eq!(why_not(text, step("1", "1")), "`x < y` is false; A lacks 1`1");
    assert_eq!(why_not(text, Step::new("t").with("y", "2")), "`y < 2` is false");
    assert_eq!(why_not(text, Step::new("t")), "no binding meets the guard and all arcs together");
    assert_eq!(why_not(text, Step::new("u")), "B lacks x");
}

#[test]
fn a_timed_step_waits_for_the_earlier_one() {
    let text = "colset T = int timed; var x : T; place A : T = 1`1 @ 2 +++ 1`2 @ 5;
        transition t { in A: x; }";
    assert_eq!(why_not(text, Step::new("t").with("x", "2")), "its tokens are not ready in time");
    let mut game = model(text).play().unwrap();
    let times = [(); 2].map(|()| game.fire(&Step::new("t")).unwrap().time.unwrap().get());
    assert_eq!(times, [2.0, 5.0]);
}

#[test]
fn a_step_that_cannot_be_fired_leaves_the_game_where_it_was() {
    let mut game = database().play().unwrap();
    let start = game.marking();
    for (step, kind, words) in [
        (Step::new("SM"), ErrorKind::Check, "SM is ambiguous: it may be SM {s = d(1)} or"),
        (Step::new("RA").with("s", "d(1)"), ErrorKind::Check, "\n  Waiting lacks 1`d(1)"),
        (Step::new("sm"), ErrorKind::Input, "did you mean `SM`?"),
        (Step::new("SM").with("x", "1"), ErrorKind::Input, "`SM` has no variable `x`"),
        (Step::new("SM").with("s", "d(9)"), ErrorKind::Input, "`d(9)` is no value of `s`"),
    ] {
        let error = game.fire(&step).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        assert!(game.marking() == start && game.history().is_empty());
    }
}

#[test]
fn a_fault_of_the_model_leaves_the_game_where_it_was() {
    let text = "colset N = int; var n : N; place A : N = 1; place B = 1;
        transition down { in A: n; out A: 1 div n - 1; } transition other { in B; }";
    let mut game = model(text).play().unwrap();
    assert_eq!(game.fire(&Step::new("down")).unwrap_err().kind(), ErrorKind::Input);
    game.fire(&Step::new("other")).unwrap();
    assert_eq!(game.marking().to_string(), "A: 1`1");
}
