(* A substring is a string, a start and a length. *)

datatype substring = Slice' of string * int * int

fun substring (s, i, n) =
  if i < 0 orelse n < 0 orelse i + n > String.size s then raise Subscript else Slice' (s, i, n)
fun extract (s, i, n) = substring (s, i, getOpt (n, String.size s - i))
fun full s = Slice' (s, 0, String.size s)
fun base (Slice' parts) = parts
fun string s = String.substring (base s)
fun size (Slice' (_, _, n)) = n
fun isEmpty s = size s = 0
fun slice (Slice' (s, start, length), i, n) =
  let val n = getOpt (n, length - i)
  in if i < 0 orelse n < 0 orelse i + n > length then raise Subscript else Slice' (s, start + i, n) end
fun sub (s, i) = String.sub (string (slice (s, i, SOME 1)), 0)
fun splitAt (s, i) = (slice (s, 0, SOME i), slice (s, i, NONE))
fun triml k s = slice (s, Int.min (k, size s), NONE)
fun trimr k s = slice (s, 0, SOME (Int.max (size s - k, 0)))
fun first s = if isEmpty s then NONE else SOME (sub (s, 0))
fun getc s = Option.map (fn c => (c, triml 1 s)) (first s)
fun span (Slice' (s, i, _), Slice' (t, j, n)) =
  if s <> t orelse j + n < i then raise Span else Slice' (s, i, j + n - i)

fun explode s = String.explode (string s)
fun concat l = String.concat (map string l)
fun concatWith between l = String.concatWith between (map string l)
fun isPrefix part s = String.isPrefix part (string s)
fun isSuffix part s = String.isSuffix part (string s)
fun isSubstring part s = String.isSubstring part (string s)
fun compare (a, b) = String.compare (string a, string b)
fun collate order (a, b) = List.collate order (explode a, explode b)
fun translate f s = String.translate f (string s)

fun leading' p chars =
  let fun go (c :: rest, n) = if p c then go (rest, n + 1) else n | go ([], n) = n in go (chars, 0) end
fun splitl p s = splitAt (s, leading' p (explode s))
fun splitr p s = splitAt (s, size s - leading' p (rev (explode s)))
fun takel p s = #1 (splitl p s)
fun dropl p s = #2 (splitl p s)
fun taker p s = #2 (splitr p s)
fun dropr p s = #1 (splitr p s)
fun position part s =
  let fun go i = if i = size s orelse isPrefix part (triml i s) then splitAt (s, i) else go (i + 1)
  in go 0 end
fun fields p s =
  let fun cut (field, (start, found)) =
        (start + String.size field + 1, slice (s, start, SOME (String.size field)) :: found)
  in rev (#2 (List.foldl cut (0, []) (String.fields p (string s)))) end
fun tokens p s = List.filter (not o isEmpty) (fields p s)

fun app f s = List.app f (explode s)
fun foldl f a s = List.foldl f a (explode s)
fun foldr f a s = List.foldr f a (explode s)
