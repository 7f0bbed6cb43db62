//! What is legal in a net, and yet may not be what its author meant or may stop a run.

use hashbrown::HashSet;

use super::{ArcKind, Net, Transition};
use crate::diagnostic::Diagnostic;
use crate::ml::{Effect, EffectKind};
use crate::setting::Sentence;

impl Net {
    /// The warnings that only a check of the model shows.
    pub fn check_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.unused_faults.clone();
        let mut seen = HashSet::new();
        let initial = self.places.iter().filter_map(|place| place.initial_term.as_ref());
        let initial = initial.flat_map(|term| term.effects().iter());
        for effect in initial.chain(self.transitions.iter().flat_map(Transition::effects)) {
            if seen.insert((std::sync::Arc::as_ptr(&effect.span.source), effect.span.range.start)) {
                warnings.extend(warning(effect));
            }
        }
        let mut connected = vec![false; self.places.len()];
        let arcs = self.transitions.iter().flat_map(|transition| &transition.arcs);
        arcs.for_each(|arc| connected[arc.place.index()] = true);
        let lone = self.places.iter().zip(connected).filter(|(_, connected)| !connected);
        warnings
            .extend(self.listing("no arc touches the place", lone.map(|(place, _)| &*place.name)));
        let sources = self.transitions.iter().filter(|transition| self.is_source(transition));
        let what = "nothing bounds the output of the transition";
        warnings.extend(self.listing(what, sources.map(|transition| &*transition.name)));
        warnings
    }

    /// Whether it adds tokens, and no marking keeps it from doing so again.
    fn is_source(&self, transition: &Transition) -> bool {
        let free = |arc: &super::NetArc| {
            arc.kind == ArcKind::Output && self.place(arc.place).capacity.is_none()
        };
        transition.guard.is_none()
            && !transition.arcs.is_empty()
            && transition.arcs.iter().all(free)
    }

    /// One warning for many nodes.
    fn listing<'a>(
        &self,
        what: &str,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Option<Diagnostic> {
        let first: Vec<_> = names.by_ref().take(8).map(|name| format!("`{name}`")).collect();
        let plural = if first.len() > 1 { "s" } else { "" };
        let rest = match names.count() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let message = format!("{what}{plural} {}{rest}", first.join(", "));
        (!first.is_empty()).then(|| Diagnostic::warning(message).located(&self.file))
    }
}

fn warning(effect: &Effect) -> Option<Diagnostic> {
    let (what, outcome) = match effect.kind {
        EffectKind::Io => {
            ("does input or output", Sentence::plain("a run stops if it comes to evaluate this"))
        }
        EffectKind::ContinuousDraw if effect.in_delay => (
            "draws a delay from endlessly many values",
            Sentence::new(
                "only `simulate` can run this, or any command with `{}`",
                [("time", "ignore")],
            ),
        ),
        EffectKind::ContinuousDraw => (
            "draws from endlessly many values",
            Sentence::new(
                "only `simulate` can evaluate this, or `{}` if it only feeds delays",
                [("time", "ignore")],
            ),
        ),
        EffectKind::WritesReference => (
            "changes a reference",
            Sentence::plain("if the reference is declared, only `simulate` can evaluate this"),
        ),
        EffectKind::FiniteDraw | EffectKind::ReadsClock | EffectKind::AbsoluteStamp => return None,
    };
    let warning = Diagnostic::warning(format!("`{}` {what}", effect.name));
    Some(warning.at(effect.span.clone()).advice(outcome))
}
