use super::*;
use crate::threads::STACK_BYTES;

fn parse(bytes: &[u8]) -> Result<Element, String> {
    let limits = Limits::default();
    let read = || {
        let mut xml = Xml::new(Input::new("f", bytes)?, &limits);
        let root = xml.root()?;
        let root = xml.tree(root, &["omitted"])?;
        xml.finish().map(|()| root)
    };
    read().map_err(|error| error.to_string())
}

#[test]
fn a_tree_has_names_attributes_text_and_positions() {
    let text = "<p:a x='é&lt;' y=''>\r\n <omitted><c/></omitted>é<b\n>1&amp;\r\n<![CDATA[<]]>&#65;</b></p:a>";
    let root = parse(text.as_bytes()).unwrap();
    assert_eq!(root.name(), "a");
    assert_eq!(root.attributes().collect::<Vec<_>>(), [("x", "é<"), ("y", "")]);
    let [b] = &root.children[..] else { panic!("{root:?}") };
    assert_eq!((&*b.text, b.position.to_string(), b.text_line), ("1&\n<A", "2:26".into(), 3));
}

#[test]
fn the_encoding_comes_from_the_mark_or_the_declaration() {
    let declared = |label: &str| format!("<?xml version='1.0' encoding='{label}'?><a>é</a>");
    let wide = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let latin = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    for bytes in [
        latin(declared("iso-8859-1")),
        latin(format!("{}{}", "\n".repeat(300), declared("iso-8859-1"))),
        wide(declared("UTF-16")),
        wide(format!("\u{feff}{}", declared("UTF-8"))),
        declared("UTF-16").into_bytes(),
        format!("\u{feff}{}", declared("UTF-8")).into_bytes(),
    ] {
        assert_eq!(parse(&bytes).unwrap().text, "é");
    }
    assert!(parse(&latin(declared("UTF-8"))).unwrap_err().contains("not valid UTF-8"));
    assert!(parse(declared("klingon").as_bytes()).unwrap_err().contains("`klingon`"));
}

#[test]
fn bad_documents_are_refused_with_a_position() {
    for (text, expected) in [
        ("<a>\n <b></c></a>", "f:2:5: malformed XML"),
        ("<a>\n<b>", "f:2:4: malformed XML: the file ends"),
        ("<a><b", "f:1:4: malformed XML: tag not closed"),
        ("<a/><a/>", "f:1:5: malformed XML: a second root"),
        ("<a x='1' x='2'/>", "f:1:1: malformed XML in a tag"),
        ("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "f:1:34: the entity `&e;`"),
        ("<!DOCTYPE a [<!ENTITY e 'x'>]><a x='&e;'/>", "f:1:31: the entity `&e;`"),
        ("<?xml version='>' encoding='latin1'?><a/>", "f:1:1: malformed XML declaration"),
    ] {
        let error = parse(text.as_bytes()).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn nesting_is_limited() {
    let deep = || parse("<a>".repeat(100_000).as_bytes()).unwrap_err();
    let error = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(deep).unwrap();
    assert!(error.join().unwrap().contains("nest more than 2000 deep"));
}
