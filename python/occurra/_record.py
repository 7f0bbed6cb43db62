"""The JSON of a result, with its counts as Python numbers."""

import decimal
import math
import re
from typing import Any

#: Under these keys are the model's own words and values, where "3" is no count.
WORDS = frozenset(
    [
        "actual",
        "allowed",
        "args",
        "binding",
        "call",
        "cause",
        "change",
        "error",
        "expected",
        "fairness",
        "marking",
        "message",
        "model",
        "multiset_bounds",
        "name",
        "pcos",
        "reason",
        "result",
        "set",
        "suite",
        "test",
        "transition",
    ]
)
#: The keys of these objects are names from the model, which may be any of ours.
BY_NAME = frozenset({"bounds", "testers"})
ANSWERS = {"true": True, "false": False, "unknown": None}


class Record(dict[str, Any]):
    """A dictionary whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no `{name}` here, only {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def number(text: str) -> int | float | str:
    """The count that a text stands for, or else the text."""
    if re.fullmatch(r"-?[0-9]+", text):
        # `int` refuses a text of more than 4,300 digits.
        return int(decimal.Decimal(text))
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", text):
        return float(text)
    return math.inf if text == "infinite" else text


def cell(text: str) -> int | float | str | None:
    """The value of a cell of a table."""
    return {"": None, "true": True, "false": False}.get(text, number(text))


def typed(value: Any, key: str = "") -> Any:
    """The value of a key, with `Record` for each object and a number for each count."""
    if key in WORDS:
        return value
    if isinstance(value, dict):
        by_name = key in BY_NAME
        return Record({name: typed(it, "" if by_name else name) for name, it in value.items()})
    if isinstance(value, list):
        # A string in a list is a name.
        return [item if isinstance(item, str) else typed(item) for item in value]
    if key == "answer" and value in ANSWERS:
        return ANSWERS[value]
    return number(value) if isinstance(value, str) and key != "kind" else value
