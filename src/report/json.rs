//! Builds JSON objects key by key. Figures are decimal strings, since counts outgrow numbers.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use crate::limits::Stop;

pub(crate) type Object = serde_json::Map<String, Value>;

const FORMAT: u32 = 1;

pub(crate) fn put(object: &mut Object, key: &str, value: impl Into<Value>) {
    object.insert(key.to_owned(), value.into());
}

/// An object under construction. Its keys keep their order, and `None` adds no key.
#[derive(Default)]
pub(crate) struct Keys(pub Object);

impl Keys {
    pub fn format() -> Self {
        Self::default().value("format", FORMAT)
    }

    /// The keys with which every result starts.
    pub fn head(stopped_by: Option<Stop>) -> Self {
        Self::format()
            .value("complete", stopped_by.is_none())
            .value("stopped_by", stopped_by.map(Stop::name))
    }

    pub fn value(mut self, key: &str, value: impl Into<Value>) -> Self {
        match value.into() {
            Value::Null => {}
            value => put(&mut self.0, key, value),
        }
        self
    }

    pub fn figure(self, key: &str, figure: impl Display) -> Self {
        self.value(key, figure.to_string())
    }

    pub fn some_figure(self, key: &str, figure: Option<impl Display>) -> Self {
        self.value(key, figure.map(|figure| figure.to_string()))
    }

    /// Adds the keys of another object.
    pub fn and(mut self, more: impl Into<Option<Self>>) -> Self {
        self.0.extend(more.into().unwrap_or_default().0);
        self
    }

    /// Names the model, after `format`.
    pub fn with_model(mut self, model: &str) -> Self {
        self.0.shift_insert(1, "model".to_owned(), model.into());
        self
    }
}

impl From<Keys> for Value {
    fn from(keys: Keys) -> Self {
        keys.0.into()
    }
}

/// A list with the `keys` of each item.
pub(super) fn list<T>(items: &[T], keys: impl Fn(&T) -> Keys) -> Value {
    items.iter().map(keys).collect()
}

/// The serialisation of a result, with `model` added.
pub(super) fn line(model: &str, result: &(impl Serialize + ?Sized)) -> String {
    let Ok(Value::Object(object)) = serde_json::to_value(result) else {
        unreachable!("every result serialises its keys")
    };
    Value::from(Keys(object).with_model(model)).to_string()
}

/// Implements `Serialize` for types that have a method `keys`.
macro_rules! serialize_by_keys {
    ($($type:ty),+) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&self.keys().0, serializer)
            }
        }
    )+};
}
pub(super) use serialize_by_keys;
