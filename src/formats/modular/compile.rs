//! Compiles the inscriptions of one module. Its arcs refer to its own places.

use super::layered::{Layered, whole_guard};
use super::{ArcText, Module, PlaceText, TransitionText};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::{Pacer, Stop};
use crate::ml::{
    Bag, ColourSet, Compiled, Context, EffectKind, Environment, Kind, Lexer, Scope, Time, Token,
    Type, Value,
};
use crate::net::{ArcKind, Label, MAX_TOKENS, NetArc, Place, PlaceId, Tokens, Transition};

/// The pacer's steps for compiling one inscription.
const INSCRIPTION_STEPS: u64 = 64;

pub(super) struct CompiledModule {
    /// `None` where the colour set is unknown.
    pub places: Vec<Option<CompiledPlace>>,
    pub transitions: Vec<Transition>,
}

pub(super) struct CompiledPlace {
    pub place: Place,
    /// The errors of its initial marking, which do not matter to a port that has a socket.
    pub errors: Vec<Diagnostic>,
}

pub(super) struct Compiler<'a> {
    pub environment: &'a Environment,
    pub errors: &'a mut Vec<Diagnostic>,
}

impl Compiler<'_> {
    pub fn module(
        &mut self,
        module: &Module,
        pacer: &mut Pacer<'_>,
    ) -> Result<CompiledModule, Stop> {
        let mut compiled = CompiledModule { places: Vec::new(), transitions: Vec::new() };
        for text in &module.places {
            pacer.spend(INSCRIPTION_STEPS)?;
            compiled.places.push(self.place(text));
        }
        for text in &module.transitions {
            pacer.spend(INSCRIPTION_STEPS * (1 + text.arcs.len() as u64))?;
            compiled.transitions.push(self.transition(text, &compiled.places));
        }
        Ok(compiled)
    }

    fn keep<T>(&mut self, compiled: Compiled<T>) -> Option<T> {
        compiled.map_err(|errors| self.errors.extend(errors)).ok()
    }

    fn place(&mut self, text: &PlaceText) -> Option<CompiledPlace> {
        let colours = match &text.colours {
            _ if text.malformed => return None,
            Some(name) => self.keep(self.environment.colour_set(name))?,
            None => ColourSet::unit(),
        };
        let mut place = Place::new("", colours, Bag::new());
        place.port.clone_from(&text.port);
        let initial = text.initial.as_ref();
        let errors = initial.and_then(|text| set_initial(self.environment, &mut place, text).err());
        if let Some(capacity) = &text.capacity {
            place.capacity = self.keep(capacity_of(self.environment, capacity, &place));
        }
        Some(CompiledPlace { place, errors: errors.unwrap_or_default() })
    }

    fn transition(
        &mut self,
        text: &TransitionText,
        places: &[Option<CompiledPlace>],
    ) -> Transition {
        let environment = self.environment;
        let mut transition = Transition::new("");
        let mut scope = environment.scope();
        for variable in &text.variables {
            if scope.slot(&variable.name).is_none() {
                let message = format!("`{}` is not declared by `var`", variable.name);
                self.errors.push(Diagnostic::error(message).at(variable.at.clone()));
            }
        }
        transition.guard = whole_guard(text).and_then(|guard| self.keep(scope.guard(&guard)));
        for arc in &text.arcs {
            let Some(CompiledPlace { place, .. }) = &places[arc.place] else { continue };
            let coloured = !matches!(place.colours.kind(), Kind::Unit(_));
            let (kinds, label) = match arc.kinds[0] {
                ArcKind::Inhibitor if arc.blank && coloured => (&[ArcKind::Empty][..], None),
                ArcKind::Unready if !place.colours.is_timed() => (&[ArcKind::Empty][..], None),
                ArcKind::Empty | ArcKind::Unready | ArcKind::Reset | ArcKind::Drain => {
                    (arc.kinds, None)
                }
                _ => (arc.kinds, self.keep(label(&mut scope, arc, &place.colours))),
            };
            let place = PlaceId(arc.place as u32);
            let label = label.unwrap_or(Label::Weight(1));
            transition.arcs.extend(kinds.iter().map(|&kind| NetArc {
                place,
                kind,
                label: label.clone(),
            }));
        }
        transition.delay = text.delay.as_ref().and_then(|delay| self.keep(scope.delay(delay)));
        transition.action = text.code.as_ref().and_then(|code| self.keep(scope.action(code))?);
        self.keep(super::add_clauses(environment, &mut scope, text, &mut transition));
        transition.variables = scope.variables().to_vec();
        transition.delays_stamps = text.delays_stamps;
        transition.silent = text.silent;
        transition.window = text.window.as_ref().and_then(|w| self.keep(window(environment, w)));
        if let Some(priority) = &text.priority {
            let priority = self.keep(integer(environment, priority, "a priority"));
            transition.priority = priority.unwrap_or(transition.priority);
        }
        transition
    }
}

fn is_plain(colours: &ColourSet) -> bool {
    matches!(colours.kind(), Kind::Unit(_)) && !colours.is_timed()
}

/// The number of tokens, if the text is just that. Large nets have little else.
fn literal(text: &Span) -> Option<Tokens> {
    let digits = text.text().trim();
    let tokens = digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?;
    tokens.filter(|&tokens| tokens <= MAX_TOKENS)
}

fn label(scope: &mut Scope<'_>, arc: &ArcText, colours: &ColourSet) -> Compiled<Label> {
    let layered =
        (arc.kinds[0] == ArcKind::Input && !arc.blank).then(|| Layered::of(&arc.label)).flatten();
    let text = layered.as_ref().map_or(&arc.label, |layered| &layered.pattern);
    if arc.blank && !matches!(colours.kind(), Kind::Unit(_)) {
        let message = format!("this arc needs an inscription of colour set `{}`", colours.name());
        return Err(vec![Diagnostic::error(message).at(text.clone())]);
    }
    let weight = if arc.blank { Some(1) } else { literal(text) };
    if let Some(weight) = weight.filter(|_| is_plain(colours)) {
        return Ok(Label::Weight(weight));
    }
    let blank = text.source.span(text.range.start..text.range.start);
    let term = scope.inscription(if arc.blank { &blank } else { text }, colours)?;
    // An inscription with names stays text, so that `--set` still works on a converted net.
    if is_plain(colours)
        && Lexer::new(text).all(|(token, _)| token != Token::Name)
        && !term.is_timed()
        && let Ok(bag) = term.eval(&[], &mut Context::new())
        && bag.count(&Value::Unit) <= MAX_TOKENS
    {
        return Ok(Label::Weight(bag.count(&Value::Unit)));
    }
    Ok(Label::Term(term))
}

/// Gives a place the initial marking that `text` describes.
pub(in crate::formats) fn set_initial(
    environment: &Environment,
    place: &mut Place,
    text: &Span,
) -> Compiled<()> {
    (place.initial, place.initial_term, place.initial_text) = (Bag::new(), None, None);
    if Lexer::new(text).next().is_none() {
        return Ok(());
    }
    if let (Kind::Unit(_), Some(tokens)) = (place.colours.kind(), literal(text)) {
        place.initial = Bag::of(Value::Unit, tokens);
    } else {
        evaluate_initial(environment, place, text)?;
    }
    if place.capacity.is_some_and(|capacity| place.initial.size() > u128::from(capacity)) {
        return Err(vec![over_capacity(text)]);
    }
    place.initial_text = Some(text.clone());
    Ok(())
}

fn evaluate_initial(environment: &Environment, place: &mut Place, text: &Span) -> Compiled<()> {
    let mut scope = environment.scope();
    let term = scope.inscription(text, &place.colours)?;
    constant(&scope, text, "an initial marking")?;
    // An arc takes a negative count as no tokens, but here it can only be a mistake.
    if let Kind::Unit(_) = place.colours.kind()
        && let Ok(count) = scope.expr(text, Some(&Type::int()))
        && let Ok(Value::Int(..0)) = count.eval(&[], &mut Context::new())
    {
        return Err(vec![
            Diagnostic::error("a number of tokens cannot be negative").at(text.clone()),
        ]);
    }
    let draws = [EffectKind::FiniteDraw, EffectKind::ContinuousDraw];
    let random = draws.iter().any(|&kind| term.effects().find(kind).is_some());
    place.initial = term.produce(&[], &mut Context::seeded(0)).map_err(|error| vec![error])?;
    if place.initial.iter().any(|(_, count)| count > MAX_TOKENS) {
        let message = format!("a place holds at most {MAX_TOKENS} tokens of one colour");
        return Err(vec![Diagnostic::error(message).at(text.clone())]);
    }
    place.initial_term = (term.is_timed() || random).then_some(term);
    Ok(())
}

fn over_capacity(text: &Span) -> Diagnostic {
    Diagnostic::error("the initial marking is over the capacity of the place").at(text.clone())
}

fn constant(scope: &Scope<'_>, text: &Span, what: &str) -> Compiled<()> {
    let Some(variable) = scope.variables().first() else { return Ok(()) };
    let message = format!("{what} cannot use the variable `{}`", variable.name);
    Err(vec![Diagnostic::error(message).at(text.clone())])
}

fn integer(environment: &Environment, text: &Span, what: &str) -> Compiled<i64> {
    if let Some(number) = literal(text) {
        return Ok(number as i64);
    }
    let mut scope = environment.scope();
    let expr = scope.expr(text, Some(&Type::int()))?;
    constant(&scope, text, what)?;
    match expr.eval(&[], &mut Context::new()).map_err(|error| vec![error])? {
        Value::Int(number) => Ok(number),
        _ => Err(vec![Diagnostic::error(format!("{what} is an integer")).at(text.clone())]),
    }
}

fn capacity_of(environment: &Environment, text: &Span, place: &Place) -> Compiled<Tokens> {
    match Tokens::try_from(integer(environment, text, "a capacity")?) {
        Ok(capacity) if place.initial.size() <= u128::from(capacity) => Ok(capacity),
        Ok(_) => Err(vec![over_capacity(text)]),
        Err(_) => Err(vec![Diagnostic::error("a capacity cannot be negative").at(text.clone())]),
    }
}

fn window(environment: &Environment, (low, high): &(Span, Span)) -> Compiled<(Time, Time)> {
    let time = |text: &Span| {
        if let Some(time) = literal(text).and_then(|number| Time::new(number as f64)) {
            return Ok(time);
        }
        let mut scope = environment.scope();
        let expr = scope.delay(text)?;
        constant(&scope, text, "a bound of `delay`")?;
        expr.eval_time(&[], &mut Context::new()).map_err(|error| vec![error])
    };
    let from = time(low)?;
    let to = time(high)?;
    if from.get() < 0.0 || from.get() > to.get() {
        let error =
            Diagnostic::error(format!("`delay LO..HI` needs 0 <= LO <= HI, not {from}..{to}"));
        return Err(vec![error.at(low.source.span(low.range.start..high.range.end))]);
    }
    Ok((from, to))
}
