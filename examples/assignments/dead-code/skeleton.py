#!/usr/bin/env python3
"""Dead code elimination. As it stands, it removes nothing."""

import json
import sys
from typing import Any

Instruction = dict[str, Any]


def is_needed(instruction: Instruction) -> bool:
    """Whether it must stay even if nothing uses its result."""
    return True  # Step 1: look at instruction["effect"].


def live(instructions: list[Instruction]) -> list[Instruction]:
    """The needed instructions, and all that they depend on."""
    # Step 2: follow each name in "args" to the instruction with that "dest".
    # Step 3: do not start from a store that nothing can read.
    return [it for it in instructions if is_needed(it)]


function = json.load(sys.stdin)
everything = [it for block in function["blocks"] for it in block["instructions"]]
kept = {it["id"] for it in live(everything)}
for block in function["blocks"]:
    block["instructions"] = [it for it in block["instructions"] if it["id"] in kept]
json.dump(function, sys.stdout)
