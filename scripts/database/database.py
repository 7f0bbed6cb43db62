"""A replicated data base: one site at a time changes its copy and waits for all others to follow.

It knows nothing of Petri nets. `datasets/database.cpnl` is its specification.
"""

from dataclasses import dataclass, field


class Refused(Exception):
    """The operation is not possible in the present state."""


@dataclass
class Site:
    """One copy of the data, and the site's part in the update under way."""

    version: int = 0
    # Updates that have been sent to it: the sender of each, and the new version.
    inbox: dict[int, int] = field(default_factory=dict)
    # The sender of the update that it has applied and not yet acknowledged.
    serving: int | None = None
    # The sites that have acknowledged its own update.
    acknowledgments: set[int] = field(default_factory=set)


class Database:
    """Sites are numbered from 1."""

    def __init__(self, sites: int) -> None:
        self.sites = {number: Site() for number in range(1, sites + 1)}
        self.writer: int | None = None

    def others(self, number: int) -> set[int]:
        return set(self.sites) - {number}

    def update(self, sender: int) -> None:
        """Changes the sender's copy and sends the change to every other site."""
        if self.writer is not None:
            raise Refused(f"site {self.writer} holds the lock")
        self.writer = sender
        self.sites[sender].version += 1
        for other in self.others(sender):
            self.sites[other].inbox[sender] = self.sites[sender].version

    def receive(self, sender: int, receiver: int) -> None:
        """Applies the sender's change to the receiver's copy."""
        site = self.sites[receiver]
        if sender not in site.inbox:
            raise Refused(f"site {receiver} has no message from site {sender}")
        site.version = site.inbox.pop(sender)
        site.serving = sender

    def acknowledge(self, sender: int, receiver: int) -> None:
        """Tells the sender that the receiver has applied its change."""
        site = self.sites[receiver]
        if site.serving != sender:
            raise Refused(f"site {receiver} has applied no change from site {sender}")
        site.serving = None
        self.record(sender, receiver)

    def record(self, sender: int, receiver: int) -> None:
        self.sites[sender].acknowledgments.add(receiver)

    def commit(self, sender: int) -> None:
        """Releases the lock once every other site has acknowledged."""
        site = self.sites[sender]
        if self.writer != sender or site.acknowledgments != self.others(sender):
            raise Refused(f"site {sender} lacks acknowledgments")
        site.acknowledgments.clear()
        self.writer = None
