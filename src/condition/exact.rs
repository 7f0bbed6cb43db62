//! Evaluates formulas in one marking, slowly, with sums that cannot overflow.

use std::sync::Arc;

use super::{Formula, MlCondition, Quantity};
use crate::engine::{Cell, Engine, Stepper};
use crate::error::Result;
use crate::ml::{Context, Value};
use crate::net::{Binding, Marking, PlaceId};

pub(super) struct Exact<'a> {
    engine: &'a Arc<dyn Engine>,
    cells: &'a [Cell],
    marking: Marking,
    /// Found when it is first needed.
    enabled: Option<Vec<Binding>>,
}

impl<'a> Exact<'a> {
    pub fn new(engine: &'a Arc<dyn Engine>, cells: &'a [Cell]) -> Self {
        Self { engine, cells, marking: engine.marking(cells), enabled: None }
    }

    fn enabled(&mut self) -> Result<&[Binding]> {
        if self.enabled.is_none() {
            let mut stepper = Stepper::new(Arc::clone(self.engine));
            let ids = stepper.enabled(self.cells)?.iter();
            self.enabled = Some(ids.map(|&id| self.engine.binding(id)).collect());
        }
        Ok(self.enabled.as_deref().unwrap_or_default())
    }

    pub fn ml(&mut self, ml: &MlCondition) -> Result<i64> {
        self.evaluate(ml).map(super::ml_condition::as_number)
    }

    /// An error shows the marking.
    pub fn evaluate(&mut self, ml: &MlCondition) -> Result<Value> {
        if ml.reads_enabling() {
            self.enabled()?;
        }
        let (net, marking) = (self.engine.net(), &self.marking);
        let tokens = |place: PlaceId| marking.bags[place.index()].to_value();
        let enabled = self.enabled.as_deref().unwrap_or_default();
        let value = ml.evaluate(net, tokens, enabled, &mut Context::new());
        Ok(value
            .map_err(|error| error.note(format!("in the marking {}", net.show_marking(marking))))?)
    }

    fn holds(&mut self, formula: &Formula) -> Result<bool> {
        let net = self.engine.net();
        Ok(match formula {
            Formula::Not(formula) => !self.holds(formula)?,
            Formula::And(parts) | Formula::Or(parts) => {
                let deciding = matches!(formula, Formula::Or(_));
                for part in parts {
                    if self.holds(part)? == deciding {
                        return Ok(deciding);
                    }
                }
                !deciding
            }
            Formula::NotNegative(sum) => sum.value(&self.marking) >= 0,
            Formula::Zero(sum) => sum.value(&self.marking) == 0,
            Formula::Enabled(pattern) => self.enabled()?.iter().any(|it| pattern.fits(net, it)),
            Formula::Dead => self.enabled()?.is_empty(),
            Formula::Ml(ml) => ml.accepts(self.ml(ml)?),
        })
    }
}

impl Formula {
    /// Its truth in one reachable marking of the real net.
    pub fn holds(&self, engine: &Arc<dyn Engine>, cells: &[Cell]) -> Result<bool> {
        Exact::new(engine, cells).holds(self)
    }
}

impl Quantity {
    /// Its value in one reachable marking of the real net.
    pub fn value(&self, engine: &Arc<dyn Engine>, cells: &[Cell]) -> Result<i128> {
        let mut exact = Exact::new(engine, cells);
        match self {
            Self::Sum(sum) => Ok(sum.value(&exact.marking)),
            Self::Ml(ml) => exact.ml(ml).map(i128::from),
        }
    }
}
