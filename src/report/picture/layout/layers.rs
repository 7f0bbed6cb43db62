//! The graph cut into layers, so that each segment of an edge joins one layer to the next.

use super::{Link, Outline};

/// The least distance between the ends of two edges on one side of a node.
pub(super) const PORT_GAP: f64 = 12.0;
/// The distance from an edge to its label, which is on its right.
pub(super) const LABEL_GAP: f64 = 5.0;
/// How far a loop stands out on the right of its node.
pub(super) const LOOP_WIDTH: f64 = 26.0;

/// The part of a node's width at which edges may end.
fn port_share(node: &Outline) -> f64 {
    if node.round { 0.6 } else { 0.8 }
}

/// A node, or the place where an edge crosses a layer.
#[derive(Default)]
pub(super) struct Item {
    pub layer: usize,
    /// The room that it takes on each side of its column.
    pub left: f64,
    pub right: f64,
    pub height: f64,
    /// How far from its column an edge may end on it.
    pub reach: f64,
    /// The items in the layers above and below to which it has edges, once for each edge.
    pub above: Vec<usize>,
    pub below: Vec<usize>,
}

/// The items of a link, from the top down. A loop has only its node.
pub(super) struct Chain {
    pub items: Vec<usize>,
    /// The item that holds the link's label.
    pub labelled: Option<usize>,
}

pub(super) struct Layers {
    /// The nodes come first.
    pub items: Vec<Item>,
    /// How many of the items are nodes.
    pub nodes: usize,
    pub chains: Vec<Chain>,
    /// The items of each layer, from left to right.
    pub rows: Vec<Vec<usize>>,
}

impl Layers {
    pub fn new(nodes: &[Outline], links: &[Link], ranks: &[usize]) -> Self {
        // A label goes in a layer of its own, next to the source of its edge.
        let label_rank = |&Link { from, to, label }: &Link| {
            label.filter(|_| from != to).map(|_| ranks[from] - usize::from(ranks[to] < ranks[from]))
        };
        let mut has_labels = vec![false; ranks.iter().max().map_or(0, |last| last + 1)];
        links.iter().filter_map(label_rank).for_each(|rank| has_labels[rank] = true);
        let mut layer_of = vec![0];
        for (rank, &labels) in has_labels.iter().enumerate() {
            layer_of.push(layer_of[rank] + 1 + usize::from(labels));
        }
        let item = |&rank: &usize| Item { layer: layer_of[rank], ..Item::default() };
        let mut layers = Self {
            items: ranks.iter().map(item).collect(),
            nodes: nodes.len(),
            chains: Vec::new(),
            rows: vec![Vec::new(); layer_of[has_labels.len()]],
        };
        for link in links {
            layers.add_chain(link, label_rank(link).map(|rank| layer_of[rank] + 1));
        }
        layers.measure(nodes, links);
        layers
    }

    /// Adds the chain of a link, with a new item in each layer between its ends.
    fn add_chain(&mut self, link: &Link, label_layer: Option<usize>) {
        let mut ends = [link.from, link.to];
        ends.sort_by_key(|&end| self.items[end].layer);
        let [top, bottom] = ends;
        let mut chain = Chain { items: vec![top], labelled: None };
        for layer in self.items[top].layer + 1..self.items[bottom].layer {
            let mut item = Item { layer, ..Item::default() };
            if let Some((width, height)) = link.label.filter(|_| label_layer == Some(layer)) {
                (item.right, item.height) = (LABEL_GAP + width, height);
                chain.labelled = Some(self.items.len());
            }
            chain.items.push(self.items.len());
            self.items.push(item);
        }
        chain.items.extend((top != bottom).then_some(bottom));
        for pair in chain.items.windows(2) {
            self.items[pair[0]].below.push(pair[1]);
            self.items[pair[1]].above.push(pair[0]);
        }
        self.chains.push(chain);
    }

    /// Gives each node room for the ends of its edges, and for its loops, one under the other.
    fn measure(&mut self, nodes: &[Outline], links: &[Link]) {
        for link in links.iter().filter(|link| link.from == link.to) {
            let item = &mut self.items[link.from];
            let (width, height) = loop_size(link);
            (item.right, item.height) = (item.right.max(width), item.height + height);
        }
        for (item, node) in self.items.iter_mut().zip(nodes) {
            let gaps = item.above.len().max(item.below.len()).saturating_sub(1);
            item.left = node.size.0.max(gaps as f64 * PORT_GAP / port_share(node)) / 2.0;
            item.right += item.left;
            item.reach = item.left * port_share(node);
            item.height = item.height.max(node.size.1);
        }
    }

    pub fn is_node(&self, item: usize) -> bool {
        item < self.nodes
    }

    /// The position of each item in its row.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.items.len()];
        for row in &self.rows {
            row.iter().enumerate().for_each(|(at, &item)| positions[item] = at);
        }
        positions
    }
}

/// The room for a loop and its label.
pub(super) fn loop_size(link: &Link) -> super::Size {
    let (width, height) = link.label.unwrap_or_default();
    (LOOP_WIDTH + LABEL_GAP + width, height.max(LOOP_WIDTH))
}
