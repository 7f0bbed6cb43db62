//! A test has as few events as any embedding, by trying every run and every map into it.

use super::*;
use crate::net::Direction;
use crate::unfold::order::{past, topological};

const DEPTH: usize = 4;

/// A run in which each token knows the event that gave it.
#[derive(Clone)]
struct Run {
    tokens: Vec<(u32, Option<usize>)>,
    /// The transition of each event, and its direct causes.
    transitions: Vec<usize>,
    causes: Vec<Vec<usize>>,
}

impl Run {
    fn longer(&self, component: &Component) -> Vec<Self> {
        let mut longer = Vec::new();
        let inner = |arc: &&crate::net::Weighted| component.place(arc.place).port.is_none();
        for transition in 0..component.ground.transition_count() {
            let (arcs, mut runs) = (component.ground.arcs(transition), vec![self.clone()]);
            runs[0].transitions.push(transition);
            runs[0].causes.push(Vec::new());
            for arc in arcs.inputs.iter().filter(inner) {
                let take = |run: Self| {
                    let held: Vec<_> =
                        (0..run.tokens.len()).filter(|&at| run.tokens[at].0 == arc.place).collect();
                    held.into_iter().map(move |at| {
                        let mut run = run.clone();
                        let (_, producer) = run.tokens.remove(at);
                        run.causes.last_mut().unwrap().extend(producer);
                        run
                    })
                };
                runs = runs.into_iter().flat_map(take).collect();
            }
            for mut run in runs {
                let given = arcs.outputs.iter().filter(inner);
                run.tokens.extend(given.map(|arc| (arc.place, Some(self.causes.len()))));
                longer.push(run);
            }
        }
        longer
    }

    fn embeds(&self, component: &Component, purpose: &Purpose) -> bool {
        // The nodes after the events are the actions, each with its event and its message.
        let (events, mut actions) = (self.causes.len(), Vec::new());
        for (event, &transition) in self.transitions.iter().enumerate() {
            let arcs = component.ground.arcs(transition);
            for arc in arcs.inputs.iter().chain(arcs.outputs) {
                if let Some(port) = &component.place(arc.place).port {
                    actions.extend((0..arc.weight).map(|_| (event, arc.place, port.direction)));
                }
            }
        }
        let mut causes = self.causes.clone();
        for &(event, message, direction) in &actions {
            let before = past(&self.causes, &self.causes[event]);
            let heard = (events..).zip(&actions).filter(|(_, other)| {
                other.2 == Direction::Output
                    && before[other.0]
                    && component.pco(other.1) == component.pco(message)
            });
            let (node, mut own) = (causes.len(), Vec::from_iter(heard.map(|(node, _)| node)));
            if direction == Direction::Input {
                causes[event].push(node)
            } else {
                own.push(event)
            }
            causes.push(own);
        }
        let wishes = purpose.actions.iter().enumerate();
        let wishes: Vec<_> =
            wishes.flat_map(|(pco, all)| (0..all.len()).map(move |at| (pco, at))).collect();
        let mut maps = vec![Vec::new()];
        for &(pco, at) in &wishes {
            let messages = purpose.actions[pco][at].candidates.messages(&Default::default());
            let nodes = (events..).zip(&actions).filter(|(_, action)| messages.contains(&action.1));
            let longer = nodes.flat_map(|(node, _)| {
                maps.iter()
                    .filter(move |map| !map.contains(&node))
                    .map(move |map| [&map[..], &[node]].concat())
            });
            maps = longer.collect();
        }
        maps.iter().any(|map| {
            let node = |id| map[wishes.iter().position(|&wish| wish == id).unwrap()];
            let mut causes = causes.clone();
            for &(pco, at) in &wishes {
                let earlier = purpose.actions[pco][at].after.iter().map(|id| (id.pco, id.position));
                let earlier = earlier.chain(at.checked_sub(1).map(|before| (pco, before)));
                causes[node((pco, at))].extend(earlier.map(node));
            }
            topological(&causes, |node| node).len() == causes.len()
        })
    }
}

fn fewest_events(component: &Component, purpose: &Purpose) -> Option<usize> {
    let places = (0..).zip(component.ground.initial());
    let tokens = places.flat_map(|(place, count)| (0..count).map(move |_| (place, None))).collect();
    let mut runs = vec![Run { tokens, transitions: Vec::new(), causes: Vec::new() }];
    (1..=DEPTH).find(|_| {
        runs = runs.iter().flat_map(|run| run.longer(component)).collect();
        runs.iter().any(|run| run.embeds(component, purpose))
    })
}

#[test]
fn a_test_is_a_smallest_embedding_and_none_is_missed() {
    let (mut found, mut impossible) = (0, 0);
    for seed in cases(150) {
        let case = Case::random(seed);
        let component = component(&case.net);
        let fewest = fewest_events(&component, &purpose(&component, &case.purpose).unwrap());
        let derived = derive(&component, &case.purpose);
        let events = derived.tests.first().map(|test| test.events());
        if derived.stopped.is_none() && !derived.maybe_larger {
            assert_eq!(events.filter(|&events| events <= DEPTH), fewest, "{case}");
            *if events.is_some() { &mut found } else { &mut impossible } += 1;
        }
    }
    assert!(found > 60 && impossible > 10, "{found} {impossible}");
}
