//! Places and transitions, from and to the package's classes of those names.

use occurra::{ArcKind, Model, Place, Port, Transition};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::keywords::{Keywords, chosen};

const ARCS: &[(&str, ArcKind)] = &[
    ("in", ArcKind::Input),
    ("out", ArcKind::Output),
    ("inhibitor", ArcKind::Inhibitor),
    ("empty", ArcKind::Empty),
    ("unready", ArcKind::Unready),
    ("reset", ArcKind::Reset),
    ("drain", ArcKind::Drain),
];

fn place(given: &Bound<'_, PyAny>) -> PyResult<Place> {
    let mut place = Place::new(given.getattr("name")?.extract::<String>()?);
    place.colours = given.getattr("colours")?.extract()?;
    place.initial = given.getattr("initial")?.extract()?;
    place.capacity = given.getattr("capacity")?.extract()?;
    let input: Option<String> = given.getattr("input_at")?.extract()?;
    let output: Option<String> = given.getattr("output_at")?.extract()?;
    place.port = input.map(Port::Input).or(output.map(Port::Output));
    Ok(place)
}

fn transition(given: &Bound<'_, PyAny>) -> PyResult<Transition> {
    let mut transition = Transition::new(given.getattr("name")?.extract::<String>()?);
    transition.variables = given.getattr("variables")?.extract()?;
    transition.guard = given.getattr("guard")?.extract()?;
    transition.priority = given.getattr("priority")?.extract()?;
    transition.delay = given.getattr("delay")?.extract()?;
    transition.window = given.getattr("window")?.extract()?;
    transition.code = given.getattr("code")?.extract()?;
    transition.silent = given.getattr("silent")?.extract()?;
    for (kind, place, tokens) in
        given.getattr("arcs")?.extract::<Vec<(String, String, String)>>()?
    {
        transition = transition.arc(chosen("kind", &kind, ARCS)?, place, tokens);
    }
    Ok(transition)
}

pub fn read(given: &mut Keywords<'_>) -> PyResult<(Vec<Place>, Vec<Transition>)> {
    let places = given.list::<Bound<'_, PyAny>>("places")?;
    let transitions = given.list::<Bound<'_, PyAny>>("transitions")?;
    Ok((
        places.iter().map(place).collect::<PyResult<_>>()?,
        transitions.iter().map(transition).collect::<PyResult<_>>()?,
    ))
}

pub fn places(model: &Model) -> String {
    let fields = |Place { name, colours, initial, capacity, port, .. }| {
        let (input, output) = match port {
            Some(Port::Input(pco)) => (Some(pco), None),
            Some(Port::Output(pco)) => (None, Some(pco)),
            _ => (None, None),
        };
        json!({
            "name": name, "colours": colours, "initial": initial, "capacity": capacity,
            "input_at": input, "output_at": output,
        })
    };
    Value::from_iter(model.places().into_iter().map(fields)).to_string()
}

pub fn transitions(model: &Model) -> String {
    let fields = |it: Transition| {
        let word = |kind| ARCS.iter().find(|arc| arc.1 == kind).map(|arc| arc.0);
        let arcs = it.arcs.iter().map(|arc| json!([word(arc.kind), arc.place, arc.inscription]));
        json!({
            "name": it.name, "variables": it.variables, "guard": it.guard,
            "arcs": Value::from_iter(arcs), "priority": it.priority, "delay": it.delay,
            "window": it.window, "code": it.code, "silent": it.silent,
        })
    };
    Value::from_iter(model.transitions().into_iter().map(fields)).to_string()
}
