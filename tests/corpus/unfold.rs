//! Prefixes against published state spaces, and the buffer's known size.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::process::Command;

use crate::support::{Folder, result};
use crate::{rows, shared};

#[derive(Default)]
struct Event {
    binding: String,
    cutoff: bool,
    preset: Vec<usize>,
    postset: Vec<usize>,
}

/// An occurrence net, read from PNML with an element on each line.
#[derive(Default)]
struct Prefix {
    places: Vec<String>,
    initial: BTreeSet<usize>,
    events: Vec<Event>,
}

fn between<'a>(line: &'a str, start: &str, end: &str) -> &'a str {
    line.split_once(start).unwrap().1.split_once(end).unwrap().0
}

impl Prefix {
    fn read(pnml: &str) -> Self {
        let mut prefix = Self::default();
        for line in pnml.lines().map(str::trim) {
            let label = || between(line, "<text>", "</text>").split_once(' ').unwrap().1;
            if line.starts_with("<place ") {
                prefix
                    .initial
                    .extend(line.contains("<initialMarking>").then_some(prefix.places.len()));
                prefix.places.push(label().to_owned());
            } else if line.starts_with("<transition ") {
                let binding = label().trim_end_matches(" (cut-off)").to_owned();
                prefix.events.push(Event {
                    cutoff: binding != label(),
                    binding,
                    ..Event::default()
                });
            } else if line.starts_with("<arc ") {
                let [from, to] = ["source=\"", "target=\""].map(|key| between(line, key, "\""));
                let number = |id: &str| id[1..].parse::<usize>().unwrap();
                match from.starts_with('p') {
                    true => prefix.events[number(to)].preset.push(number(from)),
                    false => prefix.events[number(from)].postset.push(number(to)),
                }
            }
        }
        prefix
    }

    /// The markings of the configurations without cut-offs, and the bindings enabled in them.
    fn represented(&self) -> (usize, usize) {
        let mut takers = vec![Vec::new(); self.places.len()];
        self.events
            .iter()
            .filter(|e| !e.preset.is_empty())
            .for_each(|e| takers[e.preset[0]].push(e));
        let (mut seen, mut pending) = (HashSet::new(), vec![self.initial.clone()]);
        let mut markings = HashMap::<_, BTreeSet<&str>>::new();
        while let Some(cut) = pending.pop() {
            if !seen.insert(cut.clone()) {
                continue;
            }
            let marking: BTreeSet<_> =
                cut.iter().map(|&condition| &self.places[condition]).collect();
            let enabled = markings.entry(marking).or_default();
            let events = cut.iter().flat_map(|&condition| &takers[condition]);
            for event in events.filter(|event| event.preset.iter().all(|each| cut.contains(each))) {
                enabled.insert(&event.binding);
                let rest = cut.iter().filter(|condition| !event.preset.contains(condition));
                pending
                    .extend((!event.cutoff).then(|| rest.chain(&event.postset).copied().collect()));
            }
        }
        (markings.len(), markings.values().map(BTreeSet::len).sum())
    }
}

#[test]
fn the_prefix_of_a_small_contest_net_represents_its_markings_and_arcs() {
    let (folder, mut checked) = (Folder::new(), 0);
    for row in rows("mcc/expected.tsv") {
        let small = row["states"].parse().is_ok_and(|markings: u64| markings <= 2500);
        if !small || row["max_tokens_in_place"] != "1" {
            continue;
        }
        let (net, path) =
            (shared(&format!("mcc/{}.pnml.gz", row["instance"])), folder.path("p.pnml"));
        result(&["unfold", &net, "-o", &path]);
        let (markings, arcs) = Prefix::read(&std::fs::read_to_string(path).unwrap()).represented();
        assert_eq!(
            [markings, arcs].map(|n| n.to_string()),
            [&*row["states"], &row["edges"]],
            "{net}"
        );
        checked += 1;
    }
    assert!(checked >= 15, "{checked}");
}

#[test]
fn a_buffer_of_100_cells_has_a_prefix_of_5051_events() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/generate_net.py");
    let generated = Command::new("python3").args([script, "buffer", "100"]).output().unwrap();
    let folder = Folder::new();
    let prefix = result(&["unfold", &folder.write("buffer.pnml", generated.stdout)]);
    assert_eq!(["events", "conditions", "cutoffs"].map(|key| &prefix[key]), ["5051", "10101", "1"]);
}
