//! Markings and bindings in a form that means the same in another process with the same net.

use serde::{Deserialize, Serialize};

use super::{Binding, Drawn, Marking, Stamped, Timing, TransitionId};
use crate::ml::{Bag, List, Real, Time, Value};

#[derive(Clone, Serialize, Deserialize)]
enum Colour {
    Unit,
    Bool(bool),
    Int(i64),
    Real(f64),
    String(String),
    Enum(u32),
    Index(i64),
    Tuple(Vec<Colour>),
    List(Vec<(Colour, u64)>),
    Union(u32, Option<Box<Colour>>),
}

impl From<&Value> for Colour {
    fn from(value: &Value) -> Self {
        match value {
            // No token holds a function or a reference.
            Value::Unit | Value::Opaque(_) => Self::Unit,
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Int(number) => Self::Int(*number),
            Value::Real(real) => Self::Real(real.get()),
            Value::String(text) => Self::String(text.to_string()),
            Value::Enum(position) => Self::Enum(*position),
            Value::Index(number) => Self::Index(*number),
            Value::Tuple(items) => Self::Tuple(items.iter().map(Self::from).collect()),
            Value::List(list) => {
                Self::List(list.runs().map(|(it, count)| (it.into(), count)).collect())
            }
            Value::Union(tag, argument) => {
                Self::Union(*tag, argument.as_deref().map(|it| Box::new(it.into())))
            }
        }
    }
}

impl From<Colour> for Value {
    fn from(colour: Colour) -> Self {
        match colour {
            Colour::Unit => Self::Unit,
            Colour::Bool(truth) => Self::Bool(truth),
            Colour::Int(number) => Self::Int(number),
            Colour::Real(real) => Self::Real(Real::new(real)),
            Colour::String(text) => Self::String(text.into()),
            Colour::Enum(position) => Self::Enum(position),
            Colour::Index(number) => Self::Index(number),
            Colour::Tuple(items) => Self::tuple(items.into_iter().map(Self::from)),
            Colour::List(runs) => Self::List(
                List::default()
                    .prepend_runs(runs.into_iter().map(|(it, count)| (it.into(), count))),
            ),
            Colour::Union(tag, argument) => Self::union(tag, argument.map(|it| (*it).into())),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PortableMarking {
    /// Present if the net keeps time.
    clock: Option<Time>,
    places: Vec<Vec<(Colour, Time, u64)>>,
}

impl From<&Marking> for PortableMarking {
    fn from(Marking { bags, timing }: &Marking) -> Self {
        let stamped = |place: &Vec<Stamped>| {
            place.iter().map(|it| ((&it.colour).into(), it.stamp, it.count)).collect()
        };
        let plain =
            |bag: &Bag| bag.iter().map(|(it, count)| (it.into(), Time::default(), count)).collect();
        match timing {
            Some(timing) => Self {
                clock: Some(timing.clock),
                places: timing.tokens.iter().map(stamped).collect(),
            },
            None => Self { clock: None, places: bags.iter().map(plain).collect() },
        }
    }
}

impl From<PortableMarking> for Marking {
    fn from(PortableMarking { clock, places }: PortableMarking) -> Self {
        let token = |(colour, stamp, count): (Colour, _, _)| Stamped {
            colour: colour.into(),
            stamp,
            count,
        };
        let places = places.into_iter().map(|tokens| tokens.into_iter().map(token));
        match clock {
            Some(clock) => Timing { clock, tokens: places.map(Iterator::collect).collect() }.into(),
            None => places.map(super::colours).collect::<Vec<_>>().into(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PortableBinding(u32, Vec<Colour>, Vec<(u64, Box<str>)>);

impl From<&Binding> for PortableBinding {
    fn from(Binding { transition, values, draws }: &Binding) -> Self {
        let draws = draws.iter().map(|draw| (draw.choice, draw.text.clone()));
        Self(transition.0, values.iter().map(Colour::from).collect(), draws.collect())
    }
}

impl From<PortableBinding> for Binding {
    fn from(PortableBinding(transition, values, draws): PortableBinding) -> Self {
        Self {
            transition: TransitionId(transition),
            values: values.into_iter().map(Value::from).collect(),
            draws: draws.into_iter().map(|(choice, text)| Drawn { choice, text }).collect(),
        }
    }
}
