use std::sync::Arc;

use crate::formats::{Overrides, errors_of, net_from, try_net_from};
use crate::limits::Limits;
use crate::net::{Net, PlaceId, expand};

/// Expands a short notation: `(add a b)` is an operator with subterms, `$x` a variable, `#c` a
/// constant, `(#f a)` a call, `*S` all of a sort, and a number itself. `<..>` is kept.
fn xml(term: &str) -> String {
    let spaced = term.replace('(', " ( ").replace(')', " ) ");
    let (mut words, mut open, mut out) = (spaced.split_whitespace(), Vec::new(), String::new());
    while let Some(word) = words.next() {
        if word != ")" && !open.is_empty() {
            out += "<subterm>";
        }
        out += &match word.split_at(1) {
            ("(", _) => {
                let (name, attribute) = match words.next().unwrap().split_at(1) {
                    ("#", id) => ("useroperator".to_owned(), format!("declaration='{id}'")),
                    ("/", id) => ("partitionelementof".to_owned(), format!("refpartition='{id}'")),
                    (first, rest) => (format!("{first}{rest}"), String::new()),
                };
                out += &format!("<{name} {attribute}>");
                open.push(name);
                continue;
            }
            (")", _) => format!("</{}>", open.pop().unwrap()),
            ("$", id) => format!("<variable refvariable='{id}'/>"),
            ("#", id) => format!("<useroperator declaration='{id}'/>"),
            ("*", id) => format!("<all>{}</all>", sort(id)),
            ("<", _) => word.replace('~', " "),
            _ => format!("<numberconstant value='{word}'><integer/></numberconstant>"),
        };
        if !open.is_empty() {
            out += "</subterm>";
        }
    }
    out
}

fn sort(id: &str) -> String {
    if id.starts_with('<') { id.to_owned() } else { format!("<usersort declaration='{id}'/>") }
}

fn label(name: &str, content: &str) -> String {
    format!("<{name}><structure>{content}</structure></{name}>")
}

/// Uses come before declarations, names repeat, and some hide those of the ML library.
fn model(nodes: &str) -> String {
    let (c, r) = (sort("C"), sort("R"));
    let constants = |names: [&str; 3], prefix: &str| {
        names.map(|name| format!("<feconstant id='{prefix}{name}' name='{name}'/>")).concat()
    };
    let declarations = format!(
        "<variabledecl id='x' name='x'>{c}</variabledecl>
         <variabledecl id='n' name='a'>{r}</variabledecl>
         <namedoperator id='twice' name='twice'><parameter>
           <variabledecl id='m' name='b'><multisetsort>{c}</multisetsort></variabledecl>
           </parameter><def>{}</def></namedoperator>
         <namedoperator id='k' name='k'><parameter/><def>{}</def></namedoperator>
         <partition id='P' name='P'>{c}
           <partitionelement id='low' name='low'>{}{}</partitionelement>
           <partitionelement id='high' name='high'>{}</partitionelement></partition>
         <namedsort id='CR' name='C * R'><productsort>{c}{r}</productsort></namedsort>
         <namedsort id='C' name='C'><cyclicenumeration>{}</cyclicenumeration></namedsort>
         <namedsort id='D' name='Multiset'><finiteenumeration>{}</finiteenumeration></namedsort>
         <namedsort id='Alias' name='Bool'>{c}</namedsort>
         <namedsort id='R' name='R'><finiteintrange start='-1' end='1'/></namedsort>",
        xml("(scalarproduct 2 $m)"),
        xml("3"),
        xml("#a"),
        xml("#b"),
        xml("#c"),
        constants(["a", "b", "c"], ""),
        constants(["c", "not", "true"], "d"),
    );
    let declarations =
        label("declaration", &format!("<declarations>{declarations}</declarations>"));
    format!("<pnml><net><page>{nodes}</page>{declarations}</net></pnml>")
}

fn place(colours: &str, term: &str) -> String {
    let labels = label("type", &sort(colours)) + &label("hlinitialMarking", &xml(term));
    format!("<place id='p'>{labels}</place>")
}

fn tokens(net: &Net) -> String {
    net.show_tokens(PlaceId(0), &net.places[0].initial).replace(' ', "")
}

fn bindings(net: &Arc<Net>) -> Vec<String> {
    let ground = expand(net, &Limits::default()).unwrap();
    (0..ground.transition_count()).map(|t| net.show_binding(&ground.binding(t))).collect()
}

#[test]
fn every_operator_gives_its_value() {
    let last = "<finiteintrangeconstant~value='1'><finiteintrange~start='-1'~end='1'/></finiteintrangeconstant>";
    for (colours, term, expected) in [
        ("C", "(add (numberof 2 #a) (add #c #a))", "3`a++1`c"),
        ("Alias", "(subtract (numberof 2 *C) #a (numberof 5 #b))", "1`a++2`c"),
        ("C", "(add (successor #c) (predecessor #a))", "1`a++1`c"),
        ("C", "(#twice (add #low (numberof #k #b)))", "2`a++8`b"),
        ("C", "<empty><usersort~declaration='C'/></empty>", "empty"),
        ("D", "(tuple #dc)", "1`c"),
        ("P", "(add (/P #b) (/P #c) #high)", "1`low++2`high"),
        ("R", &format!("(add (successor {last}) (predecessor 1))"), "1`~1++1`0"),
        ("CR", "(tuple #low (add 1 1))", "2`(a,1)++2`(b,1)"),
        ("<dot/>", "(numberof (cardinality (tuple *C *D)) <dotconstant/>)", "9"),
        ("<integer/>", "(subtraction (mult 2 (addition 1 2 3)) (subtraction 1 -4))", "1`7"),
        ("<natural/>", "(add (div 7 2) (mod 7 2) (cardinalityof (#twice #a) #a))", "1`1++1`2++1`3"),
    ] {
        assert_eq!(tokens(&net_from(&model(&place(colours, term)))), expected, "{term}");
    }
}

#[test]
fn every_condition_selects_its_bindings() {
    let truth = "<booleanconstant~value='true'/>";
    for (condition, expected) in [
        ("(inequality $x #b)", "a c"),
        ("(or (lessthan $x #b) (not (lessthanorequal $x #b)))", "a c"),
        ("(and (greaterthan $x #a) (greaterthanorequal #b $x))", "b"),
        (&format!("(imply (equality $x #a) (not {truth}))"), "b c"),
        ("(equality $x #low)", "a b"),
        ("(ltp (/P $x) #high)", "a b"),
        ("(gtp (/P $x) #low)", "c"),
        ("(contains #low $x)", "a b"),
        ("(contains (add #a #c) (add $x #a))", "c"),
        ("(inequality (add $x #a) (numberof 2 #a))", "b c"),
        ("(equality (tuple $x #dc) (tuple #c #dc))", "c"),
        ("(and (lt $n 1) (gt $n -1) (leq $n 0) (geq $n 0))", "0"),
    ] {
        let condition = label("condition", &xml(condition));
        let net = net_from(&model(&format!("<transition id='t'>{condition}</transition>")));
        let values: Vec<_> = bindings(&net).iter().map(|text| text[7..8].to_owned()).collect();
        assert_eq!(values.join(" "), expected, "{condition}");
    }
}

#[test]
fn a_tuple_on_an_input_binds_only_what_can_be_there() {
    let arc = label("hlinscription", &xml("(numberof 1 (tuple $x $n))"));
    let nodes = place("CR", "(tuple #b 1)")
        + &format!("<transition id='t'/><arc source='p' target='t'>{arc}</arc>");
    assert_eq!(bindings(&net_from(&model(&nodes))), ["t {x = b, a = 1}"]);
}

#[test]
fn a_binding_gives_a_constant_by_its_name() {
    let content = "<namedsort id='S'><finiteenumeration><feconstant id='s1' name='1'/>\
                   </finiteenumeration></namedsort>\
                   <variabledecl id='v'><usersort declaration='S'/></variabledecl>";
    let nodes = label("declaration", &format!("<declarations>{content}</declarations>"))
        + &format!(
            "<transition id='t'>{}</transition>",
            label("condition", &xml("(equality $v #s1)"))
        );
    assert_eq!(bindings(&net_from(&model(&nodes))), ["t {v = 1}"]);
}

#[test]
fn a_setting_replaces_an_operator_without_parameters() {
    let set = |name: &str| {
        let overrides =
            Overrides { values: vec![(name.into(), "5".into())], ..Overrides::default() };
        try_net_from(&model(&place("C", "(numberof #k #b)")), &overrides)
    };
    assert_eq!(tokens(&set("k").unwrap()), "5`b");
    assert!(set("unknown").unwrap_err().to_string().contains("unknown"));
}

#[test]
fn token_classes_become_colours() {
    let net =
        net_from("<pnml><net><place id='p' initialMarking='Red,2,Unused,0,Blue,1'/></net></pnml>");
    assert_eq!(tokens(&net), "1`Blue++2`Red");
}

#[test]
fn bad_terms_and_declarations_are_refused() {
    let declared =
        |text: &str| label("declaration", &format!("<declarations>{text}</declarations>"));
    for (nodes, expected) in [
        (place("C", "#dc"), "expected a multiset over C, but <useroperator> is a value of"),
        (place("CR", "(tuple #a #a)"), "expected a value of R"),
        (place("C", "#z"), "no constant or operator has the id `z`"),
        (place("Z", "#a"), "no sort has the id `Z`"),
        (place("C", "(successor #a #b)"), "<successor> takes 1"),
        (place("C", "(#twice)"), "`twice` does not take 0 operands"),
        (place("C", "(listappend #a)"), "<listappend> is not a term of symmetric nets"),
        (place("C", "$x"), "the initial marking of p"),
        (place("R", "2"), "the initial marking of p"),
        (place("<integer/>", "<all><integer/></all>"), "needs a finite sort"),
        (
            declared("<namedsort id='S'><usersort declaration='S'/></namedsort>"),
            "defined by itself",
        ),
        (declared("<namedsort id='C'><dot/></namedsort>"), "a second sort has the id `C`"),
        (declared("<arbitrarysort id='S'/>"), "not a declaration of symmetric nets"),
        (place("C", "#a") + "<transition id='t'/><arc source='p' target='t'/>", "which colours"),
    ] {
        let error = errors_of(&model(&nodes));
        assert!(error.contains(expected), "{nodes}: {error}");
    }
}
