//! Limits, cancelling, progress, and the messages of a call.

use std::hint::black_box;
use std::io::sink;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use occurra::*;

use crate::{database, model};

/// Its search never ends, and no pump proves that.
const ENDLESS: &str =
    "colset N = int; var n : N; place A : N = 0; transition t { in A: n; out A: n + 1; }";

#[test]
fn a_search_is_watched_and_then_cancelled() {
    let cancel = Cancel::default();
    let mut options = Options::default();
    options.cancel = Some(cancel.clone());
    options.monitor = Some(Monitor::new(move |event| {
        if matches!(event, Event::Progress(progress) if progress.markings > 10) {
            cancel.cancel();
        }
        Ok(())
    }));
    let stop = match model(ENDLESS).explore(&options) {
        Ok(report) => report.stopped_by.map(ErrorKind::Stopped),
        Err(error) => Some(error.kind()),
    };
    assert_eq!(stop, Some(ErrorKind::Stopped(Stop::Signal)));
    assert!(options.monitor.unwrap().progress().markings > 10);
}

#[test]
fn a_listener_s_error_ends_its_call_and_no_other() {
    let cancel = Cancel::default();
    let mut options = Options::default();
    options.cancel = Some(cancel.clone());
    options.monitor = Some(Monitor::new(|event| match event {
        Event::Progress(_) => Err(Diagnostic::error("enough").into()),
        _ => Ok(()),
    }));
    assert_eq!(model(ENDLESS).explore(&options).unwrap_err().to_string(), "enough");
    let compared = model(ENDLESS).compare(Criterion::ALL, &PathOptions::default(), &options);
    assert_eq!(compared.unwrap_err().to_string(), "enough");
    assert!(!cancel.is_cancelled());
}

#[test]
fn the_earlier_of_the_timeout_and_the_deadline_holds() {
    let mut options = Options::default();
    options.timeout = Some(Duration::from_secs(3600));
    options.deadline = Some(Instant::now());
    assert_eq!(database().explore(&options).unwrap_err().kind(), ErrorKind::Stopped(Stop::Timeout));
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_of_the_host_does_not_count() {
    let held = black_box(vec![1_u8; 400 << 20]);
    let mut options = Options::default();
    options.memory = Some(300 << 20);
    assert_eq!(database().explore(&options).unwrap().stopped_by, None);
    options.whole_process = true;
    assert_eq!(database().explore(&options).unwrap_err().kind(), ErrorKind::Stopped(Stop::Memory));
    drop(held);
}

#[test]
fn a_monitor_hears_the_warnings_and_the_plan() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let mut options = Options::default();
    options.monitor = Some(Monitor::new({
        let heard = Arc::clone(&heard);
        move |event| {
            heard.lock().unwrap().extend(match event {
                Event::Warnings(warnings) => Some(warnings[0].message.clone()),
                Event::Planned(suite) => Some(format!("{} steps", suite.steps)),
                _ => None,
            });
            Ok(())
        }
    }));
    let mut how = GenerateOptions::default();
    how.extend = Some(Document::text("old", ""));
    database().generate(Criterion::Arcs, &how, &options, sink()).unwrap();
    assert_eq!(*heard.lock().unwrap(), ["the suite is empty: it holds no tests", "57 steps"]);
}

#[test]
fn a_message_names_an_option_as_its_reader_knows_it() {
    let mut options = Options::default();
    options.reductions.stubborn = Some(Stubborn::Deadlocks);
    let mut paths = PathOptions::default();
    paths.max_length = Some(3);
    let error = database().count(Criterion::ALL, &paths, &options).unwrap_err();
    let message = &error.diagnostics()[0];
    assert_eq!(message.message, "stubborn sets do not apply under max_length");
    let shouted = message.spelled(|setting| setting.name.to_uppercase());
    assert_eq!(shouted.message, "stubborn sets do not apply under MAX_LENGTH");
}

#[test]
fn what_a_caller_keeps_can_go_to_another_thread() {
    fn is_shared<T: Send + Sync + 'static>() {}
    fn is_sent<T: Send + 'static>() {}
    is_shared::<(OccurrenceGraph, OpenComponent, Comparison, Prefix, MutationScores, RunReport)>();
    is_sent::<TokenGame>();
}

#[test]
fn options_that_mean_nothing_are_refused() {
    let mut paths = PathOptions::default();
    paths.k = 0;
    let options = Options::default();
    assert_eq!(
        database().count(Criterion::ALL, &paths, &options).unwrap_err().kind(),
        ErrorKind::Input
    );
    let no_adapter = database().run(crate::SUITE, &[""; 0], &RunOptions::default(), &options);
    assert_eq!(no_adapter.unwrap_err().kind(), ErrorKind::Input);

    let relay = Model::load("datasets/relay.cpnl").unwrap();
    let derived = relay.derive(&DeriveOptions::default(), &options).unwrap();
    let other = database().component(&Interface::default(), &options).unwrap();
    assert_eq!(other.test_system(&derived, 0, &options).unwrap_err().kind(), ErrorKind::Input);
}
