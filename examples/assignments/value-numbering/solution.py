#!/usr/bin/env python3
"""Value numbering over the dominator tree, with constant folding."""

import json
import operator
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

COMMUTATIVE = {"add", "mul", "and", "or", "xor"}
# Each works on the unsigned bits of its operands.
FOLDED: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda value, count: value << count % 32,
    "lshr": lambda value, count: value >> count % 32,
}
IDENTITIES = {op: "i32 0" for op in FOLDED} | {"mul": "i32 1", "and": "i32 -1"}


def dominators(blocks: list[Json]) -> dict[str, set[str]]:
    """For each block that can be reached, those that every path to it passes."""
    targets = {it["label"]: it["instructions"][-1].get("labels", []) for it in blocks}
    entry = blocks[0]["label"]
    found, work = {entry: {entry}}, [entry]
    while work:
        label = work.pop()
        for target in targets[label]:
            passed = found[label] | {target}
            passed &= found.get(target, passed)
            if passed != found.get(target):
                found[target] = passed
                work.append(target)
    return found


def bits(arg: str) -> int | None:
    """The unsigned value of an i32 constant."""
    kind, _, text = arg.partition(" ")
    return int(text) % 2**32 if kind == "i32" and text.lstrip("-").isdigit() else None


def fold(op: str, args: list[str]) -> str | None:
    """A constant or an operand that the result equals."""
    if op not in FOLDED:
        return None
    left, right = map(bits, args)
    if left is not None and right is not None:
        return f"i32 {(FOLDED[op](left, right) + 2**31) % 2**32 - 2**31}"
    return args[0] if args[1] == IDENTITIES[op] else None


def number(blocks: list[Json]) -> None:
    """Removes each computation that an equal one dominates."""
    above = dominators(blocks)
    same: dict[str, str] = {}
    seen: dict[tuple[Any, ...], list[tuple[str, Json]]] = {}
    # A block has more dominators than any of its dominators has.
    reached = [it for it in blocks if it["label"] in above]
    for block in sorted(reached, key=lambda it: len(above[it["label"]])):
        for it in block["instructions"]:
            is_pure = it["effect"] in ("none", "traps") and it["op"] != "phi"
            if not is_pure or "dest" not in it:
                continue
            args = [same.get(arg, arg) for arg in it["args"]]
            if it["op"] in COMMUTATIVE:
                args.sort()  # Names come before constants.
            fields = map(it.get, ("op", "type", "predicate", "stride", "detail"))
            equals = seen.setdefault((*fields, *args), [])
            earlier = [one for home, one in equals if home in above[block["label"]]]
            if folded := fold(it["op"], args):
                same[it["dest"]] = folded
            elif earlier:
                first = earlier[0]
                same[it["dest"]] = first["dest"]
                # It now serves both, so it may promise only what both did.
                first["flags"] = sorted(
                    {*first.get("flags", [])} & {*it.get("flags", [])}
                )
            else:
                equals.append((block["label"], it))
    for block in blocks:
        kept = [it for it in block["instructions"] if it.get("dest") not in same]
        for it in kept:
            it["args"] = [same.get(arg, arg) for arg in it["args"]]
        block["instructions"] = kept


if __name__ == "__main__":
    function = json.load(sys.stdin)
    number(function["blocks"])
    json.dump(function, sys.stdout)
