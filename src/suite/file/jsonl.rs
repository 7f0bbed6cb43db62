//! Reads a suite in JSON Lines, a line at a time and with no copy of its strings.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::{Builder, Written};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::Input;
use crate::limits::Limits;
use crate::net::Call;
use crate::setting::Sentence;
use crate::suite::names::scalar;

const MAX_LINE_BYTES: u64 = 1 << 30;
/// A line takes up to this many times its size while it is read.
const EXPANSION: u64 = 8;

/// A test may have other fields, for its author's own use.
#[derive(Deserialize)]
#[serde(expecting = "a test: an object with `steps`")]
struct TestLine<'a> {
    name: Option<Text<'a>>,
    /// Anything but an object is its author's own.
    set: Option<Json>,
    #[serde(borrow)]
    steps: Vec<StepObject<'a>>,
}

/// A step may have no other fields, since a misspelt one would silently check less.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a step: an object with `transition` or `call`")]
struct StepObject<'a> {
    #[serde(borrow)]
    transition: Option<Text<'a>>,
    call: Option<String>,
    args: Option<serde_json::Map<String, Json>>,
    #[serde(default, deserialize_with = "even_null")]
    result: Option<Json>,
    binding: Option<Pairs<'a>>,
    draws: Option<Vec<Text<'a>>>,
    time: Option<f64>,
    expect: Option<Box<serde_json::Map<String, Json>>>,
    #[serde(rename = "comment")]
    _comment: Option<de::IgnoredAny>,
}

/// `null` is the result `()`, which is not the same as no result.
fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

pub(super) fn read(input: Input<'_>, builder: &mut Builder<'_>, limits: &Limits) -> Result<()> {
    let file = input.file;
    let decoder =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input.bytes);
    let mut reader = BufReader::with_capacity(1 << 16, decoder);
    let mut bytes = Vec::new();
    let mut pacer = limits.pacer();
    for line in 1.. {
        let error =
            |message: String| Diagnostic::error(message).at_line(&file, line as usize, None);
        bytes.clear();
        match reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes) {
            Ok(0) => break,
            Ok(read) if read as u64 == MAX_LINE_BYTES => {
                Err(error("a line may hold at most 1 GiB".into()))?
            }
            Ok(read) if read > 1 << 20 => limits.reserve(EXPANSION * read as u64)?,
            Ok(read) => pacer.spend(read as u64 / 16 + 1)?,
            Err(cause) => Err(error(format!("cannot read the file: {cause}")))?,
        }
        let text =
            str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
                error("this is not UTF-8 text".into())
                    .note("save the file as UTF-8, or as UTF-16 with a byte order mark")
            })?;
        // Files that are joined keep their byte order marks, and editors their end-of-file marks.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r', '\u{1a}']);
        for test in serde_json::Deserializer::from_str(text).into_iter::<TestLine<'_>>() {
            let test = test.map_err(|cause| match is_derived(text) {
                true => error("these are derived tests, and no suite".into()).advice(
                    Sentence::new("run them with an adapter for each PCO: `{}`", ["adapters"]),
                ),
                false => malformed(&cause, &file, line),
            })?;
            let is_whole = |it: &StepObject<'_>| {
                it.call.is_some()
                    || (it.transition.is_some() && it.args.is_none() && it.result.is_none())
            };
            if let Some(index) = test.steps.iter().position(|step| !is_whole(step)) {
                Err(error(format!(
                    "step {} has a missing field `transition`, or `call`",
                    index + 1
                )))?;
            }
            test.set
                .iter()
                .filter_map(Json::as_object)
                .for_each(|it| builder.compare_values(it, line));
            let steps = test.steps.into_iter().map(|step| builder.step(&step.into())).collect();
            builder.add_test(test.name.map(|name| name.0.into_owned()), line, steps);
        }
    }
    Ok(())
}

/// Whether the line is what `derive` writes.
fn is_derived(line: &str) -> bool {
    #[derive(Deserialize)]
    struct Derived {
        #[serde(rename = "executable")]
        _tests: de::IgnoredAny,
    }
    line.trim_start().starts_with('{') && serde_json::from_str::<Derived>(line).is_ok()
}

fn malformed(cause: &serde_json::Error, file: &str, line: u64) -> Diagnostic {
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    Diagnostic::error(message)
        .at_line(file, line as usize, Some(cause.column().max(1)))
        .note(r#"a suite has one whole test on each line: {"name": "...", "steps": [{"transition": "..."}]}"#)
}

impl<'a> From<StepObject<'a>> for Written<'a> {
    fn from(step: StepObject<'a>) -> Self {
        Self {
            transition: step.transition.map(|text| text.0).unwrap_or_default(),
            call: step.call.map(|name| Call {
                name,
                args: step.args.unwrap_or_default(),
                result: step.result,
            }),
            binding: step.binding.map(|pairs| pairs.0).unwrap_or_default(),
            draws: step
                .draws
                .map(|draws| draws.into_iter().map(|text| text.0.into_owned()).collect()),
            time: step.time,
            expect: step.expect.map(|places| *places),
        }
    }
}

/// A string, or a number or Boolean that stands for its CPN ML.
struct Text<'a>(Cow<'a, str>);

struct TextVisitor;

impl TextVisitor {
    fn other<'a, E>(value: impl Into<Json>) -> Result<Text<'a>, E> {
        Ok(Text(scalar(&value.into()).unwrap_or_default().into()))
    }
}

impl<'a> Visitor<'a> for TextVisitor {
    type Value = Text<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Text<'a>, E> {
        Ok(Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Text<'a>, E> {
        Self::other(text)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Text<'a>, E> {
        Self::other(truth)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Text<'a>, E> {
        Self::other(number)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Text<'a>, E> {
        Self::other(number)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Text<'a>, E> {
        Self::other(number)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

/// The entries of an object, in order.
struct Pairs<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

struct PairsVisitor;

impl<'a> Visitor<'a> for PairsVisitor {
    type Value = Pairs<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object from variables to values")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Pairs<'a>, M::Error> {
        let mut pairs = Vec::new();
        while let Some((Text(name), Text(value))) = map.next_entry()? {
            pairs.push((name, value));
        }
        Ok(Pairs(pairs))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Pairs<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(PairsVisitor)
    }
}
