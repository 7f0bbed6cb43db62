"""Connects `occurra run` to the data base. The protocol is in docs/adapters.md."""

import argparse
import json
import sys

from database import Database, Refused
from faulty import FaultyDatabase


def step(database: Database, transition: str, binding: dict[str, str]) -> None:
    """Does what a transition stands for. A site is written `d(1)`."""
    site = {variable: int(value[2:-1]) for variable, value in binding.items()}
    if transition == "SM":
        database.update(site["s"])
    elif transition == "RM":
        database.receive(site["s"], site["r"])
    elif transition == "SA":
        database.acknowledge(site["s"], site["r"])
    elif transition == "RA":
        database.commit(site["s"])
    else:
        raise ValueError(f"unknown transition {transition}")


def observe(database: Database) -> dict[str, list[str]]:
    """The tokens of the places that can be seen from outside."""
    sites = database.sites.items()
    return {
        "Waiting": [f"d({s})" for s, _ in sites if s == database.writer],
        "Performing": [f"d({r})" for r, site in sites if site.serving is not None],
        "Acknowledged": [f"(d({s}), d({r}))" for s, site in sites for r in site.acknowledgments],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=3, help="the model's n")
    parser.add_argument("--faulty", action="store_true", help="test the faulty variant")
    options = parser.parse_args()
    implementation = FaultyDatabase if options.faulty else Database

    database = implementation(options.sites)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if request["action"] == "reset":
                database = implementation(options.sites)
            else:
                step(database, request["transition"], request["binding"])
            answer = {"ok": True, "places": observe(database)}
        except Refused as refusal:
            answer = {"ok": False, "message": str(refusal)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
