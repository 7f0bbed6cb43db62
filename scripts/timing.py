"""What the benchmark scripts share: timing a whole process, and printing tables."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
OCCURRA = PROJECT / "target" / "release" / "occurra"

# The exit code of a run that a limit has stopped.
INCOMPLETE = 3

# A peer that lists markings is compared with listing, never with diagrams.
LISTING = ["--engine", "explicit"]


@dataclass(frozen=True)
class Timing:
    """One run of a program."""

    seconds: float
    peak_bytes: int
    output: str
    cpu_seconds: float

    def json(self) -> Any:
        """The output as JSON."""
        return json.loads(self.output)


def timed(command: Sequence[str | Path], folder: Path | None = None, code: int = 0) -> Timing:
    """Runs a command that must exit with `code`."""
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != code:
        sys.exit(f"exit {process.returncode} from: {' '.join(map(str, command))}\n{output}")
    return Timing(
        time.perf_counter() - started,
        usage.ru_maxrss * 1024,
        output,
        usage.ru_utime + usage.ru_stime,
    )


def fastest(command: Sequence[str | Path], runs: int, folder: Path | None = None) -> Timing:
    """The fastest of several runs, which is the one that other work disturbed least."""
    return min((timed(command, folder) for _ in range(runs)), key=lambda run: run.seconds)


def fastest_each(commands: Sequence[Sequence[str | Path]], runs: int) -> list[Timing]:
    """As `fastest`, with the commands taking turns, so that a busy spell slows them alike."""
    rounds = [[timed(command) for command in commands] for _ in range(runs)]
    return [min(each, key=lambda run: run.seconds) for each in zip(*rounds, strict=True)]


def print_heading(*cells: str) -> None:
    """Starts a Markdown table."""
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells: object) -> None:
    """Prints a row of a Markdown table at once, since the next may take minutes."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
