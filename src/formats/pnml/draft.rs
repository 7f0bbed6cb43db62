//! A net with its pages and references resolved, and its terms still XML.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::dialect::Dialect;
use super::labels::{Amount, LogEvent, PlaceLabels, TransitionLabels};
use crate::diagnostic::Diagnostic;
use crate::formats::xml::{Element, Position};
use crate::net::{ArcKind, Label, NetArc, PlaceId, Tokens};

#[derive(Default)]
pub(super) struct Document {
    pub name: String,
    pub places: Vec<DraftPlace>,
    pub transitions: Vec<DraftTransition>,
    pub declarations: Vec<Element>,
    /// The `<marking>` elements that say where a run is meant to end.
    pub final_markings: Vec<Element>,
    pub warnings: Vec<Diagnostic>,
}

pub(super) struct DraftPlace {
    pub labels: PlaceLabels,
    pub position: Position,
}

#[derive(Default)]
pub(super) struct DraftTransition {
    pub labels: TransitionLabels,
    /// The arcs with a plain weight, in their final form, since there may be tens of millions.
    pub weighted: Vec<NetArc>,
    pub inscribed: Vec<InscribedArc>,
    /// The greatest weight of the test arcs from each place, until [`Self::settle_tests`].
    pub tests: BTreeMap<PlaceId, Tokens>,
}

/// An arc whose tokens are more than a number.
pub(super) struct InscribedArc {
    pub place: PlaceId,
    pub kind: ArcKind,
    /// The input and the output of a read arc share it.
    pub amount: Rc<Amount>,
    pub position: Position,
}

impl Document {
    /// Old ProM gives a silent transition no log event. Where none has one, the net was only never
    /// mapped to a log.
    pub fn mark_silent_transitions(&mut self) {
        let is_named = |each: &DraftTransition| matches!(each.labels.log_event, LogEvent::Named(_));
        if self.transitions.iter().any(is_named) {
            for DraftTransition { labels, .. } in &mut self.transitions {
                labels.silent |= matches!(labels.log_event, LogEvent::Absent);
            }
        }
    }
}

impl DraftTransition {
    /// Turns the test arcs into loops. In Renew a token that is taken cannot be tested too. In TINA
    /// it can, so testing 3 tokens and taking 1 needs 3, and is a loop of 2 beside the input.
    pub fn settle_tests(&mut self, dialect: Dialect) {
        let mut tests = std::mem::take(&mut self.tests);
        for arc in self.weighted.iter().filter(|_| dialect == Dialect::Tina) {
            if let (ArcKind::Input, Label::Weight(taken)) = (arc.kind, &arc.label)
                && let Some(tested) = tests.get_mut(&arc.place)
            {
                *tested = tested.saturating_sub(*taken);
            }
        }
        for (place, weight) in tests.into_iter().filter(|&(_, weight)| weight > 0) {
            let arc = |kind| NetArc { place, kind, label: Label::Weight(weight) };
            self.weighted.extend([ArcKind::Input, ArcKind::Output].map(arc));
        }
    }
}
