//! From an embedding to testers: the run to pass as one partial order of events and actions.
//!
//! Causality is that of tokens, also on counted places. A tester sends after it has received the
//! outputs in the past of the event that takes the message, and receives every output of an event.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::component::{Component, MessageId, Pco};
use super::embed::Occurrence;
use super::order::{past, reduce, topological};
use super::part::Part;
use super::purpose::{ActionId, Purpose};
use super::tester::{Action, Moment, Step, StepId, Tester};
use crate::net::{Direction, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Node {
    /// With its ground transition.
    Event(usize),
    Send(MessageId),
    Receive(MessageId),
}

/// Nodes are numbered in the order of the embedding: an event's sends, itself, its receives.
pub(super) struct Plan<'a> {
    component: &'a Component,
    pub nodes: Vec<Node>,
    /// What the component alone orders.
    pub flow: Vec<Vec<usize>>,
    /// For a receive, the actions at its PCO that come before its arrival.
    pub arrivals: Vec<Vec<usize>>,
    /// All that is ordered: by the component, by each tester, and by coordination messages.
    pub causes: Vec<Vec<usize>>,
    of_purpose: Vec<bool>,
    /// The purpose's orders between testers, by the order of their later ends.
    pub orders: Vec<(usize, usize)>,
    /// Those that have a coordination message.
    coordinated: Vec<(usize, usize)>,
    /// Every node, in an order that keeps both `causes` and `orders`.
    pub sequence: Vec<usize>,
}

/// The testers of a plan, in the order of the part's PCOs.
pub(super) struct Team {
    pub testers: Vec<Tester>,
    /// The step of each node that is an action.
    pub steps: Vec<Option<StepId>>,
    pub story: Vec<Moment>,
}

impl<'a> Plan<'a> {
    pub fn new(
        component: &'a Component,
        part: &Part,
        events: &[Occurrence],
        purpose: Option<&Purpose>,
    ) -> Self {
        let (nodes, flow, image) = process(part, events);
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
        for (&(pco, at), &node) in &image {
            plan.of_purpose[node] = true;
            plan.causes[node].extend(at.checked_sub(1).map(|before| image[&(pco, before)]));
            let earlier = purpose.into_iter().flat_map(|purpose| &purpose.wishes[pco][at].after);
            plan.orders.extend(earlier.map(|earlier| (image[earlier], node)));
        }
        let mut all = plan.causes.clone();
        plan.orders.iter().for_each(|&(earlier, later)| all[later].push(earlier));
        plan.sequence = topological(&all, |node| node);
        assert_eq!(plan.sequence.len(), all.len(), "an embedding has no cycle");
        let mut rank = vec![0; all.len()];
        plan.sequence.iter().enumerate().for_each(|(at, &node)| rank[node] = at);
        // The nearest cause first, since its message may make the others needless.
        plan.orders
            .sort_by_key(|&(earlier, later)| (rank[later], std::cmp::Reverse(rank[earlier])));
        plan
    }

    /// Where a node is, if it is an action.
    pub fn pco(&self, node: usize) -> Option<Pco> {
        match self.nodes[node] {
            Node::Event(_) => None,
            Node::Send(message) | Node::Receive(message) => Some(self.component.pco(message)),
        }
    }

    /// Orders the actions at a PCO as the component does.
    fn order_tester(&mut self, pco: Pco) {
        // For each event, the last actions at the PCO in its past or of its own.
        let mut fronts: Vec<Vec<usize>> = vec![Vec::new(); self.nodes.len()];
        for event in 0..self.nodes.len() {
            if !matches!(self.nodes[event], Node::Event(_)) {
                continue;
            }
            let mut front: Vec<_> =
                self.flow[event].iter().flat_map(|&c| &fronts[c]).copied().collect();
            front.sort_unstable();
            front.dedup();
            let is_receive = |node: &usize| matches!(self.nodes[*node], Node::Receive(_));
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

    /// Whether the run to pass has this order as it is.
    pub fn keeps(&self, (earlier, later): (usize, usize)) -> bool {
        past(&self.causes, &[later])[earlier]
    }

    pub fn coordinate(&mut self, (earlier, later): (usize, usize)) {
        self.causes[later].push(earlier);
        self.coordinated.push((earlier, later));
    }

    /// The testers at `pcos`, named after them. Coordination messages are numbered from 1.
    pub fn team(&self, pcos: &[Pco]) -> Team {
        let names = pcos.iter().map(|&pco| &self.component.pcos[pco]);
        let testers =
            names.map(|pco| Tester { name: pco.clone(), pco: pco.clone(), steps: Vec::new() });
        let steps = vec![None; self.nodes.len()];
        let mut team = Team { testers: testers.collect(), steps, story: Vec::new() };
        let seat = |node| self.pco(node).map(|pco| pcos.partition_point(|&other| other < pco));
        let mut signals = HashMap::<usize, Vec<usize>>::new();
        self.coordinated.iter().for_each(|&(from, to)| signals.entry(from).or_default().push(to));
        let (mut awaits, mut number) = (HashMap::<usize, Vec<Action>>::new(), 0);
        for &node in &self.sequence {
            let (direction, message) = match self.nodes[node] {
                Node::Send(message) => (Direction::Input, message),
                Node::Receive(message) => (Direction::Output, message),
                Node::Event(transition) => {
                    team.story.push(Moment::Event(self.component.show_binding(transition)));
                    continue;
                }
            };
            let Some(tester) = seat(node) else { continue };
            let own = |nodes: &[usize]| -> Vec<usize> {
                let steps = nodes.iter().flat_map(|&node| team.steps[node]);
                steps.filter(|step| step.0 == tester).map(|step| step.1).collect()
            };
            let (before, arrives_after) = (own(&self.causes[node]), own(&self.arrivals[node]));
            let mut after = before.clone();
            for action in awaits.remove(&node).unwrap_or_default() {
                after.push(team.push(tester, Step { after: before.clone(), ..Step::new(action) }));
            }
            let action = match direction {
                Direction::Input => Action::Send(self.component.message(message)),
                Direction::Output => Action::Receive(self.component.message(message)),
            };
            let purpose = self.of_purpose[node];
            let at = team.push(tester, Step { after, arrives_after, purpose, ..Step::new(action) });
            team.steps[node] = Some((tester, at));
            for (later, to) in
                signals.get(&node).into_iter().flatten().flat_map(|&n| Some((n, seat(n)?)))
            {
                number += 1;
                team.push(
                    tester,
                    Step { after: vec![at], ..Step::new(Action::Signal { number, to }) },
                );
                awaits.entry(later).or_default().push(Action::Await { number, from: tester });
            }
        }
        team
    }
}

impl Team {
    fn push(&mut self, tester: usize, mut step: Step) -> usize {
        let steps = &mut self.testers[tester].steps;
        reduce(&mut step.after, |at| &steps[at].after);
        step.arrives_after.sort_unstable();
        steps.push(step);
        self.story.push(Moment::Step((tester, steps.len() - 1)));
        steps.len() - 1
    }
}

type Image = std::collections::BTreeMap<ActionId, usize>;

/// The nodes of an embedding, their causes by tokens, and the node of each action of the purpose.
fn process(part: &Part, events: &[Occurrence]) -> (Vec<Node>, Vec<Vec<usize>>, Image) {
    let (mut nodes, mut flow, mut image) = (Vec::new(), Vec::<Vec<usize>>::new(), Image::new());
    // Tokens of one place and grade are taken oldest first, each run with its producer.
    let mut tokens: HashMap<_, VecDeque<(Option<usize>, Tokens)>> = HashMap::new();
    tokens.extend((0..).zip(&part.initial).map(|(slot, &n)| ((slot, 0), [(None, n)].into())));
    let (ordered, mut last) = (part.ordered(), vec![None; part.slots()]);
    for occurrence in events {
        let (step, first) = (&part.moves[occurrence.rule], nodes.len());
        let event = first + step.inputs.len();
        let mut causes: Vec<_> = (first..event).collect();
        let by_tokens = |slot: u32| (slot as usize) < part.places.len() && !ordered[slot as usize];
        for &(slot, grade, mut missing) in occurrence.takes.iter().filter(|each| by_tokens(each.0))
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
        nodes.extend(step.inputs.iter().map(|&message| Node::Send(message)));
        nodes.push(Node::Event(step.transition));
        nodes.extend(step.outputs.iter().map(|&message| Node::Receive(message)));
        flow.resize(event, Vec::new());
        flow.push(causes);
        flow.resize(nodes.len(), vec![event]);
        let mut free: Vec<_> = (first..nodes.len()).collect();
        let mut actions = occurrence.image.clone();
        actions.sort_unstable();
        for (action, message) in actions {
            let is_it = |&node: &usize| matches!(nodes[node], Node::Send(m) | Node::Receive(m) if m == message);
            image.extend(free.iter().position(is_it).map(|at| (action, free.remove(at))));
        }
    }
    (nodes, flow, image)
}
