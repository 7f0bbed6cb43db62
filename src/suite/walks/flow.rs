//! Min-cost flow without capacities, by the primal-dual method.
//!
//! Each phase raises the node potentials by the distances from the nodes with a surplus, and then
//! sends a maximum flow over the edges whose reduced cost is 0. No edge with room ever has a
//! negative reduced cost, which makes the flow optimal once no surplus is left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::graph::Node;
use crate::limits::{Limits, Pacer, Stop};

/// The `room` of an arc before anything flows on it. No flow is nearly this large.
const UNLIMITED: u32 = u32::MAX;
const UNREACHED: u32 = u32::MAX;

/// An edge of the residual graph: an arc, or its reverse, whose `room` is the flow on the arc.
#[derive(Clone, Copy, Default)]
struct Edge {
    to: Node,
    /// The index of the edge in the other direction.
    twin: u32,
    /// How much more can flow on it.
    room: u32,
    cost: i32,
}

pub(super) struct Network {
    offsets: Vec<u32>,
    edges: Vec<Edge>,
    /// The edge of each arc, in the order given.
    arcs: Vec<u32>,
    surplus: Vec<i64>,
    potential: Vec<i64>,
}

impl Network {
    /// Takes each node's surplus and the source, target and cost of each arc. The surpluses add up
    /// to 0, and every node with a surplus reaches every node with a deficit.
    pub fn new(
        surplus: Vec<i64>,
        arcs: impl Iterator<Item = (Node, Node, u8)> + Clone,
        limits: &Limits,
    ) -> Result<Self, Stop> {
        let nodes = surplus.len();
        let count = arcs.clone().count();
        u32::try_from(2 * count).map_err(|_| Stop::Memory)?;
        limits.reserve(((2 * size_of::<Edge>() + 12) * count + 48 * nodes) as u64)?;
        let mut offsets = vec![0; nodes + 2];
        for (source, target, _) in arcs.clone() {
            offsets[source as usize + 2] += 1;
            offsets[target as usize + 2] += 1;
        }
        (2..offsets.len()).for_each(|row| offsets[row] += offsets[row - 1]);
        let mut edges = vec![Edge::default(); 2 * count];
        let mut next = |node: Node| {
            offsets[node as usize + 1] += 1;
            offsets[node as usize + 1] - 1
        };
        let place = |(source, target, cost): (Node, Node, u8)| {
            let forward = next(source);
            let back = next(target);
            let cost = i32::from(cost);
            edges[forward as usize] = Edge { to: target, twin: back, room: UNLIMITED, cost };
            edges[back as usize] = Edge { to: source, twin: forward, room: 0, cost: -cost };
            forward
        };
        let arcs = arcs.map(place).collect();
        Ok(Self { offsets, edges, arcs, surplus, potential: vec![0; nodes] })
    }

    /// The flow on each arc that clears every surplus at the least cost.
    pub fn solve(mut self, limits: &Limits) -> Result<Vec<u32>, Stop> {
        let mut pacer = limits.pacer();
        while self.surplus.iter().any(|&surplus| surplus > 0) {
            self.raise_potentials(&mut pacer)?;
            Tight::of(&self).saturate(&mut self, &mut pacer)?;
        }
        Ok(self.arcs.iter().map(|&edge| UNLIMITED - self.edges[edge as usize].room).collect())
    }

    fn row(&self, node: Node) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    fn sources(&self) -> impl Iterator<Item = Node> {
        (0..).zip(&self.surplus).filter(|(_, surplus)| **surplus > 0).map(|(node, _)| node)
    }

    fn reduced_cost(&self, from: Node, edge: &Edge) -> i64 {
        i64::from(edge.cost) + self.potential[from as usize] - self.potential[edge.to as usize]
    }

    /// Dijkstra's algorithm. Most edges cost nothing, and those bypass the heap.
    fn raise_potentials(&mut self, pacer: &mut Pacer<'_>) -> Result<(), Stop> {
        let mut distance = vec![i64::MAX; self.surplus.len()];
        let mut level: Vec<Node> = self.sources().collect();
        level.iter().for_each(|&node| distance[node as usize] = 0);
        let mut heap = BinaryHeap::new();
        let mut reached = 0;
        loop {
            while let Some(node) = level.pop() {
                pacer.tick()?;
                for edge in self.edges[self.row(node)].iter().filter(|edge| edge.room > 0) {
                    let through = reached + self.reduced_cost(node, edge);
                    if through < distance[edge.to as usize] {
                        distance[edge.to as usize] = through;
                        match through == reached {
                            true => level.push(edge.to),
                            false => heap.push(Reverse((through, edge.to))),
                        }
                    }
                }
            }
            let Some(Reverse((through, node))) = heap.pop() else { break };
            if through == distance[node as usize] {
                reached = through;
                level.push(node);
            }
        }
        let raised = self.potential.iter_mut().zip(distance);
        raised.for_each(|(potential, distance)| *potential += distance.min(reached));
        Ok(())
    }
}

/// The edges of reduced cost 0, on which Dinic's algorithm runs. An edge and its twin have opposite
/// reduced costs, so both are here or neither is.
struct Tight {
    offsets: Vec<u32>,
    /// Where each leads, and its number in the network.
    edges: Vec<(Node, u32)>,
    level: Vec<u32>,
    /// Each node's first edge that may still lead back to a surplus.
    cursor: Vec<u32>,
}

impl Tight {
    fn of(network: &Network) -> Self {
        let mut offsets = vec![0];
        let mut edges = Vec::new();
        for node in 0..network.surplus.len() as Node {
            let row = network.row(node).map(|number| (&network.edges[number], number as u32));
            let tight = row.filter(|(edge, _)| network.reduced_cost(node, edge) == 0);
            edges.extend(tight.map(|(edge, number)| (edge.to, number)));
            offsets.push(edges.len() as u32);
        }
        Self {
            level: vec![UNREACHED; network.surplus.len()],
            cursor: offsets.clone(),
            offsets,
            edges,
        }
    }

    /// Levels count from the surpluses and paths are sought from the deficits, so that one round
    /// serves deficits at every distance.
    fn saturate(&mut self, network: &mut Network, pacer: &mut Pacer<'_>) -> Result<(), Stop> {
        let mut sources: Vec<Node> = network.sources().collect();
        let (mut reached, mut path) = (Vec::new(), Vec::new());
        loop {
            sources.retain(|&node| network.surplus[node as usize] > 0);
            self.assign_levels(network, &sources, &mut reached);
            pacer.spend(reached.len() as u64)?;
            let mut served = false;
            for &node in &reached {
                if network.surplus[node as usize] < 0 {
                    served = true;
                    self.serve(network, node, &mut path);
                }
            }
            if !served {
                return Ok(());
            }
        }
    }

    fn assign_levels(&mut self, network: &Network, sources: &[Node], reached: &mut Vec<Node>) {
        reached.drain(..).for_each(|node| self.level[node as usize] = UNREACHED);
        reached.extend(sources);
        sources.iter().for_each(|&node| self.level[node as usize] = 0);
        let mut next = 0;
        while let Some(node) = reached.get(next).map(|&node| node as usize) {
            next += 1;
            self.cursor[node] = self.offsets[node];
            for &(to, edge) in
                &self.edges[self.offsets[node] as usize..self.offsets[node + 1] as usize]
            {
                if self.level[to as usize] == UNREACHED && network.edges[edge as usize].room > 0 {
                    self.level[to as usize] = self.level[node] + 1;
                    reached.push(to);
                }
            }
        }
    }

    /// Sends flow to `sink` along edges that each go one level up, until it has no deficit or no
    /// such path is left. `path` is a buffer for the edges, from the sink backwards.
    fn serve(&mut self, network: &mut Network, sink: Node, path: &mut Vec<u32>) {
        path.clear();
        let mut node = sink as usize;
        while network.surplus[sink as usize] < 0 {
            if network.surplus[node] > 0 {
                let wanted = network.surplus[node].min(-network.surplus[sink as usize]) as u32;
                let amount = path
                    .iter()
                    .map(|&edge| network.edges[edge as usize].room)
                    .fold(wanted, u32::min);
                for edge in path.drain(..) {
                    let twin = network.edges[edge as usize].twin;
                    network.edges[edge as usize].room -= amount;
                    network.edges[twin as usize].room += amount;
                }
                network.surplus[node] -= i64::from(amount);
                network.surplus[sink as usize] += i64::from(amount);
                node = sink as usize;
            } else if let Some((from, edge)) = self.step_back(network, node) {
                path.push(edge);
                node = from as usize;
            } else {
                self.level[node] = UNREACHED;
                let Some(edge) = path.pop() else { return };
                node = network.edges[edge as usize].to as usize;
            }
        }
    }

    /// A node one level down with room to `node`, and that edge.
    fn step_back(&mut self, network: &Network, node: usize) -> Option<(Node, u32)> {
        let below = self.level[node].checked_sub(1)?;
        while self.cursor[node] < self.offsets[node + 1] {
            let (from, edge) = self.edges[self.cursor[node] as usize];
            if self.level[from as usize] == below {
                let twin = network.edges[edge as usize].twin;
                if network.edges[twin as usize].room > 0 {
                    return Some((from, twin));
                }
            }
            self.cursor[node] += 1;
        }
        None
    }
}
