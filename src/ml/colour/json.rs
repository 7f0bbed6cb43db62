//! Values as JSON, which is how an adapter sees the arguments and results of calls.

use serde_json::Value as Json;

use super::{ColourSet, Field, Kind, Members};
use crate::ml::types::Head;
use crate::ml::{Real, Type, Value};

impl ColourSet {
    /// A colour set with all the values of a type. `declared` finds the one that brought in a type
    /// with constructors.
    pub(in crate::ml) fn of_type(
        ty: &Type,
        declared: &dyn Fn(&Type) -> Option<Self>,
    ) -> Option<Self> {
        // Nothing has decided this part, as the elements of `[]`, so no value has it.
        let Some(known) = ty.known() else { return Some(Self::unit()) };
        let parts = || known.arguments.iter().map(|part| Self::of_type(part, declared));
        let kind = match &known.head {
            Head::Basic("list") => Kind::List { element: parts().next()??, length: None },
            Head::Basic(name) => return Self::standard(&name.to_uppercase()).cloned(),
            Head::Tuple if known.arguments.is_empty() => Kind::Unit(None),
            Head::Tuple => Kind::Product(parts().collect::<Option<_>>()?),
            Head::Record(labels) => {
                let fields = labels.iter().cloned().zip(parts()).enumerate();
                let field = |(declared, (label, colours)): (_, (_, Option<_>))| {
                    Some(Field { label, colours: colours?, declared })
                };
                Kind::Record(fields.map(field).collect::<Option<_>>()?)
            }
            Head::Declared(_) => return declared(ty),
            Head::Function => return None,
        };
        Some(Self::new(&ty.to_string(), kind, ty.clone(), Members::All))
    }

    pub fn json(&self, value: &Value) -> Json {
        match (self.kind(), value) {
            (Kind::Subset(base), _) => base.json(value),
            (_, Value::Bool(truth)) => (*truth).into(),
            (_, Value::Int(number) | Value::Index(number)) => (*number).into(),
            (_, Value::Real(real)) => real.get().into(),
            (_, Value::String(text)) => (**text).into(),
            (Kind::Enum(names), Value::Enum(position)) => (*names[*position as usize]).into(),
            (Kind::Product(parts), Value::Tuple(items)) => {
                parts.iter().zip(items.iter()).map(|(part, item)| part.json(item)).collect()
            }
            (Kind::Record(fields), Value::Tuple(items)) => {
                let mut pairs: Vec<_> = fields.iter().zip(items.iter()).collect();
                pairs.sort_by_key(|(field, _)| field.declared);
                pairs
                    .into_iter()
                    .map(|(field, item)| (&*field.label, field.colours.json(item)))
                    .collect()
            }
            (Kind::List { element, .. }, Value::List(items)) => {
                items.iter().map(|it| element.json(it)).collect()
            }
            (Kind::Union(cases), Value::Union(tag, argument)) => {
                match (&cases[*tag as usize], argument) {
                    ((name, Some(colours)), Some(argument)) => {
                        Json::from_iter([(&**name, colours.json(argument))])
                    }
                    ((name, _), _) => (**name).into(),
                }
            }
            _ => Json::Null,
        }
    }

    /// The member of this set that has this [JSON](Self::json).
    pub fn read_json(&self, json: &Json) -> Option<Value> {
        let position = |name: &str| self.0.set.tags.get(name).copied();
        let value = match (self.kind(), json) {
            (Kind::Subset(base), _) => base.read_json(json)?,
            (Kind::Unit(_), Json::Null) => Value::Unit,
            (Kind::Bool(_), Json::Bool(truth)) => Value::Bool(*truth),
            (Kind::Int(_), _) => Value::Int(json.as_i64()?),
            (Kind::Index { .. }, _) => Value::Index(json.as_i64()?),
            (Kind::Real(_), _) => Value::Real(Real::new(json.as_f64()?)),
            (Kind::String { .. }, Json::String(text)) => Value::String(text.as_str().into()),
            (Kind::Enum(_), Json::String(name)) => Value::Enum(position(name)?),
            (Kind::Product(parts), Json::Array(items)) if parts.len() == items.len() => {
                Value::Tuple(
                    parts
                        .iter()
                        .zip(items)
                        .map(|(part, it)| part.read_json(it))
                        .collect::<Option<_>>()?,
                )
            }
            (Kind::Record(fields), Json::Object(object)) if fields.len() == object.len() => {
                let items =
                    fields.iter().map(|field| field.colours.read_json(object.get(&*field.label)?));
                Value::Tuple(items.collect::<Option<_>>()?)
            }
            (Kind::List { element, .. }, Json::Array(items)) => Value::List(
                items.iter().map(|item| element.read_json(item)).collect::<Option<_>>()?,
            ),
            (Kind::Union(cases), Json::String(name)) => {
                Value::union(position(name).filter(|&tag| cases[tag as usize].1.is_none())?, None)
            }
            (Kind::Union(cases), Json::Object(object)) if object.len() == 1 => {
                let (name, argument) = object.iter().next()?;
                let tag = position(name)?;
                Value::union(tag, Some(cases[tag as usize].1.as_ref()?.read_json(argument)?))
            }
            _ => return None,
        };
        self.contains(&value).then_some(value)
    }
}
