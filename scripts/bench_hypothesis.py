#!/usr/bin/env python3
"""Counts the calls that `occurra test` and Hypothesis need to reveal each fault of sqlite_faults.py.

Needs `cargo build --release` and `pip install hypothesis`. Both know the same rules of SQLite's
locks. A run of Hypothesis that finds nothing is credited with the calls that it made.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hypothesis import HealthCheck, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from sqlite_adapter import MODES, Reply, Store
from sqlite_faults import FAULTS
from timing import OCCURRA, print_heading, print_row

SCRIPTS = Path(__file__).parent
WRITING = {"Reserved", "Pending", "Exclusive"}
CONNS = st.sampled_from([1, 2])


@dataclass
class Outcome:
    """The calls up to the first failure, and the length of the shrunk one if there is any."""

    calls: int = 0
    shrunk: int | None = None


class Locks:
    """The rules of datasets/sqlite.cpnl for two connections."""

    def __init__(self) -> None:
        self.lock = {1: "Auto", 2: "Auto"}
        self.written = self.disk = 0

    def begin(self, conn: int, mode: str) -> Reply:
        other = self.lock[3 - conn]
        if mode == "Deferred":
            self.lock[conn] = "Open"
        elif other in WRITING or (mode, other) == ("Exclusively", "Shared"):
            return "Busy"
        else:
            self.lock[conn] = "Reserved" if mode == "Immediate" else "Exclusive"
            self.written = self.disk
        return "Ok"

    def select(self, conn: int) -> Reply:
        if self.lock[conn] in ("Auto", "Open") and self.lock[3 - conn] in ("Pending", "Exclusive"):
            return "Busy"
        if self.lock[conn] == "Open":
            self.lock[conn] = "Shared"
        return {"Row": self.written if self.lock[conn] in WRITING else self.disk}

    def update(self, conn: int, value: int) -> Reply:
        own, other = self.lock[conn], self.lock[3 - conn]
        if other in WRITING or (own, other) == ("Auto", "Shared"):
            return "Busy"
        if own == "Auto":
            self.disk = value
        else:
            self.lock[conn], self.written = own if own in WRITING else "Reserved", value
        return "Ok"

    def commit(self, conn: int) -> Reply:
        if self.lock[conn] == "Auto":
            return "Misuse"
        if self.lock[conn] in WRITING:
            if self.lock[3 - conn] == "Shared":
                self.lock[conn] = "Pending"
                return "Busy"
            self.disk = self.written
        return self.rollback(conn)

    def rollback(self, conn: int) -> Reply:
        self.lock[conn] = "Auto"
        return "Ok"


def by_hypothesis(store: Store, number: int, examples: int) -> Outcome:
    outcome = Outcome()

    class Machine(RuleBasedStateMachine):
        def __init__(self) -> None:
            super().__init__()
            store.reset()
            self.model, self.length = Locks(), 0

        def those(self, are_idle: bool) -> list[int]:
            return [conn for conn, lock in self.model.lock.items() if (lock == "Auto") == are_idle]

        def check(self, name: str, *args: object) -> None:
            self.length += 1
            outcome.calls += outcome.shrunk is None
            if getattr(store, name)(*args) != getattr(self.model, name)(*args):
                outcome.shrunk = min(self.length, outcome.shrunk or self.length)
                raise AssertionError

        @precondition(lambda self: self.those(True))
        @rule(data=st.data(), mode=st.sampled_from(list(MODES)))
        def begin(self, data: st.DataObject, mode: str) -> None:
            self.check("begin", data.draw(st.sampled_from(self.those(True))), mode)

        @precondition(lambda self: self.those(False))
        @rule(data=st.data())
        def rollback(self, data: st.DataObject) -> None:
            self.check("rollback", data.draw(st.sampled_from(self.those(False))))

        @rule(conn=CONNS)
        def select(self, conn: int) -> None:
            self.check("select", conn)

        @rule(conn=CONNS, value=st.integers(0, 1))
        def update(self, conn: int, value: int) -> None:
            self.check("update", conn, value)

        @rule(conn=CONNS)
        def commit(self, conn: int) -> None:
            self.check("commit", conn)

    how = settings(
        max_examples=examples,
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    with contextlib.suppress(AssertionError):
        run_state_machine_as_test(seed(number)(Machine), settings=how)
    return outcome


def by_occurra(program: Path, fault: str, number: int, criterion: list[str]) -> Outcome:
    words: list[str | Path] = [program, "test", SCRIPTS.parent / "datasets/sqlite.cpnl", *criterion]
    words += ["--fail-fast", "--json", "--seed", str(number)]
    words += ["--", sys.executable, SCRIPTS / "sqlite_faults.py", fault]
    found = json.loads(subprocess.run(words, capture_output=True, check=False).stdout)
    shrunk = [len(failure["shrunk"]) for failure in found["failures"]]
    return Outcome(int(found["steps"]), min(shrunk, default=None))


def columns(outcomes: list[Outcome]) -> tuple[float, list[str]]:
    """The geometric mean of the calls, and the cells of one tool."""
    calls = statistics.geometric_mean(outcome.calls for outcome in outcomes)
    shrunk = [outcome.shrunk for outcome in outcomes if outcome.shrunk]
    length = f"{statistics.mean(shrunk):.1f}" if shrunk else ""
    return calls, [f"{len(shrunk)}/{len(outcomes)}", f"{calls:.0f}", length]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--examples", type=int, default=1000, help="of Hypothesis, for each seed")
    parser.add_argument("--criterion", default="--criterion all-call-sequences --length 3")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        assert by_hypothesis(Store(folder), 0, 100).shrunk is None, "the rules fit real SQLite"
    heads = ["found", "calls", "shrunk"]
    print_heading(
        "fault", *(f"occurra {it}" for it in heads), *(f"Hypothesis {it}" for it in heads), "ratio"
    )
    seeds, criterion, ratios = range(options.seeds), options.criterion.split(), []
    for name, wrapper in FAULTS.items():
        ours, our_cells = columns(
            [by_occurra(options.occurra, name, it, criterion) for it in seeds]
        )
        with tempfile.TemporaryDirectory() as folder:
            store = wrapper(folder)
            theirs, cells = columns([by_hypothesis(store, it, options.examples) for it in seeds])
        ratios.append(theirs / ours)
        print_row(name, *our_cells, *cells, f"{ratios[-1]:.1f}")
    print_row("geometric mean", *[""] * 6, f"{statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
