"""Reading, building, stepping and showing models, and what goes wrong in that."""

import pickle
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import occurra
import pytest
from occurra import Place, Transition
from support import DATABASE, SQLITE


def test_an_error_has_its_position() -> None:
    with pytest.raises(occurra.InputError) as caught:
        occurra.parse("place A = 1;\ntransition t { in B; }", name="lamp")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == ("lamp", 2, 19)
    assert "transition t { in B; }" in str(error)


def test_a_warning_names_the_callers_line() -> None:
    with pytest.warns(occurra.ModelWarning, match="initial marking is empty") as caught:
        occurra.parse("place A; transition t { in A; }")
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"symetry": True}, TypeError, "did you mean 'symmetry'"),
        ({"engine": "fast"}, ValueError, "one of auto, explicit, symbolic"),
        ({"threads": 0}, ValueError, "`threads` must be 1 or more"),
        ({"max_markings": "9"}, TypeError, "`max_markings`"),
        ({"timeout": -1}, ValueError, "`timeout`"),
        ({"memory": "much"}, ValueError, "512M"),
        ({"report": "full", "symmetry": True}, occurra.InputError, 'report="full" cannot'),
    ],
)
def test_bad_keywords_are_named(options: Any, kind: type[Exception], message: str) -> None:
    with pytest.raises(kind, match=message):
        occurra.load(DATABASE).explore(**options)


def test_limits_and_checks() -> None:
    model = occurra.parse("place A = 9; transition t { in A; }")
    cut = model.explore(max_markings=3, memory="1G")
    assert (cut.complete, cut.stopped_by) == (False, "max-markings")
    with pytest.raises(occurra.CheckError) as caught:
        model.explore(fail_on="deadlock")
    assert caught.value.result and caught.value.result.markings == 10
    with pytest.raises(occurra.CheckError, match="under 90%"):
        model.cover([{"steps": [{"transition": "t"}]}], "all-arcs", fail_under=90)


def test_a_model_is_built_again_from_its_parts() -> None:
    model = occurra.load(DATABASE)
    built = occurra.build(model.places, model.transitions, model.declarations)
    assert built.explore().to_dict() == model.explore().to_dict()


def test_a_built_model_can_have_calls() -> None:
    on = Transition("switch on", ["Off"], ["On"], call="flip () returns true", covers="it lights")
    off = Transition("switch off", ["On"], ["Off"], call="flip () returns false")
    counts = occurra.build([Place("Off", 1), Place("On")], [on, off]).count(
        ["all-calls", "all-tags"]
    )
    assert (counts["all-calls"], counts["all-tags"]) == (2, 1)


@dataclass(frozen=True)
class Node:
    name: str
    label: str | None = None


def test_a_net_of_pm4py_keeps_its_labels_weights_and_final_marking() -> None:
    start, middle, end = Node("source"), Node("<p>"), Node("sink")
    pay, join = Node("5b1f", "pay & go"), Node("tau_1")
    ends = [(start, pay, 1), (pay, middle, 2), (middle, join, 2), (join, end, 1)]
    arcs = [SimpleNamespace(source=a, target=b, weight=weight) for a, b, weight in ends]
    net = SimpleNamespace(name="n", places={start, middle, end}, transitions={pay, join}, arcs=arcs)
    model = occurra.from_pm4py(net, {start: 1}, {end: 1})
    assert {it.name: it.silent for it in model.transitions} == {"pay & go": False, "tau_1": True}
    assert model.verify(standard="sound", bound='@"<p>"').answers == {
        "sound": True,
        'bound @"<p>"': 2,
    }


def test_stepping() -> None:
    game = occurra.load(DATABASE).play()
    assert len(game.enabled()) == 3
    step = game.fire("SM", s="d(1)")
    assert game.history == [step] == [occurra.Step("SM", {"s": "d(1)"})]
    assert game.marking["Waiting"] == {"d(1)": 1} and game.marking.count("Sent") == 2
    assert game.evaluate("(size Sent, enabled SM)") == [2, False]
    assert game.why_not("SM", s="d(2)") == ["Passive lacks 1`e"]
    with pytest.raises(occurra.CheckError, match="ambiguous"):
        game.fire("RM")
    with pytest.raises(occurra.InputError, match="Snet"):
        game.evaluate("size Snet")
    assert (game.undo(), game.undo(), game.marking.count("Sent")) == (step, None, 0)


def test_a_step_has_its_call() -> None:
    step = occurra.load(SQLITE).play().fire("select", conn="c(2)")
    assert (step.call, step.args, step.result) == ("select", {"conn": 2}, {"Row": 0})


def test_a_graph_is_walked_and_converted() -> None:
    graph = occurra.load(DATABASE).graph()
    step, target = graph.successors(0)[0]
    assert graph.way_to(target) == [step] and graph.marking(target).count("Active") == 1
    with pytest.raises(IndexError):
        graph.marking(len(graph))
    converted = graph.to_networkx()
    assert (len(converted), converted.number_of_edges()) == (graph.markings, graph.arcs) == (28, 42)
    assert converted.edges[0, target, 0] == {"transition": "SM", "binding": {"s": "d(1)"}}


def test_a_notebook_gets_pictures_and_pages() -> None:
    model = occurra.load(DATABASE)
    for shown in (model, model.graph(symmetry=True), model.draw_graph()):
        assert "<svg" in (shown._repr_svg_() or "")
    page = model.count(pictures=True)._repr_html_()
    assert "<table" in page and "<svg" in page and "<body" not in page
    assert "28 markings, 42 arcs" in repr(model.explore())
