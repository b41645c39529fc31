#!/usr/bin/env python3
"""List scheduling. As it stands, it keeps the order that it is given."""

import json
import sys
from typing import Any

Instruction = dict[str, Any]


def latency(instruction: Instruction) -> int:
    """The cycles from its issue until an instruction that reads its result can issue."""
    return 1  # Step 2: see the handout's table.


def dependences(code: list[Instruction]) -> list[dict[int, int]]:
    """For each instruction, the indices that it must follow, and by how many cycles."""
    return [{index - 1: 1} if index else {} for index in range(len(code))]  # Step 1.


def schedule(code: list[Instruction]) -> list[Instruction]:
    """The same instructions, in an order that stalls less."""
    waits = dependences(code)
    order: list[int] = []
    while len(order) < len(code):
        ready = [
            i for i, it in enumerate(waits) if i not in order and {*it} <= {*order}
        ]
        order.append(ready[0])  # Step 3: choose better.
    return [code[index] for index in order]


function = json.load(sys.stdin)
for block in function["blocks"]:
    *rest, terminator = block["instructions"]
    phis = [it for it in rest if it["op"] == "phi"]
    block["instructions"] = [*phis, *schedule(rest[len(phis) :]), terminator]
json.dump(function, sys.stdout)
