//! The criteria of sequences, calls and tags, counted on a listed graph.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use num_bigint::BigUint;

use super::StateSpace;
use super::cluster::ParallelArcs;
use crate::count::{Count, Criterion, PathOptions, count_walks, count_words};
use crate::engine::BindingId;
use crate::error::Result;
use crate::limits::Limits;
use crate::results::{Ending, GraphSize};

/// The transitions or the calls that occur, numbered in binding order. Under a reduction, the least
/// binding of a class speaks for it.
#[derive(Default)]
pub(crate) struct Letters {
    /// By binding id. An internal step has no call.
    pub of_binding: Vec<Option<u32>>,
    /// The least binding of each.
    pub examples: Vec<BindingId>,
}

impl StateSpace {
    /// The letters of which the requirements of a criterion are words.
    pub fn letters(&self, criterion: Criterion) -> Result<Letters> {
        let engine = &self.engine;
        let mut occurred: Vec<_> =
            self.tally.occurred.iter().map(|id| (engine.binding(id), id)).collect();
        let of_binding = vec![None; occurred.last().map_or(0, |last| last.1.index() + 1)];
        occurred.sort_unstable();
        let mut letters = Letters { of_binding, examples: Vec::new() };
        let (mut numbers, mut of_class) = (HashMap::new(), HashMap::new());
        for (binding, id) in occurred {
            let key = match criterion {
                Criterion::TransitionSequences => {
                    Some(Ok(engine.transition_class(binding.transition)))
                }
                _ => engine.net().call(&binding)?.map(Err),
            };
            let number = |key| {
                *numbers.entry(key).or_insert_with(|| {
                    letters.examples.push(id);
                    letters.examples.len() as u32 - 1
                })
            };
            letters.of_binding[id.index()] =
                *of_class.entry(engine.binding_class(id)?).or_insert_with(|| key.map(number));
        }
        Ok(letters)
    }

    /// The requirements of a criterion that is [counted only by name](Criterion::is_by_name). A limit
    /// that is met is noted in `size`.
    pub(super) fn count_by_name(
        &self,
        criterion: Criterion,
        options: &PathOptions,
        size: &mut GraphSize,
        limits: &Limits,
    ) -> Result<Count> {
        let net = self.engine.net();
        let single = match criterion {
            Criterion::ArcSequences => self.tally.arcs,
            Criterion::Tags => {
                let occurring = self.occurring_transitions();
                let occurs = |id: &_| occurring.contains(&self.engine.transition_class(*id));
                let tags =
                    net.transition_ids().filter(occurs).flat_map(|id| &net.transition(id).tags);
                tags.collect::<BTreeSet<_>>().len() as u64
            }
            _ => self.letters(criterion)?.examples.len() as u64,
        };
        let is_single = criterion.length(options) == 1;
        let exact: Option<Result<BigUint>> = match (&self.ending, &self.graph) {
            _ if criterion == Criterion::Tags && single == net.tags().len() as u64 => {
                Some(Ok(single.into()))
            }
            _ if criterion.is_about_calls() && !net.has_calls() => Some(Ok(BigUint::ZERO)),
            (Ending::Unbounded(_), _) if criterion == Criterion::ArcSequences => {
                return Ok(Count::Infinite);
            }
            (Ending::Complete, _) if is_single => Some(Ok(single.into())),
            (_, Some(graph)) if criterion == Criterion::ArcSequences => {
                Some(count_walks(graph, options, limits).map_err(Into::into))
            }
            (_, Some(graph)) => Some(self.labels(limits).and_then(|labels| {
                let letters = self.letters(criterion)?.of_binding;
                Ok(count_words(graph, &|arc| letters[labels[arc].index()], options, limits)?)
            })),
            (Ending::Complete, None)
                if criterion == Criterion::ArcSequences && options.max_length.is_none() =>
            {
                let pass =
                    self.courier.as_ref().map(|it| it.pass(self, ParallelArcs::Differ, limits));
                pass.map(|mut pass| pass.count_walks(options.length))
            }
            (_, None) => None,
        };
        let exact = exact.map(|count| size.unless_stopped(count)).transpose()?.flatten();
        Ok(exact.map_or(Count::AtLeast(single.into()), Count::Exact))
    }
}
