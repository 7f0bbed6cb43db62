#!/usr/bin/env python3
"""Connects datasets/sqlite.cpnl to real SQLite. The protocol is in docs/adapters.md."""

import json
import sqlite3
import sys
import tempfile
from pathlib import Path

MODES = {"Deferred": "deferred", "Immediate": "immediate", "Exclusively": "exclusive"}
CONNECTIONS = 4

# A value of the model's colour set REPLY, such as "Ok" or {"Row": 1}.
Reply = str | dict[str, int]


class Store:
    """One cell in a data base, with a method for each call of the model."""

    def __init__(self, folder: str) -> None:
        path = Path(folder) / "cell.db"
        self.connections = {
            conn: sqlite3.connect(path, timeout=0, isolation_level=None)
            for conn in range(1, CONNECTIONS + 1)
        }
        self.connections[1].executescript("create table t (cell); insert into t values (0)")
        for connection in self.connections.values():
            connection.execute("pragma synchronous = off")

    def reset(self) -> None:
        for connection in self.connections.values():
            connection.rollback()
        self.connections[1].execute("update t set cell = 0")

    def execute(self, conn: int, statement: str, *values: int) -> Reply:
        try:
            rows = self.connections[conn].execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            return "Busy" if "locked" in str(error) else "Misuse"
        return {"Row": rows[0][0]} if rows else "Ok"

    def begin(self, conn: int, mode: str) -> Reply:
        return self.execute(conn, f"begin {MODES[mode]}")

    def select(self, conn: int) -> Reply:
        return self.execute(conn, "select cell from t")

    def update(self, conn: int, value: int) -> Reply:
        return self.execute(conn, "update t set cell = ?", value)

    def commit(self, conn: int) -> Reply:
        return self.execute(conn, "commit")

    def rollback(self, conn: int) -> Reply:
        return self.execute(conn, "rollback")


def serve(implementation: type[Store]) -> None:
    """Answers each request on standard input."""
    with tempfile.TemporaryDirectory() as folder:
        store = implementation(folder)
        for line in sys.stdin:
            request = json.loads(line)
            result = getattr(store, request.get("name", "reset"))(**request.get("args", {}))
            print(json.dumps({"ok": True, "result": result}), flush=True)


if __name__ == "__main__":
    serve(Store)
