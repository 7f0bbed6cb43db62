//! The forms of guards, arcs and delays that CPN Tools accepts, and models that write a log.

use crate::support::{Folder, occurra, program, result};

const DECLARATIONS: &str = "colset PAIR = product INT * INT; colset T = int timed;
    var p : PAIR; var a, b : INT; var j : T;";

/// A file of CPN Tools with one transition. Each place is a name, a colour set and a marking, and
/// each arc an orientation, a place and an inscription.
fn cpn(places: &[[&str; 3]], [guard, delay]: [&str; 2], arcs: &[[&str; 3]]) -> String {
    let text = |tag: &str, text: &str| {
        format!("<{tag}><text>{}</text></{tag}>", text.replace('<', "&lt;"))
    };
    let places = places.iter().map(|[name, set, marking]| {
        format!(
            "<place id='{name}'><text>{name}</text>{}{}</place>",
            text("type", set),
            text("initmark", marking)
        )
    });
    let arcs = arcs.iter().map(|[orientation, place, inscription]| {
        let ends = format!("<transend idref='t'/><placeend idref='{place}'/>");
        format!("<arc orientation='{orientation}'>{ends}{}</arc>", text("annot", inscription))
    });
    format!(
        "<workspaceElements><cpnet><globbox><ml>{DECLARATIONS}</ml></globbox><page id='Top'>{}\
         <trans id='t'><text>t</text>{}{}</trans></page></cpnet></workspaceElements>",
        places.chain(arcs).collect::<String>(),
        text("cond", guard),
        text("time", delay),
    )
}

/// Checks the numbers of markings and arcs, and that `convert` keeps the graph. Returns the graph.
#[track_caller]
fn has_size(model: &str, markings: u32, arcs: u32) -> String {
    let folder = Folder::new();
    let model = folder.write("model", model);
    let size = result(&["explore", &model, "--size-only", "--time", "exact"]);
    assert_eq!([&size["markings"], &size["arcs"]], [&markings.to_string(), &arcs.to_string()]);
    let copy = folder.write("copy.cpnl", occurra(["convert", &model]).exits(0).stdout);
    let graph = |model: &str| occurra(["graph", model, "--time", "exact"]).exits(0).stdout;
    assert_eq!(graph(&model), graph(&copy));
    graph(&model)
}

#[test]
fn a_guard_needs_no_brackets() {
    let places = [["A", "PAIR", "1`(1,2) ++ 1`(1,0) ++ 1`(2,3)"]];
    for guard in ["a = 1, a < b", "(a = 1) :: [a < b]", "(a = 1) :: (a < b) :: nil"] {
        has_size(&cpn(&places, [guard, ""], &[["PtoT", "A", "(a,b)"]]), 2, 1);
    }
}

#[test]
fn an_input_arc_may_name_a_token_and_its_parts() {
    let places = [["A", "PAIR", "1`(1,2) ++ 1`(1,0) ++ 1`(2,3)"], ["B", "PAIR", ""]];
    for (pattern, guard) in
        [("p as (a,b)", "a = 1, a < b"), ("(p as (1,b))", "[b > 0]"), ("p as (a,2)", "")]
    {
        let graph = has_size(
            &cpn(&places, [guard, ""], &[["PtoT", "A", pattern], ["TtoP", "B", "p"]]),
            2,
            1,
        );
        assert!(graph.contains("p = (1,2)"), "{graph}");
    }
    let output = cpn(&places, ["", ""], &[["PtoT", "A", "p"], ["TtoP", "B", "p as (a,b)"]]);
    let folder = Folder::new();
    assert!(occurra(["check", &folder.write("m.cpn", output)]).exits(2).stderr.contains("pattern"));
}

#[test]
fn a_token_may_depend_on_conditions() {
    let places = [["A", "INT", "1`1 ++ 1`2"], ["B", "INT", ""]];
    let arcs = [["PtoT", "A", "a"], ["TtoP", "B", "[a > 1]%a ++ [a > 5] // 2`0"]];
    has_size(&cpn(&places, ["", ""], &arcs), 4, 4);
}

#[test]
fn each_delay_of_an_interval_is_an_arc() {
    let places = [["A", "T", "1`1"], ["B", "T", ""]];
    has_size(&cpn(&places, ["", "@[2,4]"], &[["PtoT", "A", "j"], ["TtoP", "B", "j"]]), 4, 3);
    has_size(&cpn(&places, ["", ""], &[["PtoT", "A", "j"], ["TtoP", "B", "j@[j, j + 1]"]]), 3, 2);
    let two = "1`j @ [0,1] +++ 1`7@[1,3]";
    has_size(&cpn(&places, ["", ""], &[["PtoT", "A", "j"], ["TtoP", "B", two]]), 7, 6);
}

#[test]
fn an_inhibitor_arc_of_cpn_tools_sees_ready_tokens() {
    let arcs = [["PtoT", "Go", "j"], ["Inhibitor", "Later", ""]];
    // The second token of `Go` is ready after that of `Later`.
    has_size(
        &cpn(&[["Go", "T", "1`1@0 +++ 1`2@20"], ["Later", "T", "1`1@10"]], ["", ""], &arcs),
        2,
        1,
    );
    let net = |arc| {
        format!(
            "{DECLARATIONS} place Go = 1; place P : T = 1@10; transition t {{ in Go; {arc} P; }}"
        )
    };
    has_size(&net("unready"), 2, 1);
    has_size(&net("empty"), 1, 0);
    has_size(&net("inhibitor"), 1, 0);
}

#[test]
fn cpn_tools_adds_the_delay_of_a_transition_to_a_stamp() {
    let places = [["A", "T", "1`1"], ["B", "T", ""]];
    let graph =
        has_size(&cpn(&places, ["", "@+3"], &[["PtoT", "A", "j"], ["TtoP", "B", "1`j@50"]]), 2, 1);
    assert!(graph.contains("@53"), "{graph}");
    let net = format!(
        "{DECLARATIONS} place A = 1; place B : T; transition t @+ 3 {{ in A; out B: 1@50; }}"
    );
    assert!(has_size(&net, 2, 1).contains("@50"));
}

#[test]
fn a_reference_in_a_pattern_is_read() {
    let net = "fun get (ref x) = x | get _ = 0; globref limit = 4;
        place P : INT = get limit; transition t { in P: 4; }";
    has_size(net, 2, 1);
}

#[test]
fn a_declared_generator_is_a_choice() {
    let net = "val die = Random.rand (1, 2); place A = 1; place B : INT;
        transition t { in A; out B: Random.randRange (1, 6) die; }";
    has_size(net, 7, 6);
}

#[test]
fn a_model_that_only_writes_runs_when_writes_are_discarded() {
    let net = |output: &str| {
        format!(
            r#"var a : INT; val log = TextIO.openOut (OS.Path.concat (Output.getSimOutputDir (), "log"));
            local open TextIO in fun note s = (output (log, s); flushOut log; print s) end;
            globref again = TextIO.stdOut; place A : INT = 1; place B : INT;
            transition t {{ in A: a; out B: {output};
              code {{ input (a); action (note ("step " ^ Int.toString (step ()) ^ Date.fmt "%c" (Date.fromTimeLocal (Time.now ())));
                again := TextIO.openAppend "log"; INT.output (log, a)) }} }}"#
        )
    };
    let folder = Folder::new();
    let model = folder.write("m.cpnl", net("a"));
    assert!(occurra(["explore", &model]).exits(2).stderr.contains("`--discard-writes` runs"));
    let arguments = ["explore", &model, "--size-only", "--json", "--discard-writes"];
    let run = program().current_dir(folder.path("")).args(arguments).output().unwrap();
    let size: serde_json::Value = serde_json::from_slice(&run.stdout).unwrap();
    assert_eq!(size["markings"], "2");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    for (output, cause) in
        [("step ()", "depends on the run"), (r#"(TextIO.openIn "x"; a)"#, "input or output")]
    {
        let run = occurra(["explore", &folder.write("m.cpnl", net(output)), "--discard-writes"]);
        assert!(run.exits(2).stderr.contains(cause), "{output}");
    }
}

#[test]
fn monitors_that_are_on_get_a_warning() {
    let folder = Folder::new();
    let messages = |disabled: bool| {
        let monitors = format!(
            "<monitorblock><monitorblock><monitor name='Stop' disabled='{disabled}'/>\
             </monitorblock></monitorblock></cpnet>"
        );
        let model = cpn(&[["A", "INT", "1"]], ["", ""], &[["PtoT", "A", "a"]]);
        occurra(["explore", &folder.write("m.cpn", model.replace("</cpnet>", &monitors))])
            .exits(0)
            .stderr
    };
    assert!(messages(false).contains("the monitor `Stop` is ignored"));
    assert!(!messages(true).contains("monitor"));
}
