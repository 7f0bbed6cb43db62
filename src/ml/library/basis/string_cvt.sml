(* Readers of characters. *)

type ('a, 'source) reader = 'source -> ('a * 'source) option
type cs = char list

fun splitl p next source =
  let fun go (source, taken) =
        case Option.mapPartial (Option.filter (fn (c, _) => p c)) (next source) of
          SOME (c, rest) => go (rest, c :: taken)
        | NONE => (implode (rev taken), source)
  in go (source, []) end
fun takel p next source = #1 (splitl p next source)
fun dropl p next source = #2 (splitl p next source)
fun skipWS next source = dropl Char.isSpace next source
fun scanString scan text = Option.map (fn (x, _ : cs) => x) (scan List.getItem (explode text))
