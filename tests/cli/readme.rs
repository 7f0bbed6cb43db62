//! Every command that the README shows is run, and must print what is shown under it.

use std::fs;

use crate::support::{Folder, program};

#[test]
fn the_commands_of_the_readme_work() {
    let folder = Folder::new();
    fs::create_dir(folder.path("datasets")).unwrap();
    for file in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets")).unwrap().map(Result::unwrap)
    {
        if file.path().is_file() {
            fs::copy(file.path(), folder.path(&format!("datasets/{}", file.file_name().display())))
                .unwrap();
        }
    }
    let blocks = include_str!("../../README.md")
        .split("```")
        .filter_map(|block| block.strip_prefix("console"));
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(examples.len() > 4);
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let arguments =
            command.strip_prefix("occurra ").or(command.strip_prefix("cargo run --release -- "));
        let run = program()
            .current_dir(folder.path(""))
            .args(arguments.unwrap().split(' '))
            .output()
            .unwrap();
        assert!(run.status.success(), "{command}: {run:?}");
        let printed = String::from_utf8(run.stdout).unwrap();
        assert!(shown.is_empty() || printed.trim() == shown.trim(), "{command}:\n{printed}");
    }
}
