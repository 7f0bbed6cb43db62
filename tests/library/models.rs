//! Reading a model from text, listing it, and building one in code.

use occurra::*;

use crate::model;

fn graph_of(model: &Model) -> serde_json::Value {
    serde_json::json!(model.graph(&Options::default()).unwrap())
}

#[test]
fn a_model_that_is_listed_and_built_again_has_the_same_graph() {
    let every_feature = model(
        r#"time real; colset N = int with 0..2; colset T = int timed; var n, m : N; var t : T;
        place @"A place" : N capacity 2 = 1`0; place B = 2; place C; place Q : T = 1`1 @ 0.5;
        transition up [n < 2] priority ~1 { in @"A place": n; out @"A place": m; inhibitor C: 2;
            code { input (n); output (m); action n + 1 } }
        transition @"in" silent @+ 1.5 { in B; out C; read Q: t; }
        transition clear { empty B; in C: 2; reset @"A place"; }"#,
    );
    let files = ["datasets/database.cpnl", "datasets/database.pnml", "datasets/relay.cpnl"];
    for original in files.map(|file| Model::load(file).unwrap()).into_iter().chain([every_feature])
    {
        let (places, transitions) = (original.places(), original.transitions());
        let built = Model::build("again", &original.declarations(), &places, &transitions);
        let built = built.unwrap_or_else(|error| panic!("{}: {error}", original.file()));
        assert_eq!(built.places(), places);
        // PNML's arcs without an inscription come back with one.
        assert!(built.transitions() == transitions || original.file().ends_with(".pnml"));
        assert_eq!(graph_of(&built), graph_of(&original), "{}", original.file());
    }
}

#[test]
fn any_text_is_a_name_in_a_model_that_is_built() {
    let name = "a\"; place b = 1; (* \n é";
    let transitions = [Transition::new(name).takes(name, 2)];
    let model = Model::build(name, "", &[Place::new(name).holding(4)], &transitions).unwrap();
    assert_eq!((model.name(), model.places().len()), (name, 1));
    assert_eq!(model.play().unwrap().enabled(), [Step::new(name)]);
}

#[test]
fn an_error_has_its_position_in_every_format() {
    let position = |text: &str| {
        let position = Model::parse(text).unwrap_err().diagnostics()[0].position().unwrap();
        (position.file.to_string(), position.line, position.column)
    };
    assert_eq!(position("place A = 1;\n\nplace B : NONE;"), ("model".into(), Some(3), Some(11)));
    assert_eq!(position("<?xml version=\"1.0\"?>\n  <html/>"), ("model".into(), Some(2), Some(3)));
}

#[test]
fn a_mistake_in_a_built_model_is_shown_in_its_text() {
    let error =
        Model::build("m", "", &[], &[Transition::new("t").takes("Nowhere", 1)]).unwrap_err();
    assert!(error.diagnostics()[0].render().contains("in Nowhere: 1;"), "{error}");
}
