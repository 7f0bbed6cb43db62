//! What is written for other tools means the same to them, or comes with a warning.

use crate::support::{Folder, occurra, result};

const DATABASE: &str = "datasets/database.cpnl";

/// The text after each `opening`, up to the next double quote.
fn values<'a>(text: &'a str, opening: &str) -> Vec<&'a str> {
    text.split(opening).skip(1).map(|rest| rest.split_once('"').unwrap().0).collect()
}

#[test]
fn pnml_warns_of_each_thing_that_the_standard_cannot_say() {
    let folder = Folder::new();
    let timed = "colset T = unit timed; place A : T = (); transition t @+ 1 { in A; }";
    for (net, expected) in [
        ("place A = 1; transition t priority 1 { in A; } transition u { in A; }", "no priorities"),
        ("place A = 1; transition t { inhibitor A; }", "no inhibitor arcs"),
        ("place A = 1; transition t { reset A; }", "no reset arcs"),
        (
            "place A = 1 capacity 2; transition t { out A; } transition u { reset A; }",
            "capacity of A",
        ),
        (timed, "no time"),
        ("input A at u; output B at u; transition t { in A; out B; }", "no ports"),
        ("place A = 1 capacity 3; transition t { out A; inhibitor A: 2; }", ""),
    ] {
        let model = folder.write("net", net);
        let run = occurra(["convert", &model, "--time", "ignore", "-o", &folder.path("a.pnml")]);
        let messages = run.exits(0).stderr;
        assert!(messages.contains(expected), "{net}: {messages}");
        assert_eq!(messages.is_empty(), expected.is_empty(), "{net}: {messages}");
    }
}

#[test]
fn the_events_of_a_log_are_stamped_in_their_order() {
    let folder = Folder::new();
    let ticks = |delay| {
        format!(
            "colset T = unit timed; place P : T = (); transition t @+ {delay} {{ in P; out P; }}"
        )
    };
    let untimed = "place P = 1; transition t { in P; out P; }".to_owned();
    for (net, expected) in [
        (untimed, ["00:00.000", "00:01.000", "00:02.000"]),
        (ticks(90), ["00:00.000", "01:30.000", "03:00.000"]),
        (ticks(0), ["00:00.000", "00:00.001", "00:00.002"]),
    ] {
        let model = folder.write("net", net);
        let log = occurra(["simulate", &model, "--tests", "2", "--steps", "3", "--format", "xes"]);
        let expected = expected.map(|time| format!("2000-01-01T00:{time}Z"));
        let log = log.exits(0).stdout;
        assert_eq!(
            values(&log, r#"<date key="time:timestamp" value=""#),
            [&expected[..]; 2].concat()
        );
    }
}

#[test]
fn only_a_silent_step_is_the_internal_action() {
    let folder = Folder::new();
    let net = "place A = 1; transition skip silent { in A; } transition i { in A; }
        transition tau { in A; }";
    occurra(["graph", &folder.write("net", net), "-o", &folder.path("graph.aut")]).exits(0);
    let graph = std::fs::read_to_string(folder.path("graph.aut")).unwrap();
    assert_eq!(values(&graph, "(0, \""), ["i", "i {}", "tau {}"]);
}

#[test]
fn the_picture_of_a_reduced_graph_says_so() {
    let folder = Folder::new();
    for file in ["graph.dot", "graph.svg"].map(|name| folder.path(name)) {
        let picture = |options: &[&str]| {
            occurra(["graph", DATABASE, "-o", &file].iter().chain(options)).exits(0);
            std::fs::read_to_string(&file).unwrap()
        };
        assert!(picture(&["--symmetry"]).contains("reduced by: symmetry"));
        assert!(picture(&["--stubborn"]).contains("reduced by: stubborn"));
        assert!(!picture(&[]).contains("reduced"));
    }
}

#[test]
#[cfg(unix)]
fn junit_cases_have_distinct_names() {
    let folder = Folder::new();
    let tests =
        ["a", "a", "a (2)", "a"].map(|name| format!(r#"{{"name": "{name}", "steps": []}}"#));
    let (suite, junit) = (folder.write("suite", tests.join("\n")), folder.path("junit.xml"));
    let agree = r#"while read l; do echo '{"ok":true}'; done"#;
    occurra(["run", DATABASE, &suite, "--junit", &junit, "--", "sh", "-c", agree]).exits(0);
    let report = std::fs::read_to_string(junit).unwrap();
    assert_eq!(values(&report, "<testcase name=\""), ["a", "a (3)", "a (2)", "a (4)"]);
}

/// Its markings are one word for 600 places, so they are kept as lists of the marked places.
#[test]
fn a_long_ring_has_the_oracles_and_the_mutants_of_a_short_one() {
    let step = |at: usize| {
        format!("place p{at}; transition t{at} {{ in p{at}; out p{}; }}", (at + 1) % 600)
    };
    let folder = Folder::new();
    let ring =
        folder.write("ring", (0..600).map(step).collect::<String>().replacen("p0;", "p0 = 1;", 1));
    let suite = folder.path("suite");
    occurra(["generate", &ring, "--criterion=all-arcs", "--oracles=changes", "-o", &suite])
        .exits(0);
    let text = std::fs::read_to_string(&suite).unwrap();
    assert!(text.contains(r#"{"transition":"t598","expect":{"p598":"0","p599":"1"}}"#));
    let short = ["--criterion=all-transitions", "--engine=symbolic"];
    assert_eq!(result(&[&["cover", &ring, &suite], &short[..]].concat())["steps"], "600");
    let scores = result(&["mutate", &ring, &suite, "--mutants=12"]);
    assert_eq!(scores["percent"], 100.0);
}
