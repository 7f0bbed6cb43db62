#!/usr/bin/env python3
"""The adapter at one PCO of the relay, for `occurra run --adapter PCO=COMMAND`.

The adapter at `user` holds the relay. The one at `peer` reaches it through a socket in the folder
that the adapters of a test share.
"""

import argparse
import json
import socket
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from relay import FAULTS, Relay


def write(stream: TextIO, line: dict[str, object]) -> None:
    """Sends one line at once."""
    print(json.dumps(line), file=stream, flush=True)


def serve(address: str, relay: Relay) -> None:
    """Feeds the relay from both PCOs, until the tester at `user` is done."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        peer, _ = listener.accept()
    streams: dict[str, TextIO] = {"user": sys.stdout, "peer": peer.makefile("w")}
    lock = threading.Lock()

    def feed(lines: Iterable[str]) -> None:
        for line in lines:
            with lock:
                for pco, message in relay.handle(json.loads(line)["message"]):
                    write(streams[pco], {"message": message})

    write(sys.stdout, {"ready": True})
    threading.Thread(target=feed, args=[peer.makefile("r")], daemon=True).start()
    feed(sys.stdin)


def forward(address: str) -> None:
    """Copies lines both ways between the tester at `peer` and the relay."""
    link = socket.socket(socket.AF_UNIX)
    while link.connect_ex(address) != 0:
        time.sleep(0.01)

    def copy(lines: Iterable[str], stream: TextIO) -> None:
        for line in lines:
            write(stream, json.loads(line))

    write(sys.stdout, {"ready": True})
    threading.Thread(target=copy, args=[link.makefile("r"), sys.stdout], daemon=True).start()
    copy(sys.stdin, link.makefile("w"))


def main() -> None:
    """Serves one test."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fault", choices=FAULTS, help="at `user`, run a faulty relay")
    fault = parser.parse_args().fault
    start = json.loads(sys.stdin.readline())
    address = str(Path(start["folder"]) / "relay")
    if start["pco"] == "user":
        serve(address, Relay(FAULTS.get(fault, {})))
    else:
        forward(address)


if __name__ == "__main__":
    main()
