use super::*;
use crate::explore::tests::agrees_with_naive;
use crate::formats::net_from;
use crate::net::expand;
use crate::testing::{RandomNets, check_nets};

fn engine_of(text: &str, form: Form) -> Arc<dyn Engine> {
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
fn the_sparse_form_agrees_with_a_naive_search() {
    check_nets(RandomNets::ALL_FEATURES.take(60), 60, |text| {
        agrees_with_naive(&engine_of(text, Form::Sparse), 400)
    });
}

#[test]
fn a_process_takes_the_logarithm_of_its_states() {
    assert_eq!(engine_of(&rings(15, 16, 15), Form::Fastest).width(), 1);
}

#[test]
fn a_choice_that_is_used_up_takes_the_logarithm_of_its_options() {
    let option = |n| {
        format!(
            "place v{n}; transition p{n} {{ in ask; out v{n}; }} transition u{n} {{ in v{n}; }}"
        )
    };
    let engine = engine_of(
        &format!("place ask = 1; {}", (0..200).map(option).collect::<String>()),
        Form::Fastest,
    );
    assert!(engine.width() == 1 && agrees_with_naive(&engine, 202));
}

#[test]
fn every_size_of_set_and_marking_agrees_with_a_naive_search() {
    for count in [10, 20, 40, 90, 250, 900] {
        assert!(agrees_with_naive(&engine_of(&rings(count, 5, 2), Form::Fastest), 25));
    }
}

#[test]
fn a_heavy_arc_needs_no_table_of_its_weight() {
    let text = "place a = 3000000000; place b; transition t { in a: 1000000000; out b; }";
    assert!(agrees_with_naive(&engine_of(text, Form::Fastest), 4));
}
