//! One search over several processes, on loopback.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Folder, Run, occurra, program, result};

const DATABASE: &str = "datasets/database.cpnl";

/// Three counters that are lowered in turn, and a fourth that outgrows its bits on the way.
fn counters(tokens: u32) -> String {
    format!(
        "place a = {tokens}; place b = {tokens}; place c = {tokens}; place sum;
         transition x {{ in a; out sum: 3; }} transition y {{ in b; }} transition z {{ in c; }}"
    )
}

/// Checks that several processes give each key that they give at all as one process does.
fn agree(arguments: &[&str], keys: &[&str]) {
    let alone = result(&[arguments, &["--engine", "explicit"]].concat());
    let shared = ["2", "3"].map(|it| result(&[arguments, &["--processes", it]].concat()));
    assert_eq!(shared[0], shared[1]);
    for key in keys {
        assert!(alone.pointer(key).is_some(), "{key} in {alone}");
        assert_eq!(shared[0].pointer(key), alone.pointer(key), "{key} of {arguments:?}");
    }
}

#[test]
fn the_report_is_that_of_one_process_on_both_engines_and_under_reductions() {
    let folder = Folder::new();
    let timed =
        "colset JOB = int timed; var j : JOB; place Queue : JOB = 1`1 @ 0 +++ 1`2 @ 2 +++ 1`3 @ 2;
        transition work [j < 9] @+ 2 { in Queue: j; out Queue: j + 3; }";
    let (widening, timed) = (folder.write("a.cpnl", counters(12)), folder.write("b.cpnl", timed));
    let keys = ["/markings", "/arcs", "/dead_markings", "/dead_transitions", "/bounds"];
    for model in [DATABASE, "datasets/sqlite.cpnl", &widening, &timed] {
        agree(&["explore", model], &keys);
    }
    agree(&["explore", DATABASE, "--set=n=4", "--symmetry"], &["/markings", "/unreduced"]);
    agree(&["explore", DATABASE, "--set=n=4", "--stubborn"], &["/markings", "/arcs"]);
    let failed = occurra(["explore", &widening, "--processes=2", "--fail-on=deadlock"]).exits(1);
    assert!(failed.stdout.contains("sum: 36"), "{}", failed.stdout);
}

#[test]
fn paths_and_arc_sequences_are_counted_without_arcs() {
    let folder = Folder::new();
    let skipping = folder.write("a.cpnl", counters(4) + "transition both { in b; in c; }");
    let criteria = "--criterion=all-bindings,all-simple-paths,all-paths,all-arc-sequences";
    for model in [DATABASE, &skipping] {
        agree(&["count", model, criteria, "--length=3"], &["/criteria"]);
    }
    let cyclic = result(&["count", "datasets/sqlite.cpnl", criteria, "--processes=2"]);
    assert_eq!(cyclic["criteria"]["all-simple-paths"]["kind"], "bounded");
    assert!(cyclic["notes"][0].as_str().unwrap().contains("only bounded"));
}

#[test]
fn invariants_and_bounds_have_the_traces_of_one_process() {
    let verify = |more: &[&str]| {
        let properties =
            ["--invariant=size Acknowledged < 2", "--bound=size Sent", "--reachable=dead"];
        occurra([&["verify", DATABASE, "--json"], &properties[..], more].concat()).exits(1).json()
    };
    assert_eq!(verify(&["--processes=3"]), verify(&["--engine=explicit"]));
    let temporal = occurra([
        "verify",
        DATABASE,
        "--ctl=AG true",
        "--ltl=G F (size Sent = 0)",
        "--processes=2",
    ]);
    assert!(temporal.exits(3).stdout.contains("only invariants, reachability and bounds"));
}

#[test]
fn a_thin_graph_takes_few_rounds() {
    let folder = Folder::new();
    let model = folder.write("a.cpnl", "place a = 20000; transition t { in a; }");
    let run = occurra(["explore", &model, "--size-only", "--processes=2", "--stats"]).exits(0);
    let rounds = run.stderr.split(" rounds").next().unwrap().split_whitespace().last().unwrap();
    assert!(
        run.stdout.contains("20001 markings") && rounds.parse::<u32>().unwrap() < 2000,
        "{run:?}"
    );
}

#[test]
fn unbounded_nets_faults_and_limits_end_as_in_one_process() {
    let folder = Folder::new();
    let pump = folder.write("a.cpnl", "place a = 1; place b; transition t { read a; out b; }");
    let faulty =
        "var n : INT; place p : INT = 5; transition t { in p: n; out p: n - 1 + 0 div n; }";
    for model in [pump, folder.write("b.cpnl", faulty)] {
        let run = |option| occurra(["explore", &model, "--size-only", option]);
        let (alone, shared) = (run("--engine=explicit"), run("--processes=2"));
        assert_eq!(
            (shared.code, shared.stdout, shared.stderr),
            (alone.code, alone.stdout, alone.stderr)
        );
    }
    let cut =
        occurra(["explore", DATABASE, "--max-markings=5", "--processes=2", "--json"]).exits(3);
    assert_eq!(cut.json()["stopped_by"], "max-markings");
}

/// A hosts file and a key. Each test has an address of its own, so no other socket can take a port.
struct Hosts {
    folder: Folder,
    addresses: Vec<String>,
}

impl Hosts {
    fn new(test: u8, count: usize) -> Self {
        let free: Vec<_> =
            (0..count).map(|_| TcpListener::bind(format!("127.0.19.{test}:0")).unwrap()).collect();
        let addresses: Vec<_> =
            free.iter().map(|it| it.local_addr().unwrap().to_string()).collect();
        let folder = Folder::new();
        folder.write("hosts", format!("\u{feff}# ours\r\n{}\r\n\r\n", addresses.join(" \r\n")));
        folder.write("key", "a secret\n");
        folder.write("wrong", "another secret\n");
        Self { folder, addresses }
    }

    fn start(&self, rank: usize, key: &str, arguments: &[&str]) -> Child {
        let mut command = program();
        command
            .args(["explore", "--size-only", "--json", "--threads=1", "--timeout=300"])
            .args(arguments);
        command.args(["--hosts", &self.folder.path("hosts"), "--key", &self.folder.path(key)]);
        command.env("SLURM_PROCID", rank.to_string()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }
}

fn ended(child: Child) -> Run {
    child.wait_with_output().unwrap().into()
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn rubbish_and_a_wrong_key_are_dropped_and_the_run_goes_on() {
    let hosts = Hosts::new(1, 2);
    let first = hosts.start(0, "key", &[DATABASE]);
    let mut stranger = eventually(|| TcpStream::connect(&hosts.addresses[0]).ok());
    stranger.write_all(&[0xa7; 500]).unwrap();
    let _silent = TcpStream::connect(&hosts.addresses[0]).unwrap();
    assert!(
        ended(hosts.start(1, "wrong", &[DATABASE])).exits(2).stderr.contains("refuses the key")
    );
    assert_eq!(ended(hosts.start(1, "key", &[DATABASE])).exits(0).stdout, "");
    assert_eq!(ended(first).exits(0).json()["markings"], "28");
}

#[test]
fn another_model_or_other_options_end_all() {
    for (test, odd, named) in
        [(2, "--set=n=4", "another model"), (3, "--symmetry", "other options")]
    {
        let hosts = Hosts::new(test, 3);
        let all = [&[DATABASE][..], &[DATABASE, odd], &[DATABASE]];
        let all: Vec<_> =
            all.iter().enumerate().map(|(rank, it)| hosts.start(rank, "key", it)).collect();
        all.into_iter().for_each(|it| assert!(ended(it).exits(2).stderr.contains(named)));
    }
}

#[test]
fn a_peer_that_dies_or_hangs_ends_all_and_the_search_resumes() {
    for (test, signal) in [(4, Signal::KILL), (5, Signal::STOP)] {
        let hosts = Hosts::new(test, 3);
        let tokens = if cfg!(debug_assertions) { 99 } else { 399 };
        let (model, spill) =
            (hosts.folder.write("net.cpnl", counters(tokens)), hosts.folder.path("spill"));
        let start = |more: &[&str]| {
            [0, 1, 2]
                .map(|it| hosts.start(it, "key", &[&[&*model, "--spill", &spill], more].concat()))
        };
        let [first, mut second, third] = start(&[]);
        // Held up, the others outlast the time until the first checkpoint on any machine.
        eventually(|| std::fs::exists(&spill).unwrap().then_some(()));
        let send = |child: &Child, signal| kill_process(Pid::from_child(child), signal).unwrap();
        let is_saved = |rank| std::fs::exists(format!("{spill}/occurra-rank-{rank}-1")).unwrap();
        while !(0..3).all(is_saved) {
            send(&second, Signal::CONT);
            std::thread::sleep(Duration::from_millis(20));
            send(&second, Signal::STOP);
            std::thread::sleep(Duration::from_millis(200));
            assert!(
                second.try_wait().unwrap().is_none(),
                "the search has ended before a checkpoint"
            );
        }
        send(&second, signal);
        let (first, third) = (ended(first).exits(3), ended(third).exits(3));
        assert_eq!(first.json()["stopped_by"], "peer");
        assert!(
            third.stderr.contains("is lost") && !(first.stderr + &third.stderr).contains("panic")
        );
        second.kill().and_then(|()| second.wait()).unwrap();

        assert!(start(&[]).map(|it| ended(it).exits(2))[0].stderr.contains("unfinished search"));
        let found: Value = start(&["--resume"]).map(|it| ended(it).exits(0))[0].json();
        let side = u64::from(tokens) + 1;
        assert_eq!(found["markings"], side.pow(3).to_string());
        assert_eq!(found["arcs"], (3 * (side - 1) * side * side).to_string());
        assert_eq!(std::fs::read_dir(&spill).unwrap().count(), 0);
    }
}

#[test]
fn a_peer_that_never_comes_is_named() {
    let hosts = Hosts::new(6, 2);
    let mut options = occurra::Options::default();
    let mut cluster = occurra::Cluster::new(hosts.addresses.clone(), 0, "key");
    cluster.patience = Duration::from_millis(100);
    options.cluster = Some(cluster);
    let error = occurra::Model::load(DATABASE).unwrap().explore(&options).unwrap_err();
    assert_eq!(error.stopped_by(), Some(occurra::Stop::Peer));
    assert!(error.to_string().contains(&format!("rank 1 ({}) has not come", hosts.addresses[1])));
}
