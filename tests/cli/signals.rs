//! Signals, sent when the program is known to have come far enough.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Folder;

const DATABASE: &str = "datasets/database.cpnl";
const NET: &[u8] = b"place a = 1; transition t { in a; }";

/// `hang_up` is `default` or `ignore`: what SIGHUP does when the program starts.
fn start(hang_up: &str, arguments: &[&str]) -> Child {
    let mut command = Command::new("env");
    command.arg(format!("--{hang_up}-signal=HUP")).arg(env!("CARGO_BIN_EXE_occurra"));
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn fifo(folder: &Folder) -> String {
    assert!(Command::new("mkfifo").arg(folder.path("fifo")).status().unwrap().success());
    folder.path("fifo")
}

fn eventually(holds: impl Fn() -> bool) {
    let pause = |_: &u32| std::thread::sleep(Duration::from_millis(10));
    assert!((0..6000).inspect(pause).any(|_| holds()));
}

/// The standard output and error of a run that must end as incomplete.
fn stopped(child: Child) -> [String; 2] {
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3), "{output:?}");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn a_signal_ends_a_run_that_waits_for_its_input() {
    let folder = Folder::new();
    let model = fifo(&folder);
    let child = start("default", &["count", &model]);
    let _silent = File::create(&model).unwrap();
    send(&child, Signal::TERM);
    assert!(stopped(child)[1].contains("stopped by a signal"));
}

#[test]
fn a_model_that_waits_for_its_input_leaves_the_batch_its_rows() {
    let folder = Folder::new();
    let model = fifo(&folder);
    let child = start("default", &["count", DATABASE, &model, DATABASE, "--csv", "--timeout", "0"]);
    let _silent = File::create(&model).unwrap();
    let [rows, _] = stopped(child);
    assert_eq!(rows.lines().filter(|row| row.contains("incomplete: timeout")).count(), 3, "{rows}");
}

#[test]
fn a_signal_ends_a_run_whose_output_is_not_read() {
    let mut child = start("default", &["requirements", DATABASE, "--criterion", "all-paths"]);
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    send(&child, Signal::TERM);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_hang_up_ends_the_adapters() {
    let folder = Folder::new();
    let pid = fifo(&folder);
    let script = format!("sleep 600 & echo $! > '{pid}'; wait");
    let run = ["run", DATABASE, "datasets/database-suite.jsonl", "--", "sh", "-c", &script];
    let child = start("default", &run);
    let stat = format!("/proc/{}/stat", fs::read_to_string(&pid).unwrap().trim());
    send(&child, Signal::HUP);
    stopped(child);
    eventually(|| fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z ")));
}

#[test]
fn a_run_under_nohup_goes_on() {
    let folder = Folder::new();
    let model = fifo(&folder);
    let child = start("ignore", &["count", &model]);
    let mut input = File::create(&model).unwrap();
    send(&child, Signal::HUP);
    input.write_all(NET).unwrap();
    drop(input);
    assert!(child.wait_with_output().unwrap().status.success());
}

#[test]
fn the_rest_of_an_interrupted_batch_gets_its_rows() {
    for command in ["count", "check", "compare"] {
        let folder = Folder::new();
        let model = fifo(&folder);
        let child = start("default", &[command, &model, DATABASE, DATABASE, "--csv"]);
        let mut input = File::create(&model).unwrap();
        input.write_all(NET).unwrap();
        send(&child, Signal::TERM);
        // An empty set of pending signals shows that the process has taken this one.
        let status = format!("/proc/{}/status", child.id());
        eventually(|| fs::read_to_string(&status).unwrap().contains("ShdPnd:\t0000000000000000"));
        drop(input);
        let [rows, _] = stopped(child);
        let is_skipped =
            |row: &&str| row.starts_with(DATABASE) && row.contains("incomplete: signal");
        assert_eq!(rows.lines().filter(is_skipped).count(), 2, "{rows}");
    }
}
