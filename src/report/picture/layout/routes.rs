//! Gives the layers their heights, and traces each edge through them.

use super::layers::{Chain, LABEL_GAP, LOOP_WIDTH, Layers, PORT_GAP, loop_size};
use super::{Layout, Link, Outline, Point, Route, Stroke};

/// An edge runs straight for this long at a node, so that its head sits on it.
const STUB: f64 = 10.0;

/// The least and the most room between two layers. Edges that go far across get more.
const MIN_GAP: f64 = 16.0;
const MAX_GAP: f64 = 240.0;
/// The room that an edge adds between two layers, for each unit that it goes across.
const SLOPE: f64 = 0.16;

/// The end of a chain at a node.
#[derive(Clone, Copy)]
struct ChainEnd {
    chain: usize,
    /// The index of the node among the chain's items: the first or the last.
    index: usize,
    /// The item of the chain that is next to the node.
    neighbour: usize,
}

/// Where an edge crosses a layer: vertically at `x`, from the height `entry` to the height `exit`.
struct Passage {
    x: f64,
    entry: f64,
    exit: f64,
}

struct Tracer<'a> {
    nodes: &'a [Outline],
    layers: &'a Layers,
    x: &'a [f64],
    /// The top and the bottom of each layer.
    bands: Vec<(f64, f64)>,
}

pub(super) fn trace(nodes: &[Outline], links: &[Link], layers: &Layers, x: &[f64]) -> Layout {
    let mut tracer = Tracer { nodes, layers, x, bands: Vec::new() };
    let columns = tracer.columns();
    tracer.stack(&columns);
    let mut loop_heights = vec![0.0; nodes.len()];
    for link in links.iter().filter(|link| link.from == link.to) {
        loop_heights[link.from] += loop_size(link).1;
    }
    let mut loop_tops: Vec<_> = loop_heights.iter().map(|height| -height / 2.0).collect();
    let routes = links.iter().zip(&layers.chains).zip(columns).map(|((link, chain), columns)| {
        match link.from == link.to {
            true => tracer.self_loop(link, &mut loop_tops[link.from]),
            false => tracer.route(link, chain, &columns),
        }
    });
    let node =
        |node| (tracer.centre(node), (2.0 * layers.items[node].left, layers.items[node].height));
    Layout { routes: routes.collect(), nodes: (0..nodes.len()).map(node).collect() }
}

impl Tracer<'_> {
    fn centre(&self, item: usize) -> Point {
        let (top, bottom) = self.bands[self.layers.items[item].layer];
        (self.x[item], top.midpoint(bottom))
    }

    /// Where on an item an edge may end.
    fn ports(&self, item: usize) -> (f64, f64) {
        let reach = self.layers.items[item].reach;
        (self.x[item] - reach, self.x[item] + reach)
    }

    /// Where each chain crosses each of its layers. No two edges share a port.
    fn columns(&self) -> Vec<Vec<f64>> {
        let chains = &self.layers.chains;
        let through = |chain: &Chain| chain.items.iter().map(|&item| self.x[item]).collect();
        let mut columns: Vec<Vec<_>> = chains.iter().map(through).collect();
        // For each node, the chains that end at its bottom and those that end at its top.
        let mut sides = vec![[Vec::new(), Vec::new()]; self.nodes.len()];
        for (chain, Chain { items, .. }) in chains.iter().enumerate() {
            if let last @ 1.. = items.len() - 1 {
                sides[items[0]][0].push(ChainEnd { chain, index: 0, neighbour: items[1] });
                sides[items[last]][1].push(ChainEnd {
                    chain,
                    index: last,
                    neighbour: items[last - 1],
                });
            }
        }
        for (node, sides) in sides.into_iter().enumerate() {
            for mut ends in sides {
                ends.sort_by(|a, b| self.x[a.neighbour].total_cmp(&self.x[b.neighbour]));
                let ports = self.spread(node, ends.iter().map(|end| end.neighbour));
                ends.iter().zip(ports).for_each(|(end, x)| columns[end.chain][end.index] = x);
            }
        }
        columns
    }

    /// Where on a node the edges to these items end, from left to right and [`PORT_GAP`] apart.
    /// Each is placed so that its edge is vertical, if there is room.
    fn spread(&self, node: usize, others: impl Iterator<Item = usize>) -> Vec<f64> {
        let (least, most) = self.ports(node);
        let wanted = others.map(|other| {
            let (low, high) = self.ports(other);
            self.x[node].midpoint(self.x[other]).clamp(low, high).clamp(least, most)
        });
        // With `at * PORT_GAP` taken from port number `at`, the ports need only be in rising order.
        let mut rising: Vec<_> =
            wanted.zip(0..).map(|(x, at)| x - f64::from(at) * PORT_GAP).collect();
        let (mut falling, count) = (rising.clone(), rising.len());
        for at in 1..count {
            rising[at] = rising[at].max(rising[at - 1]);
            falling[count - 1 - at] = falling[count - 1 - at].min(falling[count - at]);
        }
        let most = most - count.saturating_sub(1) as f64 * PORT_GAP;
        let port = |at: usize| rising[at].midpoint(falling[at]).min(most).max(least);
        (0..count).map(|at| port(at) + at as f64 * PORT_GAP).collect()
    }

    fn stack(&mut self, columns: &[Vec<f64>]) {
        let Layers { items, chains, rows, .. } = self.layers;
        let mut gaps = vec![MIN_GAP; rows.len()];
        for (chain, columns) in chains.iter().zip(columns) {
            for (&item, pair) in chain.items.iter().zip(columns.windows(2)) {
                let gap = &mut gaps[items[item].layer];
                *gap = gap.max(MIN_GAP + (pair[0] - pair[1]).abs() * SLOPE).min(MAX_GAP);
            }
        }
        let mut top = 0.0;
        for (row, gap) in rows.iter().zip(gaps) {
            let stubs = |item| if self.layers.is_node(item) { 2.0 * STUB } else { 0.0 };
            let height = row.iter().map(|&at| items[at].height + stubs(at)).fold(0.0, f64::max);
            self.bands.push((top, top + height));
            top += height + gap;
        }
    }

    /// The point of a node's outline at `x`: below for a `side` of 1, and above for -1.
    fn border(&self, node: usize, x: f64, side: f64) -> Point {
        let item = &self.layers.items[node];
        let centre = self.centre(node);
        let across = if self.nodes[node].round { (x - centre.0) / item.left } else { 0.0 };
        (x, centre.1 + side * item.height / 2.0 * (1.0 - across * across).sqrt())
    }

    fn route(&self, link: &Link, chain: &Chain, columns: &[f64]) -> Route {
        let side = if chain.items[0] == link.from { 1.0 } else { -1.0 };
        let passage = |(&item, &x): (&usize, &f64)| {
            let (top, bottom) = self.bands[self.layers.items[item].layer];
            let (entry, exit) = if side > 0.0 { (top, bottom) } else { (bottom, top) };
            Passage { x, entry, exit }
        };
        let mut passages: Vec<_> = chain.items.iter().zip(columns).map(passage).collect();
        if side < 0.0 {
            passages.reverse();
        }
        let mut strokes = Vec::new();
        for pair in passages.windows(2).filter(|pair| pair[0].x != pair[1].x) {
            let (from, to) = ((pair[0].x, pair[0].exit), (pair[1].x, pair[1].entry));
            let bend = (to.1 - from.1) / 2.0;
            let curve = Stroke::Curve([(from.0, from.1 + bend), (to.0, to.1 - bend), to]);
            strokes.extend([Stroke::Line(from), curve]);
        }
        strokes.push(Stroke::Line(self.border(link.to, passages[passages.len() - 1].x, -side)));
        let label = chain.labelled.zip(link.label).map(|(item, (width, _))| {
            let (x, y) = self.centre(item);
            (x + LABEL_GAP + width / 2.0, y)
        });
        Route { start: self.border(link.from, passages[0].x, side), strokes, label }
    }

    /// `top` is where the node's next loop starts, from its centre. Only rectangles have loops.
    fn self_loop(&self, link: &Link, top: &mut f64) -> Route {
        let (centre, height) = (self.centre(link.from), loop_size(link).1);
        let (x, y) = (centre.0 + self.layers.items[link.from].left, centre.1 + *top + height / 2.0);
        *top += height;
        let (far, half) = (x + LOOP_WIDTH * 1.2, LOOP_WIDTH / 4.0);
        let curve = [(far, y - 3.0 * half), (far, y + 3.0 * half), (x, y + half)];
        let label = link.label.map(|(width, _)| (x + LOOP_WIDTH + LABEL_GAP + width / 2.0, y));
        Route { start: (x, y - half), strokes: vec![Stroke::Curve(curve)], label }
    }
}
