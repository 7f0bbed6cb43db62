(* Spans of real time, in whole microseconds. They have nothing to do with a net's clock. *)

datatype time = Microseconds' of int
exception Time

val zeroTime = Microseconds' 0
val fromMicroseconds = fn n => Microseconds' n
fun toMicroseconds (Microseconds' n) = n
fun fromNanoseconds n = Microseconds' (Int.quot (n, 1000))
fun fromMilliseconds n = Microseconds' (n * 1000)
fun fromSeconds n = Microseconds' (n * 1000000)
fun fromReal x = Microseconds' (trunc (x * 1E6))
fun toNanoseconds t = toMicroseconds t * 1000
fun toMilliseconds t = Int.quot (toMicroseconds t, 1000)
fun toSeconds t = Int.quot (toMicroseconds t, 1000000)
fun toReal t = real (toMicroseconds t) * 1E~6

fun fmt digits (Microseconds' n) =
  let val kept = Int.max (0, Int.min (digits, 6))
      val (unit, scale) = (IntInf.pow (10, 6 - kept), IntInf.pow (10, kept))
      (* A tie goes to the even digit. *)
      val rounded = (abs n + (unit - 1 + abs n div unit mod 2) div 2) div unit
      val fraction = StringCvt.padLeft #"0" kept (Int.toString (rounded mod scale))
  in concat [if n < 0 then "~" else "", Int.toString (rounded div scale),
             if kept = 0 then "" else "." ^ StringCvt.padRight #"0" digits fraction]
  end
val toString = fmt 3

fun scan next source =
  let fun time ((negative, whole, fraction), rest) =
        let val digits = whole ^ substring (fraction ^ "000000", 0, 6)
            val n = valOf (Int.fromString digits)
        in (Microseconds' (if negative then ~ n else n), rest) end
  in Option.map time (CPN'Scan.decimal next source) end
fun fromString text = StringCvt.scanString scan text

fun both' f (a, b) = f (toMicroseconds a, toMicroseconds b)
val compare = both' Int.compare
val op < = both' Int.<
val op <= = both' Int.<=
val op > = both' Int.>
val op >= = both' Int.>=
val op + = fromMicroseconds o both' Int.+
val op - = fromMicroseconds o both' Int.-
