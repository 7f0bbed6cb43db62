use std::sync::Arc;

use super::{all_fail, all_hold, declared, messages, text, truth};
use crate::diagnostic::Source;
use crate::ml::names::Meaning;
use crate::ml::{Environment, library};

#[test]
fn every_entry_of_the_library_compiles() {
    for name in library::entry_names() {
        let meaning = library::binding(name).unwrap().meaning;
        assert!(!matches!(meaning, Meaning::Poisoned(_)), "{name}: {meaning:?}");
    }
}

#[test]
fn the_core_language() {
    let declarations = r#"
        datatype 'a tree = Leaf | ExprNode of 'a tree * 'a * 'a tree
        fun insert x Leaf = ExprNode (Leaf, x, Leaf)
          | insert x (t as ExprNode (l, y, r)) =
              if x < y then ExprNode (insert x l, y, r) else if x > y then ExprNode (l, y, insert x r) else t
        fun flat Leaf = [] | flat (ExprNode (l, x, r)) = flat l ^^ x :: flat r
        fun even 0 = true | even n = odd (n - 1) and odd 0 = false | odd n = even (n - 1)
        exception Bad of int; type point = {x : int, y : int}
        fun norm ({x, ...} : point) = x (* a (* nested *) comment *)
        infixr 5 +++>; fun a +++> b = a - b
        local val hidden = 2 in val shown = hidden * 2 end
        structure S : sig val f : int -> int end = struct val k = 3 fun f x = x + k end
        val rec fact = fn 0 => 1 | n => n * fact (n - 1)
        val (first, second :: _) = (1, [2, 3]) globref g = 7; val @"odd name" = 0x1F"#;
    let conditions = r#"
        flat (foldl (fn (x, t) => insert x t) Leaf [3, 1, 2, 3]) = [1, 2, 3]
        even 20000 andalso odd 7
        ((raise Bad 3) handle Div => 0 | Bad n => n) = 3 andalso (1 div 0 handle Div => 9) = 9
        norm {y = 1, x = 2} = 2 andalso #2 (1, "a") = "a" andalso map #a [{a = 1, b = 2}] = [1]
        10 +++> 4 +++> 1 = 7 andalso shown = 4 andalso S.f 1 = 4 andalso let open S in f 0 = 3 end
        (fact 5, first, second, !g, @"odd name") = (120, 1, 2, 7, 31)
        let fun id x = x in (id 1, id "a") = (1, "a") end
        let val r = ref 0 in while !r < 5 do inc r; !r = 5 end
        let fun add a b c = a * 100 + b * 10 + c val f = add 1 in map (f 2) [3, 4] = [123, 124] end
        let val n = 2 fun a 0 = n | a k = b (k - 1) and b k = (fn () => a k) () in b 3 = 2 end
        (~7 div 2, ~7 mod 2, Int.quot (~7, 2), round 2.5, floor ~0.5) = (~4, 1, ~3, 2, ~1)
        "a\n\065\   \b" = implode [#"a", chr 10, #"A", #"b"] andalso Real.max (1.0, 2.0) > 1.5
        (Int.toString ~3, Real.toString (0.1 + 0.2), Real.fmt (StringCvt.FIX (SOME 2)) 1.0) = ("~3", "0.3", "1.00")
        (Int.fmt StringCvt.HEX ~255, Int.fmt StringCvt.BIN 5, IntInf.fmt StringCvt.OCT 8) = ("~FF", "101", "10")
        (Int.fromString " -12x", Int.fromString "x", Real.fromString "1.5e1") = (SOME ~12, NONE, SOME 15.0)
        String.tokens Char.isSpace " a  bc" = ["a", "bc"] andalso substring ("héllo", 1, 2) = "él"
        (rm 2 [1, 2, 3, 2], ins [1] 2, remdupl [1, 2, 1], union [1] [1]) = ([1, 3, 2], [1, 2], [2, 1], [1, 1])
        (listsub [1, 2, 1] [1], sort op < [3, 1, 2], List.take (3`7, 2)) = ([2, 1], [1, 2, 3], [7, 7])
        1`1 ++ 1`2 == 1`2 ++ 1`1 andalso not (1`1 ++ 1`2 = 1`2 ++ 1`1) andalso 2`1 = [1, 1]
        size (~1`1 ++ 3 ** 2`5) = 6 andalso cf (5, 2`5 ++ 1`4) = 2 andalso (1`1 << 2`1)
        size (Multiset.monus (4611686018427387904`(), 4`())) = 4611686018427387900"#;
    all_hold(declarations, conditions);
}

#[test]
fn the_functions_of_colour_sets() {
    let declarations = "colset E = with a | b | c; colset D = index d with 1..2 declare ms;
        colset P = product E * D; colset R = record z : E * y : INT; colset U = union N + J : P;
        fun ok (e, _) = e <> b; colset S = subset P by ok; colset B = bool with (no, yes);";
    let conditions = r#"
        E.all () = [a, b, c] andalso D = [d 1, d 2] andalso (S.size (), U.size ()) = (4, 7)
        (E.succ c, E.pred a, E.ord b, P.col 3) = (a, c, 1, (b, d 2))
        P.mult (2`a, D.all ()) == 2`(a, d 1) ++ 2`(a, d 2) andalso mult'P (1`a, 1`d(1)) = [(a, d 1)]
        R.mkstr (R.set_y {z = a, y = 1} ~2) = "{z=a,y=(~2)}" andalso U.mkstr (J (a, d 1)) = "J((a,d(1)))"
        R.lt ({z = a, y = 9}, {z = b, y = 0}) andalso U.of_N N andalso not (S.legal (b, d 1))
        yes andalso B.mkstr false = "no"
    "#;
    all_hold(declarations, conditions);
}

#[test]
fn errors_name_their_cause_and_position() {
    all_fail(
        "fun head l = hd l; val log = TextIO.openOut \"x\"; globref g = 0; val count = 1",
        &[
            ("1 + true = 2", "test:1:5: expected type `int`, but found `bool`"),
            ("1`2 + 1 = [3]", "binds tighter than arithmetic"),
            ("[1] @ [2] = [1, 2]", "lists are joined by `^^`"),
            ("(fn (a, b) => 1 :: a @ b; true)", "lists are joined by `^^`"),
            ("coutn = 1", "did you mean `count`"),
            ("(fn x => x x; true)", "expected type `'a`, but found `'a -> 'b`"),
            ("1 2", "no function"),
            ("not = not", "expected type"),
            ("(fn r => #a r; true)", "cannot tell which record"),
            ("let val r = ref [] in r := [1]; !r = [true] end", "expected type"),
            ("head [] = 1", "test:1:14: uncaught exception Empty"),
            ("valOf NONE", "test:1:1: uncaught exception Option"),
            ("9223372036854775807 + 1 > 0", "Overflow"),
            ("1`1 -- 1`2 = []", "Subtract"),
            ("(log; true)", "`TextIO.openOut` does input or output"),
            ("(g := 1; true)", "changes a declared reference"),
            ("discrete (1, 2) = 1", "`discrete` draws"),
            ("true (* open", "comment is never closed"),
            ("\"open", "string is never closed"),
        ],
    );
}

#[test]
fn a_failed_declaration_poisons_only_its_names() {
    let mut environment = Environment::new();
    let declarations = "val a = 1 + ; val b = 2; colset C = product NONE * INT; var v : C;
        fun f x = nope x; val c = f b";
    let errors = environment.declare(&text(declarations));
    assert_eq!(errors.len(), 3, "{}", messages(&errors));
    assert_eq!(truth(&environment, "b = 2"), Ok(true));
    for (condition, error) in [("a = 1", 0), ("v = v", 1), ("C.size () = 1", 1), ("c = 1", 2)] {
        assert_eq!(truth(&environment, condition), Err(messages(&errors[error..=error])));
    }
}

#[test]
fn settings_and_used_files_are_part_of_the_declarations() {
    let mut environment = Environment::new();
    environment.set("n", text("2 + 3"));
    environment.set("absent", text("1"));
    environment.set_loader(Arc::new(|name, _| {
        Ok(Source::whole(name, if name == "m" { "val m = 2 * n" } else { "use \"loop\"" }))
    }));
    assert!(environment.declare(&text("val n : int = 1; use \"m\"")).is_empty());
    let written: String = environment.declarations().collect();
    assert_eq!(truth(&declared(&written), "m = 10"), Ok(true));
    assert_eq!(messages(&environment.setting_errors()).matches("no `val absent`").count(), 1);
    assert!(messages(&environment.declare(&text("use \"loop\""))).contains("without end"));
}

/// The simulator of CPN Tools generates the code of these sets, so the values are read off its source.
#[test]
fn compound_colour_sets_are_listed_as_declared() {
    let declarations = "colset E = with a | b; colset S = subset INT with [5, 1];
        colset R = record z : E * y : S; colset U = union N + J : R + K : S;
        fun ok (r : R) = r <> {z = a, y = 1}; colset Q = subset R by ok; colset L = list E with 0..2";
    let conditions = r#"
        R.all () = [{z = a, y = 5}, {z = a, y = 1}, {z = b, y = 5}, {z = b, y = 1}]
        map R.ord (R.all ()) = [0, 1, 2, 3] andalso R.mult (E.all (), S.all ()) = R.all ()
        R.mult {y = S.all (), z = E.all ()} = R.all () andalso R.base = {z = a, y = 5}
        U.all () = N :: map J (R.all ()) ^^ [K 5, K 1] andalso map U.col (map U.ord (U.all ())) = U.all ()
        Q.all () = rm {z = a, y = 1} (R.all ()) andalso Q.ord {z = b, y = 5} = 1
        map L.ord (L.all ()) = List.tabulate (7, fn i => i)
        R.mkstr_ms [{z = b, y = 1}, {z = a, y = 5}] = "1`{z=a,y=5}++\n1`{z=b,y=1}"
        (R.set_y R.base 2; false) handle CPN'Error _ => not (U.of_K (K 2))"#;
    all_hold(declarations, conditions);
}

#[test]
fn the_names_of_a_model_win_over_those_of_the_library() {
    let declarations = "val Beta = 2; fun scale Normal = Normal * Beta; val (Span, pos) = (3, 4);
        fun % (a, b) = a + b; fun += x = x + 1; val update = 5; open List String;
        val now = 6; structure Time = struct val tick = 1 end; open Time;
        colset Date = with early | late; type vector = int; val v : vector = 7";
    let conditions = "
        scale Span + pos = 10 andalso % (1, += 2) = 4
        update = 5 andalso rev [1, 2] = [2, 1] andalso mapi op + [1, 1] = [1, 2]
        now + tick = 7 andalso Date.size () = 2";
    all_hold(declarations, conditions);
}

#[test]
fn a_signature_hides_names() {
    let declarations =
        "structure S : sig val x : int end = struct val x = 1 val y = 2 type t = int end";
    all_fail(declarations, &[("S.y = 2", "unknown name `S.y`"), ("(1 : S.t) = 1", "unknown type")]);
}

#[test]
fn distributions_have_the_means_of_cpn_tools() {
    let environment = declared(
        "fun near mean draw = abs (foldl op + 0.0 (List.tabulate (3000, fn _ => draw ())) / 3000.0 / mean - 1.0) < 0.1;
         colset X = real with 1.0..3.0; colset P = product X * BOOL",
    );
    for (mean, draw) in [
        ("1.5", "gamma (2.0, 3.0)"),
        ("0.125", "Math.pow (student 10, 2.0)"),
        ("1.5", "erlang (3, 2.0)"),
        ("4.0", "Math.pow (normal (0.0, 4.0), 2.0)"),
        ("3.0", "beta_pert (1.0, 9.0, 2.0)"),
        ("1.77", "weibull (2.0, 2.0)"),
        ("2.0", "#1 (P.ran ())"),
    ] {
        let condition = text(&format!("near {mean} (fn () => {draw})"));
        let expr = environment.scope().expr(&condition, None).unwrap();
        assert!(expr.holds(&[], &mut crate::ml::Context::seeded(1)).unwrap(), "{draw}");
    }
}
