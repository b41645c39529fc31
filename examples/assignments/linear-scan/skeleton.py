#!/usr/bin/env python3
"""Liveness and linear scan. As it stands, it spills every value."""

import json
import sys
from typing import Any, NamedTuple

Json = dict[str, Any]


class Interval(NamedTuple):
    """The points from `start` up to `end` at which a value wants a register."""

    start: int
    end: int
    value: int


def live_in(body: Json) -> list[set[int]]:
    """For each block, the values that are live as it starts, but for its parameters."""
    return [set() for _ in body["blocks"]]  # Step 1.


def intervals(value: Json, body: Json, live: list[set[int]]) -> list[Interval]:
    """Step 2: one interval for the value's whole life. These are for a spilled one."""
    length = {"register": 1, "early_register": 2}
    needs = dict(
        sorted((it["point"], length.get(it["need"], 0)) for it in value["uses"])
    )
    starts = [point for point, it in needs.items() if it and needs.get(point - 1) != 2]
    return [Interval(point, point + needs[point], value["value"]) for point in starts]


def suits(register: Json, interval: Interval) -> bool:
    """Whether no call or fixed operand takes the register during the interval."""
    inside = range(interval.start, interval.end)
    owners = [it["owner"] for it in register["reserved"] if it["point"] in inside]
    return all(owner == interval.value for owner in owners)


def scan(registers: list[Json], wanted: list[Interval]) -> dict[Interval, str]:
    """Step 3: spill when no register is free. This only works while one always is."""
    given: dict[Interval, str] = {}
    for new in sorted(wanted, key=lambda it: (it.start, -it.end)):
        busy = {name for old, name in given.items() if old.end > new.start}
        free = [it for it in registers if it["name"] not in busy and suits(it, new)]
        given[new] = free[0]["name"]
    return given


def check_liveness(problem: Json, live: list[set[int]]) -> None:
    """Compares your sets with trilane's, and says where they differ."""
    values = [it for each in problem["classes"] for it in each["values"]]
    for index, block in enumerate(problem["body"]["blocks"]):
        point = 3 * block["instructions"]["start"]
        right = {v["value"] for v in values for a, b in v["ranges"] if a <= point < b}
        right -= set(block.get("parameters", []))
        if live[index] != right:
            where = f"{problem['name']}: live into block {index}"
            print(
                f"{where}: {sorted(right)}, not {sorted(live[index])}", file=sys.stderr
            )


question = json.load(sys.stdin)
sets = live_in(question["body"])
check_liveness(question, sets)
answer = []
for kind in question["classes"]:
    asked = [it for v in kind["values"] for it in intervals(v, question["body"], sets)]
    for span, chosen in scan(kind["registers"], asked).items():
        answer.append(span._asdict() | {"register": chosen})
json.dump({"version": 1, "ranges": answer}, sys.stdout)
