//! Random place/transition nets that keep running.
//!
//! Arcs drawn at random give nets that are dead at once or unbounded. These nets are built as real
//! models are: cyclic processes that share resources, pass tokens through buffers and meet.

use std::ops::RangeInclusive;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::plain::{PlainNet, Transition};
use super::{Random, RegularGraph};

/// A family of nets. Start from a constant and change what matters:
/// `RandomNets { inhibitors: true, markings: 100..=2000, ..RandomNets::ORDINARY }`.
///
/// A feature that is on appears in some of the nets, and one that is off in none. About a third of
/// the nets have a dead marking, and about a third have a symmetry.
#[derive(Clone, Debug)]
pub(crate) struct RandomNets {
    pub weights: bool,
    pub inhibitors: bool,
    pub resets: bool,
    pub capacities: bool,
    pub priorities: bool,
    /// Every net gets a place that a process fills and nothing limits, so nearly all are unbounded.
    pub unbounded: bool,
    /// Every net has so many reachable markings, before the place of `unbounded` is added.
    pub markings: RangeInclusive<usize>,
}

impl RandomNets {
    /// Input and output arcs of weight 1.
    pub const ORDINARY: Self = Self {
        weights: false,
        inhibitors: false,
        resets: false,
        capacities: false,
        priorities: false,
        unbounded: false,
        markings: 20..=300,
    };

    /// Bounded nets with every kind of arc, capacities and priorities.
    pub const ALL_FEATURES: Self = Self {
        weights: true,
        inhibitors: true,
        resets: true,
        capacities: true,
        priorities: true,
        ..Self::ORDINARY
    };

    /// The nets of the seeds `0..count`.
    pub fn take(self, count: u64) -> impl Iterator<Item = String> {
        (0..count).map(move |seed| self.net(seed))
    }

    /// A net as `.cpnl` text. Its places are `p0`, `p1`, … and its transitions `t0`, `t1`, ….
    pub fn net(&self, seed: u64) -> String {
        let mut random = Random::seed_from_u64(seed);
        // Larger graphs need more processes: 4 for 300 markings, 6 for 5,000.
        let most_processes = (self.markings.end().ilog2() as usize / 2).max(2);
        for _ in 0..10_000 {
            let mut builder = Builder::new(self, &mut random);
            match seed % 6 {
                5 => builder.regular(2 * most_processes + 2),
                2 => builder.replicated(most_processes),
                _ => builder.processes(most_processes),
            }
            let mut net = builder.net;
            if net.markings(*self.markings.end()).is_some_and(|n| self.markings.contains(&n)) {
                if self.unbounded {
                    let heap = net.place(0);
                    net.transitions[0].outputs.push((heap, 1));
                }
                return net.to_string();
            }
        }
        panic!("no net of {self:?} was found");
    }
}

/// A cycle of states. The transition `steps[i]` leads from the place `states[i]` to the next.
#[derive(Clone)]
struct Process {
    states: Vec<usize>,
    steps: Vec<usize>,
}

struct Builder<'a> {
    family: &'a RandomNets,
    random: &'a mut Random,
    net: PlainNet,
    /// In a net that is to end in dead markings, each round of a process takes a token from here.
    fuel: Option<usize>,
}

impl<'a> Builder<'a> {
    fn new(family: &'a RandomNets, random: &'a mut Random) -> Self {
        let mut net = PlainNet::default();
        let fuel = random.random_ratio(1, 4).then(|| net.place(random.random_range(1..=3)));
        Self { family, random, net, fuel }
    }

    /// Different processes, coupled in a few random ways.
    fn processes(&mut self, most: usize) {
        let count = self.random.random_range(2..=most);
        let processes: Vec<_> = (0..count).map(|_| self.process()).collect();
        for _ in 0..self.random.random_range(1..=count + 2) {
            let pair: Vec<_> = processes.sample(self.random, 2).collect();
            match self.random.random_range(0..4) {
                0 => {
                    let units = self.random.random_range(1..=3);
                    let resource = self.net.place(units);
                    pair.iter().for_each(|process| self.hold(process, resource));
                }
                1 => self.buffer(pair[0], pair[1]),
                _ => self.shortcut(pair[0], pair[1]),
            }
        }
    }

    /// Copies of one process that share a resource, or else sit in a ring with a resource between
    /// neighbours, as the dining philosophers do.
    fn replicated(&mut self, most: usize) {
        let copies = self.random.random_range(2..=most);
        let in_ring = self.random.random_bool(0.5);
        let units = self.random.random_range(1..=2);
        let resources: Vec<_> =
            (0..if in_ring { copies } else { 1 }).map(|_| self.net.place(units)).collect();
        // Each copy is drawn from the same random numbers.
        let start = self.random.clone();
        for copy in 0..copies {
            *self.random = start.clone();
            let process = self.process();
            self.hold(&process, resources[copy % resources.len()]);
            if in_ring {
                self.hold(&process, resources[(copy + 1) % copies]);
            }
            match self.random.random_range(0..3) {
                0 => self.buffer(&process, &process),
                1 => self.shortcut(&process, &process),
                _ => {}
            }
        }
    }

    fn regular(&mut self, most_vertices: usize) {
        let graph = RegularGraph::draw(self.random, most_vertices);
        self.net = graph.pairing_net(self.fuel.is_none());
    }

    fn process(&mut self) -> Process {
        let length = self.random.random_range(2..=4);
        let tokens = *[1, 1, 1, 2, 3].choose(self.random).unwrap();
        let states: Vec<_> =
            (0..length).map(|at| self.net.place(if at == 0 { tokens } else { 0 })).collect();
        let mut process = Process { states, steps: Vec::new() };
        for from in 0..length {
            let step = self.step(Transition::default(), &process, from, (from + 1) % length);
            process.steps.push(self.net.transitions.len());
            self.net.transitions.push(step);
        }
        process
    }

    /// Makes `transition` move a token of `process` between the states at two positions.
    fn step(
        &self,
        transition: Transition,
        process: &Process,
        from: usize,
        to: usize,
    ) -> Transition {
        let mut transition = transition.moving(process.states[from], process.states[to]);
        transition.inputs.extend(self.fuel.filter(|_| to <= from).map(|fuel| (fuel, 1)));
        transition
    }

    /// The process takes units of a resource in one step, and gives them back in a later one. A
    /// shortcut past the second step loses the units, which is one source of deadlocks.
    fn hold(&mut self, process: &Process, resource: usize) {
        let take = self.random.random_range(0..process.steps.len() - 1);
        let give = self.random.random_range(take + 1..process.steps.len());
        let weight = self.weight(self.net.places[resource].tokens);
        self.net.transitions[process.steps[take]].inputs.push((resource, weight));
        self.net.transitions[process.steps[give]].outputs.push((resource, weight));
    }

    /// A place that one process fills and another empties. A capacity, an inhibitor arc or a
    /// complement place keeps it bounded.
    fn buffer(&mut self, producer: &Process, consumer: &Process) {
        let size = self.random.random_range(1..=5);
        let buffer = self.net.place(0);
        let put = *producer.steps.choose(self.random).unwrap();
        let get = *consumer.steps.choose(self.random).unwrap();
        let (put_weight, get_weight) = (self.weight(size), self.weight(size));
        self.net.transitions[put].outputs.push((buffer, put_weight));
        self.net.transitions[get].inputs.push((buffer, get_weight));
        if self.sometimes(self.family.capacities) {
            self.net.places[buffer].capacity = Some(size);
        } else if self.sometimes(self.family.inhibitors) {
            let limit = if self.family.weights { size } else { 1 };
            self.net.transitions[put].inhibitors.push((buffer, limit));
        } else {
            let free = self.net.place(size);
            self.net.transitions[put].inputs.push((free, put_weight));
            self.net.transitions[get].outputs.push((free, get_weight));
        }
        if self.sometimes(self.family.resets) {
            let state = self.position(consumer);
            let mut flush = self.step(Transition::default(), consumer, state, state);
            flush.resets.push(buffer);
            self.net.transitions.push(flush);
        }
    }

    /// A further transition of `process`, which may meet `other` or test one of its states.
    fn shortcut(&mut self, process: &Process, other: &Process) {
        let (from, to) = (self.position(process), self.position(process));
        let mut transition = self.step(Transition::default(), process, from, to);
        let (other_from, other_to) = (self.position(other), self.position(other));
        if self.sometimes(self.family.inhibitors) {
            let weight = self.weight(2);
            transition.inhibitors.push((other.states[other_from], weight));
        } else if process.states != other.states {
            transition = self.step(transition, other, other_from, other_to);
            // Both moves may have asked for fuel.
            transition.inputs.sort_unstable();
            transition.inputs.dedup();
        }
        if self.sometimes(self.family.priorities) {
            transition.priority = [1, 1, 500, 2000].choose(self.random).copied();
        }
        self.net.transitions.push(transition);
    }

    fn position(&mut self, process: &Process) -> usize {
        self.random.random_range(0..process.states.len())
    }

    fn weight(&mut self, most: u32) -> u32 {
        if self.sometimes(self.family.weights) { self.random.random_range(1..=most) } else { 1 }
    }

    fn sometimes(&mut self, allowed: bool) -> bool {
        allowed && self.random.random_ratio(2, 5)
    }
}

#[test]
fn every_feature_appears_just_when_it_is_allowed() {
    let all: Vec<_> = RandomNets::ALL_FEATURES.take(100).collect();
    let ordinary: String = RandomNets::ORDINARY.take(30).collect();
    for feature in [": 2;", "inhibitor", "reset", "capacity", "priority"] {
        let nets = all.iter().filter(|net| net.contains(feature)).count();
        assert!(nets >= 10 && !ordinary.contains(feature), "{feature} is in {nets} nets");
    }
}
