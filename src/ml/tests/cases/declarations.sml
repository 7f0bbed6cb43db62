colset RANGE = int with ~2..3;
colset BIG = intinf;
colset SUB = subset INT with [5, 1, 3];
colset EVEN = subset RANGE by (fn n => n mod 2 = 0);
colset BIT = int with 0..1;
colset BITS = list BIT with 1..3;
colset SUBS = list SUB with 0..2;
colset NUMBERS = list INT;
colset CODE = string with "a".."c" and 0..2;
colset ANSWER = bool with (no, yes);
colset TOKEN = unit with token;
colset NODE = index node with 2..4;

(* Pairs with many ties in their keys. *)
fun keyed keys = ListPair.zip (keys, List.tabulate (length keys, fn i => i));
val ties = keyed [2, 1, 2, 1, 1, 2, 0, 3, 3, 1, 0, 2, 2, 3, 0, 1, 1];
val fewTies = keyed [1, 1, 0, 0, 2, 1, 2, 0, 1];
fun byKey order ((a : int, _ : int), (b : int, _ : int)) = order (a, b);

val reals = [0.0, 1.0, 100.0, 123456.0, 1E7, 123456789012.0, 1E12, 1234567890123.0, 1.5E20, 0.1,
             0.0001, 0.00012345, 1.5E~5, 1E100, 2.5, 0.5, 0.125, ~3.25, 999.9996, 0.1 + 0.2, 1.005,
             2.675, 0.004, 0.006, 0.0006, 9.5, ~0.001, 1.0 / 3.0, 1.0 / 0.0, ~1.0 / 0.0];
val nan = 0.0 / 0.0;
fun texts style = String.concatWith " " (map (Real.fmt style) reals);
val show = Option.map Real.toString;
fun scanned scan text = Option.map (fn (x, rest) => (x, implode rest)) (scan List.getItem (explode text));
fun both (a, b) = (Substring.base a, Substring.base b);
val slice = Substring.substring ("..ab, c,,d ..", 2, 9);
fun on (year, month, day) (hour, minute, second) =
  Date.date {year = year, month = month, day = day, hour = hour, minute = minute, second = second, offset = NONE};
val morning = on (2024, Date.Mar, 4) (9, 5, 7);
fun times n f = List.tabulate (n, fn _ => f ());

val hidden = 1;
signature SHOWN = sig
  type t
  datatype 'a shape = Dot | Line of 'a * int
  exception Odd of int
  val make : int -> t and count : t -> int
  structure Inner : sig val deep : int end
end;
structure Narrow : SHOWN where type t = int = struct
  type t = int
  datatype 'a shape = Dot | Line of 'a * int
  exception Odd of int
  val hidden = 100
  fun make n = n + hidden
  fun count n = n + 0
  structure Inner = struct val deep = 5 val hidden = 7 end
end;
signature WIDER = sig include SHOWN val extra : int end;
structure Wide :> WIDER = struct open Narrow val extra = 3 val hidden = 50 end;
structure Twice = struct val hidden = 9 end;
structure Twice = struct val other = 2 end;
structure Late = struct val seen = 4 val hidden = 8 end : sig val seen : int end;
structure Text = String;

fun minus (a, b) = a - b;
local infix 9 minus in val nine = 10 minus 1 end;
local val unused = 0 in infix 6 plus fun a plus b = a + b end;
structure Fixed = struct infix 3 minus val two = 3 minus 1 end;
datatype tree = Leaf | Fork of forest withtype forest = tree list;
abstype counter = Counter of int with val zero = Counter 0 fun up (Counter n) = Counter (n + 1) fun read (Counter n) = n end;
exception Failure = Fail;
