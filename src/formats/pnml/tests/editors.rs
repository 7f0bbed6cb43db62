//! Each editor's own spellings, in the form in which it saves them.

use super::outline;
use crate::formats::{Overrides, errors_of, net_from, try_net_from};
use crate::limits::Limits;
use crate::net::{Net, TimeMode, TimeOptions, expand};

const YASPER: &str = "http://www.yasper.org/specs/epnml-1.1";
const RENEW: &str = "http://www.informatik.hu-berlin.de/top/pntd/ptNetb";
const TINA: &str = "http://www.laas.fr/tina/tpn";
const PT_HLPNG: &str = "http://www.pnml.org/version-2009/grammar/pt-hlpng";

/// A net of this type, with the places `p` and `q`, a transition `t`, and more.
fn file(kind: &str, content: &str) -> String {
    format!(
        "<pnml><net id='n' type='{kind}'><place id='p' initialMarking='{}'/><place id='q'/>\
         <transition id='t'/>{content}</net></pnml>",
        if kind == "RefNet" { "[]" } else { "1" }
    )
}

fn label(name: &str, text: &str) -> String {
    format!("<{name}><text>{text}</text></{name}>")
}

fn arc(source: &str, target: &str, kind: &str, weight: &str) -> String {
    let labels = label("type", kind) + &label("inscription", weight);
    format!("<arc source='{source}' target='{target}'>{labels}</arc>")
}

fn place(labels: &str) -> String {
    format!("<place id='r'>{labels}</place>")
}

fn tokens(net: &Net) -> Vec<u128> {
    net.places.iter().map(|place| place.initial.size()).collect()
}

fn warns(net: &Net, text: &str) -> bool {
    net.warnings.iter().any(|warning| warning.to_string().contains(text))
}

#[test]
fn each_editor_s_arcs_have_its_meaning() {
    let storm = |kind, weight| {
        format!(
            "<arc source='p' target='t'><inscription><value>Default,{weight}</value></inscription>\
             <type value='{kind}'/></arc>"
        )
    };
    let oryx = "<arc source='p' target='t'>\
                <inscription><value>1</value><text>2</text></inscription></arc>";
    let test_and_input =
        arc("p", "t", "test", "3") + &arc("p", "t", "test", "2") + &arc("p", "t", "", "");
    for (kind, arcs, expected) in [
        (YASPER, arc("t", "p", "inhibitor", ""), "Inhibitor p 1"),
        (YASPER, arc("t", "p", "reset", ""), "Reset p 1"),
        (YASPER, arc("t", "p", "biflow", ""), "Input p 1 Output p 1"),
        (YASPER, arc("t", "p", "inflow", "2"), "Input p 2"),
        (YASPER, arc("p", "t", "outflow", ""), "Output p 1"),
        (RENEW, arc("t", "p", "ordinary", "2"), "Output p 2"),
        (RENEW, arc("t", "p", "both", "2"), "Input p 2 Output p 2"),
        (RENEW, arc("p", "t", "clear", ""), "Reset p 1"),
        (RENEW, arc("t", "p", "inhibitor", "[];[]"), "Inhibitor p 1"),
        (RENEW, arc("t", "p", "test", "[];[]"), "Input p 1 Output p 1"),
        (RENEW, test_and_input.clone(), "Input p 1 Input p 3 Output p 3"),
        ("RefNet", arc("p", "t", "ordinary", "[]; [ ]"), "Input p 2"),
        (TINA, test_and_input, "Input p 1 Input p 2 Output p 2"),
        ("", storm("inhibition", 2), "Inhibitor p 2"),
        ("", storm("inhibitor", 2), "Inhibitor p 1"),
        ("Petri net", oryx.to_owned(), "Input p 2"),
    ] {
        assert_eq!(outline(&net_from(&file(kind, &arcs))), format!("t: {expected}"), "{arcs}");
    }
}

#[test]
fn an_xor_takes_from_one_place_and_gives_to_one() {
    let xor = format!(
        "<transition id='x'>{}{}</transition>",
        label("name", "pick"),
        label("type", "XOR")
    );
    let arcs = [("p", "x"), ("q", "x"), ("q", "x"), ("x", "q"), ("x", "r")];
    let arcs = arcs.map(|(source, target)| arc(source, target, "", "")).concat();
    let net = net_from(&file(YASPER, &(xor + &place("") + &arcs)));
    assert_eq!(
        outline(&net),
        "t:; pick (p -> q): Input p 1 Output q 1; pick (p -> r): Input p 1 Output r 1; \
         pick (q -> q): Input q 1 Input q 1 Output q 1; pick (q -> r): Input q 1 Input q 1 Output r 1"
    );
    assert_eq!(net.transitions_by_name()["pick"], [1, 2, 3, 4]);
}

#[test]
fn an_xor_without_outputs_still_takes_and_keeps_its_other_arcs() {
    let xor = format!("<transition id='x'>{}</transition>", label("type", "XOR"));
    let arcs = arc("p", "x", "", "") + &arc("q", "x", "", "") + &arc("x", "r", "reset", "");
    assert_eq!(
        outline(&net_from(&file(YASPER, &(xor + &place("") + &arcs)))),
        "t:; x (p ->): Input p 1 Reset r 1; x (q ->): Input q 1 Reset r 1"
    );
}

#[test]
fn a_store_is_left_out_and_a_subnet_s_pins_are_its_places() {
    let content = format!(
        "{}<place id='s'>{}</place>{}<page id='sub'>{}<referencePlace id='pin' ref='p'/>\
         <referencePlace id='data' ref='s'/><transition id='u'>{}{}</transition>{}{}</page>",
        place(&label("type", "channel")),
        label("type", "store"),
        arc("t", "s", "CU", ""),
        label("type", "AND"),
        label("type", "AND"),
        label("transformation", "x + 1"),
        arc("pin", "u", "", ""),
        arc("data", "u", "R", ""),
    );
    let net = net_from(&file(YASPER, &content));
    assert_eq!((net.places.len(), &*outline(&net)), (3, "t:; u: Input p 1"));
    assert!(net.warnings.is_empty());
}

#[test]
fn each_editor_s_markings_and_capacities_are_read() {
    let dots = "<hlinitialMarking><structure><numberof>\
                <subterm><numberconstant value='3'><positive/></numberconstant></subterm>\
                <subterm><dotconstant/></subterm></numberof></structure></hlinitialMarking>";
    for (kind, labels) in [
        (RENEW, label("initialMarking", "[];[]") + &label("initialMarking", "[]")),
        ("RefNet", label("create", "[];[];[]")),
        ("PTNet", label("marking", "3") + &label("initialMarking", "3")),
        ("PTNet", label("marking", "3")),
        ("", label("initialMarking", "Default,3") + &label("capacity", "-1")),
        (PT_HLPNG, format!("<type><text>Dot</text><dot/></type>{dots}")),
        (PT_HLPNG, label("type", "black") + dots),
        (PT_HLPNG, format!("<type><structure><dot/></structure></type>{dots}")),
        (
            PT_HLPNG,
            format!("<type><structure><usersort declaration='dot'/></structure></type>{dots}"),
        ),
        (PT_HLPNG, dots.to_owned()),
    ] {
        let net = net_from(&file(kind, &(place(&labels) + &arc("r", "t", "", ""))));
        assert_eq!((tokens(&net), net.places[2].capacity), (vec![1, 0, 3], None), "{labels}");
        assert!(net.warnings.is_empty(), "{labels}");
        let ground = expand(&net, &Limits::default()).unwrap();
        assert!(ground.arcs(0).enabled(&ground.initial()), "{labels}");
    }
    let storm = place(&label("capacity", "Default,2"))
        + &format!("<transition id='u'>{}</transition>", label("priority", "Default,2"));
    let net = net_from(&file("", &storm));
    assert_eq!(net.places[2].capacity, Some(2));
    assert!(net.transitions[1].priority < net.transitions[0].priority);
}

#[test]
fn old_prom_names_the_events_of_a_log_and_gives_none_to_a_silent_transition() {
    let transition = |id, data| {
        format!(
            "<transition id='{id}'><toolspecific tool='ProM' version='5.2'>{data}</toolspecific></transition>"
        )
    };
    let event = transition("a", "<logevent><name>pay</name><type>start</type></logevent>");
    let silent = |net: &Net| Vec::from_iter(net.transitions.iter().map(|each| each.silent));
    let net = net_from(&file("", &(event + &transition("b", ""))));
    assert_eq!(net.transitions_by_name()["pay+start"], [1]);
    assert_eq!(silent(&net), [false, false, true]);
    assert_eq!(silent(&net_from(&file("", &transition("b", "")))), [false, false]);
}

#[test]
fn a_module_is_read_as_its_net() {
    let net = net_from(
        "<pnml><module><ports><port id='o'><input id='c'/></port></ports><net id='n' type='IPN'>\
         <place id='p' initialMarking='1'/><transition id='t'><receive idref='c'/>\
         <interaction><sender>a</sender></interaction></transition><arc source='p' target='t'/>\
         </net><finalmarkings><marking><place idref='p'/></marking></finalmarkings></module></pnml>",
    );
    assert_eq!(outline(&net), "t: Input p 1");
    assert!(warns(&net, "channels of an open net"));
}

#[test]
fn a_delay_is_left_out_only_if_it_says_nothing_or_time_is_ignored() {
    let delayed = |closure, bounds| {
        let delay = format!("<delay><interval closure='{closure}'>{bounds}</interval></delay>");
        file(TINA, &format!("<transition id='u'>{delay}</transition>"))
    };
    assert!(net_from(&delayed("closed-open", "<cn>0</cn><ci>infty</ci>")).warnings.is_empty());
    let time = TimeOptions { mode: Some(TimeMode::Ignore), horizon: None };
    for text in
        [delayed("closed", "<cn>0</cn><cn>2</cn>"), delayed("open", "<cn>0</cn><ci>infty</ci>")]
    {
        assert!(errors_of(&text).contains("reads the net without its delays"));
        let net = try_net_from(&text, &Overrides { time, ..Overrides::default() }).unwrap();
        assert!(warns(&net, "delays of a time Petri net"));
    }
}

#[test]
fn what_an_editor_would_simulate_otherwise_gets_a_warning() {
    let cases = format!(
        "<toolspecific tool='Yasper'>{}</toolspecific>",
        label("tokenCaseSensitive", "true")
    );
    let never =
        format!("<transition id='u'>{}{}</transition>", label("rate", "0"), label("timed", "true"));
    let markings = place(&(label("marking", "2") + &label("initialMarking", "3")));
    assert_eq!(tokens(&net_from(&file("PTNet", &markings))), [1, 0, 3]);
    for (content, expected) in [(place(&cases), "cases"), (never, "rate 0"), (markings, "differs")]
    {
        assert!(warns(&net_from(&file(YASPER, &content)), expected), "{content}");
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    let transition = |name, text| format!("<transition id='u'>{}</transition>", label(name, text));
    let two_weights = "<arc source='p' target='t'>\
                       <inscription><value>3</value><text>2</text></inscription></arc>";
    for (kind, content, expected) in [
        (YASPER, arc("t", "p", "RU", ""), "but its place is none"),
        (YASPER, transition("type", "OR"), "unknown kind of transition `OR`"),
        (RENEW, arc("p", "t", "multi-ordinary", ""), "flexible arc"),
        (RENEW, arc("p", "t", "ordinary", "x"), "not `x`"),
        (RENEW, transition("uplink", ":go()"), "<uplink> in <transition>"),
        (RENEW, place(&(label("initialMarking", "1") + &label("initialMarking", "2"))), "a second"),
        ("RefNet", place(&label("initialMarking", "3")), "Java value"),
        (TINA, arc("p", "t", "stopwatch", ""), "unknown kind of arc"),
        ("", arc("p", "t", "inhibition", "Default,0"), "weight above 0"),
        ("", two_weights.to_owned(), "one plain text"),
        ("", place(&label("type", "Colour")), "no <structure>"),
    ] {
        let error = errors_of(&file(kind, &content));
        assert!(error.contains(expected), "{content}: {error}");
    }
    assert!(errors_of("<pnml><module><net type='CP-net'/></module></pnml>").contains("executable"));
}
