//! Writes the text formats of TINA and LoLA.

use std::io::{self, Write};

use hashbrown::HashSet;

use super::{level, levels, place_name, transition_name};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::formats::plain::{KEYWORDS, SIGNS};
use crate::net::{GroundArcs, GroundNet, Weighted};

/// A net that one of the two formats can hold.
pub(crate) struct TextNet<'a> {
    ground: &'a GroundNet,
    tool: Tool,
    places: Vec<String>,
    transitions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tool {
    Tina,
    Lola,
}

impl<'a> TextNet<'a> {
    pub fn new(ground: &'a GroundNet, tool: Tool) -> Result<Self> {
        let any = |test: fn(GroundArcs<'_>) -> bool| {
            (0..ground.transition_count()).any(|transition| test(ground.arcs(transition)))
        };
        let lacking = match tool {
            _ if any(|arcs| !arcs.resets.is_empty()) => Some("reset arcs"),
            Tool::Lola if any(|it| !it.inhibitors.is_empty()) => {
                Some("inhibitor arcs or capacities")
            }
            Tool::Lola if levels(ground).len() > 1 => Some("priorities"),
            _ => None,
        };
        if let Some(lacking) = lacking {
            let message = format!("the format of {} has no {lacking}", tool.name());
            return Err(Error::input(message).or_in(&ground.net.file));
        }
        let places = tool.names((0..ground.places.len()).map(|it| place_name(ground, it)));
        let transitions = (0..ground.transition_count()).map(|it| transition_name(ground, it));
        Ok(Self { ground, tool, places, transitions: tool.names(transitions) })
    }

    /// Names what the net has and the file will lack, though its graph is the same without time.
    pub fn warning(&self) -> Option<Diagnostic> {
        let net = &self.ground.net;
        let lost = [
            (net.time_mode().is_some(), "delays"),
            (net.has_calls() || !net.tags().is_empty(), "calls and tags"),
            (net.places.iter().any(|place| place.port.is_some()), "ports"),
        ];
        let lost =
            Vec::from_iter(lost.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)));
        let message = format!("the net is written without its {}", lost.join(", "));
        (!lost.is_empty()).then(|| Diagnostic::warning(message).located(&net.file))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.tool == Tool::Tina { self.write_tina(out) } else { self.write_lola(out) }
    }

    fn write_tina(&self, out: &mut dyn Write) -> io::Result<()> {
        let ground = self.ground;
        if !ground.net.name.is_empty() {
            writeln!(out, "net {}", Tool::Tina.spell(&ground.net.name))?;
        }
        for (name, place) in self.places.iter().zip(&ground.places) {
            writeln!(out, "pl {name} ({})", place.initial)?;
        }
        let side = |arcs: &[Weighted], sign: &str| -> String {
            let arc = |arc: &Weighted| match (&self.places[arc.place as usize], sign, arc.weight) {
                (name, "*", 1) => format!(" {name}"),
                (name, _, weight) => format!(" {name}{sign}{weight}"),
            };
            arcs.iter().map(arc).collect()
        };
        let levels = levels(ground);
        let mut by_level = vec![Vec::new(); levels.len()];
        for (number, name) in self.transitions.iter().enumerate() {
            let arcs = ground.arcs(number);
            let needs = side(arcs.inputs, "*") + &side(arcs.inhibitors, "?-");
            writeln!(out, "tr {name}{needs} ->{}", side(arcs.outputs, "*"))?;
            by_level[level(ground, &levels, number)].push(&**name);
        }
        let mut pairs = by_level.windows(2);
        pairs.try_for_each(|pair| writeln!(out, "pr {} > {}", pair[0].join(" "), pair[1].join(" ")))
    }

    fn write_lola(&self, out: &mut dyn Write) -> io::Result<()> {
        let list = |arcs: &[Weighted]| {
            let entry =
                |it: &Weighted| format!("{}: {}", self.places[it.place as usize], it.weight);
            arcs.iter().map(entry).collect::<Vec<_>>().join(", ")
        };
        let initial = (0..).zip(&self.ground.places).filter(|(_, place)| place.initial > 0);
        let initial =
            Vec::from_iter(initial.map(|(place, it)| Weighted { place, weight: it.initial }));
        writeln!(out, "PLACE\n  {};\n\nMARKING\n  {};", self.places.join(",\n  "), list(&initial))?;
        for (number, name) in self.transitions.iter().enumerate() {
            let arcs = self.ground.arcs(number);
            let (inputs, outputs) = (list(arcs.inputs), list(arcs.outputs));
            writeln!(out, "\nTRANSITION {name}\n  CONSUME {inputs};\n  PRODUCE {outputs};")?;
        }
        Ok(())
    }
}

impl Tool {
    fn name(self) -> &'static str {
        if self == Self::Tina { "TINA" } else { "LoLA" }
    }

    /// Distinct names that the tool reads.
    fn names(self, names: impl Iterator<Item = String>) -> Vec<String> {
        let mut taken = HashSet::new();
        let distinct = |(number, mut name): (usize, String)| {
            while !taken.insert(self.spell(&name)) {
                name += &format!("_{number}");
            }
            self.spell(&name)
        };
        names.enumerate().map(distinct).collect()
    }

    /// TINA has braces for any text. LoLA has no such thing, so its signs become underscores.
    fn spell(self, name: &str) -> String {
        if self == Self::Lola {
            let words =
                name.split(|c: char| c.is_whitespace() || c.is_control() || SIGNS.contains(&c));
            let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
            let is_taken = name.is_empty() || name.starts_with("/*") || KEYWORDS.contains(&&*name);
            return if is_taken { format!("_{name}") } else { name };
        }
        let is_plain = name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_' || c == b'\'');
        if is_plain && !["", "net", "pl", "tr", "pr", "lb", "nt"].contains(&name) {
            return name.to_owned();
        }
        format!("{{{}}}", name.replace('\\', r"\\").replace('{', r"\{").replace('}', r"\}"))
    }
}
