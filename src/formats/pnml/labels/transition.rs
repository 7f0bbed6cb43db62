//! The labels of a transition.

use super::{
    flag, is_blank, naming, number, number_of_class, pass_over, set_once, structure, text,
    timed_arc_fault, whole_text,
};
use crate::formats::pnml::Fault;
use crate::formats::pnml::dialect::{Dialect, Omission, Reading};
use crate::formats::pnml::names::Naming;
use crate::formats::xml::Element;
use crate::net::{NORMAL_PRIORITY, Priority};

#[derive(Debug, Default)]
pub(in crate::formats::pnml) struct TransitionLabels {
    pub naming: Naming,
    pub condition: Option<Box<Element>>,
    pub priority: Priority,
    pub silent: bool,
    /// Yasper's XOR, which takes from one of its input places and gives to one of its outputs.
    pub is_xor: bool,
    pub log_event: LogEvent,
}

/// The event of a log for which a transition stands, as ProM saved it up to version 5.
#[derive(Debug, Default)]
pub(in crate::formats::pnml) enum LogEvent {
    /// The transition has no such data.
    #[default]
    Unknown,
    /// It is silent, or else no transition of the net has been given an event.
    Absent,
    /// The name by which a log finds it, such as `pay+complete`.
    Named(Box<str>),
}

impl TransitionLabels {
    pub fn read(mut transition: Element, reading: &mut Reading) -> Result<Self, Fault> {
        let mut labels = Self { naming: naming(&transition)?, ..Self::default() };
        let mut rank = None;
        let mut timed = false;
        for label in &mut transition.children {
            match (label.name(), reading.dialect) {
                ("condition", _) => set_once(&mut labels.condition, structure(label)?, label)?,
                ("priority", _) if !is_blank(label) => {
                    let number = number_of_class(whole_text(label)?, "the priority", label)?;
                    set_once(&mut rank, Some(number), label)?;
                }
                ("timed", _) => timed = flag(whole_text(label)?, label)?,
                ("silent", _) => labels.silent |= flag(whole_text(label)?, label)?,
                ("toolspecific", _) => labels.read_tool_data(label, reading),
                ("type", _) => labels.is_xor = is_xor(label)?,
                ("delay", _) if label.child("interval").is_some() => omit_delay(label, reading)?,
                ("send" | "receive" | "synchronize", _) => reading.omit(Omission::Ports, label),
                // Descriptions that the editor's own simulation does not read.
                ("transformation", Dialect::Yasper) => {}
                ("interaction" | "action", Dialect::OryxInteraction) => {}
                _ => pass_over(label, "transition")?,
            }
        }
        for (key, value) in transition.attributes() {
            match key {
                "priority" if rank.is_none() => {
                    rank = Some(number(value, "the priority", &transition)?)
                }
                "invisible" => labels.silent |= flag(value, &transition)?,
                "urgent" if flag(value, &transition)? => {
                    return Err(timed_arc_fault(&transition, "an urgent transition"));
                }
                "guard" if !matches!(value.trim(), "" | "true") => {
                    let message =
                        format!("the guard `{value:.200}` of a data Petri net is not supported");
                    return Err(Fault::at(&transition, message));
                }
                _ => {}
            }
        }
        if let Some(rate) = transition.child("rate").filter(|_| timed)
            && text(rate).parse() == Ok(0.0_f64)
        {
            reading.omit(Omission::ZeroRate, rate);
        }
        // In a file the larger number wins, and a timed transition waits for every immediate one.
        let rank = if timed { -1 } else { rank.unwrap_or(0) as Priority };
        Ok(Self { priority: NORMAL_PRIORITY - rank, ..labels })
    }

    /// Reads what ProM and pm4py keep in `<toolspecific>`.
    fn read_tool_data(&mut self, data: &Element, reading: &mut Reading) {
        let is_invisible = |property: &Element| {
            property.attribute("key") == Some("invisible") && property.text.trim() == "true"
        };
        self.silent |= data.attribute("activity") == Some("$invisible$")
            || data.children.iter().any(is_invisible);
        match (data.attribute("tool"), data.child("logevent")) {
            (Some("StochasticPetriNet"), _) => reading.omit(Omission::StochasticData, data),
            (Some("ProM"), Some(event)) => {
                let part = |name| event.child(name).map_or("", text);
                let lifecycle = Some(part("type")).filter(|text| !text.is_empty());
                let name = format!("{}+{}", part("name"), lifecycle.unwrap_or("complete"));
                self.log_event = LogEvent::Named(name.into());
            }
            (Some("ProM"), None) if data.attribute("activity").is_none() => {
                self.log_event = LogEvent::Absent;
            }
            _ => {}
        }
    }
}

/// Whether the `<type>` of a transition or a subnet is Yasper's `XOR`, and not its `AND`.
pub(in crate::formats::pnml) fn is_xor(label: &Element) -> Result<bool, Fault> {
    match &*whole_text(label)?.to_ascii_uppercase() {
        "XOR" => Ok(true),
        "AND" | "" => Ok(false),
        _ => {
            let kind = text(label);
            let message =
                format!("unknown kind of transition `{kind:.200}`; the kinds are AND, XOR");
            Err(Fault::at(label, message))
        }
    }
}

/// TINA's interval, in which a transition must occur once it is enabled. It is refused unless it
/// is `[0, ∞)`, which says nothing, or the user has asked for the net without its time.
fn omit_delay(delay: &Element, reading: &mut Reading) -> Result<(), Fault> {
    let allows_any_time = |interval: &Element| {
        let closure = interval.attribute("closure").unwrap_or("closed");
        matches!(&interval.children[..], [low, high]
            if closure.starts_with("closed")
                && low.text.trim().parse() == Ok(0.0_f64)
                && (high.name() == "infinity" || high.text.trim() == "infty"))
    };
    if delay.children_named("interval").all(allows_any_time) {
        return Ok(());
    }
    if !reading.ignores_time {
        let message = "<delay> in <transition> belongs to a time Petri net, which is not supported";
        return Err(Fault { is_about_time: true, ..Fault::at(delay, message) });
    }
    reading.omit(Omission::Delays, delay);
    Ok(())
}
