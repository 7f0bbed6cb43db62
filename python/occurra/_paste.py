"""A failing test as Python that can be pasted."""

import json
from dataclasses import dataclass
from typing import Any

from ._system import Driven, Operation


@dataclass(frozen=True)
class Naming:
    """What the code calls the system and its methods."""

    #: The line that makes `system`.
    opening: str
    operations: dict[str, Operation]
    #: The methods that the system lacks, and those whose results `plain` has changed.
    missing: set[str]
    converted: set[str]

    @staticmethod
    def of(driven: Driven) -> "Naming":
        name, remark = getattr(driven.make, "__name__", ""), ""
        if not name.isidentifier():
            name, remark = "make_system", f"  # a fresh {type(driven.system).__name__}"
        opening = f"with {name}() as system:" if driven.is_managed else f"system = {name}()"
        return Naming(opening + remark, driven.operations, driven.missing, driven.converted)


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _line(step: dict[str, Any], naming: Naming, allowed: list[Any] | None = None) -> str:
    operation = naming.operations[step["call" if "call" in step else "transition"]]
    given = step.get("args", step.get("binding", {}))
    arguments = ", ".join(f"{operation.keywords[name]}={_literal(given[name])}" for name in given)
    call = f"system.{operation.method}({arguments})"
    if operation.method in naming.missing:
        return f"# {call}"
    if not operation.returns or "result" not in step:
        return call
    if operation.method in naming.converted:
        call = f"occurra.plain({call})"
    test = f"in {_literal(allowed)}" if allowed else f"== {_literal(step['result'])}"
    return f"assert {call} {test}"


def as_python(test: dict[str, Any], failure: dict[str, Any], naming: Naming) -> str:
    """`test` ends with the result that the model expects, and `failure` has the one that came."""
    lines = [_line(step, naming) for step in test["steps"][:-1]]
    came = failure.get("shrunk", failure["last_steps"])
    for last in test["steps"][-1:]:
        # What is allowed is known of the first failure, which a shrunk one may differ from.
        is_alike = (last.get("result"), came[-1].get("result")) == (
            failure.get("expected"),
            failure.get("actual"),
        )
        line = _line(last, naming, failure.get("allowed") if is_alike else None)
        if "result" in last and came[-1].get("result") != last["result"]:
            line += f"  # it returns {_literal(came[-1].get('result'))}"
        else:
            line += "  # " + " ".join(failure["cause"].split())
        lines.append(line)
    indent = "    " if naming.opening.startswith("with ") else ""
    return "\n".join([naming.opening, *(indent + line for line in lines or ["pass"])])
