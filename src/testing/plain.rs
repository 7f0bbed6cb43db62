//! A place/transition net while it is being drawn, with a token game that measures it.

use std::collections::HashSet;
use std::fmt;

/// The priority of a transition that states none. Smaller numbers win.
const NORMAL_PRIORITY: u32 = 1000;

#[derive(Clone, Default)]
pub(super) struct PlainNet {
    pub places: Vec<Place>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone)]
pub(super) struct Place {
    pub tokens: u32,
    pub capacity: Option<u32>,
}

/// Arcs are `(place, weight)`.
#[derive(Clone, Default)]
pub(super) struct Transition {
    pub inputs: Vec<(usize, u32)>,
    pub outputs: Vec<(usize, u32)>,
    pub inhibitors: Vec<(usize, u32)>,
    pub resets: Vec<usize>,
    pub priority: Option<u32>,
}

impl Transition {
    /// Also moves a token from one place to another. With `from == to` it only reads.
    pub fn moving(mut self, from: usize, to: usize) -> Self {
        self.inputs.push((from, 1));
        self.outputs.push((to, 1));
        self
    }
}

impl PlainNet {
    /// Adds a place, and returns its number.
    pub fn place(&mut self, tokens: u32) -> usize {
        self.places.push(Place { tokens, capacity: None });
        self.places.len() - 1
    }

    /// The number of reachable markings, unless it is above `most`.
    pub fn markings(&self, most: usize) -> Option<usize> {
        let initial: Vec<u32> = self.places.iter().map(|place| place.tokens).collect();
        let mut seen = HashSet::from([initial.clone()]);
        let mut stack = vec![initial];
        while let Some(marking) = stack.pop() {
            let fire = |transition: &Transition| {
                let priority = transition.priority.unwrap_or(NORMAL_PRIORITY);
                Some((priority, self.fire(transition, &marking)?))
            };
            let steps: Vec<_> = self.transitions.iter().filter_map(fire).collect();
            let urgent = steps.iter().map(|&(priority, _)| priority).min();
            for (priority, next) in steps {
                if Some(priority) == urgent && seen.insert(next.clone()) {
                    stack.push(next);
                }
            }
            if seen.len() > most {
                return None;
            }
        }
        Some(seen.len())
    }

    fn fire(&self, transition: &Transition, marking: &[u32]) -> Option<Vec<u32>> {
        let holds = |&(place, weight): &(usize, u32)| marking[place] >= weight;
        if !transition.inputs.iter().all(holds) || transition.inhibitors.iter().any(holds) {
            return None;
        }
        let mut next = marking.to_vec();
        for &(place, weight) in &transition.inputs {
            next[place] = next[place].checked_sub(weight)?;
        }
        transition.resets.iter().for_each(|&place| next[place] = 0);
        for &(place, weight) in &transition.outputs {
            next[place] += weight;
            if self.places[place].capacity.is_some_and(|capacity| next[place] > capacity) {
                return None;
            }
        }
        Some(next)
    }
}

/// Writes `.cpnl`, with the places `p0`, `p1`, … and the transitions `t0`, `t1`, ….
impl fmt::Display for PlainNet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, Place { tokens, capacity }) in self.places.iter().enumerate() {
            let capacity = capacity.map_or(String::new(), |most| format!(" capacity {most}"));
            writeln!(f, "place p{number} = {tokens}{capacity};")?;
        }
        for (number, transition) in self.transitions.iter().enumerate() {
            let Transition { inputs, outputs, inhibitors, resets, priority } = transition;
            let priority = priority.map_or(String::new(), |rank| format!(" priority {rank}"));
            write!(f, "transition t{number}{priority} {{")?;
            for (word, arcs) in [("in", inputs), ("out", outputs), ("inhibitor", inhibitors)] {
                for (place, weight) in arcs {
                    write!(f, " {word} p{place}: {weight};")?;
                }
            }
            resets.iter().try_for_each(|place| write!(f, " reset p{place};"))?;
            writeln!(f, " }}")?;
        }
        Ok(())
    }
}
