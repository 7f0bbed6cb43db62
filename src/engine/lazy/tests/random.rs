//! Random small nets, as text.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

#[derive(Clone, Copy, Default)]
pub struct Features {
    pub time: bool,
    pub clock: bool,
    /// Draws, and capacities that several colours share.
    pub lazy_only: bool,
}

struct Sort {
    places: [&'static str; 2],
    colours: &'static str,
    initial: &'static [&'static str],
    terms: &'static [&'static str],
}

const SORTS: [Sort; 4] = [
    Sort { places: ["U", "V"], colours: "E", initial: &["1`e", "2`e"], terms: &["e", "e", "2`e"] },
    Sort {
        places: ["A", "B"],
        colours: "N",
        initial: &["1`0", "2`1 ++ 1`2", "N.all ()"],
        terms: &[
            "x",
            "y",
            "z",
            "x",
            "1",
            "next x",
            "1`x ++ 1`y",
            "2`x",
            "if b then 1`y else empty",
        ],
    },
    Sort {
        places: ["P", "Q"],
        colours: "NN",
        initial: &["1`(0, 1) ++ 1`(1, 1) ++ 1`(2, 0)", "NN.all ()"],
        terms: &["(x, y)", "(y, z)", "(x, x)", "(1, y)", "(next x, y)", "(y, x)", "(z, next z)"],
    },
    Sort {
        places: ["M", "O"],
        colours: "MSG",
        initial: &["1`Stop ++ 1`Go 1", "1`Go 0 ++ 2`Go 2"],
        terms: &["Go x", "Go y", "Stop", "m", "Go (next z)"],
    },
];

const GUARDS: [&str; 8] = [
    "x <> y",
    "y = next x",
    "next y = z",
    "x < z, b",
    "(x, y) = (next z, 1)",
    "m = Go y",
    "x <> 0, y <> 0, 2 div (x * y) > 0",
    "y > 0 andalso z = 2 div y",
];

pub fn net(seed: u64, features: Features) -> String {
    let rng = &mut Pcg32::seed_from_u64(seed);
    let pick = |rng: &mut Pcg32, choices: &[&'static str]| *choices.choose(rng).unwrap();
    let timed = [(); 4].map(|()| features.time && rng.random_ratio(3, 4));
    let [e, n, nn, msg] = timed.map(|timed| if timed { "timed" } else { "" });
    let mut text = format!(
        "colset I = int with 0..2; colset E = with e {e}; colset N = int with 0..2 {n};
         colset NN = product I * I {nn}; colset MSG = union Go : I + Stop {msg};
         var x, y, z, w : I; var b : BOOL; var m : MSG; fun next i = (i + 1) mod 3;\n"
    );
    for (sort, timed) in SORTS.iter().zip(timed) {
        for place in sort.places {
            let capped = (features.lazy_only || sort.colours == "E") && rng.random_ratio(1, 6);
            let capacity = if capped { "capacity 9" } else { "" };
            let capacity = if capped && sort.colours == "E" { "capacity 3" } else { capacity };
            let stamp = if timed { pick(rng, &["", "", " @+ 2"]) } else { "" };
            let tokens = if rng.random_ratio(3, 4) { pick(rng, sort.initial) } else { "empty" };
            writeln!(text, "place {place} : {} {capacity} = ({tokens}){stamp};", sort.colours)
                .unwrap();
        }
    }
    for transition in 0..rng.random_range(2..6) {
        let guard = match rng.random_range(0..10) {
            0..4 => pick(rng, &GUARDS),
            4 if features.lazy_only => "discrete (0, 2) > 0",
            _ => "",
        };
        let priority =
            if rng.random_ratio(1, 8) { pick(rng, &["priority 1", "priority 2000"]) } else { "" };
        let delay = if features.time { pick(rng, &["", "@+ 1", "@+ 3", "@+ (x + 1)"]) } else { "" };
        write!(text, "transition t{transition} [{guard}] {priority} {delay} {{").unwrap();
        let rare = pick(
            rng,
            &["inhibitor", "empty", "reset", "drain", "read", "unready", "in", "out", "out"],
        );
        for kind in ["in", "out", pick(rng, &["in", "out"]), rare] {
            let number = rng.random_range(0..SORTS.len());
            let (sort, timed) = (&SORTS[number], timed[number]);
            let (place, term) = (pick(rng, &sort.places), pick(rng, sort.terms));
            let delay = match kind {
                "in" if timed => pick(rng, &["", "", "", " @+ 1", " @+ 2"]),
                "out" if timed && features.clock => pick(rng, &["", " @+ (late ())"]),
                "out" if timed => pick(rng, &["", " @+ 2", " @+ y"]),
                _ => "",
            };
            match kind {
                "empty" | "unready" | "reset" | "drain" => write!(text, " {kind} {place};"),
                _ => write!(text, " {kind} {place}: ({term}){delay};"),
            }
            .unwrap();
        }
        text += match rng.random_range(0..8) {
            0 => " out B: w; code { input (x); output (w); action next (next x) }",
            1 if features.lazy_only => " out A: discrete (1, 2);",
            2 if features.lazy_only => " out P: (w, w); code { output (w); action I.ran () }",
            _ => "",
        };
        text += " }\n";
    }
    format!("fun late () = IntInf.toInt (time ()) mod 3;\n{text}")
}
