#!/usr/bin/env python3
"""Learns which value should give way in linear scan, and tries that on other programs.

    examples/train_advisor.py --train a.c b.c --test c.c d.c

The policy is linear in the logarithms of a candidate's features. It starts as the
allocator's own rule, and the cross-entropy method improves it on the training
programs' cost. The same file, with --serve, is the advisor that trilane asks.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

FEATURES = [
    "weight",
    "is_newcomer",
    "values",
    "rematerializable",
    "distance",
    "length",
    "uses",
    "next_use_frequency",
    "use_frequency",
    "definition_frequency",
]
POPULATION, ELITE = 16, 4


def serve(policy: Vector) -> None:
    """Answers each question with the candidate that scores lowest."""
    for line in sys.stdin:
        candidates = json.loads(line).get("candidates")
        if candidates:
            table = np.array([[it[name] for name in FEATURES] for it in candidates])
            table[:, 0] = np.log(table[:, 0] + 1e-12)
            table[:, 1:] = np.log1p(table[:, 1:])
            print(json.dumps({"choice": int(np.argmin(table @ policy))}), flush=True)


def rewards(command: list[str], policy: Vector | None) -> tuple[float, float]:
    """The cost and the cycles that the advisor would be told; no policy is the default."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        allocator = f"linear-scan:log={log}"
        if policy is not None:
            weights = json.dumps(policy.tolist())
            allocator += ":advisor=" + shlex.join(
                [sys.executable, __file__, "--serve", weights]
            )
        run([*command, "--allocator", allocator])
        entries = [json.loads(line) for line in log.read_text().splitlines()]
    cost, cycles = (sum(it.get(key, 0) for it in entries) for key in ("cost", "cycles"))
    return cost, cycles


def run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def train(replays: list[list[str]], generations: int) -> Vector:
    """The best policy found for these commands, each of which allocates one program."""
    usual = np.array([rewards(it, None)[0] for it in replays])

    def loss(policy: Vector) -> float:
        costs = np.array([rewards(it, policy)[0] for it in replays])
        return float(np.exp(np.log((1 + costs) / (1 + usual)).mean()))

    random = np.random.default_rng(1)
    mean, spread = np.eye(len(FEATURES))[0], np.full(len(FEATURES), 0.4)
    least = 1.0
    best: Vector = mean
    with ThreadPoolExecutor() as pool:
        for generation in range(generations):
            tries = random.normal(mean, spread, (POPULATION, len(FEATURES)))
            losses = np.array(list(pool.map(loss, tries)))
            elite = tries[losses.argsort()[:ELITE]]
            mean, spread = elite.mean(axis=0), (spread + elite.std(axis=0)) / 2
            if losses.min() < least:
                least, best = losses.min(), elite[0]
            print(f"generation {generation + 1}: cost {least:.3f}", file=sys.stderr)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train", nargs="+", default=[], metavar="PROGRAM")
    parser.add_argument("--test", nargs="+", default=[], metavar="PROGRAM")
    parser.add_argument("--regs", default="8")
    parser.add_argument("--generations", type=int, default=8)
    parser.add_argument("--trilane", default="trilane", metavar="PATH")
    parser.add_argument("--serve", type=json.loads, metavar="WEIGHTS")
    options = parser.parse_args()
    if options.serve:
        return serve(np.array(options.serve))
    if not options.train:
        parser.error("name some programs after --train")
    regalloc, regs = [options.trilane, "regalloc"], ["--regs", options.regs]
    with tempfile.TemporaryDirectory() as folder:
        replays = []
        for number, program in enumerate(options.train):
            cases = Path(folder, str(number))
            run([*regalloc, "dump", program, *regs, "-o", str(cases)])
            replays.append([*regalloc, "replay", *map(str, sorted(cases.iterdir()))])
        policy = train(replays, options.generations)
    print("weights:", json.dumps(policy.round(3).tolist()))
    print("The policy over the default; below 1 is better.")
    for title, programs in [("trained on", options.train), ("not seen", options.test)]:
        ratios = []
        for program in programs:
            report = [*regalloc, "report", program, *regs, "--run"]
            ours, usual = (1 + np.array(rewards(report, it)) for it in (policy, None))
            ratios.append(ours / usual)
            print("  {}: cost {:.3f}, cycles {:.3f}".format(program, *ratios[-1]))
        if ratios:
            means = np.exp(np.log(ratios).mean(axis=0))
            print("{}: cost {:.3f}, cycles {:.3f}".format(title, *means))


if __name__ == "__main__":
    main()
