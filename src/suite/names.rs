//! Finds places and transitions by what users call them, and reads tokens that they write.

use serde_json::Value as Json;

use crate::diagnostic::{Source, suggestion};
use crate::ml::{Bag, Kind, Value};
use crate::net::{ByName, Net, PlaceId, TransitionId};

pub(crate) struct Names<'a> {
    net: &'a Net,
    places: ByName<'a>,
    transitions: ByName<'a>,
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let hint = suggestion(name, known).map(|hint| format!("; {hint}"));
    format!("the model has no {what} `{name}`{}", hint.unwrap_or_default())
}

impl<'a> Names<'a> {
    pub fn new(net: &'a Net) -> Self {
        Self { net, places: net.places_by_name(), transitions: net.transitions_by_name() }
    }

    pub fn find_place(&self, name: &str) -> Option<PlaceId> {
        match self.places.get(name)?[..] {
            [place] => Some(PlaceId(place)),
            _ => None,
        }
    }

    pub fn place(&self, name: &str) -> Result<PlaceId, String> {
        self.find_place(name).ok_or_else(|| match self.places.get(name) {
            Some(places) => {
                let names: Vec<_> =
                    places.iter().map(|&place| &*self.net.place(PlaceId(place)).name).collect();
                format!("`{name}` may be any of the places {}", names.join(", "))
            }
            None => unknown("place", name, self.net.places.iter().map(|each| &*each.name)),
        })
    }

    pub fn has_transition(&self, name: &str) -> bool {
        self.transitions.contains_key(name)
    }

    pub fn transitions(&self, name: &str) -> Result<Vec<TransitionId>, String> {
        let names = self.net.transitions.iter().map(|each| &*each.name);
        let found = self.transitions.get(name).ok_or_else(|| unknown("transition", name, names))?;
        Ok(found.iter().copied().map(TransitionId).collect())
    }

    /// Reads a multiset in CPN ML, an array of tokens, or the number of tokens without colours.
    pub fn tokens(&self, place: PlaceId, tokens: &Json) -> Result<Bag, BadTokens> {
        let colours = &self.net.place(place).colours;
        let is_plain = matches!(colours.kind(), Kind::Unit(_));
        match tokens {
            Json::Number(count) if is_plain => match count.as_u64() {
                Some(count) => Ok(Bag::of(Value::Unit, count)),
                None => Err(BadTokens::OutsideColourSet("it is no count".to_owned())),
            },
            Json::Array(items) => {
                let token = |item| {
                    let text =
                        scalar(item).ok_or(BadTokens::Malformed("a token must be a string"))?;
                    Ok((colours.parse(&text).map_err(BadTokens::OutsideColourSet)?, 1))
                };
                let items: Result<Vec<_>, _> = items.iter().map(token).collect();
                Ok(Bag::sum(items?).unwrap_or_default())
            }
            Json::String(text) => match text.parse() {
                Ok(count) if is_plain => Ok(Bag::of(Value::Unit, count)),
                _ => {
                    let text = Source::whole("tokens", text.as_str()).all();
                    self.net.environment.scope().marking(&text, colours).map_err(|errors| {
                        let why = errors.into_iter().next().map(|error| error.message);
                        BadTokens::OutsideColourSet(why.unwrap_or_default())
                    })
                }
            },
            _ => Err(BadTokens::Malformed("write a multiset as a string, or an array of tokens")),
        }
    }
}

/// Why some JSON gives no tokens of a place.
pub(crate) enum BadTokens {
    /// It has none of the three forms that tokens may have.
    Malformed(&'static str),
    /// It has such a form, but the place could never hold it: `[7]` where the colours are 1 to 3.
    OutsideColourSet(String),
}

impl BadTokens {
    pub fn describe(&self, place: &str, tokens: &Json) -> String {
        let why = match self {
            Self::Malformed(why) => why,
            Self::OutsideColourSet(why) => why.as_str(),
        };
        format!("cannot read {} as the tokens of `{place}`: {why}", excerpt(tokens))
    }
}

/// The start of some JSON, for a message.
pub(super) fn excerpt(json: &Json) -> String {
    const MAX_CHARS: usize = 200;
    let mut text = json.to_string();
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., "…");
    }
    text
}

/// A JSON string, number or Boolean as CPN ML.
pub(super) fn scalar(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(number) => Some(number.to_string().replace('-', "~").replace('+', "")),
        Json::Bool(truth) => Some(truth.to_string()),
        _ => None,
    }
}
