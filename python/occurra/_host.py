"""The caller's side of a call that runs in the background: its warnings and its progress."""

import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ._errors import ModelWarning, diagnostics

T = TypeVar("T")

#: A call that ends sooner shows no progress, unless that is asked for.
QUIET_SECONDS = 1.0
SECONDS_PER_LINE = 0.25


@dataclass(frozen=True)
class Progress:
    """How far a call has come. The counters depend on the schedule, so they are no result."""

    markings: int
    expanded: int
    diagram_nodes: int
    peak_bytes: int
    seconds: float

    def __str__(self) -> str:
        nodes = f", {self.diagram_nodes:,} nodes of diagrams" if self.diagram_nodes else ""
        memory = f"{self.peak_bytes >> 20:,} MiB"
        return f"{self.markings:,} markings{nodes}, {memory}, {self.seconds:.0f} s"


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _stack_level() -> int:
    """The level at which a warning from this function's caller names the user's line."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    return level


class Host:
    """The extension calls these methods, on the caller's thread."""

    def __init__(
        self,
        progress: bool | Callable[[Progress], object] | None,
        answer: Callable[[str], str] | None,
    ) -> None:
        self.answer = answer
        self._wanted = progress
        self._start = time.monotonic()
        self._next_line = QUIET_SECONDS if progress is None else 0.0
        self._width = 0

    def warn(self, found: str) -> None:
        self.clear()
        for each in diagnostics(found):
            warnings.warn(ModelWarning(each), stacklevel=_stack_level())

    def progress(self, markings: int, expanded: int, nodes: int, peak_bytes: int) -> None:
        now = Progress(markings, expanded, nodes, peak_bytes, time.monotonic() - self._start)
        if callable(self._wanted):
            self._wanted(now)
        elif now.seconds >= self._next_line:
            self._next_line = now.seconds + SECONDS_PER_LINE
            # A line that is written over would garble what a system under test prints.
            if self._wanted or (self._wanted is None and not self.answer and _is_watched()):
                self._width = max(self._width, len(str(now)))
                print(f"\r{now!s:{self._width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0


def _bytes(size: str) -> int:
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([KMGT]?)I?B?\s*", size.upper())
    if not found:
        raise ValueError(f"`memory` must be a size such as 512M or 16G, not {size!r}")
    return int(float(found[1]) * (1 << 10 * ("", *"KMGT").index(found[2])))


def call(
    native: Callable[[dict[str, Any]], T],
    options: Mapping[str, Any],
    answer: Callable[[str], str] | None = None,
) -> T:
    """Makes a call of the extension. `answer` serves the requests to a system under test."""
    keywords = dict(options)
    if isinstance(keywords.get("memory"), str):
        keywords["memory"] = _bytes(keywords["memory"])
    host = keywords["host"] = Host(keywords.pop("progress", None), answer)
    try:
        return native(keywords)
    finally:
        host.clear()
