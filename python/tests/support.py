"""What the tests share: the data sets, the installed program, and SQLite as a system."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from sqlite_adapter import Reply, Store

ROOT = Path(__file__).parents[2]
PROGRAM = Path(sys.executable).with_name("occurra")


def dataset(name: str) -> str:
    return str(ROOT / "datasets" / name)


DATABASE, SQLITE, RELAY = dataset("database.cpnl"), dataset("sqlite.cpnl"), dataset("relay.cpnl")


def program(*words: object) -> subprocess.CompletedProcess[str]:
    command = [str(PROGRAM), *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def printed(*words: object) -> dict[str, Any]:
    """The JSON of a command, less `model`."""
    ran = program(words[0], "--json", *words[1:])
    keys: dict[str, Any] = json.loads(ran.stdout)
    assert keys.pop("model") and "error" not in keys, ran.stderr
    return keys


class Sqlite(Store):
    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory()
        super().__init__(self.folder.name)

    def close(self) -> None:
        for connection in self.connections.values():
            connection.close()
        self.folder.cleanup()


class GivesUp(Sqlite):
    """Rolls back when a commit is blocked."""

    def commit(self, conn: int) -> Reply:
        reply = super().commit(conn)
        if reply == "Busy":
            self.rollback(conn)
        return reply
