//! Turns the delays of transitions into the timers of testers.
//!
//! An event occurs within its window after its last cause, and actions take no time. So the bounds
//! on a step are longest paths in the plan.

use super::AnalysisContext;
use crate::limits::Stop;
use crate::unfold::order::past;
use crate::unfold::part::Part;
use crate::unfold::plan::{Plan, PlanNode, PlannedTesters};
use crate::unfold::tester::{Action, StepId, Window};

/// Sets the window of each step that waits.
///
/// After a `contested` move, or one on a counted place, another run may be faster or slower. From
/// there on a timeout is only inconclusive, and no lower bound is checked.
pub(super) fn set(
    context: AnalysisContext<'_>,
    part: &Part,
    plan: &Plan<'_>,
    planned: &mut PlannedTesters,
    contested: &[bool],
) -> Result<(), Stop> {
    let ground = &context.component.ground;
    let window = |transition| ground.net.transition(ground.origin(transition)).window;
    if part.moves.iter().all(|step| window(step.transition).is_none()) {
        return Ok(());
    }
    let mut timing_may_vary = vec![false; plan.nodes.len()];
    for &node in &plan.sequence {
        timing_may_vary[node] = plan.causes[node].iter().any(|&cause| timing_may_vary[cause]);
        if let PlanNode::Event(transition) = plan.nodes[node] {
            let rule = part.moves.partition_point(|step| step.transition < transition);
            let mut touches = part.moves[rule].touches.iter();
            timing_may_vary[node] |=
                contested[rule] || touches.any(|touch| part.counted[touch.slot as usize]);
        }
    }
    let delay = |node: usize| match plan.nodes[node] {
        PlanNode::Event(t) => window(t).map_or((0.0, 0.0), |(low, high)| (low.get(), high.get())),
        PlanNode::Send(_) | PlanNode::Receive(_) | PlanNode::Quiet(..) => (0.0, 0.0),
    };
    // The longest path to `node` through nodes that are not yet `done`.
    let latest = |node: usize, done: &[bool]| {
        let mut times = vec![0.0; done.len()];
        for &each in plan.sequence.iter().filter(|&&each| !done[each]) {
            times[each] =
                plan.causes[each].iter().map(|&c| times[c]).fold(0.0, f64::max) + delay(each).1;
        }
        times[node]
    };
    let earliest = |send: usize, node: usize| {
        let mut times: Vec<Option<f64>> = vec![None; node + 1];
        times[send] = Some(0.0);
        for each in send + 1..=node {
            let last = plan.flow[each].iter().flat_map(|&cause| times[cause]).reduce(f64::max);
            times[each] = last.map(|time| time + delay(each).0);
        }
        times[node].unwrap_or(0.0)
    };
    for (node, &step) in planned.steps.iter().enumerate() {
        context.limits.check_time()?;
        let Some(StepId { tester, position: at }) = step else { continue };
        let own = |node: &usize| planned.steps[*node].is_some_and(|step| step.tester == tester);
        let steps = &mut planned.testers[tester].steps;
        let awaits = steps[..at].iter_mut().rev();
        for step in awaits.take_while(|step| matches!(step.action, Action::Await { .. })) {
            let before: Vec<_> = plan.causes[node].iter().copied().filter(own).collect();
            step.window.latest = latest(node, &past(&plan.causes, &before));
        }
        if !matches!(plan.nodes[node], PlanNode::Receive(_)) {
            continue;
        }
        // An output that has arrived may not be received yet, so only its event is surely past.
        let arrived =
            plan.arrivals[node].iter().map(|&n| plan.flow[n].first().copied().unwrap_or(n));
        let latest = latest(plan.flow[node][0], &past(&plan.causes, &arrived.collect::<Vec<_>>()));
        let flows_in = past(&plan.flow, &[node]);
        let is_send =
            |n: &usize| flows_in[*n] && own(n) && matches!(plan.nodes[*n], PlanNode::Send(_));
        let send = (0..node).rev().find(is_send).filter(|_| !timing_may_vary[node]);
        let earliest = send.map_or(0.0, |send| earliest(send, node));
        let since =
            send.filter(|_| earliest > 0.0).and_then(|send| Some(planned.steps[send]?.position));
        steps[at].window = Window { since, earliest, latest };
        steps[at].tolerates_silence |= timing_may_vary[node];
    }
    Ok(())
}
