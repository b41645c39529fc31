#!/usr/bin/env python3
"""Loop-invariant code motion. As it stands, it finds no loops."""

import json
import sys
from typing import Any

Block = dict[str, Any]


def successors(block: Block) -> list[str]:
    """The labels that a block may go to."""
    return list(block["instructions"][-1].get("labels", []))


def loops(blocks: list[Block]) -> list[tuple[str, set[str]]]:
    """The header of each natural loop, with the labels of all its blocks."""
    return []  # Step 1.


def preheader(blocks: list[Block], header: str, body: set[str]) -> Block:
    """The one block outside the loop that leads to its header."""
    # Step 3: where there are several, make one, and give it phis.
    return next(b for b in blocks if header in successors(b) and b["label"] not in body)


def hoist(blocks: list[Block], body: set[str], before: Block) -> None:
    """Moves what is invariant in `body` to just above the terminator of `before`."""
    # Step 2.


function = json.load(sys.stdin)
for head, labels in loops(function["blocks"]):
    hoist(function["blocks"], labels, preheader(function["blocks"], head, labels))
json.dump(function, sys.stdout)
