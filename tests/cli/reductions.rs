//! `--equivalence`, `--stubborn` and `compare`.

use serde_json::{Value, json};

use crate::support::{Folder, occurra, result};

const DATABASE: &str = "datasets/database.cpnl";
const CLASSES: &str = "datasets/database-classes.cpnl";
const TICKETS: &str = "datasets/tickets.cpnl";

/// `spin` can run for ever, and so hide `go`.
const SPINNER: &str = "place a = 1; place b; place start = 1; place done, spare;
transition spin { in a; out b; }
transition back { in b; out a; }
transition go { in start; out done; }
transition never { in spare; }";

const TIMED: &str = "colset N = int timed; var n : N;
place Fast, Slow : N = 0;
transition fast { in Fast: n; out Fast: (n + 1) @+ 2; }
transition slow { in Slow: n; out Slow: (n + 1) @+ 3; }";

fn counts(result: &Value) -> Vec<&str> {
    let criteria = result["criteria"].as_object().unwrap().values();
    criteria.map(|each| each.get("count").unwrap_or(&each["kind"]).as_str().unwrap()).collect()
}

#[test]
fn the_data_base_classes_give_the_papers_table() {
    let folder = Folder::new();
    let text = std::fs::read_to_string(CLASSES).unwrap();
    let windows = folder.write("windows", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let pairwise = folder.write(
        "pairwise",
        text.replace(
            "(size Sent, size Received, size Acknowledged)",
            "[Sent, Received, Acknowledged] with (fn (a, b) => map size a = map size b)",
        ),
    );
    for classes in [CLASSES, &windows, &pairwise] {
        let found = result(&["count", DATABASE, "--equivalence", classes]);
        assert_eq!(counts(&found), ["7", "4", "6", "10", "9", "11", "27", "infinite"]);
        assert_eq!(found["reductions"], json!(["equivalence"]));
    }
    let pnml =
        folder.write("pnml", "equivalence markings by map size [Sent, Received, Acknowledged];");
    assert_eq!(
        result(&["explore", "datasets/database.pnml", "--equivalence", &pnml])["markings"],
        "7"
    );
}

#[test]
fn an_equivalence_makes_a_net_finite_with_or_without_time() {
    let found = result(&["count", TICKETS, "--equivalence", "datasets/tickets-classes.cpnl"]);
    assert_eq!(counts(&found)[..3], ["6", "2", "6"]);
    let folder = Folder::new();
    let classes = folder.write("classes", "equivalence markings by ();");
    let found = result(&["explore", &folder.write("net", TIMED), "--equivalence", &classes]);
    assert_eq!(found["markings"], "7");
    assert_eq!(found["live"], true);
    assert!(found.get("max_tokens_in_place").is_none() && found["notes"].is_array());
}

#[test]
fn representatives_do_not_depend_on_threads() {
    let graph = ["graph", DATABASE, "--set", "n=7", "--equivalence", CLASSES, "--threads"];
    let on = |threads| occurra(graph.into_iter().chain([threads])).exits(0).stdout;
    assert_eq!(on("1"), on("8"));
}

#[test]
fn an_inconsistent_equivalence_shows_two_markings_and_a_binding() {
    let folder = Folder::new();
    let net = "colset N = int; var n : N; place P : N = 0;
        transition up [n < 40] { in P: n; out P: n + 1; }";
    let classes = folder.write("classes", "equivalence markings by ms_to_col P mod 2;");
    let run = occurra(["count", &folder.write("net", net), "--equivalence", &classes]).exits(1);
    for part in ["P: 1`0", "P: 1`40", "up {n = 0}", "up is not enabled"] {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
}

#[test]
fn a_violation_far_from_the_start_is_found_by_the_search() {
    let folder = Folder::new();
    let net = "colset N = int; var n : N; place P : N = 0;
        transition up [n < 6000] { in P: n; out P: n + 1; }";
    let classes = folder.write("classes", "equivalence markings by Int.min (ms_to_col P, 5999);");
    let run = occurra(["count", &folder.write("net", net), "--equivalence", &classes]).exits(1);
    assert!(run.stderr.contains("P: 1`6000"), "{}", run.stderr);
}

#[test]
fn a_bad_equivalence_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (text, code, cause) in [
        ("", 2, "defines no equivalence"),
        ("equivalence markings by size Snet;", 2, "Snet"),
        ("equivalence markings by s;", 2, "`s` has no value in a marking"),
        ("equivalence SM by r;", 2, "`r` has no value in a binding of `SM`"),
        ("equivalence Sm by s;", 2, "no transition `Sm`"),
        ("equivalence SM by s; equivalence SM by ();", 2, "has an equivalence already"),
        ("equivalence markings by Mes;", 2, "cannot compare"),
        ("equivalence SM by DBM.ran ();", 2, "an equivalence cannot use"),
        ("equivalence markings by 1 div size Sent;", 2, "in the marking"),
        ("equivalence markings by size Sent with (op <=);", 1, "not symmetric"),
    ] {
        let classes = folder.write("classes", text);
        let run = occurra(["count", DATABASE, "--equivalence", &classes]).exits(code);
        assert!(run.stderr.contains(cause), "{text}: {}", run.stderr);
    }
    occurra(["count", DATABASE, "--equivalence", CLASSES, "--symmetry"]).exits(2);
}

#[test]
fn stubborn_sets_report_only_what_they_keep() {
    let folder = Folder::new();
    let net = folder.write("net", SPINNER);
    let kept = result(&["explore", &net, "--stubborn"]);
    assert_eq!(
        (&kept["dead_markings"], &kept["dead_transitions"]),
        (&json!("0"), &json!(["never"]))
    );
    for key in ["sccs", "home_markings", "max_tokens_in_place", "live_transitions", "live"] {
        assert!(kept.get(key).is_none(), "{key}");
    }
    let fewer = result(&["explore", &net, "--stubborn=deadlocks"]);
    assert!(fewer["markings"] == "2" && fewer.get("dead_transitions").is_none());
    occurra(["explore", &net, "--stubborn=deadlocks", "--fail-on", "dead-transition"]).exits(3);
    let timed = occurra(["explore", &folder.write("timed", TIMED), "--stubborn"]).exits(2);
    assert!(timed.stderr.contains("timed net"));
}

#[test]
fn compare_has_a_row_for_each_reduction_and_goes_on_after_a_limit() {
    let compare = ["compare", DATABASE, "--equivalence", CLASSES];
    let folder = Folder::new();
    let page = folder.path("page.html");
    let all = result(&[&compare[..], &["--html", &page]].concat());
    assert!(std::fs::read_to_string(page).unwrap().contains("symmetry+stubborn"));
    let rows = all["rows"].as_array().unwrap();
    let markings: Vec<_> = rows.iter().map(|row| row["markings"].as_str().unwrap()).collect();
    assert_eq!(markings, ["28", "16", "7", "6", "7", "28"]);
    assert_eq!(rows[3]["reductions"], json!(["symmetry", "stubborn"]));

    let limited = ["--max-markings", "20", "--criterion", "all-bindings", "--csv", "missing"];
    let csv = occurra(compare.into_iter().chain(limited)).exits(2).stdout;
    let lines: Vec<_> = csv.lines().collect();
    assert!(
        lines[0].starts_with("model,reduction,status,markings,arcs,all-bindings,seconds,peak_mib,")
    );
    assert!(lines[1].contains("none,incomplete: max-markings,at least 20"), "{csv}");
    assert!(lines[2].contains("stubborn,complete,16,18,18"), "{csv}");
    assert!(lines[7].starts_with("missing,,error"), "{csv}");
    occurra(compare.into_iter().chain(["--max-markings", "20"])).exits(3);
}

#[test]
fn stubborn_sets_do_not_tell_what_short_tests_cover() {
    let folder = Folder::new();
    let net = "place A, B = 1; transition a { in A; } transition b { in B; }";
    let (model, suite) = (folder.write("net.cpnl", net), folder.write("suite.jsonl", ""));
    let short = ["--criterion", "all-transitions", "--max-length", "1"];
    for command in [&["count"][..], &["generate"], &["requirements"], &["cover", &suite]] {
        let arguments = [&[command[0], &model], &command[1..], &short, &["--stubborn"]].concat();
        assert!(occurra(arguments).exits(2).stderr.contains("do not apply under --max-length"));
    }
    let rows = &result(&[&["compare", &model], &short[..]].concat())["rows"];
    assert_eq!(rows[0]["criteria"]["all-transitions"]["count"], "2");
    assert!(rows[1]["not_applicable"].is_string());
    occurra(["mutate", &model, "--max-length", "1"]).exits(0);
}

#[test]
fn a_comparison_has_the_rows_that_are_asked_for_with_ratios_and_bounds() {
    let rows = "--rows=symmetry,none,stubborn-deadlocks";
    let table =
        occurra(["compare", "datasets/database.cpnl", rows, "--repeat=2", "--csv"]).exits(0).stdout;
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
    let column = |name| {
        let at = rows[0].iter().position(|it| *it == name).unwrap();
        Vec::from_iter(rows[1..].iter().map(|row| row[at]))
    };
    assert_eq!(column("reduction"), ["symmetry", "none", "stubborn-deadlocks"]);
    assert_eq!(column("group_order"), ["6", "", ""]);
    assert_eq!(column("markings_ratio")[..2], ["4.00", "1.00"]);
    assert_eq!(column("loop_free_paths_upper_log10")[1], format!("{:.6}", 58_f64.log10()));
    assert!(column("peak_mib").iter().all(|it| it.parse::<f64>().unwrap() < 20.0), "{table}");
}

#[test]
fn jobs_print_what_one_process_does() {
    let models = [
        "datasets/database.cpnl",
        "missing.pnml",
        "datasets/sqlite.cpnl",
        "datasets/database.pnml",
    ];
    for format in ["--csv", "--json"] {
        let [one, three] = ["--jobs=1", "--jobs=3"]
            .map(|jobs| occurra([&["explore", format, jobs], &models[..]].concat()).exits(2));
        assert_eq!((one.stdout, one.stderr), (three.stdout, three.stderr));
    }
}
