(* The Gregorian calendar. The local time zone is UTC, so that a graph is the same everywhere. *)

datatype weekday = Mon | Tue | Wed | Thu | Fri | Sat | Sun
datatype month = Jan | Feb | Mar | Apr | May | Jun | Jul | Aug | Sep | Oct | Nov | Dec
(* The seconds since 1970 began, the offset west of UTC, and whether it is summer time. *)
datatype date = Date' of int * Time.time option * bool option
exception Date

val months' = [Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec]
val monthNames' = String.tokens Char.isSpace
  "January February March April May June July August September October November December"
val dayNames' = String.tokens Char.isSpace "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"
fun short' name = substring (name, 0, 3)

(* The days from the start of 1970 to that of a month, which counts from 0. A year is taken to
   start in March, which puts its leap day last. *)
fun start' (year, month) =
  let val (y, m) = (year + (month - 2) div 12, (month - 2) mod 12)
  in 365 * y + y div 4 - y div 100 + y div 400 + (153 * m + 2) div 5 - 719468 end

fun seconds' (Date' (n, _, _)) = n
fun days' d = seconds' d div 86400
fun offset (Date' (_, offset, _)) = offset
fun isDst (Date' (_, _, summer)) = summer
fun second d = seconds' d mod 60
fun minute d = seconds' d div 60 mod 60
fun hour d = seconds' d div 3600 mod 24
fun year d =
  let fun down y = if start' (y, 0) > days' d then down (y - 1) else y
  in down (1971 + days' d * 400 div 146097) end
fun month' d =
  let val y = year d fun down m = if start' (y, m) > days' d then down (m - 1) else m in down 11 end
fun month d = List.nth (months', month' d)
fun day d = days' d - start' (year d, month' d) + 1
fun yearDay d = days' d - start' (year d, 0)
fun sinceSunday' d = (days' d + 4) mod 7
fun weekDay d = List.nth ([Sun, Mon, Tue, Wed, Thu, Fri, Sat], sinceSunday' d)

(* A field past its range carries into the next. *)
fun date {year, month, day, hour, minute, second, offset} =
  let val days = start' (year, pos month months') + day - 1
      val withinDay = Option.map (fn t => Time.fromSeconds (Int.rem (Time.toSeconds t, 86400)))
  in if year < 0 then raise Date
     else Date' (((days * 24 + hour) * 60 + minute) * 60 + second, withinDay offset, NONE)
  end

fun localOffset () = Time.zeroTime
fun fromTimeUniv t = Date' (Time.toSeconds t, SOME Time.zeroTime, SOME false)
val fromTimeLocal = fromTimeUniv
fun toTime d = Time.+ (Time.fromSeconds (seconds' d), getOpt (offset d, Time.zeroTime))
fun compare (a, b) = Int.compare (seconds' a, seconds' b)

fun fmt format d =
  let fun padded fill width n = StringCvt.padLeft fill width (Int.toString n)
      val two = padded #"0" 2
      fun week sinceFirstDay = two ((yearDay d + 7 - sinceFirstDay) div 7)
      fun field #"a" = short' (field #"A")
        | field #"A" = List.nth (dayNames', sinceSunday' d)
        | field #"b" = short' (field #"B")
        | field #"B" = List.nth (monthNames', month' d)
        | field #"c" = concat [fmt "%a %b " d, padded #" " 2 (day d), fmt " %X %Y" d]
        | field #"d" = two (day d)
        | field #"H" = two (hour d)
        | field #"I" = two ((hour d + 11) mod 12 + 1)
        | field #"j" = padded #"0" 3 (yearDay d + 1)
        | field #"m" = two (month' d + 1)
        | field #"M" = two (minute d)
        | field #"p" = if hour d < 12 then "AM" else "PM"
        | field #"S" = two (second d)
        | field #"U" = week (sinceSunday' d)
        | field #"w" = Int.toString (sinceSunday' d)
        | field #"W" = week ((sinceSunday' d + 6) mod 7)
        | field #"x" = fmt "%m/%d/%y" d
        | field #"X" = fmt "%H:%M:%S" d
        | field #"y" = two (year d mod 100)
        | field #"Y" = Int.toString (year d)
        | field #"Z" = if isSome (isDst d) then "UTC" else ""
        | field other = str other
      fun go (#"%" :: c :: rest, out) = go (rest, field c :: out)
        | go (c :: rest, out) = go (rest, str c :: out)
        | go ([], out) = concat (rev out)
  in go (explode format, []) end
val toString = fmt "%c"

(* Reads the 24 characters that `toString` writes. *)
fun scan next source =
  let fun take (0, chars, source) = (implode (rev chars), source)
        | take (n, chars, source) = let val (c, rest) = valOf (next source) in take (n - 1, c :: chars, rest) end
      val (text, rest) = take (24, [], StringCvt.skipWS next source)
      val number = valOf o Int.fromString
      fun position name names = pos name (map short' names)
  in case String.tokens (Char.contains " :") text of
       [weekDay, month, day, hour, minute, second, year] =>
         (position weekDay dayNames';
          SOME (date {year = number year, month = List.nth (months', position month monthNames'),
                      day = number day, hour = number hour, minute = number minute,
                      second = number second, offset = NONE}, rest))
     | _ => NONE
  end
  handle Option => NONE | Match => NONE
fun fromString text = StringCvt.scanString scan text
