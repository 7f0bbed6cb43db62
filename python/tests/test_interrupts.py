"""Ctrl-C, progress and other threads, while a search runs."""

import signal
import subprocess
import sys
import threading
import time

import occurra
import pytest
from support import DATABASE, PROGRAM

SCRIPT = f"""
import occurra
told = []
def progress(now):
    if now.markings > 1000 and not told:
        told.append(print("searching", flush=True))
try:
    occurra.load({DATABASE!r}, set={{"n": 30}}).explore(engine="explicit", progress=progress)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    print(occurra.load({DATABASE!r}).explore().markings)
"""


def test_ctrl_c_ends_a_huge_search_within_a_second() -> None:
    with subprocess.Popen([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout and child.stdout.readline() == b"searching\n"
            start = time.monotonic()
            child.send_signal(signal.SIGINT)
            assert child.stdout.readline() == b"interrupted\n"
            assert time.monotonic() - start < 1
            assert child.stdout.read() == b"28\n"
        finally:
            child.kill()


def test_ctrl_c_ends_the_program_with_its_own_code() -> None:
    words = ["explore", DATABASE, "--set", "n=30", "--engine", "explicit", "--stats"]
    with subprocess.Popen([PROGRAM, *words], stderr=subprocess.PIPE, text=True) as child:
        try:
            assert child.stderr and "read" in child.stderr.readline()
            child.send_signal(signal.SIGINT)
            assert "Traceback" not in child.stderr.read() and child.wait() == 3
        finally:
            child.kill()


def test_other_threads_run_and_progress_is_shown(capsys: pytest.CaptureFixture[str]) -> None:
    model, ran_at = occurra.load(DATABASE, set={"n": 16}), []
    threading.Timer(0.1, lambda: ran_at.append(time.monotonic())).start()
    result = model.explore(engine="explicit", timeout=1, progress=True)
    assert result.stopped_by == "timeout" and ran_at[0] < time.monotonic() - 0.3
    assert " markings, " in capsys.readouterr().err
