//! The rules of `docs/architecture.md` that the compiler does not enforce by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

// Compiled here, outside the crate, the command line can see only what the library exports.
#[path = "../src/cli/mod.rs"]
pub mod cli;

const ARCHITECTURE: &str = include_str!("../docs/architecture.md");

/// The roots of crates, which are above every layer.
const ROOTS: [&str; 3] = ["lib", "main", "fuzzing"];

struct SourceFile {
    /// Below `src`.
    path: PathBuf,
    /// Without comments and without its module of tests.
    code: String,
}

impl SourceFile {
    /// The module at the top of the crate that it belongs to.
    fn module(&self) -> &str {
        self.path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs")
    }

    /// The word after each `prefix`.
    fn words_after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let is_end = |c: char| !c.is_alphanumeric() && c != '_';
        self.code.split(prefix).skip(1).filter_map(move |rest| rest.split(is_end).next())
    }
}

/// Every file of the product. Tests may use any layer, so their files are left out.
fn sources() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut paths = vec![root.clone()];
    let mut files = Vec::new();
    while let Some(path) = paths.pop() {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        if ["tests", "testing"].contains(&stem) {
            continue;
        } else if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = product.lines().filter(|line| !line.trim_start().starts_with("//"));
            let code = code.collect::<Vec<_>>().join("\n");
            files.push(SourceFile { path: path.strip_prefix(&root).unwrap().into(), code });
        }
    }
    files
}

/// The row of each module in the architecture's first table.
fn layers() -> BTreeMap<&'static str, usize> {
    let table = ARCHITECTURE.lines().skip_while(|line| !line.starts_with("| module |"));
    let rows = table.take_while(|line| line.starts_with('|')).enumerate();
    let modules = rows.flat_map(|(row, line)| {
        let names = line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        names.map(move |name| (name, row))
    });
    modules.collect()
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture() {
    let layers = layers();
    let mut faults = BTreeSet::new();
    for file in sources().iter().filter(|file| !ROOTS.contains(&file.module())) {
        let path = file.path.display();
        let Some(own) = layers.get(file.module()) else {
            faults.insert(format!("the architecture lacks the module `{}`", file.module()));
            continue;
        };
        // What is no module here, such as `crate::Model` or `crate::{`, may come from any layer.
        let from_below = |used: &&str| layers.get(used).is_none_or(|row| row > own);
        let used = file.words_after("crate::").filter(from_below);
        faults.extend(used.map(|used| format!("{path} uses `crate::{used}`")));
        let depth = file.path.iter().count() - usize::from(file.path.ends_with("mod.rs"));
        let to_the_root = format!("use {}", "super::".repeat(depth));
        if file.code.lines().any(|line| line.starts_with(&to_the_root)) {
            faults.insert(format!("{path} reaches the root of the crate by `super`"));
        }
    }
    assert!(layers.len() > 20 && faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_command_line_knows_flags() {
    let names_a_flag = |line: &&str| {
        let text = line.split_once('"').map_or("", |(_, text)| text);
        let after_dashes = text.match_indices("--").map(|(at, _)| &text[at + 2..]);
        after_dashes.into_iter().any(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
    };
    let files = sources();
    let library = files.iter().filter(|file| file.module() != "cli");
    let faults: Vec<_> = library.flat_map(|file| file.code.lines().filter(names_a_flag)).collect();
    assert!(faults.is_empty(), "name each option by a `Setting`: {faults:#?}");
}

#[test]
fn every_key_of_a_result_is_in_the_manual_and_the_schema() {
    let manual = include_str!("../docs/results.md");
    let schema = include_str!("../docs/schemas/result.schema.json");
    let files = sources();
    let reports = files.iter().filter(|file| file.module() == "report");
    let calls = [".value(\"", "figure(\""];
    let keys: BTreeSet<_> =
        reports.flat_map(|file| calls.map(|it| file.words_after(it))).flatten().collect();
    let is_documented = |key: &&&str| {
        manual.contains(&format!("`{key}`")) && schema.contains(&format!("\"{key}\":"))
    };
    let missing: Vec<_> = keys.iter().filter(|key| !is_documented(key)).collect();
    assert!(keys.len() > 100 && missing.is_empty(), "of {} keys: {missing:?}", keys.len());
}
