#!/usr/bin/env python3
"""List scheduling of each block by its critical path, for Nyuzi's default latencies."""

import json
import sys
from typing import Any

Json = dict[str, Any]

SLOW = {"mul", "fadd", "fsub", "fmul", "fcmp", "sitofp", "fptosi"}


def latency(instruction: Json) -> int:
    """The cycles until its result can be read."""
    return 9 if instruction["op"] in SLOW else 6 if instruction["op"] == "load" else 5


def followers(code: list[Json]) -> list[dict[int, int]]:
    """For each instruction, those that must come after it, and by how many cycles."""
    after: list[dict[int, int]] = [{} for _ in code]
    defined: dict[str, int] = {}
    last_write: list[int] = []
    reads: list[int] = []
    for index, it in enumerate(code):
        # What may trap or takes stack is ordered as a read is, against writes only.
        if it["effect"] != "none":
            for earlier in last_write:
                after[earlier][index] = 1
            if it["effect"] in ("reads", "traps"):
                reads.append(index)
            else:
                for earlier in reads:
                    after[earlier][index] = 1
                last_write, reads = [index], []
        for source in (defined[arg] for arg in it["args"] if arg in defined):
            after[source][index] = latency(code[source])
        if "dest" in it:
            defined[it["dest"]] = index
    return after


def schedule(code: list[Json]) -> list[Json]:
    """In each cycle, issues the ready instruction with the longest way still to go."""
    after = followers(code)
    way, waiting, earliest = ([0] * len(code) for _ in range(3))
    for index in reversed(range(len(code))):
        ways = [delay + way[later] for later, delay in after[index].items()]
        way[index] = max([latency(code[index]), *ways])
        for later in after[index]:
            waiting[later] += 1
    ready = [index for index, count in enumerate(waiting) if count == 0]
    order, clock = [], 0
    while ready:
        _, _, chosen = min((max(earliest[it], clock), -way[it], it) for it in ready)
        ready.remove(chosen)
        order.append(code[chosen])
        clock = max(clock, earliest[chosen])
        for later, delay in after[chosen].items():
            earliest[later] = max(earliest[later], clock + delay)
            waiting[later] -= 1
            if waiting[later] == 0:
                ready.append(later)
        clock += 1
    return order


if __name__ == "__main__":
    function = json.load(sys.stdin)
    for code in (block["instructions"] for block in function["blocks"]):
        start = sum(it["op"] == "phi" or it["effect"] == "control" for it in code[:-1])
        code[start:-1] = schedule(code[start:-1])
    json.dump(function, sys.stdout)
