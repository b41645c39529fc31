#!/usr/bin/env python3
"""Dead code elimination by marking and sweeping, with stores to unread variables."""

import json
import sys
from collections import defaultdict
from typing import Any

Json = dict[str, Any]


def unread_stores(instructions: list[Json]) -> set[int]:
    """The ids of the stores to each alloca whose address is only ever stored through."""
    users: dict[str, list[tuple[Json, int]]] = defaultdict(list)
    for instruction in instructions:
        for position, arg in enumerate(instruction["args"]):
            users[arg].append((instruction, position))

    def stores_through(variable: str) -> list[int]:
        stores, pointers = [], [variable]
        while pointers:
            for user, position in users[pointers.pop()]:
                if (user["op"], position) == ("getelementptr", 0):
                    pointers.append(user["dest"])
                elif (user["op"], position) == ("store", 0) and "detail" not in user:
                    stores.append(user["id"])
                else:
                    return []
        return stores

    variables = [it["dest"] for it in instructions if it["op"] == "alloca"]
    return {store for variable in variables for store in stores_through(variable)}


def eliminate(blocks: list[Json]) -> None:
    """Everything is dead until something with an effect is found to depend on it."""
    instructions = [it for block in blocks for it in block["instructions"]]
    definitions = {it["dest"]: it for it in instructions if "dest" in it}
    unread = unread_stores(instructions)
    work = [it for it in instructions if it["effect"] in ("writes", "control")]
    marked: set[int] = set()
    while work:
        instruction = work.pop()
        if instruction["id"] not in marked and instruction["id"] not in unread:
            marked.add(instruction["id"])
            work += [definitions[it] for it in instruction["args"] if it in definitions]
    for block in blocks:
        block["instructions"] = [i for i in block["instructions"] if i["id"] in marked]


if __name__ == "__main__":
    function = json.load(sys.stdin)
    eliminate(function["blocks"])
    json.dump(function, sys.stdout)
