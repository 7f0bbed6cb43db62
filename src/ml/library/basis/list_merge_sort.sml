(* SML/NJ's sort is not stable, and models see the order in which it leaves ties. That order
   follows from three choices: runs may ascend or descend, neighbouring runs are merged in rounds,
   and each round goes the other way. With `compare`, EQUAL drops the later operand. *)

fun sortBy' compare l =
  let
    (* `taken` is reversed, and starts with `last`. A run ends at the order `stop`. *)
    fun extend (stop, order, taken as last :: _, rest as x :: more) =
          (case order (last, x) of
             EQUAL => extend (stop, order, taken, more)
           | found => if found = stop then (taken, rest) else extend (stop, order, x :: taken, more))
      | extend (_, _, taken, rest) = (taken, rest)
    fun runs ([], found) = found
      | runs ([x], found) = [x] :: found
      | runs (x :: y :: rest, found) =
          case compare (x, y) of
            EQUAL => runs (x :: rest, found)
          | LESS => let val (run, rest) = extend (GREATER, compare, [y, x], rest)
                    in runs (rest, rev run :: found) end
          | GREATER => let val (run, rest) = extend (GREATER, fn (a, b) => compare (b, a), [y, x], rest)
                       in runs (rest, run :: found) end
    fun merge (a as x :: xs, b as y :: ys, out) =
          (case compare (x, y) of
             LESS => merge (xs, b, x :: out)
           | EQUAL => merge (a, ys, out)
           | GREATER => merge (a, ys, y :: out))
      | merge (a, b, out) = List.revAppend (out, a ^^ b)
    fun rounds (a :: b :: rest, merged) = rounds (rest, merge (a, b, []) :: merged)
      | rounds (rest, merged) =
          case rest ^^ merged of [] => [] | [all] => all | many => rounds (many, [])
  in rounds (runs (l, []), []) end

fun sort greater l = sortBy' (fn pair => if greater pair then GREATER else LESS) l
fun uniqueSort compare l = sortBy' compare l
fun sorted greater (x :: (l as y :: _)) = not (greater (x, y)) andalso sorted greater l
  | sorted _ _ = true
