//! An expression of any type over the places, by whose values markings are told apart.

use std::sync::Arc;

use super::MlCondition;
use super::exact::Exact;
use crate::engine::{Cell, Engine};
use crate::error::Result;
use crate::ml::ColourSet;

pub(crate) struct View {
    pub(super) expression: MlCondition,
    pub(super) colours: ColourSet,
}

impl View {
    /// Its value in one reachable marking of the real net, as CPN ML.
    pub fn show(&self, engine: &Arc<dyn Engine>, cells: &[Cell]) -> Result<String> {
        Ok(self.colours.show(&Exact::new(engine, cells).evaluate(&self.expression)?))
    }

    /// The same value as an adapter would see it.
    pub fn json(&self, engine: &Arc<dyn Engine>, cells: &[Cell]) -> Result<serde_json::Value> {
        Ok(self.colours.json(&Exact::new(engine, cells).evaluate(&self.expression)?))
    }
}
