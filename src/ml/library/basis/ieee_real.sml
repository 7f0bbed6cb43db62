datatype real_order = LESS | EQUAL | GREATER | UNORDERED
datatype float_class = NAN | INF | ZERO | NORMAL | SUBNORMAL
fun getRoundingMode () = IEEEReal.TO_NEAREST
