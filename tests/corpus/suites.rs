//! Suites on the editors' files, the contest's nets and the CPN Tools models.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::{Folder, result};
use crate::{rows, shared};

const ELEMENTS: [&str; 4] = ["all-markings", "all-transitions", "all-bindings", "all-arcs"];

/// What `generate` says of a suite, after `cover` has found it adequate.
fn adequate(model: &str, criterion: &str, options: &[&str]) -> Value {
    let folder = Folder::new();
    let suite = folder.path("suite.jsonl");
    let size =
        result(&[&["generate", model, "--criterion", criterion, "-o", &suite], options].concat());
    result(
        &[&["cover", model, &suite, "--criterion", criterion, "--fail-under", "100"], options]
            .concat(),
    );
    size
}

#[test]
fn the_small_nets_get_the_suites_that_their_notes_describe() {
    let size = |name: &str, criterion| {
        adequate(&shared(&format!("editors/small-{name}.pnml")), criterion, &[])
    };
    let figures = |size: Value| json!([size["tests"], size["steps"], size["infeasible"]]);
    assert_eq!(figures(size("two-traps", "all-transitions")), json!(["2", "4", []]));
    assert_eq!(figures(size("not-eulerian", "all-arcs")), json!(["1", "3", []]));
    assert_eq!(figures(size("dead-transition", "all-transitions")), json!(["1", "1", ["dead"]]));
}

#[test]
fn the_log_from_prom_replays_through_silent_transitions() {
    let [net, log] =
        ["pnml", "xes"].map(|kind| shared(&format!("editors/prom-running-example.{kind}")));
    let cover = result(&["cover", &net, &log]);
    assert_eq!(json!([cover["tests"], cover["misfits"]]), json!(["6", []]));
    assert_eq!(cover["criteria"]["all-transitions"]["percent"], 100.0);
}

/// The small nets of the contest whose numbers of arcs are in this range.
fn contest_suites_are_adequate(arcs: std::ops::Range<u64>, options: &[&str]) {
    let mut nets = rows("mcc/expected.tsv");
    nets.retain(|net| net["tier"] == "small" && arcs.contains(&net["edges"].parse().unwrap()));
    assert!(!nets.is_empty());
    nets.par_iter().for_each(|net| {
        let model = shared(&format!("mcc/{}.pnml.gz", net["instance"]));
        ELEMENTS.iter().for_each(|criterion| drop(adequate(&model, criterion, options)));
    });
}

#[test]
fn suites_for_the_smaller_contest_nets_are_adequate() {
    contest_suites_are_adequate(0..20_000, &[]);
}

#[test]
fn suites_for_the_smallest_contest_nets_are_adequate_under_reductions() {
    contest_suites_are_adequate(0..5000, &["--symmetry"]);
    contest_suites_are_adequate(0..5000, &["--stubborn"]);
}

#[test]
#[ignore = "takes about a minute"]
fn suites_for_the_other_small_contest_nets_are_adequate() {
    contest_suites_are_adequate(20_000..u64::MAX, &[]);
}

#[test]
fn suites_for_cpn_tools_models_are_adequate() {
    for name in [
        "sample-database-n3",
        "book-2-1-deterministic",
        "book-10-1-timed",
        "eip-delayer",
        "sample-dining-philosophers",
    ] {
        let model = shared(&format!("cpntools/{name}.cpn.gz"));
        ELEMENTS.iter().for_each(|criterion| drop(adequate(&model, criterion, &[])));
    }
}
