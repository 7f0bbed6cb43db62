//! What a call gives is what its command prints.

use std::io::sink;
use std::ops::ControlFlow;
use std::process::Command;

use occurra::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{DATABASE, SUITE, database};

fn printed(arguments: &str) -> String {
    let mut program = Command::new(env!("CARGO_BIN_EXE_occurra"));
    String::from_utf8(program.args(arguments.split(' ')).output().unwrap().stdout).unwrap()
}

/// Asserts that the command prints `result` as JSON, less `model` and what a comparison measures.
#[track_caller]
fn assert_prints(arguments: &str, result: Result<impl Serialize, Error>) {
    let mut objects = [serde_json::from_str(&printed(arguments)).unwrap(), json!(result.unwrap())];
    assert!(objects[0].as_object_mut().unwrap().shift_remove("model").is_some());
    for rows in objects.iter_mut().filter_map(|object: &mut Value| object.get_mut("rows")) {
        for row in rows.as_array_mut().unwrap() {
            row.as_object_mut()
                .unwrap()
                .retain(|key, _| !key.ends_with("seconds") && key != "peak_bytes");
        }
    }
    assert_eq!(objects[0].to_string(), objects[1].to_string(), "{arguments}");
}

#[test]
fn the_questions_about_a_graph() {
    let (model, options, paths) = (database(), Options::default(), PathOptions::default());
    let on = |command: &str| format!("{command} {DATABASE} --json");
    assert_prints(&on("check"), model.check(&options));
    assert_prints(&on("explore"), model.explore(&options));
    assert_prints(&on("count"), model.count(Criterion::ALL, &paths, &options));
    assert_prints(&on("compare"), model.compare(Criterion::ALL, &paths, &options));
    let properties = Properties::default().with(PropertyKind::Bound, "size(Sent)");
    assert_prints(&on("verify --bound size(Sent)"), model.verify(&properties, &options));
    assert_prints(&on("graph"), model.graph(&options));
    assert_prints(&on("unfold"), model.unfold(&UnfoldOptions::default(), &options));
    assert_prints("count missing.pnml --json", Ok(Model::load("missing.pnml").unwrap_err()));

    let report = model.explore(&options).unwrap();
    assert_eq!(printed(&format!("explore {DATABASE}")), report.to_string());
    let mut text = Vec::new();
    model.convert(NetFormat::Cpnl, &options, &mut text).unwrap();
    assert_eq!(printed(&format!("convert {DATABASE}")).as_bytes(), text);
}

#[test]
fn the_commands_on_suites() {
    let (model, options, paths) = (database(), Options::default(), PathOptions::default());
    let folder = tempfile::tempdir().unwrap();
    let written = |command: &str| {
        format!("{command} {DATABASE} --json -o {}", folder.path().join("suite.jsonl").display())
    };
    let generated = model.generate(Criterion::Arcs, &GenerateOptions::default(), &options, sink());
    assert_prints(&written("generate --criterion all-arcs"), generated);
    let reached = model.reach("size(Sent)=1", &ReachOptions::default(), &options, sink());
    assert_prints(&written("generate --reach size(Sent)=1"), reached);
    assert_prints(&written("simulate"), model.simulate(&Default::default(), &options, sink()));

    let on = |command: &str| format!("{command} {DATABASE} {SUITE} --json");
    assert_prints(&on("cover"), model.cover(SUITE, Criterion::ALL, &paths, &options));
    let mut how = MutateOptions::default();
    how.suite = Some(SUITE.into());
    how.mutants = 5;
    assert_prints(&on("mutate --mutants 5"), model.mutate(&how, &options));
    let adapter = ["sh", "-c", r#"while read line; do echo '{"ok":true}'; done"#];
    let script = folder.path().join("adapter.sh");
    std::fs::write(&script, adapter[2]).unwrap();
    let report = model.run(SUITE, &adapter, &RunOptions::default(), &options);
    assert_prints(&format!("{} -- sh {}", on("run"), script.display()), report);

    let mut which = ListOptions::default();
    which.ways = true;
    let mut lines = String::new();
    let listed = model.requirements(Criterion::Bindings, &which, &options, |each| {
        lines += &format!("{}\n", json!(each));
        ControlFlow::Continue(())
    });
    assert!(listed.is_ok() && lines.lines().count() == 18);
    assert_eq!(printed(&format!("requirements {DATABASE} --criterion all-bindings --json")), lines);

    let relay = Model::load("datasets/relay.cpnl").unwrap();
    assert_prints("derive datasets/relay.cpnl --json", relay.derive(&Default::default(), &options));
}
