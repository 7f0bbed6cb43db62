//! Files, sockets, the wall clock and the simulator's own state. These have types, so that models
//! which mention them can be checked, but to evaluate one is an error. See [`discarding`] for the
//! exception.

use super::{Entry, canonical, meaning, ml, named};
use crate::ml::machine::{Cause, Machine, Purpose, Run};
use crate::ml::names::{Binding, Meaning};
use crate::ml::object::{Method, Object};
use crate::ml::{EffectKind, Effects, Value};

pub(in crate::ml) fn refused_io(_: &mut Machine<'_>, name: &str, _: &Value) -> Run<Value> {
    Cause::Refused(name.into(), "does input or output, which model code may not").fail()
}

const fn io(names: &'static str, ty: &'static str) -> Entry {
    named(names, ty, refused_io).with(EffectKind::Io)
}

/// What a function of the library becomes when writes are discarded. One that writes does nothing,
/// and a folder for logs is `.`. The number of the step and the wall clock give a value that may be
/// written, but that fails where the net would depend on it.
pub(in crate::ml) fn discarding(name: &str, binding: Binding) -> Binding {
    if binding.effects.find(EffectKind::Io).is_none() {
        return binding;
    }
    let name = canonical(name).into_owned();
    let member = name.rsplit('.').next().unwrap_or_default();
    let run: Box<Method> = match member {
        "print" | "output" | "output1" | "output_ms" | "outputSubstr" | "openOut"
        | "openAppend" | "closeOut" | "flushOut" | "mkDir" | "remove" | "setTopOutputDir" => {
            Box::new(|_, _| Ok(Value::Unit))
        }
        _ if name.starts_with("Output.init") => Box::new(|_, _| Ok(Value::Unit)),
        _ if name.starts_with("Output.get") || member == "getDir" => {
            Box::new(|_, _| Ok(Value::String(".".into())))
        }
        "step" | "inst" | "now" | "tod" | "time_of_day" => {
            Box::new(move |machine, argument| match machine.purpose {
                Purpose::Declaration | Purpose::Folding => refused_io(machine, &name, argument),
                _ => Ok(machine.unknown(&name, "depends on the run, so it may only be written")),
            })
        }
        _ => return binding,
    };
    let meaning = Meaning::Value(Object::Method(run).into());
    Binding { meaning, effects: Effects::default(), ..binding }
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
