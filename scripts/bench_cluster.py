#!/usr/bin/env python3
"""Measures `explore --size-only` on several processes of one thread each, over loopback.

Needs `cargo build --release`. The times mean something only while each process has a core.
"""

import argparse
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import LISTING, OCCURRA, PROJECT, SHARED, print_heading, print_row

MODELS = {
    "SwimmingPool-PT-03": [str(SHARED / "mcc" / "SwimmingPool-PT-03.pnml.gz")],
    "data base, n = 14": [str(PROJECT / "datasets" / "database.cpnl"), "--set=n=14"],
}


def free_addresses(count: int) -> str:
    """The text of a hosts file."""
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    text = "".join(f"127.0.0.1:{server.getsockname()[1]}\n" for server in servers)
    for server in servers:
        server.close()
    return text


def run(command: list[str], count: int) -> tuple[float, str]:
    """The time of a search on so many processes, and all that they print."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hosts").write_text(free_addresses(count), encoding="utf-8")
        Path(folder, "key").write_text(secrets.token_hex(), encoding="utf-8")
        ranks = [["--hosts=hosts", "--key=key", f"--rank={rank}"] for rank in range(count)]
        started = time.perf_counter()
        processes = [
            subprocess.Popen(
                [*command, *flags],
                cwd=folder,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            for flags in (ranks if count > 1 else [[]])
        ]
        printed = "".join(process.communicate()[0] for process in processes)
    if any(process.returncode for process in processes):
        sys.exit(printed)
    return time.perf_counter() - started, printed


def total(unit: str, printed: str) -> int:
    """The sum over all processes of the number before `unit`."""
    return sum(map(int, re.findall(rf"(\d+) {unit}", printed)))


def main() -> None:
    """Prints a row for each net and each number of processes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--occurra", type=Path, default=OCCURRA)
    parser.add_argument("--processes", type=int, nargs="+", default=[1, 2, 4, 16])
    options = parser.parse_args()

    print_heading(
        "net", "processes", "seconds", "most MiB", "rounds", "probes that cross", "bytes a marking"
    )
    for name, model in MODELS.items():
        flags = ["--size-only", "--stats", "--threads=1", *LISTING]
        for count in options.processes:
            seconds, printed = run(
                [str(options.occurra.resolve()), "explore", *model, *flags], count
            )
            peaks = re.findall(r"peak memory ([\d.]+) (M|G)iB", printed)
            most = max(float(number) * (1024 if unit == "G" else 1) for number, unit in peaks)
            print_row(
                name,
                count,
                f"{seconds:.1f}",
                f"{most:.0f}",
                total("rounds", printed) // count,
                f"{total('markings and', printed) / total('probes', printed):.0%}",
                f"{total('bytes sent', printed) / total('markings, ', printed):.0f}",
            )


if __name__ == "__main__":
    main()
