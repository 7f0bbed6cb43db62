(* The `scan` function of each type. Each takes a reader of characters and its source, and gives
   the value that the source starts with and what follows it. *)

fun andThen' found f = Option.mapPartial f found
fun oneOf' chars next source = andThen' (next source) (Option.filter (fn (c, _) => Char.contains chars c))
fun digit' c =
  if Char.isDigit c then ord c - 48 else if Char.isHexDigit c then ord (Char.toLower c) - 87 else 16
fun number' base digits = foldl (fn (c, n) => n * base + digit' c) 0 (explode digits)
fun digits' base next source =
  Option.filter (fn (digits, _) => digits <> "") (StringCvt.splitl (fn c => digit' c < base) next source)
fun sign' next source =
  case oneOf' "+-~" next source of SOME (c, rest) => (c <> #"+", rest) | NONE => (false, source)

(* The source after a word, of which `spellings` gives the ways to write each letter. *)
fun past' spellings word next source =
  let fun step (c, source) = andThen' source (Option.map #2 o oneOf' (spellings c) next)
  in foldl step (SOME source) (explode word) end
fun after' word = past' (fn c => implode [c, Char.toUpper c]) word
fun first' [] _ = NONE
  | first' (x :: l) f = case f x of NONE => first' l f | found => found

(* A prefix such as `0x` counts only if a digit follows it. *)
fun natural' prefixes radix next source =
  let val base = case radix of StringCvt.BIN => 2 | StringCvt.OCT => 8 | StringCvt.DEC => 10 | _ => 16
      val found = first' (prefixes ^^ [""]) (fn prefix => andThen' (after' prefix next source) (digits' base next))
  in Option.map (fn (digits, rest) => (number' base digits, rest)) found end

fun int radix next source =
  let val (negative, source) = sign' next (StringCvt.skipWS next source)
      val found = natural' (if radix = StringCvt.HEX then ["0x"] else []) radix next source
  in Option.map (fn (n, rest) => (if negative then ~ n else n, rest)) found end

fun word radix next source =
  let val prefixes = if radix = StringCvt.HEX then ["0wx", "0x"] else ["0w"]
      fun checked (n, rest) = if n > 0x7FFFFFFF then raise Overflow else (Word.fromInt n, rest)
  in Option.map checked (natural' prefixes radix next (StringCvt.skipWS next source)) end

fun bool next source =
  first' [true, false] (fn truth =>
    Option.map (fn rest => (truth, rest)) (past' str (Bool.toString truth) next (StringCvt.skipWS next source)))

(* The sign, the digits before the point, and those after it. *)
fun decimal next source =
  let val (negative, source) = sign' next (StringCvt.skipWS next source)
      val (whole, source) = StringCvt.splitl Char.isDigit next source
      val (fraction, rest) = getOpt (andThen' (after' "." next source) (digits' 10 next), ("", source))
  in if whole ^ fraction = "" then NONE else SOME ((negative, whole, fraction), rest) end

fun real next source =
  andThen' (decimal next source) (fn ((negative, whole, fraction), source) =>
    let fun signed (negative, source) =
          Option.map (fn (digits, rest) => ((if negative then "E~" else "E") ^ digits, rest))
            (digits' 10 next source)
        val (exponent, rest) = getOpt (andThen' (after' "e" next source) (signed o sign' next), ("", source))
        val text = concat [if negative then "~0" else "0", whole, ".", fraction, "0", exponent]
    in Option.map (fn x => (x, rest)) (Real.fromString text) end)

(* A character by its code, written in `fewest` to `most` digits. *)
fun code' (base, fewest, most) next source =
  let fun go (count, n, source) =
        case andThen' (next source) (Option.filter (fn (c, _) => count < most andalso digit' c < base)) of
          SOME (c, rest) => go (count + 1, n * base + digit' c, rest)
        | NONE => if count < fewest orelse n > 255 then NONE else SOME (chr n, source)
  in go (0, 0, source) end

(* A printable character, or what `escape` reads after a backslash. *)
fun escaped' escape next source =
  let val named = ListPair.zip (explode "abtnvfr\\\"", explode "\a\b\t\n\v\f\r\\\"")
  in case next source of
       SOME (#"\\", source) => andThen' (next source) (fn (c, rest) =>
         case List.find (fn (name, _) => name = c) named of
           SOME (_, meant) => SOME (meant, rest)
         | NONE => escape (c, source, rest))
     | found => andThen' found (Option.filter (fn (c, _) => Char.isPrint c))
  end

fun char next source =
  let fun control (c, rest) = if ord c div 32 = 2 then SOME (chr (ord c - 64), rest) else NONE
      fun escape (#"^", _, rest) = andThen' (next rest) control
        | escape (#"u", _, rest) = code' (16, 4, 4) next rest
        | escape (c, source, rest) =
            if Char.isSpace c then andThen' (after' "\\" next (StringCvt.skipWS next rest)) (char next)
            else code' (10, 3, 3) next source
  in escaped' escape next source end

fun charOfC next source =
  let fun escape (#"x", _, rest) = code' (16, 1, 8) next rest
        | escape (c, source, rest) =
            if Char.contains "?'" c then SOME (c, rest) else code' (8, 1, 3) next source
  in escaped' escape next source end

(* As many characters as `char` reads. It fails only if there is text and its first is wrong. *)
fun all char next source =
  let fun go (source, taken) =
        case char next source of
          SOME (c, rest) => go (rest, c :: taken)
        | NONE => if null taken andalso isSome (next source) then NONE else SOME (implode (rev taken), source)
  in go (source, []) end
