//! The library, used as another crate uses it.

#[cfg(feature = "cli")]
mod as_the_program;
mod calls;
mod graphs;
mod models;
mod released;
mod stepping;

use occurra::Model;

const DATABASE: &str = "datasets/database.cpnl";
const SUITE: &str = "datasets/database-suite.jsonl";

fn database() -> Model {
    Model::load(DATABASE).unwrap()
}

#[track_caller]
fn model(text: &str) -> Model {
    Model::parse(text).unwrap_or_else(|error| panic!("{error}"))
}
