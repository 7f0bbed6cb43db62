(* Models handle these around their input and output, although nothing here raises them. *)

exception Io of {name : string, function : string, cause : exn}
exception ClosedStream
