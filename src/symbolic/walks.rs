//! Counts paths a step at a time, by diagrams that hold the number of paths to each marking.
//!
//! The numbers are on the edges: a marking's is the product along its path, and each node's common
//! divisor is moved up to the edge above it. Parts of a net that run independently then share
//! nodes, since their counts are products. Synchronisation destroys that, so this is an attempt
//! within a budget.
//!
//! Parallel arcs make one path. Without resets, two arcs are parallel exactly when their
//! transitions have the same effect. So transitions are fired in classes of one effect, and each
//! class carries down the members that are still enabled.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::One;

use super::levels::Levels;
use super::relation::{Numbering, Relations};
use crate::budget::{Budget, Halt};
use crate::count::WalkCounts;
use crate::structure::PlaceArcs;

/// The work of handling one edge, apart from the digits of its number.
const EDGE: u64 = 250;

/// `factor` times the function that a node stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Scaled {
    factor: BigUint,
    node: u32,
}

/// A function from markings to counts. `None` is 0 everywhere.
type Function = Option<Scaled>;

const TERMINAL: u32 = 0;

pub(super) struct Walks<'a, 'b> {
    levels: &'a mut Levels,
    relations: &'a Relations,
    budget: &'a mut Budget<'b>,
    nodes: Numbering<Vec<(u32, Scaled)>>,
    /// The sum of each node's function.
    totals: Vec<BigUint>,
    /// Sets of tails that have one effect.
    classes: Numbering<Vec<u32>>,
    /// The classes by their top level.
    topmost: Vec<Vec<u32>>,
    /// Whether some transition is always enabled and changes nothing.
    always_loops: bool,
    sums: HashMap<(Scaled, Scaled), Scaled>,
    images: HashMap<(u32, Option<u32>), Function>,
}

impl<'a, 'b> Walks<'a, 'b> {
    /// `None` if a transition has a reset.
    pub fn new(
        transitions: &[Vec<PlaceArcs>],
        levels: &'a mut Levels,
        relations: &'a mut Relations,
        budget: &'a mut Budget<'b>,
    ) -> Option<Self> {
        let mut by_effect: BTreeMap<Vec<_>, Vec<_>> = BTreeMap::new();
        for all in transitions {
            if all.iter().any(|arcs| arcs.resets) {
                return None;
            }
            let effect = all.iter().filter(|arcs| arcs.has_effect()).map(|a| (a.place, a.change()));
            by_effect.entry(effect.collect()).or_default().push(relations.add_tail(all, levels));
        }
        let (mut classes, mut topmost) = (Numbering::default(), vec![Vec::new(); levels.all.len()]);
        let mut always_loops = false;
        for tails in by_effect.into_values() {
            match tails.into_iter().collect::<Option<Vec<_>>>() {
                Some(tails) => {
                    let top = tails.iter().map(|&tail| relations.level_of_tail(tail)).max()?;
                    topmost[top as usize].push(classes.number(tails));
                }
                None => always_loops = true,
            }
        }
        let mut nodes = Numbering::default();
        nodes.number(Vec::new());
        let (totals, sums, images) = (vec![BigUint::one()], HashMap::new(), HashMap::new());
        Some(Self {
            levels,
            relations,
            budget,
            nodes,
            totals,
            classes,
            topmost,
            always_loops,
            sums,
            images,
        })
    }

    /// Walks from the marking with these local states: at most `length` steps, or else until all
    /// walks have ended or come back to it.
    pub fn count(mut self, start: &[u32], length: Option<u64>) -> Result<WalkCounts, Halt> {
        let mut ends = Some(Scaled { factor: BigUint::one(), node: TERMINAL });
        for &local in start {
            ends = self.node(ends.into_iter().map(|below| (local, below)).collect())?;
        }
        let (mut paths, mut laps, mut steps) = (BigUint::ZERO, BigUint::ZERO, 0);
        while let Some(now) = ends.take() {
            paths += &now.factor * &self.totals[now.node as usize];
            if length == Some(steps) {
                break;
            }
            steps += 1;
            let next = self.image(start.len() - 1, &now, None)?;
            ends = self.add(next, self.always_loops.then_some(now))?;
            if length.is_none()
                && let Some(all) = ends.take()
            {
                laps += self.value(&all, start);
                ends = self.without(&all, start)?;
            }
        }
        Ok(if length.is_some() {
            WalkCounts::Short(paths)
        } else {
            WalkCounts::Laps { loop_free: paths, laps }
        })
    }

    fn node(&mut self, edges: BTreeMap<u32, Scaled>) -> Result<Function, Halt> {
        let mut factor = BigUint::ZERO;
        for below in edges.values() {
            self.budget.spend(EDGE + below.factor.bits() * (4 + below.factor.bits() / 64))?;
            factor = if factor.is_one() { factor } else { factor.gcd(&below.factor) };
        }
        if edges.is_empty() {
            return Ok(None);
        }
        let divide = |(local, below): (u32, Scaled)| {
            (local, Scaled { factor: below.factor / &factor, ..below })
        };
        let node = self.nodes.number(edges.into_iter().map(divide).collect());
        if node as usize == self.totals.len() {
            let edges = self.nodes[node].iter().map(|(_, below)| below);
            self.totals
                .push(edges.map(|below| &below.factor * &self.totals[below.node as usize]).sum());
        }
        Ok(Some(Scaled { factor, node }))
    }

    fn add(&mut self, left: Function, right: Function) -> Result<Function, Halt> {
        let (left, right) = match (left, right) {
            (Some(left), Some(right)) => (left, right),
            (left, right) => return Ok(left.or(right)),
        };
        if left.node == right.node {
            return Ok(Some(Scaled { factor: left.factor + right.factor, ..left }));
        }
        let bits = left.factor.bits().max(right.factor.bits());
        self.budget.spend(EDGE + bits * (4 + bits / 64))?;
        let common = left.factor.gcd(&right.factor);
        let divide = |each: Scaled| Scaled { factor: each.factor / &common, ..each };
        let key = (divide(left), divide(right));
        if let Some(known) = self.sums.get(&key) {
            return Ok(Some(times(known, &common)));
        }
        let mut edges = BTreeMap::new();
        for side in [&key.0, &key.1] {
            for (local, below) in self.nodes[side.node].clone() {
                self.add_edge(&mut edges, local, Some(times(&below, &side.factor)))?;
            }
        }
        let sum = self.node(edges)?;
        self.sums.extend(sum.clone().map(|sum| (key, sum)));
        Ok(sum.map(|sum| times(&sum, &common)))
    }

    fn add_edge(
        &mut self,
        edges: &mut BTreeMap<u32, Scaled>,
        local: u32,
        more: Function,
    ) -> Result<(), Halt> {
        self.budget.spend(EDGE)?;
        let sum = self.add(edges.remove(&local), more)?;
        edges.extend(sum.map(|sum| (local, sum)));
        Ok(())
    }

    /// The walks after one more step: of one class, or of any whose top level is at most `level`.
    fn image(&mut self, level: usize, ends: &Scaled, class: Option<u32>) -> Result<Function, Halt> {
        if !self.images.contains_key(&(ends.node, class)) {
            let classes = class.map_or_else(|| self.topmost[level].clone(), |class| vec![class]);
            let mut edges = BTreeMap::new();
            for (local, below) in self.nodes[ends.node].clone() {
                if class.is_none() && level > 0 {
                    let lower = self.image(level - 1, &below, None)?;
                    self.add_edge(&mut edges, local, lower)?;
                }
                for &class in &classes {
                    let Some((target, rest)) = self.fire(class, level, local)? else { continue };
                    let image = match rest {
                        Some(_) => self.image(level - 1, &below, rest)?,
                        None => Some(below.clone()),
                    };
                    self.add_edge(&mut edges, target, image)?;
                }
            }
            let image = self.node(edges)?;
            self.images.insert((ends.node, class), image);
        }
        Ok(self.images[&(ends.node, class)].as_ref().map(|image| times(image, &ends.factor)))
    }

    /// The local state after a class, if it enables a member, and the class of what those members
    /// still need below. That is `None` once one of them needs nothing more.
    fn fire(
        &mut self,
        class: u32,
        level: usize,
        local: u32,
    ) -> Result<Option<(u32, Option<u32>)>, Halt> {
        self.budget.spend(EDGE / 4 * self.classes[class].len() as u64)?;
        let (mut target, mut rests) = (None, Vec::new());
        for &member in &self.classes[class] {
            let tail = self.relations.tails[member];
            let event = &self.relations.events[tail.event];
            if event.level as usize != level {
                target = Some(local);
                rests.push(Some(member));
            } else if let Some(next) = self.levels.successor(level, local, &event.arcs) {
                target = Some(next);
                rests.push(tail.rest);
            }
        }
        rests.sort_unstable();
        rests.dedup();
        let rests: Option<Vec<_>> = rests.into_iter().collect();
        Ok(target.map(|target| (target, rests.map(|rests| self.classes.number(rests)))))
    }

    fn value(&self, function: &Scaled, locals: &[u32]) -> BigUint {
        let step = |at: Scaled, local: &u32| {
            let (_, below) = self.nodes[at.node].iter().find(|edge| edge.0 == *local)?;
            Some(times(below, &at.factor))
        };
        locals.iter().rev().try_fold(function.clone(), step).map_or(BigUint::ZERO, |at| at.factor)
    }

    /// The same function, but 0 at one marking.
    fn without(&mut self, function: &Scaled, locals: &[u32]) -> Result<Function, Halt> {
        let Some((local, lower)) = locals.split_last() else { return Ok(None) };
        let mut edges: BTreeMap<_, _> = self.nodes[function.node].iter().cloned().collect();
        let Some(below) = edges.remove(local) else { return Ok(Some(function.clone())) };
        edges.extend(self.without(&below, lower)?.map(|rest| (*local, rest)));
        Ok(self.node(edges)?.map(|rest| times(&rest, &function.factor)))
    }
}

fn times(function: &Scaled, factor: &BigUint) -> Scaled {
    Scaled { factor: &function.factor * factor, node: function.node }
}
