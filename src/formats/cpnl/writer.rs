//! Writes any net as `.cpnl` that reads back to the same graph.
//!
//! A net has no hierarchy, so the text is flat. Inscriptions keep the words that they were read
//! from.

use std::borrow::Cow;
use std::io::{self, Write};

use hashbrown::HashMap;

use super::parser::ITEMS;
use super::transition::ARCS;
use crate::ml::{ColourSet, EffectKind, Expr, Lexer, Token, quote};
use crate::net::{
    ArcKind, Direction, Label, NORMAL_PRIORITY, Net, NetArc, Place, PropertyText, Transition,
};

pub(crate) fn write(net: &Net, out: &mut dyn Write) -> io::Result<()> {
    match net.name.as_str() {
        "" => writeln!(out, "net;")?,
        name => writeln!(out, "net {};", quote(name))?,
    }
    if net.environment.has_real_time() {
        writeln!(out, "time real;")?;
    }
    for (position, declaration) in net.environment.declarations().enumerate() {
        writeln!(out, "{}{}", if position == 0 { "\n" } else { "" }, ml(declaration))?;
    }
    writeln!(out)?;
    for place in &net.places {
        write_place(place, out)?;
    }
    // A label that transitions share says that they look alike. Ids say nothing outside their file.
    // A name like `pay+start` is how a log finds the transition.
    let mut uses: HashMap<&str, usize> = HashMap::new();
    let labels = net.transitions.iter().flat_map(|each| each.aliases.iter().chain([&each.name]));
    labels.for_each(|label| *uses.entry(label).or_default() += 1);
    for transition in &net.transitions {
        let shared =
            transition.aliases.iter().filter(|alias| uses[&***alias] > 1 || alias.contains('+'));
        write_transition(
            net,
            transition,
            &shared.map(|alias| quote(alias)).collect::<Vec<_>>(),
            out,
        )?;
    }
    if !(net.final_markings.is_empty() && net.properties.is_empty()) {
        writeln!(out)?;
    }
    for marking in &net.final_markings {
        let places = net.marked(marking).map(|(name, bag)| format!(" {} = {bag}", quote(name)));
        writeln!(out, "final marking{};", places.collect::<Vec<_>>().join(","))?;
    }
    for PropertyText { name, kind, text } in &net.properties {
        writeln!(out, "property {}: {} {};", quote(name), kind.name(), text.text())?;
    }
    Ok(())
}

/// CPN ML without the comments around it, and with quotes on any name that would end it early.
pub(crate) fn ml(text: &str) -> String {
    let mut written = String::new();
    let mut copied = None;
    let mut tokens = Lexer::of_text(text).peekable();
    let mut after_end = true;
    while let Some((_, range)) = tokens.next() {
        let word = &text[range.clone()];
        written.push_str(&text[copied.unwrap_or(range.start)..range.start]);
        let operand = matches!(tokens.peek(), Some((Token::Name | Token::Int, _)));
        let ours =
            ITEMS.contains(&word) || ["out", "capacity", "equivalence", "tester"].contains(&word);
        if ours && (operand || after_end && text.ends_with(';')) {
            written.extend([" @\"", word, "\""]);
        } else {
            written.push_str(word);
        }
        (copied, after_end) = (Some(range.end), word == ";");
    }
    written
}

fn write_place(place: &Place, out: &mut dyn Write) -> io::Result<()> {
    let word = match place.port.as_ref().map(|port| port.direction) {
        None => "place",
        Some(Direction::Input) => "input",
        Some(Direction::Output) => "output",
    };
    write!(out, "{word} {}", quote(&place.name))?;
    if place.colours != ColourSet::unit() {
        write!(out, " : {}", quote(place.colours.name()))?;
    }
    if let Some(port) = &place.port {
        write!(out, " at {}", quote(&port.pco))?;
    }
    if let Some(capacity) = place.capacity {
        write!(out, " capacity {capacity}")?;
    }
    initial_text(place).iter().try_for_each(|tokens| write!(out, " = {tokens}"))?;
    writeln!(out, ";")
}

/// The initial marking as CPN ML, unless the place has none.
pub(crate) fn initial_text(place: &Place) -> Option<String> {
    Some(match &place.initial_text {
        Some(text) => ml(text.text()),
        None if place.initial.is_empty() => return None,
        None if place.colours == ColourSet::unit() => place.initial.size().to_string(),
        None => place.colours.show_bag(&place.initial),
    })
}

/// A transition's delay, without the `@+` before it.
pub(crate) fn delay_text(delay: &Expr) -> String {
    let delay = ml(delay.span().text());
    let bare = ["@++", "@+", "@"].iter().find_map(|operator| delay.strip_prefix(operator));
    // `@"name"` is a quoted name, and no operator.
    let bare = bare.filter(|_| !delay.starts_with("@\"")).unwrap_or(&delay);
    let is_blank = Lexer::of_text(bare).next().is_none();
    if is_blank { "0" } else { bare.trim_start() }.to_owned()
}

/// The word for an arc, or for the pair of arcs that `read` is.
pub(crate) fn arc_word(kinds: &[ArcKind]) -> &'static str {
    ARCS.iter().find(|entry| entry.1 == kinds).map_or("", |entry| entry.0)
}

fn write_transition(
    net: &Net,
    transition: &Transition,
    aliases: &[Cow<'_, str>],
    out: &mut dyn Write,
) -> io::Result<()> {
    let guard = transition.guard.as_ref().map(|guard| ml(guard.span().text()));
    let guard = guard.filter(|guard| !guard.is_empty());
    write!(out, "\ntransition {}", quote(&transition.name))?;
    match guard {
        Some(guard) if is_one_list(&guard) => writeln!(out, " {guard} {{")?,
        Some(guard) => writeln!(out, " {{\n  guard {guard};")?,
        None => writeln!(out, " {{")?,
    }
    if let Some(call) = &transition.call {
        let arguments: Vec<_> =
            call.arguments.iter().map(|&it| quote(&transition.variables[it].name)).collect();
        let result =
            call.result.as_ref().map(|(expr, _)| format!(" returns {}", ml(expr.span().text())));
        writeln!(
            out,
            "  call {} ({}){};",
            quote(&call.name),
            arguments.join(", "),
            result.unwrap_or_default()
        )?;
    }
    for tag in &transition.tags {
        writeln!(
            out,
            "  covers {};",
            ColourSet::string().show(&crate::ml::Value::String(tag.clone()))
        )?;
    }
    if !aliases.is_empty() {
        writeln!(out, "  alias {};", aliases.join(", "))?;
    }
    if !has_natural_order(net, transition) {
        let names: Vec<_> = transition.variables.iter().map(|each| quote(&each.name)).collect();
        writeln!(out, "  var {};", names.join(", "))?;
    }
    if transition.priority != NORMAL_PRIORITY {
        writeln!(out, "  priority {};", transition.priority.to_string().replace('-', "~"))?;
    }
    if transition.silent {
        writeln!(out, "  silent;")?;
    }
    if let Some(delay) = &transition.delay {
        let has_stamps =
            transition.effects().any(|effect| effect.kind == EffectKind::AbsoluteStamp);
        let operator = if transition.delays_stamps && has_stamps { "@++" } else { "@+" };
        writeln!(out, "  {operator} {};", delay_text(delay))?;
    }
    if let Some((low, high)) = transition.window {
        writeln!(out, "  delay {low}..{high};")?;
    }
    let mut arcs = &transition.arcs[..];
    while let [arc, rest @ ..] = arcs {
        let label = inscription(arc);
        let returned = |next: &NetArc| {
            next.kind == ArcKind::Output && next.place == arc.place && inscription(next) == label
        };
        let read = arc.kind == ArcKind::Input && rest.first().is_some_and(returned);
        let kinds = if read { &[ArcKind::Input, ArcKind::Output][..] } else { &[arc.kind][..] };
        let word = arc_word(kinds);
        let colon = if label.is_empty() { "" } else { ": " };
        writeln!(out, "  {word} {}{colon}{label};", quote(&net.place(arc.place).name))?;
        arcs = &arcs[kinds.len()..];
    }
    if let Some(action) = &transition.action {
        writeln!(out, "  code {{ {} }}", action.span().text().trim())?;
    }
    writeln!(out, "}}")
}

/// The inscription, which is empty where the reader needs none.
pub(crate) fn inscription(arc: &NetArc) -> String {
    match (arc.kind, &arc.label) {
        (ArcKind::Empty | ArcKind::Unready | ArcKind::Reset | ArcKind::Drain, _)
        | (_, Label::Weight(1)) => String::new(),
        (_, Label::Weight(weight)) => weight.to_string(),
        (_, Label::Term(term)) => ml(term.span().text()),
    }
}

/// Whether the text is `[ ... ]`, and not such as `[a] ^^ [b]`.
fn is_one_list(text: &str) -> bool {
    let mut depth = 0_usize;
    let mut tokens = Lexer::of_text(text).map(|(_, range)| range);
    let close = tokens.find(|range| {
        match &text[range.clone()] {
            "[" => depth += 1,
            "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    });
    text.starts_with('[') && close.is_some_and(|close| close.end == text.len())
}

/// Whether the reader meets the variables in their order, which is that of a binding's values.
fn has_natural_order(net: &Net, transition: &Transition) -> bool {
    if transition.variables.is_empty() {
        return true;
    }
    // The pieces compiled once already, so only the slots that they make are of interest.
    let mut scope = net.environment.scope();
    transition.guard.iter().for_each(|guard| _ = scope.guard(guard.span()));
    for arc in &transition.arcs {
        if let Label::Term(term) = &arc.label {
            _ = scope.inscription(term.span(), term.colours());
        }
    }
    transition.delay.iter().for_each(|delay| _ = scope.delay(delay.span()));
    transition.action.iter().for_each(|action| _ = scope.action(action.span()));
    if let Some(call) = &transition.call {
        call.arguments.iter().for_each(|&slot| _ = scope.slot(&transition.variables[slot].name));
        call.result.iter().for_each(|(result, _)| _ = scope.expr(result.span(), None));
    }
    let met = scope.variables().iter().map(|variable| &variable.name);
    met.eq(transition.variables.iter().map(|variable| &variable.name))
}
