(* JavaScript's values and operators. A number that is NaN there is an error here. *)
colset TRUTH = bool;
colset NUMBER = int;
colset TEXT = string;
colset VALUE = union Unset + Truth : TRUTH + Number : NUMBER + Text : TEXT;
fun truth' Unset = false | truth' (Truth b) = b | truth' (Number n) = n <> 0 | truth' (Text s) = s <> "";
fun not' v = Truth (not (truth' v));
fun numeric' Unset = NONE
  | numeric' (Truth b) = SOME (if b then 1 else 0)
  | numeric' (Number n) = SOME n
  | numeric' (Text "") = SOME 0
  | numeric' (Text s) = if List.all (fn c => Char.isDigit c orelse c = #"-") (explode s) then Int.fromString s else NONE;
fun number' v = case numeric' v of SOME n => n | NONE => raise Fail "a script computes with a value that is no number";
fun set' message v = if v = Unset then raise Fail message else v;
fun text' Unset = "undefined"
  | text' (Truth b) = Bool.toString b
  | text' (Number n) = if n < 0 then "-" ^ Int.toString (~ n) else Int.toString n
  | text' (Text s) = s;
fun plus' (Text a, b) = Text (a ^ text' b)
  | plus' (a, Text b) = Text (text' a ^ b)
  | plus' (a, b) = Number (number' a + number' b);
fun minus' (a, b) = Number (number' a - number' b);
fun times' (a, b) = Number (number' a * number' b);
fun remainder' (a, b) = Number (Int.rem (number' a, number' b));
fun order' (Text a, Text b) = SOME (String.compare (a, b))
  | order' (a, b) = case (numeric' a, numeric' b) of (SOME m, SOME n) => SOME (Int.compare (m, n)) | _ => NONE;
fun same' (a : VALUE, b) = Truth (a = b);
fun other' pair = not' (same' pair);
fun equal' (a, b) = Truth (a = b orelse order' (a, b) = SOME EQUAL);
fun unequal' pair = not' (equal' pair);
fun less' pair = Truth (order' pair = SOME LESS);
fun atMost' pair = Truth (order' pair = SOME LESS orelse order' pair = SOME EQUAL);
fun greater' (a, b) = less' (b, a);
fun atLeast' (a, b) = atMost' (b, a);
(* Unless this is negative, no edge takes a counter further from 0. *)
val bound = ~1;
fun within' (Number n) = bound < 0 orelse abs n <= bound
  | within' (Text s) = bound < 0 orelse String.size s <= bound
  | within' _ = true;
