//! The quotients of nets that hold colours within lists and records.

use proptest::prelude::*;

use crate::engine;
use crate::formats::net_from;
use crate::graph::testing::cases;
use crate::limits::Limits;
use crate::reduce::Symmetry;
use crate::reduce::symmetry::tests::check;

/// The order of the group, and the numbers of orbits and arcs.
fn lazily(text: &str) -> (String, u64, u64) {
    check(&engine::lazy_engine(net_from(text), &Limits::default()).unwrap())
}

fn order(text: &str) -> String {
    let engine = engine::lazy_engine(net_from(text), &Limits::default()).unwrap();
    Symmetry::find(&engine, &Limits::default()).unwrap().order().to_string()
}

/// Sites that join a queue, and leave it from the front if `guard` holds.
fn queue(sites: u32, joining: &str, guard: &str) -> String {
    format!(
        "val n = {sites}; colset S = index d with 1..n; colset Q = list S; var s, r : S; var q : Q;
        fun next (d i) = d (i mod n + 1);
        fun holds x [] = false | holds x (y :: ys) = x = y orelse holds x ys;
        place Idle : S = S.all (); place Queue : Q = 1`[];
        transition Join {{ in Idle: s; in Queue: q; out Queue: q ^^ [{joining}]; }}
        transition Leave [{guard}] {{ in Queue: s :: q; out Queue: q; out Idle: s; }}"
    )
}

#[test]
fn the_data_base_has_the_same_quotient_in_both_engines() {
    let text = "colset D = index d with 1..3; colset P = product D * D; var s, r : D;
        fun differ (x, y) = x <> y; colset M = subset P by differ;
        fun mes s = P.mult (1`s, D.all () -- 1`s);
        place Inactive : D = D.all (); place Waiting, Performing : D;
        place Unused : M = M.all (); place Sent, Received, Acked : M; place Passive = 1;
        transition SM { in Inactive: s; in Passive; in Unused: mes s; out Waiting: s; out Sent: mes s; }
        transition RM { in Inactive: r; in Sent: (s, r); out Performing: r; out Received: (s, r); }
        transition SA { in Performing: r; in Received: (s, r); out Inactive: r; out Acked: (s, r); }
        transition RA { in Waiting: s; in Acked: mes s; out Inactive: s; out Passive; out Unused: mes s; }";
    assert_eq!(lazily(text), ("6".into(), 7, 8));
    let ground = engine::choose(net_from(text), &Limits::default()).unwrap();
    assert!(ground.ground().is_some());
    assert_eq!(check(&ground), ("6".into(), 7, 8));
}

#[test]
fn a_queue_has_an_orbit_for_each_length() {
    assert_eq!(lazily(&queue(5, "s", "true")), ("120".into(), 6, 10));
    assert_eq!(order(&queue(20, "s", "not (holds s q)")), "2432902008176640000");
}

#[test]
fn a_colour_that_code_singles_out_stays() {
    let guard = "length q < 3 orelse not (holds (d 2) q)";
    assert_eq!(lazily(&queue(4, "s", guard)).0, "6");
    assert_eq!(order(&queue(10, "s", guard)), "362880");
    assert_eq!(order(&queue(10, "s", "case q of d 1 :: _ => false | _ => true")), "362880");
}

#[test]
fn code_that_looks_biased_is_judged_by_what_it_does() {
    assert_eq!(order(&queue(10, "s", "S.ord s >= 0")), "3628800");
    assert_eq!(lazily(&queue(4, "s", "s <> d 1 orelse length q < 4")).0, "24");
}

#[test]
fn a_successor_leaves_the_rotations() {
    assert_eq!(lazily(&queue(4, "next s", "true")).0, "4");
    assert_eq!(order(&queue(30, "r", "true").replace("Join", "Join [r = next s]")), "30");
}

#[test]
fn an_order_of_colours_that_cannot_be_listed_leaves_no_symmetry() {
    assert_eq!(order(&queue(12, "s", "List.all (fn x => S.lt (s, x)) q")), "1");
    assert_eq!(order(&queue(12, "s", "null q orelse hd q <> hd (S.all ())")), "1");
}

#[test]
fn two_sets_move_within_records_and_unions() {
    let text = "colset C = with a | b | c; colset F = index f with 1..2; var x : C; var y : F;
        colset R = record who : C * what : F; colset U = union Ask : R + Done : C; var u : U;
        colset L = list U; var l : L;
        place Idle : C = C.all (); place Log : L = 1`[];
        transition Asks { in Idle: x; in Log: l; out Log: Ask {who = x, what = y} :: l; }
        transition Serves { in Log: Ask {who = x, what = y} :: l; out Log: l ^^ [Done x]; }
        transition Ends { in Log: Done x :: l; out Log: l; out Idle: x; }";
    assert_eq!(lazily(text).0, "12");
}

#[test]
fn a_subset_splits_a_set() {
    let text = "colset C = with a | b | c | e; colset Few = subset C with [a, b]; var x : Few;
        colset L = list C; var l : L; place Log : L = 1`[];
        transition Adds [length l < 3] { in Log: l; out Log: x :: l; }";
    assert_eq!(lazily(text), ("4".into(), 8, 7));
}

#[test]
fn time_stamps_move_with_their_tokens() {
    let text = "colset C = with a | b | c; colset T = C timed; var x : C;
        place Idle : C = C.all (); place Busy : T; colset G = unit timed; place Gate : G = 1`();
        transition Starts { in Idle: x; in Gate: (); out Gate: () @+ 1; out Busy: x @+ 2; }
        transition Ends { in Busy: x; out Idle: x; }";
    assert_eq!(lazily(text).0, "6");
}

#[test]
fn sets_that_must_move_together_do() {
    let text = "colset P = index p with 1..5; colset F = index f with 1..5; var x : P;
        fun forks (p i) = 1`f i ++ 1`f (i mod 5 + 1);
        place Think : P = P.all (); place Eat : P; place Free : F = F.all ();
        transition Take { in Think: x; in Free: forks x; out Eat: x; }
        transition Put { in Eat: x; out Think: x; out Free: forks x; }";
    assert_eq!(lazily(text), ("10".into(), 3, 4));
    assert_eq!(check(&engine::choose(net_from(text), &Limits::default()).unwrap()), lazily(text));
}

#[test]
fn mappings_of_a_set_to_itself_are_counted() {
    let text = "colset S = index d with 1..4; colset P = product S * S; var s, r : S;
        place Open : S = S.all (); place Maps : P; transition Map { in Open: s; out Maps: (s, r); }";
    // The partial functions on four unlabelled points.
    assert_eq!(lazily(text).1, 45);
}

#[test]
fn bindings_that_are_never_listed_are_still_counted() {
    let text =
        "colset S = index d with 1..7; var a, b, c : S; place Free : S = S.all (); place Used : S;
        transition Take { in Free: 1`a ++ 1`b ++ 1`c; out Used: 1`a ++ 1`b ++ 1`c; }
        transition Swap { in Free: a; in Used: b; out Free: b; out Used: a; }
        transition Last [a <> b] priority 1 { in Used: S.all () -- 1`a; out Free: b; }";
    assert_eq!(check(&engine::choose(net_from(text), &Limits::default()).unwrap()).0, "5040");
}

/// Nets that move a token for each of three sites between places of one site and of two.
fn coloured_nets() -> impl Strategy<Value = String> {
    let token =
        || prop::sample::select(&["A: s", "A: r", "B: s", "B: r", "M: (s, r)", "M: (r, s)"][..]);
    let guard = prop::sample::select(&["true", "s <> r", "s <> r", "r = S.succ s", "s <> d 1"][..]);
    prop::collection::vec((token(), token(), guard), 1..4).prop_map(|moves| {
        let moves = moves.iter().enumerate().map(|(number, (from, to, guard))| {
            format!("transition t{number} [{guard}] {{ in {from}; out {to}; }}")
        });
        format!(
            "colset S = index d with 1..3; colset P = product S * S; var s, r : S;
            place A : S = S.all (); place B : S; place M : P;
            transition go {{ in A: s; out M: (s, r); }} {}",
            moves.collect::<String>()
        )
    })
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn both_engines_lift_to_the_full_graph(text in coloured_nets()) {
        let (_, orbits, _) = lazily(&text);
        prop_assert!(check(&engine::choose(net_from(&text), &Limits::default()).unwrap()).1 <= orbits);
    }
}
