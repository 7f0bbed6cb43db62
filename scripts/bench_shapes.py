#!/usr/bin/env python3
"""Measures how each command grows on nets whose graphs are linear in their size.

Needs `cargo build --release`. A cell is the processor seconds and the MiB at the larger size, each
with its ratio to the smaller, and the ratio of the output where that is over 15.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import LISTING, OCCURRA, SHARED, print_heading, print_row

SHAPES = ["pick", "ring", "chain", "choice", "fork", "list", "gather"]

# An adapter that accepts every step.
ADAPTER = [sys.executable, "-u", "-c", "import sys\nfor _ in sys.stdin: print('{\"ok\":true}')"]

ALL_TRANSITIONS = ["--criterion", "all-transitions"]

# MODEL, SUITE and FOLDER stand for paths. Those that read the suite come after `generate`.
COMMANDS = {
    "check": ["check", "MODEL"],
    "explore": ["explore", "MODEL", *LISTING],
    "report": ["explore", "MODEL", "--report", "full", *LISTING],
    "spill": ["explore", "MODEL", "--size-only", "--spill", "FOLDER", "--resume", *LISTING],
    "count": ["count", "MODEL", *LISTING],
    "verify": ["verify", "MODEL", "--standard", "deadlock-free", *LISTING],
    "graph": ["graph", "MODEL"],
    "convert": ["convert", "MODEL"],
    "requirements": ["requirements", "MODEL", *ALL_TRANSITIONS],
    "generate": ["generate", "MODEL", *ALL_TRANSITIONS, "-o", "SUITE", *LISTING],
    "oracles": ["generate", "MODEL", *ALL_TRANSITIONS, "--oracles=changes", *LISTING],
    "cover": ["cover", "MODEL", "SUITE", *LISTING],
    "simulate": ["simulate", "MODEL"],
    "run": ["run", "MODEL", "SUITE"],
    "mutate": ["mutate", "MODEL", "SUITE", "--mutants=10"],
    "unfold": ["unfold", "MODEL"],
}


def write_model(shape: str, size: int, path: Path) -> None:
    """Writes the net of one shape and size."""
    wide = SHARED / "wide"
    if shape == "pick":
        path.write_text((wide / "pick.cpnl").read_text().replace("20000", str(size)))
    else:
        script = [sys.executable, str(wide / "shapes.py"), shape, str(size)]
        path.write_bytes(subprocess.check_output(script))


def measure(command: list[str], output: Path) -> tuple[float, int, int, int]:
    """The processor seconds, the peak KiB, the bytes of output and the exit code."""
    with output.open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    seconds = usage.ru_utime + usage.ru_stime
    return seconds, usage.ru_maxrss, output.stat().st_size + 1, process.returncode


def cell(options: argparse.Namespace, name: str, models: list[Path]) -> str:
    """Runs one command on the smaller and the larger model."""
    runs = []
    for model in models:
        paths = {"MODEL": model, "SUITE": model.with_suffix(".jsonl"), "FOLDER": model.parent / "s"}
        words = [str(paths.get(word, word)) for word in COMMANDS[name]]
        limits = ["--threads=1", f"--timeout={options.timeout}"]
        adapter = ["--", *ADAPTER] if name == "run" else []
        runs.append(measure([options.occurra, *words, *limits, *adapter], model.parent / "out"))
    small, large = runs
    time, memory, output = (large[at] / max(small[at], 1e-3) for at in range(3))
    text = f"{large[0]:.2f} s {time:.0f}x, {large[1] >> 10} MiB {memory:.0f}x"
    text += f", output {output:.0f}x" if output > 15 else ""
    return text + (f", exit {large[3]}" if large[3] > 1 else "")


def main() -> None:
    """Prints a row for each shape and command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", default=str(OCCURRA))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--sizes", nargs=2, type=int, default=[20_000, 200_000])
    parser.add_argument("--timeout", type=int, default=60, help="seconds for each run")
    options = parser.parse_args()

    print_heading("shape", "command", "growth")
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as folder:
            models = [Path(folder, f"{size}.cpnl") for size in options.sizes]
            for size, model in zip(options.sizes, models, strict=True):
                write_model(shape, size, model)
            for name in options.commands:
                print_row(shape, name, cell(options, name, models))


if __name__ == "__main__":
    main()
