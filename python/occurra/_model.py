"""A model, whose methods are the commands."""

import json
import os
import pathlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeAlias, TypeVar, Unpack, cast

from . import _native
from . import _options as keywords
from ._errors import CheckError, Error, StoppedError, about, diagnostics
from ._files import draft, extension, fill, is_same
from ._game import Game
from ._graph import Graph, Picture
from ._host import call
from ._nodes import Place, Transition
from ._options import Path, Some
from ._paste import Naming
from ._record import Record
from ._results import (
    Counts,
    Coverage,
    Derivation,
    Exploration,
    Prefix,
    Result,
    Verification,
    Written,
)
from ._system import Driven
from ._verdicts import RunResult, TestResult, Verdicts

#: A file, a result that holds tests, or tests as they are on the lines of a suite.
Suite: TypeAlias = Path | Written | Derivation | TestResult | Iterable[Mapping[str, Any]]
#: A callable that makes a fresh system, or the words of a command that starts an adapter.
System: TypeAlias = Callable[[], object] | Sequence[Path]

V = TypeVar("V", bound=Verdicts)

PROPERTIES = ("invariant", "reachable", "bound", "count", "ctl", "ltl", "standard")


def _document(suite: Suite | None) -> Path | tuple[str, str] | None:
    """A path, or a name with a text."""
    if isinstance(suite, Written) and suite.path is not None:
        return suite.path
    if isinstance(suite, Written | Derivation | TestResult):
        return "suite", suite.suite or ""
    if suite is None or isinstance(suite, str | os.PathLike):
        return suite
    tests = cast(Iterable[Mapping[str, Any]], suite)
    return "suite", "".join(json.dumps(test) + "\n" for test in tests)


def _formatted(options: Mapping[str, Any], output: Path | None) -> dict[str, Any]:
    by_name = "xes" if extension(output) == "xes" else None
    return {**options, "format": options.get("format") or by_name}


def _require(result: Result, least: float | None, shares: Mapping[str, float]) -> None:
    """Serves `fail_under`."""
    if least is None:
        return
    if not result.complete:
        raise about(result, StoppedError("the share of an unknown whole cannot be judged"))
    for name, percent in shares.items():
        if percent < least:
            raise about(result, CheckError(f"{name} is at {percent}%, which is under {least}%"))


class Model:
    """A Petri net, from `load`, `parse`, `build` or `from_pm4py`.

    Each command of the program is a method. Its flags are keywords, as `max_markings=1000` is
    `--max-markings 1000`, and a flag that can be repeated takes a list. Every command takes
    `threads`, `max_markings`, `memory`, `timeout` and `progress`. Those that explore take `engine`,
    `symmetry`, `equivalence` and `stubborn`.

    A call that meets a limit gives what it has found, with `complete` false, or else raises
    `StoppedError`. Other threads run meanwhile, and Ctrl-C ends it.
    """

    def __init__(self, native: _native.Model) -> None:
        self._native = native

    @property
    def file(self) -> str:
        """The name of its file as it was given."""
        return self._native.file()

    @property
    def name(self) -> str:
        """The name that the file gives the net. It may be empty."""
        return self._native.name()

    @property
    def declarations(self) -> str:
        """Its CPN ML declarations, as `build` takes them."""
        return self._native.declarations()

    @property
    def places(self) -> list[Place]:
        """Its places, in the order of the file."""
        return [Place(**fields) for fields in json.loads(self._native.places())]

    @property
    def transitions(self) -> list[Transition]:
        """Its transitions, in the order of the file."""
        return [Transition(**fields) for fields in json.loads(self._native.transitions())]

    def _report(
        self, command: str, options: Mapping[str, Any], answer: Callable[[str], str] | None = None
    ) -> _native.Outcome:
        given = dict(options)
        if others := given.get("with_"):
            given["with_"] = [
                it._native for it in ([others] if isinstance(others, Model) else others)
            ]
        return call(partial(self._native.report, command), given, answer)

    def check(self, **options: Unpack[keywords.Limits]) -> Result:
        """Checks that every variable can be given values, and warns of what may go wrong."""
        return Result(self._report("check", options))

    def explore(self, **options: Unpack[keywords.Explore]) -> Exploration:
        """Gives the size of the occurrence graph and the standard report.

        `size_only` is fastest, and `report="full"` adds multiset bounds and fairness. With
        `fail_on`, "deadlock" or "dead-transition", a net that has it raises `CheckError`.
        """
        outcome = self._report("explore", options)
        result = Exploration(outcome)
        if faults := outcome.attached("faults"):
            raise about(result, CheckError(diagnostics(faults)))
        if outcome.attached("undecided") is not None:
            raise about(result, StoppedError("the run ended before `fail_on` was decided"))
        return result

    def count(self, criterion: Some = (), **options: Unpack[keywords.Count]) -> Counts:
        """Counts the requirements of coverage criteria, by default of all."""
        return Counts(self._report("count", {**options, "criterion": criterion}))

    def compare(self, criterion: Some = (), **options: Unpack[keywords.Compare]) -> Result:
        """Counts under each reduction. The result has `rows`."""
        return Result(self._report("compare", {**options, "criterion": criterion}))

    def verify(
        self, *files: Path, output: Path | None = None, **options: Unpack[keywords.Verify]
    ) -> Verification:
        """Checks the properties of files, and those given as keywords, or else the model's own.

        The keywords are `invariant`, `reachable`, `bound`, `count`, `ctl`, `ltl` and `standard`.
        Each takes a text, a list, or a mapping from names to texts. `output` gets the traces.
        """
        given = _formatted(options, output)
        properties: list[tuple[str, str | None, str]] = []
        for kind in [name for name in given if name in PROPERTIES]:
            texts = given.pop(kind) or []
            if isinstance(texts, Mapping):
                properties += [(kind, name, text) for name, text in texts.items()]
            else:
                properties += [
                    (kind, None, it) for it in ([texts] if isinstance(texts, str) else texts)
                ]
        with draft(output, self.file, *files) as file:
            given |= {"files": files, "properties": properties, "output": file}
            return Verification(self._report("verify", given))

    def graph(self, **options: Unpack[keywords.Search]) -> Graph:
        """Builds the whole occurrence graph and keeps it."""
        return Graph(call(self._native.graph, options), self.file)

    def draw_graph(self, **options: Unpack[keywords.Search]) -> Picture:
        """Draws the occurrence graph, or the components or the start of one that is too large."""
        return Picture(call(self._native.draw_graph, options))

    def convert(
        self,
        output: Path | None = None,
        format: str | None = None,
        **options: Unpack[keywords.Limits],
    ) -> str | None:
        """Writes the net in the format that the file's name gives, such as "pnml" or "svg".

        With no file it gives the text, by default as "cpnl".
        """
        with draft(output, self.file) as file:
            given = {**options, "output": file, "format": format or extension(output)}
            return call(self._native.convert, given)

    def play(self) -> Game:
        """Starts to fire the net by hand, in its initial marking."""
        return Game(call(self._native.play, {}))

    def requirements(
        self, criterion: str, **options: Unpack[keywords.Requirements]
    ) -> list[Record]:
        """Lists the requirements of a criterion, each with its `name` and the `steps` that cover it.

        A criterion may have infinitely many, and then needs a `limit`.
        """
        lines = call(self._native.requirements, {**options, "criterion": criterion})
        return [Record(json.loads(line)) for line in lines]

    def cover(
        self,
        suite: Suite,
        criterion: Some = (),
        *,
        fail_under: float | None = None,
        max_misfits: float | None = None,
        **options: Unpack[keywords.Cover],
    ) -> Coverage:
        """Measures a suite or a log. Less than `fail_under` percent raises `CheckError`.

        So do more than `max_misfits` percent of tests that the model cannot follow.
        """
        given = {**options, "suite": _document(suite), "criterion": criterion}
        result = Coverage(self._report("cover", given))
        _require(result, fail_under, {name: it.percent for name, it in result.criteria.items()})
        misfits = len(result.misfits or [])
        if max_misfits is not None and 100 * misfits > max_misfits * (misfits + result.tests):
            message = f"the model cannot follow {misfits} tests, which is over {max_misfits}%"
            raise about(result, CheckError(message))
        return result

    def _write(self, command: str, options: Mapping[str, Any], output: Path | None) -> Written:
        with draft(output, self.file) as file:
            given = {**_formatted(options, output), "output": file}
            return Written(self._report(command, given), output)

    def generate(
        self,
        criterion: str | None = None,
        *,
        output: Path | None = None,
        extend: Suite | None = None,
        **options: Unpack[keywords.Generate],
    ) -> Written:
        """Writes a short suite that covers a criterion, or with `reach` one test to a condition.

        With no `output`, the result holds the suite.
        """
        given = {**options, "criterion": criterion}
        if (old := _document(extend)) is not None:
            given |= {"extend": old, "in_place": is_same(old, output)}
        return self._write("generate", given, output)

    def simulate(
        self, *, output: Path | None = None, **options: Unpack[keywords.Simulate]
    ) -> Written:
        """Writes so many random `tests` of so many `steps`, and builds no graph."""
        return self._write("simulate", options, output)

    def mutate(
        self,
        suite: Suite | None = None,
        criterion: Some = (),
        *,
        fail_under: float | None = None,
        **options: Unpack[keywords.Mutate],
    ) -> Result:
        """Scores a suite by the faults that it reveals. With no suite it compares the criteria."""
        if suite is None and fail_under is not None:
            raise TypeError("`fail_under` needs a suite")
        given = {**options, "suite": _document(suite), "criterion": criterion}
        result = Result(self._report("mutate", given))
        _require(result, fail_under, {"the mutation score": getattr(result, "percent", 0.0)})
        return result

    def _drive(
        self,
        command: str,
        kind: type[V],
        system: object,
        options: Mapping[str, Any],
        outputs: Mapping[str, Path | None],
    ) -> V:
        """Tests a system, and saves each text of the result that `outputs` has a file for."""
        with ExitStack() as stack:
            inputs = (self.file, options.get("suite"))
            files = {name: stack.enter_context(draft(it, *inputs)) for name, it in outputs.items()}
            naming = None
            if callable(system):
                with Driven(system, self._native) as driven:
                    outcome = self._report(command, options, driven.answer)
                naming = Naming.of(driven)
            elif isinstance(system, list | tuple):
                outcome = self._report(command, {**options, "command": [*map(os.fspath, system)]})
            elif isinstance(system, Mapping) and system and command == "run":
                adapters = {pco: [*map(os.fspath, words)] for pco, words in system.items()}
                outcome = self._report(command, {**options, "adapters": adapters})
            else:
                raise TypeError(
                    "the system must be a callable that makes a fresh one, such as its class, "
                    f"or a command as a list of words, not {system!r}"
                )
            for name, file in files.items():
                fill(file, outcome.attached(name))
            return kind(outcome, naming)

    def run(
        self,
        suite: Suite,
        system: System | Mapping[str, Sequence[Path]],
        *,
        failures: Path | None = None,
        junit: Path | None = None,
        **options: Unpack[keywords.Run],
    ) -> RunResult:
        """Runs a suite against a system, which is as for `test`. `shrink` shortens what fails.

        Derived tests take a mapping from each PCO to the command of its adapter.
        """
        given = {**options, "suite": _document(suite)}
        return self._drive("run", RunResult, system, given, {"failures": failures, "junit": junit})

    def test(
        self,
        system: System,
        criterion: str = "all-arcs",
        *,
        fail_under: float | None = None,
        record: Path | None = None,
        failures: Path | None = None,
        junit: Path | None = None,
        **options: Unpack[keywords.Test],
    ) -> TestResult:
        """Tests a system on the fly, until the criterion is covered, and shrinks what fails.

        `system` makes a fresh object for each test, with a method for each call. That gets the
        arguments as keywords, on the caller's thread, and fails the test if it raises an exception.
        The object is then closed, if it has `close` or is a context manager. A list of words in
        place of `system` is the command of an adapter.

        `steps` and `duration` bound the run. A pass that covers less than `fail_under` percent
        raises `CheckError`.
        """
        outputs = {"suite": record, "failures": failures, "junit": junit}
        result = self._drive(
            "test", TestResult, system, {**options, "criterion": criterion}, outputs
        )
        if result.verdict == "pass":
            _require(result, fail_under, {criterion: result.percent})
        return result

    def adapter(self, *, standalone: bool = False) -> str:
        """The source of a class with a method to fill in for each call, or of a whole adapter."""
        return self._native.adapter(standalone)

    def unfold(self, *, output: Path | None = None, **options: Unpack[keywords.Unfold]) -> Prefix:
        """Builds a complete finite prefix of the unfolding. `output` gets it as a net."""
        keeps_net = output is not None or options.get("keep_net")
        result = Prefix(self._report("unfold", {**options, "keep_net": keeps_net}))
        if output is not None and result.net:
            with draft(output, self.file) as file:
                fill(file, result.net.convert(format=extension(output)))
        return result

    def derive(
        self,
        purpose: Path | None = None,
        *,
        output: Path | None = None,
        **options: Unpack[keywords.Unfold],
    ) -> Derivation:
        """Derives concurrent testers for a test purpose, or else to cover every transition.

        If a test is found, `output` gets it in the format that its name gives.
        """
        texts: dict[str | None, Callable[[Derivation], str | None]] = {
            None: lambda _: None,
            "txt": lambda it: f"{it}\n",
            "json": lambda it: it.suite,
            "svg": Derivation.chart,
            "ttcn": lambda it: it.to_ttcn3(pathlib.Path(output or "").stem),
        }
        texts["ttcn3"] = texts["ttcn"]
        form = extension(output)
        keeps_net = form not in texts or options.get("keep_net")
        given = {**options, "purpose": purpose, "keep_net": keeps_net}
        result = Derivation(self._report("derive", given))
        if result.suite:
            with draft(output, self.file, purpose) as file:
                net = None if form in texts else result.net
                fill(file, net.convert(format=form) if net else texts[form](result))
        return result

    def __repr__(self) -> str:
        size = f"{len(self.places)} places, {len(self.transitions)} transitions"
        return f"<occurra.Model {self.file}: {size}>"

    def _repr_svg_(self) -> str | None:
        try:
            return self.convert(format="svg")
        except Error:
            # A net that is too large to draw is shown by its `repr`.
            return None
