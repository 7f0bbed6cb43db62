//! Event logs and empty suites: no pass that means nothing.

use crate::support::{Folder, occurra, result};

const NET: &str = r#"
    place A = 1; place B; place C; place D;
    transition @"pay+Start" { in A; out B; }
    transition pay { in B; out C; }
    transition ship { in C; out D; }"#;

/// A log of one trace. Each event is an activity and a lifecycle, and a blank is left out.
fn log(globals: &str, events: &[(&str, &str)]) -> String {
    let attribute = |key, value: &str| match value {
        "" => String::new(),
        _ => format!("<string key='{key}' value='{value}'/>"),
    };
    let events = events.iter().map(|(activity, lifecycle)| {
        let lifecycle = attribute("lifecycle:transition", lifecycle);
        format!("<event>{}{lifecycle}</event>", attribute("concept:name", activity))
    });
    format!("<log>{globals}<trace>{}</trace></log>", events.collect::<String>())
}

#[test]
fn every_command_says_how_many_events_it_skipped() {
    let folder = Folder::new();
    let events = [("pay", "START"), ("pay", "Complete"), ("ship", "Schedule"), ("ship", "start")];
    let (net, log) = (folder.write("net", NET), folder.write("log", log("", &events)));
    let extended = folder.path("extended.jsonl");
    let agree = r#"while read l; do echo '{"ok":true}'; done"#;
    for arguments in [
        &["cover", "--json", &net, &log][..],
        &["mutate", "--json", &net, &log],
        &["generate", "--json", &net, "--criterion", "all-arcs", "--extend", &log, "-o", &extended],
        &["run", "--json", &net, &log, "--", "sh", "-c", agree],
    ] {
        if cfg!(not(unix)) && arguments[0] == "run" {
            continue;
        }
        let run = occurra(arguments).exits(0);
        assert_eq!(run.json()["skipped_events"], "2", "{arguments:?}");
        assert!(run.stderr.contains("2 of 4 events were skipped"), "{run:?}");
        assert!(run.stderr.contains("`schedule` (1), `start` (1)"), "{run:?}");
    }
    assert!(occurra(["cover", &net, &log]).stdout.contains("1 test, 2 steps; 2 events skipped"));
}

#[test]
fn a_log_of_which_every_event_is_skipped_is_refused() {
    let folder = Folder::new();
    let net = folder.write("net", NET);
    let stray = "<log><event><string key='concept:name' value='pay'/></event></log>";
    for (log, cause) in [(&*log("", &[("pay", "In Progress")]), "lifecycle"), (stray, "no trace")] {
        let run = occurra(["cover", &net, &folder.write("log", log)]).exits(2);
        assert!(run.stderr.contains("every event") && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_global_gives_what_an_event_or_a_trace_lacks() {
    let folder = Folder::new();
    let globals = "<global scope='trace'><string key='concept:name' value='a case'/></global>
        <global><string key='concept:name' value='pay'/>
        <string key='lifecycle:transition' value='start'/></global>";
    let net = folder.write("net", NET);
    let fits = folder.write("fits", log(globals, &[("", ""), ("", "complete"), ("ship", "")]));
    let cover = result(&["cover", &net, &fits]);
    assert_eq!([&cover["steps"], &cover["skipped_events"]], ["2", "1"]);
    let misfit = folder.write("misfit", log(globals, &[("ship", "complete")]));
    assert!(occurra(["cover", &net, &misfit]).exits(1).stderr.contains(r#"test "a case""#));
}

#[test]
fn an_empty_suite_gets_a_warning_and_cannot_be_run() {
    let folder = Folder::new();
    let net = folder.write("net", NET);
    for text in ["", "\n\n", "<log/>", "<log><trace/></log>", r#"{"steps": []}"#] {
        let suite = folder.write("suite", text);
        for arguments in [
            &["cover", &net, &suite][..],
            &["mutate", &net, &suite],
            &["generate", &net, "--criterion", "all-arcs", "--extend", &suite],
        ] {
            let run = occurra(arguments).exits(0);
            assert!(run.stderr.contains("warning") && run.stderr.contains("is empty"), "{run:?}");
        }
    }
    occurra(["run", &net, &folder.write("suite", ""), "--", "true"]).exits(2);
}
