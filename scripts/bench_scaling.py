#!/usr/bin/env python3
"""Times occurra against itself: by threads, by command, by format and by the size of the net.

Needs `cargo build --release`. Every time is that of the whole process.
"""

import argparse
import statistics
from pathlib import Path

from bench_spin import BENCHMARK_NETS
from timing import LISTING, OCCURRA, SHARED, Timing, fastest_each, print_heading, print_row

TWINS = [
    ("LamportFastMutEx-COL-4", "LamportFastMutEx-PT-4"),
    ("Peterson-COL-3", "Peterson-PT-3"),
    ("SharedMemory-COL-000010", "SharedMemory-PT-000010"),
]


def contest(name: str) -> Path:
    """The file of a contest net."""
    return SHARED / "mcc" / f"{name}.pnml.gz"


def main() -> None:
    """Prints a table for each comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--runs", type=int, default=15, help="the fastest counts")
    options = parser.parse_args()

    def job(net: Path, command: str = "explore --size-only", threads: int = 2) -> list[str | Path]:
        words = [*command.split(), *LISTING, "--json", "--threads", str(threads)]
        return [options.occurra, *words, net]

    def race(*jobs: list[str | Path]) -> list[Timing]:
        return fastest_each(jobs, options.runs)

    rows = []
    print_heading("net", "2 threads, s", "1 thread", "16 threads", "full `explore`")
    for net in BENCHMARK_NETS:
        two, *others = race(
            job(net), job(net, threads=1), job(net, threads=16), job(net, "explore")
        )
        rows.append([other.seconds / two.seconds for other in others])
        ratios = (f"{ratio:.2f}" for ratio in rows[-1])
        print_row(net.name.split(".")[0], f"{two.seconds:.3f}", *ratios)
    means = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
    print_row("geometric mean", "", *(f"{mean:.2f}" for mean in means))

    database = BENCHMARK_NETS[-1]
    pairs = [(f"{a} to its P/T twin", job(contest(a)), job(contest(b))) for a, b in TWINS]
    pairs.append(("`count` to `--size-only`, database-12", job(database, "count"), job(database)))
    print_heading("comparison", "s", "s", "ratio")
    for label, *jobs in pairs:
        first, second = race(*jobs)
        ratio = first.seconds / second.seconds
        print_row(label, f"{first.seconds:.3f}", f"{second.seconds:.3f}", f"{ratio:.2f}")

    print_heading("net", "markings", "ns per arc", "peak bytes per marking")
    names = ["SwimmingPool-PT-02", "SwimmingPool-PT-03", "DoubleExponent-PT-003"]
    for name, timing in zip(names, race(*(job(contest(name)) for name in names)), strict=True):
        markings, arcs = (int(timing.json()[key]) for key in ["markings", "arcs"])
        per_arc, per_marking = timing.seconds / arcs * 1e9, timing.peak_bytes / markings
        print_row(name, f"{markings:,}", f"{per_arc:.1f}", f"{per_marking:.1f}")


if __name__ == "__main__":
    main()
