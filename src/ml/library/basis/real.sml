(* The parts of Real that look at a number's form. *)

val radix = 2
val precision = 53
val minPos = 5E~324
val minNormalPos = 2.2250738585072014E~308
fun op *+ (a, b, c) = a * b + c + 0.0
fun op *- (a, b, c) = a * b - c + 0.0
fun signBit x = x < 0.0
fun sameSign (x, y) = signBit x = signBit y
fun copySign (x, y) = if sameSign (x, y) then x else ~ x
fun unordered (x, y) = Real.isNan x orelse Real.isNan y
fun op ?= pair = unordered pair orelse Real.== pair
fun compareReal (x, y) =
  if unordered (x, y) then IEEEReal.UNORDERED
  else if x < y then IEEEReal.LESS else if x > y then IEEEReal.GREATER else IEEEReal.EQUAL
fun class x =
  if Real.isNan x then IEEEReal.NAN
  else if not (Real.isFinite x) then IEEEReal.INF
  else if Real.== (x, 0.0) then IEEEReal.ZERO
  else if abs x < minNormalPos then IEEEReal.SUBNORMAL
  else IEEEReal.NORMAL
fun isNormal x = class x = IEEEReal.NORMAL
fun checkFloat x = if Real.isNan x then raise Div else if Real.isFinite x then x else raise Overflow
fun split x = {whole = Real.realTrunc x, frac = Real.realMod x}
fun toManExp x =
  let fun go (man, exp) =
        if abs man >= 1.0 then go (man / 2.0, exp + 1)
        else if abs man < 0.5 then go (man * 2.0, exp - 1)
        else {man = man, exp = exp}
  in if Real.isFinite x andalso Real.!= (x, 0.0) then go (x, 0) else {man = x, exp = 0} end
fun fromManExp {man, exp} = man * Math.pow (2.0, real (exp div 2)) * Math.pow (2.0, real (exp - exp div 2))
fun toLarge (x : real) = x
fun fromLarge (_ : IEEEReal.rounding_mode) (x : real) = x
fun scan next source = CPN'Scan.real next source
