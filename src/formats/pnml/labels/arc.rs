//! The labels of an arc.

use super::{
    Amount, black_tokens, flag, pass_over, set_once, structure, text, timed_arc_fault, whole_text,
    without_blanks,
};
use crate::formats::pnml::Fault;
use crate::formats::pnml::dialect::Dialect;
use crate::formats::xml::Element;

const WEIGHT: &str = "the weight";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formats::pnml) enum ArcType {
    /// An input or an output, by its direction.
    Normal,
    /// Yasper's `inflow` and `outflow`, whatever their direction.
    Input,
    Output,
    Inhibitor,
    /// Storm's `inhibition`. Its weight counts even as `Default,2`, which PIPE would disregard.
    Inhibition,
    Reset,
    /// An input and an output with one inscription.
    Read,
    /// The test arc of TINA and Renew: a read arc whose tokens other arcs may use too.
    Test,
    /// How one of Yasper's transitions uses a store: some of the letters C, R, U and D.
    StoreAccess,
}

impl ArcType {
    fn parse(text: &str, at: &Element, dialect: Dialect) -> Result<Self, Fault> {
        let shares_tested_tokens =
            matches!(dialect, Dialect::Tina | Dialect::Renew | Dialect::RenewReference);
        let message = match &*text.trim().to_ascii_lowercase() {
            "" | "normal" | "regular" | "ordinary" => return Ok(Self::Normal),
            "inflow" => return Ok(Self::Input),
            "outflow" => return Ok(Self::Output),
            "inhibitor" | "tapninhibitor" => return Ok(Self::Inhibitor),
            "inhibition" => return Ok(Self::Inhibition),
            "reset" | "clear" | "flusher" => return Ok(Self::Reset),
            "test" if shares_tested_tokens => return Ok(Self::Test),
            "read" | "test" | "biflow" | "both" => return Ok(Self::Read),
            letters
                if dialect == Dialect::Yasper && letters.chars().all(|c| "crud".contains(c)) =>
            {
                return Ok(Self::StoreAccess);
            }
            "timed" | "transport" => {
                return Err(timed_arc_fault(at, &format!("an arc of kind `{text}`")));
            }
            "multi-ordinary" => {
                "a flexible arc of Renew takes its tokens from a Java array, which is not supported"
                    .to_owned()
            }
            _ => format!(
                "unknown kind of arc `{text:.200}`; the kinds are normal, inhibitor, reset, read"
            ),
        };
        Err(Fault::at(at, message))
    }
}

#[derive(Debug)]
pub(in crate::formats::pnml) struct ArcLabels {
    pub kind: ArcType,
    pub amount: Amount,
}

impl ArcLabels {
    /// Reads an `<arc>`, or TAPAAL's `<inputArc>` and its like.
    pub fn read(arc: &mut Element, dialect: Dialect) -> Result<Self, Fault> {
        let mut kind =
            if arc.name() == "inhibitorArc" { ArcType::Inhibitor } else { ArcType::Normal };
        let mut set_kind = |text: &str, at: &Element| match ArcType::parse(text, at, dialect)? {
            ArcType::Normal => Ok(()),
            new if kind != ArcType::Normal && kind != new => {
                Err(Fault::at(at, "an arc of two kinds"))
            }
            new => {
                kind = new;
                Ok(())
            }
        };
        let parse = |text: &str, at: &Element| Amount::parse(text, WEIGHT, at, dialect);
        let (mut weight, mut term) = (None, None);
        for label in &mut arc.children {
            match label.name() {
                "inscription" | "weight" => {
                    let text = whole_text(label)?;
                    match (&mut weight, black_tokens(text)) {
                        (Some(Amount::Black(tokens)), Some(more)) => *tokens += more,
                        _ => set_once(&mut weight, parse(text, label)?, label)?,
                    }
                }
                "hlinscription" => set_once(&mut term, structure(label)?, label)?,
                "type" | "arctype" => set_kind(whole_text(label)?, label)?,
                "tagged" if !flag(text(label), label)? => {}
                _ => pass_over(label, "arc")?,
            }
        }
        let mut inscribed = None;
        for (key, value) in arc.attributes() {
            match key {
                "type" | "arctype" => set_kind(value, arc)?,
                "weight" if weight.is_none() => weight = parse(value, arc)?,
                "inscription" => inscribed = Some(value),
                _ => {}
            }
        }
        // TAPAAL writes an input's interval of ages where it writes an output's weight.
        match inscribed {
            Some(ages) if without_blanks(ages) == "[0,inf)" => {}
            Some(ages) if ages.trim_start().starts_with(['[', '(']) => {
                return Err(timed_arc_fault(arc, &format!("the interval `{ages}`")));
            }
            Some(value) if weight.is_none() => weight = parse(value, arc)?,
            _ => {}
        }
        let amount = match (kind, term.map(Amount::Term).or(weight)) {
            (ArcType::Inhibition, Some(amount)) => match amount.count() {
                Some(0) => return Err(Fault::at(arc, "an inhibition arc needs a weight above 0")),
                count => Some(count.map_or(amount, Amount::Plain)),
            },
            // Whatever weight PIPE saves with an inhibitor arc, it asks for an empty place. So does
            // Renew, which looks for each of the arc's tokens by itself.
            (
                ArcType::Inhibitor,
                Some(Amount::Classes(_) | Amount::Plain(0) | Amount::Black(_)),
            ) => None,
            (ArcType::Reset, _) => None,
            // A test arc of Renew can test one token for all of its own.
            (ArcType::Test, Some(Amount::Black(_))) => None,
            (_, Some(Amount::Black(tokens))) => Some(Amount::Plain(tokens)),
            (_, amount) => amount,
        };
        Ok(Self { kind, amount: amount.unwrap_or(Amount::Plain(1)) })
    }
}
