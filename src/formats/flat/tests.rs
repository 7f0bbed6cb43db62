use super::*;
use crate::formats::net_from;
use crate::limits::Limits;
use crate::net::expand;

const NET: &str = r#"
    place A = 300; place B capacity 5; place @"*/ <b>&\n\001";
    transition T priority 1 { in A: 2; out B: 3; inhibitor @"*/ <b>&\n\001": 2; }
    transition U priority 7 silent { in B; reset B; out B: 2; }
    transition V priority 3 { }
"#;

fn ground(text: &str) -> GroundNet {
    expand(&net_from(text), &Limits::default()).unwrap()
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_net_survives_a_round_trip_through_pnml() {
    let before = ground(NET);
    let after = ground(&written(|out| Pnml::new(&before).write(out)));
    let outline = |ground: &GroundNet| {
        let levels = levels(ground);
        let transitions = (0..ground.transition_count()).map(|t| {
            let silent = ground.net.transition(ground.origin(t)).silent;
            let (name, level) = (transition_name(ground, t), level(ground, &levels, t));
            format!("{name} {silent} {level} {:?}", ground.arcs(t))
        });
        (ground.initial(), transitions.collect::<Vec<_>>())
    };
    assert_eq!(outline(&before), outline(&after));
    assert_eq!(place_name(&after, 2), "*/ <b>&\n\u{fffd}");
}

#[test]
fn promela_has_a_step_per_transition_and_no_wider_types_than_needed() {
    let ground = ground(NET);
    let text = written(|out| Promela::new(&ground, Some(&[300, 5, 0])).unwrap().write(out));
    for line in [
        "short p0 = 300; /* A */",
        "byte p2 = 0; /* * / <b>&   */",
        "#define LEVEL_0 ((p0 >= 2 && p1 < 3 && p2 < 2))",
        "#define LEVEL_1 (LEVEL_0 || (1 > 0))",
        "  :: d_step { p0 >= 2 && p1 < 3 && p2 < 2 -> p0 = p0 - 2; p1 = p1 + 3 } /* T */",
        "  :: d_step { p1 >= 1 && !LEVEL_1 -> p1 = 2 } /* U */",
        "  :: d_step { 1 > 0 && !LEVEL_0 -> skip } /* V */",
    ] {
        assert!(text.lines().any(|each| each == line), "{line}\n{text}");
    }
}

#[test]
fn promela_never_overflows_in_silence() {
    let source = ground("place A; transition T { out A: 2; }");
    let text = written(|out| Promela::new(&source, None).unwrap().write(out));
    assert!(text.contains("assert(p0 <= 253); p0 = p0 + 2"), "{text}");
    assert!(Promela::new(&source, Some(&[1 << 31])).is_err());
}
