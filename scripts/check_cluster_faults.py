#!/usr/bin/env python3
"""Checks how a search by four processes ends when a peer is lost or a stranger calls.

Each process has a network namespace of its own. They are joined by a bridge in the first one, so
the machine's own network is not touched. Needs `cargo build --release`, root, iproute2, nftables.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import OCCURRA, PROJECT, print_heading, print_row

RANKS = range(4)
PORT = 7400
DATABASE = str(PROJECT / "datasets" / "database.cpnl")

# All the others must have ended so long after a fault.
MOST_SECONDS = 15
PATIENCE = 120

# Three counters that are lowered in any order, so the size of the graph is known.
COUNTERS = """place a = {0}; place b = {0}; place c = {0};
transition x {{ in a; }} transition y {{ in b; }} transition z {{ in c; }}
"""

PARTITION = """table inet partition {
    chain input { type filter hook input priority 0; policy drop; }
    chain output { type filter hook output priority 0; policy drop; }
}
"""

# Calls until the port is open, and then sends random bytes: alone, and after the greeting.
STRANGER = """
import contextlib, os, socket, sys, time
for start in [b"", b"occurra1"] * 10:
    while (line := socket.socket()).connect_ex((sys.argv[1], int(sys.argv[2]))):
        time.sleep(0.01)
    with line, contextlib.suppress(ConnectionError):
        line.sendall(start + os.urandom(4096))
"""

Process = subprocess.Popen[str]


def require(holds: bool, message: str) -> None:
    """Ends the check unless something holds."""
    if not holds:
        sys.exit(f"failed: {message}")


def namespace(rank: int) -> str:
    """The name of a rank's namespace."""
    return f"occurra-{os.getpid()}-{rank}"


def address(rank: int) -> str:
    """A rank's address, from a block that is reserved for examples."""
    return f"192.0.2.{rank + 1}"


def inside(rank: int, *command: str) -> list[str]:
    """A command that runs in a rank's namespace."""
    return ["ip", "netns", "exec", namespace(rank), *command]


def ip(arguments: str) -> None:
    """Runs `ip`, which must succeed."""
    subprocess.run(["ip", *arguments.split()], check=True)


@contextmanager
def network() -> Iterator[None]:
    """Makes the namespaces, and removes them with all that is in them."""
    with ExitStack() as made:
        for rank in RANKS:
            ip(f"netns add {namespace(rank)}")
            made.callback(ip, f"netns delete {namespace(rank)}")
        hub = f"-n {namespace(0)}"
        ip(f"{hub} link add hub up type bridge")
        for rank in RANKS:
            own = f"-n {namespace(rank)}"
            ip(f"{hub} link add port{rank} type veth peer name wire netns {namespace(rank)}")
            ip(f"{hub} link set port{rank} master hub up")
            ip(f"{own} address add {address(rank)}/24 dev wire")
            ip(f"{own} link set wire up")
            ip(f"{own} link set lo up")
        yield


@dataclass(frozen=True)
class Cluster:
    """The program, the folder with its files, and what ends the processes that are left over."""

    program: Path
    folder: Path
    cleanup: ExitStack
    tokens: int

    @property
    def spill(self) -> Path:
        """The folder of the checkpoints."""
        return self.folder / "spill"

    def start(self, rank: int, *arguments: str, key: str = "key") -> Process:
        """Starts one rank."""
        command = inside(rank, str(self.program), "explore", "--size-only", "--json", *arguments)
        command += ["--threads=1", "--hosts=hosts", f"--key={key}", f"--rank={rank}"]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=pipe, text=True)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def search(self, *more: str) -> list[Process]:
        """Starts all ranks on the counters, with checkpoints."""
        return [self.start(rank, "counters.cpnl", f"--spill={self.spill}", *more) for rank in RANKS]

    def await_checkpoint(self, processes: list[Process]) -> None:
        """Holds one rank up most of the time, so that a checkpoint comes before the end."""
        deadline = time.monotonic() + PATIENCE
        while not all(any(self.spill.glob(f"occurra-rank-{rank}-[0-9]*")) for rank in RANKS):
            require(all(it.poll() is None for it in processes), "no checkpoint; raise --tokens")
            require(time.monotonic() < deadline, "no checkpoint in time")
            processes[-1].send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            processes[-1].send_signal(signal.SIGCONT)
            time.sleep(0.02)

    def require_exact(self, processes: list[Process]) -> None:
        """Waits for a search of the counters, which must give the whole graph."""
        found = result(processes)
        side = self.tokens + 1
        exact = [str(side**3), str(3 * self.tokens * side**2)]
        require([found["markings"], found["arcs"]] == exact, f"not {exact}: {found}")
        require(not any(self.spill.iterdir()), "checkpoints are left")


def ended(process: Process, code: int, message: str = "") -> str:
    """The output of a process that must end with this code and this message, and not panic."""
    output, errors = process.communicate(timeout=PATIENCE)
    is_expected = process.returncode == code and message in errors and "panic" not in errors
    require(is_expected, f"exit {process.returncode} from {process.args!r}\n{output}{errors}")
    return output


def result(processes: list[Process]) -> Any:
    """What rank 0 prints, once all have ended well."""
    outputs = [ended(process, 0) for process in processes]
    require(not any(outputs[1:]), f"not only rank 0 has printed: {outputs}")
    return json.loads(outputs[0])


def partition(rank: int) -> None:
    """Drops all packets to and from a rank."""
    subprocess.run(inside(rank, "nft", "-f", "-"), input=PARTITION, text=True, check=True)


def lose(cluster: Cluster, name: str, victim: int, fault: Callable[[Process], None]) -> None:
    """A fault must end the others soon, and the search must then resume."""
    processes = cluster.search()
    cluster.await_checkpoint(processes)
    fault(processes[victim])
    started = time.monotonic()
    outputs = {rank: ended(processes[rank], 3, "is lost") for rank in RANKS if rank != victim}
    seconds = time.monotonic() - started
    require(seconds <= MOST_SECONDS, f"the others took {seconds:.1f} s")
    require(victim == 0 or json.loads(outputs[0])["stopped_by"] == "peer", f"{outputs}")
    # A process that was only cut off or held up must end by itself too.
    processes[victim].send_signal(signal.SIGCONT)
    ended(processes[victim], -signal.SIGKILL if name == "kill" else 3)
    subprocess.run(inside(victim, "nft", "flush", "ruleset"), check=True)
    cluster.require_exact(cluster.search("--resume"))
    print_row(f"{name} of rank {victim}", f"exit 3 after {seconds:.1f} s; resumes exactly")


def wrong_key(cluster: Cluster) -> None:
    """The process with the wrong key is refused, and another can take its place."""
    processes = [cluster.start(rank, DATABASE) for rank in RANKS[:-1]]
    ended(cluster.start(RANKS[-1], DATABASE, key="wrong"), 2, "refuses the key")
    processes.append(cluster.start(RANKS[-1], DATABASE))
    found = result(processes)
    require(found["markings"] == "28", f"{found}")
    print_row("wrong key", "exit 2 for that process; the others go on")


def other_model(cluster: Cluster) -> None:
    """A peer with the key and another model ends all."""
    sizes = [4 if rank == 2 else 3 for rank in RANKS]
    for process in [cluster.start(rank, DATABASE, f"--set=n={sizes[rank]}") for rank in RANKS]:
        ended(process, 2, "another model")
    print_row("another model", "exit 2 for all")


def random_bytes(cluster: Cluster) -> None:
    """Rubbish is dropped, both while the processes meet and while they search."""
    stranger = inside(1, sys.executable, "-c", STRANGER, address(0), str(PORT))
    arguments = ["counters.cpnl", f"--spill={cluster.spill}"]
    processes = [cluster.start(0, *arguments)]
    subprocess.run(stranger, check=True, timeout=PATIENCE)
    processes += [cluster.start(rank, *arguments) for rank in RANKS[1:]]
    cluster.await_checkpoint(processes)
    processes[-1].send_signal(signal.SIGSTOP)
    subprocess.run(stranger, check=True, timeout=PATIENCE)
    processes[-1].send_signal(signal.SIGCONT)
    cluster.require_exact(processes)
    print_row("random bytes", "dropped; the result is exact")


def main() -> None:
    """Prints a row for each fault, and fails at the first that does not end as it should."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=OCCURRA)
    parser.add_argument("--tokens", type=int, default=299, help="on each of three counters")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    with network(), tempfile.TemporaryDirectory() as name, ExitStack() as cleanup:
        folder = Path(name)
        (folder / "hosts").write_text("".join(f"{address(rank)}:{PORT}\n" for rank in RANKS))
        (folder / "counters.cpnl").write_text(COUNTERS.format(options.tokens))
        for key in ["key", "wrong"]:
            (folder / key).write_text(os.urandom(32).hex())
        cluster = Cluster(options.program.resolve(), folder, cleanup, options.tokens)
        print_heading("fault", "outcome")
        lose(cluster, "kill", 2, lambda process: process.kill())
        lose(cluster, "kill", 0, lambda process: process.kill())
        lose(cluster, "stop", 2, lambda process: process.send_signal(signal.SIGSTOP))
        lose(cluster, "partition", 2, lambda _: partition(2))
        wrong_key(cluster)
        other_model(cluster)
        random_bytes(cluster)


if __name__ == "__main__":
    main()
