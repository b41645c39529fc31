#!/usr/bin/env python3
"""Prints the tables of docs/allocator-study.md.

    EMBENCH=embench-iot LUA=lua-5.4/src SQLITE=amalgamation benches/allocator_study.py

A suite whose variable is not set is skipped. TRILANE names the command.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import tomllib

HERE = Path(__file__).resolve().parent
TRILANE = os.environ.get("TRILANE", "trilane")
SCRATCH = tempfile.TemporaryDirectory()
ALLOCATORS = ["linear-scan", "ssa", "greedy", "regalloc2", "coloring", "classic"]
LUA_PARTS = """api auxlib baselib code ctype debug do dump func gc lex mem object opcodes
    parser state string strlib table tablib tm undump vm zio"""
OPTIMAL = 1e-4

Json = dict[str, Any]


@dataclass(frozen=True)
class Program:
    folder: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Build:
    target: str = "nyuzi"
    regs: int = 8
    allocator: str = "linear-scan"


def suites() -> dict[str, list[Program]]:
    embench = tomllib.loads((HERE / "suites/embench.toml").read_text())
    each = embench["each"]["files"] + embench["each"]["flags"]
    lua = [f"{HERE}/drivers/lua.c", *(f"l{part}.c" for part in LUA_PARTS.split())]
    sqlite = [f"{HERE}/drivers/sqlite.c", "sqlite3.c", "-DSQLITE_OS_OTHER=1"]
    known = {
        "Embench": [it["files"] + each for it in embench["programs"]],
        "Lua": [[*lua, "-I."]],
        "SQLite": [[*sqlite, "-DSQLITE_THREADSAFE=0", "-DSQLITE_TEMP_STORE=3", "-I."]],
    }
    found = {}
    for name, programs in known.items():
        if folder := os.environ.get(name.upper()):
            found[name] = [Program(folder, tuple(words)) for words in programs]
        else:
            print(f"skipped {name}: {name.upper()} is not set", file=sys.stderr)
    return found


def trilane(*words: str, folder: str = ".") -> tuple[str, Json]:
    """What the command prints, and its statistics."""
    with tempfile.TemporaryDirectory() as scratch:
        stats = Path(scratch, "stats.json")
        command = [TRILANE, *words, "--stats", str(stats)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(command)}\n{done.stderr}")
        return done.stdout, json.loads(stats.read_text())


@cache
def ir(program: Program, target: str) -> str:
    path = f"{SCRATCH.name}/{abs(hash((program, target)))}.ll"
    emit = ["--target", target, "--emit", "llvm", "-o", path]
    trilane("compile", *program.words, *emit, folder=program.folder)
    return path


def flags(program: Program, build: Build) -> list[str]:
    choices = [f"--target={build.target}", f"--regs={build.regs}", "--verify"]
    return [ir(program, build.target), *choices, f"--allocator={build.allocator}"]


@cache
def report(program: Program, build: Build, *more: str) -> Json:
    runs = ["--run"] if build.target == "nyuzi" and not more else []
    return trilane("regalloc", "report", *flags(program, build), *runs, *more)[1]


def cycles(program: Program, build: Build) -> float:
    return float(report(program, build)["cycles"])


def cost(program: Program, build: Build) -> float:
    costs = [it["cost"] for it in report(program, build)["functions"]]
    steps = sum(it["moves"] + it["rematerializations"] for it in costs)
    return float(1 + sum(it["memory"] for it in costs) + steps / 2)


def reload_price(program: Program, build: Build) -> float:
    reloads = report(program, build)["executed"].get("reload")
    return float(reloads["cycles"] / reloads["instructions"]) if reloads else 0.0


def each(measure: Callable[[Program], Any], programs: list[Program]) -> list[Any]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(measure, programs))


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def ratios(
    title: str,
    measure: Callable[[Program, Build], float],
    columns: list[tuple[str, Build]],
    allocators: list[str],
) -> None:
    """A row for each allocator: the geometric mean of its figures over the default's."""

    def row(allocator: str) -> list[str]:
        def ratio(job: tuple[Program, Build]) -> float:
            program, usual = job
            ours = Build(usual.target, usual.regs, allocator)
            return measure(program, ours) / measure(program, usual)

        jobs = [(it, usual) for suite, usual in columns for it in SUITES[suite]]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = iter(list(pool.map(ratio, jobs[::-1]))[::-1])
        means = (geometric_mean(next(found) for _ in SUITES[it]) for it, _ in columns)
        return [f"`{allocator}`", *(f"{mean:.2f}" for mean in means)]

    header = ["Allocator", *(f"{suite}, {usual.regs}" for suite, usual in columns)]
    table(title, header, map(row, allocators))


def against_the_bound(suite: str) -> list[str]:
    def functions(program: Program) -> list[tuple[float, float, float, float]]:
        usual = report(program, Build(), "--bound")["functions"]
        best = report(program, Build(allocator="optimal"))["functions"]
        return [
            (it["cost"]["memory"], it["bound"], it["gap"], other["cost"]["memory"])
            for it, other in zip(usual, best, strict=True)
        ]

    def excess(rows: list[tuple[float, float, float, float]]) -> float:
        proved = [it for it in rows if it[2] == 0]
        return (1 + sum(it[0] for it in proved)) / (1 + sum(it[1] for it in proved))

    programs = each(functions, SUITES[suite])
    rows = [row for program in programs for row in program]
    whole = sum(it[0] for it in rows)
    proved = sum(it[0] for it in rows if it[2] == 0)
    met = sum(it[0] for it in rows if it[3] * (1 - OPTIMAL) <= it[1])
    best = sum(it[3] for it in rows) / sum(it[1] for it in rows)
    figures = [excess(rows), geometric_mean(map(excess, programs)), best]
    shares = [f"{it / whole:.1%}" for it in (proved, met, max(rows)[0])]
    return [suite, str(len(rows)), *shares, *(f"{it:.3f}" for it in figures)]


def register_choice(allocator: str) -> list[str]:
    programs, build = SUITES["Embench"], Build(allocator=allocator)
    slower = each(lambda it: cycles(it, build) / cycles(it, Build()), programs)
    prices = filter(None, (reload_price(it, build) for it in programs))
    means = [geometric_mean(slower), geometric_mean(prices)]
    return [f"`{allocator}`", *(f"{mean:.2f}" for mean in means)]


def with_a_profile(suite: str) -> list[str]:
    def ratio(program: Program) -> float:
        path = ir(program, "nyuzi") + ".profile"
        usual = report(program, Build(), "--save-profile", path)["cycles"]
        guided = report(program, Build(), "--run", "--spill-profile", path)["cycles"]
        return float(guided / usual)

    found = each(ratio, SUITES[suite])
    return [suite, *(f"{it(found):.3f}" for it in (geometric_mean, min, max))]


def main() -> None:
    refusal = subprocess.run(
        [TRILANE, "regalloc", "fuzz", "--count=0", "--allocator=regalloc2"],
        capture_output=True,
    )
    if refusal.returncode:
        print("skipped regalloc2: it needs the cargo feature", file=sys.stderr)
        ALLOCATORS.remove("regalloc2")
    for target, measure, counts in [("nyuzi", cycles, [8, 28]), ("x86", cost, [8, 16])]:
        columns = [(it, Build(target, regs)) for it in SUITES for regs in counts]
        ratios(f"{measure.__name__} on {target}", measure, columns, ALLOCATORS[1:])
    small = [suite for suite in SUITES if suite != "SQLite"]
    shares = ["Optimum proved", "`optimal` meets it", "Costliest function"]
    figures = ["Default", "Mean by program", "`optimal`"]
    header = ["Suite", "Functions", *shares, *figures]
    table("memory cost over the bound", header, map(against_the_bound, small))
    ratios("cycles on nyuzi", cycles, [(it, Build()) for it in small], ["optimal"])
    header = ["Suite", "Mean", "Best", "Worst"]
    table("cycles with a profile", header, map(with_a_profile, SUITES))
    if "Embench" in SUITES:
        rules = ["", ":choice=lowest", ":choice=rotate"]
        names = [it + rule for it in ("linear-scan", "coloring") for rule in rules]
        header = ["Allocator", "Cycles", "Cycles for each reload"]
        table("register choice", header, map(register_choice, names))


if __name__ == "__main__":
    SUITES = suites()
    main()
