//! Strings and characters. Positions count characters, and a character is its code.

use super::{Entry, Exception, curried, extra, int, ml, pair, unary};
use crate::ml::Value;
use crate::ml::machine::{Machine, Run};

const SEARCH: &str = "string -> string -> bool";
const CLASS: &str = "char -> bool";

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    pair("^ String.^", "string * string -> string", |m, a, b| m.string(&[a.text()?, b.text()?].concat())),
    unary("String.size", "string -> int", |m, s| int(m.read_text(s)?.chars().count())),
    unary("substring String.substring", "string * int * int -> string", substring),
    unary("explode String.explode", "string -> char list", |m, s| {
        m.spend(s.text()?.len() as u64 * 4)?;
        m.list(s.text()?.chars().map(|c| (code(c), 1)).collect())
    }),
    unary("concat String.concat CPN'concat", "string list -> string", concatenate),
    unary("str String.str", "char -> string", |m, c| m.string(character(c)?.encode_utf8(&mut [0; 4]))),
    curried("String.isPrefix", SEARCH, |m, a, b| Ok(Value::Bool(b.text()?.starts_with(m.read_text(a)?)))),
    curried("String.isSuffix", SEARCH, |m, a, b| Ok(Value::Bool(b.text()?.ends_with(m.read_text(a)?)))),
    curried("String.isSubstring", SEARCH, |m, a, b| Ok(Value::Bool(m.read_text(b)?.contains(a.text()?)))),
    unary("String.toString", "string -> string", |m, s| m.string(&escaped(s.text()?, Language::Ml))),
    unary("String.toCString", "string -> string", |m, s| m.string(&escaped(s.text()?, Language::C))),
    extra("String.scan", "fun f next = CPN'Scan.all CPN'Scan.char next"),
    extra("String.fromString", "fun f s = StringCvt.scanString String.scan s"),
    extra("String.fromCString", "fun f s = StringCvt.scanString (CPN'Scan.all CPN'Scan.charOfC) s"),
    extra("String.maxSize", "val n = 16777215"),
    extra("String.rev", "fun f s = implode (rev (explode s))"),
    extra("String.implodeRev", "fun f l = implode (rev l)"),
    extra("String.concatWithMap", "fun f between g l = String.concatWith between (map g l)"),
    ml("isSubstring", "val f = String.isSubstring"),
    ml("makelist", r#"fun f show l = "[" ^ String.concatWithMap "," show l ^ "]""#),
    ml("basename", r##"fun f path =
        let val path = if String.isSuffix "/" path then S.left (path, String.size path - 1) else path
        in List.last (String.fields (fn c => c = #"/") path) end"##),
    ml("S.left", "fun f (s, n) = substring (s, 0, n)"),
    ml("S.right", "fun f (s, n) = substring (s, String.size s - n, n)"),
    ml("implode String.implode", "fun f l = concat (map str l)"),
    ml("String.sub", "fun f (s, i) = hd (explode (substring (s, i, 1)))"),
    ml("String.extract", "fun f (s, i, n) = substring (s, i, getOpt (n, String.size s - i))"),
    ml("String.concatWith", r#"fun f _ [] = "" | f between (s :: l) = concat (s :: map (fn s => between ^ s) l)"#),
    ml("String.map", "fun f g s = implode (map g (explode s))"),
    ml("String.translate", "fun f g s = concat (map g (explode s))"),
    ml("String.fields", "fun f p s =
        let fun go [] field l = rev (implode (rev field) :: l)
              | go (c :: s) field l =
                  if p c then go s [] (implode (rev field) :: l) else go s (c :: field) l
        in go (explode s) [] [] end"),
    ml("String.tokens", r#"fun f p s = List.filter (fn s => s <> "") (String.fields p s)"#),
    ml("String.collate", "fun f c (a, b) = List.collate c (explode a, explode b)"),
    ml("StringCvt.padLeft", "fun f c n s = implode ((n - String.size s)`c) ^ s"),
    ml("StringCvt.padRight", "fun f c n s = s ^ implode ((n - String.size s)`c)"),

    unary("ord Char.ord", "char -> int", |_, c| Ok(c.clone())),
    unary("chr Char.chr", "int -> char", |_, n| match n.int()? {
        0..=255 => Ok(n.clone()),
        _ => Exception::Chr.raise(),
    }),
    extra("Char.minChar", "val c = chr 0"),
    extra("Char.maxChar", "val c = chr 255"),
    extra("Char.maxOrd", "val n = 255"),
    ml("Char.succ", "fun f c = chr (ord c + 1)"),
    ml("Char.pred", "fun f c = chr (ord c - 1)"),
    ml("Char.toString", "fun f c = String.toString (str c)"),
    extra("Char.toCString", "fun f c = String.toCString (str c)"),
    extra("Char.scan", "fun f next = CPN'Scan.char next"),
    ml("Char.fromString", "fun f s = StringCvt.scanString Char.scan s"),
    extra("Char.fromCString", "fun f s = StringCvt.scanString CPN'Scan.charOfC s"),
    ml("Char.contains", "fun f s c = String.isSubstring (str c) s"),
    ml("Char.notContains", "fun f s c = not (Char.contains s c)"),
    unary("Char.toLower", "char -> char", |_, c| Ok(code(character(c)?.to_ascii_lowercase()))),
    unary("Char.toUpper", "char -> char", |_, c| Ok(code(character(c)?.to_ascii_uppercase()))),
    unary("Char.isAlpha", CLASS, |_, c| is(c, char::is_ascii_alphabetic)),
    unary("Char.isAlphaNum", CLASS, |_, c| is(c, char::is_ascii_alphanumeric)),
    unary("Char.isAscii", CLASS, |_, c| is(c, char::is_ascii)),
    unary("Char.isCntrl", CLASS, |_, c| is(c, char::is_ascii_control)),
    unary("Char.isDigit", CLASS, |_, c| is(c, char::is_ascii_digit)),
    unary("Char.isGraph", CLASS, |_, c| is(c, char::is_ascii_graphic)),
    unary("Char.isHexDigit", CLASS, |_, c| is(c, char::is_ascii_hexdigit)),
    unary("Char.isLower", CLASS, |_, c| is(c, char::is_ascii_lowercase)),
    unary("Char.isUpper", CLASS, |_, c| is(c, char::is_ascii_uppercase)),
    unary("Char.isPrint", CLASS, |_, c| is(c, |c| matches!(c, ' '..='~'))),
    unary("Char.isPunct", CLASS, |_, c| is(c, char::is_ascii_punctuation)),
    unary("Char.isSpace", CLASS, |_, c| is(c, |c| matches!(c, '\t'..='\r' | ' '))),
];

impl Machine<'_> {
    pub(in crate::ml) fn string(&mut self, text: &str) -> Run<Value> {
        self.spend(4 + text.len() as u64 / 2).map(|()| Value::String(text.into()))
    }

    /// A string that is about to be read through.
    pub(super) fn read_text<'v>(&mut self, string: &'v Value) -> Run<&'v str> {
        self.spend(string.text()?.len() as u64 / 16).and_then(|()| string.text())
    }
}

/// Whose escape sequences to write.
#[derive(Clone, Copy)]
enum Language {
    Ml,
    C,
}

fn escaped(text: &str, language: Language) -> String {
    let mut out = String::new();
    for c in text.chars() {
        let code = u32::from(c);
        match (c, language) {
            ('"' | '\\', _) | ('?' | '\'', Language::C) => out.extend(['\\', c]),
            (' '..='~', _) => out.push(c),
            ('\x07'..='\r', _) => out.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
            ('\u{100}'.., _) => out.push_str(&format!("\\u{code:04X}")),
            (_, Language::C) => out.push_str(&format!("\\{code:03o}")),
            (..' ', _) => out.extend(['\\', '^', char::from(code as u8 + b'@')]),
            _ => out.push_str(&format!("\\{code}")),
        }
    }
    out
}

fn code(c: char) -> Value {
    Value::Int(u32::from(c).into())
}

fn character(code: &Value) -> Run<char> {
    let c = u32::try_from(code.int()?).ok().and_then(char::from_u32);
    c.map_or_else(|| Exception::Chr.raise(), Ok)
}

fn is(c: &Value, class: fn(&char) -> bool) -> Run<Value> {
    Ok(Value::Bool(class(&character(c)?)))
}

fn substring(machine: &mut Machine<'_>, arguments: &Value) -> Run<Value> {
    let [text, start, length] = arguments.parts()?;
    let text = machine.read_text(text)?;
    let offset = |text: &str, characters: i64| {
        let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
        let offset =
            usize::try_from(characters).ok().and_then(|characters| offsets.nth(characters));
        offset.map_or_else(|| Exception::Subscript.raise(), Ok)
    };
    let rest = &text[offset(text, start.int()?)?..];
    machine.string(&rest[..offset(rest, length.int()?)?])
}

fn concatenate(machine: &mut Machine<'_>, strings: &Value) -> Run<Value> {
    let mut whole = String::new();
    for part in strings.items()?.iter() {
        machine.spend(1 + part.text()?.len() as u64 / 4)?;
        whole.push_str(part.text()?);
    }
    machine.string(&whole)
}
