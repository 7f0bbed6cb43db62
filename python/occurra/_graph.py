"""An occurrence graph that is kept, and pictures."""

import json
from typing import Any, Literal, Unpack

from . import _native
from ._files import draft, extension
from ._game import Marking, Step
from ._host import call
from ._options import Limits, Path


class Picture(str):
    """The text of an SVG picture, which a notebook shows."""

    def _repr_svg_(self) -> str:
        return str(self)


class Graph:
    """A whole occurrence graph. Its nodes are numbered breadth-first from 0, the initial marking."""

    def __init__(self, native: _native.Graph, file: str) -> None:
        self._native, self._file = native, file
        #: The number of its nodes.
        self.markings = native.markings()
        #: The number of its arcs.
        self.arcs = int(native.arc_count())

    def marking(self, node: int) -> Marking:
        """The marking of a node. Under a reduction it is one of those that the node stands for."""
        return Marking(json.loads(self._native.marking(node)))

    def successors(self, node: int) -> list[tuple[Step, int]]:
        """The arcs that leave a node, each as its step and the node that it leads to."""
        return [(Step(**keys), target) for keys, target in json.loads(self._native.arcs(node))]

    def way_to(self, node: int) -> list[Step]:
        """A shortest firing sequence to a node."""
        return [Step(**keys) for keys in json.loads(call(self._native.way_to, {"node": node}))]

    def view(
        self, expression: str, format: Literal["svg", "dot"] = "svg", **options: Unpack[Limits]
    ) -> str:
        """A picture with one node for each value of an expression over the places."""
        text = call(self._native.view, {**options, "view": expression, "format": format})
        return Picture(text) if format == "svg" else text

    def write(
        self,
        output: Path | None = None,
        format: Literal["dot", "aut", "json", "svg"] | None = None,
        **options: Unpack[Limits],
    ) -> str | None:
        """Writes it in the format that the file's name gives. With no file it gives the text."""
        with draft(output, self._file) as file:
            keywords = {**options, "output": file, "format": format or extension(output)}
            return call(self._native.write, keywords)

    def to_dict(self) -> dict[str, Any]:
        """What `graph --json` prints, less `model`."""
        keys: dict[str, Any] = json.loads(self.write(format="json") or "")
        del keys["model"]
        return keys

    def to_networkx(self) -> Any:
        """A `networkx.MultiDiGraph`, with the keys of `to_dict` as attributes of nodes and edges."""
        import networkx

        keys, graph = self.to_dict(), networkx.MultiDiGraph(name=self._file)
        graph.add_nodes_from((int(node.pop("id")), node) for node in keys["nodes"])
        graph.add_edges_from((int(it.pop("from")), int(it.pop("to")), it) for it in keys["edges"])
        return graph

    def __len__(self) -> int:
        return self.markings

    def __repr__(self) -> str:
        return f"<occurra.Graph of {self._file}: {self.markings} markings, {self.arcs} arcs>"

    def _repr_svg_(self) -> str | None:
        return self.write(format="svg")
