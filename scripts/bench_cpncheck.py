#!/usr/bin/env python3
"""Times occurra beside cpncheck on CPN Tools models, and checks that their graphs agree.

Each tool runs as one process that reads the same file, builds the occurrence graph and finds its
strongly connected components. cpncheck checks no property.

    python3 -m venv target/peer && target/peer/bin/pip install cpncheck
    cargo build --release
    scripts/bench_cpncheck.py --peer-python target/peer/bin/python
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

PEER = """
import json, sys
from cpncheck import CPNNet, ColouredNet, build_state_space
space = build_state_space(ColouredNet(CPNNet(sys.argv[1])), max_nodes=10**9)
print(json.dumps({"markings": space.n_nodes, "arcs": space.n_arcs}))
"""


@dataclass(frozen=True)
class Case:
    """A model, with the limit and the number of packets if it is the protocol."""

    model: str
    protocol: tuple[int, int] | None = None
    with_peer: bool = True


CASES = {
    "metro-small": Case("metro-small"),
    "metro-large": Case("metro-large"),
    "protocol-3-10": Case("book-7-2-limit-protocol", (3, 10)),
    "protocol-13-2": Case("book-7-2-limit-protocol", (13, 2), with_peer=False),
}


@dataclass(frozen=True)
class Run:
    """The wall-clock time of a process, and the graph that it found."""

    seconds: float
    markings: int
    arcs: int


def write_model(case: Case, models: Path, path: Path) -> None:
    """Writes the model with its parameters, since cpncheck cannot take them as options."""
    data = gzip.decompress((models / f"{case.model}.cpn.gz").read_bytes())
    if case.protocol is None:
        path.write_bytes(data)
        return
    limit, packets = case.protocol
    root = ET.fromstring(data)
    for ml in root.iter("ml"):
        if (ml.text or "").startswith("val AllPackets"):
            tokens = " ++ ".join(f'1`({n},"p{n}")' for n in range(1, packets + 1))
            for element in ml.iter():
                element.text = f"val AllPackets = {tokens};"
    for place in root.iter("place"):
        marking = place.find("initmark/text")
        if place.findtext("text") == "Limit" and marking is not None:
            marking.text = f"{limit}`()"
    ET.ElementTree(root).write(path, encoding="iso-8859-1", xml_declaration=True)


def run(command: list[str]) -> Run:
    """Runs a command that prints the size of a graph as JSON."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    result = json.loads(done.stdout)
    return Run(seconds, int(result["markings"]), int(result["arcs"]))


def main() -> None:
    """Prints a Markdown table with a row per case."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--case", action="append", choices=CASES, help="repeatable; default all")
    parser.add_argument("--occurra", type=Path, default=ROOT / "target/release/occurra")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python with cpncheck")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared/cpntools")
    parser.add_argument("--threads", type=int, default=1, help="for occurra; cpncheck has one")
    parser.add_argument("--repeat", type=int, default=5, help="runs of occurra; the median counts")
    options = parser.parse_args()

    print("| case | markings | arcs | occurra (s) | arcs/s | cpncheck (s) | ratio |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for name in options.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder) / "model.cpn"
            write_model(CASES[name], options.models, model)
            command = [str(options.occurra), "explore", str(model), "--json", "--engine=explicit"]
            command += ["--threads", str(options.threads)]
            runs = sorted((run(command) for _ in range(options.repeat)), key=lambda r: r.seconds)
            ours = runs[len(runs) // 2]
            beside = "- | -"
            if CASES[name].with_peer:
                peer = run([options.peer_python, "-c", PEER, str(model)])
                if (peer.markings, peer.arcs) != (ours.markings, ours.arcs):
                    sys.exit(f"{name}: the graphs differ: occurra {ours}, cpncheck {peer}")
                beside = f"{peer.seconds:.2f} | {peer.seconds / ours.seconds:.0f}"
        speed = f"{ours.seconds:.3f} | {ours.arcs / ours.seconds:,.0f}"
        print(f"| {name} | {ours.markings:,} | {ours.arcs:,} | {speed} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
