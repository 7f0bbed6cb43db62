"""The keywords that commands share. Each means what the program's flag of that name does."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from ._host import Progress

if TYPE_CHECKING:
    from ._model import Model

Path: TypeAlias = str | PathLike[str]
#: One text, or a list of them.
Some: TypeAlias = str | Sequence[str]


class Limits(TypedDict, total=False):
    """For every command."""

    threads: int | None
    max_markings: int | None
    #: How much the process may grow, in bytes or as "512M".
    memory: int | str | None
    #: In seconds.
    timeout: float | None
    #: By default a long call shows its progress in a terminal or a notebook.
    progress: bool | Callable[[Progress], object] | None
    #: Draws the net and its graph for the result's page.
    pictures: bool


class Changes(TypedDict, total=False):
    """Changes to a model as it is read. A string among the values is CPN ML."""

    set: Mapping[str, object]
    marking: Mapping[str, object]
    calls: Path | None
    time: Literal["exact", "relative", "ignore"] | None
    horizon: float | None
    discard_writes: bool
    silent: str | Sequence[str]


class Load(Changes, Limits, total=False):
    """For reading a model."""


class Search(Limits, total=False):
    """The engine and the reductions."""

    engine: Literal["auto", "explicit", "symbolic"]
    symmetry: bool
    equivalence: Path | None
    stubborn: bool | Literal["occurrences", "deadlocks"]


class Shared(Search, total=False):
    """A search by several processes, each of which makes the same call with its own `rank`."""

    #: Each is "host:port".
    hosts: Sequence[str]
    rank: int
    #: The secret itself.
    key: bytes


class Spilling(Shared, total=False):
    """A search that goes on in a folder when memory ends."""

    spill: Path | None
    resume: bool


class Paths(TypedDict, total=False):
    """What the criteria of paths and sequences mean."""

    k: int
    length: int
    max_length: int | None
    effort: int


class Counting(Paths, total=False):
    """For counts that may not be exact."""

    bounds_only: bool
    estimate: bool
    seed: int


class Format(TypedDict, total=False):
    """How a suite is written."""

    format: Literal["jsonl", "xes", "graphwalker", "altwalker"] | None
    oracles: bool | Literal["all", "changes"]


class Interface(Limits, total=False):
    """What makes a model an open component."""

    with_: "Model | Sequence[Model]"
    ports: Path | None
    #: The PCO of each place.
    input_port: Mapping[str, str]
    output_port: Mapping[str, str]


class Explore(Spilling, total=False):
    size_only: bool
    report: Literal["standard", "full"]
    limit: int
    fail_on: Some


class Count(Spilling, Counting, total=False):
    pass


class Compare(Search, Counting, total=False):
    rows: Some
    repeat: int


class Verify(Shared, Format, total=False):
    """A mapping in place of the texts gives each property a name."""

    invariant: Some | Mapping[str, str]
    reachable: Some | Mapping[str, str]
    bound: Some | Mapping[str, str]
    count: Some | Mapping[str, str]
    ctl: Some | Mapping[str, str]
    ltl: Some | Mapping[str, str]
    standard: Some | Mapping[str, str]


class Requirements(Search, Paths, total=False):
    limit: int | None
    #: False leaves out the steps, which is faster.
    ways: bool


class Cover(Search, Paths, total=False):
    case: str | None
    activity: str | None
    timestamp: str | None
    missing: bool
    limit: int | None


class Generate(Search, Paths, Format, total=False):
    reach: str | None
    max_steps: int
    sample: int | None
    seed: int
    only_new: bool
    drop_stale: bool
    until: str | None


class Simulate(Limits, Format, total=False):
    seed: int
    tests: int
    steps: int


class Mutate(Search, Paths, total=False):
    observe: Some
    blind: bool
    mutants: int
    seed: int
    max_steps: int


class Run(Search, Interface, total=False):
    only: Some
    shrink: bool
    fail_fast: bool
    #: These two are for an adapter that is a program.
    jobs: int
    step_timeout: float
    #: For derived tests.
    time_unit: float


class Test(Limits, total=False):
    length: int
    steps: int | None
    duration: float | None
    max_length: int | None
    seed: int
    weight: Mapping[str, float]
    fail_fast: bool
    #: For an adapter that is a program.
    step_timeout: float


class Unfold(Interface, total=False):
    max_events: int | None
    #: Gives the result a `net`.
    keep_net: bool
