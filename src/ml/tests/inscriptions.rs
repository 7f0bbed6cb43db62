use super::{declared, messages, text};
use crate::ml::{Context, EffectKind, Environment, Stamp, Time, Value};

fn model() -> Environment {
    declared(
        r#"colset E = with a | b | @"c d"; colset L = list E; colset LL = list L;
        colset N = int with ~1..2; colset T = int timed; colset P = product N * E;
        colset W = list N with 1..3; colset S = string with "a".."c" and 0..2;
        colset R = record z : BOOL * y : UNIT; colset D = index d with 2..3;
        colset U = union A : P + B + C : R + F : D; colset V = subset U with [B, F (d 3), B];
        var n, m : N; var e : E; var l : L; var i : INT;
        fun none () = empty; fun wait () = round (uniform (1.0, 2.0)); globref g = 0"#,
    )
}

#[test]
fn values_are_listed_in_order_and_read_back() {
    let environment = model();
    for (name, size) in [("E", 3), ("P", 12), ("W", 84), ("S", 13), ("U", 17), ("V", 2)] {
        let set = environment.colour_set(&text(name)).unwrap();
        let values: Vec<Value> = set.values().collect();
        assert_eq!((set.size(), values.len() as u128), (Some(size), size));
        assert!(values.is_sorted_by(|a, b| a < b), "{name}");
        for (ordinal, value) in (0..).zip(&values) {
            let shown = set.show(value);
            assert_eq!((set.ordinal(value), set.parse(&shown)), (Some(ordinal), Ok(value.clone())));
            let expr = environment.scope().expr(&text(&shown), Some(set.ty())).unwrap();
            assert_eq!(&expr.eval(&[], &mut Context::new()).unwrap(), value);
        }
    }
    let parse = |set, value| environment.colour_set(&text(set)).unwrap().parse(value);
    assert_eq!(parse("U", "A ( -1, b )"), parse("U", "A((~1,b))"));
    assert_eq!(parse("E", "c d"), Ok(Value::Enum(2)));
    assert!(parse("N", "3").is_err() && parse("P", "(1,a,a)").is_err());
}

#[test]
fn types_tell_a_token_from_a_multiset() {
    let environment = model();
    for (set, inscription, expected) in [
        ("E", "[a, b, a]", "2`a ++ 1`b"),
        ("L", "[a, b]", "1`[a,b]"),
        ("L", "[]", "1`[]"),
        ("L", "if true then empty else none ()", "empty"),
        ("LL", "1`[]", "1`[]"),
        ("UNIT", "1 + 2", "3`()"),
        ("E", "9223372036854775807`a ++ 9223372036854775807`a", "18446744073709551614`a"),
        ("N", "3", "`3` is not in the colour set N"),
        ("N", "1`1+1", "expected type"),
        ("E", "a @+ 1", "is not timed"),
    ] {
        let set = environment.colour_set(&text(set)).unwrap();
        match environment.scope().marking(&text(inscription), &set) {
            Ok(bag) => assert_eq!(set.show_bag(&bag), expected),
            Err(errors) => assert!(messages(&errors).contains(expected), "{}", messages(&errors)),
        }
    }
}

#[test]
fn a_trailing_delay_applies_to_the_whole_inscription() {
    let environment = model();
    let set = environment.colour_set(&text("T")).unwrap();
    let time = |time| Time::new(time).unwrap();
    let (at, after) = (|t| Stamp::At(time(t)), |t| Stamp::After(time(t)));
    for (inscription, stamps) in [
        ("1`1 ++ 1`2 @+ 2 + 3", [after(5.0), after(5.0)]),
        ("if true then [1, 2] else empty @++ 4", [after(4.0), after(4.0)]),
        ("1`1@+5 +++ 1`2@+0.5", [after(5.0), after(0.5)]),
        ("1`1@7 ++ 1`2@8", [at(7.0), at(8.0)]),
    ] {
        let term = environment.scope().inscription(&text(inscription), &set).unwrap();
        let tokens = term.produce_timed(&[], &mut Context::new()).unwrap();
        assert_eq!(tokens, [(Value::Int(1), stamps[0], 1), (Value::Int(2), stamps[1], 1)]);
    }
    let term = environment.scope().inscription(&text("1 @+ wait ()"), &set).unwrap();
    let effect = term.effects().find(EffectKind::ContinuousDraw).unwrap();
    assert!(effect.in_delay && effect.span.text() == "uniform");
    assert!(term.produce(&[], &mut Context::new()).is_ok());
    assert!(term.produce_timed(&[], &mut Context::new()).is_err());
    assert!(term.produce_timed(&[], &mut Context::seeded(1)).is_ok());
}

#[test]
fn summands_and_equations_bind_variables() {
    let environment = model();
    let mut scope = environment.scope();
    let set = environment.colour_set(&text("P")).unwrap();
    let term = scope.inscription(&text("2`(n, a) ++ 1`(n + 1, e) ++ m`(0, e)"), &set).unwrap();
    let patterns = term.summands().iter().map(|summand| summand.pattern());
    let views: Vec<_> =
        patterns.map(|p| p.map(|(k, p)| (k, p.is_exact(), p.variables()))).collect();
    assert_eq!(views, [Some((2, true, vec![0])), Some((1, false, vec![1])), None]);

    let guard = scope.guard(&text("[n < 2 andalso rev [a, b] = e :: l, m = n]")).unwrap();
    let readings: Vec<_> = guard.conjuncts().iter().map(|c| c.equations.len()).collect();
    assert_eq!(readings, [0, 1, 2]);
    let (equation, mut slots) = (&guard.conjuncts()[1].equations[0], vec![Value::Unit; 4]);
    let value = equation.value.eval(&slots, &mut Context::new()).unwrap();
    assert!(equation.pattern.matches(&value, &mut slots, &[false; 4]));
    assert_eq!((&slots[1], &slots[3]), (&Value::Enum(1), &Value::list([Value::Enum(0)])));
    let narrow = &guard.conjuncts()[2].equations[0].pattern;
    assert!(!narrow.matches(&Value::Int(3), &mut slots, &[false; 4]));
}

#[test]
fn scripts_list_every_outcome() {
    let draws =
        text("if bernoulli 0.5 = 0 then 0 else discrete (1, 2) * 10 + N.ran () * bernoulli 1.0");
    let environment = model();
    let mut context = Context::new();
    let mut outcomes = Vec::new();
    let expr = environment.scope().expr(&draws, None).unwrap();
    context.first_outcome();
    while outcomes.is_empty() || context.next_outcome() {
        outcomes.push(expr.eval(&[], &mut context).unwrap());
    }
    assert_eq!(outcomes, [0, 9, 10, 11, 12, 19, 20, 21, 22].map(Value::Int));
}

#[test]
fn assignments_live_in_their_context() {
    let environment = model();
    let segment = text("input (); output (i); action (inc g; !g);");
    let action = environment.scope().action(&segment).unwrap().unwrap();
    for _ in 0..2 {
        let mut context = Context::seeded(0);
        let mut slots = [Value::Unit];
        (0..3).for_each(|_| action.run(&mut slots, &[], &mut context).unwrap());
        assert_eq!(slots, [Value::Int(3)]);
    }
}
