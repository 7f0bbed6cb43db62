//! From an embedding to testers: the run to pass as one partial order of events and actions.
//!
//! Causality is that of tokens, also on counted places. A tester sends after it has received the
//! outputs in the past of the event that takes the message, and receives every output of an event.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use hashbrown::HashMap;

use super::component::{Component, MessageId, Pco};
use super::embed::{Matched, Occurrence, TakenTokens};
use super::order::{past, reduce, topological};
use super::part::Part;
use super::purpose::{ActionId, Item, Purpose};
use super::tester::{Action, Moment, Step, StepId, Tester};
use crate::net::{Tokens, TransitionId};

/// An event of the component, or what a tester does with one of its messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PlanNode {
    /// With its ground transition.
    Event(usize),
    Send(MessageId),
    Receive(MessageId),
    Quiet(Pco, Duration),
}

/// Two nodes at different PCOs that the purpose puts in order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Precedence {
    pub earlier: usize,
    pub later: usize,
}

/// The run to pass. For each event of the embedding in turn, the nodes are its sends, the event
/// itself and its receives. The `quiet` steps come last.
/// `flow`, `arrivals` and `causes` list direct predecessors, by node.
pub(super) struct Plan<'a> {
    component: &'a Component,
    pub nodes: Vec<PlanNode>,
    /// The causes by the flow of tokens and messages alone.
    pub flow: Vec<Vec<usize>>,
    /// For a receive, the actions at its PCO that come before its arrival.
    pub arrivals: Vec<Vec<usize>>,
    /// All that is ordered: by the component, by each tester, and by coordination messages.
    pub causes: Vec<Vec<usize>>,
    /// By node, whether it is an action of the purpose.
    of_purpose: Vec<bool>,
    /// The purpose's orders between testers, sorted by where `later` is in `sequence`.
    pub orders: Vec<Precedence>,
    /// Those that have a coordination message.
    coordinated: Vec<Precedence>,
    /// Every node, in an order that keeps both `causes` and `orders`.
    pub sequence: Vec<usize>,
}

/// The testers of a plan, in the order of the part's PCOs.
pub(super) struct PlannedTesters {
    pub testers: Vec<Tester>,
    /// The step of each node that is an action.
    pub steps: Vec<Option<StepId>>,
    pub story: Vec<Moment>,
    /// Some step tolerates more than it might have to, because the analysis met its budget.
    pub lenient: bool,
    /// The transitions that occur in every run to pass.
    pub covers: Vec<TransitionId>,
}

impl<'a> Plan<'a> {
    pub fn new(
        component: &'a Component,
        part: &Part,
        events: &[Occurrence],
        purpose: Option<&Purpose>,
    ) -> Self {
        let TokenFlow { mut nodes, mut flow, action_nodes } = TokenFlow::of(part, events);
        let mut item_nodes: BTreeMap<_, _> =
            action_nodes.into_iter().map(|(id, node)| (Item::Action(id), node)).collect();
        let first_quiet = nodes.len();
        let quiets = purpose.into_iter().flat_map(|purpose| &purpose.quiets).enumerate();
        for (at, &(pco, time)) in quiets.filter(|(_, quiet)| part.pcos.contains(&quiet.0)) {
            item_nodes.insert(Item::Quiet(pco, at), nodes.len());
            nodes.push(PlanNode::Quiet(pco, time));
            flow.push(Vec::new());
        }
        let mut plan = Self {
            component,
            arrivals: vec![Vec::new(); nodes.len()],
            causes: flow.clone(),
            of_purpose: vec![false; nodes.len()],
            nodes,
            flow,
            orders: Vec::new(),
            coordinated: Vec::new(),
            sequence: Vec::new(),
        };
        let pcos: std::collections::BTreeSet<_> =
            (0..plan.nodes.len()).flat_map(|n| plan.pco(n)).collect();
        pcos.into_iter().for_each(|pco| plan.order_tester(pco));
        item_nodes.values().for_each(|&node| plan.of_purpose[node] = true);
        for (first, second) in purpose.into_iter().flat_map(|purpose| &purpose.orders) {
            match item_nodes.get(first).zip(item_nodes.get(second)) {
                Some((&earlier, &later)) if first.pco() == second.pco() => {
                    plan.causes[later].push(earlier)
                }
                Some((&earlier, &later)) => plan.orders.push(Precedence { earlier, later }),
                None => {}
            }
        }
        let mut all = plan.causes.clone();
        plan.orders.iter().for_each(|&Precedence { earlier, later }| all[later].push(earlier));
        plan.sequence = topological(&all, |node| node);
        assert_eq!(plan.sequence.len(), all.len(), "an embedding has no cycle");
        for quiet in first_quiet..all.len() {
            let mut follows = vec![false; all.len()];
            for &node in &plan.sequence {
                follows[node] = all[node].iter().any(|&cause| cause == quiet || follows[cause]);
                let is_receive = matches!(plan.nodes[node], PlanNode::Receive(_));
                if follows[node] && is_receive && plan.pco(node) == plan.pco(quiet) {
                    plan.arrivals[node].push(quiet);
                    plan.causes[node].push(quiet);
                }
            }
        }
        let mut rank = vec![0; all.len()];
        plan.sequence.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
        // The nearest cause first, since its message may make the others needless.
        plan.orders.sort_by_key(|&Precedence { earlier, later }| {
            (rank[later], std::cmp::Reverse(rank[earlier]))
        });
        plan
    }

    pub fn has_quiet(&self) -> bool {
        matches!(self.nodes.last(), Some(PlanNode::Quiet(..)))
    }

    /// The PCO of what a tester does.
    pub fn pco(&self, node: usize) -> Option<Pco> {
        match self.nodes[node] {
            PlanNode::Event(_) => None,
            PlanNode::Quiet(pco, _) => Some(pco),
            PlanNode::Send(message) | PlanNode::Receive(message) => {
                Some(self.component.pco(message))
            }
        }
    }

    /// Orders the actions at a PCO as the component does.
    fn order_tester(&mut self, pco: Pco) {
        // For each event, the last actions at the PCO in its past or of its own.
        let mut fronts: Vec<Vec<usize>> = vec![Vec::new(); self.nodes.len()];
        for event in 0..self.nodes.len() {
            if !matches!(self.nodes[event], PlanNode::Event(_)) {
                continue;
            }
            let mut front: Vec<_> =
                self.flow[event].iter().flat_map(|&c| &fronts[c]).copied().collect();
            front.sort_unstable();
            front.dedup();
            let is_receive = |node: &usize| matches!(self.nodes[*node], PlanNode::Receive(_));
            let here = |node: &usize| self.pco(*node) == Some(pco);
            let sends: Vec<_> = self.flow[event].iter().copied().filter(here).collect();
            let receives: Vec<_> =
                (event + 1..self.nodes.len()).take_while(is_receive).filter(here).collect();
            let received: Vec<_> = front.iter().copied().filter(is_receive).collect();
            sends.iter().for_each(|&send| self.causes[send].extend(&received));
            front.extend(sends);
            for &receive in &receives {
                self.causes[receive].extend(&front);
                self.arrivals[receive].clone_from(&front);
            }
            fronts[event] = if receives.is_empty() { front } else { receives };
        }
    }

    /// Whether `earlier` already precedes `later`, with no further coordination message.
    pub fn keeps(&self, Precedence { earlier, later }: Precedence) -> bool {
        past(&self.causes, &[later])[earlier]
    }

    /// Enforces an order by a coordination message.
    pub fn coordinate(&mut self, Precedence { earlier, later }: Precedence) {
        self.causes[later].push(earlier);
        self.coordinated.push(Precedence { earlier, later });
    }

    /// The testers at `pcos`, named after them. Coordination messages are numbered from 1.
    pub fn testers(&self, pcos: &[Pco]) -> PlannedTesters {
        let names = pcos.iter().map(|&pco| &self.component.pcos[pco]);
        let testers =
            names.map(|pco| Tester { name: pco.clone(), pco: pco.clone(), steps: Vec::new() });
        let steps = vec![None; self.nodes.len()];
        let mut planned = PlannedTesters {
            testers: testers.collect(),
            steps,
            story: Vec::new(),
            lenient: false,
            covers: Vec::new(),
        };
        let tester_of = |node| self.pco(node).map(|pco| pcos.partition_point(|&other| other < pco));
        let mut signals = HashMap::<usize, Vec<usize>>::new();
        self.coordinated
            .iter()
            .for_each(|order| signals.entry(order.earlier).or_default().push(order.later));
        let (mut awaits, mut number) = (HashMap::<usize, Vec<Action>>::new(), 0);
        for &node in &self.sequence {
            let action = match self.nodes[node] {
                PlanNode::Send(message) => Action::Send(self.component.message(message)),
                PlanNode::Receive(message) => Action::Receive(self.component.message(message)),
                PlanNode::Quiet(_, time) => Action::Quiet(time.as_secs_f64()),
                PlanNode::Event(transition) => {
                    planned.story.push(Moment::Event(self.component.show_binding(transition)));
                    continue;
                }
            };
            let Some(tester) = tester_of(node) else { continue };
            let own = |nodes: &[usize]| -> Vec<usize> {
                let steps = nodes.iter().flat_map(|&node| planned.steps[node]);
                steps.filter(|step| step.tester == tester).map(|step| step.position).collect()
            };
            let before = own(&self.causes[node]);
            let arrives_after = own(&self.arrivals[node]);
            let mut after = before.clone();
            for action in awaits.remove(&node).unwrap_or_default() {
                after.push(
                    planned.push(tester, Step { after: before.clone(), ..Step::new(action) }),
                );
            }
            let purpose = self.of_purpose[node];
            let at =
                planned.push(tester, Step { after, arrives_after, purpose, ..Step::new(action) });
            planned.steps[node] = Some(StepId { tester, position: at });
            for (later, to) in
                signals.get(&node).into_iter().flatten().flat_map(|&n| Some((n, tester_of(n)?)))
            {
                number += 1;
                planned.push(
                    tester,
                    Step { after: vec![at], ..Step::new(Action::Signal { number, to }) },
                );
                awaits.entry(later).or_default().push(Action::Await { number, from: tester });
            }
        }
        planned
    }
}

impl PlannedTesters {
    fn push(&mut self, tester: usize, mut step: Step) -> usize {
        let steps = &mut self.testers[tester].steps;
        reduce(&mut step.after, |at| &steps[at].after);
        step.arrives_after.sort_unstable();
        steps.push(step);
        self.story.push(Moment::Step(StepId { tester, position: steps.len() - 1 }));
        steps.len() - 1
    }
}

/// The nodes of an embedding, before the testers add their own orders.
struct TokenFlow {
    nodes: Vec<PlanNode>,
    /// See [`Plan::flow`].
    flow: Vec<Vec<usize>>,
    /// The node of each action of the purpose.
    action_nodes: BTreeMap<ActionId, usize>,
}

impl TokenFlow {
    fn of(part: &Part, events: &[Occurrence]) -> Self {
        let (mut nodes, mut flow, mut action_nodes) =
            (Vec::new(), Vec::<Vec<usize>>::new(), BTreeMap::new());
        // By slot and grade, `(producing event, count)` in the order of production. The oldest go first.
        let mut tokens: HashMap<_, VecDeque<(Option<usize>, Tokens)>> = HashMap::new();
        tokens.extend((0..).zip(&part.initial).map(|(slot, &n)| ((slot, 0), [(None, n)].into())));
        let ordered = part.ordered();
        let mut last = vec![None; part.slots()];
        for occurrence in events {
            let step = &part.moves[occurrence.rule];
            let first = nodes.len();
            let event = first + step.inputs.len();
            let mut causes: Vec<_> = (first..event).collect();
            let by_tokens =
                |slot: u32| (slot as usize) < part.places.len() && !ordered[slot as usize];
            for &TakenTokens { slot, grade, count: mut missing } in
                occurrence.takes.iter().filter(|each| by_tokens(each.slot))
            {
                let runs = tokens.entry((slot, grade)).or_default();
                while let Some((producer, held)) = runs.front_mut().filter(|_| missing > 0) {
                    let taken = missing.min(*held);
                    causes.extend(producer.filter(|_| taken > 0));
                    (missing, *held) = (missing - taken, *held - taken);
                    runs.pop_front_if(|run| run.1 == 0);
                }
            }
            for touch in &step.touches {
                if ordered[touch.slot as usize] {
                    causes.extend(last[touch.slot as usize].replace(event));
                } else if touch.give > 0 {
                    let runs = tokens.entry((touch.slot, occurrence.gives)).or_default();
                    runs.push_back((Some(event), touch.give));
                }
            }
            nodes.extend(step.inputs.iter().map(|&message| PlanNode::Send(message)));
            nodes.push(PlanNode::Event(step.transition));
            nodes.extend(step.outputs.iter().map(|&message| PlanNode::Receive(message)));
            flow.resize(event, Vec::new());
            flow.push(causes);
            flow.resize(nodes.len(), vec![event]);
            let mut free: Vec<_> = (first..nodes.len()).collect();
            let mut actions = occurrence.matched.clone();
            actions.sort_unstable();
            for Matched { action, message } in actions {
                let is_it = |&node: &usize| matches!(nodes[node], PlanNode::Send(m) | PlanNode::Receive(m) if m == message);
                action_nodes
                    .extend(free.iter().position(is_it).map(|at| (action, free.remove(at))));
            }
        }
        Self { nodes, flow, action_nodes }
    }
}
