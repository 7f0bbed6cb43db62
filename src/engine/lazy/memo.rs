//! One worker's memory of what transitions do, so that ML runs once for each local situation.

use hashbrown::{HashMap, HashTable};

use super::Model;
use super::tables::{EMPTY, Entry, View};
use crate::engine::BindingId;
use crate::error::Result;
use crate::ml::{Context, Time};
use crate::net::{Firing, Meter, PlaceId, Rule, TimeMode, later, sooner};

/// The words of a record between its key and its rows.
const HEADER: usize = 2;

/// The id that stands for no time.
const NEVER: u32 = u32::MAX;

/// A transition with something enabled, and where its rows are.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub rule: usize,
    start: usize,
    end: usize,
}

/// Everything in it is in ids, and so outlives a change of layout.
pub(super) struct Memo {
    /// Records, end to end: the rule, the cells that it reads, the id of the time of its next
    /// binding, the length of its rows, and the rows. A row is a firing: its binding, the new id
    /// of each place that is read, and the id of what is added to each place that is fed.
    records: Vec<u32>,
    /// The hash of each record's key, and its start.
    starts: HashTable<(u32, u32)>,
    /// A multiset of a place, and an addition to it.
    sums: HashMap<(PlaceId, u32, u32), u32>,
    /// A multiset of a place, and a time that passes.
    ages: HashMap<(PlaceId, u32, Time), u32>,
    context: Context,
    key: Vec<u32>,
    entries: Vec<Entry>,
    given: Vec<Entry>,
    firings: Vec<Firing>,
}

#[inline]
fn hash(key: &[u32]) -> u32 {
    let mix = |hash: u64, &word| {
        (hash.rotate_left(26) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    (key.iter().fold(0, mix) >> 32) as u32
}

#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// How [`Memo::settle`] ended.
pub(super) struct Waited {
    /// The clock, or under relative time how much has passed.
    pub time: Time,
    pub is_dead_for_ever: bool,
}

impl Memo {
    pub fn new(model: &Model) -> Self {
        let mut context = model.tables.net.prepare(Context::new());
        context.first_outcome();
        Self {
            records: Vec::new(),
            starts: HashTable::new(),
            sums: HashMap::new(),
            ages: HashMap::new(),
            context,
            key: Vec::new(),
            entries: Vec::new(),
            given: Vec::new(),
            firings: Vec::new(),
        }
    }

    /// Lets time pass in `cells` until something is enabled, and replaces `hits` with the most
    /// urgent of it.
    pub fn settle(
        &mut self,
        model: &Model,
        cells: &mut [u32],
        hits: &mut Vec<Hit>,
    ) -> Result<Waited> {
        self.forget_if_over(model.memo_bytes);
        hits.clear();
        let (tables, clock) = (&model.tables, model.tables.net.places.len());
        let mut now = cells.get(clock).map_or(Time::default(), |&id| tables.clock(id));
        loop {
            let mut next = None;
            for group in &model.groups {
                for rule in group.clone() {
                    if model.rules[rule].needs.iter().any(|place| cells[place.index()] == EMPTY) {
                        continue;
                    }
                    let header = self.record(model, rule, cells)?;
                    let (wait, length) = (self.records[header], self.records[header + 1] as usize);
                    if length > 0 {
                        hits.push(Hit {
                            rule,
                            start: header + HEADER,
                            end: header + HEADER + length,
                        });
                    } else if wait != NEVER {
                        next = sooner(next, Some(tables.clock(wait)));
                    }
                }
                if !hits.is_empty() {
                    return Ok(Waited { time: now, is_dead_for_ever: false });
                }
            }
            let Some(next) = model.wait_for(next) else {
                return Ok(Waited { time: now, is_dead_for_ever: next.is_none() });
            };
            if model.time == Some(TimeMode::Exact) {
                (cells[clock], now) = (tables.clock_id(next)?, next);
                continue;
            }
            now = later(now, next)?;
            for &place in &model.timed_places {
                cells[place.index()] = self.aged(model, place, cells[place.index()], next)?;
            }
        }
    }

    #[inline]
    pub fn rows(&self, hit: Hit) -> std::ops::Range<usize> {
        hit.start..hit.end
    }

    #[inline]
    pub fn word(&self, at: usize) -> u32 {
        self.records[at]
    }

    fn forget_if_over(&mut self, bytes: usize) {
        let slots = self.starts.len() + 2 * (self.sums.len() + self.ages.len());
        if 4 * self.records.len() + 16 * slots > bytes {
            self.records.clear();
            self.starts.clear();
            self.sums.clear();
            self.ages.clear();
        }
    }

    /// The position of the header of the rule's record for this marking.
    #[inline]
    fn record(&mut self, model: &Model, number: usize, cells: &[u32]) -> Result<usize> {
        let rule = &model.rules[number];
        self.key.clear();
        self.key.push(number as u32);
        self.key.extend(rule.reads.iter().map(|place| cells[place.index()]));
        self.key.extend(cells.get(model.tables.net.places.len()).filter(|_| rule.is_timed));
        let hash = hash(&self.key);
        let same = |&(other, start): &(u32, u32)| {
            other == hash
                && self.key.iter().zip(&self.records[start as usize..]).all(|(a, b)| a == b)
        };
        match self.starts.find(spread(hash), same) {
            Some(&(_, start)) => Ok(start as usize + self.key.len()),
            None => self.learn(model, rule, cells, hash),
        }
    }

    #[inline(never)]
    fn learn(&mut self, model: &Model, rule: &Rule, cells: &[u32], hash: u32) -> Result<usize> {
        let (tables, net) = (&model.tables, &*model.tables.net);
        let view = View { tables, cells };
        if let Some(&clock) = cells.get(net.places.len()) {
            self.context.time = Some(tables.clock(clock));
        }
        // One batch may need many evaluations, each too short to poll the limits itself.
        model.limits.check_time()?;
        let meter = &mut Meter::new(&model.limits, u64::MAX);
        let enabling = rule.enabling(net, &view, &mut self.context, meter)?;
        let mut firings = std::mem::take(&mut self.firings);
        for enabled in &enabling.ready {
            rule.fire(net, enabled, &view, &mut self.context, meter, &mut firings)?;
        }
        firings.sort_by(|a, b| a.binding.cmp(&b.binding));

        let (start, header) = (self.records.len(), self.records.len() + self.key.len());
        self.records.extend_from_slice(&self.key);
        let next = enabling.next.map(|time| tables.clock_id(time)).transpose()?;
        self.records.extend([next.unwrap_or(NEVER), 0]);
        for firing in firings.drain(..) {
            meter.spend(1)?;
            self.add_row(model, rule, &view, &firing).map_err(|e| net.blame(e, &firing.binding))?;
        }
        self.firings = firings;
        let end = u32::try_from(self.records.len()).map_err(|_| crate::limits::Stop::Memory)?;
        self.records[header + 1] = end - (header + HEADER) as u32;
        self.starts.insert_unique(spread(hash), (hash, start as u32), |slot| spread(slot.0));
        Ok(header)
    }

    fn add_row(
        &mut self,
        model: &Model,
        rule: &Rule,
        view: &View<'_>,
        firing: &Firing,
    ) -> Result<()> {
        let tables = &model.tables;
        self.records.push(tables.binding_id(&firing.binding)?.0);
        let give = |place, entries: &mut Vec<Entry>| {
            firing.given_to(place).try_for_each(|token| {
                let stamp = model.kept(token.stamp);
                tables.add(place, entries, tables.entry(&token.colour, stamp, token.count)?)
            })
        };
        for &place in &rule.reads {
            if firing.puts_back(place, view) {
                self.records.push(view.cells[place.index()]);
                continue;
            }
            self.given.clear();
            give(place, &mut self.given)?;
            let taken = firing.taken_from(place).map(|taken| (taken.entry, taken.count));
            let old = (place, view.cells[place.index()]);
            self.records.push(tables.changed(old, taken, &self.given, &mut self.entries)?);
        }
        for &place in &rule.feeds {
            self.entries.clear();
            give(place, &mut self.entries)?;
            self.records.push(tables.addition_id(&self.entries)?);
        }
        Ok(())
    }

    /// The id of a place's multiset after a binding has added to it.
    #[inline]
    pub fn sum(&mut self, model: &Model, key: (PlaceId, u32, u32), by: BindingId) -> Result<u32> {
        match self.sums.get(&key) {
            Some(&sum) => Ok(sum),
            None => (self.learn_sum(model, key))
                .map_err(|error| model.tables.net.blame(error, &model.tables.binding(by))),
        }
    }

    #[inline(never)]
    fn learn_sum(&mut self, model: &Model, key: (PlaceId, u32, u32)) -> Result<u32> {
        let (tables, (place, id, addition)) = (&model.tables, key);
        let (none, given) = (std::iter::empty(), tables.addition(addition));
        let sum = tables.changed((place, id), none, given, &mut self.entries)?;
        self.sums.insert(key, sum);
        Ok(sum)
    }

    /// The id of a place's multiset with its stamps counted from `time` later.
    fn aged(&mut self, model: &Model, place: PlaceId, id: u32, time: Time) -> Result<u32> {
        if let Some(&aged) = self.ages.get(&(place, id, time)) {
            return Ok(aged);
        }
        let tables = &model.tables;
        self.entries.clear();
        for entry in tables.multiset(place, id).iter() {
            let (colour, stamp) = tables.token(entry);
            let stamp = model.kept(stamp.saturating_sub(time));
            tables.add(place, &mut self.entries, tables.entry(colour, stamp, entry.count)?)?;
        }
        let aged = tables.multiset_id(place, &self.entries)?;
        self.ages.insert((place, id, time), aged);
        Ok(aged)
    }
}
