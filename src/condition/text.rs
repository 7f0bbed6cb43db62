//! From the text of a condition to a [`Condition`].
//!
//! A place stands for its multiset. Where the text does not type-check that way, a place without
//! colours may stand for its number of tokens, so that `p3 >= 2` means what it seems to.

use super::recognise::{recognise, recognise_quantity};
use super::{Condition, MlCondition, Quantity, View};
use crate::diagnostic::{Diagnostic, Source, Span, suggestion};
use crate::error::Result;
use crate::ml::{Environment, Kind, Lexer, Scope, Subterm, Token, Type, Variable, unquote};
use crate::net::{ByName, Net, PlaceId};

/// How many places [`Reading::best`] reconsiders. Each trial compiles the whole condition.
const MOST_TRIALS: usize = 256;

impl Condition {
    pub fn new(net: &Net, text: &str) -> Result<Self> {
        Self::of_setting(net, "condition", text)
    }

    /// Errors are placed in the `setting` that gave the text.
    pub fn of_setting(net: &Net, setting: &'static str, text: &str) -> Result<Self> {
        ConditionCompiler::new(net, &net.environment)
            .condition(&Source::of_setting(setting.into(), text).all())
    }
}

impl View {
    /// Here a place without colours is first read as its number of tokens.
    pub fn new(net: &Net, text: &str) -> Result<Self> {
        Self::of_setting(net, "view", text)
    }

    /// As [`new`](Self::new), for a text that messages call `setting`.
    pub fn of_setting(net: &Net, setting: &'static str, text: &str) -> Result<Self> {
        let text = Source::of_setting(setting.into(), text).all();
        let compiler = ConditionCompiler::new(net, &net.environment);
        let counting = Reading::new(&compiler, text.text())
            .best(|words| compiler.view(&text.rewritten(words)));
        counting.or_else(|_| compiler.view(&text))
    }
}

/// Compiles conditions and numbers, which can name the places and transitions of one net.
pub(crate) struct ConditionCompiler<'a> {
    pub net: &'a Net,
    /// That of the net, perhaps with more declarations.
    environment: &'a Environment,
    places: ByName<'a>,
    transitions: ByName<'a>,
}

impl<'a> ConditionCompiler<'a> {
    pub fn new(net: &'a Net, environment: &'a Environment) -> Self {
        let (places, transitions) = (net.places_by_name(), net.transitions_by_name());
        Self { net, environment, places, transitions }
    }

    pub fn condition(&self, text: &Span) -> Result<Condition> {
        self.either_reading(text, &|text| self.compile(text, &Type::bool(), recognise))
    }

    pub fn quantity(&self, text: &Span) -> Result<Quantity> {
        self.either_reading(text, &|text| self.compile(text, &Type::int(), recognise_quantity))
    }

    /// Whether the model gives this word a meaning in a condition.
    pub fn knows(&self, word: &str) -> bool {
        let declares = |text| Lexer::of_text(text).any(|(_, range)| text[range] == *word);
        self.places.contains_key(word) || self.environment.declarations().any(declares)
    }

    fn either_reading<T>(&self, text: &Span, compile: &dyn Fn(&Span) -> Result<T>) -> Result<T> {
        compile(text).or_else(|written| {
            let rewritten = |words: &str| compile(&text.rewritten(words));
            Reading::new(self, text.text()).best(rewritten).map_err(|left| {
                // Only the errors of the text as written have positions in it.
                let is_left = |error: &&Diagnostic| {
                    left.diagnostics().iter().any(|left| left.message == error.message)
                };
                let real: Vec<_> = written.diagnostics().iter().filter(is_left).cloned().collect();
                if real.is_empty() { written } else { real.into() }
            })
        })
    }

    /// `None` also for an alias that several places share.
    fn place(&self, name: &str) -> Option<PlaceId> {
        match self.places.get(name)?[..] {
            [place] => Some(PlaceId(place)),
            _ => None,
        }
    }

    /// The number and the variables of each transition with this name or alias.
    fn transitions(&self, name: &str) -> Result<Vec<(usize, &'a [Variable])>, String> {
        let all = &self.net.transitions;
        let Some(numbers) = self.transitions.get(name) else {
            let hint = suggestion(name, all.iter().map(|each| &*each.name));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            return Err(format!("the model has no transition `{name}`{hint}"));
        };
        Ok(numbers.iter().map(|&at| (at as usize, &all[at as usize].variables[..])).collect())
    }

    fn compile<T>(
        &self,
        text: &Span,
        ty: &Type,
        read: fn(Subterm<'_>) -> Result<T, Diagnostic>,
    ) -> Result<T> {
        self.in_scope(|mut scope| Ok(scope.inspect(text, ty, read)??))
    }

    fn view(&self, text: &Span) -> Result<View> {
        let ty = self.in_scope(|mut scope| Ok(scope.expr(text, None)?.ty().clone()))?;
        let message = format!("a view must be made of colour sets, and `{ty}` is none");
        let colours = self
            .environment
            .colours_of_type(&ty)
            .ok_or_else(|| Diagnostic::error(message).at(text.clone()))?;
        let read = |term: Subterm<'_>| MlCondition::new(term, ty.clone());
        Ok(View {
            expression: self.in_scope(|mut scope| Ok(scope.inspect(text, &ty, read)??))?,
            colours,
        })
    }

    fn in_scope<T>(&self, work: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        let places = |name: &str| {
            self.place(name).map(|place| (place.index(), self.net.place(place).colours.clone()))
        };
        let transitions = |name: &str| self.transitions(name);
        work(self.environment.scope().with_places(&places).with_transitions(&transitions))
    }
}

/// The words of a condition, with the places among them that are read as counts.
struct Reading<'a> {
    words: Vec<&'a str>,
    counted: Vec<bool>,
}

impl<'a> Reading<'a> {
    /// Counts every place that has no colours, unless a transition of that name is meant.
    fn new(names: &ConditionCompiler<'_>, text: &'a str) -> Self {
        let mut words = Vec::new();
        let mut counted = Vec::new();
        for (token, range) in Lexer::of_text(text) {
            let word = &text[range];
            let name = unquote(word);
            let is_plain = |place| matches!(names.net.place(place).colours.kind(), Kind::Unit(_));
            let is_transition =
                words.last() == Some(&"enabled") && names.transitions.contains_key(&*name);
            counted.push(
                token == Token::Name && !is_transition && names.place(&name).is_some_and(is_plain),
            );
            words.push(word);
        }
        Self { words, counted }
    }

    /// The condition with each counted place `P` replaced by `(List.length P)`.
    fn text(&self) -> String {
        // A place may be called `size`, which hides the function.
        let word = |(&word, &counted): (&&str, &bool)| match counted {
            true => format!("(List.length {word})"),
            false => word.to_owned(),
        };
        self.words.iter().zip(&self.counted).map(word).collect::<Vec<_>>().join(" ")
    }

    /// Reads one counted place after another as its multiset again, and keeps each change that
    /// adds no error, until the text compiles.
    fn best<T>(mut self, compile: impl Fn(&str) -> Result<T>) -> Result<T> {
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
