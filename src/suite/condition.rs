//! The condition of `--reach`: a CPN ML expression over the places of a marking.

use super::names::Names;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::Result;
use crate::ml::{Context, Expr, Kind, Lexer, Token, Type, Value, unquote};
use crate::net::{Marking, Net};

/// Each trial compiles the whole condition.
const MOST_TRIALS: usize = 256;

/// A condition in which the name of a place stands for its multiset.
pub(crate) struct Condition {
    expr: Expr,
    /// The place of each slot.
    places: Vec<usize>,
}

impl Condition {
    /// Where that does not type-check, a place without colours stands for its number of tokens.
    pub fn new(net: &Net, text: &str) -> Result<Self> {
        let names = Names::new(net);
        let compile =
            |text: &str| Self::compile(net, &names, &Source::whole("--reach", text).all());
        compile(text).or_else(|written| {
            Reading::new(net, &names, text).best(compile).map_err(|left| {
                // Only the errors of the text as written have positions in it.
                let is_left = |error: &&Diagnostic| {
                    left.diagnostics().iter().any(|left| left.message == error.message)
                };
                let real: Vec<_> = written.diagnostics().iter().filter(is_left).cloned().collect();
                if real.is_empty() { written } else { real.into() }
            })
        })
    }

    fn compile(net: &Net, names: &Names<'_>, text: &Span) -> Result<Self> {
        let find = |name: &str| {
            names.find_place(name).map(|place| (place.index(), net.place(place).colours.clone()))
        };
        let mut scope = net.environment.scope().with_places(&find);
        let expr = scope.expr(text, Some(&Type::bool()))?;
        let place = |variable: &crate::ml::Variable| {
            let message =
                || format!("`{}` is a variable, which has no value in a marking", variable.name);
            variable.place.ok_or_else(|| Diagnostic::error(message()).at(text.clone()))
        };
        Ok(Self { expr, places: scope.variables().iter().map(place).collect::<Result<_, _>>()? })
    }

    pub(super) fn may_depend_on_order(&self) -> bool {
        let span = self.expr.span();
        let has = |word| Lexer::new(span).any(|(_, range)| &span.source.text[range] == word);
        has("=") && has("++")
    }

    pub(super) fn holds(
        &self,
        marking: &Marking,
        context: &mut Context,
    ) -> Result<bool, Diagnostic> {
        let slots: Vec<Value> =
            self.places.iter().map(|&place| marking.bags[place].to_value()).collect();
        self.expr.holds(&slots, context)
    }
}

/// The words of a condition, with the places among them that are read as counts.
struct Reading<'a> {
    words: Vec<&'a str>,
    counted: Vec<bool>,
}

impl<'a> Reading<'a> {
    /// Counts every place that has no colours.
    fn new(net: &Net, names: &Names<'_>, text: &'a str) -> Self {
        let is_plain = |name| {
            let place = names.find_place(&unquote(name));
            place.is_some_and(|place| matches!(net.place(place).colours.kind(), Kind::Unit(_)))
        };
        let words = Lexer::of_text(text).map(|(token, range)| (token, &text[range]));
        let (words, counted) =
            words.map(|(token, word)| (word, token == Token::Name && is_plain(word))).unzip();
        Self { words, counted }
    }

    fn text(&self) -> String {
        // A place may be called `size`, which hides the function.
        let word = |(&word, &counted): (&&str, &bool)| match counted {
            true => format!("(List.length {word})"),
            false => word.to_owned(),
        };
        self.words.iter().zip(&self.counted).map(word).collect::<Vec<_>>().join(" ")
    }

    /// Gives each place back its multiset, unless that makes more errors.
    fn best(mut self, compile: impl Fn(&str) -> Result<Condition>) -> Result<Condition> {
        let errors =
            |result: &Result<_>| result.as_ref().map_or_else(|e| e.diagnostics().len(), |_| 0);
        let places: Vec<_> = (0..self.words.len()).filter(|&at| self.counted[at]).collect();
        let mut best = compile(&self.text());
        for at in places.into_iter().take(MOST_TRIALS) {
            if best.is_ok() {
                break;
            }
            self.counted[at] = false;
            match compile(&self.text()) {
                trial if errors(&trial) <= errors(&best) => best = trial,
                _ => self.counted[at] = true,
            }
        }
        best
    }
}
