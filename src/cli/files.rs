//! Checks the files that a command names, before any work can be lost.
//!
//! Every path among the arguments is an input unless it is listed here, so a new option is
//! protected from the start.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use occurra::Diagnostic;
use same_file::Handle;

use super::{Result, output};

const OUTPUTS: [&str; 5] = ["output", "html", "junit", "record", "failures"];
/// The input that an output may replace, since all of it is written again.
const EXTENDED: &str = "extend";
const FOLDER: &str = "spill";

pub(super) fn check(arguments: &ArgMatches) -> Result<()> {
    let paths = |id| values::<PathBuf>(arguments, id).map(move |path| (id, path.as_path()));
    let (outputs, inputs): (Vec<_>, Vec<_>) = (arguments.ids().map(|id| id.as_str()))
        .filter(|&id| id != FOLDER)
        .flat_map(paths)
        .partition(|(id, _)| OUTPUTS.contains(id));
    if inputs.iter().filter(|(_, path)| *path == "-").count() > 1 {
        return Err(Diagnostic::error(
            "`-` is given twice, but standard input holds only one file",
        )
        .into());
    }
    // An adapter's words name its program, and often its script.
    let words = values::<(String, Vec<String>)>(arguments, "adapter").flat_map(|(_, words)| words);
    let words = words.map(Path::new).chain(values::<OsString>(arguments, "command").map(Path::new));
    let kept = inputs.iter().filter(|(id, _)| *id != EXTENDED).map(|&(_, path)| path);
    let kept: Vec<_> = kept.chain(words.filter(|&word| word != "-")).collect();
    for (_, path) in outputs.into_iter().filter(|(_, path)| *path != "-") {
        kept.iter().try_for_each(|input| keep(input, path))?;
        output::probe(path)?;
    }
    Ok(())
}

pub(super) fn outputs(arguments: &ArgMatches) -> Vec<PathBuf> {
    OUTPUTS.iter().flat_map(|id| values::<PathBuf>(arguments, id)).cloned().collect()
}

/// Refuses an output that is the input.
pub(super) fn keep(input: &Path, output: &Path) -> Result<()> {
    if !is_same(input, output) {
        return Ok(());
    }
    let message = format!("this is the input `{}`, which would be overwritten", input.display());
    Err(Diagnostic::error(message).located(output.display()).into())
}

/// Nothing, for an argument that is absent or of another type.
fn values<'a, T: Clone + Send + Sync + 'static>(
    arguments: &'a ArgMatches,
    id: &'a str,
) -> impl Iterator<Item = &'a T> {
    arguments.try_get_many(id).ok().flatten().into_iter().flatten()
}

/// Whether both are one regular file, under whatever names. A pipe is not opened, as that can block.
pub(super) fn is_same(input: &Path, output: &Path) -> bool {
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = if input == "-" { Handle::stdin().ok() } else { handle(input) };
    input.is_some() && input == handle(output)
}
