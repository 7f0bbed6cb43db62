//! Grows a prefix, by all possible extensions of one size at a time.
//!
//! An extension's size and cut are found from those of its largest cause, by walking only the rest
//! of its past. The finer parts of the order are computed only where equal markings tie in size.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::budget::{Budget, Effort};
use super::concurrency::{Concurrency, ConditionSet};
use super::cut::{Cut, WorkingCut};
use super::{Condition, ConditionId, Ending, Event, EventId, Prefix, Slot, System, Token};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, Stop};
use crate::net::Rows;

/// Extensions that wait for their turn may outnumber the limit on events by this factor.
const WAITING_FACTOR: usize = 16;
const MIN_WAITING: usize = 1 << 14;

/// The steps charged for each event of a configuration that must be ranked against another.
const RANK_STEPS: u64 = 16;

/// Unfolds a system until the prefix is complete, or would exceed its budget.
pub(in crate::unfold) fn build(
    system: &mut impl System,
    budget: Budget,
    limits: &Limits,
) -> Result<(Prefix, Ending)> {
    let mut builder = Builder::new(system, budget, limits);
    let ending = builder.run().or_else(|error| match error.kind() {
        ErrorKind::Stopped(stop) => Ok(Ending::Stopped(stop)),
        _ => Err(error),
    })?;
    Ok((builder.prefix, ending))
}

/// An event that could be added to the prefix.
struct Extension {
    rule: usize,
    outcome: u32,
    preset: Box<[ConditionId]>,
    gives: Vec<Token>,
}

/// Where a marking differs from the initial one, sorted by slot.
type MarkingChanges = Box<[(Slot, Option<u64>)]>;

/// Orders the configurations of one size.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// `(rule, outcome)` of each event, sorted.
    parikh: Vec<(usize, u32)>,
    /// `(depth, rule, outcome)` of each event, sorted.
    foata: Vec<(u32, usize, u32)>,
}

struct Builder<'a, S> {
    system: &'a mut S,
    presets: Vec<Vec<Slot>>,
    /// The rules that take from each slot.
    takers: Rows<usize>,
    prefix: Prefix,
    concurrency: Concurrency,
    /// By event, the cut of its local configuration. Empty for a cut-off.
    cuts: Vec<Cut>,
    working_cut: WorkingCut,
    /// The markings of the local configurations so far. A later event with one is a cut-off.
    markings: HashSet<MarkingChanges>,
    /// By the size of their local configurations.
    waiting: BTreeMap<u32, Vec<Extension>>,
    /// How many have been queued in all.
    extensions: usize,
    /// By slot, the conditions that may join the newest in a preset. Empty between events.
    offers: Vec<Vec<ConditionId>>,
    /// The slots that have been seen to hold two tokens at once.
    unsafe_slots: Vec<Slot>,
    max_events: usize,
    effort: Effort<'a>,
}

impl<'a, S: System> Builder<'a, S> {
    fn new(system: &'a mut S, budget: Budget, limits: &'a Limits) -> Self {
        let slots = system.slots();
        let presets = system.presets();
        let takers = Rows::grouped(slots, || {
            let rules = presets.iter().enumerate();
            rules.flat_map(|(rule, preset)| preset.iter().map(move |&slot| (slot as usize, rule)))
        });
        let mut prefix = Prefix::default();
        let mut initial = vec![None; slots];
        for (id, token) in (0..).zip(system.initial()) {
            initial[token.slot as usize] = Some(id);
            prefix.conditions.push(Condition { token, producer: None });
        }
        Self {
            system,
            presets,
            takers,
            prefix,
            concurrency: Concurrency::default(),
            cuts: Vec::new(),
            working_cut: WorkingCut::new(initial),
            markings: [MarkingChanges::default()].into(),
            waiting: BTreeMap::new(),
            extensions: 0,
            offers: vec![Vec::new(); slots],
            unsafe_slots: Vec::new(),
            max_events: budget.events,
            effort: Effort::new(budget, limits),
        }
    }

    fn run(&mut self) -> Result<Ending> {
        self.extend(0..self.prefix.conditions.len() as ConditionId, &ConditionSet::default())?;
        while let Some((size, level)) = self.waiting.pop_first() {
            let cutoffs = self.cutoffs(&level)?;
            for (extension, cutoff) in level.into_iter().zip(cutoffs) {
                let event = self.add(extension, size, cutoff)?;
                if self.unsafe_slots.is_empty() && self.system.stops_at(&self.prefix, event) {
                    return Ok(Ending::Reached(event));
                }
            }
            // A whole level is finished first, so that one restart can make many slots counted.
            if !self.unsafe_slots.is_empty() {
                return Ok(Ending::Unsafe(std::mem::take(&mut self.unsafe_slots)));
            }
        }
        Ok(Ending::Complete)
    }

    /// Which of these extensions, all of one size, are cut-offs.
    fn cutoffs(&mut self, level: &[Extension]) -> Result<Vec<bool>> {
        let mut least: HashMap<MarkingChanges, (usize, Option<Rank>)> = HashMap::new();
        for (at, extension) in level.iter().enumerate() {
            let cut = self.cut(extension)?;
            let marking = self.marking(&cut, extension);
            if self.markings.contains(&marking) {
                continue;
            }
            let (best, best_rank) = least.entry(marking).or_insert((at, None));
            if *best != at {
                let rank = self.rank(extension);
                self.effort.spend(RANK_STEPS * rank.parikh.len() as u64)?;
                if rank < *best_rank.get_or_insert_with(|| self.rank(&level[*best])) {
                    (*best, *best_rank) = (at, Some(rank));
                }
            }
        }
        let mut cutoffs = vec![true; level.len()];
        for (marking, (best, _)) in least {
            cutoffs[best] = false;
            self.markings.insert(marking);
        }
        Ok(cutoffs)
    }

    fn depth(&self, preset: &[ConditionId]) -> u32 {
        1 + self
            .prefix
            .causes(preset)
            .map(|cause| self.prefix.event(cause).depth)
            .max()
            .unwrap_or(0)
    }

    fn rank(&self, extension: &Extension) -> Rank {
        let past = self.prefix.past(&extension.preset).into_iter().map(|id| self.prefix.event(id));
        let mut foata: Vec<_> = past.map(|each| (each.depth, each.rule, each.outcome)).collect();
        foata.push((self.depth(&extension.preset), extension.rule, extension.outcome));
        foata.sort_unstable();
        let mut parikh: Vec<_> = foata.iter().map(|&(_, rule, outcome)| (rule, outcome)).collect();
        parikh.sort_unstable();
        Rank { parikh, foata }
    }

    /// The largest cause of a preset, and the events of its past that are not in that cause's.
    fn split_past(&self, preset: &[ConditionId]) -> (Option<EventId>, Vec<EventId>) {
        let Some(base) = self.prefix.causes(preset).max() else { return (None, Vec::new()) };
        // There is no conflict, so a walk backwards meets the base's past only at its cut.
        let outside = |&condition: &ConditionId| {
            let Condition { token, producer } = self.prefix.condition(condition);
            producer.filter(|_| !self.cuts[base as usize].holds(token.slot, condition))
        };
        let mut rest = Vec::new();
        let mut pending: std::collections::BinaryHeap<_> =
            preset.iter().filter_map(outside).collect();
        while let Some(event) = pending.pop() {
            if rest.last() != Some(&event) {
                rest.push(event);
                pending.extend(self.prefix.event(event).preset.iter().filter_map(outside));
            }
        }
        rest.reverse();
        (Some(base), rest)
    }

    /// The cut after an extension, whose postset is numbered as if it were added next.
    fn cut(&mut self, extension: &Extension) -> Result<Cut, Stop> {
        let (base, rest) = self.split_past(&extension.preset);
        let Self { prefix, working_cut, unsafe_slots, .. } = self;
        for &(slot, held) in base.map_or(&[][..], |base| self.cuts[base as usize].changes()) {
            working_cut.set(slot, held);
        }
        let slot = |condition| prefix.condition(condition).token.slot;
        let mut fire = |preset: &[_], gives: &mut dyn Iterator<Item = (ConditionId, Slot)>| {
            preset.iter().for_each(|&condition| _ = working_cut.set(slot(condition), None));
            for (condition, slot) in gives {
                unsafe_slots.extend(working_cut.set(slot, Some(condition)).map(|_| slot));
            }
        };
        for event in rest.iter().map(|&event| prefix.event(event)) {
            fire(&event.preset, &mut event.postset.clone().map(|id| (id, slot(id))));
        }
        let ids = prefix.conditions.len() as ConditionId..;
        fire(&extension.preset, &mut ids.zip(extension.gives.iter().map(|token| token.slot)));
        let cut = working_cut.take();
        self.effort.spend((1 + rest.len() + cut.changes().len()) as u64)?;
        Ok(cut)
    }

    fn marking(&self, cut: &Cut, extension: &Extension) -> MarkingChanges {
        let conditions = &self.prefix.conditions;
        let value = |condition: ConditionId| match conditions.get(condition as usize) {
            Some(condition) => condition.token.value,
            None => extension.gives[condition as usize - conditions.len()].value,
        };
        let changes = cut.changes().iter().map(|&(slot, held)| (slot, held.map(value)));
        changes.filter(|&(slot, held)| held != self.working_cut.initial(slot).map(value)).collect()
    }

    fn add(&mut self, extension: Extension, size: u32, cutoff: bool) -> Result<EventId> {
        let first = self.prefix.conditions.len();
        let room = first + extension.gives.len() < ConditionId::MAX as usize;
        if self.prefix.events.len() >= self.max_events || !room {
            return Err(Stop::MaxEvents.into());
        }
        let cut = if cutoff { Cut::default() } else { self.cut(&extension)? };
        self.cuts.push(cut);
        let Extension { rule, outcome, preset, gives } = extension;
        let id = self.prefix.events.len() as EventId;
        let postset = first as ConditionId..(first + gives.len()) as ConditionId;
        let given = gives.into_iter().map(|token| Condition { token, producer: Some(id) });
        self.prefix.conditions.extend(given);
        let beside = (!cutoff).then(|| self.concurrency.beside(&preset));
        let depth = self.depth(&preset);
        let event = Event { rule, outcome, preset, postset: postset.clone(), size, depth, cutoff };
        self.prefix.events.push(event);
        if let Some(beside) = beside {
            self.extend(postset, &beside)?;
        }
        Ok(id)
    }

    /// Queues every extension that takes some of `postset`, the newest conditions. `beside` has the
    /// older conditions that are concurrent with them.
    fn extend(&mut self, postset: Range<ConditionId>, beside: &ConditionSet) -> Result<()> {
        self.concurrency.add(postset.clone(), beside);
        let mut offered = Vec::new();
        let mut rules = Vec::new();
        for condition in beside.iter().chain(postset.clone()) {
            self.effort.spend(1)?;
            let slot = self.prefix.condition(condition).token.slot;
            let offers = &mut self.offers[slot as usize];
            if offers.is_empty() {
                offered.push(slot);
            } else if condition >= postset.start {
                self.unsafe_slots.push(slot);
            }
            offers.push(condition);
            if condition >= postset.start {
                rules.extend(self.takers.row(slot as usize));
            }
        }
        rules.sort_unstable();
        rules.dedup();
        if self.unsafe_slots.is_empty() {
            rules.into_iter().try_for_each(|rule| self.extend_by(rule, postset.start))?;
        }
        offered.into_iter().for_each(|slot| self.offers[slot as usize].clear());
        Ok(())
    }

    /// Queues a rule on each set of pairwise concurrent offers, by backtracking. The conditions from
    /// `newest` on are concurrent with all the others.
    fn extend_by(&mut self, rule: usize, newest: ConditionId) -> Result<()> {
        self.effort.spend(1)?;
        let slots = &self.presets[rule];
        if slots.iter().any(|&slot| self.offers[slot as usize].is_empty()) {
            return Ok(());
        }
        let mut choices: Vec<(usize, Vec<ConditionId>)> = Vec::with_capacity(slots.len());
        for (position, &slot) in slots.iter().enumerate() {
            let offers = self.offers[slot as usize].iter().copied();
            let value = |offer| self.prefix.condition(offer).token.value;
            let fit = offers.filter(|&offer| self.system.admits(rule, position, value(offer)));
            choices.push((position, fit.collect()));
        }
        choices.sort_by_key(|(_, offers)| offers.len());
        let mut chosen = Vec::with_capacity(choices.len());
        let mut tried = vec![0];
        while let Some(next) = tried.last_mut() {
            let Some(&offer) = choices[chosen.len()].1.get(*next) else {
                tried.pop();
                chosen.pop();
                continue;
            };
            *next += 1;
            let doubtful = if offer < newest { &chosen[..] } else { &[] };
            self.effort.spend(1 + doubtful.len() as u64)?;
            if !doubtful.iter().all(|&other| self.concurrency.holds(other, offer)) {
                continue;
            }
            chosen.push(offer);
            if chosen.len() < choices.len() {
                tried.push(0);
                continue;
            }
            let mut preset = vec![0; chosen.len()];
            choices.iter().zip(&chosen).for_each(|((position, _), &id)| preset[*position] = id);
            self.queue(rule, &preset)?;
            chosen.pop();
        }
        Ok(())
    }

    fn queue(&mut self, rule: usize, preset: &[ConditionId]) -> Result<()> {
        let values: Vec<_> =
            preset.iter().map(|&condition| self.prefix.condition(condition).token.value).collect();
        let outcomes = self.system.fire(rule, &values)?;
        if outcomes.is_empty() {
            return Ok(());
        }
        self.extensions += outcomes.len();
        if self.extensions > self.max_events.saturating_mul(WAITING_FACTOR).max(MIN_WAITING) {
            return Err(Error::from(Stop::MaxEvents));
        }
        let (base, rest) = self.split_past(preset);
        self.effort.spend(rest.len() as u64)?;
        let size = base.map_or(0, |base| self.prefix.event(base).size) + rest.len() as u32 + 1;
        let extensions = (0..).zip(outcomes).map(|(outcome, gives)| Extension {
            rule,
            outcome,
            preset: preset.into(),
            gives,
        });
        self.waiting.entry(size).or_default().extend(extensions);
        Ok(())
    }
}
