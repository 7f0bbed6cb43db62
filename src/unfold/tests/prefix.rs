//! A prefix represents exactly the reachable markings, and every binding enabled in them.

use std::collections::BTreeSet;

use super::*;
use crate::unfold::Unfolding;

type Arcs = BTreeSet<(Vec<Tokens>, Option<usize>)>;

/// Each reachable marking, alone and with each transition enabled in it. `None` if they are many.
fn naive(component: &Component) -> Option<Arcs> {
    let ground = &component.ground;
    let (mut arcs, mut pending) = (Arcs::new(), vec![ground.initial()]);
    while let Some(tokens) = pending.pop() {
        if arcs.len() > 600 {
            return None;
        }
        if arcs.insert((tokens.clone(), None)) {
            for transition in
                (0..ground.transition_count()).filter(|&t| ground.arcs(t).enabled(&tokens))
            {
                arcs.insert((tokens.clone(), Some(transition)));
                pending.push(fire(ground.arcs(transition), &tokens));
            }
        }
    }
    Some(arcs)
}

/// The same from the configurations without cut-offs.
fn represented(Unfolding { part, prefix, .. }: &Unfolding<'_>) -> Arcs {
    let initial = (0..).zip(&prefix.conditions).filter(|(_, each)| each.producer.is_none());
    let mut pending = vec![initial.map(|(id, _)| id).collect::<BTreeSet<u32>>()];
    let (mut arcs, mut seen) = (Arcs::new(), BTreeSet::new());
    while let Some(cut) = pending.pop() {
        if !seen.insert(cut.clone()) {
            continue;
        }
        let mut tokens = vec![0; part.slots()];
        for token in cut.iter().map(|&condition| prefix.condition(condition).token) {
            tokens[token.slot as usize] += token.value;
        }
        tokens.truncate(part.places.len());
        for event in prefix.events.iter().filter(|each| each.preset.iter().all(|c| cut.contains(c)))
        {
            arcs.insert((tokens.clone(), Some(event.rule)));
            let rest = cut.iter().copied().filter(|condition| !event.preset.contains(condition));
            pending.extend((!event.cutoff).then(|| rest.chain(event.postset.clone()).collect()));
        }
        arcs.insert((tokens, None));
    }
    arcs
}

fn random_net(seed: u64) -> String {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let (places, odd) = (rng.random_range(2..=8), if rng.random() { 0.1 } else { 0.0 });
    let mut net = String::new();
    for p in 0..places {
        _ = writeln!(net, "place P{p} = {};", [0, 0, 0, 1, 1, 1, 1, 2][rng.random_range(0..8)]);
    }
    for t in 0..rng.random_range(1..=8) {
        _ = write!(net, "transition t{t} {{");
        let takes = rng.random_range(1..=2);
        let gives = if rng.random_bool(0.8) { takes } else { rng.random_range(0..=3) };
        let odd = ["inhibitor", "reset"].map(|arc| (arc, usize::from(rng.random_bool(odd))));
        for (arc, count) in [("in", takes), ("out", gives)].into_iter().chain(odd) {
            (0..count).for_each(|_| _ = write!(net, " {arc} P{};", rng.random_range(0..places)));
        }
        net.push_str(" }\n");
    }
    net
}

#[test]
fn a_prefix_is_complete_and_no_larger_than_the_state_space() {
    let mut bounded = 0;
    for seed in cases(400) {
        let net = random_net(seed);
        let component = component(&net);
        let Some(arcs) = naive(&component) else { continue };
        let unfolding = component.unfold(None, &Limits::default()).unwrap();
        assert_eq!(represented(&unfolding), arcs, "{net}");
        let markings = arcs.iter().filter(|arc| arc.1.is_none()).count();
        assert!(unfolding.events() - unfolding.cutoffs().count() < markings, "{net}");
        bounded += 1;
    }
    assert!(bounded > 200);
}

#[test]
fn a_buffer_has_a_quadratic_prefix() {
    for n in [1, 2, 3, 10, 25] {
        let mut net = format!(
            "transition fill {{ in E1; out F1; }} transition drain {{ in F{n}; out E{n}; }}\n"
        );
        for (i, j) in (1..=n).zip(2..) {
            _ = writeln!(net, "place E{i} = 1; place F{i};");
            if j <= n {
                _ = writeln!(net, "transition move{i} {{ in F{i}; in E{j}; out E{i}; out F{j}; }}");
            }
        }
        let component = component(&net);
        let prefix = component.unfold(None, &Limits::default()).unwrap();
        let size = (prefix.events(), prefix.conditions(), prefix.cutoffs().count());
        assert_eq!(size, (n * (n + 1) / 2 + 1, n * (n + 1) + 1, 1));
        let net = prefix.to_net();
        assert_eq!((net.transitions.len(), net.places.len()), (size.0, size.1));
    }
}

#[test]
fn an_unbounded_net_is_named_or_cut_short() {
    let component = component(
        "place A = 1; place B, Heap; transition t { in A; out B; } transition u { in B; out A; out Heap: 3; }",
    );
    let error = component.unfold(None, &Limits::default()).err().unwrap();
    assert!(error.to_string().contains("unbounded in Heap"), "{error}");
    let start = component.unfold(Some(50), &Limits::default()).unwrap();
    assert_eq!((start.events(), start.stopped), (50, Some(crate::Stop::MaxEvents)));
}
