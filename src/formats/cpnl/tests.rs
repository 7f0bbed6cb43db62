use crate::formats::{errors_of, net_from};
use crate::net::{ArcKind, Direction, Label, Net};

/// Each transition with its arcs, such as `t: Input A 2, Output B 1`.
fn outline(net: &Net) -> Vec<String> {
    let arc = |arc: &crate::net::NetArc| {
        let label = match &arc.label {
            Label::Weight(weight) => weight.to_string(),
            Label::Term(term) => term.span().text().to_owned(),
        };
        format!("{:?} {} {label}", arc.kind, net.place(arc.place).name)
    };
    let arcs = |arcs: &[_]| arcs.iter().map(arc).collect::<Vec<_>>().join(", ");
    net.transitions.iter().map(|each| format!("{}: {}", each.name, arcs(&each.arcs))).collect()
}

#[test]
fn reads_an_open_component() {
    let net = net_from(
        "input req at user; output conf at user; place Idle = 2 capacity 3;
         transition open delay 1..5 priority 7 { in Idle: 2; in req; out conf; silent }",
    );
    assert_eq!(outline(&net), ["open: Input Idle 2, Input req 1, Output conf 1"]);
    assert_eq!(net.places[1].port.as_ref().map(|port| port.direction), Some(Direction::Output));
    assert_eq!((net.places[2].initial.size(), net.places[2].capacity), (2, Some(3)));
    let open = &net.transitions[0];
    assert_eq!(open.window.map(|(low, high)| (low.get(), high.get())), Some((1.0, 5.0)));
    assert_eq!((open.priority, open.silent), (7, true));
}

#[test]
fn reads_every_kind_of_arc() {
    let net = net_from(
        r#"transition t { read A, @"b c": 2; inhibitor A: 3; empty A; reset A; drain A; }
           place A, @"b c";"#,
    );
    let kinds: Vec<_> = net.transitions[0].arcs.iter().map(|arc| arc.kind).collect();
    use ArcKind::{Drain, Empty, Inhibitor, Input, Output, Reset};
    assert_eq!(kinds, [Input, Output, Input, Output, Inhibitor, Empty, Reset, Drain]);
    assert_eq!(&*net.places[1].name, "b c");
}

#[test]
fn instances_share_sockets_and_fusion_sets() {
    let net = net_from(
        "module Cell (From, To) {
           place Free = 1; fusion Lock = 1;
           transition move { in From; in Free; read Lock; out To; }
         }
         module Pair (From, To) {
           place Middle; instance a = Cell (From, Middle); instance b = Cell (Middle, To);
         }
         place Start = 1; place Free; instance pair = Pair (Start, Free);",
    );
    let names: Vec<_> = net.places.iter().map(|place| &*place.name).collect();
    assert_eq!(names, ["Start", "Free", "Middle", "pair.a.Free", "Lock", "pair.b.Free"]);
    assert_eq!(
        outline(&net)[1],
        "pair.b.move: Input Middle 1, Input pair.b.Free 1, Input Lock 1, Output Lock 1, Output Free 1"
    );
}

#[test]
fn reports_all_errors_in_the_order_of_the_file() {
    let errors = errors_of(
        "place Idle = 1;\nplase B;\ntransition t { in Idel; ot Idle; in Idle out Idle; }\n\
         place Idle;\ninput x;\ntransition u { in x;",
    );
    let expected = [
        "2:1: no item starts with `plase`\n  did you mean `place`?",
        "3:19: `Idel` is not a place here\n  did you mean `Idle`?",
        "3:25: expected an arc, such as `in` or `out`, found `ot`\n  did you mean `out`?",
        "3:42: expected `;`, found `out`",
        "4:7: there is already a place named `Idle`\n  the first is at test.cpnl:1:7",
        "5:8: expected `at` and the name of a PCO, found `;`",
        "6:21: expected `}`, found the end of the file",
    ];
    assert_eq!(errors, expected.map(|error| format!("test.cpnl:{error}")).join("\n"));
}

#[test]
fn a_missing_bracket_is_one_error() {
    let errors =
        errors_of("val n = (1 + 2;\nplace A = (3;\nplace B = n;\ntransition t { in A; in B }");
    assert_eq!(errors.matches("test.cpnl:").count(), 2, "{errors}");
    assert!(errors.contains("2:11: this `(` has no `)`"), "{errors}");
}

#[test]
fn refuses_hierarchies_without_end() {
    let cyclic = "module A { instance b = B; } module B { instance a = A; } instance top = A;";
    assert!(errors_of(cyclic).contains("`A` contains an instance of itself"));
    let tower = |levels: usize, names: &str| {
        let level = |i| format!("module M{i} {{ place P; instance {names} = M{}; }}", i + 1);
        let modules: String = (0..levels).map(level).collect();
        errors_of(&format!("{modules} module M{levels} {{ }} instance top = M0;"))
    };
    assert!(tower(80, "a, b").contains("more than 10000000 nodes"));
    assert!(tower(5000, "a").contains("nested more than 100 deep"));
}

#[test]
fn fusion_members_must_agree() {
    let errors = errors_of("module M { fusion F = 1; } fusion F = 2; instance a, b = M;");
    assert_eq!(errors.matches("differ in initial marking").count(), 1, "{errors}");
}

#[test]
fn names_files_that_are_not_nets() {
    assert!(errors_of("equivalence markings by ();").contains("is an equivalence, not a net"));
    assert!(errors_of("(* nothing *)").contains("there is no place"));
    assert!(errors_of("place A; (* oops").contains("comment is never closed"));
}

fn written(net: &Net) -> String {
    let mut text = Vec::new();
    super::write(net, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn writes_what_it_reads() {
    let text = r#"net @"all; (* of it";
time real;

val n = 2;
colset N = int with 0..n timed;
var i, j : N;

place @"in" : N capacity 9 = 1`0 @+ 1.5;
input ask : N at user;
output @"a \"b\"" at @"the peer" = 3;

transition t [i < n] {
  var j, i;
  priority ~3;
  silent;
  @+ 2.0;
  delay 0.5..2;
  read @"in": i;
  in ask: j;
  inhibitor @"a \"b\"": n;
  empty ask;
  reset ask;
  drain ask;
}

transition u {
  guard [true] ^^ [i = 1];
  in @"in": i;
  out @"in": j @+ 1.0;
  out @"a \"b\"": 2;
  code { input (i); output (j); action i + 1 }
}
"#;
    assert_eq!(written(&net_from(text)), text);
}

#[test]
fn a_function_may_be_named_like_a_word_of_the_format() {
    let net = net_from(
        r#"fun @"out" x = x + 1; fun @"place" x = x; val k = (
           place 1); var i : INT;
           place A : INT = k; transition t { in A: i; out A: @"out" i; }"#,
    );
    assert_eq!(net_from(&written(&net)).places[0].initial, net.places[0].initial);
}

#[test]
fn type_errors_are_all_reported_with_their_positions() {
    let errors = errors_of(
        "colset C = with a | b; var x : C;\nplace P : C = 1; place Q : D; place R : C = x;\n\
         transition t [x] { in P; out P: (x, x); in Q: nothing; }",
    );
    let positions: Vec<_> =
        errors.lines().filter_map(|line| line.strip_prefix("test.cpnl:")).collect();
    let positions: Vec<_> = positions.iter().map(|line| line.split(": ").next().unwrap()).collect();
    assert_eq!(positions[..3], ["2:15", "2:28", "2:45"], "{errors}");
    assert_eq!(positions.len(), 6, "{errors}");
}

#[test]
fn use_reads_only_files_beside_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("model");
    std::fs::create_dir(&inner).unwrap();
    std::fs::write(inner.join("near.sml"), "val n = 4;").unwrap();
    std::fs::write(folder.path().join("far.sml"), "val n = 5;").unwrap();
    let tokens = |name: &str| {
        let path = inner.join("net.cpnl");
        std::fs::write(&path, format!("use {name:?}; place P = n;")).unwrap();
        let net = crate::formats::read(
            crate::formats::Input::open(&path).unwrap(),
            &Default::default(),
            &Default::default(),
        );
        net.map(|net| net.places[0].initial.size()).map_err(|error| error.to_string())
    };
    assert_eq!(tokens("near.sml"), Ok(4));
    assert_eq!(tokens(r"C:\models\near.sml"), Ok(4));
    assert!(tokens("../far.sml").unwrap_err().contains("no file `far.sml` beside the model"));
}

#[test]
fn no_cut_or_gap_in_a_file_makes_the_reader_panic() {
    let text = r#"net n; val k = let val é = 1 in é end; input I : INT at p; var i : INT;
        module M (A : INT, B) { fusion F capacity 2 = 1; transition t [i > k] @+ 1 { in A: i; } }
        place @"B" alias c; instance m = M (I, B); transition u delay 1..2 { code { action () } }"#;
    net_from(text);
    for (at, _) in text.char_indices() {
        let gap = format!("{}{}", &text[..at], &text[text.ceil_char_boundary(at + 3)..]);
        for damaged in [&text[..at], &gap] {
            if let Err(error) = crate::formats::try_net_from(damaged, &Default::default()) {
                assert!(error.diagnostics().iter().all(|each| !each.render().is_empty()));
            }
        }
    }
}

#[test]
fn the_list_of_errors_is_bounded() {
    let errors = errors_of(&"place ;".repeat(5000));
    assert_eq!(errors.lines().count(), 201);
    assert!(errors.ends_with("more errors than can be listed"));
}
