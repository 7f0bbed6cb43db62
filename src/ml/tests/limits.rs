use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{all_fail, all_hold, messages, text};
use crate::ml::{ColourSet, Environment, List, Value};

#[test]
fn endless_code_ends() {
    let declarations = "fun deep n = 1 + deep n; fun spin n = spin n; fun grow s = grow (s ^ s)
        datatype t = L | N of t * t; fun twin 0 = L | twin n = let val t = twin (n - 1) in N (t, t) end";
    all_fail(
        declarations,
        &[
            ("(deep 0 handle _ => 0) = 0", "goes too deep"),
            ("spin 0", "does not end"),
            ("grow \"a\"", "does not end"),
            ("(while true do (); true)", "does not end"),
            ("twin 60 = twin 60", "does not end"),
            ("null (map not (9223372036854775807`true))", "does not end"),
        ],
    );
}

#[test]
fn deep_values_are_compared_and_dropped_on_a_small_stack() {
    let declarations = "datatype nat = Z | S of nat; fun up 0 n = n | up k n = up (k - 1) (S n)
        fun wrap 0 f = f | wrap k f = wrap (k - 1) (fn x => f x)";
    let conditions = "up 40000 Z = up 40000 Z\n up 40000 Z <> up 40001 Z\n wrap 40000 not false
        length (List.tabulate (60000, fn i => i)) = 60000";
    all_hold(declarations, conditions);
}

#[test]
fn deep_text_is_refused_and_long_text_is_not() {
    let doubling: String = (0..40).map(|i| format!("fun f{} x = f{i} (f{i} x) ", i + 1)).collect();
    let cases = [
        ("(".repeat(9000), "nested more than"),
        ("1 + ".repeat(9000) + "1", "nested more than"),
        ("1 :: ".repeat(9000), "nested more than"),
        ("let val x = ".repeat(9000), "nested more than"),
        (format!("[] : int{}", " list".repeat(9000)), "nested more than"),
        (format!("let fun f0 x = (x, x) {doubling} in true end"), "grow too large"),
    ];
    all_fail("", &cases.each_ref().map(|(condition, message)| (&**condition, *message)));
    all_hold(
        "",
        &format!("size ({}empty) = 9000 {}", "1`1 ++ ".repeat(9000), "andalso true ".repeat(9000)),
    );
}

#[test]
fn runs_are_not_observable() {
    let mut rng = Pcg64::seed_from_u64(1);
    let hasher = ahash::RandomState::new();
    let mut random = || {
        let runs: Vec<_> =
            (0..3).map(|_| (Value::Int(rng.random_range(0..2)), rng.random_range(0..3))).collect();
        let list = List::default().prepend_runs(runs.into_iter());
        (list.iter().cloned().collect::<Vec<_>>(), Value::List(list))
    };
    for _ in 0..2000 {
        let ((plain_a, a), (plain_b, b)) = (random(), random());
        assert_eq!(a.cmp(&b), plain_a.cmp(&plain_b));
        assert_eq!(hasher.hash_one(&a), hasher.hash_one(Value::list(plain_a)));
    }
}

#[test]
fn mutated_text_never_panics() {
    let seed = r#"colset E = with a | b ; colset R = record x : E * y : INT timed ; var v , w : R ;
        datatype 'a t = L | N of 'a * int ; infix 3 ## ; fun p ## q = ( p , q ) ; exception X of int ;
        local val rec f = fn [ ] => 0 | _ :: l => 1 + f l in val n = f [ 1 ] end ; globref g = 1.5 ;
        structure S = struct fun h { x , ... } : E = let val _ = "é" in x end handle X _ => a end ;
        colset I = index d with 1 .. 2 ; colset U = subset I by fn i => 1 ` i @+ 2 = [ ] ; open S"#;
    let (words, mut rng): (Vec<_>, _) =
        (seed.split_whitespace().collect(), Pcg64::seed_from_u64(2));
    let mut refused = 0;
    for _ in 0..300 {
        let mut mutant = words.clone();
        for _ in 0..6 {
            let at = rng.random_range(0..mutant.len());
            mutant.splice(at..=at, words.sample(&mut rng, at % 3).copied());
        }
        let mut environment = Environment::new();
        refused +=
            usize::from(!messages(&environment.declare(&text(&mutant.join(" ")))).is_empty());
        let start = rng.random_range(0..mutant.len() - 8);
        let piece = text(&mutant[start..start + start % 8].join(" "));
        let mut scope = environment.scope();
        let _ = (scope.guard(&piece), scope.action(&piece), scope.delay(&piece));
        let _ = scope.marking(&piece, &ColourSet::unit());
    }
    assert!(refused > 250);
}
