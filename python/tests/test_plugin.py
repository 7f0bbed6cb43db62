"""The pytest plugin, in runs of pytest."""

import sys

import pytest
from support import SQLITE

HEAD = f"import pytest\nfrom support import GivesUp, Sqlite\nMODEL = {SQLITE!r}\n"


def run(pytester: pytest.Pytester, source: str, *words: str) -> pytest.RunResult:
    pytester.makepyfile(test_it=HEAD + source)
    return pytester.runpytest("--strict-markers", *words)


def test_on_the_fly_it_finds_and_shrinks_the_sqlite_fault(pytester: pytest.Pytester) -> None:
    source = """
def test_right(occurra_test): occurra_test(MODEL, Sqlite, "all-calls", fail_under=100)
def test_wrong(occurra_test): occurra_test(MODEL, GivesUp, fail_fast=True)
def test_short(occurra_test): occurra_test(MODEL, Sqlite, steps=5, fail_under=100, set={"n": 1})
"""
    result = run(pytester, source)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(
        [
            "system = GivesUp()",
            'assert system.commit(conn=?) == "Busy"',
            "assert system.*  # it returns *",
            "less than 100% is covered",
            "*coverage of the model*",
            "test_it.py::test_right on sqlite.cpnl: all-calls 100%, * pass after * steps",
        ]
    )


def test_each_generated_test_is_an_item(pytester: pytest.Pytester) -> None:
    pytester.makefile(
        ".cpnl",
        coin="""colset SIDE = with Heads | Tails; var side : SIDE; place Hand = 1; place Down : SIDE;
        transition lay { call lay (side) returns side; in Hand; out Down: side; }""",
    )
    source = """
@pytest.mark.occurra("coin.cpnl", criterion="all-calls")
def test_coin(occurra_case, tmp_path):
    class Coin:
        def lay(self, side):
            print("laying", side, tmp_path.is_dir())
            return "Heads"
    occurra_case(Coin)

@pytest.mark.occurra("coin.cpnl")
def test_idle(occurra_case): pass
"""
    result = run(pytester, source, "-v")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        [
            "*test_coin?all-calls-1? *",
            'assert system.lay(side="Tails") == "Tails"  # it returns "Heads"',
            "laying Tails True",
            "the test never called*",
            "*test_coin on coin.cpnl: all-calls 50%, 1 of 2; 1 of 2 tests passed",
        ]
    )


def test_a_stored_suite_runs_and_a_bad_model_is_shown(pytester: pytest.Pytester) -> None:
    step = '{"call": "commit", "args": {"conn": 1}, "result": "Misuse"}'
    pytester.makefile(".jsonl", kept=f'{{"name": "no transaction", "steps": [{step}]}}')
    source = """
@pytest.mark.occurra(MODEL, suite="kept.jsonl")
def test_kept(occurra_case): occurra_case(Sqlite)
"""
    run(pytester, source, "-k", "no-transaction").assert_outcomes(passed=1)
    pytester.makefile(".cpnl", bad="transition t { in B; }")
    result = run(pytester, source.replace("MODEL", "'bad.cpnl'"))
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*bad.cpnl:1:19*"])


def test_the_debugger_stops_in_a_method(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(
        """
import occurra
MODEL = occurra.parse("place A = 1; transition t { call t () returns 42; in A; }")
class System:
    def t(self):
        answer = 42
        breakpoint()
        return answer
def test_it(occurra_test): occurra_test(MODEL, System)
"""
    )
    result = pytester.run(sys.executable, "-m", "pytest", stdin=b"p answer + 1\nc\n", timeout=60)
    result.stdout.fnmatch_lines(["*43", "*1 passed*"])
