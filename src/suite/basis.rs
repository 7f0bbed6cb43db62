//! Asks the strategy for what tests are made from: the listed graph, or else diagrams.

use std::sync::Arc;

use super::Explored;
use crate::count::Criterion;
use crate::error::Result;
use crate::explore::Rival;
use crate::limits::Limits;
use crate::reduce::Reduced;
use crate::results::GraphSize;
use crate::strategy::{Listing, Question};
use crate::symbolic::Diagrams;

pub(crate) enum Basis<'a> {
    Listed(Arc<Explored>),
    Diagrams(Box<Diagrams<'a>>),
}

/// A graph that is quickly listed always is, since it gives the shorter tests.
#[derive(Clone, Copy)]
pub(crate) struct BasisQuestion {
    /// The criterion of the tests that are to be made. `None` where a suite is only measured.
    pub criterion: Option<Criterion>,
    pub max_length: Option<u64>,
    /// Whether diagrams give less than is wanted, so that any graph that fits is to be listed.
    pub prefers_listing: bool,
}

impl<'a> Question<'a> for BasisQuestion {
    type Answer = Basis<'a>;

    fn by_listing(
        &self,
        reduced: &Reduced,
        rival: Option<&dyn Rival>,
        limits: &Limits,
    ) -> Result<Basis<'a>> {
        let explored = match self.criterion {
            Some(criterion) => {
                Explored::for_criterion(reduced, criterion, self.max_length, rival, limits)
            }
            None => Explored::exactly(reduced, self.max_length, rival, limits),
        };
        Ok(Basis::Listed(Arc::new(explored?)))
    }

    fn by_diagrams(&self, diagrams: Diagrams<'a>) -> Result<Basis<'a>> {
        Ok(Basis::Diagrams(Box::new(diagrams)))
    }

    fn size<'b>(&self, basis: &'b mut Basis<'a>) -> &'b mut GraphSize {
        match basis {
            Basis::Listed(explored) => {
                &mut Arc::get_mut(explored).expect("it is not shared yet").size
            }
            Basis::Diagrams(diagrams) => &mut diagrams.size,
        }
    }

    fn needs_listing(&self) -> Option<&'static str> {
        self.max_length.map(|_| "tests of a limited length")
    }

    fn listing_adds(&self, basis: Option<&Basis<'a>>) -> Option<Listing> {
        (basis.is_none() || self.prefers_listing).then_some(Listing::Graph)
    }

    fn is_listed(&self, basis: &Basis<'a>) -> bool {
        matches!(basis, Basis::Listed(explored) if explored.space.graph.is_some())
    }
}
