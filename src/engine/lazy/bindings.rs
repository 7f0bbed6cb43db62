//! The ids of the bindings of a run.
//!
//! A binding is split into its *compounds*, which are its tuples and lists, and its *outline*, which is
//! the rest: `send {to = 2, queue = [5, 7]}` into `[5, 7]` and `send {to = 2}`. There are few outlines, and
//! many bindings of one marking have the same compounds. So a few outlines in a row share a page of ids
//! for the same compounds, and only pages are stored.

use std::hash::{Hash, Hasher};

use super::interner::Interner;
use crate::engine::BindingId;
use crate::limits::Stop;
use crate::ml::{Kind, Value, Variable};
use crate::net::{Binding, Net, Rows};

const PAGE: u32 = 4;

pub(super) struct Bindings {
    /// For each transition, whether each variable is a tuple or a list.
    is_compound: Rows<bool>,
    outlines: Interner<Binding>,
    compounds: Interner<Box<[Value]>>,
    /// The number of a page of outlines, and an id of compounds.
    pages: Interner<(u32, u32)>,
}

/// The values of a binding for which `is_compound` is as `wanted`.
#[derive(Clone, Copy)]
struct Chosen<'a> {
    values: &'a [Value],
    is_compound: &'a [bool],
    wanted: bool,
}

impl<'a> Chosen<'a> {
    fn iter(self) -> impl Iterator<Item = &'a Value> {
        let values = self.values.iter().zip(self.is_compound);
        values.filter(move |it| *it.1 == self.wanted).map(|it| it.0)
    }
}

impl Hash for Chosen<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.iter().for_each(|value| value.hash(state));
    }
}

impl Bindings {
    pub fn new(net: &Net) -> Self {
        let of = |variable: &Variable| {
            matches!(
                variable.colours.kind(),
                Kind::List { .. } | Kind::Product(_) | Kind::Record(_)
            )
        };
        let mut is_compound = Rows::default();
        net.transitions.iter().for_each(|it| is_compound.push(it.variables.iter().map(of)));
        let (outlines, compounds, pages) = (Interner::new(1), Interner::new(1), Interner::new(1));
        Self { is_compound, outlines, compounds, pages }
    }

    pub fn get(&self, id: BindingId) -> Binding {
        let &(page, compounds) = self.pages.get(0, id.0 / PAGE);
        let outline = self.outlines.get(0, page * PAGE + id.0 % PAGE);
        let mut values = [outline.values.iter(), self.compounds.get(0, compounds).iter()];
        let kinds = self.is_compound.row(outline.transition.index()).iter();
        let values = kinds.filter_map(|&is_compound| values[usize::from(is_compound)].next());
        let (values, draws) = (values.cloned().collect(), outline.draws.clone());
        Binding { transition: outline.transition, values, draws }
    }

    pub fn id(&self, Binding { transition, values, draws }: &Binding) -> Result<BindingId, Stop> {
        let is_compound = self.is_compound.row(transition.index());
        let [plain, compound] = [false, true].map(|wanted| Chosen { values, is_compound, wanted });
        let outline = self.outlines.intern_by(
            0,
            (transition, plain, draws),
            |it| it.transition == *transition && it.draws == *draws && plain.iter().eq(&it.values),
            || Binding {
                transition: *transition,
                values: plain.iter().cloned().collect(),
                draws: draws.clone(),
            },
        )?;
        let is_equal = |it: &_| compound.iter().eq(<Box<[Value]>>::as_ref(it));
        let compounds = self
            .compounds
            .intern_by(0, compound, is_equal, || compound.iter().cloned().collect())?;
        let page = self.pages.intern(0, &(outline / PAGE, compounds))?;
        // The last page would hold `BindingId::NONE`.
        (page < u32::MAX / PAGE)
            .then(|| BindingId(page * PAGE + outline % PAGE))
            .ok_or(Stop::Memory)
    }
}
