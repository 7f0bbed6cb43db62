//! Seeded random nets for the tests of every layer. They come as `.cpnl` text, so this module
//! depends on no other.
//!
//! A test compares a clever algorithm with a naive one on many nets, and says how many of them must
//! have been worth the comparison:
//!
//! ```text
//! check_nets(RandomNets::ALL_FEATURES.take(100), 90, |text| agrees_with_naive(text));
//! ```

mod nets;
mod plain;
mod regular;

pub(crate) use self::nets::RandomNets;
pub(crate) use self::regular::RegularGraph;

type Random = rand_pcg::Pcg64;

/// Runs `check` on each net, and fails unless it returns true for at least `floor` of them.
///
/// `check` asserts what must hold, and returns whether the case counts: a net that was skipped for
/// its size, say, does not. If it panics, the net is printed.
#[track_caller]
pub(crate) fn check_nets(
    nets: impl IntoIterator<Item = String>,
    floor: usize,
    mut check: impl FnMut(&str) -> bool,
) {
    let counted = nets.into_iter().filter(|text| check(PrintOnPanic(text).0)).count();
    assert!(counted >= floor, "only {counted} nets counted, and the floor is {floor}");
}

struct PrintOnPanic<'a>(&'a str);

impl Drop for PrintOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the net was:\n{}", self.0);
        }
    }
}
