"""Python values as CPN ML, and as JSON."""

import dataclasses
import enum
import json
import math
import numbers
from collections.abc import Mapping
from typing import Any


def ml(value: object) -> str:
    """A value as CPN ML. A string is CPN ML already."""
    match value:
        case str():
            return value
        case None:
            return "()"
        case bool():
            return str(value).lower()
        case numbers.Integral():
            return str(int(value)).replace("-", "~")
        case numbers.Real():
            return repr(float(value)).replace("-", "~").replace("+", "")
        case tuple():
            return f"({', '.join(map(ml, value))})"
        case list():
            return f"[{', '.join(map(ml, value))}]"
        case Mapping():
            return "{" + ", ".join(f"{label} = {ml(item)}" for label, item in value.items()) + "}"
    raise TypeError(f"{value!r} is no value of CPN ML")


def quoted(name: str) -> str:
    """Any name, as a `.cpnl` file spells it."""
    return "@" + json.dumps(name, ensure_ascii=False)


def plain(value: object) -> Any:
    """A result in the form in which it is compared with the model.

    A tuple becomes a list, a member of an enumeration its name, and a data class a dictionary. What
    JSON has no form for becomes its `repr`.
    """
    match value:
        case enum.Enum():
            return value.name
        case None | bool() | str():
            return value
        case numbers.Integral():
            return int(value)
        case numbers.Real() if math.isfinite(value):
            return float(value)
        case tuple() | list():
            return [plain(item) for item in value]
        case Mapping():
            return {str(plain(key)): plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    return repr(value)
