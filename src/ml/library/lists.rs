//! Lists: the common parts of `List` and `ListPair`, and the list functions of CPN Tools.

use super::{Entry, Exception, curried, int, meaning, ml, pair, unary};
use crate::ml::machine::{CELL, Machine, Run};
use crate::ml::names::Meaning;
use crate::ml::term::Constructor;
use crate::ml::{List, Value};

#[rustfmt::skip]
pub(super) const ENTRIES: &[Entry] = &[
    meaning("nil", "'a list", || Meaning::Constant(Value::list([]))),
    meaning("::", "'a * 'a list -> 'a list", || Meaning::Constructor(Constructor::Cons)),
    pair("^^ List.@", "'a list * 'a list -> 'a list", append),
    unary("null List.null", "'a list -> bool", |_, l| Ok(Value::Bool(l.items()?.is_empty()))),
    unary("length List.length", "'a list -> int", length),
    unary("hd List.hd CPN'hd", "'a list -> 'a", |_, l| or_empty(l.items()?.iter().next().cloned())),
    unary("tl List.tl CPN'tl", "'a list -> 'a list", |_, l| or_empty(l.items()?.split().map(|s| Value::List(s.1)))),
    unary("rev List.rev", "'a list -> 'a list", reverse),
    pair("List.nth nth CPN'nth", "'a list * int -> 'a", nth),
    pair("List.take", "'a list * int -> 'a list", take),
    pair("List.drop", "'a list * int -> 'a list", |m, l, n| skip(m, l, n).map(Value::List)),
    curried("map List.map CPN'map", "('a -> 'b) -> 'a list -> 'b list", map),
    curried("List.filter", "('a -> bool) -> 'a list -> 'a list", filter),
    curried("List.exists", "('a -> bool) -> 'a list -> bool", |m, p, l| any(m, p, l, true).map(Value::Bool)),
    curried("List.all", "('a -> bool) -> 'a list -> bool", |m, p, l| Ok(Value::Bool(!any(m, p, l, false)?))),
    ml("List.last", "fun f [] = raise Empty | f [x] = x | f (_ :: l) = f l"),
    ml("List.getItem", "fun f [] = NONE | f (x :: l) = SOME (x, l)"),
    ml("List.revAppend", "fun f (a, b) = rev a ^^ b"),
    ml("List.concat", "fun f lists = foldr op ^^ [] lists"),
    ml("foldl List.foldl", "fun f _ a [] = a | f g a (x :: l) = f g (g (x, a)) l"),
    ml("foldr List.foldr", "fun f g a l = foldl g a (rev l)"),
    ml("app List.app CPN'app", "fun f _ [] = () | f g (x :: l) = (g x; f g l)"),
    curried("CPN'first", "('a -> bool) -> 'a list -> 'a list", first),
    ml("List.find", "fun f p l = case CPN'first p l of [x] => SOME x | _ => NONE"),
    ml("List.mapPartial", "fun f g l = map valOf (List.filter isSome (map g l))"),
    ml("List.partition", "fun f p l =
        let fun go ([], a, b) = (rev a, rev b)
              | go (x :: l, a, b) = if p x then go (l, x :: a, b) else go (l, a, x :: b)
        in go (l, [], []) end"),
    ml("List.tabulate", "fun f (n, g) =
        let fun go i l = if i = n then rev l else go (i + 1) (g i :: l)
        in if n < 0 then raise Size else go 0 [] end"),
    ml("List.collate", "fun f _ ([], []) = EQUAL | f _ ([], _) = LESS | f _ (_, []) = GREATER
        | f c (x :: a, y :: b) = case c (x, y) of EQUAL => f c (a, b) | order => order"),

    ml("ListPair.zip", "fun f (a, b) =
        let fun go (x :: a) (y :: b) l = go a b ((x, y) :: l) | go _ _ l = rev l in go a b [] end"),
    ml("ListPair.zipEq", "fun f (a, b) =
        if length a = length b then ListPair.zip (a, b) else raise ListPair.UnequalLengths"),
    ml("ListPair.unzip", "fun f l = (map (fn (x, _) => x) l, map (fn (_, y) => y) l)"),
    ml("ListPair.map", "fun f g lists = map g (ListPair.zip lists)"),
    ml("ListPair.app", "fun f g lists = app g (ListPair.zip lists)"),
    ml("ListPair.all", "fun f p lists = List.all p (ListPair.zip lists)"),
    ml("ListPair.exists", "fun f p lists = List.exists p (ListPair.zip lists)"),
    ml("ListPair.allEq", "fun f p (a, b) = length a = length b andalso ListPair.all p (a, b)"),
    ml("ListPair.foldl", "fun f g a lists = foldl (fn ((x, y), a) => g (x, y, a)) a (ListPair.zip lists)"),
    ml("ListPair.foldr", "fun f g a lists = foldr (fn ((x, y), a) => g (x, y, a)) a (ListPair.zip lists)"),

    // The order of ties shows, if `less` is such as `op <=`. CPN Tools cuts the list into ascending
    // runs, and merges a run with those before it as a binary counter carries. A tie goes to the
    // earlier run, or with `unique` to the later one alone.
    ml("CPN'sort", "fun f unique less l =
        let fun merge (later as x :: xs, earlier as y :: ys, out) =
                  if less (x, y) then merge (xs, earlier, x :: out)
                  else if unique andalso not (less (y, x)) then merge (xs, ys, x :: out)
                  else merge (later, ys, y :: out)
              | merge (later, earlier, out) = List.revAppend (out, later ^^ earlier)
            fun cut (x, (run as last :: _) :: runs) =
                  if less (last, x) then (x :: run) :: runs else [x] :: run :: runs
              | cut (x, _) = [[x]]
            fun push (run, SOME earlier :: digits) = NONE :: push (merge (run, earlier, []), digits)
              | push (run, NONE :: digits) = SOME run :: digits
              | push (run, []) = [SOME run]
            val digits = foldr (fn (run, digits) => push (rev run, digits)) [] (foldl cut [] l)
        in foldl (fn (run, later) => merge (later, getOpt (run, []), [])) [] digits end"),
    ml("sort sort_ms", "fun f less l = CPN'sort false less l"),
    ml("unique_sort", "fun f less l = CPN'sort true less l"),
    ml("sort_int_list", "fun f [] = raise Match | f l = sort Int.< l"),
    ml("pos", "fun f x l =
        let fun go (_, []) = raise Match | go (i, y :: l) = if x = y then i else go (i + 1, l)
        in go (0, l) end"),
    ml("flatten", "fun f lists = List.concat lists"),
    ml("fmap", "fun f g l = List.concat (map g l)"),
    ml("predlist", "fun f p l = List.exists p l"),
    ml("mapfilter", "fun f (g, l) = List.mapPartial (fn x => case !g x of (true, y) => SOME y | _ => NONE) l"),
    ml("split", "fun f (n, l, taken) =
        (List.drop (l, n), List.revAppend (taken, List.take (l, n))) handle Subscript => raise Match"),
    curried("mem", "''a list -> ''a -> bool", |m, l, x| member(m, l.items()?, x).map(Value::Bool)),
    curried("ins", "'a list -> 'a -> 'a list", |m, l, x| append(m, l, &Value::list([x.clone()]))),
    ml("ins_new", "fun f l x = if mem l x then l else ins l x"),
    curried("rm", "''a -> ''a list -> ''a list", remove),
    ml("rmall", "fun f x l = List.filter (fn y => x <> y) l"),
    ml("remdupl", "fun f l = foldr (fn (x, kept) => if mem kept x then kept else x :: kept) [] l"),
    ml("contains", "fun f a b = List.all (mem a) b"),
    ml("contains_all", "fun f a b = b <<= a"),
    ml("union", "fun f a b = a ^^ b"),
    // Of an element that `a` has more often than `b`, the first copies stay.
    ml("intersect", "fun f a b = rev (Multiset.monus (rev a, Multiset.monus (a, b)))"),
    ml("listsub", "fun f a b = List.@ (a -- b, [])"),
];

impl Machine<'_> {
    /// A new list that has each value `count` times in a row.
    pub(super) fn list(&mut self, runs: Vec<(Value, u64)>) -> Run<Value> {
        self.spend(CELL * runs.len() as u64)?;
        Ok(Value::List(List::default().prepend_runs(runs.into_iter())))
    }
}

fn or_empty(value: Option<Value>) -> Run<Value> {
    value.map_or_else(|| Exception::Empty.raise(), Ok)
}

pub(super) fn append(machine: &mut Machine<'_>, a: &Value, b: &Value) -> Run<Value> {
    let (front, back) = (a.items()?, b.items()?);
    if back.is_empty() {
        Ok(a.clone())
    } else {
        machine.prepend(front.runs(), back.clone()).map(Value::List)
    }
}

pub(super) fn length(machine: &mut Machine<'_>, list: &Value) -> Run<Value> {
    machine.spend(1)?;
    int(list.items()?.length())
}

fn reverse(machine: &mut Machine<'_>, list: &Value) -> Run<Value> {
    let reversed = list.items()?.runs().try_fold(List::default(), |reversed, (item, count)| {
        machine.spend(CELL).map(|()| reversed.prepend(item.clone(), count))
    });
    reversed.map(Value::List)
}

/// The list without its first `count` elements.
fn skip(machine: &mut Machine<'_>, list: &Value, count: &Value) -> Run<List> {
    let rest = u64::try_from(count.int()?)
        .ok()
        .and_then(|count| list.items().ok()?.skip(count, &mut machine.fuel));
    machine.spend(0)?;
    rest.map_or_else(|| Exception::Subscript.raise(), Ok)
}

fn nth(machine: &mut Machine<'_>, list: &Value, position: &Value) -> Run<Value> {
    let item = skip(machine, list, position)?.iter().next().cloned();
    item.map_or_else(|| Exception::Subscript.raise(), Ok)
}

fn take(machine: &mut Machine<'_>, list: &Value, count: &Value) -> Run<Value> {
    skip(machine, list, count)?;
    let mut wanted = count.int()? as u64;
    let runs = list.items()?.runs().map_while(|(item, count)| {
        let taken = count.min(wanted);
        wanted -= taken;
        (taken > 0).then_some((item, taken))
    });
    machine.prepend(runs, List::default()).map(Value::List)
}

fn map(machine: &mut Machine<'_>, function: &Value, list: &Value) -> Run<Value> {
    let start = machine.stack.len();
    for item in list.items()?.iter() {
        machine.spend(CELL)?;
        let image = machine.call_on(function, item)?;
        machine.stack.push(image);
    }
    let images = machine.stack.drain(start..).map(|image| (image, 1));
    Ok(Value::List(List::default().prepend_runs(images)))
}

fn holds(machine: &mut Machine<'_>, predicate: &Value, item: &Value) -> Run<bool> {
    machine.spend(CELL)?;
    machine.call_on(predicate, item)?.into_truth()
}

fn filter(machine: &mut Machine<'_>, predicate: &Value, list: &Value) -> Run<Value> {
    let kept = list.items()?.iter().filter_map(|item| {
        holds(machine, predicate, item).map(|keep| keep.then(|| item.clone())).transpose()
    });
    kept.collect::<Run<_>>().map(Value::List)
}

/// The first element for which the predicate holds, as a list of at most one.
fn first(machine: &mut Machine<'_>, predicate: &Value, list: &Value) -> Run<Value> {
    for item in list.items()?.iter() {
        if holds(machine, predicate, item)? {
            return Ok(Value::list([item.clone()]));
        }
    }
    Ok(Value::list([]))
}

/// Whether the predicate gives `wanted` for some element.
fn any(machine: &mut Machine<'_>, predicate: &Value, list: &Value, wanted: bool) -> Run<bool> {
    for item in list.items()?.iter() {
        if holds(machine, predicate, item)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

/// How much of a list comes before an element.
struct Before {
    runs: usize,
    elements: u64,
}

/// Where the first `wanted` is.
fn find(machine: &mut Machine<'_>, list: &List, wanted: &Value) -> Run<Option<Before>> {
    let mut before = 0_u64;
    for (position, (item, count)) in list.runs().enumerate() {
        machine.spend(1)?;
        if machine.equal(item, wanted)? {
            return Ok(Some(Before { runs: position, elements: before }));
        }
        before = before.saturating_add(count);
    }
    Ok(None)
}

fn member(machine: &mut Machine<'_>, list: &List, wanted: &Value) -> Run<bool> {
    Ok(find(machine, list, wanted)?.is_some())
}

fn remove(machine: &mut Machine<'_>, unwanted: &Value, list: &Value) -> Run<Value> {
    let Some(Before { runs, elements }) = find(machine, list.items()?, unwanted)? else {
        return Ok(list.clone());
    };
    let rest = skip(machine, list, &int(u128::from(elements) + 1)?)?;
    machine.prepend(list.items()?.runs().take(runs), rest).map(Value::List)
}
