//! Colour sets.

use std::sync::{Arc, LazyLock};

use super::{Bag, Type, Value};

/// Cheap to clone. `==` and `Hash` go by identity, and an alias equals what it names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ColourSet(Arc<str>);

#[derive(Debug)]
pub(crate) enum Kind {
    /// With the name of its value, if renamed.
    Unit(Option<Arc<str>>),
    /// With the names of false and true, if renamed.
    Bool(Option<[Arc<str>; 2]>),
    /// With its least and greatest value, if a range.
    Int(Option<(i64, i64)>),
    Real(Option<(f64, f64)>),
    String {
        characters: Option<(char, char)>,
        length: Option<(u64, u64)>,
    },
    /// The names of [`Value::Enum`] 0, 1 and so on.
    Enum(Vec<Arc<str>>),
    Index {
        constructor: Arc<str>,
        low: i64,
        high: i64,
    },
    Product(Vec<ColourSet>),
    /// In the order of the [`Value::Tuple`], which is that of the labels.
    Record(Vec<Field>),
    List {
        element: ColourSet,
        length: Option<(u64, u64)>,
    },
    /// The constructors of [`Value::Union`] 0, 1 and so on.
    Union(Vec<(Arc<str>, Option<ColourSet>)>),
    /// Some of the values of this colour set.
    Subset(ColourSet),
}

#[derive(Debug)]
pub(crate) struct Field {
    pub label: Arc<str>,
    pub colours: ColourSet,
    /// Its position in the declaration.
    pub declared: usize,
}

impl ColourSet {
    /// `UNIT`, the colour set of a P/T net's places.
    pub fn unit() -> Self {
        static UNIT: LazyLock<ColourSet> = LazyLock::new(|| ColourSet("UNIT".into()));
        UNIT.clone()
    }
    pub fn name(&self) -> &str {
        &self.0
    }
    pub fn kind(&self) -> &Kind {
        &Kind::Unit(None)
    }
    pub fn ty(&self) -> &Type {
        &Type
    }
    pub fn is_timed(&self) -> bool {
        false
    }
    /// The number of values, without listing them. `None` if infinite, unknown or over `u128`.
    pub fn size(&self) -> Option<u128> {
        Some(1)
    }
    /// The values in ascending order; none if [`Self::size`] is `None`.
    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        std::iter::once(Value::Unit)
    }
    /// The value at a position of [`Self::values`].
    pub fn value(&self, ordinal: u128) -> Option<Value> {
        (ordinal == 0).then_some(Value::Unit)
    }
    /// The position in [`Self::values`].
    pub fn ordinal(&self, value: &Value) -> Option<u128> {
        self.contains(value).then_some(0)
    }
    /// Whether a value of this set's type is in the set.
    pub fn contains(&self, value: &Value) -> bool {
        *value == Value::Unit
    }
    /// Whether some values of its type are not in it, as with a range, an index or a subset.
    pub fn is_restricted(&self) -> bool {
        false
    }
    /// Whether an unbound variable ranges over it: at most 100 values, or declared with `all`.
    pub fn is_small(&self) -> bool {
        true
    }
    /// The value as CPN ML.
    pub fn show(&self, _value: &Value) -> String {
        "()".into()
    }
    /// The multiset as CPN ML: ``2`a ++ 1`b``, or `empty`.
    pub fn show_bag(&self, bag: &Bag) -> String {
        format!("{}`()", bag.size())
    }
    /// Reads what [`Self::show`] writes, with any spacing, and bare names that need quotes.
    pub fn parse(&self, _text: &str) -> Result<Value, String> {
        Ok(Value::Unit)
    }
}
