"""The ways to get a model, and a command on many."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Unpack

from . import _native
from ._errors import Error
from ._host import call
from ._model import Model
from ._nodes import Place, Transition
from ._options import Changes, Load, Path
from ._values import ml, quoted


def _read(source: Path | tuple[str, str], options: Mapping[str, Any]) -> Model:
    given = {**options, "source": source}
    for name in ("set", "marking"):
        if isinstance(given.get(name), Mapping):
            given[name] = {key: ml(value) for key, value in given[name].items()}
    return Model(call(_native.Model.read, given))


def load(path: Path, **options: Unpack[Load]) -> Model:
    """Reads a model from a file in any format, plain or gzip.

    `set` replaces the values of `val` declarations, and `marking` the initial markings of places.
    A string among their values is CPN ML. A fault raises `InputError`, which has its position.
    """
    return _read(os.fspath(path), options)


def parse(text: str, name: str = "model", **options: Unpack[Load]) -> Model:
    """Reads the text of a model in any format. Messages and results call it `name`."""
    return _read((name, text), options)


def _clauses(transition: Transition) -> str:
    clauses = [f"call {transition.call};"] if transition.call else []
    clauses += [f"covers {json.dumps(tag, ensure_ascii=False)};" for tag in transition.covers]
    return f"transition {quoted(transition.name)} {{ {' '.join(clauses)} }}\n" if clauses else ""


def build(
    places: Iterable[Place],
    transitions: Iterable[Transition],
    declarations: str = "",
    name: str = "model",
) -> Model:
    """Builds a model in code, with the checks of a `.cpnl` file. `declarations` is CPN ML.

    >>> lamp = build([Place("Off", 1), Place("On")], [Transition("switch", ["Off"], ["On"])])
    >>> lamp.explore().markings
    2
    """
    transitions = list(transitions)
    given = {"name": name, "declarations": declarations, "places": list(places)}
    model = Model(call(_native.Model.build, {**given, "transitions": transitions}))
    if calls := "".join(map(_clauses, transitions)):
        return _read((name, model.convert() or ""), {"calls": (f"the calls of {name}", calls)})
    return model


def batch(
    models: Iterable[Path | Model],
    command: Literal["check", "explore", "count", "compare"] = "explore",
    **options: Any,
) -> list[dict[str, Any]]:
    """Runs a command on each model, and gives the rows of `--csv` for `pandas.DataFrame`.

    It takes the keywords of `load` and of the command. A model that gives no result has a row with
    its `error`, and the others still run.
    """
    if command not in ("check", "explore", "count", "compare"):
        raise ValueError(f"a batch runs check, explore, count or compare, not {command!r}")
    if isinstance(models, str):
        raise TypeError("a batch takes a list of models, such as that of `glob.glob`")
    loading = {name: value for name, value in options.items() if name in Load.__optional_keys__}
    own = {name: value for name, value in options.items() if name not in Changes.__optional_keys__}
    records: list[dict[str, Any]] = []
    for each in models:
        if isinstance(each, Model) and len(own) < len(options):
            raise TypeError("a model that is loaded already cannot be changed")
        try:
            model = each if isinstance(each, Model) else load(each, **loading)
            records += getattr(model, command)(**own).to_records()
        except Error as error:
            name = each.file if isinstance(each, Model) else os.fspath(each)
            status = f"incomplete: {error.stopped_by}" if error.stopped_by else "error"
            failed = {"model": name, "status": status, "error": error.message}
            records += [
                row | failed for row in (error.result.to_records() if error.result else [{}])
            ]
    return records
