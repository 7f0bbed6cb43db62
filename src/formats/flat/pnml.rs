//! Writes place/transition PNML.
//!
//! The standard has no capacities, no inhibitor or reset arcs and no priorities. A capacity `k`
//! becomes a complement place, which holds `k - m` tokens while the place holds `m`. An inhibitor
//! arc from such a place becomes a loop on the complement, since `m < w` is `k - m > k - w`.
//!
//! The rest is written as labels that some editors read. Other readers drop them in silence, so
//! each kind gets a warning.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use hashbrown::HashSet;

use super::{level, levels, place_name, transition_name};
use crate::diagnostic::Diagnostic;
use crate::formats::xml::Escaped;
use crate::net::{GroundArcs, GroundNet, MAX_TOKENS, Marking, Tokens};
use crate::setting::Sentence;

const GRAMMAR: &str = "http://www.pnml.org/version-2009/grammar";

/// How process-mining tools mark a transition that leaves no event.
const SILENT: &str = r#"<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>"#;

/// A net as it is written in PNML.
pub(crate) struct Pnml<'a> {
    ground: &'a GroundNet,
    /// The capacity of each ground place that gets a complement place.
    complemented: BTreeMap<u32, Tokens>,
}

/// What a transition does to a complement place.
#[derive(Default)]
struct ComplementArcs {
    /// The tokens that the complement must hold.
    needed: Tokens,
    /// By how many tokens it grows.
    change: i64,
}

impl<'a> Pnml<'a> {
    pub fn new(ground: &'a GroundNet) -> Self {
        let capacities = (0..).zip(&ground.places).filter_map(|(index, place)| {
            let capacity = ground.net.place(place.place).capacity?;
            (place.initial <= capacity).then_some((index, capacity))
        });
        let mut complemented: BTreeMap<_, _> = capacities.collect();
        // A reset takes a varying number of tokens, which no arc can give back to a complement.
        for place in all_arcs(ground).flat_map(|arcs| arcs.resets) {
            complemented.remove(place);
        }
        Self { ground, complemented }
    }

    /// One for each kind of thing that the net does and that the standard cannot say.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let (ground, net) = (self.ground, &self.ground.net);
        let mut inhibitors = all_arcs(ground).flat_map(|arcs| arcs.inhibitors);
        let has_inhibitors = inhibitors.any(|arc| !self.complemented.contains_key(&arc.place));
        let has_resets = all_arcs(ground).any(|arcs| !arcs.resets.is_empty());
        let extensions = [
            (levels(ground).len() > 1, "priorities", "lets every enabled transition occur"),
            (has_inhibitors, "inhibitor arcs", "takes them for input arcs"),
            (has_resets, "reset arcs", "takes them for input arcs"),
        ];
        let extensions = extensions.into_iter().filter(|(is_used, ..)| *is_used);
        let mut warnings = Vec::from_iter(extensions.map(|(_, what, effect)| {
            Diagnostic::warning(format!("standard PNML has no {what}")).note(format!(
                "they are written as labels; a reader that does not know these {effect}, and may \
                 find another graph"
            ))
        }));
        if net.has_calls() || !net.tags().is_empty() {
            let advice =
                Sentence::new("a file of their clauses gives them back: see `{}`", ["calls"]);
            warnings.push(
                Diagnostic::warning("PNML has no calls or tags, so they are left out")
                    .advice(advice),
            );
        }
        let mut inexact = (0..).zip(&ground.places).filter_map(|(index, place)| {
            let place = net.place(place.place);
            place.capacity.filter(|_| !self.complemented.contains_key(&index)).map(|_| &place.name)
        });
        if let Some(first) = inexact.next() {
            let places = match inexact.count() {
                0 => first.to_string(),
                more => format!("{first} and {more} more"),
            };
            let message = format!("standard PNML cannot say the capacity of {places}");
            let reason = "a place that is reset has no complement place, so inhibitor arcs stand \
                          for its capacity";
            warnings.push(Diagnostic::warning(message).note(reason));
        }
        if net.time_mode().is_some() || net.transitions.iter().any(|each| each.window.is_some()) {
            let message = "standard PNML has no time, so the net is written without its delays";
            warnings.push(Diagnostic::warning(message));
        }
        if net.places.iter().any(|place| place.port.is_some()) {
            let message = "standard PNML has no ports, so they are written as ordinary places";
            warnings.push(Diagnostic::warning(message).note("nothing puts tokens on the inputs"));
        }
        warnings.into_iter().map(|warning| warning.located(&net.file)).collect()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let ground = self.ground;
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<pnml xmlns="{GRAMMAR}/pnml">"#)?;
        writeln!(out, r#"  <net id="net" type="{GRAMMAR}/ptnet">"#)?;
        if !ground.net.name.is_empty() {
            writeln!(out, "    {}", name(&ground.net.name))?;
        }
        writeln!(out, r#"    <page id="page">"#)?;
        self.write_places(out)?;
        self.write_transitions(out)?;
        let mut writer = ArcWriter { out, written: 0 };
        for index in 0..ground.transition_count() {
            self.write_arcs(index, &mut writer)?;
        }
        writeln!(out, "    </page>")?;
        self.write_final_markings(out)?;
        writeln!(out, "  </net>\n</pnml>")
    }

    /// As ProM and pm4py have them. One with a token that no place can get is left out.
    fn write_final_markings(&self, out: &mut dyn Write) -> io::Result<()> {
        let ground = self.ground;
        let on_ground = |marking: &Marking| {
            let mut tokens = vec![0; ground.places.len()];
            for (place, bag) in ground.net.place_ids().zip(&marking.bags) {
                for (colour, count) in bag.iter() {
                    tokens[ground.find_place(place, colour)?] = count;
                }
            }
            Some(tokens)
        };
        let markings: Vec<_> = ground.net.final_markings.iter().filter_map(on_ground).collect();
        if markings.is_empty() {
            return Ok(());
        }
        writeln!(out, "    <finalmarkings>")?;
        for tokens in markings {
            writeln!(out, "      <marking>")?;
            let places = (0..).zip(&tokens).map(|(index, &count)| (Id::Place(index), count));
            let complements = self.complemented.iter().map(|(&index, capacity)| {
                (Id::Complement(index), capacity.saturating_sub(tokens[index as usize]))
            });
            for (id, count) in places.chain(complements).filter(|&(_, count)| count > 0) {
                writeln!(out, r#"        <place idref="{id}"><text>{count}</text></place>"#)?;
            }
            writeln!(out, "      </marking>")?;
        }
        writeln!(out, "    </finalmarkings>")
    }

    fn write_places(&self, out: &mut dyn Write) -> io::Result<()> {
        let ground = self.ground;
        let mut write = |id: Id, label: &str, tokens: Tokens| {
            write!(out, r#"      <place id="{id}">{}"#, name(label))?;
            if tokens > 0 {
                write!(out, "<initialMarking><text>{tokens}</text></initialMarking>")?;
            }
            writeln!(out, "</place>")
        };
        for (index, place) in (0..).zip(&ground.places) {
            write(Id::Place(index), &place_name(ground, index as usize), place.initial)?;
        }
        let mut taken: HashSet<_> =
            ground.net.places.iter().map(|place| place.name.to_string()).collect();
        for (&index, capacity) in &self.complemented {
            let mut label = format!("room in {}", place_name(ground, index as usize));
            while !taken.insert(label.clone()) {
                label.push('\'');
            }
            write(Id::Complement(index), &label, capacity - ground.places[index as usize].initial)?;
        }
        Ok(())
    }

    fn write_transitions(&self, out: &mut dyn Write) -> io::Result<()> {
        let ground = self.ground;
        let levels = levels(ground);
        for index in 0..ground.transition_count() {
            let id = Id::Transition(index);
            write!(
                out,
                r#"      <transition id="{id}">{}"#,
                name(&transition_name(ground, index))
            )?;
            if levels.len() > 1 {
                // In a file the larger number wins.
                let rank = levels.len() - level(ground, &levels, index);
                write!(out, "<priority><text>{rank}</text></priority>")?;
            }
            let silent = ground.net.transition(ground.origin(index)).silent;
            writeln!(out, "{}</transition>", if silent { SILENT } else { "" })?;
        }
        Ok(())
    }

    fn write_arcs(&self, index: usize, writer: &mut ArcWriter<'_>) -> io::Result<()> {
        let transition = Id::Transition(index);
        let arcs = self.ground.arcs(index);
        for arc in arcs.inputs {
            writer.write(Id::Place(arc.place), transition, arc.weight, None)?;
        }
        for arc in arcs.inhibitors.iter().filter(|arc| !self.complemented.contains_key(&arc.place))
        {
            writer.write(Id::Place(arc.place), transition, arc.weight, Some("inhibitor"))?;
        }
        for &place in arcs.resets {
            writer.write(Id::Place(place), transition, 1, Some("reset"))?;
        }
        for arc in arcs.outputs {
            writer.write(transition, Id::Place(arc.place), arc.weight, None)?;
        }
        for (place, ComplementArcs { needed, change }) in self.complement_arcs(arcs) {
            // A transition that would give more than the limit can never occur.
            let given = needed.saturating_add_signed(change).min(MAX_TOKENS);
            writer.write(Id::Complement(place), transition, needed, None)?;
            writer.write(transition, Id::Complement(place), given, None)?;
        }
        Ok(())
    }

    /// By the number of the place whose complement they touch.
    fn complement_arcs(&self, arcs: GroundArcs<'_>) -> BTreeMap<u32, ComplementArcs> {
        let mut complements = BTreeMap::<_, ComplementArcs>::new();
        for (place, change) in arcs.changes() {
            if self.complemented.contains_key(&place) {
                let needed = change.max(0).unsigned_abs();
                complements.insert(place, ComplementArcs { needed, change: -change });
            }
        }
        for arc in arcs.inhibitors {
            if let Some(capacity) = self.complemented.get(&arc.place) {
                let needed = &mut complements.entry(arc.place).or_default().needed;
                *needed = (capacity + 1).saturating_sub(arc.weight).max(*needed);
            }
        }
        complements
    }
}

fn all_arcs(ground: &GroundNet) -> impl Iterator<Item = GroundArcs<'_>> {
    (0..ground.transition_count()).map(|transition| ground.arcs(transition))
}

fn name(text: &str) -> String {
    format!("<name><text>{}</text></name>", Escaped(text))
}

/// The id of a node in the file.
#[derive(Clone, Copy)]
enum Id {
    Place(u32),
    /// The complement of the place with this number.
    Complement(u32),
    Transition(usize),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Place(index) => write!(f, "p{index}"),
            Self::Complement(index) => write!(f, "c{index}"),
            Self::Transition(index) => write!(f, "t{index}"),
        }
    }
}

/// Numbers the arcs as it writes them.
struct ArcWriter<'a> {
    out: &'a mut dyn Write,
    written: u64,
}

impl ArcWriter<'_> {
    /// An arc of weight 0 is left out.
    fn write(&mut self, from: Id, to: Id, weight: Tokens, kind: Option<&str>) -> io::Result<()> {
        if weight == 0 {
            return Ok(());
        }
        let out = &mut *self.out;
        write!(out, r#"      <arc id="a{}" source="{from}" target="{to}""#, self.written)?;
        self.written += 1;
        match kind {
            None if weight == 1 => return writeln!(out, "/>"),
            None => write!(out, ">")?,
            // Each of the three spellings is the only one that some editor reads.
            Some(kind) => write!(
                out,
                r#" type="{kind}"><type value="{kind}"/><arctype><text>{kind}</text></arctype>"#
            )?,
        }
        if weight != 1 {
            write!(out, "<inscription><text>{weight}</text></inscription>")?;
        }
        writeln!(out, "</arc>")
    }
}
