//! Opens a net by declaring ports, and composes open nets on the ports that they share.

use std::path::Path;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::component::{Component, Origin};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::{Error, Result};
use crate::formats::cpnl::{Cursor, Name, Parsed};
use crate::limits::Limits;
use crate::ml::{ColourSet, Kind};
use crate::net::{Direction, Net, PlaceId, Port};

/// A place that is to be a port.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    place: Name,
    port: Port,
}

impl Opening {
    /// Reads lines such as `input A, B at user;`.
    pub fn parse(source: &Arc<Source>) -> Result<Vec<Self>> {
        let mut cursor = Cursor::new(source);
        let mut openings = Vec::new();
        while !cursor.at_end() {
            Self::line(&mut cursor, &mut openings)?;
        }
        Ok(openings)
    }

    fn line(cursor: &mut Cursor<'_>, openings: &mut Vec<Self>) -> Parsed<()> {
        let direction = match cursor.peek() {
            "input" => Direction::Input,
            "output" => Direction::Output,
            _ => return Err(cursor.expected("`input` or `output`")),
        };
        cursor.bump();
        let places = cursor.names("the name of a place")?;
        cursor.expect("at")?;
        let port = Port { direction, pco: cursor.name("the name of a PCO")?.text.into() };
        openings.extend(places.into_iter().map(|place| Self { place, port: port.clone() }));
        if cursor.at_end() { Ok(()) } else { cursor.expect(";").map(drop) }
    }

    /// A place that an option names as it is, without quotes.
    pub fn named(option: &'static str, place: &str, direction: Direction, pco: &str) -> Self {
        let place =
            Name { text: place.to_owned(), span: Source::of_setting(option.into(), place).all() };
        Self { place, port: Port { direction, pco: pco.into() } }
    }
}

impl Component {
    /// Composes one net or more, and then opens places.
    ///
    /// An output of one net that is an input of another, by name, becomes an inner place. Ports with
    /// one name and direction become one. Other nodes whose names clash get their file's name too.
    pub fn compose(nets: Vec<Net>, openings: &[Opening], limits: &Limits) -> Result<Self> {
        let mut nets = nets.into_iter();
        let mut whole = nets.next().unwrap_or_default();
        let origin = |first: usize, net: &Net| Origin {
            first_place: PlaceId(first as u32),
            environment: net.environment.clone(),
        };
        let mut origins = vec![origin(0, &whole)];
        let mut joined = HashSet::new();
        for net in nets {
            origins.push(origin(whole.places.len(), &net));
            join(&mut whole, net, &mut joined)?;
        }
        joined.into_iter().for_each(|place: PlaceId| whole.places[place.index()].port = None);
        open(&mut whole, openings)?;
        let mut component = Self::new(Arc::new(whole), limits)?;
        component.origins = origins;
        Ok(component)
    }
}

fn open(net: &mut Net, openings: &[Opening]) -> Result<()> {
    if openings.is_empty() {
        return Ok(());
    }
    let places = || net.places.iter().enumerate();
    let aliases =
        places().flat_map(|(at, place)| place.aliases.iter().map(move |name| (&**name, at)));
    let known: HashMap<_, _> =
        aliases.chain(places().map(|(at, place)| (&*place.name, at))).collect();
    let mut ports = HashMap::new();
    let mut errors = Vec::new();
    for Opening { place: Name { text, span }, port } in openings {
        let error = match known.get(&**text) {
            None => Diagnostic::error(format!("the net has no place `{text}`"))
                .suggest(text, net.places.iter().map(|place| &*place.name)),
            Some(&at) if *ports.entry(at).or_insert(port) != port => {
                Diagnostic::error(format!("`{text}` is made two different ports"))
            }
            Some(_) => continue,
        };
        errors.push(error.at(span.clone()));
    }
    drop(known);
    ports.into_iter().for_each(|(at, port)| net.places[at].port = Some(port.clone()));
    if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
}

/// Adds `net` to `whole`, and the places at which an output meets an input to `joined`.
fn join(whole: &mut Net, net: Net, joined: &mut HashSet<PlaceId>) -> Result<()> {
    let stem = Path::new(&*net.file).file_prefix().unwrap_or_default().to_string_lossy();
    let fresh = |taken: &dyn Fn(&str) -> bool, name: &mut Box<str>| {
        while taken(name) {
            *name = format!("{stem}.{name}").into();
        }
    };
    let mut places: HashMap<_, _> =
        whole.place_ids().map(|place| (whole.place(place).name.clone(), place)).collect();
    let mut ids = Vec::new();
    for mut place in net.places {
        let known = places.get(&place.name).map(|&id| (id, whole.place(id)));
        if let Some(((id, other), mine)) = known.zip(place.port.as_ref())
            && let Some(theirs) = &other.port
        {
            let fault = if !alike(&place.colours, &other.colours) {
                "has other colours"
            } else if mine.direction == theirs.direction && mine.pco != theirs.pco {
                "is at another PCO"
            } else {
                joined.extend((mine.direction != theirs.direction).then_some(id));
                ids.push(id);
                continue;
            };
            let text = format!("the port {} {fault} than in {}", place.name, whole.file);
            return Err(Error::input(text).or_in(&net.file));
        }
        // A message keeps its name, since purposes and adapters use it.
        if let Some((id, _)) = known.filter(|_| place.port.is_some()) {
            let inner = &mut whole.places[id.index()].name;
            while places.contains_key(&*inner) {
                *inner = format!("{inner}'").into();
            }
            places.insert(inner.clone(), id);
        } else {
            fresh(&|name| places.contains_key(name), &mut place.name);
        }
        ids.push(PlaceId(whole.places.len() as u32));
        places.insert(place.name.clone(), PlaceId(whole.places.len() as u32));
        whole.places.push(place);
    }
    let mut names: HashSet<_> = whole.transitions.iter().map(|each| each.name.clone()).collect();
    for mut transition in net.transitions {
        fresh(&|name| names.contains(name), &mut transition.name);
        names.insert(transition.name.clone());
        transition.arcs.iter_mut().for_each(|arc| arc.place = ids[arc.place.index()]);
        whole.transitions.push(transition);
    }
    whole.warnings.extend(net.warnings);
    whole.ranges_freely |= net.ranges_freely;
    Ok(())
}

/// Whether two colour sets, from different declarations, have the same values by the same names.
fn alike(a: &ColourSet, b: &ColourSet) -> bool {
    fn all<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
    }
    let shape = match (a.kind(), b.kind()) {
        (Kind::Unit(_), Kind::Unit(_)) => true,
        (Kind::Bool(a), Kind::Bool(b)) => a == b,
        (Kind::Int(a), Kind::Int(b)) => a == b,
        (Kind::Real(a), Kind::Real(b)) => a == b,
        (Kind::Enum(a), Kind::Enum(b)) => a == b,
        (Kind::String { characters: a, length: x }, Kind::String { characters: b, length: y }) => {
            (a, x) == (b, y)
        }
        (
            Kind::Index { constructor: a, low: x, .. },
            Kind::Index { constructor: b, low: y, .. },
        ) => (a, x) == (b, y),
        (Kind::Product(a), Kind::Product(b)) => all(a, b, alike),
        (Kind::Record(a), Kind::Record(b)) => {
            all(a, b, |a, b| a.label == b.label && alike(&a.colours, &b.colours))
        }
        (Kind::List { element: a, length: x }, Kind::List { element: b, length: y }) => {
            x == y && alike(a, b)
        }
        (Kind::Union(a), Kind::Union(b)) => {
            all(a, b, |a, b| a.0 == b.0 && all(a.1.as_slice(), b.1.as_slice(), alike))
        }
        (Kind::Subset(x), Kind::Subset(y)) => alike(x, y) && a.values().eq(b.values()),
        _ => false,
    };
    shape && a.size() == b.size()
}
