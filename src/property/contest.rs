//! The formula files of the Model Checking Contest, which name places and transitions by their ids.

use super::text::MAX_DEPTH;
use super::{Claim, Paths, Property, Standard, Temporal};
use crate::condition::{Formula, Quantity, TokenSum};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::formats::xml::{Element, Xml, error_at};
use crate::limits::Limits;
use crate::net::{ByName, Net, PlaceId, TransitionId};

const TEMPORAL: [&str; 4] = ["next", "finally", "globally", "until"];

struct Reader<'a> {
    file: &'a str,
    places: ByName<'a>,
    transitions: ByName<'a>,
}

pub(super) fn read(input: Input<'_>, net: &Net, limits: &Limits) -> Result<Vec<Property>> {
    let file = input.file.clone();
    let reader =
        Reader { file: &file, places: net.places_by_id(), transitions: net.transitions_by_id() };
    let mut xml = Xml::new(input, limits);
    let root = xml.root()?;
    if root.name() != "property-set" {
        let message = format!("<{}> starts no file of properties", root.name());
        return Err(reader.error(&root, message).note("give one model, and give it first"));
    }
    let mut elements = Vec::new();
    while let Some(element) = xml.child()? {
        let element = xml.tree(element, &["description"])?;
        if element.name() != "property" {
            return Err(reader.unexpected(&element, "<property>"));
        }
        elements.push(element);
    }
    xml.finish()?;
    let property = |element| {
        let name = reader.child(element, "id")?.text.trim().to_owned();
        let formula = reader.only(reader.child(element, "formula")?)?;
        // `AX f` is a formula of both logics, and they differ at a dead marking. The contest names
        // the examination in each id.
        let is_ltl = ["LTLCardinality", "LTLFireability"].iter().any(|it| name.contains(it));
        Ok(Property { claim: reader.claim(formula, is_ltl || !is_ctl(formula))?, name })
    };
    elements.iter().map(property).collect()
}

/// Whether each temporal operator stands right under a quantifier, and each quantifier has one.
fn is_ctl(element: &Element) -> bool {
    let is_quantifier = matches!(element.name(), "all-paths" | "exists-path");
    element.children.iter().all(|it| TEMPORAL.contains(&it.name()) == is_quantifier && is_ctl(it))
}

impl Reader<'_> {
    fn error(&self, element: &Element, message: String) -> Error {
        error_at(self.file, element.position, message).into()
    }

    fn unexpected(&self, element: &Element, what: &str) -> Error {
        self.error(element, format!("expected {what}, found <{}>", element.name()))
    }

    fn child<'e>(&self, element: &'e Element, name: &str) -> Result<&'e Element> {
        let missing = || self.error(element, format!("<{}> has no <{name}>", element.name()));
        element.child(name).ok_or_else(missing)
    }

    fn operands<'e, const N: usize>(&self, element: &'e Element) -> Result<&'e [Element; N]> {
        element.children[..].try_into().map_err(|_| {
            let (name, count) = (element.name(), element.children.len());
            self.error(element, format!("<{name}> holds {count} elements, and must hold {N}"))
        })
    }

    fn only<'e>(&self, element: &'e Element) -> Result<&'e Element> {
        self.operands(element).map(|[only]| only)
    }

    fn claim(&self, top: &Element, is_ltl: bool) -> Result<Claim> {
        Ok(match top.name() {
            "place-bound" => Claim::Bound(Quantity::Sum(self.tokens(top)?)),
            "one-safe" => Claim::Standard(Standard::OneSafe),
            "stable-marking" => Claim::Standard(Standard::StableMarking),
            "quasi-liveness" => Claim::Standard(Standard::QuasiLive),
            "liveness" => Claim::Standard(Standard::Live),
            "all-paths" if is_ltl => {
                let formula = self.formula(self.only(top)?, true, 0)?;
                Claim::ltl(formula).map_err(|error| self.error(top, error.message))?
            }
            _ => Claim::Ctl(self.formula(top, false, 0)?),
        })
    }

    fn formula(&self, element: &Element, is_ltl: bool, depth: usize) -> Result<Temporal> {
        if depth > MAX_DEPTH {
            return Err(self.error(element, format!("operators nest more than {MAX_DEPTH} deep")));
        }
        let part = |element| self.formula(element, is_ltl, depth + 1);
        let parts = || element.children.iter().map(part).collect::<Result<Vec<_>>>();
        let (paths, operator) = match (element.name(), is_ltl) {
            ("negation", _) => return Ok(part(self.only(element)?)?.negated()),
            ("conjunction", _) => return parts().map(Temporal::all),
            ("disjunction", _) => return parts().map(Temporal::any),
            ("all-paths", false) => (Paths::All, self.only(element)?),
            ("exists-path", false) => (Paths::Some, self.only(element)?),
            (name, true) if TEMPORAL.contains(&name) => (Paths::This, element),
            ("all-paths" | "exists-path" | "next" | "finally" | "globally" | "until", _) => {
                return Err(self.error(element, "this formula is neither CTL nor LTL".into()));
            }
            _ => return self.atom(element).map(Temporal::State),
        };
        Ok(match operator.name() {
            "next" => Temporal::next(paths, part(self.only(operator)?)?),
            "finally" => Temporal::finally(paths, part(self.only(operator)?)?),
            "globally" => Temporal::globally(paths, part(self.only(operator)?)?),
            "until" => {
                let before = part(self.only(self.child(operator, "before")?)?)?;
                Temporal::until(paths, before, part(self.only(self.child(operator, "reach")?)?)?)
            }
            _ => return Err(self.unexpected(operator, "a temporal operator")),
        })
    }

    fn atom(&self, element: &Element) -> Result<Formula> {
        Ok(match element.name() {
            "true" | "false" => Formula::constant(element.name() == "true"),
            "deadlock" => Formula::Dead,
            "is-fireable" => {
                let numbers = self.nodes(element, "transition", &self.transitions)?;
                Formula::enabled(numbers.into_iter().map(TransitionId).collect())
            }
            "integer-le" => {
                let [less, more] = self.operands(element)?;
                let difference = self.integer(more)?.plus(-1, &self.integer(less)?);
                let too_large = || self.error(element, "these numbers are too large".into());
                Formula::not_negative(difference.ok_or_else(too_large)?)
            }
            _ => return Err(self.unexpected(element, "a formula")),
        })
    }

    fn integer(&self, element: &Element) -> Result<TokenSum> {
        match element.name() {
            "tokens-count" => self.tokens(element),
            "integer-constant" => {
                let message = "expected a whole number below 2^63";
                let constant = element.text.trim().parse();
                let constant = constant.map_err(|_| self.error(element, message.into()))?;
                Ok(TokenSum::of_places([], constant))
            }
            _ => Err(self.unexpected(element, "<tokens-count> or <integer-constant>")),
        }
    }

    fn tokens(&self, element: &Element) -> Result<TokenSum> {
        let numbers = self.nodes(element, "place", &self.places)?;
        Ok(TokenSum::of_places(numbers.into_iter().map(PlaceId), 0))
    }

    fn nodes(&self, element: &Element, kind: &str, known: &ByName<'_>) -> Result<Vec<u32>> {
        let mut numbers = Vec::new();
        for node in &element.children {
            let id = node.text.trim();
            match known.get(id) {
                _ if node.name() != kind => return Err(self.unexpected(node, &format!("<{kind}>"))),
                Some(found) => numbers.extend(found),
                None => return Err(self.error(node, format!("the model has no {kind} `{id}`"))),
            }
        }
        Ok(numbers)
    }
}
