#!/usr/bin/env python3
"""A register allocator for `trilane --allocator exec:examples/allocator.py`.

It first gives a register to each single use that needs one. Then, busiest
first, it lets whole values keep a register wherever one is free throughout.
A set of points is one integer, with a bit for each.
"""

import gc
import json
import sys
from typing import Any

Json = dict[str, Any]
Span = tuple[int, int]


def visits(value: Json) -> list[Span]:
    """The stretches of points at which a value must be in a register."""
    spans: list[Span] = []
    for use in value["uses"]:
        length = {"register": 1, "early_register": 2}.get(use["need"])
        if length and (not spans or spans[-1][1] <= use["point"]):
            spans.append((use["point"], use["point"] + length))
    return spans


def allocate(registers: list[Json], values: list[Json]) -> list[Json]:
    """The ranges in which the values of one class have registers."""
    # When each register is taken, and when each value is what has taken it.
    taken = {register["name"]: 0 for register in registers}
    own: dict[tuple[int, str], int] = {}
    kept: dict[int, list[Json]] = {value["value"]: [] for value in values}

    def hold(number: int, name: str, points: int) -> None:
        taken[name] |= points
        own[number, name] = own.get((number, name), 0) | points

    def take(number: int, spans: list[Span]) -> list[Json]:
        points = sum(((1 << end - start) - 1) << start for start, end in spans)
        for name, busy in taken.items():
            if not points & (busy ^ own.get((number, name), 0)):
                hold(number, name, points)
                return [
                    {"value": number, "start": start, "end": end, "register": name}
                    for start, end in spans
                ]
        return []

    # A reservation keeps out all but its owner.
    for register in registers:
        for reserved in register["reserved"]:
            hold(reserved["owner"], register["name"], 1 << reserved["point"])
    # An early definition has the least choice, so the longer visits go first.
    needs = [(span, value["value"]) for value in values for span in visits(value)]
    for span, number in sorted(needs, key=lambda need: need[0][0] - need[0][1]):
        kept[number] += take(number, [span])
    for value in sorted(
        values, key=lambda it: -sum(u["frequency"] for u in it["uses"])
    ):
        number = value["value"]
        kept[number] = take(number, value["ranges"]) or kept[number]
    return [span for spans in kept.values() for span in spans]


def main() -> None:
    # Parsed JSON has no cycles, and looking for them would take as long as parsing.
    gc.disable()
    for line in sys.stdin:
        classes = json.loads(line)["classes"]
        ranges = [
            span for it in classes for span in allocate(it["registers"], it["values"])
        ]
        answer = {"version": 1, "ranges": ranges, "keep_alive": True, "omit_body": True}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
