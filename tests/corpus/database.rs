//! The reference counts of the distributed data base, on the full graph.

use std::process::Command;

use crate::support::{Folder, result};
use crate::{rows, shared};

fn generated(sites: &str) -> Vec<u8> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/generate_net.py");
    let output = Command::new("python3").args([script, "database", sites]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

#[test]
fn every_size_up_to_twelve_gives_its_counts() {
    let folder = Folder::new();
    let rows = rows("paths/database.tsv");
    for row in rows.iter().filter(|row| row["n"].parse::<u32>().unwrap() <= 12) {
        let model = match &*row["n"] {
            n @ ("3" | "12") => shared(&format!("examples/database-{n}.pnml")),
            n => folder.write("database.pnml", generated(n)),
        };
        for k in ["2", "3"] {
            let counted = result(&["count", &model, "-k", k]);
            for (criterion, heading) in [
                ("all-markings", "markings"),
                ("all-arcs", "arcs"),
                ("all-bindings", "bindings"),
                ("all-loop-free-paths", "loop_free"),
                ("all-simple-paths", "simple"),
                ("all-paths-k-markings", &format!("k{k}")),
            ] {
                let figure = &counted["criteria"][criterion];
                let found = [&figure["kind"], &figure["count"]];
                assert_eq!(found, ["exact", &row[heading]], "{criterion}, n = {}", row["n"]);
            }
            assert_eq!(counted["criteria"]["all-paths"]["kind"], "infinite");
        }
    }
}
