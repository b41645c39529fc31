"""Builds the field's suites with their own makefiles, runs them on Nyuzi, and checks the results.

See docs/suites.md. Usage: run.py TRILANE FOLDER [PATTERN]
"""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import inputs
import programs
from programs import Program

# The variable that names each suite's folder, the part of it that is used, and its programs.
SUITES: dict[str, tuple[str, Callable[[Path], Iterator[Program]]]] = {
    "RODINIA": (".", programs.rodinia),
    "POLYBENCH": (".", programs.polybench),
    "EMBENCH": (".", programs.embench),
    "LLVM_TEST_SUITE": ("MultiSource/Benchmarks", programs.llvm_test_suite),
}
SECONDS = int(os.environ.get("SUITE_SECONDS", "600"))
# Lines about the time taken, the device or the build differ from run to run.
NOISE = re.compile(
    r"(?i)time|took|sec|\bms\b|elapsed|device|platform|total|init|exec|mem_?alloc|\b[hd]to[hd]\b"
    r"|close|date|warning|^\s*$|[0-9] s\b|version|threads|speedup"
    r"|vendor|[cg]pu|pocl|trilane|nyuzi|basic-|authentic|genuine|driver|send|MB\]|accuracy|name:"
)
STILL_CLOCK = "#include <time.h>\n#define time(unused) 1\n"


@dataclass
class Side:
    """A copy of a suite, with the compilers that build it."""

    root: Path
    toolkit: Path

    def shell(self, program: Program, command: str, **settings: str) -> tuple[int, str]:
        environment = os.environ | settings
        environment |= {"D": str(self.root / "data"), "TOOLKIT": str(self.toolkit)}
        environment |= {"PATH": f"{self.toolkit}/bin:{os.environ['PATH']}", "HOME": str(self.root)}
        # This device of PoCL runs work-groups in order.
        environment["POCL_DEVICES"] = "basic"
        if program.is_seeded_by_clock:
            environment["EXTRA"] = f"-include {self.toolkit}/clock.h"
        done = subprocess.run(
            ["timeout", str(SECONDS), "sh", "-c", command],
            cwd=self.root / program.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        return done.returncode, done.stdout.decode("latin-1")

    def build(self, program: Program) -> None:
        status, said = self.shell(program, program.build)
        if status:
            raise Miss(f"does not build: {cause(said)}")

    def run(self, program: Program, **settings: str) -> tuple[int, str]:
        """Gives the status, and all that the program prints or writes."""
        paths = [self.root / program.folder / it for it in program.outputs.split()]
        for path in paths:
            path.unlink(missing_ok=True)
        status, said = self.shell(program, program.run, **settings)
        # Some old programs end with whatever is in a register.
        if status in (124, 125) or 128 < status < 160 or re.search(r"(?m)^Error: |error: ", said):
            raise Miss("takes too long" if status == 124 else f"fails: {cause(said)}")
        said = re.split(r"(?m)^(?:nyuzi|x86|ptx): |nyuzi: [\d,]+ (?:cycles|instr)", said)[0]
        kept = [it for it in said.replace(str(self.root), "").splitlines() if not NOISE.search(it)]
        files = [it.read_text("latin-1") if it.exists() else f"no {it.name}" for it in paths]
        return status, "\n".join(kept + files)


class Miss(Exception):
    """Why a program does not count."""


def cause(said: str) -> str:
    lines = said.splitlines() or [""]
    return next((it for it in lines if re.search(r"[Ee]rror:|undefined", it)), lines[-1])[:200]


def is_close(ours: str, theirs: str) -> bool:
    """Whole numbers are exact; others may round differently, up to their last printed digit."""
    if ours == theirs or "." not in theirs:
        return ours.replace("-nan", "nan") == theirs.replace("-nan", "nan")
    try:
        digit = 10.0 ** -len(theirs.partition(".")[2])
        return math.isclose(float(ours), float(theirs), rel_tol=1e-3, abs_tol=1.5 * digit)
    except ValueError:
        return False


def compare(ours: tuple[int, str], theirs: tuple[int, str], judge: str) -> None:
    words = [re.split(r"[\s,=:()]+", it[1]) for it in (ours, theirs)]
    for index, (left, right) in enumerate(zip_longest(*words, fillvalue="")):
        if not is_close(left, right):
            raise Miss(f"word {index} is {left[:30]!r}, and {right[:30]!r} with {judge}")
    if theirs[0] == 0 and ours[0] != 0:
        raise Miss(f"ends with status {ours[0]}")


def check(program: Program, ours: Side, peer: Side) -> str:
    """Gives the cycles of a program that is right."""
    is_cuda, expected = "CUDA" in program.suite, {}
    if not is_cuda:
        try:
            peer.build(program)
            expected["PoCL" if "OpenCL" in program.suite else "gcc"] = peer.run(program)
        except Miss as miss:
            raise Miss(f"the peer's build {miss}") from miss
    ours.build(program)
    for target in ["x86", "ptx"] if is_cuda else []:
        races = "--allow-races" * (target == "ptx" and program.has_races)
        try:
            expected[target] = ours.run(program, TRILANE_OPTIONS=f"--target {target} {races}")
        except Miss as miss:
            raise Miss(f"{miss} (on {target})") from miss
    path = ours.root / program.folder / f"{Path(program.name).name}.stats.json"
    has_kernels = is_cuda or "OpenCL" in program.suite
    more = f"--launch 0..{program.launches}" if has_kernels else "--fast" * bool(os.environ.get("SUITE_FAST"))
    paths = shlex.join(["--stats", str(path), "--dir", str(ours.root)])
    found = ours.run(program, TRILANE_OPTIONS=f"{paths} {more} {program.options}")
    for judge, result in expected.items():
        compare(found, result, judge)
    if program.verdict not in found[1]:
        raise Miss("fails its own test")
    stats = json.loads(path.read_text())
    kernels = (f"{it['name']} {it['cycles']}" for it in stats.get("kernels", []))
    return ", ".join(kernels) or str(stats["cycles"] or "not timed")


def toolkit(folder: Path, commands: dict[str, list[str]]) -> Path:
    """Like `trilane toolkit`, but its compilers also take the flags in $EXTRA."""
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    (folder / "clock.h").write_text(STILL_CLOCK)
    for name, command in commands.items():
        # Rodinia is older than C++17, and lacks some `return`s, which g++ forgives only at -O0.
        words = shlex.join(command + ["-std=gnu++14"] * (name == "g++"))
        last = "-O0" * (name == "g++" and len(command) == 1)
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {words} $EXTRA "$@" {last}\n')
        (folder / "bin" / name).chmod(0o755)
    return folder


def copy(source: Path, root: Path, has_data: bool) -> Path:
    if not root.exists():
        shutil.copytree(source, root, ignore=shutil.ignore_patterns(".git", "*.o"))
        if has_data:
            inputs.write(root / "data")
            # One makefile looks for the suite in the home folder.
            (root / "rodinia_3.0").symlink_to(".")
    return root


def main(trilane: str, folder: str, pattern: str = "") -> None:
    work, trilane = Path(folder).resolve(), str(Path(trilane).resolve())
    drivers = {"gcc": "cc", "cc": "cc", "g++": "c++", "nvcc": "nvcc"}
    ours = toolkit(work / "trilane", {name: [trilane, it] for name, it in drivers.items()})
    peer = toolkit(work / "gcc", {it: [shutil.which(it) or it] for it in ("gcc", "cc", "g++")})
    groups: dict[tuple[str, str], list[tuple[Program, Side, Side]]] = {}
    for variable, (part, listing) in SUITES.items():
        if variable not in os.environ:
            print(f"skipped: ${variable} is not set")
            continue
        source = Path(os.environ[variable]) / part
        left, right = (
            Side(copy(source, it / variable, variable == "RODINIA"), it) for it in (ours, peer)
        )
        for program in listing(source):
            if re.search(pattern, f"{program.suite} {program.name}"):
                # Programs that one makefile builds take turns.
                key = program.suite, program.name.partition("/")[0]
                groups.setdefault(key, []).append((program, left, right))

    def rows(group: list[tuple[Program, Side, Side]]) -> Iterator[tuple[Program, bool, str]]:
        for job in group:
            try:
                yield job[0], True, check(*job)
            except Miss as miss:
                yield job[0], False, f"**{miss}**"

    passed, tried = Counter[str](), Counter[str]()
    print("| Suite | Program | Cycles |\n|---|---|---|")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for group in pool.map(lambda it: list(rows(it)), groups.values()):
            for program, is_right, text in group:
                passed[program.suite] += is_right
                tried[program.suite] += 1
                print(f"| {program.suite} | {program.name} | {text} |", flush=True)
    print("\n| Suite | On Nyuzi |\n|---|---|")
    for suite, count in tried.items():
        print(f"| {suite} | {passed[suite]} of {count} |")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
