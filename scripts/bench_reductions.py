#!/usr/bin/env python3
"""Measures what each reduction costs, as a multiple of the plain search.

Needs `cargo build --release`. Times are processor seconds of `explore --size-only` on one thread.
A cell is that multiple, and how many times smaller the graph is.
"""

import argparse
from pathlib import Path

from bench_spin import BENCHMARK_NETS
from timing import LISTING, OCCURRA, SHARED, fastest_each, print_heading, print_row

REDUCTIONS = ["--symmetry", "--stubborn=deadlocks", "--stubborn"]

FURTHER_NETS = [
    SHARED / "mcc" / "SharedMemory-COL-000010.pnml.gz",
    SHARED / "mcc" / "Peterson-COL-3.pnml.gz",
    SHARED / "mcc" / "LamportFastMutEx-COL-4.pnml.gz",
    SHARED / "mcc" / "Dekker-PT-015.pnml.gz",
    SHARED / "mcc" / "TCPcondis-PT-05.pnml.gz",
]


def main() -> None:
    """Prints a row for each net."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nets", nargs="*", type=Path, help="default: twelve medium nets")
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()

    print_heading("net", "plain, s", *(f"`{flag}`" for flag in REDUCTIONS))
    for net in options.nets or [*BENCHMARK_NETS, *FURTHER_NETS]:
        search = [options.occurra, "explore", net, "--size-only", "--json", "--threads=1", *LISTING]
        commands = [search, *([*search, flag] for flag in REDUCTIONS)]
        plain, *reduced = fastest_each(commands, options.runs)
        markings = int(plain.json()["markings"])
        cells = [
            f"{run.cpu_seconds / plain.cpu_seconds:.2f}, "
            f"{markings / int(run.json()['markings']):,.0f}"
            for run in reduced
        ]
        print_row(net.name.split(".")[0], f"{plain.cpu_seconds:.2f}", *cells)


if __name__ == "__main__":
    main()
