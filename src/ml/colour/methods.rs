//! The functions that each colour set has: `CS.all`, `CS.mkstr` and so on.

use std::cmp::Ordering;

use super::text::as_declared;
use super::{ColourSet, Kind};
use crate::ml::library::{self, Exception};
use crate::ml::machine::{CELL, Cause, Machine, Run, ill_typed};
use crate::ml::names::{Binding, Meaning};
use crate::ml::object::Object;
use crate::ml::types::Head;
use crate::ml::{EffectKind, List, NamedConstants, Real, Type, Value};

/// How `mult` is given its multisets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Factors {
    /// In the order in which the components are declared.
    Tuple,
    Record,
}

fn in_range<T>(found: Option<T>) -> Run<T> {
    found.map_or_else(|| Exception::Error.raise_with("Out of range!"), Ok)
}

fn stream(name: &'static str) -> Type {
    Type::new(Head::Basic(name), [])
}

impl ColourSet {
    pub(in crate::ml) fn method(&self, name: &str) -> Option<Binding> {
        let own = || self.ty().clone();
        let int = Type::int;
        let pair = || Type::tuple([own(), own()]);
        let method = match name {
            "all" => Binding {
                multiset: true,
                ..self.function(Type::unit(), own().list(), |set, m, _| set.all(m))
            },
            "size" => self.function(Type::unit(), int(), |set, _, _| library::int(set.finite()?)),
            "ord" => self.function(own(), int(), |set, _, value| set.ord(value)),
            "col" => self.function(int(), own(), |set, _, position| set.col(position.int()?)),
            "base" => Binding::new(own(), Meaning::Value(self.base()?)),
            "first" => self.function(Type::unit(), own(), |set, _, _| set.at(Some(0))),
            "last" => {
                self.function(Type::unit(), own(), |set, _, _| set.at(set.finite()?.checked_sub(1)))
            }
            "succ" => self.function(own(), own(), |set, _, value| set.rotate(value, 1)),
            "pred" => self.function(own(), own(), |set, _, value| set.rotate(value, -1)),
            "legal" => self.function(own(), Type::bool(), |set, m, value| {
                set.pay_for(value, 1, m)?;
                set.is_legal(value, m).map(Value::Bool)
            }),
            "lt" => self.function(pair(), Type::bool(), |set, m, v| {
                Ok(Value::Bool(set.order(m, v)?.is_lt()))
            }),
            "cmp" => self.function(pair(), library::order_type(), |set, m, v| {
                set.order(m, v).map(library::order)
            }),
            "mkstr" => self.function(own(), Type::string(), |set, m, value| {
                set.pay_for(value, 2, m)?;
                m.string(&set.mkstr(value))
            }),
            "mkstr_ms" => self.function(own().list(), Type::string(), |set, m, tokens| {
                tokens.items()?.runs().try_for_each(|(value, _)| set.pay_for(value, CELL, m))?;
                let mut terms: Vec<_> = m.bag(tokens)?.into_iter().collect();
                terms.sort_by(|a, b| set.compare_as_declared(&a.0, &b.0));
                let terms: Vec<_> =
                    terms.iter().map(|(v, n)| format!("{n}`{}", set.mkstr(v))).collect();
                m.string(&if terms.is_empty() { "empty".into() } else { terms.join("++\n") })
            }),
            "illegal_msg" => self.function(own(), Type::string(), |set, m, value| {
                let message = set.illegal_message(value, m)?;
                m.string(&message.unwrap_or_default())
            }),
            "input" => self.io(name, stream("instream"), own()),
            "input_ms" => self.io(name, stream("instream"), own().list()),
            "output" => self.io(name, Type::tuple([stream("outstream"), own()]), Type::unit()),
            "output_ms" => {
                self.io(name, Type::tuple([stream("outstream"), own().list()]), Type::unit())
            }
            "ran" => self.random(),
            "mult" => self.product(Factors::Tuple)?,
            "mult_fields" => self.product(Factors::Record)?,
            _ => return self.field_method(name),
        };
        Some(if name == "size" {
            method
        } else {
            Binding { named_constants: NamedConstants::within(self), ..method }
        })
    }

    fn function(
        &self,
        from: Type,
        to: Type,
        run: impl Fn(&Self, &mut Machine<'_>, &Value) -> Run<Value> + Send + Sync + 'static,
    ) -> Binding {
        let set = self.clone();
        let method = Object::Method(Box::new(move |machine, value| run(&set, machine, value)));
        Binding::new(Type::function(from, to), Meaning::Value(method.into()))
    }

    fn io(&self, method: &str, from: Type, to: Type) -> Binding {
        let name = format!("{}.{method}", self.name());
        let binding = self.function(from, to, move |_, m, v| library::refused_io(m, &name, v));
        library::with_effect(binding, EffectKind::Io)
    }

    /// Why a value is not in the set, if it is not.
    fn illegal_message(&self, value: &Value, machine: &mut Machine<'_>) -> Run<Option<String>> {
        self.pay_for(value, 2, machine)?;
        let message =
            || format!("`{:.200}` is not in the colour set {}", self.show(value), self.name());
        Ok((!self.is_legal(value, machine)?).then(message))
    }

    fn finite(&self) -> Run<u128> {
        let message = || format!("the colour set {} is infinite or too large to list", self.name());
        self.size().map_or_else(|| Exception::Error.raise_with(&message()), Ok)
    }

    /// CPN Tools does not check the range of an index, here or in [`Self::col`].
    fn ord(&self, value: &Value) -> Run<Value> {
        self.finite()?;
        match (self.kind(), value) {
            (Kind::Index { low, .. }, Value::Index(i)) => {
                library::int(i128::from(*i) - i128::from(*low))
            }
            _ => library::int(in_range(self.listed_position(value))?),
        }
    }

    fn col(&self, position: i64) -> Run<Value> {
        self.finite()?;
        in_range(match self.kind() {
            Kind::Index { low, .. } => low.checked_add(position).map(Value::Index),
            _ => position.try_into().ok().and_then(|position| self.listed_at(position)),
        })
    }

    /// The position in ascending order.
    fn position(&self, value: &Value) -> Run<u128> {
        self.finite()?;
        in_range(self.ordinal(value))
    }

    fn at(&self, ordinal: Option<u128>) -> Run<Value> {
        self.finite()?;
        in_range(ordinal.and_then(|ordinal| self.value(ordinal)))
    }

    fn rotate(&self, value: &Value, step: i128) -> Run<Value> {
        let size = self.finite()?;
        let moved = self.position(value)?.checked_add_signed(step);
        self.at(Some(moved.map_or(size - 1, |moved| moved % size)))
    }

    /// The multiset of all values, which is made once.
    pub(in crate::ml) fn all(&self, machine: &mut Machine<'_>) -> Run<Value> {
        let cost = self.finite()?.saturating_mul(u128::from(CELL + self.0.set.components as u64));
        if machine.spend(cost.try_into().unwrap_or(u64::MAX)).is_err() {
            let name = self.name();
            let size = self.finite()?;
            let message = format!("the colour set {name} has {size} values, too many to list here");
            return Cause::Error(message).fail();
        }
        let listed = (0..self.finite()?).map_while(|position| self.listed_at(position));
        Ok(self.0.set.listed.get_or_init(|| Value::list(listed)).clone())
    }

    fn order(&self, machine: &mut Machine<'_>, pair: &Value) -> Run<Ordering> {
        let [a, b] = pair.parts()?;
        self.pay_for(a, 1, machine)?;
        Ok(self.compare_as_declared(a, b))
    }

    /// The order of values, except that records go by their fields in the declared order.
    fn compare_as_declared(&self, a: &Value, b: &Value) -> Ordering {
        let parts: Vec<(usize, &Self)> = match (self.kind(), a, b) {
            (Kind::Subset(base), ..) => return base.compare_as_declared(a, b),
            (Kind::List { element, .. }, Value::List(a), Value::List(b)) => {
                return a.compare_by(b, |a, b| element.compare_as_declared(a, b));
            }
            (Kind::Union(variants), Value::Union(i, Some(x)), Value::Union(j, Some(y)))
                if i == j =>
            {
                let argument = variants.get(*i as usize).and_then(|variant| variant.1.as_ref());
                return argument.map_or(Ordering::Equal, |set| set.compare_as_declared(x, y));
            }
            (Kind::Product(parts), ..) => parts.iter().enumerate().collect(),
            (Kind::Record(fields), ..) => {
                as_declared(fields).map(|(i, f)| (i, &f.colours)).collect()
            }
            _ => return a.cmp(b),
        };
        let (a, b) = (a.fields().unwrap_or(&[]), b.fields().unwrap_or(&[]));
        let mut orders = parts
            .iter()
            .filter_map(|(i, set)| Some(set.compare_as_declared(a.get(*i)?, b.get(*i)?)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    fn random(&self) -> Binding {
        let name = format!("{}.ran", self.name());
        let has_reals =
            Self::with_parts([self]).iter().any(|set| matches!(set.kind(), Kind::Real(_)));
        let continuous = has_reals && self.size().is_none();
        let kind = if continuous { EffectKind::ContinuousDraw } else { EffectKind::FiniteDraw };
        let draw = move |set: &Self, machine: &mut Machine<'_>, _: &Value| set.draw(&name, machine);
        library::with_effect(self.function(Type::unit(), self.ty().clone(), draw), kind)
    }

    /// One draw among all values. A set that cannot be counted, such as a product with a range of
    /// reals, is drawn part by part.
    fn draw(&self, name: &str, machine: &mut Machine<'_>) -> Run<Value> {
        let countable = self.size().is_some_and(|size| u64::try_from(size).is_ok());
        let below = |machine: &mut Machine<'_>, count: u128| {
            machine.draw(name, count, &Self::int(), library::int)?.int()
        };
        match self.kind() {
            Kind::Real(Some((low, high))) => {
                machine.fraction(name, |part| Ok(Value::Real(Real::new(low + (high - low) * part))))
            }
            kind @ (Kind::Product(_) | Kind::Record(_)) if !countable => {
                let parts = kind.parts().into_iter().map(|part| part.draw(name, machine));
                parts.collect::<Run<_>>().map(Value::Tuple)
            }
            Kind::Union(variants) if !countable => {
                let tag = below(machine, variants.len() as u128)?;
                let argument =
                    variants[tag as usize].1.as_ref().map(|part| part.draw(name, machine));
                Ok(Value::union(tag as u32, argument.transpose()?))
            }
            Kind::List { element, length: Some((least, most)) } if !countable => {
                let length = least + below(machine, u128::from(most - least) + 1)? as u64;
                let items = (0..length)
                    .map(|_| machine.spend(CELL).and_then(|()| element.draw(name, machine)));
                items.collect::<Run<_>>().map(Value::List)
            }
            Kind::String { characters: Some((first, last)), length: Some((least, most)) }
                if !countable =>
            {
                let letters: Vec<char> = (*first..=*last).collect();
                let length = least + below(machine, u128::from(most - least) + 1)? as u64;
                let text = (0..length)
                    .map(|_| Ok(letters[below(machine, letters.len() as u128)? as usize]));
                Ok(Value::String(text.collect::<Run<String>>()?.into()))
            }
            _ => machine.draw(name, self.finite()?, self, |choice| self.at(Some(choice.into()))),
        }
    }

    /// `mult`: the product of one multiset for each component. The last one declared changes fastest.
    fn product(&self, given: Factors) -> Option<Binding> {
        let parts = match (self.kind(), given) {
            (Kind::Subset(base), _) => return base.product(given),
            (kind @ Kind::Record(_), _) | (kind @ Kind::Product(_), Factors::Tuple) => {
                kind.declared_parts()
            }
            _ => return None,
        };
        let from = match (self.kind(), given) {
            (Kind::Record(fields), Factors::Record) => Type::record(
                fields.iter().map(|f| (f.label.clone(), f.colours.ty().clone().list())).collect(),
            ),
            _ => Type::tuple(parts.iter().map(|(_, part)| part.ty().clone().list())),
        };
        let places: Vec<usize> = parts.iter().map(|(at, _)| *at).collect();
        let binding = self.function(from, self.ty().clone().list(), move |_, machine, factors| {
            let mut rows = vec![(vec![Value::Unit; places.len()], 1_u64)];
            for (declared, &place) in places.iter().enumerate() {
                let factor =
                    &factors.fields()?[if given == Factors::Tuple { declared } else { place }];
                let mut longer = Vec::new();
                for (row, count) in &rows {
                    for (item, times) in factor.items()?.runs() {
                        machine.spend(CELL + 3 * row.len() as u64)?;
                        let Some(count) = count.checked_mul(times) else {
                            return Exception::Overflow.raise();
                        };
                        let mut row = row.clone();
                        row[place] = item.clone();
                        longer.push((row, count));
                    }
                }
                rows = longer;
            }
            let runs = rows.into_iter().map(|(row, count)| (Value::tuple(row), count));
            Ok(Value::List(List::default().prepend_runs(runs)))
        });
        Some(Binding { multiset: true, ..binding })
    }

    /// `set_label record value` of a record or a product, and `of_Constructor` of a union.
    fn field_method(&self, name: &str) -> Option<Binding> {
        if let Kind::Union(_) = self.kind() {
            let wanted = *self.0.set.tags.get(name.strip_prefix("of_")?)?;
            return Some(self.function(self.ty().clone(), Type::bool(), move |set, m, value| {
                let has_tag = matches!(value, Value::Union(tag, _) if *tag == wanted);
                Ok(Value::Bool(has_tag && set.is_legal(value, m)?))
            }));
        }
        let record = self.ty().known()?;
        let position = record.field(name.strip_prefix("set_")?)?;
        let part = self.kind().parts().get(position).copied().cloned();
        let part =
            part.filter(|part| part.is_restricted() && !matches!(self.kind(), Kind::Subset(_)));
        let setter = Type::function(record.arguments[position].clone(), self.ty().clone());
        Some(self.function(self.ty().clone(), setter, move |_, _, record| {
            let record = record.clone();
            let part = part.clone();
            let set = move |machine: &mut Machine<'_>, value: &Value| {
                if let Some(part) = &part
                    && let Some(message) = part.illegal_message(value, machine)?
                {
                    return Exception::Error.raise_with(&message);
                }
                let mut fields = record.fields()?.to_vec();
                machine.spend(3 * fields.len() as u64)?;
                let Some(field) = fields.get_mut(position) else { return ill_typed() };
                *field = value.clone();
                Ok(Value::tuple(fields))
            };
            Ok(Object::Method(Box::new(set)).into())
        }))
    }
}
