"""An implementation that follows a graph from `occurra graph --json`, with choices of its own.

With a second argument, it answers 7 in place of 1.
"""

import json
import random
import sys
from collections import defaultdict

arcs = defaultdict(list)
with open(sys.argv[1]) as graph:
    for edge in json.load(graph)["edges"]:
        arcs[edge["from"]].append(edge)
choices = random.Random(1)
is_faulty = len(sys.argv) > 2


def behind_internal_steps(node):
    nodes = [node]
    for each in nodes:
        nodes += {edge["to"] for edge in arcs[each] if "call" not in edge} - set(nodes)
    return sorted(nodes)


node = "0"
for line in sys.stdin:
    request = json.loads(line)
    answer = {"ok": True}
    if request["action"] == "reset":
        node = "0"
    else:
        node = choices.choice(behind_internal_steps(node))
        edges = [edge for each in behind_internal_steps(node) for edge in arcs[each]]
        wanted = (request["name"], request["args"])
        edges = [edge for edge in edges if (edge.get("call"), edge.get("args")) == wanted]
        if edges:
            edge = choices.choice(edges)
            node, answer["result"] = edge["to"], edge["result"]
            if is_faulty and edge["result"] == 1:
                answer["result"] = 7
        else:
            answer = {"ok": False}
    print(json.dumps(answer), flush=True)
