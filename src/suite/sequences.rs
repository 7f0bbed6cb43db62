//! The requirements of the criteria of sequences, calls and tags, with walks that meet them.
//!
//! Each node of the graph is paired with the last letters of a walk to it. In that larger graph a
//! single arc meets a requirement, so the tours for arcs and transitions serve.

use hashbrown::HashMap;

use super::chart::Chart;
use super::covered::Covered;
use super::walks::{Goals, Walk, along};
use super::windows::{Window, Windows};
use crate::count::{Criterion, PathOptions};
use crate::error::Result;
use crate::explore::Letters;
use crate::graph::{Graph, Node, ShortestPaths};
use crate::limits::Limits;

pub(super) struct Sequences<'a> {
    chart: &'a Chart<'a>,
    criterion: Criterion,
    letters: Letters,
    windows: Windows,
    pub graph: Graph,
    pub shortest: ShortestPaths,
    /// For each arc, the arc of the chart, and the longest word that it ends.
    arcs: Vec<usize>,
    words: Vec<Window>,
    /// In the order in which a breadth-first search meets them.
    pub requirements: Vec<Sequence>,
}

/// One requirement, and the first arc that meets it.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    /// A word, or the number of a tag.
    goal: u32,
    source: Node,
    arc: usize,
}

impl<'a> Sequences<'a> {
    /// Only what lies within `options.max_length` is there.
    pub fn new(
        chart: &'a Chart<'a>,
        criterion: Criterion,
        options: &PathOptions,
        limits: &Limits,
    ) -> Result<Self> {
        let letters = match criterion {
            Criterion::ArcSequences => Letters::default(),
            Criterion::Tags => chart.space.letters(Criterion::TransitionSequences)?,
            _ => chart.space.letters(criterion)?,
        };
        let tags = if criterion == Criterion::Tags { chart.tags() } else { Vec::new() };
        let (mut windows, mut pacer) = (Windows::new(criterion.length(options)), limits.pacer());
        // A node, a context, and the steps of a shortest walk to the two.
        let mut pairs: Vec<(Node, Window, u64)> = vec![(0, 0, 0)];
        let mut numbers: HashMap<_, Node> = HashMap::from([((0, 0), 0)]);
        let (mut offsets, mut targets, mut arcs, mut words) =
            (vec![0], Vec::new(), Vec::new(), Vec::new());
        let (mut requirements, mut is_met) = (Vec::new(), hashbrown::HashSet::new());
        while let Some(&(node, context, depth)) = pairs.get(offsets.len() - 1) {
            for arc in chart
                .graph
                .arcs(node)
                .filter(|_| options.max_length.is_none_or(|most| depth < most))
            {
                pacer.spend(4)?;
                let letter = match criterion {
                    Criterion::ArcSequences => Some(arc as u32),
                    _ => letters.of_binding[chart.labels[arc].index()],
                };
                let word = letter.map(|letter| windows.after(context, letter));
                let pair =
                    (chart.graph.target(arc), word.map_or(context, |it| windows.context(it)));
                let mut goals = Vec::from_iter(windows.suffixes(word.unwrap_or(0)));
                if criterion == Criterion::Tags {
                    goals.clone_from(&tags[chart.transition_goal_of(arc)]);
                }
                let (source, new) = (
                    offsets.len() as Node - 1,
                    goals.into_iter().rev().filter(|&it| is_met.insert(it)),
                );
                requirements.extend(new.map(|goal| Sequence { goal, source, arc: arcs.len() }));
                targets.push(*numbers.entry(pair).or_insert_with(|| {
                    pairs.push((pair.0, pair.1, depth + 1));
                    pairs.len() as Node - 1
                }));
                arcs.push(arc);
                words.push(word.unwrap_or(0));
            }
            offsets.push(targets.len());
        }
        let graph = Graph::new(offsets, targets);
        let shortest = ShortestPaths::new(&graph);
        Ok(Self { chart, criterion, letters, windows, graph, shortest, arcs, words, requirements })
    }

    pub fn is_covered(&self, requirement: Sequence, covered: &Covered) -> bool {
        match self.criterion {
            Criterion::Tags => covered.meets(self.criterion, requirement.goal as usize),
            _ => covered.meets_word(self.criterion, &self.windows.letters(requirement.goal)),
        }
    }

    /// Goals of single arcs, and which of them a tour must meet to cover the `wanted` requirements.
    pub fn goals(&self, wanted: &[bool]) -> (Goals<'_>, Vec<bool>) {
        let goals = match self.criterion {
            Criterion::ArcSequences => Goals::Arcs,
            _ => Goals::Numbered { of_arc: &self.words, count: self.windows.count() },
        };
        let mut arcs: Vec<_> =
            self.requirements.iter().zip(wanted).filter(|it| *it.1).map(|it| it.0.arc).collect();
        // A word comes with all its parts, so the longest go first.
        arcs.sort_by_key(|&arc| std::cmp::Reverse(self.windows.length_of(self.words[arc])));
        let (mut is_part, mut is_needed) =
            (vec![false; self.windows.count()], vec![false; goals.count(&self.graph)]);
        for arc in arcs {
            if !is_part[self.words[arc] as usize] {
                is_needed[goals.of(&self.graph, arc)] = true;
                let parts =
                    self.windows.prefixes(self.words[arc]).flat_map(|it| self.windows.suffixes(it));
                parts.for_each(|part| is_part[part as usize] = true);
            }
        }
        (goals, is_needed)
    }

    /// The same walk in the chart.
    pub fn project(&self, walk: Walk) -> Walk {
        walk.into_iter().map(|arc| self.arcs[arc]).collect()
    }

    pub fn shortest_walk(&self, Sequence { source, arc, .. }: Sequence) -> Walk {
        self.project([along(&self.graph, &self.shortest.path_to(source)), vec![arc]].concat())
    }

    /// A requirement for a person.
    pub fn describe(&self, Sequence { goal, .. }: Sequence) -> String {
        let Self { chart, criterion, .. } = *self;
        let (net, engine) = (chart.net(), &chart.space.engine);
        if criterion == Criterion::Tags {
            return net.tags()[goal as usize].to_string();
        }
        let letters = self.windows.letters(goal);
        let example = |letter: u32| engine.binding(self.letters.examples[letter as usize]);
        let names = letters.iter().map(|&letter| match criterion {
            Criterion::ArcSequences => {
                let step = net.show_step(&engine.binding(chart.labels[letter as usize]));
                format!("[{step}> m{}", chart.graph.target(letter as usize))
            }
            Criterion::TransitionSequences => {
                net.transition(example(letter).transition).name.to_string()
            }
            _ => net.show_step(&example(letter)),
        });
        match criterion {
            Criterion::ArcSequences => {
                format!(
                    "m{} {}",
                    chart.graph.source(letters[0] as usize),
                    Vec::from_iter(names).join(" ")
                )
            }
            _ => Vec::from_iter(names).join(", "),
        }
    }
}
