//! Logs in CSV, and nets with silent steps and a final marking, as miners make them.

use serde_json::{Value, json};

use crate::support::{Folder, occurra, result};

const NET: &str = "place Start = 1; place Paid, Sent, End; final marking End = 1;
    transition pay { in Start; out Paid; } transition send { in Paid; out Sent; }
    transition refund { in Paid; out End; } transition tau_1 { in Sent; out End; }";

fn cover(log: impl AsRef<[u8]>, options: &[&str]) -> crate::support::Run {
    let folder = Folder::new();
    let (net, log) = (folder.write("net", NET), folder.write("log", log));
    occurra([&["cover", &net, &log, "--json", "--silent", "tau*"], options].concat())
}

fn figures(coverage: &Value) -> Value {
    let covered = &coverage["criteria"]["all-transitions"]["covered"];
    json!([
        coverage["tests"],
        covered,
        coverage["visible_transitions"]["covered"],
        coverage["unfinished"][0]["test"]
    ])
}

#[test]
fn a_csv_log_reads_the_same_however_it_is_saved() {
    let log = "Case ID,Activity,Timestamp\n1,send,2026-01-14 10:00\n2,pay,2026-01-13 09:30\n\n1,\"pay\",2026-01-13 09:00\n";
    let wide: Vec<u8> = format!("\u{feff}{}", log.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let german = format!("sep=;\r\n{}", log.replace(',', ";").replace('\n', "\r\n"));
    let german = german.replace("2026-01-14", "14.01.2026").replace("2026-01-13", "13.01.2026");
    for saved in [log.as_bytes(), &wide, german.as_bytes()] {
        assert_eq!(figures(&cover(saved, &[]).exits(0).json()), json!(["2", "3", "2", "2"]));
    }
    let own = log.replace("Case ID,Activity,Timestamp", "order,what,when");
    assert!(cover(&own, &[]).exits(2).stderr.contains("--case"));
    assert!(
        cover(&own, &["--case=order", "--activity=what"])
            .exits(1)
            .stderr
            .contains("--timestamp when")
    );
    let named = cover(&own, &["--case=order", "--activity=what", "--timestamp=when"]).exits(0);
    assert_eq!(figures(&named.json()), json!(["2", "3", "2", "2"]));
    assert!(cover(log.replace("2,pay", "2,"), &[]).exits(2).stderr.contains("log:3"));
}

#[test]
fn misfits_are_tolerated_up_to_a_share() {
    let log = "case,activity\na,pay\nb,pay\nc,pay\nd,send\n";
    cover(log, &[]).exits(1);
    assert_eq!(cover(log, &["--max-misfits=25"]).exits(0).json()["misfits"][0]["line"], "5");
    assert!(cover(log, &["--max-misfits=24"]).exits(1).stderr.contains("over 24%"));
}

#[test]
fn the_activity_of_xes_may_be_an_attribute_or_a_classifier() {
    let log = r#"<log><classifier name="By task" keys="'the task' lifecycle:transition"/><trace><event>
        <string key="concept:name" value="17"/><string key="the task" value="pay"/></event></trace></log>"#;
    cover(log, &[]).exits(1);
    for activity in ["the task", "By task"] {
        assert_eq!(cover(log, &["--activity", activity]).exits(0).json()["steps"], "1");
    }
}

#[test]
fn many_concurrent_silent_steps_are_not_tried_in_every_order() {
    let each = |text: &str| (0..40).map(|n| text.replace('#', &n.to_string())).collect::<String>();
    let net = format!(
        "place S = 1; place E; final marking E = 1; transition split {{ in S; {} }} {} transition join silent {{ {} out E; }}",
        each("out A#; "),
        each(
            "place A#, B#; transition skip# silent { in A#; out B#; } transition do# { in A#; out B#; }"
        ),
        each("in B#; "),
    );
    let folder = Folder::new();
    let (net, log) =
        (folder.write("net", net), folder.write("log", "case,activity\n1,split\n1,do7\n"));
    let coverage = result(&["cover", &net, &log, "--criterion", "all-transitions"]);
    assert_eq!((&coverage["steps"], &coverage["unfinished"]), (&json!("42"), &json!([])));
}
