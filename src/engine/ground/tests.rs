use super::*;
use crate::explore::tests::agrees_with_naive;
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
        agrees(Way::Sparse) && agrees(Way::Incremental)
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
