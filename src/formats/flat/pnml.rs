//! Writes place/transition PNML.
//!
//! The standard has no inhibitor or reset arcs and no priorities. They are written as labels, and
//! not as tool-specific data, which another tool would drop in silence.

use std::io::{self, Write};

use super::{level, levels, place_name, transition_name};
use crate::formats::xml::Escaped;
use crate::net::{GroundNet, Tokens};

const GRAMMAR: &str = "http://www.pnml.org/version-2009/grammar";

/// How process-mining tools mark a transition that leaves no event.
const SILENT: &str = r#"<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>"#;

pub(crate) fn write_pnml(ground: &GroundNet, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<pnml xmlns="{GRAMMAR}/pnml">"#)?;
    writeln!(out, r#"  <net id="net" type="{GRAMMAR}/ptnet">"#)?;
    if !ground.net.name.is_empty() {
        writeln!(out, "    {}", name(&ground.net.name))?;
    }
    writeln!(out, r#"    <page id="page">"#)?;
    for (index, place) in ground.places.iter().enumerate() {
        write!(out, r#"      <place id="p{index}">{}"#, name(&place_name(ground, index)))?;
        if place.initial > 0 {
            write!(out, "<initialMarking><text>{}</text></initialMarking>", place.initial)?;
        }
        writeln!(out, "</place>")?;
    }
    let levels = levels(ground);
    for index in 0..ground.transition_count() {
        write!(
            out,
            r#"      <transition id="t{index}">{}"#,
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
    let mut arcs = Arcs { out, written: 0 };
    for index in 0..ground.transition_count() {
        let (transition, ends) = (('t', index), ground.arcs(index));
        let place = |place: u32| ('p', place as usize);
        for arc in ends.inputs {
            arcs.write(place(arc.place), transition, arc.weight, None)?;
        }
        for arc in ends.inhibitors {
            arcs.write(place(arc.place), transition, arc.weight, Some("inhibitor"))?;
        }
        for &reset in ends.resets {
            arcs.write(place(reset), transition, 1, Some("reset"))?;
        }
        for arc in ends.outputs {
            arcs.write(transition, place(arc.place), arc.weight, None)?;
        }
    }
    writeln!(out, "    </page>\n  </net>\n</pnml>")
}

fn name(text: &str) -> String {
    format!("<name><text>{}</text></name>", Escaped(text))
}

struct Arcs<'a> {
    out: &'a mut dyn Write,
    written: u64,
}

impl Arcs<'_> {
    fn write(
        &mut self,
        (from, source): (char, usize),
        (to, target): (char, usize),
        weight: Tokens,
        kind: Option<&str>,
    ) -> io::Result<()> {
        let (out, id) = (&mut *self.out, self.written);
        self.written += 1;
        write!(out, r#"      <arc id="a{id}" source="{from}{source}" target="{to}{target}""#)?;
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
