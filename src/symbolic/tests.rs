//! Every figure of the diagrams against a graph that is listed naively.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use num_bigint::BigUint;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::behaviour::Behaviour;
use super::order::{Order, Proposals};
use super::saturation::Saturation;
use super::space::Space;
use super::{Race, Reachable};
use crate::count::{PathFacts, WalkCounts};
use crate::limits::Limits;
use crate::net::Tokens;
use crate::structure::{Keep, PlaceArcs, PtNet, Reduction};
use crate::testing::RandomNets;

struct Listed {
    markings: Vec<Vec<Tokens>>,
    depths: Vec<u64>,
    /// For each marking, each enabled transition and where it leads.
    arcs: Vec<Vec<(u32, usize)>>,
}

impl Listed {
    /// `None` if there are more than 400 markings.
    fn new(net: &PtNet) -> Option<Self> {
        let mut graph =
            Self { markings: vec![net.initial.clone()], depths: vec![0], arcs: Vec::new() };
        let mut numbers = HashMap::from([(net.initial.clone(), 0)]);
        while let Some(marking) = graph.markings.get(graph.arcs.len()).cloned() {
            let (depth, mut arcs) = (graph.depths[graph.arcs.len()] + 1, Vec::new());
            for transition in 0..net.transitions.len() as u32 {
                if let Some(next) = net.replay(&marking, &[transition]) {
                    let number = *numbers.entry(next.clone()).or_insert_with(|| {
                        graph.markings.push(next);
                        graph.depths.push(depth);
                        graph.markings.len() - 1
                    });
                    arcs.push((transition, number));
                }
            }
            graph.arcs.push(arcs);
            if graph.markings.len() > 400 {
                return None;
            }
        }
        Some(graph)
    }

    fn arcs_of(&self, transition: usize, depth: u64) -> BigUint {
        let near = self.arcs.iter().zip(&self.depths).filter(|(_, each)| **each < depth);
        near.flat_map(|each| each.0).filter(|arc| arc.0 as usize == transition).count().into()
    }

    /// The markings that one step or more lead to.
    fn onwards(&self, start: usize) -> Vec<bool> {
        let (mut seen, mut open) = (vec![false; self.arcs.len()], vec![start]);
        while let Some(at) = open.pop() {
            let next = self.arcs[at].iter().map(|arc| arc.1);
            open.extend(next.filter(|&next| !std::mem::replace(&mut seen[next], true)));
        }
        seen
    }

    /// The paths and the laps of at most `length` steps. If they `end_at_start`, laps go no further.
    fn walks(&self, length: usize, end_at_start: bool) -> (BigUint, BigUint) {
        let (mut paths, mut laps) = (BigUint::ZERO, BigUint::ZERO);
        let mut ends = BTreeMap::from([(0, BigUint::from(1_u8))]);
        for _ in 0..=length {
            paths += ends.values().sum::<BigUint>();
            for (at, count) in std::mem::take(&mut ends) {
                for next in self.arcs[at].iter().map(|arc| arc.1).collect::<BTreeSet<_>>() {
                    *if next == 0 && end_at_start {
                        &mut laps
                    } else {
                        ends.entry(next).or_default()
                    } += &count;
                }
            }
        }
        (paths, laps)
    }
}

/// Grows a net from one place by the rules that the reductions undo, and then spoils some of them.
fn refined(seed: u64) -> PtNet {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let mut initial = vec![random.random_range(1..5)];
    let mut sides: Vec<[Vec<u32>; 2]> =
        vec![[vec![0], if random.random() { vec![0] } else { vec![] }]];
    for _ in 0..random.random_range(3..9) {
        let new = initial.len() as u32;
        let place = random.random_range(0..new);
        let [first, second] = [(); 2].map(|()| random.random_range(0..sides.len()));
        initial.resize(new as usize + 1, 0);
        match random.random_range(0..7) {
            // A transition is split in two, or a place gets a side branch or a loop.
            0 | 1 => {
                let outputs = std::mem::replace(&mut sides[first][1], vec![new]);
                sides.push([vec![new], outputs]);
            }
            2 => sides.push([vec![place], vec![new]]),
            3 => sides.extend([[vec![place], vec![new]], [vec![new], vec![place]]]),
            // A place gets a twin, or two transitions a place between them.
            4 => {
                initial[new as usize] = initial[place as usize] + random.random_range(0..2);
                sides
                    .iter_mut()
                    .flatten()
                    .filter(|side| side.contains(&place))
                    .for_each(|side| side.push(new));
            }
            _ => {
                initial[new as usize] = random.random_range(0..3) / 2;
                sides[first.min(second)][1].push(new);
                sides[first.max(second)][0].push(new);
            }
        }
    }
    if random.random_bool(0.3) {
        let read = vec![random.random_range(0..initial.len() as u32)];
        sides.push([read.clone(), read]);
    }
    let arcs_of = |[inputs, outputs]: &[Vec<u32>; 2]| {
        let arcs = |place| PlaceArcs {
            takes: inputs.contains(&place).into(),
            gives: outputs.contains(&place).into(),
            ..PlaceArcs::none(place)
        };
        (0..initial.len() as u32).map(arcs).filter(|arcs| arcs.takes + arcs.gives > 0).collect()
    };
    PtNet { transitions: sides.iter().map(arcs_of).collect(), initial }
}

/// Calls `check` on nets of both kinds, and asserts that it returns true for `floor` of them.
fn on_nets(count: u64, floor: usize, mut check: impl FnMut(&Arc<PtNet>, &Listed, &Limits) -> bool) {
    let limits = Limits::default();
    let kinds = RandomNets { priorities: false, ..RandomNets::ALL_FEATURES };
    let of_text = |seed| {
        PtNet::of(
            &crate::net::expand(&crate::formats::net_from(&kinds.net(seed)), &limits).unwrap(),
        )
    };
    let nets = (0..count).map(of_text).chain((0..6 * count).map(refined)).map(Arc::new);
    let mut counted = 0;
    for net in nets {
        if let Some(graph) = Listed::new(&net).filter(|graph| graph.markings.len() >= 8) {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                check(&net, &graph, &limits)
            }));
            counted += usize::from(outcome.unwrap_or_else(|_| panic!("the net was {net:?}")));
        }
    }
    assert!(counted >= floor, "only {counted} nets counted, and the floor is {floor}");
}

fn solve<'a>(net: &Arc<PtNet>, depth: Option<u64>, limits: &'a Limits) -> Reachable<'a> {
    let mut race = Race::new(Arc::clone(net), depth, limits).unwrap();
    std::iter::repeat_with(|| race.run_round().unwrap()).flatten().next().unwrap()
}

#[test]
fn markings_arcs_and_bounds_are_those_of_the_graph() {
    on_nets(60, 120, |net, graph, limits| {
        let mut diagram = solve(net, None, limits);
        assert_eq!(diagram.markings().unwrap(), graph.markings.len().into());
        let arcs: Vec<_> = (0..net.transitions.len()).map(|t| graph.arcs_of(t, u64::MAX)).collect();
        assert_eq!(diagram.arcs().unwrap(), arcs);
        for places in (0..net.places()).flat_map(|end| [end..end + 1, end / 2..end + 1]) {
            let sums =
                graph.markings.iter().map(|m| u128::from(m[places.clone()].iter().sum::<Tokens>()));
            let found = diagram.extremes(places.start as u32..places.end as u32).unwrap();
            assert_eq!((Some(found.least), Some(found.most)), (sums.clone().min(), sums.max()));
        }
        !diagram.reduction.equations.is_one_to_one()
    });
}

#[test]
fn every_order_gives_the_same_set_with_and_without_collection() {
    on_nets(12, 30, |net, graph, _| {
        let mut proposals = Proposals::new(net);
        let orders: Vec<_> = (0..14).flat_map(|_| proposals.next_pair(net)).collect();
        for (at, order) in orders.into_iter().enumerate() {
            let limits = Limits::default();
            let mut space = Space::new(net, &Order { is_general: at % 2 == 0, ..order }, &limits);
            let mut saturation = Saturation::of_marking(&net.initial, &mut space).unwrap();
            saturation.collect_at = (at % 3 == 0).then_some(200);
            let set = std::iter::repeat_with(|| saturation.resume(500, &mut space).unwrap())
                .flatten()
                .next();
            let listed = graph.markings.iter().try_fold(Default::default(), |listed, marking| {
                let one = space.singleton(marking)?;
                space.forest.union(listed, one)
            });
            assert_eq!(set, listed.ok());
        }
        true
    });
}

#[test]
fn every_marking_has_a_way() {
    on_nets(30, 100, |net, graph, limits| {
        let mut diagram = solve(net, None, limits);
        for marking in graph.markings.iter().rev().step_by(1 + graph.markings.len() / 30) {
            assert_eq!(
                net.replay(&net.initial, &diagram.way_to(marking).unwrap()).as_ref(),
                Some(marking)
            );
        }
        true
    });
}

#[test]
fn draws_are_uniform_under_a_guard() {
    on_nets(12, 25, |net, graph, limits| {
        let transition = graph.arcs[graph.arcs.len() / 2].first().map(|arc| arc.0);
        let meets = |marking: &&Vec<Tokens>| transition.is_none_or(|t| net.is_enabled(t, marking));
        let mut seen: HashMap<_, _> =
            graph.markings.iter().filter(meets).map(|m| (m.clone(), 0.0)).collect();
        let kinds = seen.len() as f64;
        if !(4.0..40.0).contains(&kinds) {
            return false;
        }
        let (mut diagram, mut random) = (solve(net, None, limits), Pcg64Mcg::seed_from_u64(1));
        for _ in 0..30 * seen.len() {
            *seen.get_mut(&diagram.draw(transition, &mut random).unwrap()).unwrap() += 1.0;
        }
        let chi_square: f64 = seen.values().map(|&count: &f64| (count - 30.0).powi(2) / 30.0).sum();
        assert!(chi_square < kinds + 5.0 * (2.0 * kinds).sqrt(), "{chi_square} for {kinds}");
        true
    });
}

#[test]
fn dead_and_home_markings_and_liveness_are_those_of_the_graph() {
    on_nets(80, 25, |net, graph, limits| {
        let all = 0..graph.markings.len();
        let onwards: Vec<_> = all.clone().map(|start| graph.onwards(start)).collect();
        let reaches = |from: usize, to: usize| from == to || onwards[from][to];
        let classes: Vec<_> = (0..net.transitions.len() as u32).map(|t| vec![t]).collect();
        let mut found = Behaviour::default();
        solve(net, None, limits).find_behaviour(2, Some(&classes), &mut found).unwrap();
        let dead = found.dead.unwrap();
        let count = graph.arcs.iter().filter(|arcs| arcs.is_empty()).count();
        assert_eq!((dead.count, dead.first.len()), (count.into(), count.min(2)));
        for (marking, way) in dead.first {
            assert!((0..net.transitions.len() as u32).all(|t| !net.is_enabled(t, &marking)));
            assert_eq!(net.replay(&net.initial, &way), Some(marking));
        }
        let home = all.clone().filter(|&to| all.clone().all(|from| reaches(from, to))).count();
        assert_eq!(found.home_markings, Some(home.into()));
        let is_live = |class: &Vec<u32>| {
            let enabling: Vec<_> = all
                .clone()
                .filter(|&at| graph.arcs[at].iter().any(|arc| arc.0 == class[0]))
                .collect();
            all.clone().all(|from| enabling.iter().any(|&to| reaches(from, to)))
        };
        assert_eq!(found.is_live, Some(classes.iter().map(is_live).collect()));
        count == 0 && home < all.len()
    });
}

#[test]
fn cycles_and_walks_are_those_of_the_graph() {
    on_nets(30, 30, |net, graph, limits| {
        let occurs: Vec<_> =
            (0..net.transitions.len()).map(|t| graph.arcs_of(t, u64::MAX).bits() > 0).collect();
        let has_cycle = (0..graph.markings.len()).any(|at| graph.onwards(at)[at]);
        let (mut facts, mut diagram) = (PathFacts::default(), solve(net, None, limits));
        diagram.find_paths(&occurs, None, 20_000_000, &mut facts).unwrap();
        assert_eq!(facts.has_cycle, Some(has_cycle));
        assert!(facts.longest.is_none_or(
            |steps| graph.walks(steps.min(400.0) as usize, false) == graph.walks(400, false)
        ));
        if diagram.reduction.equations.is_one_to_one() {
            let occurring: Vec<_> =
                (0..occurs.len() as u32).filter(|&t| occurs[t as usize]).collect();
            assert_eq!(diagram.has_cycle_of(&occurring), Ok(has_cycle));
        }
        let Some(WalkCounts::Laps { loop_free, laps }) = facts.counts else { return false };
        assert_eq!((loop_free, laps), graph.walks(400, true));
        true
    });
}

#[test]
fn a_depth_bounds_markings_arcs_and_paths() {
    on_nets(30, 100, |net, graph, limits| {
        let depth = graph.markings.len() as u64 % 6;
        let mut diagram = solve(net, Some(depth), limits);
        let near = graph.depths.iter().filter(|&&each| each <= depth).count();
        assert_eq!(diagram.markings().unwrap(), near.into());
        let arcs = diagram.arcs().unwrap();
        assert_eq!(
            arcs,
            (0..net.transitions.len()).map(|t| graph.arcs_of(t, depth)).collect::<Vec<_>>()
        );
        let (occurs, mut facts) =
            (Vec::from_iter(arcs.iter().map(|n| n.bits() > 0)), PathFacts::default());
        diagram.find_paths(&occurs, Some(depth), u64::MAX, &mut facts).unwrap();
        let Some(WalkCounts::Short(paths)) = facts.counts else { return false };
        assert_eq!(paths, graph.walks(depth as usize, false).0);
        true
    });
}

/// Four tasks in the shape of an N, which no series of chains and twins takes apart.
#[test]
fn a_million_tokens_are_counted_through_the_equations() {
    let limits = Limits::default();
    let net = |tokens: u64| {
        let text = format!(
            "place s = {tokens}; place a, b, c, d, e, f;
             transition start {{ in s; out a; out b; }}
             transition left {{ in a; out c; out d; }}
             transition join {{ in b; in d; out e; }}
             transition end {{ in c; in e; out f; }}"
        );
        Arc::new(PtNet::of(&crate::net::expand(&crate::formats::net_from(&text), &limits).unwrap()))
    };
    assert!(Reduction::new(&net(9), Keep::Markings, &limits).unwrap().net.transitions.is_empty());
    let mut large = solve(&net(1_000_000), None, &limits);
    // The four transitions occur in a chain, so a marking is four falling numbers of firings.
    assert_eq!(
        large.markings().unwrap(),
        num_integer::binomial(1_000_004_u32.into(), BigUint::from(4_u8))
    );
    let (small, graph) = (net(7), Listed::new(&net(7)).unwrap());
    assert_eq!(
        solve(&small, None, &limits).arcs().unwrap(),
        [0, 1, 2, 3].map(|t| graph.arcs_of(t, u64::MAX))
    );
}
