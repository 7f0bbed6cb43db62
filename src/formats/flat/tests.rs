use std::collections::HashSet;
use std::sync::Arc;

use super::*;
use crate::formats::net_from;
use crate::limits::Limits;
use crate::net::expand;
use crate::testing::{RandomNets, check_nets};

const NET: &str = r#"
    place A = 300; place B capacity 5; place @"*/ <b>&\n\001";
    transition T priority 1 { in A: 2; out B: 3; inhibitor @"*/ <b>&\n\001": 2; }
    transition U priority 7 silent { in B; reset B; out B: 2; }
    transition V priority 3 { }
"#;

fn ground(text: &str) -> GroundNet {
    expand(&net_from(text), &Limits::default()).unwrap()
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_net_survives_a_round_trip_through_pnml() {
    let before = ground(NET);
    let after = ground(&written(|out| Pnml::new(&before).write(out)));
    let outline = |ground: &GroundNet| {
        let levels = levels(ground);
        let transitions = (0..ground.transition_count()).map(|t| {
            let silent = ground.net.transition(ground.origin(t)).silent;
            let (name, level) = (transition_name(ground, t), level(ground, &levels, t));
            format!("{name} {silent} {level} {:?}", ground.arcs(t))
        });
        (ground.initial(), transitions.collect::<Vec<_>>())
    };
    assert_eq!(outline(&before), outline(&after));
    assert_eq!(place_name(&after, 2), "*/ <b>&\n\u{fffd}");
}

/// The markings and the arcs of a net's graph, by listing them.
fn graph_size(ground: &GroundNet) -> (usize, usize) {
    let mut seen = HashSet::from([ground.initial()]);
    let mut pending = vec![ground.initial()];
    let mut arc_count = 0;
    while let Some(marking) = pending.pop() {
        let transitions = (0..ground.transition_count()).map(|transition| ground.arcs(transition));
        for arcs in transitions.filter(|arcs| arcs.enabled(&marking)) {
            let mut next = marking.clone();
            arcs.inputs.iter().for_each(|arc| next[arc.place as usize] -= arc.weight);
            arcs.resets.iter().for_each(|&place| next[place as usize] = 0);
            arcs.outputs.iter().for_each(|arc| next[arc.place as usize] += arc.weight);
            arc_count += 1;
            pending.extend(seen.insert(next.clone()).then_some(next));
            assert!(seen.len() < 10_000, "the graph has no end");
        }
    }
    (seen.len(), arc_count)
}

#[test]
fn complement_places_keep_the_graph_and_need_no_extension() {
    let nets = RandomNets { priorities: false, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(60), 30, |text| {
        let mut net = Arc::unwrap_or_clone(net_from(text));
        for (index, place) in net.places.iter_mut().enumerate().step_by(2) {
            place.capacity = Some(place.initial.size().max(1) as u64 + u64::from(index % 3 == 0));
        }
        let before = expand(&Arc::new(net), &Limits::default()).unwrap();
        let pnml = Pnml::new(&before);
        let file = written(|out| pnml.write(out));
        let (markings, arcs) = graph_size(&before);
        assert_eq!(graph_size(&ground(&file)), (markings, arcs));
        assert_eq!(pnml.warnings().is_empty(), !file.contains("<arctype>"));
        file.contains("room in") && markings >= 10
    });
}

#[test]
fn an_inhibitor_arc_from_a_place_with_a_capacity_is_a_loop_on_its_complement() {
    let before = ground(
        "place A = 1 capacity 4; transition up { out A: 2; } transition down { in A; }
         transition low { inhibitor A: 2; } transition swap { in A; out A: 2; inhibitor A: 3; }
         transition never { in A: 4; out A: 5; }",
    );
    let file = written(|out| Pnml::new(&before).write(out));
    assert!(!file.contains("inhibitor"), "{file}");
    assert_eq!([graph_size(&before), graph_size(&ground(&file))], [(5, 11); 2]);
}

#[test]
fn promela_has_a_step_per_transition_and_no_wider_types_than_needed() {
    let ground = ground(NET);
    let text = written(|out| Promela::new(&ground, Some(&[300, 5, 0])).unwrap().write(out));
    for line in [
        "short p0 = 300; /* A */",
        "byte p2 = 0; /* * / <b>&   */",
        "#define LEVEL_0 ((p0 >= 2 && p1 < 3 && p2 < 2))",
        "#define LEVEL_1 (LEVEL_0 || (1 > 0))",
        "  :: d_step { p0 >= 2 && p1 < 3 && p2 < 2 -> p0 = p0 - 2; p1 = p1 + 3 } /* T */",
        "  :: d_step { p1 >= 1 && !LEVEL_1 -> p1 = 2 } /* U */",
        "  :: d_step { 1 > 0 && !LEVEL_0 -> skip } /* V */",
    ] {
        assert!(text.lines().any(|each| each == line), "{line}\n{text}");
    }
}

#[test]
fn promela_never_overflows_in_silence() {
    let source = ground("place A; transition T { out A: 2; }");
    let text = written(|out| Promela::new(&source, None).unwrap().write(out));
    assert!(text.contains("assert(p0 <= 253); p0 = p0 + 2"), "{text}");
    assert!(Promela::new(&source, Some(&[1 << 31])).is_err());
}
