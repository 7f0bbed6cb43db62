//! Picks the markings of a set by the values of linear forms.

use hashbrown::HashMap;

use super::forest::{EDGE, Edge, LOOKUP, NodeId};
use super::levels::tokens_in;
use super::space::Space;
use crate::budget::Halt;
use crate::structure::LinearForm;

/// Some linear forms, split by level.
struct Slopes {
    /// For each level: a form's number, one of its places, and the slope there.
    terms: Vec<Vec<(usize, u32, i128)>>,
    /// No form has a place in the levels below this one.
    lowest: usize,
}

struct Threshold {
    slopes: Slopes,
    /// The least and the greatest value of the form in each node.
    ranges: HashMap<NodeId, (i128, i128)>,
    /// By node and threshold.
    selected: HashMap<(NodeId, i128), NodeId>,
}

struct Filter<'t> {
    slopes: Slopes,
    test: &'t mut dyn FnMut(&[i128]) -> bool,
    /// By node and the forms' values above it.
    selected: HashMap<(NodeId, Vec<i128>), NodeId>,
    tested: HashMap<Vec<i128>, bool>,
}

impl Space<'_> {
    fn slopes(&self, forms: &[LinearForm]) -> Slopes {
        let mut terms = vec![Vec::new(); self.levels.all.len()];
        for (number, form) in forms.iter().enumerate() {
            for &(place, slope) in &form.slopes {
                terms[self.levels.level_of[place as usize] as usize].push((number, place, slope));
            }
        }
        let lowest = terms.iter().take_while(|terms| terms.is_empty()).count();
        Slopes { terms, lowest }
    }

    /// Adds to each form's value what a local state gives it.
    fn add_local(&self, slopes: &Slopes, level: usize, local: u32, values: &mut [i128]) {
        let state = self.levels.all[level].state(local);
        for &(number, place, slope) in &slopes.terms[level] {
            values[number] += slope * i128::from(tokens_in(state, place));
        }
    }

    /// The node with each child replaced by what `select` makes of its edge.
    fn map_children(
        &mut self,
        node: NodeId,
        mut select: impl FnMut(&mut Self, Edge) -> Result<NodeId, Halt>,
    ) -> Result<NodeId, Halt> {
        let start = self.forest.scratch.len();
        for at in 0..self.forest.edges(node).len() {
            self.forest.budget.spend(2 * LOOKUP)?;
            let edge = self.forest.edge(node, at);
            let child = select(self, edge)?;
            self.forest.scratch.extend((child != NodeId::EMPTY).then_some(Edge { child, ..edge }));
        }
        self.forest.finish(start)
    }

    /// The markings of a set in which a form is not negative.
    pub fn not_negative(&mut self, set: NodeId, form: LinearForm) -> Result<NodeId, Halt> {
        let (least, slopes) = (-form.constant, self.slopes(&[form]));
        let mut threshold = Threshold { slopes, ranges: HashMap::new(), selected: HashMap::new() };
        self.at_least(set, self.levels.all.len(), least, &mut threshold)
    }

    fn range(
        &mut self,
        node: NodeId,
        height: usize,
        threshold: &mut Threshold,
    ) -> Result<(i128, i128), Halt> {
        if height <= threshold.slopes.lowest {
            return Ok((0, 0));
        } else if let Some(&known) = threshold.ranges.get(&node) {
            return Ok(known);
        }
        let mut range = (i128::MAX, i128::MIN);
        for at in 0..self.forest.edges(node).len() {
            self.forest.budget.spend(LOOKUP + EDGE)?;
            let (Edge { local, child }, mut here) = (self.forest.edge(node, at), [0]);
            self.add_local(&threshold.slopes, height - 1, local, &mut here);
            let (least, most) = self.range(child, height - 1, threshold)?;
            range = (range.0.min(least + here[0]), range.1.max(most + here[0]));
        }
        threshold.ranges.insert(node, range);
        Ok(range)
    }

    fn at_least(
        &mut self,
        node: NodeId,
        height: usize,
        least: i128,
        threshold: &mut Threshold,
    ) -> Result<NodeId, Halt> {
        let range = self.range(node, height, threshold)?;
        if least <= range.0 || range.1 < least {
            return Ok(if least <= range.0 { node } else { NodeId::EMPTY });
        } else if let Some(&known) = threshold.selected.get(&(node, least)) {
            return Ok(known);
        }
        let selected = self.map_children(node, |this, edge| {
            let mut here = [0];
            this.add_local(&threshold.slopes, height - 1, edge.local, &mut here);
            this.at_least(edge.child, height - 1, least - here[0], threshold)
        })?;
        threshold.selected.insert((node, least), selected);
        Ok(selected)
    }

    /// The markings of a set whose values of the forms pass a test. Each list of values that occurs
    /// is tested once.
    pub fn filter(
        &mut self,
        set: NodeId,
        forms: &[LinearForm],
        test: &mut dyn FnMut(&[i128]) -> bool,
    ) -> Result<NodeId, Halt> {
        let (selected, tested) = Default::default();
        let mut filter = Filter { slopes: self.slopes(forms), test, selected, tested };
        let constants = forms.iter().map(|form| form.constant).collect();
        self.passing(set, self.levels.all.len(), constants, &mut filter)
    }

    fn passing(
        &mut self,
        node: NodeId,
        height: usize,
        values: Vec<i128>,
        filter: &mut Filter<'_>,
    ) -> Result<NodeId, Halt> {
        self.forest.budget.spend(4 * LOOKUP + 4 * EDGE * values.len() as u64)?;
        if node == NodeId::EMPTY {
            return Ok(node);
        } else if height <= filter.slopes.lowest {
            let passes = *filter.tested.entry(values).or_insert_with_key(|it| (filter.test)(it));
            return Ok(if passes { node } else { NodeId::EMPTY });
        }
        let key = (node, values);
        if let Some(&known) = filter.selected.get(&key) {
            return Ok(known);
        }
        let selected = self.map_children(node, |this, edge| {
            let mut values = key.1.clone();
            this.add_local(&filter.slopes, height - 1, edge.local, &mut values);
            this.passing(edge.child, height - 1, values, filter)
        })?;
        filter.selected.insert(key, selected);
        Ok(selected)
    }
}
