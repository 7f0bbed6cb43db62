(* An array is a vector of references, so the rules for assignments hold for it too. *)

datatype 'a array = Cells' of 'a ref vector

val maxLen = Vector.maxLen
fun cells' (Cells' cells) = cells
fun fromVector v = Cells' (Vector.map ref v)
fun fromList l = fromVector (Vector.fromList l)
fun tabulate (n, f) = fromVector (Vector.tabulate (n, f))
fun array (n, x) = tabulate (n, fn _ => x)
fun length a = Vector.length (cells' a)
fun sub (a, i) = ! (Vector.sub (cells' a, i))
fun update (a, i, x) = Vector.sub (cells' a, i) := x
fun vector a = Vector.map ! (cells' a)
val toVector = vector
fun toList a = Vector.toList (vector a)
fun copyVec {src, dst, di} =
  if di < 0 orelse di + Vector.length src > length dst then raise Subscript
  else Vector.appi (fn (i, x) => update (dst, di + i, x)) src
fun copy {src, dst, di} = copyVec {src = vector src, dst = dst, di = di}

(* Each cell is read when its turn comes, since the function may change later ones. *)
fun modifyi f a = Vector.appi (fn (i, cell) => cell := f (i, !cell)) (cells' a)
fun modify f a = modifyi (fn (_, x) => f x) a
fun app f a = Vector.app (f o !) (cells' a)
fun appi f a = Vector.appi (fn (i, cell) => f (i, !cell)) (cells' a)
fun foldli f b a = Vector.foldli (fn (i, cell, b) => f (i, !cell, b)) b (cells' a)
fun foldri f b a = Vector.foldri (fn (i, cell, b) => f (i, !cell, b)) b (cells' a)
fun foldl f b a = foldli (fn (_, x, b) => f (x, b)) b a
fun foldr f b a = foldri (fn (_, x, b) => f (x, b)) b a
fun find p a = Vector.find p (vector a)
fun findi p a = Vector.findi p (vector a)
fun exists p a = Vector.exists (p o !) (cells' a)
fun all p a = Vector.all (p o !) (cells' a)
fun collate order (a, b) = Vector.collate order (vector a, vector b)
