"""An adapter of datasets/arbiter.cpnl. It serves the `first` or the `last` request in a shared log."""

import json
import sys
import threading
import time
from pathlib import Path

start = json.loads(sys.stdin.readline())
log, client = Path(start["folder"]) / "log", start["pco"][-1]
log.touch()


def grant():
    while "RELEASE" not in (inputs := log.read_text().split()):
        time.sleep(0.01)
    requests = [each for each in inputs if each != "RELEASE"]
    if requests[0 if sys.argv[1] == "first" else -1] == f"REQ{client}":
        print(json.dumps({"message": f"GRANT{client}"}), flush=True)


print('{"ready": true}', flush=True)
threading.Thread(target=grant, daemon=True).start()
for line in sys.stdin:
    with log.open("a") as file:
        file.write(json.loads(line)["message"] + "\n")
