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
        "explore database.cpnl --report full --fail-on deadlock --json",
        "verify database.cpnl database-properties.cpnl --standard stable-marking,one-safe --json",
        "verify database.cpnl --bound size(Received) --max-markings 2 --json",
        "cover database.cpnl database-suite.jsonl --json",
        "mutate database.cpnl database-suite.jsonl --json",
        "cover database.cpnl database-suite.jsonl --missing --max-length 4 --json",
        "mutate database.cpnl --criterion all-arcs,all-paths --mutants 20 --json",
        "check database.cpnl relay.cpnl --json",
        "compare database.cpnl --max-length 3 --json",
        "compare database.cpnl --rows symmetry,stubborn-deadlocks --repeat 2 --json",
        "count sqlite.cpnl --processes 2 --json",
        "explore database.cpnl relay.cpnl --processes 2 --json",
        "count database.cpnl --set n=4 --effort 0 --estimate --json",
        "graph database.cpnl --json",
        "generate database.cpnl --criterion all-arcs --max-length 3 -o /dev/null --json",
        (
            "generate database.cpnl --criterion all-paths --sample 3 --extend database-suite.jsonl"
            " -o /dev/null --json"
        ),
        "simulate database.cpnl -o /dev/null --json",
        "run database.cpnl database-suite.jsonl --json -- true",
        "count sqlite.cpnl --criterion all-call-sequences,all-tags --json",
        "graph redis-set.cpnl --json",
        "generate sqlite.cpnl --criterion all-call-sequences -o /dev/null --json",
        "test sqlite.cpnl --json -- python3 -B ../scripts/sqlite_faults.py hides-busy",
        "unfold database.cpnl --json",
        "derive relay.cpnl --json",
        "derive relay.cpnl relay-connect.cpnl --json",
    ],
    "suite": [
        "generate database.cpnl --criterion all-arcs",
        "generate sqlite.cpnl --set n=1 --criterion all-calls",
        "simulate database.cpnl --seed 1",
    ],
}


def closed(schema: object) -> object:
    """The schema, changed to refuse every key that it does not name."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    parts = {key: closed(part) for key, part in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        parts.setdefault("additionalProperties", False)
    return parts


def main() -> None:
    """Raises an error at the first line that its schema does not allow, or does not describe."""
    for name, runs in RUNS.items():
        schema = json.loads((PROJECT / "docs" / "schemas" / f"{name}.schema.json").read_text())
        Draft202012Validator.check_schema(schema)
        validator = Draft202012Validator({key: closed(part) for key, part in schema.items()})
        for arguments in runs:
            command = [str(OCCURRA), "--timeout", "20", *arguments.split()]
            run = subprocess.run(
                command, cwd=PROJECT / "datasets", capture_output=True, check=False
            )
            if not run.stdout:
                raise SystemExit(f"nothing from `occurra {arguments}`: {run.stderr.decode()}")
            for line in run.stdout.splitlines():
                validator.validate(json.loads(line))


if __name__ == "__main__":
    main()
