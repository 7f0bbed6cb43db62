//! Each method against the [`naive`] checker, on random nets and formulas. Every trace is replayed.

mod naive;

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use self::naive::{Expression, NaiveGraph};
use super::*;
use crate::budget::{Budget, affordable};
use crate::diagnostic::Source;
use crate::engine::{self, Engine, Stepper};
use crate::formats::net_from;
use crate::limits::Limits;
use crate::net::{PropertyKind, PropertyText};
use crate::reduce::{self, Reductions};
use crate::results::{Finding, Method, PropertyAnswer, Reason, Value};
use crate::testing::{RandomNets, check_nets};

const NETS: RandomNets = RandomNets { markings: 6..=80, ..RandomNets::ALL_FEATURES };
const WITHOUT_PRIORITIES: RandomNets = RandomNets { priorities: false, ..NETS };
const WORK: u64 = 3_000_000;

#[derive(Debug)]
enum Question {
    Reachable(Expression),
    /// Of `2 * a - b`, or of `a + b`.
    Bound(usize, usize, bool),
    Count(Expression),
    Ctl(Expression),
    Ltl(Expression),
    Standard(&'static str),
}

use Question::*;

impl Question {
    fn all(engine: &dyn Engine, kinds: &[PropertyKind], random: &mut Pcg64) -> Vec<Self> {
        let mut all = Vec::new();
        for kind in kinds.iter().flat_map(|kind| [kind; 5]) {
            let [a, b] = [(); 2].map(|()| random.random_range(0..engine.net().places.len()));
            all.push(match kind {
                PropertyKind::Reachable => Reachable(Expression::random(engine, &[], 3, random)),
                PropertyKind::Bound => Bound(a, b, random.random()),
                PropertyKind::Count => Count(Expression::random(engine, &[], 2, random)),
                PropertyKind::Ctl => Ctl(Expression::random(engine, &["E", "A"], 3, random)),
                PropertyKind::Ltl => {
                    Ltl(Expression::random(engine, &[""], 2 + u32::from(a % 3 == 0), random))
                }
                _ => Standard(
                    ["deadlock-free", "one-safe", "stable-marking", "quasi-live", "live"]
                        [all.len() % 5],
                ),
            });
        }
        all
    }

    fn text(&self) -> (PropertyKind, String) {
        match self {
            Reachable(it) => (PropertyKind::Reachable, it.to_string()),
            Bound(a, b, true) => (PropertyKind::Bound, format!("2 * p{a} - p{b}")),
            Bound(a, b, false) => (PropertyKind::Bound, format!("p{a} + p{b}")),
            Count(it) => (PropertyKind::Count, it.to_string()),
            Ctl(it) => (PropertyKind::Ctl, it.to_string()),
            Ltl(it) => (PropertyKind::Ltl, it.to_string()),
            Standard(name) => (PropertyKind::Standard, name.to_string()),
        }
    }

    /// Asserts that an answer is right, and that its trace shows it.
    fn check(&self, graph: &NaiveGraph, transitions: usize, found: &Finding) {
        let trace = found.trace.as_deref();
        let nodes = trace.map(|trace| graph.replay(trace));
        let shows = |is_end: &dyn Fn(usize) -> bool| {
            let Some(nodes) = &nodes else { return };
            assert!(is_end(nodes[nodes.len() - 1]), "{self:?}");
            let nearest = graph.nodes().find(|&node| is_end(node)).map(|node| graph.depths[node]);
            assert!(found.method != Method::Search || nearest == Some(nodes.len() - 1), "{self:?}");
        };
        let tokens = |node: usize, place: usize| graph.markings[node][place] as i64;
        let can_occur = |t| {
            graph.ctl(&Expression::Until("E", [Expression::True, Expression::Enabled(t)].into()))
        };
        let expected = match self {
            Reachable(it) => {
                let holds = graph.ctl(it);
                shows(&|node| holds[node]);
                Value::Truth(holds.contains(&true))
            }
            &Bound(a, b, subtracts) => {
                let value = |it| {
                    if subtracts {
                        2 * tokens(it, a) - tokens(it, b)
                    } else {
                        tokens(it, a) + tokens(it, b)
                    }
                };
                let most = graph.nodes().map(value).max().unwrap();
                shows(&|node| value(node) == most);
                Value::Number(most.into())
            }
            Count(it) => {
                Value::Number(graph.ctl(it).into_iter().filter(|&holds| holds).count().into())
            }
            Ctl(it) => {
                let truth = graph.ctl(it)[0];
                let is_endless = trace.is_some_and(|trace| !trace.cycle.is_empty());
                assert!(
                    nodes.is_none_or(|nodes| is_evidence(graph, it, truth, &nodes, is_endless)),
                    "{it}"
                );
                Value::Truth(truth)
            }
            Ltl(it) => {
                let back =
                    trace.filter(|trace| !trace.cycle.is_empty()).map(|trace| trace.prefix.len());
                assert!(nodes.is_none_or(|nodes| !graph.has_run(it, true, &nodes, back)), "{it}");
                Value::Truth(!graph.has_run(it, false, &[0], None))
            }
            Standard(name) => Value::Truth(match *name {
                "deadlock-free" => graph.arcs.iter().all(|arcs| !arcs.is_empty()),
                "one-safe" => graph.markings.iter().flatten().all(|&tokens| tokens < 2),
                "stable-marking" => (0..graph.markings[0].len())
                    .any(|p| graph.nodes().all(|it| tokens(it, p) == tokens(0, p))),
                "quasi-live" => (0..transitions).all(|t| can_occur(t)[0]),
                _ => (0..transitions).all(|t| !can_occur(t).contains(&false)),
            }),
        };
        assert_eq!(found.value, expected, "{} by {:?}", self.text().1, found.method);
    }
}

/// Whether a path is one that the outermost operator of a formula asks for.
fn is_evidence(
    graph: &NaiveGraph,
    formula: &Expression,
    truth: bool,
    nodes: &[usize],
    is_endless: bool,
) -> bool {
    let along = |part| {
        let holds = graph.ctl(part);
        nodes.iter().map(|&node| holds[node]).collect::<Vec<_>>()
    };
    let is_maximal = is_endless || graph.arcs[nodes[nodes.len() - 1]].is_empty();
    match (formula, truth) {
        (Expression::Not(it), _) => is_evidence(graph, it, !truth, nodes, is_endless),
        (Expression::Globally("A", it), false) => along(it).contains(&false),
        (Expression::Until("E", parts), true) => {
            let goal = along(&parts[1]).iter().position(|&holds| holds);
            goal.is_some_and(|at| !along(&parts[0])[..at].contains(&false))
        }
        // Below another temporal operator, a path may show that one instead.
        (Expression::Until("A", parts), false) if !parts[1].to_string().contains(['A', 'E']) => {
            let end = along(&parts[0]).iter().position(|&holds| !holds);
            (end.is_some() || is_maximal)
                && !along(&parts[1])[..=end.unwrap_or(nodes.len() - 1)].contains(&true)
        }
        _ => true,
    }
}

/// One method at work on what the board wants.
type Worker = fn(&Subject, &Board, &[(GoalId, Need)], &Limits, &mut Reports);

fn answers(
    engine: &Arc<dyn Engine>,
    texts: Vec<(PropertyKind, String)>,
    workers: &[Worker],
) -> Vec<PropertyAnswer> {
    let text = |(kind, text)| PropertyText {
        name: String::new(),
        kind,
        text: Source::whole("text", text).all(),
    };
    let (net, texts): (_, Vec<_>) = (engine.net(), texts.into_iter().map(text).collect());
    let properties = crate::property::compile(net, &net.environment, &texts).unwrap();
    let mut claims =
        Claims::new(properties.into_iter().map(|it| it.claim).collect(), engine).unwrap();
    let (subject, mut board) = (Subject::new(Arc::clone(engine)), Board::default());
    board.seeks_help = workers.len() > 1;
    for worker in workers.iter().cycle().take(2 * workers.len()) {
        claims.answers(&mut board).unwrap();
        let (mut wanted, mut reports) = (board.wanted(), Reports::new());
        wanted.retain(|goal| goal.1 > Need::ShorterTrace);
        worker(&subject, &board, &wanted, &Limits::default(), &mut reports);
        reports.into_iter().for_each(|(id, news)| board.record(id, news));
    }
    claims.answers(&mut board).unwrap()
}

/// Checks the answers to five questions of each kind on each net. The `floors` are the percent of
/// them that `method` must have decided, and the percent that must have a trace.
fn agrees(
    nets: RandomNets,
    kinds: &[PropertyKind],
    workers: &[Worker],
    method: Method,
    floors: [usize; 2],
) {
    let (mut random, mut counts, count) = (Pcg64::seed_from_u64(1), [0; 2], 60);
    check_nets(nets.take(count as u64), count, |text| {
        let net = net_from(text);
        let ground = engine::choose(net.clone(), &Limits::default()).unwrap();
        let is_lazy = method != Method::Diagrams && random.random_ratio(1, 6);
        let engine = if is_lazy {
            engine::lazy_engine(net.clone(), &Limits::default()).unwrap()
        } else {
            ground.clone()
        };
        let (graph, questions) =
            (NaiveGraph::new(&ground, usize::MAX), Question::all(&*engine, kinds, &mut random));
        for (question, answer) in questions.iter().zip(answers(
            &engine,
            questions.iter().map(Question::text).collect(),
            workers,
        )) {
            let Some(found) = answer.finding else { continue };
            question.check(&graph, net.transitions.len(), &found);
            counts[0] += usize::from(found.method == method);
            counts[1] += usize::from(found.trace.is_some_and(|trace| trace.length() > 0));
        }
        true
    });
    let percents = counts.map(|it| 100 * it / (5 * count * kinds.len()));
    assert!(percents[0] >= floors[0] && percents[1] >= floors[1], "only {percents:?} percent");
}

fn search_under(
    reductions: Reductions,
    subject: &Subject,
    board: &Board,
    wanted: &[(GoalId, Need)],
    reports: &mut Reports,
) {
    let limits = Limits::default();
    let reduced = reduce::stack(subject.engine.clone(), &reductions, &limits).unwrap();
    let kept: Vec<_> =
        wanted.iter().copied().filter(|goal| is_kept_by(&reduced, &board[goal.0].goal)).collect();
    assert_eq!(search(board, &kept, &reduced, &limits, reports, &mut Vec::new()).unwrap(), None);
}

const SEARCH: Worker = |subject, board, wanted, _, reports| {
    search_under(Reductions::default(), subject, board, wanted, reports);
};

const WALKS: Worker = |subject, board, wanted, limits, reports| {
    within_work(walk(subject, board, wanted, 0, &mut Budget::new(WORK / 10, limits), reports))
        .unwrap();
};

const STATE_EQUATION: Worker = |subject, board, wanted, limits, reports| {
    for equation in StateEquation::all_of(subject) {
        for &(id, _) in wanted {
            let news =
                affordable(equation.examine(&board[id].goal, &mut Budget::new(WORK, limits)));
            reports.extend(news.unwrap().flatten().map(|news| (id, news)));
        }
    }
};

const ON_THE_FLY: Worker = |subject, board, wanted, limits, reports| {
    for &(id, _) in wanted {
        // So little that the short attempts give up, and leave half-done work to the later ones.
        let news =
            check_on_the_fly(subject, &board[id].goal, 0, &mut Budget::new(WORK / 4, limits));
        reports.extend(news.unwrap().map(|news| (id, news)));
    }
};

const COVERABILITY: Worker = |subject, board, wanted, limits, reports| {
    let goals: Vec<_> = wanted.iter().map(|goal| goal.0).collect();
    pump(&subject.engine, board, &goals, WORK, limits, reports).unwrap();
    within_work(cover(subject, board, &goals, 0, &mut Budget::new(WORK, limits), reports)).unwrap();
};

const LOCAL: &[PropertyKind] = &[PropertyKind::Reachable, PropertyKind::Bound];
const TEMPORAL: &[PropertyKind] = &[PropertyKind::Ctl, PropertyKind::Ltl];
const EVERY_KIND: &[PropertyKind] = PropertyKind::ALL.split_at(1).1;

#[test]
fn the_search_decides_everything_with_shortest_traces() {
    agrees(NETS, EVERY_KIND, &[SEARCH], Method::Search, [85, 20]);
}

#[test]
fn the_quotient_decides_what_is_symmetric() {
    let by_orbits: Worker = |subject, board, wanted, _, reports| {
        search_under(
            Reductions { symmetry: true, ..Reductions::default() },
            subject,
            board,
            wanted,
            reports,
        );
    };
    agrees(NETS, EVERY_KIND, &[by_orbits], Method::Symmetry, [40, 10]);
}

#[test]
fn walks_find_witnesses() {
    agrees(NETS, &LOCAL[..1], &[WALKS], Method::Walk, [55, 20]);
}

#[test]
fn the_state_equation_refutes_and_bounds() {
    agrees(NETS, LOCAL, &[STATE_EQUATION, WALKS], Method::StateEquation, [40, 20]);
    agrees(
        RandomNets::ORDINARY,
        &EVERY_KIND[5..],
        &[STATE_EQUATION, WALKS],
        Method::StateEquation,
        [10, 5],
    );
}

#[test]
fn stubborn_sets_keep_a_condition() {
    let stubbornly: Worker = |subject, board, wanted, limits, reports| {
        let search = |id: GoalId| {
            search_stubbornly(subject, &board[id].goal, &mut Budget::unlimited(limits))
        };
        reports.extend(wanted.iter().map(|&(id, _)| (id, search(id).unwrap())));
    };
    for nets in [WITHOUT_PRIORITIES, RandomNets::ORDINARY] {
        agrees(
            nets,
            &[LOCAL[0], LOCAL[0], PropertyKind::Standard],
            &[stubbornly],
            Method::StubbornSets,
            [55, 15],
        );
    }
}

#[test]
fn ctl_and_ltl_on_the_fly() {
    agrees(NETS, TEMPORAL, &[ON_THE_FLY], Method::OnTheFly, [45, 10]);
}

#[test]
fn simplified_formulas_mean_the_same() {
    agrees(NETS, TEMPORAL, &[STATE_EQUATION, WALKS, ON_THE_FLY], Method::Simplification, [15, 15]);
}

#[test]
fn diagrams_decide_everything() {
    let by_diagrams: Worker = |subject, board, wanted, limits, reports| {
        let mut race = SymbolicChecker::race(subject, limits).unwrap().unwrap();
        let reachable =
            std::iter::repeat_with(|| race.run_round().unwrap()).flatten().next().unwrap();
        let mut checker = SymbolicChecker::new(subject, reachable).unwrap();
        for &(id, need) in wanted {
            let mut news = Vec::new();
            // The first attempt is broken off, which must do no harm.
            for work in [300, u64::MAX] {
                within_work(checker.examine(&board[id].goal, need, work, &mut news)).unwrap();
            }
            reports.extend(news.into_iter().map(|news| (id, news)));
        }
    };
    agrees(WITHOUT_PRIORITIES, EVERY_KIND, &[by_diagrams], Method::Diagrams, [85, 10]);
}

#[test]
fn coverability_gives_the_bounds_of_finite_nets() {
    agrees(WITHOUT_PRIORITIES, &LOCAL[1..], &[COVERABILITY], Method::Coverability, [30, 0]);
}

#[test]
fn the_unbounded_places_are_named() {
    let nets = RandomNets { unbounded: true, markings: 6..=30, priorities: false, ..NETS };
    check_nets(nets.take(60), 40, |text| {
        let engine = engine::choose(net_from(text), &Limits::default()).unwrap();
        let answer = answers(&engine, vec![Standard("bounded").text()], &[COVERABILITY]).remove(0);
        // The net without its heap has at most 30 markings, so any other place is at its most by then.
        let [near, far] = [30, 90].map(|depth| NaiveGraph::new(&engine, depth));
        let most =
            |graph: &NaiveGraph, place: usize| graph.markings.iter().map(|it| it[place]).max();
        let places: Vec<_> = engine
            .net()
            .place_ids()
            .filter(|it| most(&far, it.index()) > most(&near, it.index()))
            .collect();
        let Some(Finding { value, trace, .. }) = answer.finding else { return false };
        assert_eq!(value, Value::Truth(places.is_empty()));
        if let Some(trace) = trace {
            let steps = [&trace.prefix[..], &trace.cycle, &trace.cycle, &trace.cycle].concat();
            Stepper::new(engine.clone()).follow(&steps, &mut engine.initial()).unwrap();
        }
        let is_unbounded = !places.is_empty();
        assert_eq!(
            answer.reasons,
            Vec::from_iter(is_unbounded.then_some(Reason::Unbounded { places, is_whole: true }))
        );
        is_unbounded
    });
}
