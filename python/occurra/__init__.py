"""A parallel state-space engine for Petri nets.

>>> import occurra
>>> model = occurra.load("datasets/database.cpnl", set={"n": 4})
>>> model.explore().markings
109

Each command of the `occurra` program is a method of `Model`, with its options as keywords.
"""

from ._errors import (
    CheckError,
    Diagnostic,
    Error,
    InputError,
    ModelWarning,
    StoppedError,
    TooLargeError,
)
from ._game import Game, Marking, Step
from ._graph import Graph, Picture
from ._host import Progress
from ._model import Model
from ._native import __version__
from ._nodes import Arc, Place, Transition
from ._pm4py import from_pm4py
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
from ._sources import batch, build, load, parse
from ._values import plain
from ._verdicts import RunResult, TestResult, Verdicts

__all__ = [
    "Arc",
    "CheckError",
    "Counts",
    "Coverage",
    "Derivation",
    "Diagnostic",
    "Error",
    "Exploration",
    "Game",
    "Graph",
    "InputError",
    "Marking",
    "Model",
    "ModelWarning",
    "Picture",
    "Place",
    "Prefix",
    "Progress",
    "Record",
    "Result",
    "RunResult",
    "Step",
    "StoppedError",
    "TestResult",
    "TooLargeError",
    "Transition",
    "Verdicts",
    "Verification",
    "Written",
    "__version__",
    "batch",
    "build",
    "from_pm4py",
    "load",
    "parse",
    "plain",
]
