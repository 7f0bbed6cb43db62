//! Short walks that meet every wanted goal. The shortest are NP-hard to find, so this is greedy.
//!
//! A walk goes on to the nearest wanted goal, unless a new walk would get there in fewer steps.
//! A new walk starts with the shallowest wanted goal. On small graphs the best of several rounds
//! with random tie-breaks is kept. All budgets count work, so the result never depends on time.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{Goals, Walk, along, total_steps};
use crate::graph::{Graph, Node, ShortestPaths};
use crate::limits::{Limits, Pacer, Stop};

/// Rounds are repeated until they have looked at this many arcs in all, up to [`MAX_ROUNDS`].
const ROUNDS_WORK: u64 = 2_000_000;
const MAX_ROUNDS: u64 = 64;
/// One search for the next goal may look at `(SEARCH_WORK + SEARCH_PASSES * arcs) / goals` arcs.
/// Where goals are many, wider searches save only a few steps in a hundred.
const SEARCH_WORK: usize = 50_000_000;
const SEARCH_PASSES: usize = 8;

/// How long a suite may be.
#[derive(Clone, Copy)]
pub(crate) struct StepLimits {
    /// The most steps of one walk.
    pub max_length: u64,
    /// The most steps of all walks together.
    pub max_steps: u64,
}

/// Walks of at most `max_length` steps that meet the `wanted` goals, which must be within that
/// length. `None` if they have more than `max_steps` steps in all.
pub(crate) fn tour(
    graph: &Graph,
    shortest: &ShortestPaths,
    goals: Goals<'_>,
    wanted: &[bool],
    StepLimits { max_length, max_steps }: StepLimits,
    limits: &Limits,
) -> Result<Option<Vec<Walk>>, Stop> {
    limits.reserve((24 * graph.node_count() + 9 * wanted.len()) as u64)?;
    let count = wanted.iter().filter(|&&wanted| wanted).count();
    let mut greedy = GreedyTour {
        graph,
        shortest,
        goals,
        sources: goals.sources(graph),
        max_length,
        budget: (SEARCH_WORK + SEARCH_PASSES * graph.arc_count()) / count.max(1),
        wanted: Vec::new(),
        entries: Vec::new(),
        spent: Vec::new(),
        seen: vec![0; graph.node_count()],
        search: 0,
        queue: Vec::new(),
        rng: None,
        work: 0,
        pacer: limits.pacer(),
    };
    let mut best: Option<Vec<Walk>> = None;
    for round in 0..MAX_ROUNDS {
        greedy.rng = (round > 0).then(|| Pcg64::seed_from_u64(round));
        if let Some(mut walks) = greedy.round(wanted, max_steps)? {
            trim(graph, goals, wanted, &mut walks);
            let cost = |walks: &[Walk]| (total_steps(walks), walks.len());
            if best.as_ref().is_none_or(|best| cost(&walks) < cost(best)) {
                best = Some(walks);
            }
        }
        if greedy.work > ROUNDS_WORK {
            break;
        }
    }
    if let (Goals::Nodes, Some(walks)) = (goals, &mut best)
        && wanted[0]
        && walks.is_empty()
    {
        walks.push(Walk::new());
    }
    Ok(best)
}

/// A node that a search has reached, and by which arc from which entry of the queue.
#[derive(Clone, Copy)]
struct Reached {
    node: Node,
    parent: u32,
    arc: usize,
}

struct GreedyTour<'a> {
    graph: &'a Graph,
    shortest: &'a ShortestPaths,
    goals: Goals<'a>,
    sources: Vec<Node>,
    max_length: u64,
    /// How many arcs one search for the next goal may look at.
    budget: usize,
    wanted: Vec<bool>,
    /// If the goals are nodes, how many arcs lead into each from nodes that are still wanted. A
    /// node with few is visited first, since few later walks would pass it anyway.
    entries: Vec<u32>,
    /// The first `spent[node]` arcs of a node are known to meet nothing that is wanted.
    spent: Vec<u32>,
    /// For each node, the number of the last search that reached it.
    seen: Vec<u64>,
    /// The number of the current search.
    search: u64,
    queue: Vec<Reached>,
    rng: Option<Pcg64>,
    work: u64,
    pacer: Pacer<'a>,
}

impl GreedyTour<'_> {
    fn round(&mut self, wanted: &[bool], max_steps: u64) -> Result<Option<Vec<Walk>>, Stop> {
        let graph = self.graph;
        self.wanted = wanted.to_vec();
        self.spent = vec![0; graph.node_count()];
        self.work += (graph.node_count() + graph.arc_count()) as u64;
        if let Goals::Nodes = self.goals {
            self.wanted[0] = false;
            self.entries = vec![0; graph.node_count()];
            let entries = graph.pairs().filter(|&(source, _)| self.wanted[source as usize]);
            entries.for_each(|(_, target)| self.entries[target as usize] += 1);
        }
        let mut left = self.wanted.iter().filter(|&&wanted| wanted).count();
        let mut walks = Vec::new();
        let mut steps = 0;
        for node in graph.nodes() {
            while let Some(arc) = self.best_arc(node, 0) {
                let mut walk = along(graph, &self.shortest.path_to(node));
                walk.push(arc);
                let mut taken = 0;
                while taken < walk.len() {
                    left -= walk[taken..].iter().filter(|&&arc| self.meet(arc)).count();
                    taken = walk.len();
                    if left > 0 {
                        self.go_on(graph.target(walk[taken - 1]), &mut walk)?;
                    }
                }
                steps += walk.len() as u64;
                if steps > max_steps {
                    return Ok(None);
                }
                self.pacer.spend(walk.len() as u64)?;
                walk.shrink_to_fit();
                walks.push(walk);
            }
        }
        Ok(Some(walks))
    }

    /// Takes an arc, and tells whether its goal was wanted.
    fn meet(&mut self, arc: usize) -> bool {
        let goal = self.goals.of(self.graph, arc);
        let wanted = std::mem::take(&mut self.wanted[goal]);
        if wanted && matches!(self.goals, Goals::Nodes) {
            self.graph
                .successors(goal as Node)
                .iter()
                .for_each(|&next| self.entries[next as usize] -= 1);
        }
        wanted
    }

    /// Extends a walk that ends at `start` to the nearest goal that is worth it, breadth-first.
    fn go_on(&mut self, start: Node, walk: &mut Walk) -> Result<(), Stop> {
        self.search += 1;
        self.seen[start as usize] = self.search;
        self.queue.clear();
        self.queue.push(Reached { node: start, parent: 0, arc: 0 });
        // A new walk reaches the nodes below `floor` in fewer steps than this search has taken.
        let mut level = 0..1;
        let mut floor = 0;
        let mut work = 0;
        'search: for distance in 0..self.max_length - walk.len() as u64 {
            for entry in level.clone() {
                if let Some(arc) = self.best_arc(self.queue[entry].node, floor) {
                    let back = std::iter::successors(Some(entry), |&at| {
                        Some(self.queue[at].parent as usize)
                    });
                    let before = walk.len();
                    walk.extend(back.take_while(|&at| at > 0).map(|at| self.queue[at].arc));
                    walk[before..].reverse();
                    walk.push(arc);
                    break 'search;
                }
            }
            floor = self.shortest.nodes_within(distance) as Node;
            for entry in level.clone() {
                let arcs = self.graph.arcs(self.queue[entry].node);
                work += arcs.len();
                for arc in arcs {
                    let node = self.graph.target(arc);
                    if node >= floor
                        && std::mem::replace(&mut self.seen[node as usize], self.search)
                            != self.search
                    {
                        self.queue.push(Reached { node, parent: entry as u32, arc });
                    }
                }
            }
            level = level.end..self.queue.len();
            if level.is_empty() || work > self.budget {
                break;
            }
        }
        self.work += work as u64;
        self.pacer.spend(work as u64 + 1)
    }

    /// An arc from `node` that meets a wanted goal. Goals with a source below `floor` are left to a
    /// new walk, which reaches them sooner. An arc after which another wanted goal is one step away
    /// is preferred, and then the one whose target has the fewest `entries`.
    fn best_arc(&mut self, node: Node, floor: Node) -> Option<usize> {
        let graph = self.graph;
        let goals = self.goals;
        let wanted = &self.wanted;
        let open = |&arc: &usize| {
            let goal = goals.of(graph, arc);
            wanted[goal] && self.sources[goal] >= floor
        };
        let urgency = |&arc: &usize| {
            let target = graph.target(arc);
            let goal = goals.of(graph, arc);
            let mut onward = graph.arcs(target).take(CHOICES).map(|next| goals.of(graph, next));
            let ends = !onward.any(|next| next != goal && wanted[next]);
            let chances = self.entries.get(target as usize).copied().unwrap_or(0);
            let tie_break = self.rng.as_mut().map_or(0, |rng| rng.random_range(0..TIE_BREAK));
            (ends, u64::from(chances) * TIE_BREAK / 2 + tie_break)
        };
        let row = graph.arcs(node);
        let spent = &mut self.spent[node as usize];
        let mut row = row.start + *spent as usize..row.end;
        while !row.is_empty() && !wanted[goals.of(graph, row.start)] {
            row.start += 1;
            *spent += 1;
        }
        row.filter(open).take(CHOICES).min_by_key(urgency)
    }
}

/// How many arcs of a node are weighed against each other.
const CHOICES: usize = 16;
/// A random tie-break lies in `0..TIE_BREAK`, and one of `entries` counts as `TIE_BREAK / 2`.
const TIE_BREAK: u64 = 1 << 16;

/// Cuts from the end of each walk what other steps cover too.
fn trim(graph: &Graph, goals: Goals<'_>, wanted: &[bool], walks: &mut Vec<Walk>) {
    let mut uses = vec![0_u32; wanted.len()];
    for &arc in walks.iter().flatten() {
        let uses = &mut uses[goals.of(graph, arc)];
        *uses = uses.saturating_add(1);
    }
    walks.retain_mut(|walk| {
        while let Some(goal) = walk.last().map(|&arc| goals.of(graph, arc))
            && (uses[goal] > 1 || !wanted[goal])
        {
            uses[goal] = uses[goal].saturating_sub(1);
            walk.pop();
        }
        !walk.is_empty()
    });
}
