"""The pytest plugin, which is found by itself once the package is installed.

@pytest.mark.occurra("sqlite.cpnl", criterion="all-arcs")
def test_each(occurra_case):          # an item for each generated test
    occurra_case(Sqlite)

def test_on_the_fly(occurra_test):
    occurra_test("sqlite.cpnl", Sqlite, criterion="all-call-sequences")
"""

import json
import os
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import pytest

from . import _options
from ._errors import Error
from ._model import Model, System
from ._record import Record
from ._sources import load
from ._verdicts import RunResult, TestResult

#: The keywords of `generate` that say what the requirements are, and so go to `cover` too.
MEASURING = _options.Search.__optional_keys__ | _options.Paths.__optional_keys__


@dataclass
class _Suite:
    """The tests of one marked function, and those of them that have passed."""

    title: str
    model: Model
    criterion: str
    options: dict[str, Any]
    tests: list[dict[str, Any]]
    ran: set[int] = field(default_factory=set)
    passed: set[int] = field(default_factory=set)
    #: The tests that failed with some system, if the function has other parameters.
    failed: set[int] = field(default_factory=set)

    def summary(self) -> str:
        passed = [self.tests[number] for number in sorted(self.passed - self.failed)]
        measuring = {name: value for name, value in self.options.items() if name in MEASURING}
        try:
            covered = _covered(self.model.cover(passed, self.criterion, **measuring).criteria)
        except Error as error:
            covered = f"not measured ({error.message})"
        return f"{self.title}: {covered}; {len(passed)} of {len(self.tests)} tests passed"


SUITES = pytest.StashKey[list[_Suite]]()
#: The lines of the summary for tests on the fly.
LINES = pytest.StashKey[list[str]]()


def _covered(criteria: Mapping[str, Record]) -> str:
    ((name, found),) = criteria.items()
    whole = {"exact": "{count}", "at-least": "at least {count}", "infinite": "infinitely many"}
    of = whole.get(found.kind, "an unknown number").format_map(found)
    return f"{name} {found.percent:g}%, {found.covered} of {of}"


def _model(model: Model | _options.Path, beside: Path, options: dict[str, Any]) -> Model:
    """Takes the keywords of `load` from `options`. A path is relative to the test's file."""
    if isinstance(model, Model):
        return model
    changes = {name: options.pop(name) for name in _options.Changes.__optional_keys__ & {*options}}
    return load(beside.parent / model, **changes)


def _title(node: str, model: Model) -> str:
    return f"{node} on {os.path.basename(model.file)}"


class Case:
    """One test of a suite. Call it with what makes the system, as for `Model.test`."""

    def __init__(self, suite: _Suite, number: int) -> None:
        self._suite, self._number = suite, number
        #: Whether it has been called in this item.
        self.has_run = False
        self.name: str = suite.tests[number].get("name", f"test {number + 1}")
        self.steps: list[dict[str, Any]] = suite.tests[number]["steps"]

    def __call__(self, system: System, **options: Unpack[_options.Run]) -> RunResult:
        """Fails with the shrunk calls, and skips if the system takes another way that is allowed."""
        __tracebackhide__ = True
        suite, self.has_run = self._suite, True
        suite.ran.add(self._number)
        options.setdefault("shrink", True)
        result = suite.model.run([suite.tests[self._number]], system, **options)
        if result.verdict == "inconclusive":
            pytest.skip(result.tests[0].message)
        if result.verdict != "pass":
            suite.failed.add(self._number)
            pytest.fail(str(result), pytrace=False)
        suite.passed.add(self._number)
        return result

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.steps)} steps>"


class Tester:
    """Tests on the fly. Call it with a model or its path, a system, and the keywords of `test`."""

    __test__ = False

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request

    def __call__(
        self,
        model: Model | _options.Path,
        system: System,
        criterion: str = "all-arcs",
        *,
        fail_under: float = 0,
        **options: Any,
    ) -> TestResult:
        """Fails with the shrunk calls, or if less than `fail_under` percent is covered."""
        __tracebackhide__ = True
        model = _model(model, self._request.path, options)
        result = model.test(system, criterion, **options)
        self._request.config.stash[LINES].append(
            f"{_title(self._request.node.nodeid, model)}: {_covered(result.criteria)}; "
            f"{result.verdict} after {result.steps} steps"
        )
        if result.verdict != "pass" or not result.complete:
            pytest.fail(str(result), pytrace=False)
        if result.percent < fail_under:
            pytest.fail(f"less than {fail_under}% is covered\n{result}", pytrace=False)
        return result


def _suite(
    node: pytest.Item,
    model: Model | _options.Path,
    criterion: str = "all-arcs",
    *,
    suite: _options.Path | None = None,
    **options: Any,
) -> _Suite:
    """Takes the arguments of the mark."""
    model = _model(model, node.path, options)
    if suite is None:
        text = model.generate(None if "reach" in options else criterion, **options).suite or ""
    else:
        text = (node.path.parent / suite).read_text(encoding="utf-8-sig")
    tests = [json.loads(line) for line in text.split("\n") if line.strip()]
    if not tests:
        pytest.fail(f"{node.nodeid}: the suite holds no tests", pytrace=False)
    return _Suite(_title(node.nodeid, model), model, criterion, options, tests)


def pytest_configure(config: pytest.Config) -> None:
    config.stash[SUITES], config.stash[LINES] = [], []
    config.addinivalue_line(
        "markers",
        "occurra(model, criterion='all-arcs', suite=None, **options): "
        "run the function for each test of a suite, which it gets as `occurra_case`",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    node = metafunc.definition
    mark = node.get_closest_marker("occurra")
    if mark is None or "occurra_case" not in metafunc.fixturenames:
        return
    try:
        suite = _suite(node, *mark.args, **mark.kwargs)
    except Error as error:
        raise pytest.fail.Exception(f"{node.nodeid}: {error}", pytrace=False) from None
    metafunc.config.stash[SUITES].append(suite)
    cases = [Case(suite, number) for number in range(len(suite.tests))]
    names = ["-".join(case.name.split()) for case in cases]
    metafunc.parametrize("occurra_case", cases, ids=names, indirect=True)


@pytest.fixture
def occurra_case(request: pytest.FixtureRequest) -> Case:
    """One test of the suite that `pytest.mark.occurra` names. Call it with the system's class."""
    case = getattr(request, "param", None)
    if not isinstance(case, Case):
        pytest.fail("`occurra_case` needs @pytest.mark.occurra(model)", pytrace=False)
    case.has_run = False
    return case


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    case = getattr(item, "funcargs", {}).get("occurra_case")
    # An item that tests nothing must not be green.
    if isinstance(case, Case) and not case.has_run:
        pytest.fail("the test never called `occurra_case(system)`", pytrace=False)


@pytest.fixture
def occurra_test(request: pytest.FixtureRequest) -> Tester:
    """Tests on the fly: `occurra_test(model, system, criterion="all-arcs")`."""
    return Tester(request)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    lines = [suite.summary() for suite in config.stash[SUITES] if suite.ran] + config.stash[LINES]
    if lines:
        terminalreporter.section("coverage of the model")
        for line in lines:
            terminalreporter.write_line(line)
