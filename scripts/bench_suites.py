"""Times `generate` and `cover` on two nets of the Model Checking Contest."""

import argparse
import tempfile
from pathlib import Path

from timing import OCCURRA, SHARED, fastest, print_heading, print_row

CASES = [
    ("Philosophers-PT-000010", "all-arcs"),
    ("LamportFastMutEx-PT-4", "all-markings"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    print_heading("net", "criterion", "tests", "steps", "generate, s", "cover, s", "steps/s")
    for name, criterion in CASES:
        model = [str(SHARED / "mcc" / f"{name}.pnml.gz"), "--criterion", criterion, "--json"]
        with tempfile.TemporaryDirectory() as folder:
            suite = Path(folder, "suite.jsonl")
            generate = fastest([options.occurra, "generate", *model, "-o", suite], options.runs)
            adequate = [str(suite), "--fail-under", "100"]
            cover = fastest([options.occurra, "cover", *model, *adequate], options.runs)
        tests, steps = int(generate.json()["tests"]), int(generate.json()["steps"])
        # The whole run counts against the rate: exploring, reading the suite and replaying it.
        times = [f"{generate.seconds:.2f}", f"{cover.seconds:.2f}", f"{steps / cover.seconds:,.0f}"]
        print_row(name, criterion, f"{tests:,}", f"{steps:,}", *times)


if __name__ == "__main__":
    main()
