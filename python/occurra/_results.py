"""What the commands give."""

from __future__ import annotations

import inspect
import json
import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import CheckError
from ._graph import Picture
from ._options import Path
from ._record import Record, cell, typed

if TYPE_CHECKING:
    from ._model import Model

#: A count has any size, and is `math.inf` if it is infinite.
Count = int | float


class Result:
    """The result of a command. It prints as the program's text.

    Each key of its JSON is an attribute, with counts as ints. One that the class declares is None
    while its value is not known.
    """

    #: False if a limit stopped the run, and the figures are what was found by then.
    complete: bool
    stopped_by: str | None

    def __init__(self, outcome: _native.Outcome) -> None:
        self._outcome = outcome

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, less `model`. Counts are decimal strings there."""
        keys: dict[str, Any] = json.loads(self._outcome.json())
        keys.pop("model", None)
        return keys

    def to_records(self) -> list[dict[str, Any]]:
        """Its rows of `--csv`, with numbers as numbers, for `pandas.DataFrame`."""
        return [
            {key: text if key == "model" else cell(text) for key, text in row}
            for row in self._outcome.rows()
        ]

    def to_html(self) -> str:
        """The page of `--html`. It has pictures if the call had `pictures=True`."""
        return self._outcome.page()

    @cached_property
    def _keys(self) -> Record:
        keys: Record = typed(self.to_dict())
        return keys

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            if name in self._keys:
                return self._keys[name]
            if any(name in inspect.get_annotations(each) for each in type(self).__mro__):
                return None
        raise AttributeError(f"{type(self).__name__} has no `{name}`", name=name, obj=self)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._keys]

    def __repr__(self) -> str:
        return self._outcome.text().rstrip()

    def _repr_html_(self) -> str:
        page = self.to_html()
        style = page.partition("<style>")[2].partition("</style>")[0]
        body = page.partition("<body>")[2].rpartition("</body>")[0]
        # Nested in a class, the page's rules leave the rest of the notebook alone.
        return f'<style>.occurra {{ {style} }}</style><div class="occurra">{body}</div>'

    def _net(self) -> Model | None:
        from ._model import Model

        net = self._outcome.net()
        return net and Model(net)


class Exploration(Result):
    """The size of the occurrence graph, and the standard report."""

    engine: str
    markings: Count
    arcs: Count
    sccs: int | None
    dead_markings: int | None
    home_markings: int | None
    dead_transitions: list[str] | None
    live_transitions: list[str] | None
    live: bool | None
    #: The `min` and `max` of the tokens of each place.
    bounds: dict[str, Record] | None
    first_dead_markings: list[Record] | None


class Counts(Result):
    """The number of requirements of each criterion, as in `counts["all-arcs"]`."""

    markings: Count
    arcs: Count
    criteria: dict[str, Record]

    def __getitem__(self, criterion: str) -> Count | None:
        """The exact count, or None if `criteria` has only bounds on it."""
        found = self.criteria[criterion]
        return {"exact": found.get("count"), "infinite": math.inf}.get(found.kind)


class Coverage(Counts):
    """What a suite covers. Each of `criteria` has `covered` and `percent`."""

    tests: int
    steps: int
    #: The tests that the model cannot follow.
    misfits: list[Record] | None
    #: The traces of a log that fit, but reach no final marking.
    unfinished: list[Record] | None
    #: For a net with silent transitions, what is covered of the others.
    visible_transitions: Record | None


class Verification(Result):
    """The `properties`, each with an `answer`: True, False, a number, or None if it is unknown."""

    properties: list[Record]

    @property
    def answers(self) -> dict[str, bool | Count | None]:
        """The answer of each property, by its name."""
        return {each.name: each.answer for each in self.properties}

    def __getitem__(self, name: str) -> Record:
        return {each.name: each for each in self.properties}[name]


class Written(Result):
    """A suite that was written. `cover`, `run` and `mutate` take it in place of a file."""

    tests: int
    steps: int

    def __init__(self, outcome: _native.Outcome, path: Path | None) -> None:
        super().__init__(outcome)
        #: Its file, if the call had `output`.
        self.path = path
        #: Its text, if it had none.
        self.suite = outcome.attached("suite")


class Prefix(Result):
    """A complete finite prefix of an unfolding."""

    events: int
    conditions: int
    cutoffs: int

    @property
    def net(self) -> Model | None:
        """The prefix as an occurrence net, if the call had `keep_net` or `output`."""
        return self._net()


class Derivation(Result):
    """Concurrent testers. `run` takes it in place of a file."""

    found: bool

    @property
    def suite(self) -> str | None:
        """The tests as JSON, if one was found."""
        return self._outcome.attached("suite")

    @property
    def net(self) -> Model | None:
        """The testers and the component as one net, if the call had `keep_net`."""
        return self._net()

    def chart(self) -> Picture:
        """A message sequence chart."""
        return Picture(self._found(self._outcome.attached("chart")))

    def to_ttcn3(self, module: str = "Tests") -> str:
        """The tests as a TTCN-3 module."""
        return self._found(self._outcome.ttcn3(module) if self.suite else None)

    def _found(self, text: str | None) -> str:
        if text is None:
            raise CheckError("no test was found")
        return text
