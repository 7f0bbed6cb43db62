//! What release 0.1.0 wrote still opens whole, and its results are still given.

use serde_json::Value;

use crate::support::program;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1");

/// Objects may have gained keys at any depth, and a comparison rows at its end. All but measured
/// time and memory must be equal.
#[track_caller]
fn assert_kept(old: &Value, new: &Value, path: &str) {
    let is_measured = path.ends_with(".seconds") || path.ends_with(".peak_bytes");
    match (old, new) {
        (Value::Object(old), Value::Object(_)) => {
            for (key, value) in old {
                assert_kept(value, &new[key], &format!("{path}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new))
            if old.len() == new.len() || (old.len() < new.len() && path.ends_with(".rows")) =>
        {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_kept(old, new, &format!("{path}[{index}]"));
            }
        }
        (Value::String(_), Value::String(_)) if is_measured => {}
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn every_stored_result_is_given_again_from_the_stored_files() {
    let runs = std::fs::read_to_string(format!("{FOLDER}/results.jsonl")).unwrap();
    assert_eq!(runs.lines().count(), 21);
    for line in runs.lines() {
        let run: Value = serde_json::from_str(line).unwrap();
        let arguments: Vec<String> = serde_json::from_value(run["arguments"].clone()).unwrap();
        if cfg!(not(unix)) && arguments[0] == "run" {
            continue;
        }
        let command = arguments.join(" ");
        let output = program().current_dir(FOLDER).args(&arguments).output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert_eq!(run["exit"], output.status.code().unwrap(), "{command}: {messages}");
        let results = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        assert_kept(&run["results"], &results.map(Result::unwrap).collect(), &command);
    }
}
