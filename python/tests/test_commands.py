"""Each command gives what the program gives."""

import gzip
import json
import math
import re
import socket
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import occurra
import pytest
from support import DATABASE, RELAY, ROOT, SQLITE, Sqlite, dataset, printed, program

SUITE = dataset("database-suite.jsonl")
ADAPTER = [sys.executable, str(ROOT / "scripts" / "sqlite_adapter.py")]

#: The words of a command, in which OUT is a file to write, and the same as a call.
CASES: list[tuple[list[str], Callable[[occurra.Model], Any]]] = [
    (["check", DATABASE], lambda it: it.check()),
    (["explore", DATABASE], lambda it: it.explore()),
    (["explore", DATABASE, "--size-only"], lambda it: it.explore(size_only=True)),
    (["explore", DATABASE, "--report", "full"], lambda it: it.explore(report="full")),
    (["explore", DATABASE, "--engine", "symbolic"], lambda it: it.explore(engine="symbolic")),
    (["count", DATABASE], lambda it: it.count()),
    (["count", DATABASE, "--symmetry", "-k", "3"], lambda it: it.count(symmetry=True, k=3)),
    (["count", DATABASE, "--stubborn"], lambda it: it.count(stubborn=True)),
    (["compare", DATABASE, "--criterion", "all-arcs"], lambda it: it.compare("all-arcs")),
    (["graph", DATABASE], lambda it: it.graph()),
    (
        ["verify", DATABASE, dataset("database-properties.cpnl"), "--ltl", "G dead"],
        lambda it: it.verify(dataset("database-properties.cpnl"), ltl="G dead"),
    ),
    (["cover", DATABASE, SUITE, "--missing"], lambda it: it.cover(SUITE, missing=True)),
    (
        ["generate", DATABASE, "--criterion", "all-arcs", "-o", "OUT"],
        lambda it: it.generate("all-arcs"),
    ),
    (
        ["generate", DATABASE, "--reach", "size Sent = 1", "-o", "OUT"],
        lambda it: it.generate(reach="size Sent = 1"),
    ),
    (["simulate", DATABASE, "--seed", "7", "-o", "OUT"], lambda it: it.simulate(seed=7)),
    (["mutate", DATABASE, SUITE, "--mutants", "9"], lambda it: it.mutate(SUITE, mutants=9)),
    (["unfold", DATABASE], lambda it: it.unfold()),
    (
        ["derive", RELAY, dataset("relay-connect.cpnl")],
        lambda it: it.derive(dataset("relay-connect.cpnl")),
    ),
    (["test", SQLITE, "--steps", "99", "--", *ADAPTER], lambda it: it.test(Sqlite, steps=99)),
    (["test", SQLITE, "--steps", "9", "--", *ADAPTER], lambda it: it.test(ADAPTER, steps=9)),
]


def untimed(keys: dict[str, Any]) -> dict[str, Any]:
    for row in keys.get("rows", []):
        for key in [key for key in row if key.endswith(("seconds", "peak_bytes"))]:
            del row[key]
    return keys


@pytest.mark.parametrize(("words", "call"), CASES, ids=[words[0] for words, _ in CASES])
def test_to_dict_is_the_programs_json(
    words: list[str], call: Callable[[occurra.Model], Any], tmp_path: Path
) -> None:
    out = tmp_path / "suite.jsonl"
    expected = printed(*(out if word == "OUT" else word for word in words))
    result = call(occurra.load(words[1]))
    assert untimed(result.to_dict()) == untimed(expected)
    assert "OUT" not in words or result.suite == out.read_text()


def test_run_and_requirements_are_the_programs_too(tmp_path: Path) -> None:
    model, suite = occurra.load(SQLITE), tmp_path / "suite.jsonl"
    result = model.run(model.generate("all-calls", output=suite), Sqlite)
    assert (result.verdict, result.to_dict()) == (
        "pass",
        printed("run", SQLITE, suite, "--", *ADAPTER),
    )
    lines = program("requirements", SQLITE, "--criterion", "all-calls", "--json").stdout
    assert model.requirements("all-calls") == [*map(json.loads, lines.splitlines())]


def test_every_command_is_a_method_and_every_json_is_compared() -> None:
    listed = program("--help").stdout.partition("Commands:")[2].partition("\n\n")[0]
    commands = set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"completions", "man", "help"}
    assert len(commands) > 15 and commands <= set(dir(occurra.Model))
    with_json = {name for name in commands if "--json" in program(name, "--help").stdout}
    assert with_json == {words[0] for words, _ in CASES} | {"run", "requirements"}


def test_the_manual_runs(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(ROOT)
    manual = Path("docs/python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert f"```text\n{capsys.readouterr().out}```" in manual


def test_counts_are_ints_of_any_size_and_names_stay_text() -> None:
    big = occurra.load(DATABASE, set={"n": 50}).explore(size_only=True)
    assert big.markings == 1 + 50 * 3**49 and big.sccs is None
    assert occurra.load(DATABASE).count()["all-paths"] == math.inf
    model = occurra.parse('place name = 1; place @"7"; transition @"8" { in name; out @"7"; }')
    report = model.explore()
    assert report.bounds and report.bounds["name"].max == 1
    assert report.first_dead_markings and report.first_dead_markings[0].steps[0].transition == "8"
    with pytest.raises(AttributeError):
        _ = report.marks


def test_outputs_are_whole_packed_by_name_and_never_the_model(tmp_path: Path) -> None:
    source = tmp_path / "net.cpnl"
    occurra.load(DATABASE).convert(source)
    model, log = occurra.load(source), tmp_path / "log.xes.gz"
    written = model.generate("all-arcs", output=log)
    assert model.cover(written, "all-arcs", fail_under=100).tests == 9
    with pytest.raises(occurra.TooLargeError):
        model.generate("all-paths", output=log)
    with pytest.raises(occurra.InputError, match="overwritten"):
        model.simulate(output=source)
    assert b"<trace>" in gzip.decompress(log.read_bytes())
    assert sorted(tmp_path.iterdir()) == [log, source]


@pytest.mark.parametrize("form", ["json", "svg", "ttcn", "txt", "cpnl"])
def test_derive_writes_what_the_program_does(form: str, tmp_path: Path) -> None:
    purpose, out = dataset("relay-connect.cpnl"), tmp_path / f"tests.{form}"
    program("derive", RELAY, purpose, "-o", out)
    expected = out.read_text()
    out.unlink()
    occurra.load(RELAY).derive(purpose, output=out)
    assert out.read_text() == expected


def test_a_batch_gives_records(tmp_path: Path) -> None:
    first, second = occurra.batch([DATABASE, tmp_path / "absent"], "count", set={"n": 4}, k=1)
    assert (first["model"], first["markings"], first["all-paths"]) == (DATABASE, 109, math.inf)
    assert second["status"] == "error" and second["error"]


def test_the_program_starts_copies_of_itself_and_has_its_exit_codes() -> None:
    assert printed("explore", DATABASE, "--processes", "2")["markings"] == "28"
    assert program("explore", DATABASE, "--max-markings", "5").returncode == 3
    refused = program("explore")
    assert refused.returncode == 2 and "Usage: occurra explore" in refused.stderr
    assert program("--version").stdout.split() == ["occurra", occurra.__version__]


def test_derived_tests_run_through_an_adapter_at_each_pco() -> None:
    model, adapter = occurra.load(RELAY), [sys.executable, ROOT / "scripts" / "relay" / "pco.py"]
    tests = model.derive(dataset("relay-connect.cpnl"))
    assert model.run(tests, {"user": adapter, "peer": adapter}).verdict == "pass"


def test_two_callers_share_a_search() -> None:
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        hosts = [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, two)]

    def explore(rank: int) -> float:
        key = b"a secret that is long enough"
        return occurra.load(DATABASE).explore(hosts=hosts, rank=rank, key=key, timeout=60).markings

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(explore, [0, 1])) == [28, 28]
