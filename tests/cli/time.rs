//! `--time` and `--horizon`.

use crate::support::{Folder, occurra, result};

const WORKSHOP: &str = "
    colset JOB = int with 1..3 timed;
    var j : JOB;
    place Waiting : JOB = 1`1 @ 0 +++ 1`2 @ 5;
    place Done : JOB;
    transition work @+ 10 { in Waiting: j; out Done: j @+ discrete (0, 2); }
    transition again { in Done: j; out Waiting: j; }";

#[test]
fn results_name_the_graph() {
    let folder = Folder::new();
    let model = folder.write("workshop.cpnl", WORKSHOP);
    assert_eq!(result(&["explore", &model])["time"], "relative");
    let ignored = result(&["explore", &model, "--time", "ignore"]);
    assert_eq!([&ignored["time"], &ignored["markings"], &ignored["arcs"]], ["ignore", "4", "8"]);
    // Each job is worked on once, with three outcomes.
    let early = result(&["explore", &model, "--horizon", "9"]);
    assert_eq!([&early["time"], &early["horizon"], &early["markings"]], ["exact", "9", "13"]);
    assert!(occurra(["explore", &model]).exits(0).stdout.contains("With --time relative"));
    assert!(result(&["explore", "datasets/database.pnml", "--time", "exact"])["time"].is_null());
}

#[test]
fn a_horizon_needs_exact_time() {
    let folder = Folder::new();
    let model = folder.write("workshop.cpnl", WORKSHOP);
    let run = occurra(["explore", &model, "--time", "relative", "--horizon", "9"]).exits(2);
    assert!(run.stderr.contains("--horizon needs a clock"));
    occurra(["explore", &model, "--horizon", "soon"]).exits(2);
}

#[test]
fn tests_with_times_and_draws_replay_at_any_thread_count() {
    let folder = Folder::new();
    let (model, suite) = (folder.write("workshop.cpnl", WORKSHOP), folder.path("suite.jsonl"));
    let [one, many] = ["1", "8"].map(|threads| {
        let generate = ["generate", &model, "--criterion", "all-arcs", "-o", &suite];
        occurra(generate.iter().chain(&["--threads", threads])).exits(0);
        std::fs::read_to_string(&suite).unwrap()
    });
    assert!(one == many && one.contains("\"draws\"") && one.contains("\"time\""));
    occurra(["cover", &model, &suite, "--criterion", "all-arcs", "--fail-under", "100"]).exits(0);
}

#[test]
fn a_transition_that_time_hides_is_neither_infeasible_nor_dead() {
    let folder = Folder::new();
    let waiting = "colset U = unit timed; place A : U = 1`()@5; place K = 1; place B;";
    let nets = [
        "transition early priority P_HIGH { in A; in K; } transition hidden { in K; }",
        "transition clear { in K; reset A; out B; } transition hidden { in A; in B; }",
        "transition hidden [IntInf.toInt (time ()) > 3] { in A; }",
    ];
    let ignored = nets.map(|net| (format!("{waiting} {net}"), ["--time", "ignore"]));
    let cut = (format!("{waiting} transition hidden {{ in A; }}"), ["--horizon", "3"]);
    for (net, [option, value]) in ignored.into_iter().chain([cut]) {
        let (model, suite) = (folder.write("net.cpnl", &net), folder.path("suite.jsonl"));
        let dead = &result(&["explore", &model])["dead_transitions"];
        assert!(!dead.as_array().unwrap().contains(&"hidden".into()), "{net}");
        let survey = result(&["explore", &model, option, value]);
        assert!(survey["dead_transitions"].is_null() && survey["live"].is_null(), "{net}");
        occurra(["explore", &model, option, value, "--fail-on", "dead-transition"]).exits(3);
        let generate = ["generate", &model, "--criterion", "all-transitions", "-o", &suite];
        for command in [&["count", &model][..], &generate, &["cover", &model, &suite]] {
            let text = occurra(command.iter().chain(&[option, value])).exits(0).stdout;
            assert!(text.contains("they may occur") && !text.contains("nfeasible"), "{text}");
        }
    }
    let never = format!("{waiting} transition a {{ in A; }} transition b {{ in B; }}");
    let model = folder.write("net.cpnl", &never);
    for [option, value] in [["--time", "ignore"], ["--horizon", "5"]] {
        let found = result(&["count", &model, option, value]);
        assert_eq!(found["criteria"]["all-transitions"]["infeasible"][0], "b");
    }
}

#[test]
fn markings_that_differ_only_in_their_clocks_show_them() {
    let folder = Folder::new();
    let net = "colset U = unit timed; place A : U = 1`(); place W : U; place D;
        transition fast { in A; out W: () @+ 1; } transition slow { in A; out W: () @+ 2; }
        transition finish { in W; out D; }";
    let (model, picture) = (folder.write("net.cpnl", net), folder.path("graph.svg"));
    let nodes = &result(&["graph", &model, "--time", "exact"])["nodes"];
    assert_eq!([&nodes[3]["clock"], &nodes[4]["clock"]], ["1", "2"]);
    let survey = result(&["explore", &model, "--time", "exact"]);
    assert_eq!(survey["first_dead_markings"][1]["clock"], "2");
    assert!(occurra(["graph", &model, "--time", "exact"]).exits(0).stdout.contains("4 at time 2"));
    occurra(["graph", &model, "--time", "exact", "-o", &picture]).exits(0);
    assert!(std::fs::read_to_string(picture).unwrap().contains("4 at time 2"));
}

#[test]
fn a_horizon_is_no_deadlock() {
    let folder = Folder::new();
    let clock = "colset T = unit timed; place A : T = 1; transition tick @+ 2 { in A; out A; }";
    let stop = format!("{clock} transition stop {{ in A; }}");
    for (net, code) in [(clock, 3), (&stop, 1)] {
        let model = folder.write("net.cpnl", net);
        for reduction in [&[][..], &["--symmetry"]] {
            let arguments = ["explore", &model, "--horizon", "5", "--fail-on", "deadlock"];
            occurra(arguments.iter().chain(reduction)).exits(code);
        }
    }
}

#[test]
fn a_blank_delay_is_written_so_that_it_reads_back() {
    let folder = Folder::new();
    let model = folder.write(
        "net.cpn",
        r#"<workspaceElements><generator tool="CPN Tools" format="6"/><cpnet><globbox/>
        <page id="P"><pageattr name="Top"/>
        <trans id="T"><text>t</text><time><text>@+ (* none yet *)</text></time></trans></page>
        <instances><instance id="I" page="P"/></instances></cpnet></workspaceElements>"#,
    );
    occurra(["convert", &model, "-o", &folder.path("net.cpnl")]).exits(0);
    assert_eq!(result(&["explore", &folder.path("net.cpnl")])["arcs"], "1");
}

#[test]
fn ignoring_time_under_priorities_rules_out_no_deadlock() {
    let folder = Folder::new();
    let model = folder.write(
        "net.cpnl",
        "colset U = unit timed; place A : U = 1; place B : U = 1`() @ 5;
        transition high priority P_HIGH { read A; read B; } transition low { in A; }",
    );
    occurra(["explore", &model, "--fail-on", "deadlock"]).exits(1);
    occurra(["explore", &model, "--fail-on", "deadlock", "--time", "ignore"]).exits(3);
}
