//! Real files of GraphWalker, TINA and LoLA, and logs in CSV.

use crate::support::{Folder, result};
use crate::{rows, shared};

#[test]
fn imported_models_have_their_figures_however_they_are_saved() {
    let folder = Folder::new();
    for row in rows("imports/expected.tsv") {
        let path = shared(&format!("imports/{}", row["file"]));
        let text =
            std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n").replace('\n', "\r\n");
        let wide: Vec<u8> =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let options = Vec::from_iter(row["options"].split(' ').filter(|&word| word != "-"));
        for model in [path, folder.write("saved", wide)] {
            let found = result(&[&["explore", &model], &options[..]].concat());
            for key in ["markings", "arcs", "dead_markings"] {
                assert_eq!(found[key], row[key], "{key} of {}", row["file"]);
            }
            let counts =
                result(&[&["count", &model, "--criterion=all-transitions"], &options[..]].concat());
            assert_eq!(
                counts["criteria"]["all-transitions"]["count"], row["transitions"],
                "{}",
                row["file"]
            );
        }
    }
}

#[test]
fn a_csv_log_covers_as_much_as_its_twin() {
    for row in rows("imports/logs.tsv") {
        let path = |column: &str| shared(&format!("imports/{}", row[column]));
        let [log, twin] = ["file", "twin"].map(|log| result(&["cover", &path("net"), &path(log)]));
        assert_eq!((&log["criteria"], &log["steps"]), (&twin["criteria"], &twin["steps"]));
        assert_eq!(log["tests"], row["cases"]);
        assert_eq!(log["visible_transitions"]["percent"], 100.0);
    }
}
