"""The results of testing a system."""

import html
import json

from . import _native
from ._paste import Naming, as_python
from ._record import Record
from ._results import Result


class Verdicts(Result):
    """What `run` and `test` share. A failure prints with its calls as Python."""

    def __init__(self, outcome: _native.Outcome, naming: Naming | None) -> None:
        super().__init__(outcome)
        self._naming = naming

    def to_junit(self) -> str:
        """The verdicts as JUnit XML."""
        return self._outcome.attached("junit") or ""

    def to_python(self) -> str:
        """The failing tests as Python that can be pasted, shrunk where they were.

        It is empty if none failed, or if the system was no Python object.
        """
        if self._naming is None:
            return ""
        keys = self.to_dict()
        listed = keys["failures"] if "failures" in keys else keys["tests"]
        failed = {each["name"]: each for each in listed if "cause" in each}
        lines = (self._outcome.attached("failures") or "").split("\n")
        tests = [json.loads(line) for line in lines if line]
        return "\n\n".join(as_python(it, failed[it["name"]], self._naming) for it in tests)

    def __repr__(self) -> str:
        code = self.to_python()
        return super().__repr__() + (f"\n\nTo reproduce:\n\n{code}" if code else "")

    def _repr_html_(self) -> str:
        code = self.to_python()
        return super()._repr_html_() + (f"<pre>{html.escape(code)}</pre>" if code else "")


class RunResult(Verdicts):
    """The verdict on each test of a suite."""

    passed: int
    failed: int
    errors: int
    inconclusive: int
    tests: list[Record]

    @property
    def verdict(self) -> str:
        """The first of "fail", "error" and "inconclusive" that a test has, or else "pass"."""
        counts = {"fail": self.failed, "error": self.errors, "inconclusive": self.inconclusive}
        return next((verdict for verdict, count in counts.items() if count), "pass")


class TestResult(Verdicts):
    """What testing on the fly came to."""

    __test__ = False

    #: "pass", "fail" or "error".
    verdict: str
    ended_by: str
    tests: int
    steps: int
    criteria: dict[str, Record]
    failures: list[Record]

    @property
    def percent(self) -> float:
        """The share of the criterion that is covered."""
        return float(next(iter(self.criteria.values())).percent)

    @property
    def suite(self) -> str:
        """What ran, in JSON Lines."""
        return self._outcome.attached("suite") or ""
