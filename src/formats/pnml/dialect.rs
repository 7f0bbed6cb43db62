//! What differs between editors, and the warnings of what a file says that a net cannot hold.

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostic;
use crate::formats::xml::{Element, Position, warning_at};

/// The family of editors that a net's `type` names. It is asked only where one spelling has
/// several meanings, or a meaning in one editor alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    #[default]
    Standard,
    /// EPNML 1.1, of Yasper and Petriweb.
    Yasper,
    /// The type of the standard's first draft, `ptNetb`, which Renew's export and WoPeD use.
    Renew,
    /// Renew's reference nets, in which `3` is one token with a value, and not three tokens.
    RenewReference,
    Tina,
    /// Oryx's interaction nets, whose transitions say who sends what to whom.
    OryxInteraction,
    /// A place/transition net in the notation of high-level nets: every sort is dot.
    PtHlpng,
}

impl Dialect {
    pub fn of(net: &Element) -> Self {
        let kind = net.attribute("type").unwrap_or_default().trim().to_ascii_lowercase();
        match &*kind {
            "refnet" => Self::RenewReference,
            "ipn" => Self::OryxInteraction,
            _ if kind.contains("epnml") => Self::Yasper,
            _ if kind.contains("ptnetb") => Self::Renew,
            _ if kind.contains("/tina/") => Self::Tina,
            _ if kind.contains("pt-hlpng") || kind.contains("pt_hlpng") => Self::PtHlpng,
            _ => Self::Standard,
        }
    }

    /// Whether an inhibitor arc may be saved from its transition to its place.
    pub fn has_undirected_inhibitors(self) -> bool {
        matches!(self, Self::Yasper | Self::Renew | Self::RenewReference)
    }
}

/// Something in the file that bears on its editor's simulation, and that the net leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Omission {
    StochasticData,
    Delays,
    Cases,
    Ports,
    CurrentMarking,
    ZeroRate,
}

impl Omission {
    fn message(self) -> &'static str {
        match self {
            Self::StochasticData => {
                "the delays and priorities in the tool-specific data of a stochastic net are left \
                 out: this is the plain net under it"
            }
            Self::Delays => {
                "the delays of a time Petri net are left out: this is the plain net under it"
            }
            Self::Cases => {
                "Yasper's cases are left out: the tokens on a case-sensitive place are not told \
                 apart, and this is the plain net under it"
            }
            Self::Ports => {
                "the channels of an open net are left out: its partners are taken to be ready for \
                 every message"
            }
            Self::CurrentMarking => {
                "the current <marking> differs from the <initialMarking>, from which the net starts"
            }
            Self::ZeroRate => {
                "a timed transition has the rate 0: it may occur here, and never does in Storm"
            }
        }
    }
}

/// What the readers of labels must know of the file, and what they have left out of it.
#[derive(Default)]
pub(super) struct Reading {
    pub dialect: Dialect,
    /// The user has asked for the net without its time.
    pub ignores_time: bool,
    /// Where each kind was first met.
    omissions: BTreeMap<Omission, Position>,
}

impl Reading {
    pub fn new(ignores_time: bool) -> Self {
        Self { ignores_time, ..Self::default() }
    }

    pub fn omit(&mut self, omission: Omission, at: &Element) {
        self.omissions.entry(omission).or_insert(at.position);
    }

    pub fn warnings(&self, file: &str) -> Vec<Diagnostic> {
        let warnings = self.omissions.iter();
        warnings
            .map(|(omission, &position)| warning_at(file, position, omission.message()))
            .collect()
    }
}
