//! The functions that each colour set has: `CS.all`, `CS.mkstr` and so on.

use std::cmp::Ordering;

use super::text::as_declared;
use super::{ColourSet, Kind};
use crate::ml::library::{self, Exception};
use crate::ml::machine::{CELL, Cause, Machine, Run, ill_typed};
use crate::ml::names::{Binding, Meaning};
use crate::ml::object::Object;
use crate::ml::{Bag, EffectKind, List, NamedConstants, Real, Type, Value};

impl ColourSet {
    pub(in crate::ml) fn method(&self, name: &str) -> Option<Binding> {
        let own = || self.ty().clone();
        let (int, pair) = (Type::int, || Type::tuple([own(), own()]));
        let method = match name {
            "all" => Binding {
                multiset: true,
                ..self.function(Type::unit(), own().list(), |set, m, _| set.all(m))
            },
            "size" => self.function(Type::unit(), int(), |set, _, _| library::int(set.finite()?)),
            "ord" => {
                self.function(own(), int(), |set, _, value| library::int(set.position(value)?))
            }
            "col" => self.function(int(), own(), |set, _, i| set.at(i.int()?.try_into().ok())),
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
                m.string(&set.show(value))
            }),
            "mkstr_ms" => self.function(own().list(), Type::string(), |set, m, tokens| {
                tokens.items()?.runs().try_for_each(|(value, _)| set.pay_for(value, CELL, m))?;
                let bag: Bag = m.bag(tokens)?;
                m.string(&set.show_bag(&bag).replace(" ++ ", "++"))
            }),
            "ran" => self.random(),
            "mult" => self.product()?,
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

    fn finite(&self) -> Run<u128> {
        let error = || {
            Cause::Error(format!("the colour set {} is infinite or too large to list", self.name()))
        };
        self.size().map_or_else(|| error().fail(), Ok)
    }

    fn position(&self, value: &Value) -> Run<u128> {
        self.finite()?;
        self.ordinal(value).map_or_else(|| Exception::Subscript.raise(), Ok)
    }

    fn at(&self, ordinal: Option<u128>) -> Run<Value> {
        self.finite()?;
        ordinal
            .and_then(|ordinal| self.value(ordinal))
            .map_or_else(|| Exception::Subscript.raise(), Ok)
    }

    fn rotate(&self, value: &Value, step: i128) -> Run<Value> {
        let (size, moved) = (self.finite()?, self.position(value)?.checked_add_signed(step));
        self.at(Some(moved.map_or(size - 1, |moved| moved % size)))
    }

    /// The multiset of all values, which is made once.
    pub(in crate::ml) fn all(&self, machine: &mut Machine<'_>) -> Run<Value> {
        let cost = self.finite()?.saturating_mul(u128::from(CELL + self.0.set.components as u64));
        if machine.spend(cost.try_into().unwrap_or(u64::MAX)).is_err() {
            let (name, size) = (self.name(), self.finite()?);
            let message = format!("the colour set {name} has {size} values, too many to list here");
            return Cause::Error(message).fail();
        }
        Ok(self.0.set.listed.get_or_init(|| Value::list(self.values())).clone())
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
        let continuous = matches!(self.kind(), Kind::Real(Some(_)));
        let binding = self.function(Type::unit(), self.ty().clone(), move |set, machine, _| {
            if let Kind::Real(Some((low, high))) = set.kind() {
                let value = |part| Ok(Value::Real(Real::new(low + (high - low) * part)));
                return machine.fraction(&name, value);
            }
            machine.draw(&name, set.finite()?, set, |choice| set.at(Some(choice.into())))
        });
        library::with_effect(
            binding,
            if continuous { EffectKind::ContinuousDraw } else { EffectKind::FiniteDraw },
        )
    }

    /// `mult`: the product of one multiset for each component.
    fn product(&self) -> Option<Binding> {
        let from = match self.kind() {
            Kind::Product(parts) => Type::tuple(parts.iter().map(|part| part.ty().clone().list())),
            Kind::Record(fields) => Type::record(
                fields.iter().map(|f| (f.label.clone(), f.colours.ty().clone().list())).collect(),
            ),
            Kind::Subset(base) => return base.product(),
            _ => return None,
        };
        let binding = self.function(from, self.ty().clone().list(), |_, machine, factors| {
            let mut rows = vec![(Vec::new(), 1_u64)];
            for factor in factors.fields()? {
                let mut longer = Vec::new();
                for (row, count) in &rows {
                    for (item, times) in factor.items()?.runs() {
                        machine.spend(CELL + 3 * row.len() as u64)?;
                        let Some(count) = count.checked_mul(times) else {
                            return Exception::Overflow.raise();
                        };
                        longer.push(([row, std::slice::from_ref(item)].concat(), count));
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
            return Some(self.function(self.ty().clone(), Type::bool(), move |_, _, value| {
                Ok(Value::Bool(matches!(value, Value::Union(tag, _) if *tag == wanted)))
            }));
        }
        let record = self.ty().known()?;
        let position = record.field(name.strip_prefix("set_")?)?;
        let setter = Type::function(record.arguments[position].clone(), self.ty().clone());
        Some(self.function(self.ty().clone(), setter, move |_, _, record| {
            let record = record.clone();
            let set = move |machine: &mut Machine<'_>, value: &Value| {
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
