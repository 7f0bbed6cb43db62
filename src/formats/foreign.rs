//! Tells a text in some other format from a `.cpnl` file with errors.

use crate::diagnostic::{Diagnostic, Source, suggestion};

/// The words with which the items of our own files start.
const STARTS: [&str; 29] = [
    "place",
    "transition",
    "input",
    "output",
    "fusion",
    "module",
    "instance",
    "net",
    "property",
    "final",
    "time",
    "equivalence",
    "tester",
    "colset",
    "color",
    "var",
    "val",
    "fun",
    "globref",
    "use",
    "datatype",
    "type",
    "exception",
    "local",
    "structure",
    "signature",
    "open",
    "infix",
    "infixr",
];

/// The one message for a text that could not be read and has no look of `.cpnl`.
pub(super) fn refusal(source: &Source) -> Option<Diagnostic> {
    let lines = source.text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first_word = |line: &str| {
        line.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase()
    };
    let first = lines.clone().next()?;
    let is_ours = |line: &&str| STARTS.contains(&&*first_word(line));
    let is_misspelt = first.ends_with([';', '}'])
        && suggestion(&first_word(first), ["place", "transition", "colset"]).is_some();
    let starts_like_ours = first.starts_with("(*") || is_ours(&first) || is_misspelt;
    // Other formats have `place` too, but no name in bare quotes after it.
    let is_quoted = first.split_whitespace().nth(1).is_some_and(|word| word.starts_with('"'))
        && first_word(first) == "place"
        && !source.text.contains("transition");
    let has_items = 5 * lines.clone().filter(is_ours).count() >= lines.count();
    (is_quoted || !(starts_like_ours || has_items)).then(|| {
        Diagnostic::error("this text is in no format of nets that can be read")
            .located(&source.file)
            .note("those are PNML, .cpn, .cpnl, TINA's .net and .ndr, LoLA's, and GraphWalker's")
    })
}
