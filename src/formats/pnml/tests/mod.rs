mod editors;

use crate::formats::{errors_of, net_from};
use crate::net::{Label, Net};

fn document(content: &str) -> String {
    format!("<pnml><net id='n'><page id='g'>\n{content}</page></net></pnml>")
}

/// A place `p` with a token, a transition `t`, and more.
fn with(content: &str) -> String {
    document(&format!("<place id='p' initialMarking='1'/><transition id='t'/>\n{content}"))
}

/// Each transition with its arcs, such as `t: Input p 2`.
fn outline(net: &Net) -> String {
    let transitions = net.transitions.iter().map(|transition| {
        let arcs = transition.arcs.iter().map(|arc| {
            let Label::Weight(weight) = arc.label else { panic!("a term") };
            format!(" {:?} {} {weight}", arc.kind, net.place(arc.place).name)
        });
        format!("{}:{}", transition.name, arcs.collect::<String>())
    });
    transitions.collect::<Vec<_>>().join("; ")
}

#[test]
fn every_spelling_of_an_arc_is_understood() {
    for (attributes, labels, expected) in [
        ("", "", "Input p 1"),
        ("", "<inscription><text> 3\n</text><graphics/></inscription>", "Input p 3"),
        ("", "<inscription><value>Default,2</value></inscription><tagged/>", "Input p 2"),
        ("weight='4' inscription='[0, inf)'", "", "Input p 4"),
        ("type='Inhibitor' weight='2'", "", "Inhibitor p 2"),
        ("", "<type value='inhibitor'/><inscription><value/></inscription>", "Inhibitor p 1"),
        (
            "type='inhibitor'",
            "<inscription><value>Default,0</value></inscription>",
            "Inhibitor p 1",
        ),
        ("", "<arctype><text>reset</text></arctype>", "Reset p 1"),
        ("", "<type value='test'/>", "Input p 1 Output p 1"),
    ] {
        let net =
            net_from(&with(&format!("<arc source='p' target='t' {attributes}>{labels}</arc>")));
        assert_eq!(outline(&net), format!("t: {expected}"));
    }
}

#[test]
fn references_and_arcs_may_come_before_their_nodes() {
    let net = net_from(&document(
        "<arc source='r2' target='u'/><referencePlace id='r2' ref='r1'/>
         <page id='h'><referencePlace id='r1' ref='p'/><referenceTransition id='u' ref='t'/></page>
         <place id='p'/><transition id='t'/><arc source='t' target='r1'/>",
    ));
    assert_eq!(outline(&net), "t: Input p 1 Output p 1");
}

#[test]
fn a_subprocess_replaces_its_transition() {
    let net = net_from(&with(
        "<place id='q'/><arc source='p' target='t'/><arc source='t' target='q'/>
         <page id='t'><net><place id='p' initialMarking='1'/><place id='q'/><transition id='u'/>
         <arc source='p' target='u'/><arc source='u' target='q'/></net></page>",
    ));
    assert_eq!((net.places.len(), &*outline(&net)), (2, "u: Input p 1 Output q 1"));
}

#[test]
fn a_node_goes_by_its_name_where_that_is_unique() {
    let named =
        |id, name| format!("<transition id='{id}'><name><text>{name}</text></name></transition>");
    let net = net_from(&document(&(named("a", "x") + &named("b", "x") + &named("c", " y "))));
    let names: Vec<_> = net.transitions.iter().map(|t| (&*t.name, &*t.aliases[0])).collect();
    assert_eq!(names, [("a", "x"), ("b", "x"), ("y", "c")]);
}

#[test]
fn immediate_transitions_go_by_priority_and_before_timed_ones() {
    let transition = |id, timed, priority| {
        format!(
            "<transition id='{id}'><timed><value>{timed}</value></timed>\
             <priority><value>{priority}</value></priority></transition>"
        )
    };
    let content =
        transition("a", false, 2) + &transition("b", false, 1) + &transition("c", true, 9);
    let net = net_from(&document(&content));
    assert!(net.transitions.is_sorted_by(|a, b| a.priority < b.priority));
}

#[test]
fn capacities_and_silent_transitions_are_kept() {
    let net = net_from(&document(
        "<place id='a'><capacity><value>0</value></capacity></place>
         <place id='b'><capacity><value>2</value></capacity></place>
         <transition id='t'><toolspecific tool='ProM' activity='$invisible$'/></transition>",
    ));
    assert_eq!([net.places[0].capacity, net.places[1].capacity], [None, Some(2)]);
    assert!(net.transitions[0].silent);
}

#[test]
fn what_is_wrong_or_not_understood_is_refused_with_its_position() {
    let marked = |text| format!("<place id='q'><initialMarking>{text}</initialMarking></place>");
    for (content, expected) in [
        ("<arc source='p' target='x'/>", "3:1: the arc from `p` to `x` dangles"),
        ("<arc source='p' target='p'/>", "3:1: the arc from `p` to `p` joins two places"),
        ("<arc source='p'/>", "3:1: <arc> has no `target`"),
        ("<arc source='t' target='p' type='inhibitor'/>", "must lead from a place"),
        ("<arc source='p' target='t' type='odd'/>", "3:1: unknown kind of arc `odd`"),
        ("<arc source='p' target='t' type='reset'><type value='test'/></arc>", "two kinds"),
        ("<arc source='p' target='t' type='timed'/>", "timed-arc net"),
        ("<arc source='p' target='t' inscription='[1,3]'/>", "timed-arc net"),
        ("<arc source='p' target='t' weight='Default,#(p)'/>", "not `#(p)`"),
        ("<transportArc source='p' transition='t' target='p'/>", "<transportArc> in <page>"),
        ("<transition id='p'/>", "3:1: a second node has the id `p`"),
        ("<transition id='u'><delay><interval/></delay></transition>", "3:20: <delay> in"),
        ("<transition id='u' guard='x&gt;1'/>", "the guard `x>1`"),
        ("<transition id='u'><condition><text>x</text></condition></transition>", "no <structure>"),
        ("<place id='q' invariant='&lt;= 3'/>", "timed-arc net"),
        ("<place id='q' initialMarking='2' capacity='1'/>", "than its capacity"),
        (&marked("<text>-1</text>"), "3:15: the initial marking must be a whole number"),
        (&marked("<text>1,000</text>"), "not `1,000`"),
        (&marked("<text>99999999999999999999</text>"), "over the limit"),
        (&marked("<token>1</token>"), "one plain text"),
        ("<referencePlace id='r' ref='r'/>", "cycle of references"),
        ("<referencePlace id='r' ref='t'/>", "leads to a transition"),
        ("<referencePlace id='r' ref='x'/>", "no node has the id `x`"),
        ("</page></net><net><page>", "more than one <net>"),
    ] {
        let error = errors_of(&with(content));
        assert!(error.contains(expected), "{content}: {error}");
    }
    assert!(errors_of("<pnml/>").contains("holds no <net>"));
    assert!(errors_of("<html/>").contains("<html> starts neither"));
}

#[test]
fn an_unfinished_net_gets_a_warning() {
    let warning = |content| net_from(&document(content)).warnings[0].message.clone();
    assert!(warning("").contains("the net is empty"));
    assert!(warning("<place id='p'/><transition id='t'/>").contains("initial marking is empty"));
    assert!(net_from(&with("")).warnings.is_empty());
}
