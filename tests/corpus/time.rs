//! Timed and random CPN Tools models.

use serde_json::Value;

use crate::support::{Folder, Run, occurra, result};
use crate::{rows, shared};

/// The files that cannot be simulated, each with a part of the message that shows why.
const CANNOT_RUN: &[(&str, &str)] = &[
    ("andy-generated", "expected a type"),
    ("cpnide-edited", "unknown name `i`"),
    ("insulin-pump", "`TextIO.openIn` does input or output"),
    ("logistics", "there is no file `logistics-event-handler.sml`"),
    ("traffic-lights", "`openConnection` does input or output"),
];

fn model(name: &str) -> String {
    shared(&format!("cpntools/{name}.cpn.gz"))
}

fn figures(found: &Value) -> [&str; 4] {
    ["time", "markings", "arcs", "dead_markings"].map(|key| found[key].as_str().unwrap())
}

fn start(name: &str, options: &[&str]) -> Run {
    let command = ["explore", "--size-only", "--json", "--max-markings", "5000", &model(name)];
    occurra(command.iter().chain(options))
}

#[test]
fn the_delayer_has_its_published_figures() {
    let found = result(&["explore", &model("eip-delayer"), "--time", "exact"]);
    assert_eq!(figures(&found), ["exact", "11", "10", "10"]);
}

#[test]
fn the_timed_protocol_is_finite_under_relative_time() {
    let found = result(&["explore", &model("book-10-1-timed")]);
    assert_eq!(figures(&found), ["relative", "194", "246", "3"]);
    start("book-10-1-timed", &["--time", "exact"]).exits(3);
    assert_eq!(start("book-10-1-timed", &["--horizon", "500"]).exits(0).json()["horizon"], "500");
}

#[test]
fn continuous_delays_are_refused_with_a_way_out() {
    for name in ["sample-real-timed-protocol", "sample-queue-system", "cpnide-fuel-station"] {
        let message = start(name, &[]).exits(2).stderr;
        assert!(
            message.contains("`exponential`") && message.contains("--time ignore"),
            "{message}"
        );
        let ignored = start(name, &["--time", "ignore"]);
        assert_eq!(ignored.json()["time"], "ignore", "{ignored:?}");
    }
}

#[test]
fn every_model_that_can_run_is_simulated() {
    let folder = Folder::new();
    for row in rows("cpntools/expected.tsv") {
        let (name, suite) = (row["file"].trim_end_matches(".cpn.gz"), folder.path("suite.jsonl"));
        let run =
            occurra(["simulate", &model(name), "--tests", "1", "--steps", "1000", "-o", &suite]);
        match CANNOT_RUN.iter().find(|(file, _)| *file == name) {
            Some((_, cause)) => assert!(run.exits(2).stderr.contains(cause), "{name}"),
            None => drop(run.exits(0)),
        }
    }
}
