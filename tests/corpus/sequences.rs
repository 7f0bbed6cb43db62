//! The criteria of sequences and calls, against figures that were found by listing.

use crate::support::{Folder, occurra, result};
use crate::{rows, shared};

/// Each column of the table, with its criterion and its length.
const COLUMNS: [(&str, &str, &str); 7] = [
    ("arc_sequences_2", "all-arc-sequences", "2"),
    ("arc_sequences_3", "all-arc-sequences", "3"),
    ("transition_sequences_2", "all-transition-sequences", "2"),
    ("transition_sequences_3", "all-transition-sequences", "3"),
    ("calls", "all-calls", "2"),
    ("call_sequences_2", "all-call-sequences", "2"),
    ("call_sequences_3", "all-call-sequences", "3"),
];

#[test]
fn every_figure_is_counted_and_the_first_rows_are_covered() {
    let folder = Folder::new();
    let suite = folder.path("suite.jsonl");
    for (number, row) in rows("examples/sequences.tsv").iter().enumerate() {
        let model = shared(&row["model"]);
        for (column, criterion, length) in COLUMNS {
            let mut words = vec![&*model, "--criterion", criterion, "--length", length];
            words.extend(row["options"].split(' ').filter(|&word| word != "-"));
            let counted = result(&[&["count"], &words[..]].concat());
            assert_eq!(
                counted["criteria"][criterion]["count"],
                row[column].replace('-', "0"),
                "{words:?}"
            );
            if number < 5 {
                occurra([&["generate", "-o", &suite], &words[..]].concat()).exits(0);
                occurra([&["cover"], &words[..], &[&suite, "--fail-under=100"]].concat()).exits(0);
            }
        }
    }
}
