//! Nets made from regular graphs, whose symmetries only the library finds, and what happens when
//! the library is wrong.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering;

use super::super::group::{Library, LibraryGraph, OnGenerator, canonaut};
use super::*;
use crate::error::ErrorKind;
use crate::limits::Stop;
use crate::testing::{RegularGraph, check_nets};

/// Compares the group's order with that of a backtracking search, and the figures of the full
/// graph with those of a plain search. A net counts if the library had a part in its group.
fn agree_with_plain_methods(seeds: Range<u64>, most_vertices: usize, floor: usize) {
    let graphs: Vec<_> = seeds.map(|seed| RegularGraph::new(seed, most_vertices)).collect();
    let mut orders = graphs.iter().map(RegularGraph::automorphism_count);
    check_nets(graphs.iter().map(RegularGraph::net), floor, |text| {
        let limits = Limits::default();
        let engine = engine_of(text);
        let symmetry = Symmetry::find(&engine, &limits).unwrap();
        assert_eq!((symmetry.order(), symmetry.is_whole()), (&orders.next().unwrap().into(), true));
        let full = explore(engine.clone(), Record::Size, &limits).unwrap();
        let quotient = explore(symmetry.reduce(engine.clone()), Record::Size, &limits).unwrap();
        let real = quotient.engine.unreduced().unwrap_or(quotient.engine.clone());
        let found = symmetry.unreduced_figures(&real, &quotient.runs()).unwrap();
        let figures = [full.markings, full.tally.arcs, full.tally.dead_markings].map(BigUint::from);
        assert_eq!([found.markings, found.arcs, found.dead_markings], figures);
        !symmetry.action.group().chain.is_empty()
    });
}

#[test]
fn regular_nets_have_the_right_group_and_figures() {
    agree_with_plain_methods(0..60, 11, 40);
}

#[test]
#[ignore = "takes half a minute in a debug build"]
fn a_thousand_regular_nets_have_the_right_group_and_figures() {
    agree_with_plain_methods(1000..2000, 14, 700);
}

#[test]
fn larger_regular_nets_have_the_right_group() {
    let graphs: Vec<_> = (0..150).map(|seed| RegularGraph::new(seed, 24)).collect();
    let mut orders = graphs.iter().map(RegularGraph::automorphism_count);
    check_nets(graphs.iter().map(RegularGraph::net), 90, |text| {
        let symmetry = Symmetry::find(&engine_of(text), &Limits::default()).unwrap();
        assert_eq!(*symmetry.order(), orders.next().unwrap().into());
        !symmetry.action.group().chain.is_empty()
    });
}

/// Checks every figure of the quotient that a faulty library leads to. A net counts if its group
/// has become smaller.
fn only_shrinks_the_group(library: Library<'_>, floor: usize) {
    check_nets((0..30).map(|seed| RegularGraph::new(seed, 9).net()), floor, |text| {
        let engine = engine_of(text);
        let whole = Symmetry::find(&engine, &Limits::default()).unwrap();
        let symmetry = Symmetry::find_with(&engine, library, &Limits::default()).unwrap();
        check_quotient(&engine, &symmetry);
        assert_eq!(whole.order() % symmetry.order(), BigUint::ZERO);
        assert_eq!(symmetry.is_whole(), symmetry.order() == whole.order());
        symmetry.order() < whole.order()
    });
}

#[test]
fn a_library_that_withholds_generators_only_shrinks_the_group() {
    for withheld in 0..2 {
        let library = |graph: &LibraryGraph, on_generator: OnGenerator<'_>| {
            let mut count = 0;
            canonaut(graph, &mut |images| {
                count += 1;
                if count % 2 == withheld { ControlFlow::Continue(()) } else { on_generator(images) }
            })
        };
        only_shrinks_the_group(&library, 10);
    }
}

#[test]
fn a_library_that_gives_wrong_generators_only_shrinks_the_group() {
    let library = |graph: &LibraryGraph, on_generator: OnGenerator<'_>| {
        let mut is_first = true;
        canonaut(graph, &mut |images| {
            if !std::mem::take(&mut is_first) {
                return on_generator(images);
            }
            // In place of the first: near misses, and maps that are no permutations. The vertices
            // that stand for trees are the last ones.
            let last = images.len() - 1;
            for other in (0..last).rev().take(8) {
                let mut wrong = images.to_vec();
                wrong.swap(last, other);
                on_generator(&wrong)?;
            }
            on_generator(&vec![images[last]; images.len()])?;
            on_generator(&vec![u32::MAX; images.len()])?;
            on_generator(&[])
        })
    };
    only_shrinks_the_group(&library, 10);
}

#[test]
fn the_order_that_the_library_claims_is_not_used() {
    let library = |graph: &LibraryGraph, on_generator: OnGenerator<'_>| {
        canonaut(graph, on_generator).map(|_| Order::default())
    };
    check_nets((0..20).map(|seed| RegularGraph::new(seed, 12).net()), 10, |text| {
        let engine = engine_of(text);
        let symmetry = Symmetry::find_with(&engine, &library, &Limits::default()).unwrap();
        assert_eq!(symmetry.order(), Symmetry::find(&engine, &Limits::default()).unwrap().order());
        !symmetry.is_whole()
    });
}

/// Three tokens on each vertex of a torus with these sides, and a transition that reads both ends
/// of each edge. One side makes a ring, and sides of 2 make a cube.
fn torus(sides: &[usize]) -> String {
    let vertices: usize = sides.iter().product();
    let mut text: String = (0..vertices).map(|at| format!("place p{at} = 3;\n")).collect();
    let mut stride = 1;
    for &side in sides {
        for at in (0..vertices).filter(|at| side > 2 || at / stride % side == 0) {
            let coordinate = at / stride % side;
            let next = at - coordinate * stride + (coordinate + 1) % side * stride;
            text += &format!("transition t{at}_{next} {{ read p{at}, p{next}; }}\n");
        }
        stride *= side;
    }
    text
}

#[test]
fn rings_tori_and_cubes_have_their_known_groups() {
    for (sides, order) in [(&[200][..], 2 * 200), (&[12, 12], 8 * 144), (&[2; 6], 64 * 720)] {
        assert_eq!(check(&engine_of(&torus(sides))), (order.to_string(), 1, 1));
    }
}

#[test]
#[ignore = "takes a minute in a debug build"]
fn large_rings_tori_and_cubes_have_their_known_groups() {
    let cube = 1024 * (1..=10).product::<u64>();
    for (sides, order) in [(&[3000][..], 2 * 3000), (&[40, 40], 8 * 1600), (&[2; 10], cube)] {
        assert_eq!(check(&engine_of(&torus(sides))), (order.to_string(), 1, 1));
    }
}

#[test]
fn the_library_stops_at_its_next_generator_when_the_run_is_cancelled() {
    let limits = Limits::default();
    let reported = std::cell::Cell::new(0);
    let library = |graph: &LibraryGraph, on_generator: OnGenerator<'_>| {
        limits.interrupt.store(true, Ordering::Relaxed);
        canonaut(graph, &mut |images| {
            reported.set(reported.get() + 1);
            on_generator(images)
        })
    };
    let error = Symmetry::find_with(&engine_of(&torus(&[2; 5])), &library, &limits).err().unwrap();
    assert_eq!((error.kind(), reported.get()), (ErrorKind::Stopped(Stop::Signal), 1));
}
