//! Walking a graph, and asking it again.

use occurra::*;
use serde_json::json;

use crate::{SUITE, database, model};

#[test]
fn the_graph_and_the_token_game_agree_on_every_node() {
    let model = database();
    let graph = model.graph(&Options::default()).unwrap();
    let mut game = model.play().unwrap();
    for node in graph.nodes() {
        game.reset().unwrap();
        graph.way_to(node).unwrap().iter().for_each(|step| _ = game.fire(step).unwrap());
        assert_eq!(game.marking(), graph.marking(node));
        let arcs = graph.arcs(node);
        assert!(arcs.iter().map(|arc| &arc.step).eq(&game.enabled()));
        for arc in arcs {
            game.fire(&arc.step).unwrap();
            assert_eq!(game.marking(), graph.marking(arc.target));
            assert_eq!(game.undo().unwrap(), Some(arc.step));
        }
    }
    assert_eq!(graph.nodes(), 0..28);
}

#[test]
fn a_graph_that_is_asked_again_gives_the_same_results_with_no_search() {
    let results = |model: &Model, options: &Options| {
        let paths = PathOptions::default();
        let mut suite = Vec::new();
        let generated = model.generate(Criterion::Arcs, &Default::default(), options, &mut suite);
        json!([
            model.explore(options).unwrap(),
            model.count(Criterion::ALL, &paths, options).unwrap(),
            model.cover(SUITE, Criterion::ALL, &paths, options).unwrap(),
            generated.unwrap(),
            suite,
        ])
    };
    for symmetry in [false, true] {
        let mut options = Options::default();
        options.reductions.symmetry = symmetry;
        let expected = results(&database(), &options);
        let graph = database().graph(&options).unwrap();
        // No search could get past this limit.
        options.max_markings = Some(1);
        assert_eq!(results(graph.model(), &options), expected);
    }
}

#[test]
fn a_graph_is_not_used_for_a_question_about_another() {
    let graph = database().graph(&Options::default()).unwrap();
    let mut options = Options::default();
    options.reductions.symmetry = true;
    assert_eq!(graph.model().explore(&options).unwrap().markings.to_string(), "7");
    let mut paths = PathOptions::default();
    paths.max_length = Some(1);
    let counts = graph.model().count(&[Criterion::Arcs], &paths, &Options::default()).unwrap();
    assert_eq!(counts.criteria[0].1.to_string(), "3");
}

#[test]
fn a_graph_outlives_the_limits_of_the_call_that_built_it() {
    let lists = "colset L = list UNIT; var l : L; place A : L = 1`[];
        transition t [length l < 3] { in A: l; out A: () :: l; }";
    let cancel = Cancel::default();
    let mut options = Options::default();
    options.cancel = Some(cancel.clone());
    let graph = model(lists).graph(&options).unwrap();
    cancel.cancel();
    assert_eq!(graph.way_to(3).unwrap().len(), 3);
    assert_eq!(graph.model().explore(&Options::default()).unwrap().dead_markings, Some(1));
}

#[test]
fn an_infinite_graph_is_refused() {
    let error = model("place A; transition t { out A; }").graph(&Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
}
