//! Each engine against listing, on random nets.

use super::*;
use crate::count::{Count, Criterion, PathOptions, log10};
use crate::formats::net_from;
use crate::results::{Check, Detail};
use crate::testing::{RandomNets, check_nets};

fn strategy(text: &str, engine: EngineKind) -> Strategy {
    Strategy::new(net_from(text), engine, &Reductions::default(), &Limits::default()).unwrap()
}

#[test]
fn diagrams_give_the_report_that_listing_gives() {
    let question = ReportQuestion {
        detail: Detail::Full,
        checks: &[Check::Deadlock, Check::DeadTransition],
        extended: None,
    };
    check_nets(RandomNets::ALL_FEATURES.take(150), 80, |text| {
        let Ok(symbolic) = strategy(text, EngineKind::Symbolic).answer(&question) else {
            return false;
        };
        let listed = strategy(text, EngineKind::Explicit).answer(&question).unwrap();
        assert_eq!(symbolic.size.engine, EngineKind::Symbolic);
        assert_eq!(
            (symbolic.size.markings, symbolic.size.arcs),
            (listed.size.markings, listed.size.arcs)
        );
        assert_eq!(symbolic.bounds, listed.bounds);
        assert_eq!(symbolic.dead_markings, listed.dead_markings);
        assert_eq!(symbolic.first_dead_markings.len(), listed.first_dead_markings.len());
        assert_eq!(symbolic.home_markings, listed.home_markings);
        assert_eq!(symbolic.dead_transitions, listed.dead_transitions);
        assert_eq!(symbolic.live_transitions, listed.live_transitions);
        assert_eq!(symbolic.verdicts.can_deadlock, listed.verdicts.can_deadlock);
        true
    });
}

#[test]
fn diagrams_count_what_listing_counts_or_bound_it() {
    let mut exact_paths = 0;
    let nets = RandomNets { markings: 5..=30, ..RandomNets::ALL_FEATURES };
    check_nets(nets.take(120), 60, |text| {
        for max_length in [None, Some(3)] {
            let options = PathOptions { max_length, ..PathOptions::default() };
            let question = CountQuestion { criteria: Criterion::ALL, options: &options };
            let Ok(symbolic) = strategy(text, EngineKind::Symbolic).answer(&question) else {
                return false;
            };
            let quick = PathOptions { effort: 0, ..options.clone() };
            let question = CountQuestion { options: &quick, ..question };
            let listed = strategy(text, EngineKind::Explicit).answer(&question).unwrap();
            for (symbolic, listed) in symbolic.answers.iter().zip(&listed.answers) {
                let criterion = listed.criterion;
                match (&symbolic.count, &listed.count) {
                    (Count::Bounded { lower_log10, upper_log10 }, Count::Exact(count)) => {
                        assert!(
                            (*lower_log10..=*upper_log10).contains(&log10(count)),
                            "{criterion}"
                        );
                    }
                    (Count::Exact(_) | Count::Bounded { .. }, Count::Bounded { .. }) => {}
                    (count, _) => {
                        assert_eq!(count, &listed.count, "{criterion} within {max_length:?}");
                        exact_paths +=
                            usize::from(criterion.is_about_paths() && count.exact().is_some());
                    }
                }
            }
        }
        true
    });
    assert!(exact_paths >= 50, "{exact_paths}");
}
