//! Colour sets: their structure and which values they hold.

mod json;
mod listing;
mod methods;
mod order;
mod text;

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock, OnceLock};

use hashbrown::HashMap;

use super::infer::TYPE_DEPTH;
use super::machine::{Machine, Purpose, Run};
use super::{Context, Type, Value};

/// A variable that nothing binds ranges over a colour set of at most this size, as in CPN Tools.
const SMALL: u128 = 100;
/// The most components that a colour set may have, counting those of its components.
const MOST_COMPONENTS: usize = 100_000;

/// Cheap to clone. `==` and `Hash` go by identity, and an alias equals what it names.
#[derive(Clone, Debug)]
pub(crate) struct ColourSet(Arc<Named>);

#[derive(Clone, Debug)]
struct Named {
    name: Arc<str>,
    timed: bool,
    /// It is declared with `all`.
    all: bool,
    /// It is declared as `intinf`, whose negative numbers `mkstr` writes without parentheses.
    intinf: bool,
    set: Arc<Set>,
}

#[derive(Debug)]
struct Set {
    kind: Kind,
    ty: Type,
    members: Members,
    size: Option<u128>,
    restricted: bool,
    has_lists: bool,
    /// Its [listing] may differ from the ascending order.
    reordered: bool,
    components: usize,
    depth: usize,
    /// The positions of an enumeration's or a union's constructors.
    tags: HashMap<Arc<str>, u32>,
    /// The value of `all ()`.
    listed: OnceLock<Value>,
}

/// Which values of its base a subset has.
#[derive(Debug)]
pub(super) enum Members {
    All,
    /// The members in ascending order, and their positions there in the order of the [listing].
    Listed {
        sorted: Box<[Value]>,
        order: Box<[usize]>,
    },
    /// Those for which this function holds, where the base is too large to list.
    Chosen(Value),
}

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

impl Kind {
    fn parts(&self) -> Vec<&ColourSet> {
        match self {
            Self::Product(parts) => parts.iter().collect(),
            Self::Record(fields) => fields.iter().map(|field| &field.colours).collect(),
            Self::List { element: part, .. } | Self::Subset(part) => vec![part],
            Self::Union(variants) => variants.iter().filter_map(|v| v.1.as_ref()).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it leaves out values of its type, even where its parts do not.
    fn restricts(&self) -> bool {
        match self {
            Self::Int(range) => range.is_some(),
            Self::Real(range) => range.is_some(),
            Self::String { characters, length } => characters.is_some() || length.is_some(),
            Self::List { length, .. } => length.is_some(),
            Self::Index { .. } | Self::Subset(_) => true,
            _ => false,
        }
    }
}

impl PartialEq for ColourSet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.set, &other.0.set)
    }
}

impl Eq for ColourSet {}

impl Hash for ColourSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0.set).hash(state);
    }
}

fn within<T: PartialOrd>(range: Option<(T, T)>, value: T) -> bool {
    range.is_none_or(|(low, high)| low <= value && value <= high)
}

impl ColourSet {
    pub(super) fn new(name: &str, kind: Kind, ty: Type, members: Members) -> Self {
        let parts = kind.parts();
        let tags = match &kind {
            Kind::Enum(names) => names.iter().cloned().zip(0..).collect(),
            Kind::Union(variants) => variants.iter().map(|v| v.0.clone()).zip(0..).collect(),
            _ => HashMap::new(),
        };
        let set = Set {
            size: order::size(&kind, &members),
            restricted: kind.restricts() || parts.iter().any(|part| part.is_restricted()),
            has_lists: matches!(kind, Kind::List { .. }) || parts.iter().any(|p| p.0.set.has_lists),
            reordered: match &members {
                Members::Listed { order, .. } => !order.is_sorted(),
                _ => kind.reorders() || parts.iter().any(|part| part.0.set.reordered),
            },
            components: 1 + parts.iter().map(|part| part.0.set.components).sum::<usize>(),
            depth: 1 + parts.iter().map(|part| part.0.set.depth).max().unwrap_or(0),
            listed: OnceLock::new(),
            kind,
            ty,
            members,
            tags,
        };
        Self(Arc::new(Named {
            name: name.into(),
            timed: false,
            all: false,
            intinf: false,
            set: Arc::new(set),
        }))
    }

    /// The error, if it is nested too deeply or has too many components to be walked recursively.
    pub(super) fn size_error(&self) -> Option<String> {
        let deepest = TYPE_DEPTH / 2;
        if self.0.set.depth > deepest {
            Some(format!("colour sets are nested more than {deepest} deep"))
        } else {
            (self.0.set.components > MOST_COMPONENTS)
                .then(|| format!("this colour set has more than {MOST_COMPONENTS} components"))
        }
    }

    /// The same values under a name of their own.
    pub(super) fn named(&self, name: &str, timed: bool, all: bool) -> Self {
        let (timed, all, set) = (timed | self.0.timed, all | self.0.all, self.0.set.clone());
        Self(Arc::new(Named { name: name.into(), timed, all, intinf: self.0.intinf, set }))
    }

    pub(super) fn into_intinf(self) -> Self {
        Self(Arc::new(Named { intinf: true, ..Arc::unwrap_or_clone(self.0) }))
    }

    /// One of the colour sets that every model has.
    pub(super) fn standard(name: &str) -> Option<&'static Self> {
        static STANDARD: LazyLock<[ColourSet; 6]> = LazyLock::new(|| {
            [
                ("UNIT", Kind::Unit(None), Type::unit()),
                ("BOOL", Kind::Bool(None), Type::bool()),
                ("INT", Kind::Int(None), Type::int()),
                ("INTINF", Kind::Int(None), Type::int()),
                ("REAL", Kind::Real(None), Type::real()),
                ("STRING", Kind::String { characters: None, length: None }, Type::string()),
            ]
            .map(|(name, kind, ty)| ColourSet::new(name, kind, ty, Members::All))
            .map(|set| if set.name() == "INTINF" { set.into_intinf() } else { set })
        });
        STANDARD.iter().find(|colours| colours.name() == name)
    }

    /// `UNIT`, the colour set of a P/T net's places.
    pub fn unit() -> Self {
        Self::standard("UNIT").expect("it is in the table").clone()
    }

    pub fn string() -> Self {
        Self::standard("STRING").expect("it is in the table").clone()
    }

    pub(super) fn int() -> Self {
        Self::standard("INT").expect("it is in the table").clone()
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn kind(&self) -> &Kind {
        &self.0.set.kind
    }

    pub fn ty(&self) -> &Type {
        &self.0.set.ty
    }

    pub fn is_timed(&self) -> bool {
        self.0.timed
    }

    /// The number of values, without listing them. `None` if infinite, unknown or over `u128`.
    pub fn size(&self) -> Option<u128> {
        self.0.set.size
    }

    /// Whether some values of its type are not in it, as with a range, an index or a subset.
    pub fn is_restricted(&self) -> bool {
        self.0.set.restricted
    }

    /// Whether an unbound variable ranges over it: at most 100 values, or declared with `all`.
    pub fn is_small(&self) -> bool {
        self.size().is_some_and(|size| size <= SMALL || self.0.all)
    }

    /// Whether a value of this set's type is in the set. It is not if a subset's function fails.
    #[inline]
    pub fn contains(&self, value: &Value) -> bool {
        let mut choose = |function: &Value, value: &Value| {
            Machine::new(&mut Context::new(), &[], Purpose::Occurrence)
                .call(function, value.clone())
        };
        !self.is_restricted() || self.admits(value, &mut choose).unwrap_or(false)
    }

    /// As [`Self::contains`], but a subset's function runs on `machine` and spends its fuel.
    pub(super) fn is_legal(&self, value: &Value, machine: &mut Machine<'_>) -> Run<bool> {
        self.admits(value, &mut |function, value| machine.call(function, value.clone()))
    }

    fn admits(
        &self,
        value: &Value,
        call: &mut dyn FnMut(&Value, &Value) -> Run<Value>,
    ) -> Run<bool> {
        if !self.is_restricted() {
            return Ok(true);
        }
        let own = match (self.kind(), value) {
            (Kind::Int(range), Value::Int(number)) => within(*range, *number),
            (Kind::Real(range), Value::Real(number)) => within(*range, number.get()),
            (Kind::Index { low, high, .. }, Value::Index(i)) => (low..=high).contains(&i),
            (Kind::String { characters, length }, Value::String(text)) => {
                within(*length, text.chars().count() as u64)
                    && text.chars().all(|c| within(*characters, c))
            }
            (Kind::List { length, .. }, Value::List(list)) => {
                within(*length, list.length().try_into().unwrap_or(u64::MAX))
            }
            (Kind::Subset(base), _) => {
                return Ok(match &self.0.set.members {
                    Members::Listed { sorted, .. } => sorted.binary_search(value).is_ok(),
                    Members::Chosen(by) => base.admits(value, call)? && call(by, value)?.truth()?,
                    Members::All => base.admits(value, call)?,
                });
            }
            _ => true,
        };
        Ok(own && self.all_parts(value, |colours, part, _| colours.admits(part, call))?)
    }

    /// Whether `test(set, component, count)` holds for each direct component of a value. `count` is
    /// how often a list has it in a row, and else 1.
    fn all_parts(
        &self,
        value: &Value,
        mut test: impl FnMut(&Self, &Value, u64) -> Run<bool>,
    ) -> Run<bool> {
        let mut fails = |colours, part, count| {
            Some(test(colours, part, count)).filter(|r| !matches!(r, Ok(true)))
        };
        let failure = match (self.kind(), value) {
            (Kind::Product(parts), Value::Tuple(items)) => {
                parts.iter().zip(items.iter()).find_map(|(colours, item)| fails(colours, item, 1))
            }
            (Kind::Record(fields), Value::Tuple(items)) => fields
                .iter()
                .zip(items.iter())
                .find_map(|(field, item)| fails(&field.colours, item, 1)),
            (Kind::List { element, .. }, Value::List(list)) => {
                list.runs().find_map(|(item, count)| fails(element, item, count))
            }
            (Kind::Union(variants), Value::Union(tag, Some(argument))) => {
                let colours = variants.get(*tag as usize).and_then(|variant| variant.1.as_ref());
                colours.and_then(|colours| fails(colours, argument, 1))
            }
            (Kind::Subset(base), _) => fails(base, value, 1),
            _ => None,
        };
        failure.unwrap_or(Ok(true))
    }

    /// Spends the fuel for `copies` of a value written out in full. Lists share and repeat their elements, so
    /// a value that is cheap to make can be too large to store or show.
    #[inline]
    pub(super) fn pay_for(&self, value: &Value, copies: u64, machine: &mut Machine<'_>) -> Run<()> {
        machine.spend(copies)?;
        if let (Kind::List { element, .. }, Value::List(list)) = (self.kind(), value)
            && !element.0.set.has_lists
        {
            machine.spend(copies.saturating_mul(list.length().try_into().unwrap_or(u64::MAX)))?;
        } else if self.0.set.has_lists {
            self.all_parts(value, |colours, part, count| {
                colours.pay_for(part, copies.saturating_mul(count), machine).map(|()| true)
            })?;
        }
        Ok(())
    }
}
