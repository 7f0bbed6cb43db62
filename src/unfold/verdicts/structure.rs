//! What the structure of a part rules out, with no unfolding: an output is impossible if no chain of
//! moves leads to it from the initial marking and the inputs that are sent, however many of each.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::AnalysisContext;
use crate::unfold::component::MessageId;
use crate::unfold::part::Part;
use crate::unfold::plan::{Plan, PlanNode, PlannedTesters, Precedence};
use crate::unfold::tester::Action;

/// The moves that are `banned` are left out.
pub(super) fn possible_outputs(
    part: &Part,
    sent: &HashSet<MessageId>,
    banned: &[bool],
) -> HashSet<MessageId> {
    let mut missing = vec![0; part.moves.len()];
    let mut ready = Vec::new();
    let mut takers = HashMap::<_, Vec<usize>>::new();
    for (rule, step) in part.moves.iter().enumerate() {
        if banned.get(rule) != Some(&true) && step.inputs.iter().all(|input| sent.contains(input)) {
            for touch in
                step.touches.iter().filter(|t| t.take > 0 && part.initial[t.slot as usize] == 0)
            {
                takers.entry(touch.slot).or_default().push(rule);
                missing[rule] += 1;
            }
            ready.extend((missing[rule] == 0).then_some(step));
        }
    }
    let mut outputs = HashSet::new();
    while let Some(step) = ready.pop() {
        outputs.extend(&step.outputs);
        let given = step.touches.iter().filter(|touch| touch.give > 0);
        for rule in given.flat_map(|touch| takers.remove(&touch.slot)).flatten() {
            missing[rule] -= 1;
            ready.extend((missing[rule] == 0).then_some(&part.moves[rule]));
        }
    }
    outputs
}

/// Whether the later action needs an output that is impossible until the earlier one is done.
pub(super) fn forces(
    part: &Part,
    plan: &Plan<'_>,
    Precedence { earlier, later }: Precedence,
) -> bool {
    // A tester keeps the order of its own actions in every run.
    let own_causes =
        |node: usize| plan.causes[node].iter().filter(move |&&c| plan.pco(c) == plan.pco(node));
    let mut blocked = vec![false; plan.nodes.len()];
    let mut sent = HashSet::new();
    for &node in plan.sequence.iter().filter(|&&node| plan.pco(node).is_some()) {
        blocked[node] = node == earlier || own_causes(node).any(|&cause| blocked[cause]);
        if let (PlanNode::Send(message), false) = (plan.nodes[node], blocked[node]) {
            sent.insert(message);
        }
    }
    let outputs = possible_outputs(part, &sent, &[]);
    for &node in plan.sequence.iter().filter(|&&node| plan.pco(node) == plan.pco(later)) {
        blocked[node] = own_causes(node).any(|&cause| blocked[cause])
            || matches!(plan.nodes[node], PlanNode::Receive(message) if !outputs.contains(&message));
    }
    blocked[later]
}

/// Makes the testers tolerate silence, and each output that is not impossible.
pub(super) fn tolerate(
    context: AnalysisContext<'_>,
    part: &Part,
    plan: &Plan<'_>,
    planned: &mut PlannedTesters,
) {
    let mut outputs = vec![BTreeSet::new(); planned.testers.len()];
    for message in possible_outputs(part, &plan.sent().collect(), &[]) {
        outputs[context.tester(message)].insert(context.component.message(message));
    }
    for (tester, outputs) in planned.testers.iter_mut().zip(outputs) {
        for step in tester.steps.iter_mut().filter(|step| step.waits()) {
            (step.tolerates, step.tolerates_silence) = (outputs.clone(), true);
            if let Action::Receive(own) = &step.action {
                step.tolerates.remove(own);
            }
        }
    }
}
