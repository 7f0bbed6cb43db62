//! A best-first search for one condition, on the agglomerated net and with stubborn sets.
//!
//! Each set starts from transitions of which one must occur before the condition can hold, and is
//! closed so that its members can be moved to the front of any way there (Kristensen and Valmari,
//! 2000). So a search that runs out of markings proves the condition unreachable.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::board::{Goal, News};
use super::game::Changes;
use super::linear::{Linear, Translator};
use super::markings::Markings;
use super::subject::{Changers, Subject};
use super::walks::shortened;
use crate::budget::Budget;
use crate::error::Result;
use crate::graph::Node;
use crate::net::{Rows, Tokens};
use crate::results::{Finding, Method, Trace};
use crate::structure::{Agglomerated, PlaceArcs, PtNet, TokenGame};

struct StubbornSets<'a> {
    net: &'a PtNet,
    changers: Changers,
    /// For each place: the transitions that lowering it can disable, those that raising it can,
    /// and, if it is ever reset, all that change it.
    readers: [Rows<u32>; 2],
    rivals: Rows<u32>,
    /// The last set that each transition has joined, and the same for the lists of each place.
    joined: Vec<u32>,
    listed: Vec<[u32; 5]>,
    number: u32,
    members: Vec<u32>,
    work: u64,
}

/// Tries to decide a goal of reachability.
pub(crate) fn search_stubbornly(
    subject: &Subject,
    goal: &Goal,
    budget: &mut Budget<'_>,
) -> Result<News> {
    let beyond = News::Beyond(Method::StubbornSets);
    let (Some(expanded), Goal::Reach(formula)) = (subject.plain(), goal) else { return Ok(beyond) };
    let mut translator =
        Translator { net: &expanded.net, ground: Some(&expanded.ground), is_exact: true };
    let condition = translator.translate(formula, true);
    if !translator.is_exact {
        return Ok(beyond);
    }
    let mut is_visible = vec![false; expanded.net.places()];
    condition.for_each_atom(&mut |atom| {
        atom.terms.iter().for_each(|it| is_visible[it.0 as usize] = true)
    });
    budget.spend(4 * subject.setup_work())?;
    let reduced = Agglomerated::new(&expanded.net, &is_visible);
    budget.spend(reduced.passes as u64 * 60 * reduced.net.size())?;
    if !reduced.net.has_small_numbers() {
        return Ok(beyond);
    }
    let trace = best_first(&reduced.net, &condition, budget)?.map(|steps| {
        let real = steps.into_iter().flat_map(|step| &reduced.sequences[step as usize]);
        let real = shortened(subject, formula.clone(), real.copied().collect(), budget.limits)?;
        Ok::<_, crate::error::Error>(Trace::of(expanded.bindings(real)))
    });
    Ok(News::Decided(Finding::truth(trace.is_some(), Method::StubbornSets, trace.transpose()?)))
}

/// The steps to a marking where the condition holds, if there is one.
fn best_first(
    net: &PtNet,
    condition: &Linear,
    budget: &mut Budget<'_>,
) -> Result<Option<Vec<u32>>> {
    let (mut game, mut sets) = (TokenGame::new(net), StubbornSets::new(net));
    let (mut markings, mut marking) =
        (Markings::new(&net.initial, budget.limits), net.initial.clone());
    let mut parents: Vec<(Node, u32)> = vec![(0, 0)];
    // Of markings that are as near, the newest comes first, since the game gets there soonest.
    let mut due = BinaryHeap::from([(Reverse(condition.distance(&marking)), 0)]);
    let (mut current, mut changes, evaluation) = (0, Changes::new(), 2 * condition.size());
    while let Some((Reverse(distance), node)) = due.pop() {
        if distance == 0 {
            let nodes = std::iter::successors(Some(node), |&it| Some(parents[it as usize].0));
            let mut steps: Vec<_> =
                nodes.take_while(|&it| it != 0).map(|it| parents[it as usize].1).collect();
            steps.reverse();
            return Ok(Some(steps));
        }
        markings.changes(std::mem::replace(&mut current, node), node, &mut changes);
        for &(place, tokens) in &changes {
            game.set(place, tokens, |_, _| ());
            marking[place as usize] = tokens;
        }
        sets.choose(condition, &game);
        for &step in sets.members.iter().filter(|&&step| game.is_enabled(step)) {
            let changing = net.transitions[step as usize].iter().filter(|arcs| arcs.has_effect());
            changes.clear();
            changes.extend(
                changing.map(|arcs| (arcs.place, arcs.after(marking[arcs.place as usize]))),
            );
            if markings.changed(node, &changes)? as usize == parents.len() {
                changes.iter().for_each(|&(place, tokens)| marking[place as usize] = tokens);
                due.push((Reverse(condition.distance(&marking)), parents.len() as Node));
                changes
                    .iter()
                    .for_each(|&(it, _)| marking[it as usize] = game.marking()[it as usize]);
                parents.push((node, step));
                sets.work += evaluation;
            }
        }
        let work = [&mut sets.work, &mut markings.work, &mut game.work].map(std::mem::take);
        budget.spend(100 + evaluation + work.iter().sum::<u64>())?;
    }
    Ok(None)
}

impl<'a> StubbornSets<'a> {
    fn new(net: &'a PtNet) -> Self {
        let mut is_reset = vec![false; net.places()];
        net.transitions.iter().flatten().for_each(|it| is_reset[it.place as usize] |= it.resets);
        Self {
            net,
            changers: Changers::new(net),
            readers: [
                net.transitions_by_place(|it| it.takes > 0),
                net.transitions_by_place(PlaceArcs::is_inhibitor),
            ],
            rivals: net.transitions_by_place(|it| is_reset[it.place as usize] && it.has_effect()),
            joined: vec![0; net.transitions.len()],
            listed: vec![[0; 5]; net.places()],
            number: 0,
            members: Vec::new(),
            work: 0,
        }
    }

    /// Adds one of a place's five lists: its changers, its readers or its rivals.
    fn add(&mut self, place: u32, list: usize) {
        if std::mem::replace(&mut self.listed[place as usize][list], self.number) == self.number {
            return;
        }
        let transitions = match list {
            0 | 1 => self.changers.of(place, list == 1),
            2 | 3 => self.readers[list - 2].row(place as usize),
            _ => self.rivals.row(place as usize),
        };
        self.work += 5 + 2 * transitions.len() as u64;
        let is_new = |it: &&u32| {
            std::mem::replace(&mut self.joined[**it as usize], self.number) != self.number
        };
        self.members.extend(transitions.iter().filter(is_new));
    }

    /// How many transitions moving a place would add to the set, at most.
    fn cost(&self, place: u32, raises: bool) -> usize {
        let is_listed = self.listed[place as usize][usize::from(raises)] == self.number;
        if is_listed { 0 } else { self.changers.of(place, raises).len() }
    }

    /// The cost of [`start`](Self::start), or `None` if the condition holds.
    fn cost_of(&self, condition: &Linear, marking: &[Tokens]) -> Option<usize> {
        match condition {
            Linear::Atom(atom) => (atom.lack(marking) > 0)
                .then(|| atom.terms.iter().map(|it| self.cost(it.0, it.1 > 0)).sum()),
            Linear::All(parts) => parts.iter().filter_map(|it| self.cost_of(it, marking)).min(),
            Linear::Any(parts) => parts.iter().map(|it| self.cost_of(it, marking)).sum(),
        }
    }

    /// Adds transitions of which one must occur before a condition that fails can hold.
    fn start(&mut self, condition: &Linear, marking: &[Tokens]) {
        match condition {
            Linear::Atom(atom) => {
                atom.terms.iter().for_each(|it| self.add(it.0, usize::from(it.1 > 0)))
            }
            Linear::Any(parts) => parts.iter().for_each(|part| self.start(part, marking)),
            Linear::All(parts) => {
                let failing = parts.iter().filter_map(|it| Some((self.cost_of(it, marking)?, it)));
                if let Some((_, part)) = failing.min_by_key(|it| it.0) {
                    self.start(part, marking);
                }
            }
        }
    }

    fn choose(&mut self, condition: &Linear, game: &TokenGame<'_>) {
        let marking = game.marking();
        self.number += 1;
        self.members.clear();
        self.start(condition, marking);
        let (mut done, mut enabled) = (0, 0);
        while let Some(&transition) =
            self.members.get(done).filter(|_| enabled < game.enabled().len())
        {
            done += 1;
            let all = &self.net.transitions[transition as usize];
            self.work += 10 + 4 * all.len() as u64;
            let unmet = all.iter().filter(|it| !it.allows(marking[it.place as usize]));
            let moves = unmet.map(|it| (it.place, marking[it.place as usize] < it.takes));
            if let Some((place, raises)) =
                moves.min_by_key(|&(place, raises)| self.cost(place, raises))
            {
                self.add(place, usize::from(raises));
                continue;
            }
            enabled += 1;
            for arcs in all.iter().filter(|arcs| arcs.has_effect()) {
                let lists = [(2, arcs.can_lower()), (3, arcs.can_raise()), (4, true)];
                lists
                    .into_iter()
                    .filter(|it| it.1)
                    .for_each(|(list, _)| self.add(arcs.place, list));
            }
        }
    }
}
