//! Layouts of random and of dense graphs, against plain geometry.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::layers::Layers;
use super::{Layout, Link, Outline, Point, Route, Size, Stroke, ranks};

fn plain(count: usize) -> Vec<Outline> {
    (0..count).map(|at| Outline { size: (40.0, 30.0), round: false, start: at == 0 }).collect()
}

/// Points all along a route.
fn points(route: &Route) -> Vec<Point> {
    let mut points = vec![route.start];
    for &stroke in &route.strokes {
        let a = points[points.len() - 1];
        let [b, c, d] = match stroke {
            Stroke::Line(end) => [a, end, end],
            Stroke::Curve(curve) => curve,
        };
        points.extend((1..=24).map(|step| {
            let (t, s) = (f64::from(step) / 24.0, f64::from(24 - step) / 24.0);
            let mix = |a, b, c, d| s * s * s * a + 3.0 * s * t * (s * b + t * c) + t * t * t * d;
            (mix(a.0, b.0, c.0, d.0), mix(a.1, b.1, c.1, d.1))
        }));
    }
    points
}

/// Below 1 inside a shape, and 1 on its outline.
fn distance(point: Point, (centre, size): (Point, Size), round: bool) -> f64 {
    let (x, y) = (2.0 * (point.0 - centre.0) / size.0, 2.0 * (point.1 - centre.1) / size.1);
    if round { x.hypot(y) } else { x.abs().max(y.abs()) }
}

#[test]
fn edges_join_their_nodes_and_keep_clear_of_nodes_labels_and_each_others_ends() {
    for seed in 0..60 {
        let mut random = Pcg64::seed_from_u64(seed);
        let mut nodes = plain(random.random_range(1..12));
        let size = |random: &mut Pcg64| {
            (random.random_range(20.0..150.0), random.random_range(16.0..70.0))
        };
        for node in &mut nodes {
            (node.size, node.round) = (size(&mut random), random.random());
        }
        let mut links = Vec::new();
        for _ in 0..random.random_range(0..25) {
            let [from, to] = [(); 2].map(|()| random.random_range(0..nodes.len()));
            nodes[from].round &= from != to;
            links.push(Link {
                from,
                to,
                label: Some(size(&mut random)).filter(|_| random.random()),
            });
        }
        let layout = Layout::new(&nodes, &links);
        let mut shapes: Vec<_> =
            layout.nodes.iter().zip(&nodes).map(|(&at, n)| (at, n.round)).collect();
        for (route, link) in layout.routes.iter().zip(&links) {
            shapes.extend(link.label.map(|size| ((route.label.unwrap(), size), false)));
        }
        for (at, &((centre, size), _)) in shapes.iter().enumerate() {
            for &((other, more), _) in &shapes[..at] {
                let both = (other, (size.0 + more.0, size.1 + more.1));
                assert!(distance(centre, both, false) > 0.999, "seed {seed}");
            }
        }
        let mut ends = Vec::<Point>::new();
        for (route, link) in layout.routes.iter().zip(&links) {
            let points = points(route);
            for (end, node) in [(points[0], link.from), (points[points.len() - 1], link.to)] {
                assert!((distance(end, shapes[node].0, shapes[node].1) - 1.0).abs() < 1e-6);
                assert!(ends.iter().all(|other| (end.0 - other.0).hypot(end.1 - other.1) > 2.0));
                ends.push(end);
            }
            let clear =
                |point| shapes.iter().all(|&(at, round)| distance(point, at, round) > 0.999);
            assert!(points.into_iter().all(clear), "seed {seed}");
        }
    }
}

#[test]
fn the_layers_of_any_net_are_linear_in_its_size() {
    let mut random = Pcg64::seed_from_u64(0);
    // One long run through all nodes, and as many arcs between any place and any transition.
    let mut pairs: Vec<_> = (1..500).map(|to| (to - 1, to)).collect();
    for from in 0..500 {
        pairs.push((from, 2 * random.random_range(0..250) + 1 - from % 2));
    }
    let links: Vec<_> =
        pairs.into_iter().map(|(from, to)| Link { from, to, label: None }).collect();
    let nodes = plain(500);
    let layers = Layers::new(&nodes, &links, &ranks::assign(&nodes, &links));
    assert!(layers.items.len() <= nodes.len() + 4 * links.len());
}

#[test]
fn a_cycle_runs_down_from_its_start_and_nothing_has_a_layout() {
    let links: Vec<_> = (0..9).map(|from| Link { from, to: (from + 1) % 9, label: None }).collect();
    assert_eq!(ranks::assign(&plain(9), &links), Vec::from_iter(0..9));
    assert!(Layout::new(&[], &[]).nodes.is_empty());
}
