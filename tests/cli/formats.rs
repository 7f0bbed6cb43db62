use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Folder, occurra, program, result};

const DATABASE: &str = "datasets/database.pnml";

/// Priorities, a capacity and every kind of arc each change its graph.
const MIXED: &str = "
    place A = 4; place B capacity 3; place C;
    transition move { in A; out B; }
    transition back { in B; out A; inhibitor C: 2; }
    transition clear priority 1 { in C: 2; reset B; out B; }
    transition keep { in B: 2; out C; read A; }";

fn size(model: &str) -> [String; 2] {
    let size = result(&["explore", "--size-only", model]);
    ["markings", "arcs"].map(|key| size[key].as_str().unwrap().to_owned())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_format_is_told_by_its_content() {
    let (folder, text) = (Folder::new(), std::fs::read_to_string(DATABASE).unwrap());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (name, bytes) in [("a.PNML", windows.as_bytes()), ("b.cpnl", &wide), ("c", &gzip(&wide))] {
        assert_eq!(size(&folder.write(name, bytes)), ["28", "42"]);
    }
    let piped = Stdio::from(std::fs::File::open(folder.path("c")).unwrap());
    let output = program().args(["explore", "--json", "-"]).stdin(piped).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains(r#""markings":"28""#));
}

#[test]
fn a_converted_net_has_the_same_graph() {
    let folder = Folder::new();
    for model in [DATABASE, &folder.write("mixed", MIXED)] {
        for copy in ["copy.pnml", "copy.CPNL"].map(|name| folder.path(name)) {
            occurra(["convert", model, "-o", &copy]).exits(0);
            assert_eq!(size(&copy), size(model), "{model} as {copy}");
        }
    }
}

#[test]
fn a_failed_conversion_leaves_the_old_file() {
    let folder = Folder::new();
    let endless = "var i : INT; place A : INT = 0; transition t { in A: i; out A: 1 div i; }";
    let (model, old) = (folder.write("net", "place A = 3000000000;"), folder.write("a.pml", "old"));
    assert!(occurra(["convert", &model, "-o", &old]).exits(2).stderr.contains("Promela's int"));
    occurra(["convert", &folder.write("net", endless), "-o", &old]).exits(2);
    assert_eq!(std::fs::read_to_string(old).unwrap(), "old");
    assert!(occurra(["convert", DATABASE, "-o", "a.txt"]).exits(2).stderr.contains(".pnml"));
}

#[test]
#[ignore = "needs spin and gcc"]
fn spin_finds_a_state_for_each_marking() {
    let folder = Folder::new();
    let run = |command: &str| {
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", command]).current_dir(folder.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let wide = "place A = 200; place B; transition t { in A; out B: 3; } transition idle { }";
    let nets = [("mixed", MIXED), ("wide", wide), ("still", "place A = 1;")];
    for model in
        nets.map(|(name, text)| folder.write(name, text)).into_iter().chain([DATABASE.into()])
    {
        occurra(["convert", &model, "-o", &folder.path("net.pml")]).exits(0);
        let report = run("spin -o2 -a net.pml && gcc -DSAFETY -DNOREDUCE pan.c && ./a.out -E -n");
        let states = format!(" {} states, stored", size(&model)[0]);
        assert!(report.contains(&states) && report.contains("errors: 0"), "{model}: {report}");
    }
}

#[test]
fn hostile_files_are_refused_by_their_cause() {
    let (folder, database) = (Folder::new(), std::fs::read(DATABASE).unwrap());
    let entities: String = (1..20)
        .map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10)))
        .collect();
    let net = |content: &str| format!("<pnml><net>{content}</net></pnml>");
    let named = net("<place id='p'><name><text>&e19;</text></name></place>");
    let secret = folder.write("secret", "kept from the model");
    let huge = "<finiteintrange start='1' end='1000000000000'/>";
    let listed = net(&format!(
        "<place id='p'><type><structure>{huge}</structure></type>\
         <hlinitialMarking><structure><all>{huge}</all></structure></hlinitialMarking></place>"
    ));
    let padding = gzip(&vec![b' '; 1 << 20]).repeat(60);
    for (bytes, cause) in [
        (database[..database.len() / 2].to_vec(), "malformed XML"),
        (gzip(&database)[..500].to_vec(), "gzip data is damaged"),
        ([gzip(b"<pnml>"), padding].concat(), "expands more than"),
        (net(&"<page>".repeat(100_000)).into_bytes(), "nest more than"),
        (format!("<!DOCTYPE pnml [<!ENTITY e0 'x'>{entities}]>{named}").into_bytes(), "`&e19;`"),
        (
            format!("<!DOCTYPE pnml [<!ENTITY e19 SYSTEM '{secret}'>]>{named}").into_bytes(),
            "`&e19;`",
        ),
        (listed.into_bytes(), "1000000000000"),
    ] {
        let run = occurra(["explore", "--memory", "256M", &folder.write("bad", bytes)]).exits(2);
        assert!(run.stderr.contains(cause), "{cause}: {}", run.stderr);
    }
}

#[test]
fn a_bounded_counter_and_a_shared_capacity_convert() {
    let folder = Folder::new();
    let counter =
        "var i : S; place P : S = 0; place F = 2; transition t { in F; in P: i; out P: i + 1; }";
    let shared = "colset C = with a | b | c; var x, y : C;
        place Free : C = C.all (); place Box : C capacity 2 = 1`a; place Once = 1;
        transition put { in Free: x; out Box: x; inhibitor Box: 2`x; }
        transition swap { in Box: x; in Free: y; out Box: y; out Free: x; }
        transition take { in Box: x; out Free: x; }
        transition clear { in Once; reset Box; out Box: b; }";
    let counters = ["int with 0..3", "int"].map(|set| format!("colset S = {set}; {counter}"));
    for net in [&counters[0], &counters[1], shared] {
        let (model, copy) = (folder.write("net.cpnl", net), folder.path("copy.pnml"));
        occurra(["convert", &model, "-o", &copy]).exits(0);
        assert_eq!(size(&copy), size(&model), "{net}");
        occurra(["convert", &model, "-o", &folder.path("copy.pml")]).exits(0);
    }
    let model = folder.write("net.cpnl", &counters[0]);
    occurra(["convert", &model, "--marking", "F=4", "-o", &folder.path("copy.pnml")]).exits(2);
}

#[test]
fn a_negative_initial_marking_is_refused() {
    let folder = Folder::new();
    let model = folder.write("net.cpnl", "val n = 2; place P = n - 1; transition t { in P; }");
    for change in [["--marking", "P=~1"], ["--set", "n=0"]] {
        let run = occurra(["explore", &model].iter().chain(&change)).exits(2);
        assert!(run.stderr.contains("cannot be negative"), "{}", run.stderr);
    }
    occurra(["explore", &model, "--set", "n=1"]).exits(0);
}
