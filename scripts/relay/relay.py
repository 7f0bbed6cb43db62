"""An implementation of datasets/relay.cpnl: a connection service between a user and a peer."""

from typing import ClassVar

# The next state, and the outputs with their PCOs, for a state and an input.
Table = dict[tuple[str, str], tuple[str, list[tuple[str, str]]]]


class Relay:
    """Ignores an input that its state has no use for."""

    table: ClassVar[Table] = {
        ("idle", "CONreq"): ("wait", [("peer", "CR")]),
        ("wait", "CC"): ("open", [("user", "CONconf")]),
        ("wait", "DR"): ("idle", [("user", "DISind")]),
        ("open", "DATreq"): ("open", [("peer", "DT")]),
    }

    def __init__(self, changes: Table) -> None:
        self.state = "idle"
        self.moves = self.table | changes

    def handle(self, message: str) -> list[tuple[str, str]]:
        """Takes an input, and returns the outputs."""
        self.state, outputs = self.moves.get((self.state, message), (self.state, []))
        return outputs


FAULTS: dict[str, Table] = {
    "loses-request": {("idle", "CONreq"): ("wait", [])},
    "repeats-request": {("idle", "CONreq"): ("wait", [("peer", "CR"), ("peer", "CR")])},
    "confirms-early": {("idle", "CONreq"): ("open", [("peer", "CR"), ("user", "CONconf")])},
    "never-confirms": {("wait", "CC"): ("open", [])},
    "confirms-to-peer": {("wait", "CC"): ("open", [("peer", "CONconf")])},
    "confirms-refusal": {("wait", "DR"): ("open", [("user", "CONconf")])},
    "stuck-after-refusal": {("wait", "DR"): ("wait", [("user", "DISind")])},
    "drops-data": {("open", "DATreq"): ("open", [])},
    "reconnects-on-data": {("open", "DATreq"): ("wait", [("peer", "CR")])},
}
