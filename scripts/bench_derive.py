#!/usr/bin/env python3
"""Times `occurra derive` on many relays, each with the purpose of datasets/relay-retry.cpnl.

The relays are independent, or chained by an order from each to the next, which makes them one
part with a coordination message between neighbours. Needs `cargo build --release`.
"""

import argparse
import re
import tempfile
from pathlib import Path

from timing import OCCURRA, PROJECT, fastest, print_heading, print_row

KEYWORDS = r"input|output|at|place|transition|in|out|tester|send|receive|order"


def copies(name: str, count: int) -> str:
    """A file of the relay, over and over, with a number after each name."""
    text = re.sub(r"\(\*.*?\*\)", "", (PROJECT / "datasets" / name).read_text())
    names = re.compile(rf"\b(?!(?:{KEYWORDS})\b)[A-Za-z]+")
    return "".join(names.sub(rf"\g<0>{number}", text) for number in range(count))


def main() -> None:
    """Prints the time for each number of relays."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--runs", type=int, default=5, help="the fastest counts")
    parser.add_argument("--relays", type=int, nargs="+", default=[10, 20, 50, 100, 200])
    options = parser.parse_args()

    print_heading("relays", "testers", "independent, s", "ms per relay", "chained, s")
    with tempfile.TemporaryDirectory() as folder:
        model, purpose = Path(folder) / "relays.cpnl", Path(folder) / "purpose.cpnl"
        for count in options.relays:
            model.write_text(copies("relay.cpnl", count))
            chain = "".join(f"order delivered{n - 1} < refused{n};\n" for n in range(1, count))
            seconds = []
            for orders, signals in [("", 0), (chain, count - 1)]:
                purpose.write_text(copies("relay-retry.cpnl", count) + orders)
                run = fastest([options.occurra, "derive", model, purpose, "--json"], options.runs)
                result = run.json()
                assert [len(actions) for actions in result["testers"].values()] == [5] * 2 * count
                assert int(result["coordination_messages"]) == signals
                seconds.append(run.seconds)
            alone, chained = seconds
            per_relay = f"{1000 * alone / count:.2f}"
            print_row(count, 2 * count, f"{alone:.3f}", per_relay, f"{chained:.3f}")


if __name__ == "__main__":
    main()
