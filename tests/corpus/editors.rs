//! PNML as editors save it.

use crate::support::{occurra, result};
use crate::{rows, shared};

/// Figures that the table leaves open, from reading the nets.
const SETTLED: [(&str, [&str; 2]); 3] = [
    ("woped-subprocesses.pnml", ["12", "17"]),
    ("pipe-token-classes.xml", ["2", "1"]),
    // The contest's Sudoku-COL-AN03.
    ("greatspn-sudoku.pnml", ["11776", "56619"]),
];

#[test]
fn every_file_gives_its_figures_or_is_refused() {
    for row in rows("editors/expected.tsv") {
        let (name, model) = (&row["file"], shared(&format!("editors/{}", row["file"])));
        let expected = match &*row["markings"] {
            "refuse" => {
                let cause = if name.contains("timed") { "timed-arc net" } else { "kind of arc" };
                assert!(occurra(["explore", &model]).exits(2).stderr.contains(cause), "{name}");
                continue;
            }
            "inf" => ["infinite"; 2],
            "?" => SETTLED.iter().find(|settled| settled.0 == name).unwrap().1,
            markings => [markings, &row["arcs"]],
        };
        let found = result(&["explore", &model]);
        assert_eq!([&found["markings"], &found["arcs"]], expected, "{name}");
    }
}

#[test]
fn an_empty_initial_marking_gets_a_warning() {
    let run = occurra(["explore", &shared("editors/small-no-tokens.pnml")]).exits(0);
    assert!(run.stderr.contains("the initial marking is empty"), "{run:?}");
}
