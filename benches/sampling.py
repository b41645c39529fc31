"""Compares `--sample` with timing the whole run, on programs of a billion cycles or more.

    RODINIA=... POLYBENCH=... benches/sampling.py TRILANE FOLDER [FLAG...]

The timed runs take minutes, and are kept in FOLDER. The flags are those of the sampled runs.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

ROOT = Path(__file__).parent.parent
SEEDS = int(os.environ.get("SEEDS", "10"))
POLYBENCH = "$POLYBENCH/utilities/polybench.c -I$POLYBENCH/utilities $POLYBENCH"
LUD = "$RODINIA/openmp/lud"
BACKPROP = " ".join(f"$RODINIA/openmp/backprop/{it}.c" for it in ("facetrain", "backprop", "imagenet", "backprop_kernel"))
PROGRAMS = {
    "hashtab": "benches/programs/hashtab.c -DSCALE=2700",
    "sort": "benches/programs/sort.c -DSCALE=3600",
    "floyd-warshall": f"{POLYBENCH}/medley/floyd-warshall/floyd-warshall.c -DN=330",
    "nussinov": f"{POLYBENCH}/medley/nussinov/nussinov.c -DN=640",
    "gramschmidt": f"{POLYBENCH}/linear-algebra/solvers/gramschmidt/gramschmidt.c -DM=260 -DN=260",
    "stream": "examples/nyuzi/stream.c -DMEGABYTES=330 --set cores=4",
    "lud": f"-fopenmp {LUD}/omp/lud.c {LUD}/omp/lud_omp.c {LUD}/common/common.c -I{LUD}/common -- -n 4 -s 896",
    "backprop": f"-fopenmp {BACKPROP} -- 65536",
    "srad": "-fopenmp $RODINIA/openmp/srad/srad_v2/srad.cpp -- 256 256 0 31 0 31 4 0.5 8",
    "nw (CUDA)": "$RODINIA/cuda/nw/needle.cu -- 5120 10",
}


def run(trilane: str, program: str, flags: list[str], path: Path) -> dict[str, Any]:
    """Its statistics, with the processor's `seconds`."""
    command = [trilane, "run", "-w", "--stats", str(path), *flags, *os.path.expandvars(program).split()]
    child = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    stats: dict[str, Any] = json.loads(path.read_text()) | {"seconds": usage.ru_utime + usage.ru_stime}
    path.write_text(json.dumps(stats))
    return stats


def main(trilane: str, folder: str, *flags: str) -> None:
    trilane, work = str(Path(trilane).resolve()), Path(folder).resolve()
    work.mkdir(parents=True, exist_ok=True)

    def row(name: str) -> str:
        if "$" in os.path.expandvars(PROGRAMS[name]):
            return f"| {name} | skipped: its suite's variable is not set |"
        kept = work / f"{name}.json"
        truth = json.loads(kept.read_text()) if kept.exists() else run(trilane, PROGRAMS[name], [], kept)
        runs = [
            run(trilane, PROGRAMS[name], [*(flags or ["--sample"]), f"--set=seed={it + 1}"], work / f"{name}.sampled")
            for it in range(SEEDS)
        ]
        cycles, threads = truth["cycles"], sum(it["instructions"] > 0 for it in truth["threads"])
        errors = [it["cycles"] / cycles - 1 for it in runs]
        margin = mean(it["sampled"]["cycles_high"] / it["cycles"] - 1 for it in runs)
        held = sum(it["sampled"]["cycles_low"] <= cycles <= it["sampled"]["cycles_high"] for it in runs)
        speed = truth["seconds"] / mean(it["seconds"] for it in runs)
        figures = f"{mean(errors):+.2%} | {max(errors, key=abs):+.2%} | ±{margin:.1%} | {held} of {SEEDS}"
        return f"| {name} | {threads} | {cycles / 1e9:.2f} | {speed:.1f} | {figures} |"

    print("| Program | Threads | Billion cycles | Times as fast | Mean error | Worst | Interval | Holds |")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(row, PROGRAMS):
            print(line, flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
