#!/usr/bin/env python3
"""Times `occurra explore --size-only` beside SPIN, on the same nets in one run.

Needs `cargo build --release`, gcc and Debian's `spin`. SPIN gets the net from `occurra convert`, is
run in its breadth-first and its two-core mode, and is credited with the faster one that finds the
right number of states. Its compile time is left out. Our time is that of the whole process.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import INCOMPLETE, LISTING, OCCURRA, SHARED, fastest, print_heading, print_row, timed

BENCHMARK_NETS = [
    SHARED / "mcc" / "Kanban-PT-00005.pnml.gz",
    SHARED / "mcc" / "FMS-PT-00005.pnml.gz",
    SHARED / "mcc" / "SwimmingPool-PT-02.pnml.gz",
    SHARED / "mcc" / "SharedMemory-PT-000010.pnml.gz",
    SHARED / "mcc" / "Peterson-PT-3.pnml.gz",
    SHARED / "mcc" / "LamportFastMutEx-PT-4.pnml.gz",
    SHARED / "examples" / "database-12.pnml",
]

# Chosen before any tuning, to show whether the figures carry over.
HELD_OUT_NETS = [
    SHARED / "mcc" / "AutoFlight-PT-04a.pnml.gz",
    SHARED / "mcc" / "CircadianClock-PT-000010.pnml.gz",
    SHARED / "mcc" / "GPPP-PT-C0001N0000000010.pnml.gz",
    SHARED / "mcc" / "HouseConstruction-PT-00005.pnml.gz",
    SHARED / "mcc" / "TCPcondis-PT-05.pnml.gz",
]

# Too large to list. SPIN goes breadth-first until it has filled its memory, and we go as far.
WIDE_NETS = [
    SHARED / "wide" / "Echo-PT-d02r09.pnml.gz",
    SHARED / "wide" / "MedleyB-PT-B01.pnml.gz",
    SHARED / "wide" / "PolyORBLF-PT-S02J04T06.pnml.gz",
]
WIDE_MEGABYTES = 2000

GCC = "gcc -O2 -march=native -w -DSAFETY -DNOREDUCE -DNOCLAIM -DNOFAIR -DNOBOUNDCHECK"
PAN = ["./pan", "-E", "-n", "-w23"]


def search(folder: Path, limit: float | None) -> tuple[float, str]:
    """Runs the verifier, and again with a deeper stack if that cut its search short."""
    for depth in [[], ["-m4000000"]]:
        # A mode that is slower than the other need not finish. `timeout` ends all its processes.
        command = ["timeout", str(limit or 0), *PAN, *depth]
        started = time.perf_counter()
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if "max search depth too small" not in run.stdout:
            break
    return time.perf_counter() - started, run.stdout


def translate(occurra: Path, net: Path, folder: Path) -> None:
    """Writes the source of SPIN's verifier."""
    timed([occurra, "convert", net, "-o", folder / "net.pml"])
    timed(["spin", "-o2", "-a", "net.pml"], folder)


def spin_until_full(occurra: Path, net: Path) -> tuple[float, int]:
    """The time in which SPIN fills its memory, and the states that it has then."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        translate(occurra, net, folder)
        room = [f"-DMEMLIM={WIDE_MEGABYTES}", "-DVECTORSZ=4096"]
        timed([*GCC.split(), "-DBFS", *room, "-o", "pan", "pan.c"], folder)
        seconds, output = search(folder, None)
    return seconds, int(re.findall(r"(\d+) states, stored", output)[-1])


def compare_wide(occurra: Path, runs: int) -> None:
    """Prints a row for each wide net."""
    print_heading("wide net", "markings", "SPIN, s", "occurra, s", "ratio")
    for net in WIDE_NETS:
        theirs, markings = spin_until_full(occurra, net)
        flags = ["--size-only", "--threads=2", f"--max-markings={markings}", *LISTING]
        ours = min(
            timed([occurra, "explore", net, *flags], code=INCOMPLETE).seconds for _ in range(runs)
        )
        name = net.name.split(".")[0]
        print_row(name, f"{markings:,}", f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.0f}")


def spin_seconds(occurra: Path, net: Path, markings: int) -> tuple[float, str]:
    """The time and the flag of SPIN's faster mode."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        translate(occurra, net, folder)
        times: list[tuple[float, str]] = []
        vector = 512
        for mode in ["-DBFS", "-DNCORE=2"]:
            room = ["-DMEMLIM=8000", f"-DVMAX={vector}", f"-DVECTORSZ={max(vector, 1024)}"]
            timed([*GCC.split(), mode, *room, "-o", "pan", "pan.c"], folder)
            seconds, output = search(folder, times[0][0] if times else None)
            if re.findall(r"(\d+) states, stored", output)[-1:] == [str(markings)]:
                times.append((seconds, mode))
            elif not times or seconds < times[0][0]:
                print(f"{net.name}: SPIN {mode} missed states:\n{output}", file=sys.stderr)
            if length := re.search(r"State-vector (\d+) byte", output):
                vector = max(vector, (int(length[1]) // 64 + 2) * 64)
    if not times:
        sys.exit(f"{net.name}: no mode of SPIN found {markings} states")
    return min(times)


def main() -> None:
    """Prints a row for each net, and the geometric mean of the ratios."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nets", nargs="*", type=Path, help="default: the benchmark nets")
    parser.add_argument("--held-out", action="store_true", help="take the held-out nets")
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--runs", type=int, default=5, help="of occurra; the fastest counts")
    options = parser.parse_args()

    ratios = []
    print_heading("net", "markings", "SPIN's mode", "SPIN, s", "occurra, s", "ratio")
    for net in options.nets or (HELD_OUT_NETS if options.held_out else BENCHMARK_NETS):
        command = [options.occurra, "explore", net, "--size-only", "--json", "--threads", "2"]
        ours = fastest([*command, *LISTING], options.runs)
        markings = int(ours.json()["markings"])
        theirs, mode = spin_seconds(options.occurra, net, markings)
        ratios.append(theirs / ours.seconds)
        name = net.name.split(".")[0]
        print_row(
            name, f"{markings:,}", mode, f"{theirs:.2f}", f"{ours.seconds:.3f}", f"{ratios[-1]:.0f}"
        )
    print_row("geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.0f}")
    if not (options.nets or options.held_out):
        compare_wide(options.occurra, options.runs)


if __name__ == "__main__":
    main()
