#!/usr/bin/env python3
"""Connects datasets/redis-set.cpnl to real Redis. It starts its own `redis-server` on loopback."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time

Value = str | int | None | list["Value"]


class Client:
    """As much of the Redis protocol as the model's commands need."""

    def __init__(self, port: int, server: subprocess.Popen[bytes]) -> None:
        while True:
            try:
                self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
                return
            except ConnectionRefusedError:
                if server.poll() is not None:
                    raise
                time.sleep(0.01)

    def __call__(self, command: str) -> Value:
        self.stream.write(f"{command}\r\n".encode())
        self.stream.flush()
        return self.read()

    def read(self) -> Value:
        line = self.stream.readline().decode().strip()
        kind, text = line[0], line[1:]
        if kind == "-":
            raise RuntimeError(text)
        if kind in "+:":
            return text if kind == "+" else int(text)
        if text == "-1":
            return None
        if kind == "*":
            return [self.read() for _ in range(int(text))]
        return self.stream.readline().decode().strip()


def perform(client: Client, watcher: Client, pop: str, name: str, member: str) -> object:
    """Makes a call, and gives its result as a value of the colour set REPLY."""
    if name in ("sadd", "srem"):
        return {"Number": client(f"{name} set {member}")}
    if name == "spop":
        popped = client(f"{pop} set")
        return {"Member": popped} if popped else "Nil"
    if name == "watch":
        watcher("watch set")
        return "Ok"
    if name == "exec":
        replies = [watcher(command) for command in ("multi", "scard set", "exec")][-1]
        return {"Number": replies[0]} if isinstance(replies, list) else "Aborted"
    watcher("unwatch")
    client("del set")
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faulty", action="store_true", help="SPOP leaves its member in the set")
    pop = "srandmember" if parser.parse_args().faulty else "spop"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        try:
            client, watcher = Client(port, server), Client(port, server)
            for line in sys.stdin:
                request = json.loads(line)
                member = request.get("args", {}).get("member", "")
                result = perform(client, watcher, pop, request.get("name", "reset"), member)
                print(json.dumps({"ok": True, "result": result}), flush=True)
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    main()
