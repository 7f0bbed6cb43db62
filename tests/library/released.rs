//! A program that uses every item of the first release. It must keep compiling and passing as it is.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use num_bigint::BigUint;
use occurra::{
    Count, Counts, Coverage, Criterion, CriterionCoverage, Derivation, DeriveOptions, DerivedTest,
    DerivedTester, Error, ErrorKind, Exploration, GenerateOptions, Generated, LoadOptions, Misfit,
    Model, Options, PathOptions, Reductions, Stop, Stubborn, TimeMode,
};

/// Compiles only if each of the types has all of the traits.
macro_rules! have {
    ([$($bound:tt)+]: $($type:ty),+) => {{
        fn has<T: $($bound)+>() {}
        $(has::<$type>();)+
    }};
}

#[test]
fn the_types_keep_their_traits() {
    have!([Clone + Debug + Send + Sync + Unpin + 'static]: Model);
    have!([Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static]:
        Count, Counts, Coverage, Criterion, CriterionCoverage, Derivation, DeriveOptions, DerivedTest,
        DerivedTester, Error, ErrorKind, Exploration, GenerateOptions, Generated, LoadOptions, Misfit,
        Options, PathOptions, Reductions, Stop, Stubborn, TimeMode);
    have!([Default]: DeriveOptions, GenerateOptions, LoadOptions, Options, PathOptions, Reductions);
    have!([PartialEq]: Count, Counts, Coverage, CriterionCoverage, Exploration);
    have!([Eq]: DerivedTest, DerivedTester, GenerateOptions, Generated, Misfit, PathOptions, Reductions);
    have!([Copy + Eq]: Criterion, ErrorKind, Stop, Stubborn, TimeMode);
    have!([Display]: Count, Criterion, Misfit, Stop, TimeMode);
    have!([Ord + Hash + FromStr<Err = Error>]: Criterion);
    have!([std::error::Error + From<Stop>]: Error);
    #[cfg(feature = "cli")]
    {
        have!([clap::ValueEnum]: TimeMode);
        let _: fn() -> std::process::ExitCode = occurra::command_line;
    }
}

#[test]
fn the_enumerations_keep_their_names() {
    use Criterion::*;
    let criteria =
        [Markings, Transitions, Bindings, Arcs, LoopFreePaths, SimplePaths, KMarkingPaths, Paths];
    let all: &'static [Criterion] = Criterion::ALL;
    assert!(all.starts_with(&criteria) && criteria.is_sorted());
    assert!(criteria.iter().all(|each| each.name().parse().ok() == Some(*each)));
    assert!(Paths.is_about_paths() && !Arcs.is_about_paths());

    use Stop::*;
    let stops = [MaxMarkings, Memory, Timeout, Signal, Disk, MaxEvents].map(Stop::name);
    assert_eq!(stops, ["max-markings", "memory", "timeout", "signal", "disk", "max-events"]);
    let modes = [TimeMode::Exact, TimeMode::Relative, TimeMode::Ignore].map(TimeMode::name);
    assert_eq!(modes, ["exact", "relative", "ignore"]);

    let one = BigUint::from(1_u8);
    let bounded = Count::Bounded { lower_log10: 0.0, upper_log10: 1.0 };
    let counts = [Count::Exact(one.clone()), Count::Infinite, bounded, Count::AtLeast(one.clone())];
    assert_eq!(counts.each_ref().map(Count::kind), ["exact", "infinite", "bounded", "at-least"]);
    assert_eq!(counts[0].exact(), Some(&one));

    let kinds = [ErrorKind::Input, ErrorKind::Check, ErrorKind::TooLarge, ErrorKind::Stopped(Disk)];
    assert_eq!(Model::load("missing.pnml").unwrap_err().kind(), kinds[0]);
    assert_eq!(Error::from(Disk).kind(), kinds[3]);
}

#[test]
fn a_model_is_explored_and_counted() -> Result<(), Error> {
    let mut changes = LoadOptions::default();
    changes.values.push(("n".to_owned(), "2".to_owned()));
    changes.markings.push(("Passive".to_owned(), "e".to_owned()));
    changes.time = Some(TimeMode::Exact);
    changes.horizon = Some(1.5_f64);
    let model = Model::load_with(PathBuf::from("datasets/database.cpnl"), &changes)?;

    let mut options = Options::default();
    options.threads = NonZeroUsize::new(2);
    options.max_markings = Some(1000_u64);
    options.memory = Some(u64::MAX);
    options.timeout = Some(Duration::from_secs(600));
    let report: Exploration = model.explore(&options)?;
    let figures: [Option<u64>; 3] = [report.sccs, report.dead_markings, report.home_markings];
    assert_eq!((report.stopped_by, figures), (None, [Some(1), Some(0), Some(7)]));
    assert_eq!([&report.markings, &report.arcs].map(Count::to_string), ["7", "8"]);
    let lists: [Option<Vec<String>>; 2] = [report.dead_transitions, report.live_transitions];
    assert_eq!(lists.map(|list| list.map(|list| list.len())), [Some(0), Some(4)]);

    options.reductions = Reductions::default();
    options.reductions.symmetry = true;
    options.reductions.equivalence = None::<PathBuf>;
    options.reductions.stubborn = [Stubborn::Occurrences, Stubborn::Deadlocks].get(2).copied();
    let mut paths = PathOptions::default();
    (paths.k, paths.max_length, paths.effort) = (2_u32, None::<u64>, 1_u64);
    (paths.bounds_only, paths.estimate) = (false, None::<u64>);
    let counts: Counts = model.count(&[Criterion::Arcs], &paths, &options)?;
    let arcs = |count: u8| vec![(Criterion::Arcs, Count::Exact(count.into()))];
    assert_eq!(counts.get(Criterion::Arcs), Some(&Count::Exact(4_u8.into())));
    assert_eq!((counts.criteria, counts.unreduced), (arcs(4), Some(arcs(8))));
    assert_eq!((counts.stopped_by, counts.infeasible), (None, Some(Vec::<String>::new())));
    Ok(())
}

#[test]
fn two_files_of_one_net_give_equal_results() -> Result<(), Error> {
    let options = Options::default();
    let [one, other] = ["datasets/database.cpnl", "./datasets/database.cpnl"].map(Model::load);
    assert_eq!(one?.explore(&options)?, other?.explore(&options)?);
    Ok(())
}

#[test]
fn a_suite_is_generated_and_measured() -> Result<(), Box<dyn std::error::Error>> {
    let model = Model::load("datasets/database.cpnl")?;
    let mut how = GenerateOptions::default();
    (how.paths, how.sample, how.seed, how.max_steps) = (PathOptions::default(), None, 1, 1000);
    let mut suite = Vec::new();
    let size: Generated = model.generate(Criterion::Arcs, &how, &Options::default(), &mut suite)?;
    assert_eq!((size.tests, size.steps), (9_u64, 57_u64));

    suite.extend(br#"{"name": "wrong", "steps": [{"transition": "RA"}]}"#);
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, suite)?;
    let coverage = model.cover(file.path(), &[Criterion::Arcs], &how.paths, &Options::default())?;
    let Coverage { stopped_by, criteria, misfits, .. } = coverage;
    let CriterionCoverage { criterion, required, covered, percent, .. } = criteria[0].clone();
    assert_eq!((stopped_by, criterion, covered, percent), (None, Criterion::Arcs, 42_u64, 100_f64));
    assert_eq!(required.to_string(), "42");
    let Misfit { test, line, step, message, marking, enabled, .. } = misfits[0].clone();
    assert_eq!(
        (&*test, line, step, &*message),
        ("wrong", 10_u64, 1_usize, "RA is not enabled: Waiting lacks s")
    );
    assert!(marking.starts_with("Inactive") && enabled.len() == 3);
    Ok(())
}

#[test]
fn tests_are_derived() -> Result<(), Error> {
    let mut wanted = DeriveOptions::default();
    wanted.purpose = Some(PathBuf::from("datasets/relay-connect.cpnl"));
    wanted.max_events = Some(10_000_usize);
    let derived: Derivation =
        Model::load("datasets/relay.cpnl")?.derive(&wanted, &Options::default())?;
    let DerivedTest { name, covers, testers, .. } = derived.tests[0].clone();
    assert!(derived.stopped_by.is_none() && name == "relay-connect" && !covers.is_empty());
    let DerivedTester { name, pco, actions, .. } = testers[1].clone();
    assert!(!name.is_empty() && pco == "peer" && actions == ["receive CR", "send CC"]);
    let [json, module]: [String; 2] = [derived.to_json(), derived.to_ttcn3("relay")];
    assert!(json.starts_with(r#"{"format":1,"model":"datasets/relay.cpnl""#));
    assert!(json.contains(r#""executable":["#) && module.contains("module Tests_relay {"));
    Ok(())
}
