#!/usr/bin/env python3
"""Compares our suites for GraphWalker models with random walks, and has AltWalker run them.

Needs `cargo build --release` and `pip install altwalker`. A walk goes on, restarted at dead ends,
until every edge that can occur is covered. AltWalker's test code has a method for each name in the
model's file, which notes that it was called.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from timing import OCCURRA, SHARED, print_heading, print_row, timed

WALKS = 100
# A walk that is caught in a part of the graph without dead ends never covers the rest.
LONGEST_WALK = 100_000

Arcs = dict[str, list[tuple[str, str]]]


def walk(arcs: Arcs, chance: random.Random, longest: int) -> int:
    """The steps of one walk, or `longest` if it needs more."""
    uncovered = {edge for choices in arcs.values() for edge, _ in choices}
    node, steps = "0", 0
    while uncovered and steps < longest:
        edge, node = chance.choice(arcs[node] or arcs["0"])
        uncovered.discard(edge)
        steps += 1
    return steps


def test_code(model: Path) -> str:
    """A class for each model of the file, as its authors would write it."""
    text = model.read_text(encoding="utf-8")
    if model.suffix == ".json":
        names = {
            each.get("name", model.stem): [
                it.get("name") for it in each["vertices"] + each["edges"]
            ]
            for each in json.loads(text)["models"]
        }
    else:
        names = {model.stem: re.findall(r">\s*([ev]_\w+)", text)}
    return (
        "called = open('called', 'w')\n"
        "def tearDownRun(): called.close()\n"
        f"for model, names in {names!r}.items():\n"
        "    note = lambda name: lambda self: print(name, file=called, flush=True)\n"
        "    globals()[model] = type(model, (), {name: note(name) for name in names if name})\n"
    )


def drive(occurra: Path, altwalker: str, model: Path, folder: Path) -> int:
    """Has AltWalker run the export, and gives the number of its edges."""
    steps = folder / "steps.json"
    generate = ["generate", "--criterion=all-transitions", "--format=altwalker", "--json"]
    size = timed([occurra, *generate, model, "-o", steps]).json()
    (folder / "tests").mkdir()
    (folder / "tests" / "__init__.py").touch()
    (folder / "tests" / "test.py").write_text(test_code(model), encoding="utf-8")
    timed([altwalker, "walk", "tests", steps], folder)
    exported = [step["name"] for step in json.loads(steps.read_text(encoding="utf-8"))]
    if (folder / "called").read_text(encoding="utf-8").splitlines() != exported:
        sys.exit(f"{model.name}: AltWalker did not call the steps of the export")
    return int(size["steps"])


def main() -> None:
    """Prints a row for each model, and the geometric mean of the ratios."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--altwalker", default="altwalker")
    options = parser.parse_args()

    corpus, ratios = SHARED / "imports", []
    print_heading("model", "suite", f"best of {WALKS} walks", "ratio")
    for model in sorted([*corpus.glob("*.json"), *corpus.glob("*.graphml")]):
        arcs: Arcs = defaultdict(list)
        for arc in timed([options.occurra, "graph", model, "--json"]).json()["edges"]:
            arcs[arc["from"]].append((arc["transition"], arc["to"]))
        best, chance = LONGEST_WALK, random.Random(0)
        for _ in range(WALKS):
            best = walk(arcs, chance, best)
        with tempfile.TemporaryDirectory() as folder:
            ours = drive(options.occurra, options.altwalker, model, Path(folder))
        ratios.append(ours / best)
        print_row(model.name, str(ours), str(best), f"{ratios[-1]:.2f}")
    print_row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
