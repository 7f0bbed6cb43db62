//! The small inputs of `faults/`, each of which stands for a kind of fault.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::process::Command;

use serde_json::Value;

use crate::measured::{Measured, measured};
use crate::support::Folder;
use crate::{rows, shared};

/// Succeeds if a regular expression, in Python's dialect, is found in a file.
const SEARCH: &str = "import re, sys
sys.exit(not re.search(sys.argv[1], open(sys.argv[2], encoding='utf-8').read()))";

/// Whether `found` has all that `wanted` has. Objects may have further keys, at any depth.
fn contains(found: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(keys) => {
            keys.iter().all(|(key, value)| found.get(key).is_some_and(|at| contains(at, value)))
        }
        _ => found == wanted,
    }
}

fn files_in(folder: &str) -> BTreeSet<OsString> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
}

/// The columns that the row's command does not meet, with what it printed.
fn failure(row: &HashMap<String, String>) -> Option<String> {
    let (folder, scratch) = (shared("faults"), Folder::new());
    let words = row["command"].split(' ').map(|word| word.replace("{tmp}", &scratch.path(".")));
    let words: Vec<_> = words.collect();
    let files_before = files_in(&folder);
    let Measured { run, peak_mib, .. } =
        measured(&folder, &words.iter().map(String::as_str).collect::<Vec<_>>());

    let has_exit = |codes: &str| codes.split('|').any(|code| code.parse().ok() == run.code);
    let has_json = |wanted: &str| {
        let last = run.stdout.lines().last().and_then(|line| serde_json::from_str(line).ok());
        last.is_some_and(|last| contains(&last, &serde_json::from_str(wanted).unwrap()))
    };
    let says = |pattern: &str| {
        let said = scratch.write("said", format!("{}{}", run.stdout, run.stderr));
        Command::new("python3").args(["-c", SEARCH, pattern, &said]).status().unwrap().success()
    };
    let fits = |most: &str| peak_mib <= most.parse().unwrap();
    let columns: [(&str, &dyn Fn(&str) -> bool); 4] =
        [("exit", &has_exit), ("json", &has_json), ("says", &says), ("max_mib", &fits)];
    let unmet = columns.iter().filter(|(name, is_met)| row[*name] != "-" && !is_met(&row[*name]));
    let mut unmet: Vec<_> = unmet.map(|(name, _)| format!("{name} {}", row[*name])).collect();
    if files_in(&folder) != files_before {
        unmet.push("no new file".to_owned());
    }
    (!unmet.is_empty()).then(|| {
        format!("{}\n  wanted {unmet:?}\n  got {peak_mib:.0} MiB, {run:?}", row["command"])
    })
}

#[test]
fn every_case_gives_its_right_result() {
    let cases = rows("faults/cases.tsv");
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
