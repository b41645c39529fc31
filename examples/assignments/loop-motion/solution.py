#!/usr/bin/env python3
"""Loop-invariant code motion, from the innermost loop outwards."""

import json
import sys
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]
Edges = dict[str, list[str]]


def reach(edges: Edges, starts: Iterable[str], avoided: str = "") -> set[str]:
    """The blocks that `edges` lead to from `starts`, without entering `avoided`."""
    found, work = set(), list(starts)
    while work:
        label = work.pop()
        if label != avoided and label not in found:
            found.add(label)
            work += edges[label]
    return found


def natural_loop(blocks: list[Json], header: str) -> set[str]:
    """The blocks of the loop that `header` heads; none if it heads none."""
    forward = {it["label"]: it["instructions"][-1].get("labels", []) for it in blocks}
    entry = [blocks[0]["label"]]
    # It dominates just those blocks that cannot be reached without it.
    dominated = reach(forward, entry) - reach(forward, entry, header)
    backward: Edges = {label: [] for label in forward}
    for label in dominated:
        for target in forward[label]:
            backward[target].append(label)
    latches = backward[header]
    return reach(backward, latches, header) | {header} if latches else set()


def add_preheader(blocks: list[Json], header: str, body: set[str]) -> list[Json]:
    """Sends every edge that enters the loop through a new block, and gives its code."""
    label, code = f"{header}.before", []
    index = [it["label"] for it in blocks].index(header)
    for phi in (it for it in blocks[index]["instructions"] if it["op"] == "phi"):
        edges = list(zip(phi["labels"], phi["args"], strict=True))
        outside = {source: arg for source, arg in edges if source not in body}
        inside = {source: arg for source, arg in edges if source in body}
        inside[label] = next(iter(outside.values()))
        if len(outside) > 1:
            inside[label] = f"%before.{phi['id']}"
            joined = {"op": "phi", "dest": inside[label], "type": phi["type"]}
            code.append(joined | {"labels": [*outside], "args": [*outside.values()]})
        phi.update(labels=[*inside], args=[*inside.values()])
    for last in (it["instructions"][-1] for it in blocks if it["label"] not in body):
        last["labels"] = [
            label if it == header else it for it in last.get("labels", [])
        ]
    code.append({"op": "br", "labels": [header], "args": []})
    blocks.insert(index, {"label": label, "instructions": code})
    return code


def take_invariants(loop: list[Json]) -> list[Json]:
    """Removes the invariant instructions, and gives them with definitions first."""
    varying = {it.get("dest") for block in loop for it in block["instructions"]}
    taken: list[Json] = []
    count = -1
    while count != len(taken):
        count = len(taken)
        for code in (block["instructions"] for block in loop):
            for it in list(code):
                is_safe = it.get("effect") == "none" and it["op"] != "phi"
                if is_safe and varying.isdisjoint(it["args"]):
                    varying.discard(it.get("dest"))
                    code.remove(it)
                    taken.append(it)
    return taken


def hoist(blocks: list[Json]) -> None:
    """Smaller loops go first, so that what leaves one may then leave the next."""
    sizes = {it["label"]: len(natural_loop(blocks, it["label"])) for it in blocks}
    for header in sorted(filter(sizes.get, sizes), key=lambda it: sizes[it]):
        # New preheaders have joined the loops around them.
        body = natural_loop(blocks, header)
        if taken := take_invariants([it for it in blocks if it["label"] in body]):
            add_preheader(blocks, header, body)[-1:-1] = taken


if __name__ == "__main__":
    function = json.load(sys.stdin)
    hoist(function["blocks"])
    json.dump(function, sys.stdout)
