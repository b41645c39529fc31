"""What the loop vectoriser gains, on TSVC, PolyBench, Embench and LLVM's single-source benchmarks.

See docs/figures.md. Usage: loops.py TRILANE FOLDER SUITE [PATTERN]
The suites are tsvc, float, double and others on Nyuzi; and tsvc-x86 and single on x86.
"""

import json
import os

import re
import resource

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# With this clock, a microsecond is a cycle.
IN_CYCLES = ["--set", "clock_mhz=1"]
OPAQUE_DUMMY = """volatile int calls;
__attribute__((noinline)) int dummy(float *a, float *b, float *c, float *d, float *e, void *f,
                                    void *g, void *h, float s) { return calls++; }
"""

BOARD = "void initialise_board() {} void start_trigger() {} void stop_trigger() {}\n"

# A name, the time before and after, and a note.
Row = tuple[str, float, float, str]


def run(*command: str | Path) -> tuple[str, str]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr[-2000:]}")
    return done.stdout, done.stderr


def baseline(trilane: str) -> list[str]:
    """Another build if $BASELINE names one, and else this one without its vectoriser."""
    other = os.environ.get("BASELINE")
    return [other, "run"] if other else [trilane, "run", "--no-vectorize"]


def shrink_tsvc(folder: Path, repeats: int) -> list[Path]:
    """Arrays of 4,000 and of 64 by 64, and the same number of rounds for every loop."""
    shutil.copytree(Path(os.environ["TSVC"]) / "src", folder, dirs_exist_ok=True)
    edits = {
        "common.h": [(r"LEN_1D 32000", "LEN_1D 4000"), (r"LEN_2D 256", "LEN_2D 64\nextern int rounds;")],
        "tsvc.c": [
            (r"nl < 4\*\(iterations/LEN_1D\)", "nl <= rounds / 1000"),
            (r"nl < [^;]*iterations[^;]*", "nl < rounds"),
            (r"%10.3f\\t%f", r"%.6f\\t%a"),
        ],
    }
    for name, changes in edits.items():
        text = (folder / name).read_text()
        for old, new in changes:
            text = re.sub(old, new, text)
        (folder / name).write_text(text)
    (folder / "dummy.c").write_text(f"int rounds = {repeats};\n{OPAQUE_DUMMY}")
    return [folder / it for it in ("tsvc.c", "common.c", "dummy.c")]


def tsvc_results(printed: str) -> dict[str, tuple[float, str]]:
    rows = re.findall(r"(?m)^ *(\w+)\t([\d.]+)\t(\S+)$", printed)
    return {name: (max(float(time) * 1e6, 1), checksum) for name, time, checksum in rows}


def tsvc_rows(source: Path, before: str, after: str, remarks: str) -> Iterator[Row]:
    """A function counts if a loop between its two readings of the clock is vectorised."""
    text, old = source.read_text(), tsvc_results(before)
    lines = {int(it) for it in re.findall(r"tsvc\.c:(\d+):\d+: loop vectorized", remarks)}
    for name, (time, checksum) in tsvc_results(after).items():
        start = text.index("->t1", text.index(f"real_t {name}(struct"))
        first, last = (text.count("\n", 0, it) + 1 for it in (start, text.index("->t2", start)))
        note = "vectorized" * any(first < it < last for it in lines)
        yield name, old[name][0], time, note + " WRONG" * (checksum != old[name][1])


def tsvc(trilane: str, folder: Path) -> Iterator[Row]:
    sources = shrink_tsvc(folder, 4)
    commands = [baseline(trilane), [trilane, "run", "--remarks"]]
    with ThreadPoolExecutor() as pool:
        old, new = pool.map(lambda it: run(*it, *IN_CYCLES, *sources), commands)
    (folder / "remarks.txt").write_text(new[1])
    return tsvc_rows(sources[0], old[0], *new)


def tsvc_x86(trilane: str, folder: Path) -> Iterator[Row]:
    sources = shrink_tsvc(folder, 4000)
    flags = ["-O3", "-mavx2", "-ffp-contract=off", "-fno-math-errno", "-w"]
    run("clang-19", *flags, *sources, "-lm", "-o", folder / "peer")
    before = run(folder / "peer")[0]
    new = run(trilane, "run", "--target", "x86", "--remarks", *sources)
    (folder / "remarks.txt").write_text(new[1])
    return tsvc_rows(sources[0], before, *new)


def polybench(trilane: str, kind: str, pattern: str) -> Iterator[Row]:
    root = Path(os.environ["POLYBENCH"])
    wanted = ["TIME", "NO_FLUSH_CACHE", "DUMP_ARRAYS"]
    flags = [f"-DPOLYBENCH_{it}" for it in wanted] + ["-DSMALL_DATASET", f"-I{root}/utilities"]

    def row(source: Path) -> Row:
        # Two programs compute with integers, and keep to that.
        is_whole = "define DATA_TYPE_IS_INT" in source.with_suffix(".h").read_text()
        own = [] if is_whole else [f"-DDATA_TYPE_IS_{kind.upper()}"]
        files = [source, root / "utilities/polybench.c"]
        old, new = (
            run(*it, *IN_CYCLES, *flags, *own, *files) for it in (baseline(trilane), [trilane, "run"])
        )
        dumps = [it[1].partition("==END")[0] for it in (old, new)]
        return source.stem, float(old[0]) * 1e6, float(new[0]) * 1e6, "WRONG" * (dumps[0] != dumps[1])

    sources = [root / it for it in (root / "utilities/benchmark_list").read_text().split()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(row, [it for it in sources if re.search(pattern, it.stem)])


def others(trilane: str, folder: Path, pattern: str) -> Iterator[Row]:
    """Whole runs of Embench and of our own programs, most of which have little to vectorise."""
    root, own = Path(os.environ["EMBENCH"]), Path(__file__).parent.parent / "programs"
    (folder / "board.c").write_text(BOARD)
    support = [root / "support/main.c", root / "support/beebsc.c", folder / "board.c"]
    flags = [f"-I{root}/support", "-DCPU_MHZ=1", "-DGLOBAL_SCALE_FACTOR=1", "-DWARMUP_HEAT=0"]
    jobs = {it.name: [*it.glob("*.c"), *support] for it in sorted((root / "src").iterdir())}
    jobs |= {it.stem: [it] for it in sorted(own.glob("*.c"))}

    def row(name: str) -> Row:
        path, results = folder / f"{name}.json", []
        for command in (baseline(trilane), [trilane, "run"]):
            printed = run(*command, "--stats", path, *flags, *jobs[name])[0]
            results.append((json.loads(path.read_text())["cycles"], printed))
        return name, results[0][0], results[1][0], "WRONG" * (results[0][1] != results[1][1])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(row, [it for it in jobs if re.search(pattern, it)])


def timed(program: Path) -> tuple[float, bytes]:
    """The microseconds of the quickest of three runs, and what it prints."""
    times, printed = [], b""
    for _ in range(3):
        start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        done = subprocess.run([program], capture_output=True, stdin=subprocess.DEVNULL, check=False)
        times.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start)
        printed = done.stdout
        if times[-1] > 1:
            break
    return min(times) * 1e6, printed


def single(trilane: str, folder: Path, pattern: str) -> Iterator[Row]:
    """The same IR through llc and through trilane. Programs too quick to time are left out."""
    root = Path(os.environ["LLVM_TEST_SUITE"]) / "SingleSource/Benchmarks"
    flags = ["-O2", "-march=haswell", "-ffp-contract=off", "-std=gnu99", "-DSMALL_PROBLEM_SIZE"]
    flags += ["-w", "-Wno-implicit-int", "-Wno-implicit-function-declaration", "-S", "-emit-llvm"]
    for source in sorted(root.glob("*/*.c")):
        name = f"{source.parent.name}/{source.stem}"
        if not re.search(pattern, name):
            continue
        ir, peer, ours = (folder / f"{source.stem}{it}" for it in (".ll", ".llc", ".ours"))
        try:
            run("clang-19", *flags, source, "-o", ir)
            run("llc-19", "-O2", "-relocation-model=pic", "-filetype=obj", ir, "-o", f"{peer}.o")
            run(trilane, "compile", "--target", "x86", "--emit", "obj", ir, "-o", f"{ours}.o")
            for program in (peer, ours):
                run("gcc", f"{program}.o", "-lm", "-o", program)
        except SystemExit as failure:
            print(f"skipped {name}: {str(failure).splitlines()[0]}", file=sys.stderr)
            continue
        old, new = timed(peer), timed(ours)
        if old[0] > 20_000:
            yield name, old[0], new[0], "WRONG" * (old[1] != new[1])


def main(trilane: str, folder: str, suite: str, pattern: str = "") -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    if suite.startswith("tsvc"):
        found = (tsvc if suite == "tsvc" else tsvc_x86)(trilane, Path(folder))
    elif suite in ("others", "single"):
        found = (others if suite == "others" else single)(trilane, Path(folder), pattern)
    else:
        found = polybench(trilane, suite, pattern)
    rows = [it for it in found if re.search(pattern, it[0])]
    for name, before, after, note in rows:
        print(f"{name:28}{before:12.0f}{after:12.0f}{after / before:7.2f}  {note}")
    ratios = [it[2] / it[1] for it in rows]
    print(f"geometric mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.3f}")
    if suite.startswith("tsvc"):
        print(f"{sum('vectorized' in it[3] for it in rows)} of {len(rows)} have a vectorised loop")
    if any("WRONG" in it[3] for it in rows):
        sys.exit("some results differ")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
