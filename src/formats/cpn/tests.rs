use crate::formats::{Overrides, cpnl, errors_of, net_from, try_net_from};
use crate::net::{ArcKind, Net};

const DECLARATIONS: &str = "<globbox><block><id>Standard</id>
    <ml>val n = 2;<layout>val n = 99;</layout></ml>
    <color><id>N</id><int><with><ml>0</ml><ml>n</ml></with></int></color>
    <color><id>L</id><layout>colset L = list N;</layout></color>
    <var><type><id>N</id></type><id>i</id><id>j</id></var>
    <ml>fun query () = NoOfNodes undefined;</ml>
    </block></globbox>";

fn file(body: &str) -> String {
    format!("<workspaceElements><cpnet>{DECLARATIONS}{body}</cpnet></workspaceElements>")
}

fn page(id: &str, nodes: &[String]) -> String {
    format!("<page id='{id}'><pageattr name='{id} page'/>{}</page>", nodes.concat())
}

fn place(id: &str, name: &str, colours: &str, initial: &str) -> String {
    format!(
        "<place id='{id}'><text>{name}</text><type><text>{colours}</text></type>\
         <marking><text>7`1</text></marking><initmark><text>{initial}</text></initmark></place>"
    )
}

fn transition(id: &str, name: &str, inside: &str) -> String {
    format!("<trans id='{id}'><text>{name}</text>{inside}</trans>")
}

fn arc(orientation: &str, place: &str, transition: &str, text: &str) -> String {
    format!(
        "<arc orientation='{orientation}'><transend idref='{transition}'/>\
         <placeend idref='{place}'/><annot><text>{text}</text></annot></arc>"
    )
}

fn place_names(net: &Net) -> Vec<&str> {
    net.places.iter().map(|place| &*place.name).collect()
}

fn transition_names(net: &Net) -> Vec<&str> {
    net.transitions.iter().map(|transition| &*transition.name).collect()
}

fn initial(net: &Net) -> Vec<String> {
    net.place_ids().map(|id| net.show_tokens(id, &net.place(id).initial)).collect()
}

/// A page that is used twice, with a port, a place of its own and a member of a fusion set.
fn hierarchy(instances: &str) -> String {
    let subst = |socket| format!("<subst subpage='Sub' portsock='(port,{socket})'/>");
    let top = [
        place("a", "A", "N", "1`1"),
        place("b", "B", "N", "1`2"),
        place("f1", "Lock", "", "1"),
        transition("s1", "First", &subst("a")),
        transition("s2", "Second", &subst("b")),
        arc("PtoT", "a", "s1", "nonsense"),
    ];
    let sub = [
        place("port", "In", "N", "broken ("),
        place("own", "Own", "N", ""),
        place("f2", "Key", "UNIT", "1`()"),
        transition("t", "Move\non", ""),
        arc("ptot", "port", "t", "i"),
        arc("TtoP", "own", "t", "i"),
        arc("BOTHDIR", "f2", "t", ""),
    ];
    let fusion = "<fusion name='F'><fusion_elm idref='f1'/><fusion_elm idref='f2'/></fusion>";
    file(&format!("{}{}{fusion}{instances}", page("Top", &top), page("Sub", &sub)))
}

#[test]
fn a_page_used_twice_shares_only_sockets_and_fusion_sets() {
    let net = net_from(&hierarchy(""));
    assert_eq!(place_names(&net), ["A", "B", "Lock", "Sub_page'Own 1", "Sub_page'Own 2"]);
    assert_eq!(initial(&net), ["1`1", "1`2", "1", "empty", "empty"]);
    assert_eq!(transition_names(&net), ["Sub_page'Move_on 1", "Sub_page'Move_on 2"]);
    let places: Vec<_> = net.transitions[1].arcs.iter().map(|arc| arc.place.0).collect();
    assert_eq!(places, [1, 4, 2, 2]);
}

#[test]
fn the_instance_tree_numbers_the_instances() {
    let tree = "<instances><instance page='Top'><instance trans='s2'/><instance trans='s1'/>\
                </instance></instances>";
    let net = net_from(&hierarchy(tree));
    assert_eq!(&*net.place(net.transitions[0].arcs[0].place).name, "B");
}

#[test]
fn a_name_gives_way_to_the_page_and_then_to_the_id() {
    let one = [("t1", "Go\n now"), ("t2", "Same"), ("t3", "Same"), ("t4", ""), ("t5", "Both")];
    let one = one.map(|(id, name)| transition(id, name, ""));
    let net = net_from(&file(&(page("P", &one) + &page("Q", &[transition("t6", "Both", "")]))));
    assert_eq!(
        transition_names(&net),
        ["Go now", "t2", "t3", "t4", "P_page'Both 1", "Q_page'Both 1"]
    );
    for alias in ["P_page'Go_now 1", "t1", "Go_now"] {
        assert!(net.transitions[0].aliases.contains(&alias.into()), "{alias}");
    }
}

#[test]
fn types_tell_a_token_from_a_multiset() {
    let places = [
        place("a", "A", "N", "[1, 2]"),
        place("b", "B", "L", "[1, 2];"),
        place("c", "C", "L", "[]"),
    ];
    let net = net_from(&file(&page("P", &places)));
    let sizes: Vec<_> = net.places.iter().map(|place| place.initial.size()).collect();
    assert_eq!(sizes, [2, 1, 1]);
}

#[test]
fn special_arcs_ignore_their_inscriptions() {
    let nodes = [
        place("a", "A", "N", ""),
        transition("t", "T", "<priority><text>P_HIGH</text></priority>"),
        arc("Inhibitor", "a", "t", "nonsense"),
        arc("Reset", "a", "t", ""),
    ];
    let net = net_from(&file(&page("P", &nodes)));
    let kinds: Vec<_> = net.transitions[0].arcs.iter().map(|arc| arc.kind).collect();
    assert_eq!((kinds, net.transitions[0].priority), (vec![ArcKind::Empty, ArcKind::Drain], 100));
}

#[test]
fn a_broken_declaration_matters_only_where_it_is_used() {
    let net = |guard: &str| {
        file(&page("P", &[transition("t", "T", &format!("<cond><text>{guard}</text></cond>"))]))
    };
    assert!(net_from(&net("[n = 2]")).unused_faults.iter().any(|fault| !fault.is_error()));
    assert!(errors_of(&net("[query () = 1]")).contains("test.cpnl:6 (the declarations)"));
}

#[test]
fn errors_name_the_page_and_the_node() {
    let nodes = [
        place("a", "A", "N", "\"text\""),
        transition("t", "Send", "<cond><text>[k]</text></cond>"),
        arc("PtoT", "a", "t", "(* nothing *)"),
        arc("PtoT", "gone", "t", "i"),
    ];
    let errors = errors_of(&file(&page("P", &nodes)));
    for origin in ["initial marking of A", "guard of Send", "arc from A to Send"] {
        assert!(errors.contains(&format!("(page P page, {origin})")), "{errors}");
    }
    assert!(errors.contains("does not end at a place"), "{errors}");
}

#[test]
fn pages_that_use_each_other_are_refused() {
    let using = |other: &str| [transition("s", "S", &format!("<subst subpage='{other}'/>"))];
    let errors = errors_of(&file(&(page("P", &using("Q")) + &page("Q", &using("P")))));
    assert!(errors.contains("contains an instance of itself"), "{errors}");
}

#[test]
fn values_and_markings_can_be_replaced() {
    let pair = |name: &str, text: &str| vec![(name.to_owned(), text.to_owned())];
    let read = |values, markings| {
        try_net_from(&hierarchy(""), &Overrides { values, markings, ..Overrides::default() })
    };
    let net = read(pair("n", "5"), pair("Sub_page'In 2", "N.all ()")).unwrap();
    assert_eq!(net.places[1].initial.size(), 6);
    assert_eq!(read(vec![], pair("F", "")).unwrap().places[2].initial.size(), 0);
    let error = |values, markings| read(values, markings).unwrap_err().to_string();
    assert!(error(vec![], pair("Own", "1")).contains("2 places are called `Own`"));
    assert!(error(vec![], pair("Lokc", "1")).contains("did you mean `Lock`?"));
    assert!(error(vec![], pair("A", "3")).starts_with("markings = A:1:1"));
    assert!(error(pair("m", "1"), vec![]).contains('m'));
}

#[test]
fn a_converted_net_keeps_its_names_and_markings() {
    let (net, mut text) = (net_from(&hierarchy("")), Vec::new());
    cpnl::write(&net, &mut text).unwrap();
    let again = net_from(&String::from_utf8(text).unwrap());
    assert_eq!((place_names(&again), initial(&again)), (place_names(&net), initial(&net)));
    assert_eq!(transition_names(&again), transition_names(&net));
}
