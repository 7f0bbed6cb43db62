//! Which transitions a pass shows: those without which the testers cannot pass.

use std::collections::BTreeSet;

use super::closed::ClosedSystem;
use super::interleaved::{self, Sought};
use super::{AnalysisContext, structure};
use crate::error::Result;
use crate::net::TransitionId;
use crate::unfold::order::past;
use crate::unfold::part::Part;
use crate::unfold::plan::{Plan, PlanNode, PlannedTesters};

/// A plan is `determined` if the part has no other run. What a search leaves open is not claimed.
pub(super) fn transitions(
    context: AnalysisContext<'_>,
    part: &Part,
    plan: &Plan<'_>,
    planned: &PlannedTesters,
    determined: bool,
) -> Result<Vec<TransitionId>> {
    let ground = &context.component.ground;
    let received = plan.nodes.iter().enumerate().filter_map(|(node, it)| match *it {
        PlanNode::Receive(message) => Some((node, message)),
        _ => None,
    });
    let (receives, outputs): (Vec<_>, Vec<_>) = received.unzip();
    let events = plan.nodes.iter().zip(past(&plan.flow, &receives)).filter_map(|node| match node {
        (&PlanNode::Event(transition), true) => Some(ground.origin(transition)),
        _ => None,
    });
    let before_outputs: BTreeSet<_> = events.collect();
    if determined {
        return Ok(before_outputs.into_iter().collect());
    }
    let (mut shown, sent) = (Vec::new(), plan.sent().collect());
    let mut system = Some(ClosedSystem::new(context, part, plan, planned, None));
    for transition in before_outputs {
        context.limits.check_time()?;
        let banned: Vec<_> =
            part.moves.iter().map(|it| ground.origin(it.transition) == transition).collect();
        let possible = structure::possible_outputs(part, &sent, &banned);
        if !outputs.iter().all(|output| possible.contains(output)) {
            shown.push(transition);
        } else if let Some(closed) = &mut system {
            match interleaved::search(closed, Sought::PassWithout(&banned))? {
                Some(runs) => shown.extend((!runs.can_pass).then_some(transition)),
                None => system = None,
            }
        }
    }
    Ok(shown)
}
