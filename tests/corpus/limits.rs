//! `--memory` and `--timeout` on every large net.
//!
//! It takes about 20 minutes, and needs a quiet machine:
//! `cargo test --release --test corpus limits -- --ignored --nocapture`.
//! `NETS=Airplane,huge/Dekker` keeps the nets whose path has one of these words.

use serde_json::Value;

use crate::measured::{Measured, measured};
use crate::shared;

const LIMITS: [&str; 4] = ["--memory", "200M", "--timeout", "2"];
const MOST_MIB: f64 = 240.0;
const MOST_SECONDS: f64 = 3.0;

const COMMANDS: [&[&str]; 3] = [&["explore"], &["count"], &["explore", "--symmetry"]];

/// The paths within the corpora.
fn nets() -> Vec<String> {
    let filter = std::env::var("NETS").unwrap_or_default();
    let mut nets = Vec::new();
    for folder in ["mcc", "huge", "wide"] {
        let files = std::fs::read_dir(shared(folder)).unwrap().map(|file| file.unwrap());
        nets.extend(files.map(|file| format!("{folder}/{}", file.file_name().display())));
    }
    let is_net = |path: &str| path.contains(".pnml") || path.ends_with(".cpnl");
    nets.retain(|net| is_net(net) && filter.split(',').any(|word| net.contains(word)));
    nets.sort();
    nets
}

#[test]
#[ignore = "long, and timed"]
fn limits_hold_on_every_net() {
    let (nets, corpora) = (nets(), shared(""));
    let mut failures = Vec::new();
    for (net, command) in nets.iter().flat_map(|net| COMMANDS.map(|command| (net, command))) {
        let Measured { run, peak_mib, seconds } =
            measured(&corpora, &[command, &LIMITS, &[net, "--json"]].concat());
        let result: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        let ending = result["stopped_by"].as_str().unwrap_or("complete");
        let line = format!(
            "{peak_mib:4.0} MiB {seconds:5.2} s  {ending:8} {:>12}  {} {net}",
            result["markings"].as_str().unwrap_or("-"),
            command.join(" "),
        );
        println!("{line}");
        let code = result["complete"].as_bool().map(|is_complete| if is_complete { 0 } else { 3 });
        if code.is_none() || code != run.code || peak_mib > MOST_MIB || seconds > MOST_SECONDS {
            failures.push(format!("{line}\n  exit {:?}: {}", run.code, run.stderr));
        }
    }
    assert!(!nets.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
