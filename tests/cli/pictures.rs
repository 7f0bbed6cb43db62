//! Pictures, HTML pages, and the help in its other forms.

use std::fs::read_to_string;

use quick_xml::events::Event;

use crate::support::{Folder, occurra};

const AWKWARD: &str = r#"<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
<place id="p"><name><text>=1+1 "a"
b</text></name><initialMarking><text>1</text></initialMarking></place>
<transition id="t"><name><text>&lt;script&gt;alert(1)&lt;/script&gt;</text></name></transition>
<arc id="a" source="p" target="t"/></page></net></pnml>"#;

/// The names of the elements of a well-formed picture.
fn elements(svg: &str) -> Vec<String> {
    let (mut reader, mut names) = (quick_xml::Reader::from_str(svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => names.push(format!("{:?}", tag.name())),
            Event::Eof => return names,
            _ => {}
        }
    }
}

fn picture(folder: &Folder, arguments: &[&str]) -> String {
    let svg = folder.path("picture.svg");
    occurra(arguments.iter().copied().chain(["-o", &svg])).exits(0);
    read_to_string(svg).unwrap()
}

#[test]
fn long_markings_show_what_changed() {
    let svg = picture(&Folder::new(), &["graph", "datasets/database.cpnl"]);
    assert!(svg.contains(">27, from ") && svg.contains(">Waiting + 1`d(1)<"), "{svg}");
}

#[test]
fn the_data_base_fits_a_screen_and_needs_only_svg_1() {
    let svg = picture(&Folder::new(), &["graph", "datasets/database.cpnl"]);
    let width = svg.split("width=\"").nth(1).and_then(|rest| rest.split('"').next());
    assert!(width.unwrap().parse::<u32>().unwrap() < 1920, "{width:?}");
    assert!(!svg.contains("marker-start") && !svg.contains("auto-start-reverse"));
}

#[test]
fn a_complete_graph_is_drawn_with_every_arc() {
    let folder = Folder::new();
    let text = "colset C = int with 0..16; var x, y : C; place P : C = 0;
        transition t { in P: x; out P: y; }";
    let svg = picture(&folder, &["graph", &folder.write("complete.cpnl", text)]);
    assert_eq!(svg.matches("marker-end").count(), 17 * 17);
}

#[test]
fn a_large_graph_gives_its_components_or_its_start() {
    let folder = Folder::new();
    let start = picture(&folder, &["graph", "datasets/database.cpnl", "--set", "n=5"]);
    assert!(start.contains("The first 40 markings") && !start.contains(">40, from"));
    let text = "place a = 200; place b, c; place d = 1;
        transition s { in a; out b; } transition t { in b; out a; } transition u { in d; out c; }";
    let components = picture(&folder, &["graph", &folder.write("two.cpnl", text)]);
    assert_eq!(components.matches(">201 markings<").count(), 2);
}

#[test]
fn names_stay_text_in_pictures_and_pages() {
    let folder = Folder::new();
    let (model, page) = (folder.write("<script>.pnml", AWKWARD), folder.path("page.html"));
    for command in ["graph", "convert"] {
        let svg = picture(&folder, &[command, &model]);
        assert!(svg.contains("&lt;script&gt;") && !elements(&svg).concat().contains("script"));
    }
    let suite = folder.write("none.jsonl", "{\"steps\": []}");
    for command in [vec!["count", &model], vec!["cover", &model, &suite], vec!["mutate", &model]] {
        occurra(command.into_iter().chain(["--html", &page])).exits(0);
        let html = read_to_string(&page).unwrap();
        assert!(html.contains("&lt;script&gt;alert(1)") && !html.contains("<script"), "{html}");
    }
}

#[test]
fn the_coverage_page_has_the_table_the_pictures_and_what_is_missing() {
    let folder = Folder::new();
    let (suite, page) = (folder.path("suite.jsonl"), folder.path("page.html"));
    occurra(["generate", "datasets/database.cpnl", "--criterion", "all-transitions", "-o", &suite])
        .exits(0);
    occurra(["cover", "datasets/database.cpnl", &suite, "--html", &page]).exits(0);
    let html = read_to_string(page).unwrap();
    assert_eq!(html.matches("<svg").count(), 2);
    assert!(
        html.contains("Missing from all-arcs: 36")
            && !html.contains("Missing from all-transitions")
    );
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    for arguments in [&["completions", "bash"][..], &["completions", "zsh"], &["man"]] {
        let text = occurra(arguments).exits(0).stdout.replace("\\-", "-");
        assert!(["derive", "size-only", "fail-under"].iter().all(|word| text.contains(word)));
    }
}
