"""The data base with a fault that shows only when acknowledgments arrive out of order."""

from database import Database


class FaultyDatabase(Database):
    """Takes an acknowledgment to stand for those of all lower sites too, as TCP would."""

    def record(self, sender: int, receiver: int) -> None:
        lower = {other for other in self.others(sender) if other <= receiver}
        self.sites[sender].acknowledgments |= lower
