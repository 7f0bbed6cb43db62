//! Values as CPN ML text, and back. Reading follows the colour set and evaluates nothing.

use std::borrow::Cow;
use std::fmt::Write;
use std::iter::Peekable;

use super::{ColourSet, Field, Kind};
use crate::ml::lexer::{read_int, read_real, read_string, write_string};
use crate::ml::library::real_to_string;
use crate::ml::{Bag, Lexer, Real, Token, Value, quote, unquote};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Text that reads back to the value.
    Literal,
    /// The same, but lists end once there are [`EXCERPT`] bytes.
    Excerpt,
    /// As CPN Tools writes it: `(~1)`, 12 digits of a real, and a string without escapes.
    Mkstr,
}

const EXCERPT: usize = 1000;

fn write_int(out: &mut String, number: i64) {
    _ = write!(out, "{}{}", if number < 0 { "~" } else { "" }, number.unsigned_abs());
}

/// With as many digits as tell it from every other real.
fn write_real(out: &mut String, number: f64) {
    match number {
        f64::INFINITY => out.push_str("Real.posInf"),
        f64::NEG_INFINITY => out.push_str("Real.negInf"),
        _ if number.is_nan() => out.push_str("Real.nan"),
        _ => out.push_str(&format!("{number:?}").replace('-', "~").replace('e', "E")),
    }
}

fn write_all<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    out.push(open);
    for (position, item) in items.enumerate() {
        out.extend((position > 0).then_some(','));
        write(out, item);
    }
    out.push(close);
}

/// The fields of a record in the order of their declaration, each with its stored position.
pub(super) fn as_declared(fields: &[Field]) -> impl Iterator<Item = (usize, &Field)> {
    let mut fields: Vec<_> = fields.iter().enumerate().collect();
    fields.sort_by_key(|(_, field)| field.declared);
    fields.into_iter()
}

impl ColourSet {
    /// The value as CPN ML.
    pub fn show(&self, value: &Value) -> String {
        let mut text = String::new();
        self.write(&mut text, value, Style::Literal);
        text
    }

    /// The start of that, for a message. A list of a few runs can have billions of elements.
    pub fn excerpt(&self, value: &Value) -> String {
        let mut text = String::new();
        self.write(&mut text, value, Style::Excerpt);
        if text.len() > EXCERPT {
            text.replace_range(text.floor_char_boundary(EXCERPT).., "…");
        }
        text
    }

    /// `CS.mkstr`.
    pub(super) fn mkstr(&self, value: &Value) -> String {
        let mut text = String::new();
        self.write(&mut text, value, Style::Mkstr);
        text
    }

    /// The multiset as CPN ML: ``2`a ++ 1`b``, or `empty`.
    pub fn show_bag(&self, bag: &Bag) -> String {
        let terms: Vec<_> =
            bag.iter().map(|(v, count)| format!("{count}`{}", self.show(v))).collect();
        if terms.is_empty() { "empty".into() } else { terms.join(" ++ ") }
    }

    fn write(&self, out: &mut String, value: &Value, style: Style) {
        let name_of = |name| if style == Style::Mkstr { Cow::Borrowed(name) } else { quote(name) };
        match (self.kind(), value) {
            (Kind::Subset(base), _) => base.write(out, value, style),
            (Kind::Unit(Some(name)), _) => out.push_str(&name_of(name)),
            (Kind::Bool(Some(names)), Value::Bool(truth)) => {
                out.push_str(&name_of(&names[usize::from(*truth)]))
            }
            (Kind::Enum(names), Value::Enum(position)) => {
                out.extend(names.get(*position as usize).map(|name| name_of(name)));
            }
            (Kind::Index { constructor, .. }, Value::Index(i)) => {
                out.push_str(&name_of(constructor));
                write_all(out, ['(', ')'], [*i].into_iter(), write_int);
            }
            (Kind::Product(parts), Value::Tuple(items)) => {
                write_all(out, ['(', ')'], parts.iter().zip(items.iter()), |out, (set, v)| {
                    set.write(out, v, style)
                });
            }
            (Kind::Record(fields), Value::Tuple(items)) if fields.len() == items.len() => {
                write_all(out, ['{', '}'], as_declared(fields), |out, (position, field)| {
                    // `=@"x"` and `=~1` lex well here, though not in Standard ML.
                    out.extend([&name_of(&field.label), "="]);
                    field.colours.write(out, &items[position], style);
                });
            }
            (Kind::List { element, .. }, Value::List(list)) => {
                let room = EXCERPT.saturating_sub(out.len());
                let most = if style == Style::Excerpt { room } else { usize::MAX };
                write_all(out, ['[', ']'], list.iter().take(most), |out, item| {
                    element.write(out, item, style)
                });
            }
            (Kind::Union(variants), Value::Union(tag, argument)) => {
                let Some((name, colours)) = variants.get(*tag as usize) else { return };
                out.push_str(&name_of(name));
                if let Some(part) = colours.as_ref().zip(argument.as_deref()) {
                    write_all(out, ['(', ')'], [part].into_iter(), |out, (set, v)| {
                        set.write(out, v, style)
                    });
                }
            }
            (_, Value::Bool(truth)) => _ = write!(out, "{truth}"),
            (_, Value::Int(number @ ..0)) if style == Style::Mkstr && !self.0.intinf => {
                write_all(out, ['(', ')'], [*number].into_iter(), write_int);
            }
            (_, Value::Real(number)) if style == Style::Mkstr => {
                out.extend(real_to_string(number.get()).ok());
            }
            (_, Value::String(text)) if style == Style::Mkstr => out.extend(["\"", text, "\""]),
            (_, Value::Int(number)) => write_int(out, *number),
            (_, Value::Real(number)) => write_real(out, number.get()),
            (_, Value::String(text)) => write_string(out, text),
            _ => out.push_str("()"),
        }
    }

    /// As [`Self::show`], but a lone constant is its bare name, even where ML needs quotes.
    pub fn show_bare(&self, value: &Value) -> String {
        let text = self.show(value);
        if matches!(value, Value::Enum(_)) { unquote(&text).into_owned() } else { text }
    }

    /// Reads what [`Self::show`] writes, with any spacing, and bare names that need quotes.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let mut reader =
            Reader { text, tokens: Lexer::of_text(text).peekable(), depth: 0, retries: text.len() };
        let value = self
            .bare_constant(text)
            .or_else(|| reader.value(self).filter(|_| reader.tokens.next().is_none()));
        value.filter(|value| self.contains(value)).ok_or_else(|| {
            format!("`{text:.200}` is not a value of the colour set {}", self.name())
        })
    }

    fn bare_constant(&self, name: &str) -> Option<Value> {
        match self.kind() {
            Kind::Enum(_) => self.0.set.tags.get(name).map(|position| Value::Enum(*position)),
            Kind::Unit(own) => (own.as_deref() == Some(name)).then_some(Value::Unit),
            Kind::Subset(base) => base.bare_constant(name),
            _ => None,
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    tokens: Peekable<Lexer<'a>>,
    /// How many needless parentheses are open.
    depth: usize,
    /// How often it may still go back, which nested constructors could make exponential.
    retries: usize,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, wanted: &str) -> bool {
        self.tokens.next_if(|(_, range)| &self.text[range.clone()] == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Option<()> {
        self.eat(wanted).then_some(())
    }

    fn next(&mut self) -> Option<(Token, &'a str)> {
        self.tokens.next().map(|(token, range)| (token, &self.text[range]))
    }

    fn name(&mut self) -> Option<Cow<'a, str>> {
        self.next().map(|(_, text)| unquote(text))
    }

    fn value(&mut self, colours: &ColourSet) -> Option<Value> {
        if let Kind::Subset(base) = colours.kind() {
            return self.value(base);
        }
        if let Kind::Product(parts) = colours.kind() {
            return self.tuple(parts);
        }
        if self.depth < 16 && self.eat("(") {
            if matches!(colours.kind(), Kind::Unit(_)) && self.eat(")") {
                return Some(Value::Unit);
            }
            self.depth += 1;
            let value = self.value(colours);
            self.depth -= 1;
            return self.expect(")").and(value);
        }
        match colours.kind() {
            Kind::Bool(names) => {
                let name = self.name()?;
                let own = names.iter().flatten().position(|own| **own == *name);
                own.map(|position| position == 1).or_else(|| name.parse().ok()).map(Value::Bool)
            }
            Kind::Int(_) | Kind::Real(_) => self.number(matches!(colours.kind(), Kind::Real(_))),
            Kind::String { .. } => {
                let mut text = String::new();
                read_string(self.next()?.1.strip_prefix('"')?, &mut text)?;
                Some(Value::String(text.into()))
            }
            Kind::Index { constructor, .. } => {
                self.name().filter(|name| **name == **constructor)?;
                self.value(&ColourSet::int())?.int().ok().map(Value::Index)
            }
            Kind::Record(fields) => self.record(fields),
            Kind::List { element, .. } => {
                self.expect("[")?;
                let mut items = Vec::new();
                while !self.eat("]") {
                    (items.is_empty() || self.eat(",")).then_some(())?;
                    items.push(self.value(element)?);
                }
                Some(Value::list(items))
            }
            Kind::Union(variants) => {
                let tag = *colours.0.set.tags.get(&*self.name()?)?;
                match &variants[tag as usize].1 {
                    Some(argument) => Some(Value::union(tag, Some(self.argument(argument)?))),
                    None => Some(Value::Union(tag, None)),
                }
            }
            _ => colours.bare_constant(&self.name()?),
        }
    }

    /// A tuple after a constructor has two pairs of parentheses, as CPN Tools writes it, or one.
    fn argument(&mut self, colours: &ColourSet) -> Option<Value> {
        let before = self.tokens.clone();
        let enclosed =
            self.expect("(").and_then(|()| self.value(colours)).filter(|_| self.eat(")"));
        enclosed.or_else(|| {
            self.tokens = before;
            self.retries = self.retries.checked_sub(1)?;
            self.value(colours)
        })
    }

    fn tuple(&mut self, parts: &[ColourSet]) -> Option<Value> {
        let items = parts.iter().enumerate().map(|(position, part)| {
            self.expect(if position == 0 { "(" } else { "," })?;
            self.value(part)
        });
        let items = items.collect::<Option<_>>()?;
        self.expect(")").map(|()| Value::Tuple(items))
    }

    fn record(&mut self, fields: &[Field]) -> Option<Value> {
        let mut items = vec![None; fields.len()];
        for read in 0..fields.len() {
            self.expect(if read == 0 { "{" } else { "," })?;
            let label = self.name()?;
            let position = fields.iter().position(|field| *field.label == *label)?;
            self.expect("=")?;
            items[position] = self.value(&fields[position].colours);
        }
        self.expect("}")?;
        items.into_iter().collect::<Option<_>>().map(Value::Tuple)
    }

    fn number(&mut self, real: bool) -> Option<Value> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let number = match self.next()? {
            (Token::Int, text) if !real => {
                return read_int(text)?.checked_mul(sign).map(Value::Int);
            }
            (Token::Int | Token::Real, text) => read_real(text)?,
            (_, "Real.posInf") => f64::INFINITY,
            (_, "Real.negInf") => f64::NEG_INFINITY,
            (_, "Real.nan") => f64::NAN,
            _ => return None,
        };
        real.then(|| Value::Real(Real::new(number * sign as f64)))
    }
}
