#!/usr/bin/env python3
"""Write a net of a known family and size as PNML, to standard output.

family        markings
database      1 + n * 3^(n-1)   Jensen's distributed data base, as a symmetric net
buffer        2^n               n one-place buffers in a row
philosophers  3^n               n >= 2 philosophers, who take either fork first
toggles       2^n               n independent switches
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator

GRAMMAR = "http://www.pnml.org/version-2009/grammar"


def document(name: str, kind: str, lines: Iterable[str], tail: str = "") -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<pnml xmlns="{GRAMMAR}/pnml">'
    yield f'<net id="{name}" type="{GRAMMAR}/{kind}">'
    yield '<page id="page">'
    yield from lines
    yield f"</page>{tail}"
    yield "</net>"
    yield "</pnml>"


def node(kind: str, name: str, labels: str = "") -> str:
    return f'<{kind} id="{name}"><name><text>{name}</text></name>{labels}</{kind}>'


def arc(source: str, target: str, labels: str = "") -> str:
    return f'<arc id="{source}-{target}" source="{source}" target="{target}">{labels}</arc>'


def place(name: str, marked: bool = False) -> str:
    return node("place", name, "<initialMarking><text>1</text></initialMarking>" if marked else "")


def transition(name: str, inputs: list[str], outputs: list[str]) -> Iterator[str]:
    yield node("transition", name)
    yield from (arc(each, name) for each in inputs)
    yield from (arc(name, each) for each in outputs)


def toggles(n: int) -> Iterator[str]:
    for i in range(n):
        yield place(f"off{i}", marked=True)
        yield place(f"on{i}")
        yield from transition(f"set{i}", [f"off{i}"], [f"on{i}"])
        yield from transition(f"clear{i}", [f"on{i}"], [f"off{i}"])


def buffer(n: int) -> Iterator[str]:
    for i in range(n):
        yield place(f"free{i}", marked=True)
        yield place(f"full{i}")
    yield from transition("put", ["free0"], ["full0"])
    for i in range(1, n):
        yield from transition(
            f"move{i}", [f"full{i - 1}", f"free{i}"], [f"free{i - 1}", f"full{i}"]
        )
    yield from transition("get", [f"full{n - 1}"], [f"free{n - 1}"])


def philosophers(n: int) -> Iterator[str]:
    for i in range(n):
        yield from (place(f"{name}{i}", marked=True) for name in ("fork", "think"))
        yield from (place(f"{name}{i}") for name in ("hasLeft", "hasRight", "eat"))
    for i in range(n):
        left, right, think, eat = f"fork{i}", f"fork{(i + 1) % n}", f"think{i}", f"eat{i}"
        yield from transition(f"leftFirst{i}", [think, left], [f"hasLeft{i}"])
        yield from transition(f"rightFirst{i}", [think, right], [f"hasRight{i}"])
        yield from transition(f"thenRight{i}", [f"hasLeft{i}", right], [eat])
        yield from transition(f"thenLeft{i}", [f"hasRight{i}", left], [eat])
        yield from transition(f"release{i}", [eat], [think, left, right])


def label(name: str, structure: str) -> str:
    return f"<{name}><structure>{structure}</structure></{name}>"


def apply(operator: str, *operands: str) -> str:
    subterms = "".join(f"<subterm>{operand}</subterm>" for operand in operands)
    return f"<{operator}>{subterms}</{operator}>"


def once(term: str) -> str:
    return apply("numberof", '<numberconstant value="1"><positive/></numberconstant>', term)


def sort(name: str) -> str:
    return f'<usersort declaration="{name}"/>'


def database_declarations(n: int) -> str:
    sites = "".join(f'<feconstant id="d{i}" name="d{i}"/>' for i in range(1, n + 1))
    sorts = {
        "DBM": f"<finiteenumeration>{sites}</finiteenumeration>",
        "MES": f"<productsort>{sort('DBM') * 2}</productsort>",
        "E": "<dot/>",
    }
    lines = [f'<namedsort id="{name}" name="{name}">{sorts[name]}</namedsort>' for name in sorts]
    lines += [f'<variabledecl id="{v}" name="{v}">{sort("DBM")}</variabledecl>' for v in "sr"]
    return "\n" + label("declaration", "<declarations>\n" + "\n".join(lines) + "\n</declarations>")


def database() -> Iterator[str]:
    s, r = (f'<variable refvariable="{name}"/>' for name in "sr")
    sites, e = f"<all>{sort('DBM')}</all>", once("<dotconstant/>")
    sender, receiver, message = once(s), once(r), once(apply("tuple", s, r))
    messages = apply("subtract", once(apply("tuple", s, sites)), once(apply("tuple", s, s)))
    initial = {"Inactive": sites, "Unused": once(apply("tuple", sites, sites)), "Passive": e}
    for colours, names in (
        ("DBM", "Inactive Waiting Performing"),
        ("MES", "Unused Sent Received Acknowledged"),
        ("E", "Passive Active"),
    ):
        for name in names.split():
            marking = label("hlinitialMarking", initial[name]) if name in initial else ""
            yield node("place", name, label("type", sort(colours)) + marking)

    # Each transition moves tokens from one place to another, with the same term on both arcs.
    moves = {
        "SM": [
            ("Inactive", sender, "Waiting"),
            ("Passive", e, "Active"),
            ("Unused", messages, "Sent"),
        ],
        "RM": [("Inactive", receiver, "Performing"), ("Sent", message, "Received")],
        "SA": [("Performing", receiver, "Inactive"), ("Received", message, "Acknowledged")],
        "RA": [
            ("Waiting", sender, "Inactive"),
            ("Active", e, "Passive"),
            ("Acknowledged", messages, "Unused"),
        ],
    }
    for name, steps in moves.items():
        guard = label("condition", apply("inequality", s, r)) if name in ("RM", "SA") else ""
        yield node("transition", name, guard)
        for source, term, target in steps:
            yield arc(source, name, label("hlinscription", term))
            yield arc(name, target, label("hlinscription", term))


PLAIN: dict[str, Callable[[int], Iterator[str]]] = {
    "buffer": buffer,
    "philosophers": philosophers,
    "toggles": toggles,
}


def generate(family: str, n: int) -> Iterator[str]:
    name = f"{family}-{n}"
    if family == "database":
        return document(name, "symmetricnet", database(), database_declarations(n))
    return document(name, "ptnet", PLAIN[family](n))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("family", choices=["database", *PLAIN])
    parser.add_argument("n", type=int, help="the size")
    arguments = parser.parse_args()
    least = 2 if arguments.family in ("database", "philosophers") else 1
    if arguments.n < least:
        parser.error(f"n must be at least {least} for {arguments.family}")
    sys.stdout.writelines(f"{line}\n" for line in generate(arguments.family, arguments.n))


if __name__ == "__main__":
    main()
