//! The files that commands read and write.

use std::fs;
use std::io::Read;

use crate::support::{Folder, occurra, program, result};

const DATABASE: &str = "datasets/database.cpnl";

#[test]
fn no_output_replaces_an_input() {
    let (folder, text) = (Folder::new(), "place a = 1; transition t { in a; }");
    let (file, link) = (folder.write("file.dot", text), folder.path("link.dot"));
    fs::hard_link(&file, &link).unwrap();
    for arguments in [
        &["unfold", &file, "-o"][..],
        &["unfold", DATABASE, "--with", &file, "-o"],
        &["derive", DATABASE, &file, "-o"],
        &["graph", DATABASE, "--equivalence", &file, "-o"],
        &["convert", &file, "-o"],
        &["convert", "-", "-o"],
        &["count", DATABASE, &file, "--html"],
        &["mutate", DATABASE, &file, "--html"],
        &["generate", &file, "--criterion", "all-arcs", "--extend", &file, "-o"],
        &["run", DATABASE, &file, "--adapter", "p=true", "--junit"],
        &["run", DATABASE, DATABASE, "--adapter", &format!("p=sh '{file}'"), "--junit"],
    ] {
        let stdin = fs::File::open(&file).unwrap();
        let run = program().args(arguments).arg(&link).stdin(stdin).output().unwrap();
        assert_eq!(run.status.code(), Some(2), "{arguments:?}");
        assert!(String::from_utf8_lossy(&run.stderr).contains("overwritten"), "{arguments:?}");
    }
    assert_eq!(fs::read_to_string(&link).unwrap(), text);
}

#[test]
fn mistakes_in_the_arguments_are_named_before_any_work() {
    let folder = Folder::new();
    let (nowhere, here) = (folder.path("missing/page.html"), folder.path(""));
    for (arguments, message) in [
        (&["mutate", DATABASE, "--html", &nowhere][..], "there is no folder"),
        (&["count", DATABASE, "--html", &here], "is a directory"),
        (&["cover", "-", "-"], "`-` is given twice"),
        (&["generate", DATABASE, "--criterion", "all-arcs", "--sample", "0"], "1 or more"),
    ] {
        let run = occurra(arguments).exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains(message), "{run:?}");
    }
}

#[test]
fn an_error_in_an_option_names_its_model() {
    let run = occurra(["count", DATABASE, "datasets/tickets.cpnl", "--set", "n=2"]).exits(2);
    assert!(run.stderr.contains("for the model datasets/tickets.cpnl"), "{run:?}");
}

#[test]
fn a_name_in_gz_is_compressed_and_its_inner_extension_gives_the_format() {
    let folder = Folder::new();
    let generate = ["generate", DATABASE, "--criterion", "all-arcs"];
    for (command, name, start) in [
        (&generate[..], "suite.xes.gz", "<?xml"),
        (&generate, "suite.jsonl.GZ", "{"),
        (&["graph", DATABASE], "graph.aut.gz", "des"),
        (&["convert", DATABASE], "net.svg.gz", "<"),
    ] {
        let (path, mut text) = (folder.path(name), String::new());
        occurra([command, &["-o", &path]].concat()).exits(0);
        let file = fs::File::open(&path).unwrap();
        flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap();
        assert!(text.starts_with(start), "{name}");
    }
    assert_eq!(result(&["cover", DATABASE, &folder.path("suite.xes.gz")])["steps"], "57");
}

#[test]
fn no_output_replaces_a_file_that_the_model_uses() {
    let folder = Folder::new();
    let used = folder.write("used.sml", "val n = 2;");
    let model = folder.write("net.cpnl", r#"use "used.sml"; place A = n; transition t { in A; }"#);
    let plain = folder.write("plain.cpnl", "place A = 1; transition t { in A; }");
    let classes =
        folder.write("classes.cpnl", r#"use "used.sml"; equivalence markings by size A * n;"#);
    for arguments in [
        &["generate", &model, "--criterion", "all-arcs", "-o"][..],
        &["generate", &plain, "--equivalence", &classes, "--criterion", "all-arcs", "-o"],
        &["count", &plain, &model, "--html"],
        &["compare", &plain, &model, "--html"],
    ] {
        let run = occurra(arguments.iter().chain([&&*used])).exits(2);
        assert!(run.stderr.contains("would be overwritten"), "{}", run.stderr);
        assert_eq!(fs::read_to_string(&used).unwrap(), "val n = 2;");
    }
}

#[test]
fn a_graph_that_is_stopped_is_still_one_json_object() {
    let run = occurra(["graph", DATABASE, "--max-markings", "3", "--json"]).exits(3);
    assert_eq!(run.json()["stopped_by"], "max-markings");
}

#[test]
fn an_accent_that_is_a_character_of_its_own_is_named() {
    let folder = Folder::new();
    let composed = folder.write("composed.cpnl", "place A = 1; transition pr\u{fc}fen { in A; }");
    let apart = folder.write("apart.cpnl", "place A = 1; transition pru\u{308}fen { in A; }");
    let suite = folder.write("suite.jsonl", r#"{"steps": [{"transition": "pru\u0308fen"}]}"#);
    for arguments in [&["check", &apart][..], &["cover", &composed, &suite]] {
        let run = occurra(arguments);
        assert!(run.stderr.contains("NFC"), "{}", run.stderr);
    }
}
