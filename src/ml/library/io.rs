//! Files, sockets and the simulator's own state. These have types, so that models which mention
//! them can be checked, but to evaluate one is an error.

use super::{Entry, meaning, named};
use crate::ml::machine::Cause;
use crate::ml::names::Meaning;
use crate::ml::{EffectKind, Value};

const fn io(names: &'static str, ty: &'static str) -> Entry {
    named(names, ty, |_, name, _| {
        Cause::Refused(name.into(), "does input or output, which model code may not").fail()
    })
    .with(EffectKind::Io)
}

fn discard() -> Meaning {
    Meaning::Value(crate::ml::object::Object::Method(Box::new(|_, _| Ok(Value::Unit))).into())
}

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("TextIO.stdIn", "instream", || Meaning::Value(Value::Unit)),
    meaning("TextIO.stdOut TextIO.stdErr", "outstream", || Meaning::Value(Value::Unit)),
    io("print TextIO.print use", "string -> unit"),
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
    io("OS.Path.concat", "string * string -> string"),
    io("OS.FileSys.getDir Output.getSimOutputDir Output.getTopOutputDir Output.getModelDir
        Output.getModelName Output.getSimLogfileDir Output.getRepOutputDir", "unit -> string"),
    io("OS.FileSys.chDir OS.FileSys.mkDir OS.FileSys.remove Output.setTopOutputDir", "string -> unit"),
    io("OS.Process.system", "string -> int"),
    io("OS.Process.getEnv", "string -> string option"),
    io("Output.initSimOutputDir Output.initTopOutputDir Output.initRepOutputDir", "unit -> unit"),
    io("step inst", "unit -> int"),
    io("CPN'Replications.nreplications CPN'Replications.run", "int -> unit"),

    meaning("Discarding.TextIO.openOut Discarding.TextIO.openAppend", "string -> outstream", discard),
    meaning("Discarding.TextIO.closeOut", "outstream -> unit", discard),
    meaning("Discarding.TextIO.output", "outstream * string -> unit", discard),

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
