"""Exceptions and warnings, with their positions."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Result


@dataclass(frozen=True)
class Diagnostic:
    """One message. Lines and columns count from 1, and `text` has it all with an excerpt."""

    message: str
    text: str
    notes: Sequence[str] = ()
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return self.text


def diagnostics(text: str) -> list[Diagnostic]:
    return [Diagnostic(**fields) for fields in json.loads(text)]


class Error(Exception):
    """A call gave no result. `message` and the position are those of the first of `diagnostics`."""

    #: The limit that was met, such as "timeout".
    stopped_by: str | None = None
    #: What was found, if `fail_on` or `fail_under` raised this.
    result: Result | None = None

    def __init__(self, found: Sequence[Diagnostic] | str) -> None:
        self.diagnostics = [Diagnostic(found, found)] if isinstance(found, str) else list(found)
        super().__init__(self.diagnostics)
        first = self.diagnostics[0]
        self.message = first.message
        self.file, self.line, self.column = first.file, first.line, first.column

    def __str__(self) -> str:
        return "\n".join(each.text for each in self.diagnostics).removeprefix("error: ")


class InputError(Error, ValueError):
    """A model, a suite or an option is at fault."""


class CheckError(Error):
    """A check failed, or a step is not enabled."""


class TooLargeError(Error):
    """The answer would be infinite, or too large to write."""


class StoppedError(Error):
    """A limit ended the call before it had anything to show."""


class ModelWarning(UserWarning):
    """Something in a model or a suite may not be what was meant."""

    def __init__(self, diagnostic: Diagnostic | str) -> None:
        super().__init__(str(diagnostic).removeprefix("warning: "))
        self.diagnostic = diagnostic


def from_native(kind: str, found: str, stopped_by: str | None) -> Error:
    """The extension makes its exceptions here."""
    classes = {each.__name__: each for each in Error.__subclasses__()}
    error = classes[kind](diagnostics(found))
    error.stopped_by = stopped_by
    return error


def about(result: Result, error: Error) -> Error:
    error.result, error.stopped_by = result, result.stopped_by
    return error
