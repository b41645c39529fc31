#!/usr/bin/env python3
"""Liveness by data flow, and linear scan with one interval for each value."""

import json
import math
import sys
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass
class Interval:
    """Where a value wants a register, and what it costs to go without."""

    value: Json
    start: int
    end: int
    weight: float
    register: str = ""


def live_out(body: Json) -> list[set[int]]:
    """For each block, the values that are live into a successor."""
    blocks = body["blocks"]
    into: list[set[int]] = [set() for _ in blocks]
    while True:
        out = [{v for s in it["successors"] for v in into[s]} for it in blocks]
        before = list(into)
        for index, block in enumerate(blocks):
            live = out[index] | set(block.get("arguments", []))
            span = block["instructions"]
            for code in reversed(body["instructions"][span["start"] : span["end"]]):
                live -= {it["vreg"] for it in code["operands"] if it["timing"] != "use"}
                live |= {it["vreg"] for it in code["operands"] if it["timing"] == "use"}
            into[index] = live - set(block.get("parameters", []))
        if into == before:
            return out


def whole_life(value: Json, body: Json, out: list[set[int]]) -> Interval:
    """From the definition, which comes first, to the last point at which it is live."""
    uses = value["uses"]
    ends = [it["point"] + 1 + (it["need"] == "early_register") for it in uses]
    for block, live in zip(body["blocks"], out, strict=True):
        if value["value"] in live:
            ends.append(3 * block["instructions"]["end"])
    start, end = uses[0]["point"], max(ends)
    return Interval(
        value, start, end, sum(it["frequency"] for it in uses) / (end - start)
    )


def spilled(value: Json) -> list[Interval]:
    """A value in memory still needs a register at some uses, whatever that costs."""
    pieces: list[Interval] = []
    for use in (it for it in value["uses"] if it["need"].endswith("register")):
        start = use["point"]
        end = start + 1 + (use["need"] == "early_register")
        if pieces and pieces[-1].end > start:
            pieces[-1].end = max(pieces[-1].end, end)
        else:
            pieces.append(Interval(value, start, end, math.inf))
    return pieces


def scan(registers: list[Json], intervals: list[Interval]) -> list[Interval]:
    """Gives the intervals registers, and returns those that had to go without."""
    holders: dict[str, Interval] = {}
    losers = []
    for new in sorted(intervals, key=lambda it: (it.start, -it.end)):
        holders = {name: it for name, it in holders.items() if it.end > new.start}
        usable = [
            register["name"]
            for register in registers
            if not any(
                new.start <= it["point"] < new.end and it["owner"] != new.value["value"]
                for it in register["reserved"]
            )
        ]
        if usable and all(name in holders for name in usable):
            lightest = min((holders[name] for name in usable), key=lambda it: it.weight)
            if lightest.weight < new.weight:
                losers.append(holders.pop(lightest.register))
        if free := [name for name in usable if name not in holders]:
            new.register, holders[free[0]] = free[0], new
        else:
            losers.append(new)
    return losers


def allocate(kind: Json, body: Json, out: list[set[int]]) -> list[Interval]:
    """Scans again after spilling, since the pieces of a spilled value need room too."""
    intervals = [whole_life(value, body, out) for value in kind["values"]]
    while losers := scan(kind["registers"], intervals):
        values = {it.value["value"]: it.value for it in losers if it.weight < math.inf}
        if not values:
            sys.exit("an instruction has too few registers")
        intervals = [it for it in intervals if it.value["value"] not in values]
        intervals += [piece for value in values.values() for piece in spilled(value)]
    return intervals


if __name__ == "__main__":
    problem = json.load(sys.stdin)
    sets = live_out(problem["body"])
    ranges = [
        {
            "value": it.value["value"],
            "start": it.start,
            "end": it.end,
            "register": it.register,
        }
        for kind in problem["classes"]
        for it in allocate(kind, problem["body"], sets)
    ]
    json.dump({"version": 1, "ranges": ranges}, sys.stdout)
