//! Draws distinct paths from too many to list.
//!
//! Where the extensions of every prefix can be counted, a uniform rank leads to a uniform path.
//! The counts are memoised on what of a prefix can still matter: its last node, its length, and
//! its visits to the nodes that it may meet again. Past a budget of work, random walks serve.

use hashbrown::{HashMap, HashSet};
use num_bigint::BigUint;
use num_traits::Zero;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::paths::{PathRule, PathSet, Prefix};
use crate::graph::{Components, Graph, Node};
use crate::limits::{Limits, Stop};

/// Counting gives up after building `WORK + WORK_PER_ARC * arcs` words of its memo's keys.
const WORK: u64 = 200_000_000;
const WORK_PER_ARC: u64 = 32;

pub(crate) struct Sample {
    /// In lexicographic order.
    pub paths: Vec<Vec<Node>>,
    pub uniform: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct SampleRequest {
    /// How many paths to draw.
    pub size: u64,
    pub seed: u64,
    /// The most steps of all paths together.
    pub max_steps: u64,
}

/// Up to `size` requirements that `covered` lacks, or `None` if they have more than `max_steps`
/// steps in all. The `rule` must admit finitely many paths, and the graph have no parallel arcs.
pub(crate) fn sample_paths(
    graph: &Graph,
    rule: PathRule,
    covered: &PathSet,
    SampleRequest { size, seed, max_steps }: SampleRequest,
    limits: &Limits,
) -> Result<Option<Sample>, Stop> {
    let budget = WORK + WORK_PER_ARC * graph.arc_count() as u64;
    let mut sampler = PathSampler::new(graph, rule, seed, budget, limits)?;
    let mut paths = Vec::new();
    let mut steps = 0;
    let mut pacer = limits.pacer();
    while (paths.len() as u64) < size
        && let Some(path) = sampler.draw()
    {
        pacer.spend(path.len() as u64)?;
        if !covered.contains(path) {
            steps += path.len() as u64 - 1;
            if steps > max_steps {
                return Ok(None);
            }
            paths.push(path.to_vec());
        }
    }
    paths.sort_unstable();
    Ok(Some(Sample { paths, uniform: matches!(sampler.method, Method::Ranks { .. }) }))
}

/// Gives every requirement once, in random order.
pub(super) struct PathSampler<'a> {
    graph: &'a Graph,
    prefix: Prefix,
    rng: Pcg64,
    method: Method<'a>,
}

enum Method<'a> {
    /// A Fisher-Yates shuffle of the ranks, of which only the displaced ones are stored.
    Ranks { counts: Counts<'a>, left: BigUint, displaced: HashMap<BigUint, BigUint> },
    /// The tree of the prefixes walked so far, and those of them that have been drawn. A prefix is
    /// drawn after all its extensions, so long paths come first.
    Walks { children: HashMap<(usize, Node), usize>, drawn: HashSet<usize> },
}

impl<'a> PathSampler<'a> {
    pub fn new(
        graph: &'a Graph,
        rule: PathRule,
        seed: u64,
        budget: u64,
        limits: &Limits,
    ) -> Result<Self, Stop> {
        let mut prefix = Prefix::new(rule, graph.node_count());
        let mut counts = Counts::new(graph, limits)?;
        let method = match counts.fill(&mut prefix, budget, limits)? {
            Some(left) => Method::Ranks { counts, left, displaced: HashMap::new() },
            None => Method::Walks { children: HashMap::new(), drawn: HashSet::new() },
        };
        Ok(Self { graph, prefix, rng: Pcg64::seed_from_u64(seed), method })
    }

    pub fn draw(&mut self) -> Option<&[Node]> {
        let Self { graph, prefix, rng, method } = self;
        prefix.restart();
        match method {
            Method::Ranks { left, .. } if left.is_zero() => return None,
            Method::Ranks { counts, left, displaced } => {
                let slot = below(left, rng);
                *left -= 1_u8;
                let last = displaced.remove(&*left).unwrap_or_else(|| left.clone());
                let rank = match slot == *left {
                    true => last,
                    false => displaced.insert(slot.clone(), last).unwrap_or(slot),
                };
                counts.unrank(prefix, rank);
            }
            Method::Walks { drawn, .. } if drawn.contains(&0) => return None,
            Method::Walks { children, drawn } => {
                let mut at = 0;
                let mut open = Vec::new();
                loop {
                    let spent =
                        |next| children.get(&(at, next)).is_some_and(|child| drawn.contains(child));
                    open.clear();
                    open.extend(
                        graph
                            .successors(prefix.last())
                            .iter()
                            .filter(|&&next| prefix.admits(next) && !spent(next)),
                    );
                    let Some(&next) = open.choose(rng) else { break };
                    let fresh = children.len() + 1;
                    at = *children.entry((at, next)).or_insert(fresh);
                    prefix.push(next);
                }
                drawn.insert(at);
            }
        }
        Some(&prefix.path)
    }
}

/// A uniform number below `bound`, which is not 0.
fn below(bound: &BigUint, rng: &mut Pcg64) -> BigUint {
    let digits = bound.bits().div_ceil(32);
    loop {
        let number = BigUint::new((0..digits).map(|_| rng.next_u32()).collect());
        let number = number >> (32 * digits - bound.bits());
        if number < *bound {
            return number;
        }
    }
}

/// Leaves `size` of the true entries true, drawn uniformly, and sets the others to false.
pub(crate) fn sample_goals(wanted: &mut [bool], size: u64, seed: u64) {
    let mut goals: Vec<_> = (0..wanted.len()).filter(|&goal| wanted[goal]).collect();
    let size = goals.len().min(usize::try_from(size).unwrap_or(usize::MAX));
    let (_, dropped) = goals.partial_shuffle(&mut Pcg64::seed_from_u64(seed), size);
    dropped.iter().for_each(|&goal| wanted[goal] = false);
}

/// How many requirements start with each prefix.
struct Counts<'a> {
    graph: &'a Graph,
    /// The strongly connected components of the graph without its arcs into node 0.
    components: Components,
    /// Whether a node lies on a cycle that avoids node 0. Any other is met once at most between
    /// two visits to node 0, so its own visits never hold a path back.
    on_cycle: Vec<bool>,
    has_cycle: bool,
    /// Whether some arc leads into node 0.
    returns_home: bool,
    memo: HashMap<Box<[u32]>, BigUint>,
    key: Vec<u32>,
    reached: Vec<bool>,
}

impl<'a> Counts<'a> {
    fn new(graph: &'a Graph, limits: &Limits) -> Result<Self, Stop> {
        let components = Components::opened(graph, limits)?;
        let stays = |node, &next: &Node| next != 0 && components.of(next) == components.of(node);
        let on_cycle: Vec<_> = graph
            .nodes()
            .map(|node| graph.successors(node).iter().any(|next| stays(node, next)))
            .collect();
        Ok(Self {
            graph,
            components,
            has_cycle: on_cycle.contains(&true),
            on_cycle,
            returns_home: graph.pairs().any(|(_, target)| target == 0),
            memo: HashMap::new(),
            key: Vec::new(),
            reached: vec![false; graph.node_count()],
        })
    }

    /// Sets `key` so that prefixes with the same key have the same extensions.
    fn set_key(&mut self, prefix: &Prefix) {
        let rule = prefix.rule;
        let last = prefix.last();
        let length = if rule.max_length == u64::MAX { 0 } else { prefix.path.len() as u32 };
        self.key.clear();
        self.key.extend([last, length]);
        if rule.repeats == u64::MAX {
            return;
        }
        self.key.push(prefix.visits[0] as u32);
        let starts_again = self.returns_home && prefix.visits[0] < rule.repeats;
        if self.has_cycle && self.returns_home && rule.repeats > 1 {
            let ahead = |node| starts_again || self.components.of(node) > self.components.of(last);
            let start = self.key.len();
            self.key.extend(
                prefix.path.iter().filter(|&&node| self.on_cycle[node as usize] && ahead(node)),
            );
            self.key[start..].sort_unstable();
            self.key.push(Node::MAX);
        }
        if self.on_cycle[last as usize] && !starts_again {
            let start = self.key.len();
            // Pairs of a node that the path can still reach in this component, and its visits.
            let mut from = Some(last);
            let mut next = start;
            while let Some(node) = from {
                for &to in self.graph.successors(node) {
                    let visits = prefix.visits[to as usize];
                    let open =
                        visits < rule.repeats && self.components.of(to) == self.components.of(last);
                    if open && !std::mem::replace(&mut self.reached[to as usize], true) {
                        self.key.extend([to, visits as u32]);
                    }
                }
                from = self.key.get(next).copied();
                next += 2;
            }
            self.key[start..]
                .iter()
                .step_by(2)
                .for_each(|&node| self.reached[node as usize] = false);
        }
    }

    /// Counts all requirements, depth-first. `None` if that takes more than `budget`.
    fn fill(
        &mut self,
        prefix: &mut Prefix,
        budget: u64,
        limits: &Limits,
    ) -> Result<Option<BigUint>, Stop> {
        let graph = self.graph;
        let mut pacer = limits.pacer();
        let mut work = 0;
        let mut calls = vec![(graph.arcs(0), BigUint::from(1_u8))];
        while let Some((arcs, sum)) = calls.last_mut() {
            if let Some(next) = arcs.map(|arc| graph.target(arc)).find(|&next| prefix.admits(next))
            {
                prefix.push(next);
                self.set_key(prefix);
                match self.memo.get(&self.key[..]) {
                    Some(count) => {
                        *sum += count;
                        prefix.pop();
                    }
                    None => calls.push((graph.arcs(next), 1_u8.into())),
                }
            } else {
                let count = std::mem::take(sum);
                calls.pop();
                let Some((_, sum)) = calls.last_mut() else { return Ok(Some(count)) };
                *sum += &count;
                work += count.bits() / 32;
                self.set_key(prefix);
                self.memo.insert(self.key[..].into(), count);
                prefix.pop();
            }
            work += 2 * self.key.len() as u64;
            pacer.spend(self.key.len() as u64)?;
            if work > budget {
                break;
            }
        }
        Ok(None)
    }

    /// Extends a prefix to the requirement of this rank among those that start with it.
    fn unrank(&mut self, prefix: &mut Prefix, mut rank: BigUint) {
        while !rank.is_zero() {
            rank -= 1_u8;
            for &next in self.graph.successors(prefix.last()) {
                if prefix.admits(next) {
                    prefix.push(next);
                    self.set_key(prefix);
                    let count = &self.memo[&self.key[..]];
                    if rank < *count {
                        break;
                    }
                    rank -= count;
                    prefix.pop();
                }
            }
        }
    }
}
