#!/usr/bin/env python3
"""Measures listing on nets with wide markings or many transitions, beside another build.

Needs `cargo build --release`. Times are processor seconds on one thread, reading included, to
3,000,000 markings. The bytes are the peak there less that at 1,000, for each marking between.
A peer may take minutes on ARMCacheCoherence.
"""

import argparse
import statistics
from pathlib import Path

from timing import INCOMPLETE, LISTING, OCCURRA, SHARED, Timing, print_heading, print_row, timed

FEW, MANY = 1_000, 3_000_000


def search(occurra: Path, net: Path, markings: int, flags: list[str], runs: int) -> Timing:
    """The fastest search up to so many markings."""
    limits = ["--size-only", "--json", "--threads=1", f"--max-markings={markings}", *flags]
    code = INCOMPLETE if net.suffix == ".gz" or markings == FEW else 0
    timings = [timed([occurra, "explore", net, *limits], code=code) for _ in range(runs)]
    return min(timings, key=lambda timing: timing.cpu_seconds)


def main() -> None:
    """Prints a row for each net, and the geometric mean of the ratios on the contest nets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="a build that only lists markings")
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()

    nets = sorted(net for net in (SHARED / "wide").glob("*.gz") if "Kanban" not in net.name)
    ratios = []
    print_heading("net", "peer, s", "occurra, s", "ratio", "peer, MiB", "MiB", "bytes a marking")
    for net in [*nets, SHARED / "wide" / "locks.cpnl"]:
        theirs = search(options.peer, net, MANY, [], options.runs)
        few, ours = (search(options.occurra, net, it, LISTING, options.runs) for it in (FEW, MANY))
        further = int(ours.json()["markings"]) - int(few.json()["markings"])
        ratios.append(theirs.cpu_seconds / ours.cpu_seconds)
        print_row(
            net.name.split(".")[0],
            *(f"{it.cpu_seconds:.2f}" for it in (theirs, ours)),
            f"{ratios[-1]:.1f}",
            *(it.peak_bytes >> 20 for it in (theirs, ours)),
            (ours.peak_bytes - few.peak_bytes) // further,
        )
    print_row("geometric mean", "", "", f"{statistics.geometric_mean(ratios[:-1]):.1f}", "", "", "")


if __name__ == "__main__":
    main()
