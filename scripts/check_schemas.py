#!/usr/bin/env python3
"""Checks what the program writes against the JSON Schemas in docs/schemas.

Needs `cargo build --release` and the `jsonschema` package.
"""

import json
import subprocess

from jsonschema import Draft202012Validator
from timing import OCCURRA, PROJECT

RUNS = {
    "result": [
        "count database.cpnl missing.pnml --json",
        "count database.cpnl --symmetry --json",
        "count database.cpnl --set n=6 --max-markings 10 --json",
        "count tickets.cpnl --equivalence tickets-classes.cpnl --json",
        "explore database.pnml relay.cpnl --json",
        "cover database.cpnl database-suite.jsonl --json",
        "mutate database.cpnl database-suite.jsonl --json",
        "unfold database.cpnl --json",
        "derive relay.cpnl relay-connect.cpnl --json",
    ],
    "suite": ["generate database.cpnl --criterion all-arcs", "simulate database.cpnl --seed 1"],
}


def main() -> None:
    """Raises an error at the first line that its schema does not allow."""
    for name, runs in RUNS.items():
        schema = json.loads((PROJECT / "docs" / "schemas" / f"{name}.schema.json").read_text())
        Draft202012Validator.check_schema(schema)
        for arguments in runs:
            command = [str(OCCURRA), *arguments.split(), "--timeout", "20"]
            run = subprocess.run(
                command, cwd=PROJECT / "datasets", capture_output=True, check=False
            )
            if not run.stdout:
                raise SystemExit(f"nothing from `occurra {arguments}`: {run.stderr.decode()}")
            for line in run.stdout.splitlines():
                Draft202012Validator(schema).validate(json.loads(line))


if __name__ == "__main__":
    main()
