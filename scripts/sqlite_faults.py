#!/usr/bin/env python3
"""Ten wrappers around SQLite, each with one fault. The argument names the one to serve."""

import argparse

from sqlite_adapter import Reply, Store, serve


class Remembering(Store):
    """Keeps one thing for each connection, until the next reset."""

    def reset(self) -> None:
        super().reset()
        self.kept: dict[int, int] = {}


class GivesUp(Store):
    """Rolls back when a commit is blocked."""

    def commit(self, conn: int) -> Reply:
        reply = super().commit(conn)
        if reply == "Busy":
            self.rollback(conn)
        return reply


class HidesBusy(Store):
    """Reports a blocked commit as done."""

    def commit(self, conn: int) -> Reply:
        reply = super().commit(conn)
        return "Ok" if reply == "Busy" else reply


class LateLock(Store):
    """Begins an immediate transaction as a deferred one, once it has seen that it could."""

    def begin(self, conn: int, mode: str) -> Reply:
        reply = super().begin(conn, mode)
        if (mode, reply) == ("Immediate", "Ok"):
            self.rollback(conn)
            return super().begin(conn, "Deferred")
        return reply


class WeakLock(Store):
    """Begins an exclusive transaction as an immediate one."""

    def begin(self, conn: int, mode: str) -> Reply:
        return super().begin(conn, "Immediate" if mode == "Exclusively" else mode)


class StaleCache(Remembering):
    """Answers with the value that a connection read last, unless it has written since."""

    def select(self, conn: int) -> Reply:
        reply = super().select(conn)
        return (
            reply if isinstance(reply, str) else {"Row": self.kept.setdefault(conn, reply["Row"])}
        )

    def update(self, conn: int, value: int) -> Reply:
        self.kept.pop(conn, None)
        return super().update(conn, value)


class CommitsOnRollback(Remembering):
    """Tries a blocked commit again in place of the next rollback."""

    def commit(self, conn: int) -> Reply:
        reply = super().commit(conn)
        self.kept[conn] = reply == "Busy"
        return reply

    def rollback(self, conn: int) -> Reply:
        if self.kept.pop(conn, False) and super().commit(conn) == "Ok":
            return "Ok"
        return super().rollback(conn)


class SkipsRepeat(Remembering):
    """Leaves the cell alone if the connection's last update had the same value."""

    def update(self, conn: int, value: int) -> Reply:
        if self.kept.get(conn) == value:
            return self.execute(conn, "update t set cell = cell + 0")
        reply = super().update(conn, value)
        if reply == "Ok":
            self.kept[conn] = value
        return reply


class BusyBegins(Remembering):
    """Takes a begin that was blocked for an open transaction, at the next commit."""

    def begin(self, conn: int, mode: str) -> Reply:
        reply = super().begin(conn, mode)
        self.kept[conn] = reply == "Busy"
        return reply

    def commit(self, conn: int) -> Reply:
        return "Ok" if self.kept.pop(conn, False) else super().commit(conn)


class ReplaysUpdate(Remembering):
    """Tries a blocked update again at the next commit of a transaction."""

    def update(self, conn: int, value: int) -> Reply:
        reply = super().update(conn, value)
        self.kept.pop(conn, None)
        if reply == "Busy":
            self.kept[conn] = value
        return reply

    def commit(self, conn: int) -> Reply:
        if conn in self.kept and self.connections[conn].in_transaction:
            super().update(conn, self.kept.pop(conn))
        return super().commit(conn)


class LetsGo(Store):
    """Gives up its read lock when an update is blocked, by beginning the transaction anew."""

    def update(self, conn: int, value: int) -> Reply:
        reply = super().update(conn, value)
        if reply == "Busy" and self.connections[conn].in_transaction:
            self.rollback(conn)
            self.begin(conn, "Deferred")
        return reply


FAULTS: dict[str, type[Store]] = {
    "gives-up": GivesUp,
    "hides-busy": HidesBusy,
    "late-lock": LateLock,
    "weak-lock": WeakLock,
    "stale-cache": StaleCache,
    "commits-on-rollback": CommitsOnRollback,
    "skips-repeat": SkipsRepeat,
    "busy-begins": BusyBegins,
    "replays-update": ReplaysUpdate,
    "lets-go": LetsGo,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=FAULTS)
    serve(FAULTS[parser.parse_args().fault])
