use crate::support::{Folder, occurra, result};

#[test]
fn a_sound_model_gets_one_line() {
    let folder = Folder::new();
    let model = folder.write("net.cpnl", "place A = 1; place B; transition t { in A; out B; }");
    let run = occurra(["check", &model]).exits(0);
    assert_eq!(run.stdout, format!("{model}: ok, 2 places, 1 transition, 0 warnings\n"));
    assert_eq!(run.stderr, "");
}

#[test]
fn every_error_comes_with_an_excerpt() {
    let folder = Folder::new();
    let model = folder.write("net.cpnl", "place Idle : INT = true;\ntransition t { in Idel; }");
    let run = occurra(["check", &model]).exits(2);
    for part in ["net.cpnl:1:20", "net.cpnl:2:19", "transition t { in Idel; }", "mean `Idle`?"] {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
}

#[test]
fn a_variable_that_nothing_binds_is_an_error() {
    let folder = Folder::new();
    let model = folder.write("net.cpnl", "var i : INT; place A : INT; transition t { out A: i; }");
    assert!(
        occurra(["check", &model])
            .exits(2)
            .stderr
            .contains("variable i of transition t cannot be bound")
    );
}

#[test]
fn input_and_output_are_warned_of_and_stop_only_the_run_that_meets_them() {
    let folder = Folder::new();
    let written = folder.path("written");
    let text = format!(
        "place A; transition t {{ in A; code {{ action TextIO.closeOut (TextIO.openOut {written:?}) }} }}"
    );
    let model = folder.write("net.cpnl", text);
    let warnings = result(&["check", &model])["warnings"].to_string();
    assert!(warnings.contains("does input or output"), "{warnings}");
    assert_eq!(result(&["explore", &model])["markings"], "1");
    assert!(occurra(["explore", &model, "--marking", "A=1"]).exits(2).stderr.contains("TextIO."));
    assert!(!std::fs::exists(written).unwrap());
}

#[test]
fn a_bad_model_does_not_stop_a_batch() {
    let folder = Folder::new();
    let (bad, good) =
        (folder.write("bad.cpnl", "place ;"), folder.write("good.cpnl", "place A = 1;"));
    let run = occurra(["check", "--csv", &bad, &good]).exits(2);
    let rows: Vec<_> = run.stdout.lines().skip(1).collect();
    assert_eq!(rows, [format!("{bad},error,,,"), format!("{good},ok,1,0,2")]);
}
