"""Places and transitions as plain data. Their texts are CPN ML, as in a `.cpnl` file."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from ._values import ml

ArcKind = Literal["in", "out", "inhibitor", "empty", "unready", "reset", "drain"]
#: The tokens for each place, or just the places for one plain token each.
Arcs = Mapping[str, object] | Sequence[str]


class Arc(NamedTuple):
    """An arc of a transition. `tokens` is empty for one plain token."""

    kind: ArcKind
    place: str
    tokens: str = ""


@dataclass
class Place:
    """A place. Without `colours`, the name of a colour set, `initial` is a number of tokens."""

    name: str
    initial: object = None
    _: KW_ONLY
    colours: str | None = None
    capacity: int | None = None
    #: The PCO at which it is a port of an open component.
    input_at: str | None = None
    output_at: str | None = None

    def __post_init__(self) -> None:
        if self.initial is not None:
            self.initial = ml(self.initial)


def _arcs(kind: ArcKind, given: Arcs) -> list[Arc]:
    if isinstance(given, Mapping):
        return [Arc(kind, place, ml(tokens)) for place, tokens in given.items()]
    return [Arc(kind, place) for place in ([given] if isinstance(given, str) else given)]


@dataclass(init=False)
class Transition:
    """A transition. What it `takes`, `gives` and `reads` is added to its `arcs`.

    >>> Transition("up", takes={"Count": "n"}, gives={"Count": "n + 1"}, guard="n < 3").arcs[0]
    Arc(kind='in', place='Count', tokens='n')

    `call` is the clause without its first word, such as "push (x) returns Ok", and `covers` has
    tags. `Model.transitions` leaves these two out.
    """

    name: str
    arcs: list[Arc]
    guard: str | None
    variables: list[str]
    priority: int
    delay: str | None
    window: tuple[float, float] | None
    code: str | None
    silent: bool
    call: str | None
    covers: list[str]

    def __init__(
        self,
        name: str,
        takes: Arcs = (),
        gives: Arcs = (),
        *,
        reads: Arcs = (),
        arcs: Sequence[Arc] = (),
        guard: str | None = None,
        variables: Sequence[str] = (),
        priority: int = 1000,
        delay: str | float | None = None,
        window: tuple[float, float] | None = None,
        code: str | None = None,
        silent: bool = False,
        call: str | None = None,
        covers: str | Sequence[str] = (),
    ) -> None:
        self.name, self.guard, self.variables = name, guard, list(variables)
        self.arcs = [*_arcs("in", takes), *_arcs("in", reads)]
        self.arcs += [*_arcs("out", reads), *_arcs("out", gives), *(Arc(*it) for it in arcs)]
        self.priority, self.code, self.silent = priority, code, silent
        self.delay = None if delay is None else ml(delay)
        self.window = window and (window[0], window[1])
        self.call, self.covers = call, [covers] if isinstance(covers, str) else list(covers)
