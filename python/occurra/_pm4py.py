"""A net of pm4py as a model. It goes by way of PNML, and pm4py is never imported."""

from collections.abc import Mapping
from typing import Any, Unpack

from ._errors import InputError
from ._model import Model
from ._options import Load
from ._sources import parse


def from_pm4py(
    net: Any,
    initial_marking: Mapping[Any, int],
    final_marking: Mapping[Any, int] | None = None,
    **options: Unpack[Load],
) -> Model:
    """Takes what pm4py discovers or reads, as in `from_pm4py(*pm4py.read_pnml(path))`.

    A transition is named by its label, and is silent if it has none. Weights, inhibitor arcs and
    reset arcs are kept.
    """
    from xml.etree.ElementTree import Element, SubElement, tostring

    def label(parent: Element, tag: str, text: object, **attributes: str) -> None:
        SubElement(SubElement(parent, tag, attributes), "text").text = str(text)

    root = Element("pnml")
    kind = "http://www.pnml.org/version-2009/grammar/pnmlcoremodel"
    whole = SubElement(root, "net", id="net", type=kind)
    page = SubElement(whole, "page", id="page")
    # pm4py keeps sets, and may name transitions at random. Sorted, one net gives one model.
    places = sorted(net.places, key=lambda it: str(it.name))
    transitions = sorted(net.transitions, key=lambda it: (str(it.label or ""), str(it.name)))
    ids = {node: f"n{number}" for number, node in enumerate([*places, *transitions])}
    for place in places:
        element = SubElement(page, "place", id=ids[place])
        label(element, "name", place.name)
        label(element, "initialMarking", initial_marking.get(place, 0))
    for transition in transitions:
        if getattr(transition, "properties", {}).get("guard"):
            raise InputError(f"the transition `{transition.name}` has a guard on data")
        element = SubElement(page, "transition", id=ids[transition])
        label(element, "name", transition.label or transition.name)
        if transition.label is None:
            SubElement(element, "toolspecific", tool="ProM", version="6.4", activity="$invisible$")
    arcs = sorted(net.arcs, key=lambda it: (ids[it.source], ids[it.target]))
    for number, arc in enumerate(arcs):
        ends = {"source": ids[arc.source], "target": ids[arc.target]}
        element = SubElement(page, "arc", ends, id=f"a{number}")
        label(element, "inscription", arc.weight)
        by_class = {"InhibitorArc": "inhibitor", "ResetArc": "reset"}.get(type(arc).__name__)
        if special := getattr(arc, "properties", {}).get("arctype", by_class):
            label(element, "arctype", special)
    if final_marking:
        marking = SubElement(SubElement(whole, "finalmarkings"), "marking")
        for place, tokens in final_marking.items():
            label(marking, "place", tokens, idref=ids[place])
    return parse(tostring(root, encoding="unicode"), str(net.name or "model"), **options)
