//! The methods that decide properties.
//!
//! [`claims`] and [`standards`] break properties into *goals*, which stand on one [`board`], so
//! that all properties share each search. A method takes some goals and a budget, and gives news of
//! them. Which method runs when is for [`strategy`](crate::strategy) to say.
//!
//! | method | proves | modules |
//! | --- | --- | --- |
//! | the parallel search | all, if the graph can be listed | [`search`], [`listed`] |
//! | walks | that a condition is reachable | [`walks`] |
//! | the state equation | that it is not, and upper bounds | [`state_equation`] |
//! | stubborn sets | either | [`stubborn`] |
//! | on the fly | CTL and LTL | [`on_the_fly`], [`local_ctl`], [`product`] |
//! | coverability | bounds of an infinite net | [`coverability`] |
//! | diagrams | all, if the markings have a diagram | [`diagrams`] |

mod board;
mod certificate;
mod circuit;
mod claims;
mod coverability;
mod diagrams;
mod evidence;
mod game;
mod linear;
mod listed;
mod local_ctl;
mod markings;
mod on_the_fly;
mod product;
mod search;
mod standards;
mod state_equation;
mod stubborn;
mod subject;
#[cfg(test)]
mod tests;
mod walks;

pub(crate) use self::board::{Board, Goal, GoalId, Need, News, Reports};
pub(crate) use self::claims::Claims;
pub(crate) use self::coverability::{cover, has_bound, pump};
pub(crate) use self::diagrams::SymbolicChecker;
pub(crate) use self::on_the_fly::{check_on_the_fly, within_work};
pub(crate) use self::search::{is_kept_by, search};
pub(crate) use self::state_equation::StateEquation;
pub(crate) use self::stubborn::search_stubbornly;
pub(crate) use self::subject::Subject;
pub(crate) use self::walks::walk;
