#!/usr/bin/env python3
"""Times `--engine auto` as a multiple of `--engine explicit`, on nets that are quickly listed.

Needs `cargo build --release`. With `--before PROGRAM` it also gives the time of listing as a
multiple of that of an earlier build, which is run without `--engine`.
"""

import argparse
import statistics
from pathlib import Path

from bench_spin import BENCHMARK_NETS, HELD_OUT_NETS
from timing import LISTING, OCCURRA, fastest_each, print_heading, print_row

COMMANDS = [["explore", "--size-only"], ["explore"]]


def main() -> None:
    """Prints a table for each command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--before", type=Path, help="an earlier build")
    parser.add_argument("--held-out", action="store_true", help="take the held-out nets")
    parser.add_argument("--runs", type=int, default=7, help="the fastest counts")
    options = parser.parse_args()

    for command in COMMANDS:
        before = ["to the earlier build"] if options.before else []
        print_heading(" ".join(command), "answered by", "explicit, s", "auto", *before)
        rows = []
        for net in HELD_OUT_NETS if options.held_out else BENCHMARK_NETS:
            words: list[str | Path] = [*command, net, "--json", "--threads", "2"]
            jobs = [[options.occurra, *words, *LISTING], [options.occurra, *words]]
            jobs += [[options.before, *words]] if options.before else []
            listing, auto, *earlier = fastest_each(jobs, options.runs)
            rows.append([auto.seconds / listing.seconds])
            rows[-1] += [listing.seconds / each.seconds for each in earlier]
            head = [net.name.split(".")[0], auto.json()["engine"], f"{listing.seconds:.3f}"]
            print_row(*head, *(f"{ratio:.2f}" for ratio in rows[-1]))
        means = map(statistics.geometric_mean, zip(*rows, strict=True))
        print_row("geometric mean", "", "", *(f"{mean:.2f}" for mean in means))


if __name__ == "__main__":
    main()
