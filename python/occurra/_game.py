"""Firing a model by hand."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._host import call
from ._values import ml


@dataclass(frozen=True)
class Step:
    """A transition with the value of each variable as CPN ML, and its call if it has one."""

    transition: str
    binding: Mapping[str, str] = field(default_factory=dict, hash=False)
    #: The outcomes of its random draws.
    draws: Sequence[str] = field(default_factory=list, hash=False)
    time: float | None = field(default=None, compare=False)
    call: str | None = field(default=None, compare=False)
    args: Mapping[str, Any] | None = field(default=None, compare=False)
    result: Any = field(default=None, compare=False)
    text: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return self.text or f"Step({self.transition!r}, {self.binding!r})"


class Marking(Mapping[str, Mapping[str, int]]):
    """For each place that holds tokens, how many have each colour, which is CPN ML."""

    def __init__(self, keys: dict[str, Any]) -> None:
        self._places = {place: dict(tokens) for place, tokens in keys["places"].items()}
        self._text: str = keys["text"]
        #: The time at which it was reached, unless that is 0 or is not kept.
        self.clock: float | None = keys["clock"]

    def count(self, place: str) -> int:
        """How many tokens a place holds, of all colours together."""
        return sum(self._places.get(place, {}).values())

    def __getitem__(self, place: str) -> Mapping[str, int]:
        return self._places[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return self._text


def _ask(native: Callable[[dict[str, Any]], str], **keywords: object) -> Any:
    return json.loads(call(native, {**keywords, "progress": False}))


def _named(step: Step | str, values: Mapping[str, object]) -> dict[str, Any]:
    step = Step(step) if isinstance(step, str) else step
    binding = {name: ml(value) for name, value in {**step.binding, **values}.items()}
    return {"transition": step.transition, "binding": binding, "draws": step.draws}


class Game:
    """A model in one of its markings. It builds no graph, so it serves infinite nets too.

    >>> game = model.play()
    >>> game.fire("SM", s="d(1)")
    SM {s = d(1)}
    >>> game.why_not("SM", s="d(2)")
    ['Passive lacks 1`e']
    """

    def __init__(self, native: _native.Game) -> None:
        self._native = native

    @property
    def marking(self) -> Marking:
        """The current marking."""
        return Marking(_ask(self._native.marking))

    @property
    def history(self) -> list[Step]:
        """The steps that have been fired."""
        return [Step(**keys) for keys in _ask(self._native.history)]

    def enabled(self) -> list[Step]:
        """The steps that can be fired, by transition and then by the values of its variables."""
        return [Step(**keys) for keys in _ask(self._native.enabled)]

    def fire(self, step: Step | str, /, **binding: object) -> Step:
        """Fires the one enabled binding that matches, and gives it in full.

        Variables that the others determine may be left out. If no binding matches, or several do,
        a `CheckError` says why, and the game stays where it was.
        """
        return Step(**_ask(self._native.fire, **_named(step, binding)))

    def why_not(self, step: Step | str, /, **binding: object) -> list[str]:
        """Why no enabled binding matches. There is no reason just when one does."""
        return list(_ask(self._native.why_not, **_named(step, binding)))

    def evaluate(self, expression: str) -> Any:
        """The value of CPN ML in which a place stands for its tokens, such as "size Sent"."""
        return _ask(self._native.evaluate, expression=expression)

    def undo(self) -> Step | None:
        """Takes back the last step, and gives it."""
        keys = _ask(self._native.undo)
        return Step(**keys) if keys else None

    def reset(self) -> None:
        """Goes back to the initial marking."""
        _ask(self._native.reset)

    def __repr__(self) -> str:
        return f"<occurra.Game at {self.marking}>"
