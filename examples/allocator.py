#!/usr/bin/env python3
"""A register allocator for `trilane --allocator exec:examples/allocator.py`.

It first gives a register to each single use that needs one. Then, busiest
first, it lets whole values keep a register wherever one is free throughout.
"""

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
    # Who has each register at each point. A reservation keeps out all but its owner.
    holder: dict[tuple[str, int], int | None] = {
        (register["name"], reserved["point"]): reserved["owner"]
        for register in registers
        for reserved in register["reserved"]
    }
    names = [register["name"] for register in registers]
    kept: dict[int, list[Json]] = {value["value"]: [] for value in values}

    def take(number: int, spans: list[Span]) -> list[Json]:
        points = [point for start, end in spans for point in range(start, end)]
        for name in names:
            if all(holder.get((name, point), number) == number for point in points):
                holder.update({(name, point): number for point in points})
                return [
                    {"value": number, "start": start, "end": end, "register": name}
                    for start, end in spans
                ]
        return []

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
    classes = json.load(sys.stdin)["classes"]
    ranges = [
        span for it in classes for span in allocate(it["registers"], it["values"])
    ]
    json.dump({"version": 1, "ranges": ranges}, sys.stdout)


if __name__ == "__main__":
    main()
