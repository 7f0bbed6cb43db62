(* What SML/NJ adds to the List of the Basis. *)

fun foldli f a l = #2 (foldl (fn (x, (i, a)) => (i + 1, f (i, x, a))) (0, a) l)
fun numbered' l = rev (foldli (fn (i, x, pairs) => (i, x) :: pairs) [] l)
fun foldri f a l = foldr (fn ((i, x), a) => f (i, x, a)) a (numbered' l)
fun appi f l = app f (numbered' l)
fun mapi f l = map f (numbered' l)
fun mapPartiali f l = List.mapPartial f (numbered' l)
fun findi p l = List.find p (numbered' l)
fun revMap f l = rev (map f l)
fun revMapi f l = rev (mapi f l)
fun revMapPartial f l = rev (List.mapPartial f l)
fun revMapPartiali f l = rev (mapPartiali f l)
fun concatMap f l = List.concat (map f l)
fun concatMapi f l = List.concat (mapi f l)
fun reduce _ unit [] = unit | reduce f _ (x :: l) = foldl f x l

fun unfoldr next source =
  let fun go (source, l) = case next source of SOME (x, rest) => go (rest, x :: l) | NONE => l
  in go (source, []) end
fun unfoldl next source = rev (unfoldr next source)

fun foldMapl f g a l = foldl (fn (x, a) => f (g x, a)) a l
fun foldMapr f g a l = foldr (fn (x, a) => f (g x, a)) a l

val sub = List.nth
fun splitAt (l, n) = (List.take (l, n), List.drop (l, n))
fun update (l, i, x) = List.take (l, i) ^^ x :: List.drop (l, i + 1)
