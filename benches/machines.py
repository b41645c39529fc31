"""How well the compiler and the simulator follow a machine's description.

    benches/machines.py TRILANE latencies ['FILE FLAG...'...]   code for a slow machine, over the default's
    benches/machines.py TRILANE lanes ['FILE FLAG...'...]       the speed of --fast at each width
    benches/machines.py TRILANE default ['FILE FLAG...'...]     cycles and speed, over those of $BASELINE
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).parent.parent
SLOW = ["--set=latency.float=24", "--set=latency.multiply=20", "--set=l1d.latency=16"]
ROUNDS = 5


def build(trilane: str, program: str, flags: list[str], path: Path) -> Path:
    subprocess.run([trilane, "compile", *program.split(), *flags, "-o", path], check=True, capture_output=True)
    return path


def run(trilane: str, executable: Path, flags: list[str]) -> tuple[dict[str, int], float]:
    """Its statistics, and the processor's seconds."""
    stats = executable.with_suffix(".json")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([trilane, "run", executable, "--stats", stats, *flags], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return json.loads(stats.read_text()), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def latencies(trilane: str, program: str, folder: Path) -> dict[str, float]:
    own, default = (run(trilane, build(trilane, program, it, folder / "a.elf"), SLOW)[0] for it in (SLOW, []))
    return {"cycles": own["cycles"] / default["cycles"]}


def lanes(trilane: str, program: str, folder: Path) -> dict[str, float]:
    """Instructions a second, and whole runs a second, over those with 16 lanes."""
    figures = {}
    for width in (16, 4, 8, 32):
        flags = [f"--set=lanes={width}"]
        executable = build(trilane, program, flags, folder / "a.elf")
        stats, seconds = min((run(trilane, executable, [*flags, "--fast"]) for _ in range(ROUNDS)), key=lambda it: it[1])
        figures[width] = (stats["instructions"] / seconds, 1 / seconds)
    names = ("instructions", "runs")
    return {f"{names[n]}@{it}": figures[it][n] / figures[16][n] for n in (0, 1) for it in (4, 8, 32)}


def default(trilane: str, program: str, folder: Path) -> dict[str, float]:
    both = [(it, build(it, program, [], folder / f"{n}.elf")) for n, it in enumerate((trilane, os.environ["BASELINE"]))]
    figures = {}
    for name, flags in (("timed", []), ("fast", ["--fast"])):
        rounds = [[run(*it, flags) for it in both] for _ in range(ROUNDS)]
        figures[name] = min(it[0][1] for it in rounds) / min(it[1][1] for it in rounds)
        if not flags:
            figures["cycles"] = rounds[0][0][0]["cycles"] / rounds[0][1][0]["cycles"]
    return figures


def main(trilane: str, what: str, *programs: str) -> None:
    measure = {it.__name__: it for it in (latencies, lanes, default)}[what]
    own = [*ROOT.glob("benches/programs/*.c"), *ROOT.glob("examples/kernels/*.cu")]
    rows = []
    for program in programs or sorted(map(str, own)):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(trilane, program, Path(folder)))
        print(f"{Path(program.split()[0]).name:24}", *(f"{key} {it:.6f}" for key, it in rows[-1].items()), flush=True)
    for name, summary in (("geometric mean", geometric_mean), ("least", min), ("most", max)):
        print(f"{name:24}", *(f"{key} {summary([it[key] for it in rows]):.6f}" for key in rows[0]))


if len(sys.argv) < 3:
    sys.exit(__doc__)
main(*sys.argv[1:])
