//! The token game. Steps and markings go to Python as JSON.

use std::sync::{Arc, Mutex, PoisonError};

use occurra::{Error, Marking, Step, TokenGame};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use crate::background::call;
use crate::keywords::Keywords;

/// Its keys in a suite, and its `text`.
pub fn step_json(step: &Step) -> Value {
    let mut keys = json!(step);
    keys["text"] = step.to_string().into();
    keys
}

pub fn steps_json(steps: &[Step]) -> Value {
    steps.iter().map(step_json).collect()
}

pub fn marking_json(marking: &Marking) -> Value {
    let places = marking.places.iter().map(|tokens| (&*tokens.place, json!(tokens.colours)));
    let clock = marking.clock.map(|clock| clock.get());
    json!({"places": Value::from_iter(places), "clock": clock, "text": marking.to_string()})
}

fn step(given: &mut Keywords<'_>) -> PyResult<Step> {
    let mut step = Step::new(given.require::<String>("transition")?);
    step.binding = given.pairs("binding")?;
    step.draws = given.list("draws")?;
    Ok(step)
}

#[pyclass(frozen, module = "occurra._native")]
pub struct Game(Arc<Mutex<TokenGame>>);

impl Game {
    pub fn of(game: TokenGame) -> Self {
        Self(Arc::new(game.into()))
    }

    /// Even one step runs the model's ML, which may take any time.
    fn turn(
        &self,
        given: Keywords<'_>,
        work: impl FnOnce(&mut TokenGame) -> Result<Value, Error> + Send + 'static,
    ) -> PyResult<String> {
        let game = Arc::clone(&self.0);
        call(given, Default::default(), move |_| {
            Ok(work(&mut game.lock().unwrap_or_else(PoisonError::into_inner))?.to_string())
        })
    }
}

#[pymethods]
impl Game {
    fn marking(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        self.turn(Keywords::new(keywords)?, |game| Ok(marking_json(&game.marking())))
    }

    fn enabled(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        self.turn(Keywords::new(keywords)?, |game| Ok(steps_json(&game.enabled())))
    }

    fn history(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        self.turn(Keywords::new(keywords)?, |game| Ok(steps_json(game.history())))
    }

    fn fire(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let mut given = Keywords::new(keywords)?;
        let step = step(&mut given)?;
        self.turn(given, move |game| Ok(step_json(&game.fire(&step)?)))
    }

    fn why_not(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let mut given = Keywords::new(keywords)?;
        let step = step(&mut given)?;
        self.turn(given, move |game| {
            Ok(game.why_not(&step)?.iter().map(|it| it.to_string()).collect())
        })
    }

    fn evaluate(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let mut given = Keywords::new(keywords)?;
        let expression: String = given.require("expression")?;
        self.turn(given, move |game| game.evaluate(&expression))
    }

    fn undo(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        self.turn(Keywords::new(keywords)?, |game| Ok(game.undo()?.as_ref().map(step_json).into()))
    }

    fn reset(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        self.turn(Keywords::new(keywords)?, |game| game.reset().map(|()| Value::Null))
    }
}
