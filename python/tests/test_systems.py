"""Testing a system in this process, and the classes and adapters that are written for one."""

import bdb
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import occurra
import pytest
from support import SQLITE, GivesUp, Sqlite, printed, program

COUNTER = """colset N = int with 0..3; var n : N; place Count : N = 0;
transition up [n < 3] { call up () returns (n, n + 1); in Count: n; out Count: n + 1; }
transition close { call close (); in Count: n; out Count: 0; }"""

ODD_NAMES = r"""colset B = bool; var @"is it", self : B; place A = 1; place C;
transition @"pass" { in A; out C; guard @"is it" = self; }
transition @"µ \"\"\" \\ \n import os" { in C; out A; }"""


class Counter:
    def __init__(self) -> None:
        self.n = 0

    def up(self) -> tuple[int, int]:
        assert threading.current_thread() is threading.main_thread()
        self.n += 1
        return self.n - 1, self.n

    def close(self) -> None:
        self.n = 0


def test_sqlite_passes() -> None:
    result = occurra.load(SQLITE).test(Sqlite, criterion="all-arcs")
    assert (result.verdict, result.percent, result.to_python()) == ("pass", 100, "")


def test_a_fault_is_shrunk_to_python_that_shows_it(tmp_path: Path) -> None:
    model, failures = occurra.load(SQLITE), tmp_path / "failures.jsonl"
    result = model.test(GivesUp, fail_fast=True, failures=failures)
    assert result.verdict == "fail" and len(result.failures[0].shrunk) <= 6
    with pytest.raises(AssertionError):
        exec(result.to_python(), {"GivesUp": GivesUp})
    exec(result.to_python(), {"GivesUp": Sqlite})
    assert [model.run(failures, it).verdict for it in (GivesUp, Sqlite)] == ["fail", "pass"]


def test_an_assertion_fails_the_test_and_is_shown() -> None:
    class Fragile(Counter):
        def up(self) -> tuple[int, int]:
            assert self.n < 2, "too high"
            return super().up()

    result = occurra.parse(COUNTER).test(Fragile)
    assert "AssertionError: too high" in str(result) and __file__ in str(result)
    assert result.to_python().count("system.up()") == 3
    with pytest.raises(AssertionError, match="too high"):
        exec(result.to_python(), {"Fragile": Fragile, "occurra": occurra})


@pytest.mark.parametrize("kind", [KeyboardInterrupt, bdb.BdbQuit, pytest.skip.Exception])
def test_leaving_ends_the_run_and_closes_the_system(kind: type[BaseException]) -> None:
    events = []

    class Leaving(Counter):
        def up(self) -> tuple[int, int]:
            raise kind

    @contextmanager
    def managed() -> Iterator[Leaving]:
        events.append("made")
        try:
            yield Leaving()
        finally:
            events.append("closed")

    with pytest.raises(kind):
        occurra.parse(COUNTER).test(managed)
    assert events == ["made", "closed"]


def test_a_missing_method_is_an_error_and_an_instance_is_refused() -> None:
    model, instance = occurra.parse(COUNTER), Counter()
    result = model.test(object, fail_fast=True)
    assert result.verdict == "error" and "object has no method" in str(result)
    assert model.test(Counter).verdict == "pass"
    with pytest.raises(TypeError, match="makes a fresh one"):
        model.test(instance)  # type: ignore[arg-type]


def test_the_class_fits_any_names_and_places_are_compared() -> None:
    model, scope = occurra.parse(ODD_NAMES), dict[str, Any]()
    exec(model.adapter().replace("raise NotImplementedError", "pass"), scope)
    with pytest.warns(occurra.ModelWarning, match="nothing was compared"):
        assert model.test(scope["System"]).verdict == "pass"
    scope["System"].places = lambda _: {"A": 1}
    assert "system.pass_(" in model.test(scope["System"]).to_python()


def test_a_standalone_adapter_may_print(tmp_path: Path) -> None:
    model, adapter = tmp_path / "odd.cpnl", tmp_path / "adapter.py"
    model.write_text(ODD_NAMES, encoding="utf-8")
    assert program("adapter", model, "--standalone", "-o", adapter).returncode == 0
    command = ["test", model, "--", sys.executable, adapter]
    assert "NotImplementedError" in printed(*command)["failures"][0]["message"]
    noisy = "print('{}'); os.system('echo hello')"
    filled = adapter.read_text(encoding="utf-8").replace("raise NotImplementedError", noisy)
    adapter.write_text(filled, encoding="utf-8")
    assert printed(*command)["verdict"] == "pass"
    assert program("adapter", model, "-o", adapter).returncode == 2
    assert adapter.read_text(encoding="utf-8") == filled


def test_a_standalone_adapter_serves_calls(tmp_path: Path) -> None:
    model, adapter = occurra.parse(COUNTER), tmp_path / "adapter.py"
    up = "self.n = getattr(self, 'n', 0) + 1; return self.n - 1, self.n"
    source = model.adapter(standalone=True).replace("raise NotImplementedError", up, 1)
    adapter.write_text(source.replace("raise NotImplementedError", "self.n = 0"))
    result = model.test([sys.executable, adapter])
    assert (result.verdict, result.percent) == ("pass", 100)
