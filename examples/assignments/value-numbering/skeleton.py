#!/usr/bin/env python3
"""Value numbering. As it stands, it finds no two values equal."""

import json
import sys
from collections.abc import Hashable
from typing import Any

Json = dict[str, Any]


def key(instruction: Json) -> Hashable:
    """Something that is equal for two instructions only if their results are."""
    return int(instruction["id"])  # Steps 1 and 2.


def fold(instruction: Json) -> str | None:
    """A constant or an earlier name that the result equals, if there is one."""
    return None  # Step 4.


def number(blocks: list[Json]) -> dict[str, str]:
    """What stands for each result that need not be computed."""
    same: dict[str, str] = {}
    for block in blocks:
        table: dict[Hashable, str] = {}  # Step 3: start from the dominator's.
        for it in block["instructions"]:
            it["args"] = [same.get(arg, arg) for arg in it["args"]]
            if "dest" in it:
                found = fold(it) or table.setdefault(key(it), it["dest"])
                if found != it["dest"]:
                    same[it["dest"]] = found
    return same


function = json.load(sys.stdin)
replaced = number(function["blocks"])
for each in function["blocks"]:
    # A phi may name a value from a later block, so every use is visited again.
    each["instructions"] = [
        it | {"args": [replaced.get(arg, arg) for arg in it["args"]]}
        for it in each["instructions"]
        if it.get("dest") not in replaced
    ]
json.dump(function, sys.stdout)
