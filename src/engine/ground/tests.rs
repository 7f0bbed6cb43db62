use super::*;
use crate::engine::Successors;
use crate::explore::tests::agrees_with_naive;
use crate::explore::{Record, explore};
use crate::formats::net_from;
use crate::net::expand;
use crate::testing::{RandomNets, check_nets};

fn engine_of(text: &str, form: Option<Way>) -> Arc<dyn Engine> {
    let limits = Limits::default();
    GroundEngine::start(Arc::new(expand(&net_from(text), &limits).unwrap()), form, &limits).unwrap()
}

/// Rings of states with a token each.
fn rings(rings: usize, states: usize, moving: usize) -> String {
    let state = |at: usize| {
        let (ring, state, next) = (at / states, at % states, (at + 1) % states);
        let blocked = if ring < moving { "" } else { "in never;" };
        let place = format!("place r{ring}s{state} = {};", usize::from(state == 0));
        (place, format!("transition t{at} {{ {blocked} in r{ring}s{state}; out r{ring}s{next}; }}"))
    };
    let (places, transitions): (String, String) = (0..rings * states).map(state).unzip();
    format!("place never; {places} {transitions}")
}

#[test]
fn each_way_of_enabling_agrees_with_a_naive_search() {
    check_nets(RandomNets::ALL_FEATURES.take(60), 60, |text| {
        let agrees = |way| agrees_with_naive(&engine_of(text, Some(way)), 400);
        agrees(Way::Sliced) && agrees(Way::Sparse) && agrees(Way::Incremental)
    });
}

#[test]
fn a_process_takes_the_logarithm_of_its_states() {
    assert_eq!(engine_of(&rings(15, 16, 15), None).width(), 1);
}

#[test]
fn a_choice_that_is_used_up_takes_the_logarithm_of_its_options() {
    let option = |n| {
        format!(
            "place v{n}; transition p{n} {{ in ask; out v{n}; }} transition u{n} {{ in v{n}; }}"
        )
    };
    let engine =
        engine_of(&format!("place ask = 1; {}", (0..200).map(option).collect::<String>()), None);
    assert!(engine.width() == 1 && agrees_with_naive(&engine, 202));
}

#[test]
fn every_size_of_set_and_marking_agrees_with_a_naive_search() {
    for count in [10, 20, 40, 90, 250, 900] {
        assert!(agrees_with_naive(&engine_of(&rings(count, 5, 2), None), 25));
    }
}

#[test]
fn a_heavy_arc_needs_no_table_of_its_weight() {
    let text = "place a = 3000000000; place b; transition t { in a: 1000000000; out b; }";
    assert!(agrees_with_naive(&engine_of(text, None), 4));
}

#[test]
fn processes_that_are_forked_and_may_die_take_the_logarithm_of_their_states() {
    let (mut text, mut forked) = ("place root = 1;".to_owned(), String::new());
    for process in 0..4 {
        (0..40).for_each(|state| text += &format!("place p{process}s{state};"));
        for (from, to) in (0..39).map(|at| (at, at + 1)).chain([(39, 1), (20, 3)]) {
            text += &format!(
                "transition t{process}s{from}s{to} {{ in p{process}s{from}; out p{process}s{to}; }}"
            );
        }
        text += &format!("transition die{process} {{ in p{process}s7; }}");
        forked += &format!("out p{process}s0;");
    }
    assert_eq!(
        engine_of(&format!("{text} transition fork {{ in root; {forked} }}"), None).width(),
        1
    );
}

#[test]
fn very_many_transitions_skip_only_what_commutes() {
    // Each ring can also make every move of its own by 210 other transitions.
    let copy = |at: usize| {
        let (ring, state) = (at % 20 / 5, at % 5);
        format!("transition c{at} {{ in r{ring}s{state}; out r{ring}s{}; }}", (state + 1) % 5)
    };
    let text = rings(4, 5, 4) + &(0..4200).map(copy).collect::<String>();
    let space = crate::explore::explore(
        engine_of(&text, None),
        crate::explore::Record::Size,
        &Limits::default(),
    );
    assert_eq!(space.map(|it| (it.markings, it.tally.arcs)).unwrap(), (625, 625 * 4 * 211));
}

/// Counters in pairs with 200 tokens between them, of which the first few pairs can move some.
fn buffers(count: usize, moving: usize) -> String {
    let buffer = |at: usize| {
        let moves = if at < moving { 3 } else { 0 };
        format!(
            "place full{at}; place free{at} = 200; place left{at} = {moves};
            transition put{at} {{ in left{at}; in free{at}: 60; out full{at}: 60; }}
            transition get{at} {{ in full{at}: 70; out free{at}: 70; }}"
        )
    };
    (0..count).map(buffer).collect()
}

#[test]
fn a_counter_that_an_invariant_implies_is_not_stored() {
    let engine = engine_of(&buffers(6, 3), None);
    assert!(engine.packing().field_widths().unwrap().contains(&DROPPED));
    assert!(engine.width() == 1 && agrees_with_naive(&engine, 1000));
}

#[test]
fn with_every_implied_field_dropped_a_search_agrees_with_a_naive_one() {
    check_nets(RandomNets::ALL_FEATURES.take(400), 10, |text| {
        let (limits, net) = (Limits::default(), net_from(text));
        let ground = expand(&net, &limits).unwrap();
        let (encoding, engine) = (Encoding::new(&ground, &limits).unwrap(), engine_of(text, None));
        let mut bits = encoding.least_bits(&ground);
        encoding.implied(&ground).iter().for_each(|it| bits[it.field] = DROPPED);
        bits.contains(&DROPPED) && agrees_with_naive(&engine.with_field_widths(&bits).unwrap(), 400)
    });
}

#[test]
fn slicing_lists_what_the_sparse_way_does_in_every_lane() {
    let text = buffers(4, 4) + &rings(3, 5, 1);
    let mut engine = engine_of(&text, None);
    let space = explore(engine, Record::Size, &Limits::default()).unwrap();
    engine = Arc::clone(&space.engine);
    let (markings, bits) =
        (space.runs().iter().flatten().collect::<Vec<_>>(), engine.packing().field_widths());
    assert!(markings.len() > 1000 * engine.width());
    let [sliced, sparse] = [Way::Sliced, Way::Sparse].map(|way| {
        let engine = engine_of(&text, Some(way)).with_field_widths(bits.as_ref().unwrap()).unwrap();
        let mut out = Successors::default();
        engine.expander().expand(&markings, &mut out).unwrap();
        (out.bindings, out.ends, out.words)
    });
    assert!(sliced == sparse);
}

#[test]
fn a_tree_takes_steps_through_growth_and_overflow() {
    // The counter outgrows its first bits only after the store has become a tree.
    let late = "place fuel = 3; place gauge; place ready; transition burn { in fuel; out ready; }
        transition fill { in ready: 3; read r0s4; read r1s4; read r2s4; read r3s4; out gauge: 3; out more; }
        place more; transition again { in more; out gauge: 3; }";
    // These take up the bits that the words have to spare.
    let idle = |at| format!("place c{at} = 2; transition d{at} {{ in never; in c{at}; }}");
    let (idle, limits) = ((0..70).map(idle).collect::<String>(), Limits::default());
    let size = |rings: String| {
        let space = explore(engine_of(&(rings + late), None), Record::Size, &limits).unwrap();
        (space.markings, space.tally.arcs)
    };
    let narrow = size(rings(6, 5, 6));
    assert_eq!(limits.meter.trees.get(), 0);
    let widenings = limits.meter.widenings.get();
    assert_eq!(size(rings(400, 5, 6) + &idle), narrow);
    assert!(limits.meter.trees.get() == 1 && limits.meter.widenings.get() > widenings);
}
