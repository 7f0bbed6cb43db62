//! The files of TINA, LoLA, GraphWalker and AltWalker.

use serde_json::{Value, json};

use crate::support::{Folder, occurra, result};

const DOOR: &str = "datasets/door.json";

fn size(arguments: &[&str]) -> [String; 2] {
    let found = result(&[&["explore"], arguments].concat());
    ["markings", "arcs"].map(|key| found[key].as_str().unwrap().to_owned())
}

fn size_of(text: &str, options: &[&str]) -> [String; 2] {
    let folder = Folder::new();
    size(&[&[&*folder.write("model", text)], options].concat())
}

fn refusal(text: &str) -> String {
    occurra(["check", &Folder::new().write("model", text)]).exits(2).stderr
}

/// A model with one vertex, and a loop with this guard and this action.
fn looping(initial: &str, guard: &str, action: &str) -> String {
    let edge = json!({"id": "e", "name": "e_step", "sourceVertexId": "v", "targetVertexId": "v", "guard": guard, "actions": [action]});
    let model = json!({"startElementId": "v", "actions": [initial], "vertices": [{"id": "v", "name": "v_on"}], "edges": [edge]});
    format!("{:#}", json!({"models": [model]}))
}

#[test]
fn tina_declarations_add_up() {
    let net = "# a comment\nnet {a net}\npl {a \\} b} (1K)\npl {a \\} b} (2) -> t*500\ntr t : go -> c\ntr t c?-2 ->\n";
    assert_eq!(size_of(net, &[]), ["3", "2"]);
    assert_eq!(size_of("pl p (3)\ntr t p p?2 ->\n", &[]), ["3", "2"]);
    let timed = "tr t ]1,w[ p -> q\npl p (1)\n";
    assert!(refusal(timed).contains("model:1:6") && refusal(timed).contains("--time ignore"));
    assert_eq!(size_of(timed, &["--time", "ignore"]), ["2", "1"]);
    assert!(refusal("tr t p!1 -> q").contains("stopwatch"));
    assert!(refusal("pr a > b\npr b > a").contains("above itself"));
}

#[test]
fn a_drawing_of_tina_has_labels_curves_and_priorities() {
    let net = "p 1.0 2.0 p 2 n {two tokens} ne\nt 1 2 a 0 w n\nt 1 2 b s 0 w n {} ne\n\
               e p 0.5 58.0 a 0.1 56.8 2 n\ne p b 1 n\ne a b 1 n\nh drawn\n";
    assert_eq!(size_of(net, &[]), ["2", "1"]);
    assert!(refusal("p 1 2 p 2 n\ne p q 1 n").contains("no node `q`"));
}

#[test]
fn lola_entries_add_up_and_colours_are_refused() {
    let net = "{ net } PLACE SAFE: 1, a/*b; MARKING 1, 1: 2;\nTRANSITION 1 WEAK FAIR CONSUME 1; PRODUCE a/*b;";
    assert_eq!(size_of(net, &[]), ["4", "3"]);
    assert!(refusal("SORT s = [1,2]; PLACE p: s; MARKING ;").contains("high-level"));
    assert!(refusal("PLACE p; MARKING q;").contains("model:1:18"));
}

#[test]
fn what_convert_writes_for_tina_and_lola_has_the_same_graph() {
    let folder = Folder::new();
    let ranked = "place @\"}\\\\\" = 3; place tr capacity 2; transition pl priority 1 { in @\"}\\\\\"; out tr; }
        transition u { in tr; } transition v { in tr: 2; }";
    let ranked = folder.write("ranked.cpnl", ranked);
    for (model, name) in [
        ("datasets/database.cpnl", "a.net"),
        ("datasets/database.cpnl", "a.lola"),
        (&ranked, "b.net"),
    ] {
        occurra(["convert", model, "-o", &folder.path(name)]).exits(0);
        assert_eq!(size(&[&folder.path(name)]), size(&[model]), "{name}");
    }
    let refused = occurra(["convert", &ranked, "-o", &folder.path("b.lola")]).exits(2);
    assert!(refused.stderr.contains("LoLA has no inhibitor arcs"));
}

#[test]
fn a_text_in_another_format_gets_one_message() {
    for text in [
        "digraph g {\n a -> b;\n b -> c;\n}",
        "PEP\nPetriBox\nPL\n1\"p\"M1\nTR\n",
        "byte p = 1;\nactive proctype n() {\n do\n od\n}",
    ] {
        let message = refusal(text);
        assert!(
            message.contains("no format of nets") && message.matches("error").count() == 1,
            "{message}"
        );
    }
    assert!(refusal("plcae A = 1;").contains("did you mean"));
}

#[test]
fn scripts_compute_as_javascript_does() {
    for (initial, guard, action, markings) in [
        ("n = 0", "n < 3;", "n++", "4"),
        ("var a = 1, b = 1;", "!(a >= 20) && b !== 0", "a += b; b = a - b", "7"),
        ("a = b = 0", "true", "if (a == 2) { a = 0; b = !b } else ++a", "9"),
        ("s = ''", "s != 'aaa'", "s = s + \"a\"", "4"),
        ("n = -7", "n % 2 == -1 || n > 5", "n = n < -3 ? n + 2 : 0", "4"),
        ("global.Size = 0; ", "global.Size < 2", "global.Size++ // common\n", "3"),
        ("", "!seen", "seen = true", "2"),
    ] {
        assert_eq!(size_of(&looping(initial, guard, action), &[])[0], markings, "{action}");
    }
    for (action, culprit) in
        [("n = n / 2", "`/`"), ("n = f(1)", "calls"), ("n = 0.5", "`0.5`"), ("n = [1]", "`[`")]
    {
        let message = refusal(&looping("n = 1", "", action));
        assert!(message.contains(culprit) && message.contains("action of e_step"), "{message}");
    }
    assert!(refusal(&looping("", &"(".repeat(100_000), "")).contains("nests at most"));
}

#[test]
fn a_counter_without_a_limit_is_named_and_can_be_bounded() {
    let model = looping("visits = 0; turn = 0", "", "visits++; turn = (turn + 1) % 2");
    let warning = occurra(["check", &Folder::new().write("model", &model)]).exits(0).stderr;
    assert!(
        warning.contains("the counter `visits` seems") && warning.contains("--set bound="),
        "{warning}"
    );
    assert_eq!(size_of(&model, &["--set", "bound=4"]), ["5", "4"]);
}

#[test]
fn a_yed_drawing_is_read_from_its_labels() {
    let node = |id, label| {
        format!(
            r#"<node id="{id}"><data><y:ShapeNode><y:NodeLabel>{label}</y:NodeLabel></y:ShapeNode></data></node>"#
        )
    };
    let edge = |id, from, to, label| {
        format!(
            r#"<edge id="{id}" source="{from}" target="{to}"><data><y:PolyLineEdge><y:EdgeLabel>{label}</y:EdgeLabel></y:PolyLineEdge></data></edge>"#
        )
    };
    let parts = [
        node("s", "Start"),
        node("a", "v_a\nINIT: weight = 0;\nREQTAG = one, two"),
        node("b", "v_b BLOCKED"),
        edge("1", "s", "a", ""),
        edge("2", "a", "a", "e_gain [weight &lt; 2] / weight = weight + 1;\nweight=0.3"),
        edge("3", "a", "b", "e_leave"),
    ];
    let drawing = format!(r#"<graphml xmlns:y="y"><graph>{}</graph></graphml>"#, parts.concat());
    assert_eq!(size_of(&drawing, &[]), ["4", "3"]);
    let counts =
        result(&["count", &Folder::new().write("model", drawing), "--criterion", "all-tags"]);
    assert_eq!(counts["criteria"]["all-tags"]["count"], "2");
}

#[test]
fn exports_keep_the_names_of_a_walkers_model_and_cover_reads_them() {
    let folder = Folder::new();
    for format in ["graphwalker", "altwalker"] {
        let path = folder.path(format);
        let written =
            result(&["generate", DOOR, "--criterion", "all-arcs", "--format", format, "-o", &path]);
        let coverage = result(&["cover", DOOR, &path, "--criterion", "all-arcs"]);
        assert_eq!(coverage["criteria"]["all-arcs"]["percent"], 100.0);
        assert_eq!(
            (&coverage["tests"], &coverage["steps"]),
            (&written["tests"], &written["steps"])
        );
    }
    let steps: Vec<Value> =
        serde_json::from_str(&std::fs::read_to_string(folder.path("altwalker")).unwrap()).unwrap();
    let name = |step: &Value| {
        format!("{}.{}", step["modelName"].as_str().unwrap(), step["name"].as_str().unwrap())
    };
    let names = steps.iter().map(name).collect::<Vec<_>>().join(" ");
    assert!(names.starts_with("Door.e_install Door.v_closed "), "{names}");
    assert!(names.contains("Door.v_closed Keypad.v_idle Keypad.e_"), "{names}");

    let terse = ["e_install", "v_closed", "e_open", "v_open", "e_open", "v_open"];
    let terse = terse.map(|name| format!("{}\n", json!({"currentElementName": name}))).concat();
    let misfit = occurra(["cover", DOOR, &folder.write("terse", terse)]).exits(1).stderr;
    assert!(misfit.contains("step 3: e_open to v_open is not enabled"), "{misfit}");
}

#[test]
fn real_files_have_comments_annotations_and_a_start_that_is_no_vertex() {
    let model = r#"/* A licence. */ {"models": [{"startElementId": "e", "vertices": [{"id": "v"}],
        "edges": [{"id": "e", "sourceVertexId": "Start", "targetVertexId": "v"}]}]}"#;
    assert_eq!(size_of(model, &[]), ["2", "1"]);
    assert!(
        refusal(&model.replacen("\"e\"", "\"f\"", 1).replace("Start", "v"))
            .contains("`f` is missing")
    );
    assert_eq!(size_of("a 55.0 190.0 n2 1 {bit 0}\np 1 2 p 1 n\n", &[]), ["1", "0"]);
    assert_eq!(size_of("net empty\n", &[]), ["1", "0"]);
    assert!(refusal("place \"a\" init 1;\ntrans t in a;").contains("no format of nets"));
    let unset =
        occurra(["explore", &Folder::new().write("model", looping("", "", "x++"))]).exits(2);
    assert!(
        unset.stderr.contains("`x` has no value yet in the action of e_step"),
        "{}",
        unset.stderr
    );
}
