//! Files, sockets, the wall clock and the simulator's own state. These have types, so that models
//! which mention them can be checked, but to evaluate one is an error. See [`discarding`] for the
//! exception.

use super::{Entry, canonical, meaning, ml, named};
use crate::ml::machine::{Cause, Machine, Purpose, Refusal, Run};
use crate::ml::names::{Binding, Meaning};
use crate::ml::object::Object;
use crate::ml::{EffectKind, Effects, Value};

pub(in crate::ml) fn refused_io(_: &mut Machine<'_>, name: &str, _: &Value) -> Run<Value> {
    let refusal = if Substitute::of(name).is_some() { Refusal::Write } else { Refusal::Io };
    Cause::Refused(name.into(), refusal).fail()
}

const fn io(names: &'static str, ty: &'static str) -> Entry {
    named(names, ty, refused_io).with(EffectKind::Io)
}

/// What a function of input or output gives when writes are discarded.
#[derive(Clone, Copy)]
enum Substitute {
    Nothing,
    /// `"."`, for the folder of the logs.
    Folder,
    /// An [undrawn](crate::ml::undrawn) value, which may be written but may decide nothing.
    Unknown,
}

impl Substitute {
    fn of(name: &str) -> Option<Self> {
        Some(match name.rsplit('.').next()? {
            "print" | "output" | "output1" | "output_ms" | "outputSubstr" => Self::Nothing,
            "openOut" | "openAppend" | "closeOut" | "flushOut" => Self::Nothing,
            "mkDir" | "remove" | "setTopOutputDir" => Self::Nothing,
            _ if name.starts_with("Output.init") => Self::Nothing,
            member if member == "getDir" || name.starts_with("Output.get") => Self::Folder,
            "step" | "inst" | "now" | "tod" | "time_of_day" => Self::Unknown,
            _ => return None,
        })
    }

    fn give(self, machine: &mut Machine<'_>, name: &str) -> Run<Value> {
        match (self, machine.purpose) {
            (Self::Nothing, _) => Ok(Value::Unit),
            (Self::Folder, _) => Ok(Value::String(".".into())),
            // An undrawn value may not outlive its evaluation.
            (Self::Unknown, Purpose::Declaration | Purpose::Folding) => {
                Cause::Refused(name.into(), Refusal::RunDependent).fail()
            }
            (Self::Unknown, _) => Ok(machine.unknown(name, Refusal::RunDependent)),
        }
    }
}

/// What a name of the library means when writes are discarded.
pub(in crate::ml) fn discarding(name: &str, binding: Binding) -> Binding {
    let name = canonical(name).into_owned();
    let is_io = binding.effects.find(EffectKind::Io).is_some();
    if let Some(substitute) = Substitute::of(&name).filter(|_| is_io) {
        let function = Object::Method(Box::new(move |machine, _| substitute.give(machine, &name)));
        return Binding {
            meaning: Meaning::Value(function.into()),
            effects: Effects::default(),
            ..binding
        };
    }
    match &binding.meaning {
        Meaning::Value(function) if name.starts_with("Date.") || name.starts_with("Time.") => {
            Binding { meaning: Meaning::Value(passing_undrawn(function.clone())), ..binding }
        }
        _ => binding,
    }
}

/// Makes a function in ML give an undrawn result for an undrawn argument, as those in Rust do. A
/// log may then hold `Date.toString (Date.fromTimeLocal (Time.now ()))`.
fn passing_undrawn(function: Value) -> Value {
    if !matches!(function, Value::Opaque(_)) {
        return function;
    }
    let call = move |machine: &mut Machine<'_>, argument: &Value| {
        machine.call(&function, argument.clone()).map(passing_undrawn)
    };
    Object::Method(Box::new(call)).into()
}

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("TextIO.stdIn", "instream", || Meaning::Value(Value::Unit)),
    meaning("TextIO.stdOut TextIO.stdErr", "outstream", || Meaning::Value(Value::Unit)),
    io("print TextIO.print use CPN'use", "string -> unit"),
    io("TextIO.openIn TextIO.openString", "string -> instream"),
    io("TextIO.openOut TextIO.openAppend", "string -> outstream"),
    io("TextIO.closeIn", "instream -> unit"),
    io("TextIO.closeOut TextIO.flushOut", "outstream -> unit"),
    io("TextIO.output", "outstream * string -> unit"),
    io("TextIO.output1", "outstream * char -> unit"),
    io("TextIO.input TextIO.inputAll", "instream -> string"),
    io("TextIO.inputN", "instream * int -> string"),
    io("TextIO.inputLine", "instream -> string option"),
    io("TextIO.input1 TextIO.lookahead", "instream -> char option"),
    io("TextIO.endOfStream", "instream -> bool"),
    io("TextIO.outputSubstr", "outstream * substring -> unit"),
    ml("OS.Path.concat", r#"fun f ("", b) = b | f (a, b) = if String.isSuffix "/" a then a ^ b else a ^ "/" ^ b"#),
    ml("Output.myConcat", r#"fun f (a, b) = a ^ "/" ^ b"#),
    io("OS.FileSys.isDir", "string -> bool"),
    io("OS.FileSys.access", "string * 'mode list -> bool"),
    io("Time.now", "unit -> Time.time"),
    io("time_of_day", "unit -> real"),
    io("OS.FileSys.getDir Output.getSimOutputDir Output.getTopOutputDir Output.getModelDir
        Output.getModelName Output.getSimLogfileDir Output.getRepOutputDir Output.getRepLogfileDir", "unit -> string"),
    io("OS.FileSys.chDir OS.FileSys.mkDir OS.FileSys.remove Output.setTopOutputDir", "string -> unit"),
    io("OS.Process.system", "string -> int"),
    io("OS.Process.getEnv", "string -> string option"),
    io("Output.initSimOutputDir Output.initTopOutputDir Output.initRepOutputDir
        Output.initSimLogfileDir Output.initRepLogfileDir", "unit -> unit"),
    io("step inst tod", "unit -> int"),
    io("CPN'Replications.nreplications CPN'Replications.run Replications.nreplications Replications.run", "int -> unit"),

    io("openConnection ConnManagementLayer.openConnection", "string * string * int -> unit"),
    io("acceptConnection ConnManagementLayer.acceptConnection", "string * int -> unit"),
    io("closeConnection ConnManagementLayer.closeConnection", "string -> unit"),
    io("canreceive ConnManagementLayer.canreceive", "string -> bool"),
    io("send ConnManagementLayer.send", "string * 'a * ('a -> Word8Vector.vector) -> unit"),
    io("receive ConnManagementLayer.receive", "string * (Word8Vector.vector -> 'a) -> 'a"),
    io("stringEncode Byte.stringToBytes", "string -> Word8Vector.vector"),
    io("stringDecode Byte.bytesToString", "Word8Vector.vector -> string"),
    io("integerEncode", "int -> Word8Vector.vector"),
    io("integerDecode", "Word8Vector.vector -> int"),
];
