//! Writes a suite as it is produced: in JSON Lines, as an XES log, or as the steps that GraphWalker
//! and AltWalker give and take offline.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use hashbrown::HashMap;
use serde_json::{Value, json};

use super::json::{Object, put};
use super::walker::Walk;
use crate::count::Criterion;
use crate::error::Result;
use crate::formats::xml::Escaped;
use crate::ml::{Bag, Time};
use crate::net::{Binding, Net, PlaceId, Transition, WalkerElement};
use crate::suite::{
    BINDING_KEY, DRAW_KEY, EXPECT_KEY, Oracles, Player, Sequence, SuiteFormat, TIME_KEY,
    TRANSITION_KEY, step_json, time_json,
};

/// The texts of at most this many bindings are kept.
const KEPT_TEXTS: usize = 1 << 16;

const XES_HEAD: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xmlns="http://www.xes-standard.org/">
  <extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
  <extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
  <classifier name="Activity" keys="concept:name"/>
"#;

/// Each trace of a log starts at 2000-01-01T00:00:00Z, which is this long after the Unix epoch.
const TRACE_START: Duration = Duration::from_secs(946_684_800);
/// Model time counts up to about 250 years, since pandas has no dates past 2262.
const LONGEST_TRACE: Duration = Duration::from_secs(250 * 365 * 86_400);

pub(crate) struct SuiteWriter<'a> {
    out: &'a mut dyn Write,
    net: &'a Net,
    has_calls: bool,
    format: SuiteFormat,
    oracles: Option<Oracles>,
    /// The marking before the next step, if there are oracles.
    before: Option<BTreeMap<PlaceId, Bag>>,
    /// How many steps the JSON array that is open has.
    items: u64,
    /// How long after its trace's start the last event of a log was stamped.
    last_stamp: Option<Duration>,
    /// Each binding's step in JSON Lines, without its closing brace.
    texts: HashMap<Binding, String>,
    walk: Walk<'a>,
    /// For each transition, the label that it shares with others, if it does.
    labels: Vec<Option<&'a str>>,
}

impl<'a> SuiteWriter<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        net: &'a Net,
        format: SuiteFormat,
        oracles: Option<Oracles>,
    ) -> io::Result<Self> {
        match format {
            SuiteFormat::Xes => out.write_all(XES_HEAD.as_bytes())?,
            SuiteFormat::Altwalker => out.write_all(b"[")?,
            SuiteFormat::Jsonl | SuiteFormat::Graphwalker => {}
        }
        Ok(Self {
            out,
            net,
            has_calls: net.has_calls(),
            format,
            oracles,
            before: None,
            items: 0,
            last_stamp: None,
            texts: HashMap::new(),
            walk: Walk::new(net),
            labels: shared_labels(net),
        })
    }

    /// Writes tests that are named by their criterion and by numbers from `first`.
    pub fn numbered(
        &mut self,
        criterion: Criterion,
        first: u64,
        tests: impl Iterator<Item = Result<Sequence>>,
        player: &mut Player<'_>,
    ) -> io::Result<()> {
        (first..).zip(tests).try_for_each(|(number, test)| {
            self.test(&format!("{criterion} {number}"), &test.map_err(io::Error::other)?, player)
        })
    }

    /// Writes a whole test by firing it.
    pub fn test(
        &mut self,
        name: &str,
        sequence: &[u32],
        player: &mut Player<'_>,
    ) -> io::Result<()> {
        player.reset().map_err(io::Error::other)?;
        self.begin(name, || player.marked_bags())?;
        for &position in sequence {
            let fired = player.fire(position).map_err(io::Error::other)?;
            self.step(player.binding(fired.binding), fired.time, || player.marked_bags())?;
        }
        self.end()
    }

    pub fn begin(
        &mut self,
        name: &str,
        marking: impl FnOnce() -> Vec<(PlaceId, Bag)>,
    ) -> io::Result<()> {
        self.before = None;
        self.last_stamp = None;
        let expect = self.expect(marking);
        match self.format {
            SuiteFormat::Jsonl => {
                self.items = 0;
                let set = self
                    .net
                    .recorded_values()
                    .map(|values| format!("\"set\":{},", Value::from(values)));
                write!(
                    self.out,
                    "{{\"name\":{},{}\"steps\":[",
                    json!(name),
                    set.unwrap_or_default()
                )
            }
            SuiteFormat::Xes => {
                writeln!(self.out, "  <trace>\n    {}", attribute("string", "concept:name", name))
            }
            _ => self.edge(None, Object::from_iter([("test".to_owned(), json!(name))]), expect),
        }
    }

    /// `marking` gives the marked places after the step.
    pub fn step(
        &mut self,
        binding: &Binding,
        time: Option<Time>,
        marking: impl FnOnce() -> Vec<(PlaceId, Bag)>,
    ) -> io::Result<()> {
        let is_internal = self.has_calls && self.net.transition(binding.transition).call.is_none();
        if is_internal && self.format == SuiteFormat::Jsonl {
            return Ok(());
        }
        let expect = self.expect(marking);
        match self.format {
            SuiteFormat::Jsonl => self.line_step(binding, time, expect),
            SuiteFormat::Xes if self.net.transition(binding.transition).silent => Ok(()),
            SuiteFormat::Xes => {
                let name = &self.net.transition(binding.transition).name;
                let label = self.labels[binding.transition.index()];
                let activity = attribute("string", "concept:name", label.unwrap_or(name));
                let stamp = attribute("date", "time:timestamp", &self.next_stamp(time));
                // An element on each line, or pm4py's line-by-line importer finds no events.
                writeln!(self.out, "    <event>\n      {activity}\n      {stamp}")?;
                if label.is_some() {
                    writeln!(self.out, "      {}", attribute("string", TRANSITION_KEY, name))?;
                }
                let values = self
                    .net
                    .assignments(binding)
                    .map(|(name, value)| (format!("{BINDING_KEY}{name}"), value));
                let expected = expect
                    .into_iter()
                    .flatten()
                    .map(|(name, tokens)| (format!("{EXPECT_KEY}{name}"), text(tokens)));
                for (key, value) in values.chain(circumstances(binding, time)).chain(expected) {
                    let kind = if key == TIME_KEY { "float" } else { "string" };
                    writeln!(self.out, "      {}", attribute(kind, &key, &value))?;
                }
                writeln!(self.out, "    </event>")
            }
            _ => {
                // The walkers keep the variables of their own models, in their own notation.
                let values = self.net.assignments(binding).filter(|_| self.net.walker.is_none());
                let values = values.map(|(name, value)| (name.to_owned(), value));
                let data = values
                    .chain(circumstances(binding, time))
                    .map(|(key, value)| (key, value.into()));
                self.edge(Some(binding.transition.index()), data.collect(), expect)
            }
        }
    }

    pub fn end(&mut self) -> io::Result<()> {
        match self.format {
            SuiteFormat::Jsonl => writeln!(self.out, "]}}"),
            SuiteFormat::Xes => writeln!(self.out, "  </trace>"),
            _ => Ok(()),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self.format {
            SuiteFormat::Xes => writeln!(self.out, "</log>"),
            SuiteFormat::Altwalker => writeln!(self.out, "\n]"),
            _ => Ok(()),
        }
    }

    fn expect(&mut self, marking: impl FnOnce() -> Vec<(PlaceId, Bag)>) -> Option<Object> {
        let (oracles, net) = (self.oracles?, self.net);
        let now = BTreeMap::from_iter(marking());
        let named: BTreeSet<_> = match self.before.as_ref().filter(|_| oracles == Oracles::Changes)
        {
            Some(before) => {
                let marked = before.keys().chain(now.keys()).copied();
                marked.filter(|place| before.get(place) != now.get(place)).collect()
            }
            None => net.place_ids().collect(),
        };
        let empty = Bag::default();
        let entry = |place| {
            let tokens = net.show_tokens(place, now.get(&place).unwrap_or(&empty));
            (net.place(place).name.to_string(), tokens.into())
        };
        let expect = named.into_iter().map(entry).collect();
        self.before = Some(now);
        Some(expect)
    }

    /// The `time:timestamp` of the next event: a second for each unit of model time, or else for
    /// each event. Miners sort events by it, so two at one time are put a millisecond apart.
    fn next_stamp(&mut self, time: Option<Time>) -> String {
        let after_last = |gap| self.last_stamp.map_or(Duration::ZERO, |last| last + gap);
        let stamp = match time {
            Some(time) => Duration::from_millis((time.get() * 1000.0).round() as u64)
                .min(LONGEST_TRACE)
                .max(after_last(Duration::from_millis(1))),
            None => after_last(Duration::from_secs(1)),
        };
        self.last_stamp = Some(stamp);
        humantime::format_rfc3339_millis(UNIX_EPOCH + TRACE_START + stamp).to_string()
    }

    fn separate(&mut self) -> io::Result<()> {
        self.items += 1;
        self.out.write_all(if self.items > 1 { b"," } else { b"" })
    }

    fn line_step(
        &mut self,
        binding: &Binding,
        time: Option<Time>,
        expect: Option<Object>,
    ) -> io::Result<()> {
        self.separate()?;
        if self.texts.len() > KEPT_TEXTS {
            self.texts.clear();
        }
        if !self.texts.contains_key(binding) {
            let call = self.net.call(binding).map_err(io::Error::other)?;
            let mut step =
                call.map_or_else(|| step_json(self.net, binding, None), |call| call.keys());
            step.retain(|key, _| key != "binding" || !binding.values.is_empty());
            let mut text = Value::from(step).to_string();
            text.pop();
            self.texts.insert(binding.clone(), text);
        }
        self.out.write_all(self.texts[binding].as_bytes())?;
        let time = time.filter(|_| !self.has_calls);
        time.iter().try_for_each(|&time| write!(self.out, ",\"time\":{}", time_json(time)))?;
        expect
            .into_iter()
            .try_for_each(|expect| write!(self.out, ",\"expect\":{}", Value::from(expect)))?;
        self.out.write_all(b"}")
    }

    /// A walker's edge for a transition or a reset, and the vertex that follows every edge.
    fn edge(
        &mut self,
        transition: Option<usize>,
        data: Object,
        expect: Option<Object>,
    ) -> io::Result<()> {
        let expect = expect.unwrap_or_default();
        self.walk.visits(transition).into_iter().try_for_each(|(element, gets_data)| {
            self.element(&element, if gets_data { &data } else { &expect }.clone())
        })
    }

    fn element(&mut self, element: &WalkerElement, data: Object) -> io::Result<()> {
        let (id, name) = (&*element.id, &*element.name);
        let mut step = Object::new();
        put(&mut step, "modelName", &*element.model);
        if self.format == SuiteFormat::Graphwalker {
            put(&mut step, "currentElementID", id);
            put(&mut step, "currentElementName", name);
            put(
                &mut step,
                "data",
                Value::from_iter(data.into_iter().map(|entry| Object::from_iter([entry]))),
            );
            put(&mut step, "properties", json!([]));
            return writeln!(self.out, "{}", Value::from(step));
        }
        put(&mut step, "id", id);
        put(&mut step, "name", name);
        put(&mut step, "data", data);
        self.separate()?;
        write!(self.out, "\n{}", Value::from(step))
    }
}

/// The outcomes of a step's draws and its time, under keys that no variable can have.
fn circumstances(binding: &Binding, time: Option<Time>) -> impl Iterator<Item = (String, String)> {
    let draws = (1..)
        .zip(&binding.draws)
        .map(|(number, draw): (u64, _)| (format!("{DRAW_KEY}{number}"), draw.text.to_string()));
    draws.chain(time.map(|time| (TIME_KEY.to_owned(), time.to_string())))
}

fn text(value: Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn attribute(kind: &str, key: &str, value: &str) -> String {
    format!("<{kind} key=\"{}\" value=\"{}\"/>", Escaped(key), Escaped(value))
}

/// A transition that cannot go by its label has that as its first alias.
fn shared_labels<'a>(net: &'a Net) -> Vec<Option<&'a str>> {
    let first = |transition: &'a Transition| transition.aliases.first().map(|alias| &**alias);
    let mut uses = HashMap::<_, usize>::new();
    net.transitions.iter().filter_map(first).for_each(|label| *uses.entry(label).or_default() += 1);
    net.transitions.iter().map(|each| first(each).filter(|label| uses[label] > 1)).collect()
}
