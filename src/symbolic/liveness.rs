//! Dead markings, home markings and live transitions.
//!
//! A *terminal* component is a strongly connected set of markings that no arc leaves. Every run can
//! end in one. So the home markings are the terminal component, if there is only one, and a
//! transition is live when it is enabled somewhere in each.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::Reachable;
use super::forest::NodeId;
use super::frame::Image;
use super::images::Preimages;
use super::relation::RelationId;
use super::saturation::Saturation;
use crate::budget::Halt;
use crate::structure::{PlaceArcs, TokenGame};

/// The work of a random run that is meant to end in a terminal component, for each arc of the net.
const RUN_PER_ARC: u64 = 200;

pub(super) struct Liveness {
    pub home: NodeId,
    /// For each set of transitions that was asked about, whether one of them can always occur again.
    pub is_live: Vec<bool>,
}

impl Reachable<'_> {
    /// The guards of real transitions, as a relation that changes nothing. No places may be fused.
    pub(super) fn guards(&mut self, transitions: impl Iterator<Item = u32>) -> RelationId {
        let mut tails = Vec::new();
        for transition in transitions.filter(|&t| !self.reduction.is_dead[t as usize]) {
            let all = self.reduction.restrict(&self.real.transitions[transition as usize]);
            let test = |arcs: PlaceArcs| PlaceArcs { gives: arcs.takes, resets: false, ..arcs };
            let tests: Vec<_> = all.filter(PlaceArcs::has_guard).map(test).collect();
            match self.space.relations.add_tail(&tests, &self.space.levels) {
                Some(tail) => tails.push(tail),
                None => return RelationId::IDENTITY,
            }
        }
        self.space.relations.of_tails(tails)
    }

    pub(super) fn dead_set(&mut self) -> Result<NodeId, Halt> {
        let guards = self.guards(0..self.real.transitions.len() as u32);
        self.space.disabling(self.found.all, guards)
    }

    /// The reachable markings from which a set cannot be reached.
    pub(super) fn cut_off_from(
        &mut self,
        target: NodeId,
        cache: &mut Preimages,
    ) -> Result<NodeId, Halt> {
        let reaching = self.space.preimage(self.found.all, target, RelationId::IDENTITY, cache)?;
        self.space.forest.difference(self.found.all, reaching)
    }

    /// For a net without dead markings.
    pub(super) fn liveness(&mut self, classes: &[Vec<u32>]) -> Result<Liveness, Halt> {
        let cache = &mut Preimages::of_any_steps();
        let initial = self.space.singleton(&self.reduction.net.initial)?;
        let mut home = self.found.all;
        let mut elsewhere = self.cut_off_from(initial, cache)?;
        if elsewhere != NodeId::EMPTY {
            home = self.terminal_in(elsewhere, cache)?;
            elsewhere = self.cut_off_from(home, cache)?;
        }
        let mut is_live = vec![true; classes.len()];
        self.strike_absent(home, classes, &mut is_live)?;
        if elsewhere == NodeId::EMPTY {
            return Ok(Liveness { home, is_live });
        }
        for (class, members) in classes.iter().enumerate() {
            if is_live[class] {
                let guards = self.guards(members.iter().copied());
                let disabling = self.space.disabling(self.found.all, guards)?;
                let enabling = self.space.forest.difference(self.found.all, disabling)?;
                let lost = self.cut_off_from(enabling, cache)?;
                if lost != NodeId::EMPTY {
                    let terminal = self.terminal_in(lost, cache)?;
                    self.strike_absent(terminal, classes, &mut is_live)?;
                }
            }
        }
        Ok(Liveness { home: NodeId::EMPTY, is_live })
    }

    /// Takes out the classes of which no member is enabled in a set.
    fn strike_absent(
        &mut self,
        set: NodeId,
        classes: &[Vec<u32>],
        is_live: &mut [bool],
    ) -> Result<(), Halt> {
        let mut counter = self.counter_of(set)?;
        for (members, is_live) in classes.iter().zip(is_live).filter(|(_, is_live)| **is_live) {
            *is_live = false;
            for &transition in members {
                *is_live = *is_live || self.enabling(&mut counter, transition)?.bits() > 0;
            }
        }
        Ok(())
    }

    /// A terminal component inside a set that no arc leaves.
    fn terminal_in(&mut self, mut closed: NodeId, cache: &mut Preimages) -> Result<NodeId, Halt> {
        let (net, space) = (&self.reduction.net, &mut self.space);
        let mut game = TokenGame::new(net);
        let mut random = Pcg64Mcg::seed_from_u64(0);
        let mut saturation = Saturation::new(space);
        loop {
            game.go_to(&space.levels.marking(&space.forest.first_marking(closed)));
            let until = game.work + RUN_PER_ARC * net.size();
            space.forest.budget.spend(RUN_PER_ARC * net.size())?;
            while game.work < until
                && let Some(&transition) = game.enabled().choose(&mut random)
            {
                game.fire(transition);
            }
            let node = space.singleton(game.marking())?;
            let start = Image { node, relation: RelationId::IDENTITY, context: RelationId::NONE };
            let onwards = saturation.image(space.levels.top(), start, space)?;
            let returning = space.preimage(onwards, node, RelationId::IDENTITY, cache)?;
            closed = space.forest.difference(onwards, returning)?;
            if closed == NodeId::EMPTY {
                return Ok(onwards);
            }
        }
    }

    /// The steps of real transitions as a relation, and whether one of them is always enabled and
    /// changes nothing, which no relation can say. No places may be fused.
    pub(super) fn steps_of(
        &mut self,
        transitions: impl Iterator<Item = u32>,
    ) -> (RelationId, bool) {
        let (mut tails, mut can_idle) = (Vec::new(), false);
        for transition in transitions.filter(|&t| !self.reduction.is_dead[t as usize]) {
            let all: Vec<_> =
                self.reduction.restrict(&self.real.transitions[transition as usize]).collect();
            let tail = self.space.relations.add_tail(&all, &self.space.levels);
            can_idle |= tail.is_none();
            tails.extend(tail);
        }
        (self.space.relations.of_tails(tails), can_idle)
    }

    /// Whether the graph has a cycle: some markings are left when those without a successor among
    /// the rest are dropped again and again. Only these `transitions` can lie on one.
    pub(super) fn has_cycle_of(&mut self, transitions: &[u32]) -> Result<bool, Halt> {
        let (relation, can_idle) = self.steps_of(transitions.iter().copied());
        if can_idle {
            return Ok(true);
        }
        let (mut left, mut cache) = (self.found.all, Preimages::of_one_step());
        loop {
            let fewer = self.space.preimage(left, left, relation, &mut cache)?;
            if fewer == left || fewer == NodeId::EMPTY {
                return Ok(fewer == left);
            }
            left = fewer;
        }
    }
}
