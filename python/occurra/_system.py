"""Answers the requests of an adapter by calling the methods of a Python object."""

import inspect
import json
import sys
import traceback
import unicodedata
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple

from . import _native
from ._values import plain


def _normal(identifier: str) -> str:
    """Python reads the identifiers of its source in this form."""
    return unicodedata.normalize("NFKC", identifier)


class Operation(NamedTuple):
    """A call of the model, or a transition if it has no calls."""

    method: str
    #: The keyword of each variable.
    keywords: dict[str, str]
    returns: bool
    silent: bool


def operations(model: _native.Model) -> dict[str, Operation]:
    return {
        name: Operation(_normal(method), {it: _normal(word) for it, word in words}, returns, silent)
        for name, method, words, returns, silent in json.loads(model.operations())
    }


def _is_failure(error: BaseException) -> bool:
    """Whether an exception fails the test. Others, such as leaving the debugger, end the run."""
    pytest, bdb = sys.modules.get("pytest"), sys.modules.get("bdb")
    if pytest and isinstance(error, pytest.exit.Exception | pytest.xfail.Exception):
        return False
    if pytest and isinstance(error, pytest.fail.Exception):
        return True
    return isinstance(error, Exception) and not (bdb and isinstance(error, bdb.BdbQuit))


def _described(error: BaseException) -> str:
    frames = [it for it in traceback.extract_tb(error.__traceback__) if it.filename != __file__]
    text = "".join([*traceback.format_exception_only(error), *traceback.format_list(frames)])
    return text.rstrip().encode(errors="backslashreplace").decode()


class Driven(ExitStack):
    """The system under test of one run. Each reset makes a fresh one, and ends the last."""

    def __init__(self, make: Callable[[], object], model: _native.Model) -> None:
        super().__init__()
        self.make = make
        self.operations = operations(model)
        self.system: object = None
        #: Whether `make` gives a context manager.
        self.is_managed = False
        #: The methods that it lacks, and those whose results `plain` has changed.
        self.missing: set[str] = set()
        self.converted: set[str] = set()
        self._methods = {each.method for each in self.operations.values()}

    def answer(self, line: str) -> str:
        """The answer as JSON. It is a string if there can be none."""
        request = json.loads(line)
        if request["action"] == "reset":
            # A system that cannot be made or ended fails no test: its exception ends the run.
            self._reset()
        try:
            answer = {} if request["action"] == "reset" else self._perform(request)
            if isinstance(answer, dict):
                places = self._hook("places")
                answer |= {"ok": True, "places": plain(places()) if places else None}
        except BaseException as error:
            if not _is_failure(error):
                raise
            answer = {"ok": False, "message": _described(error)}
        return json.dumps(answer)

    def _hook(self, name: str) -> Callable[[], object] | None:
        """A method with a meaning of ours, unless the model has given it one."""
        found = None if name in self._methods else getattr(self.system, name, None)
        return found if callable(found) else None

    def _reset(self) -> None:
        self.close()
        self.system = self.make()
        if isinstance(self.system, AbstractContextManager):
            self.system, self.is_managed = self.enter_context(self.system), True
        elif close := self._hook("close"):
            self.callback(close)

    def _perform(self, request: dict[str, Any]) -> dict[str, Any] | str:
        is_call = request["action"] == "call"
        operation = self.operations[request["name" if is_call else "transition"]]
        method = getattr(self.system, operation.method, None)
        if not callable(method):
            self.missing.add(operation.method)
            lack = f"{type(self.system).__name__} has no method `{operation.method}`"
            return {} if operation.silent else lack
        given = request["args" if is_call else "binding"]
        arguments = {operation.keywords[name]: value for name, value in given.items()}
        for extra in ("draws", "time"):
            if extra in request and extra in inspect.signature(method).parameters:
                arguments.setdefault(extra, request[extra])
        result = method(**arguments)
        if inspect.iscoroutine(result):
            result.close()
            return f"`{operation.method}` is a coroutine; let a plain method run it"
        if not is_call:
            return {}
        form = plain(result)
        if repr(form) != repr(result):
            self.converted.add(operation.method)
        return {"result": form}
