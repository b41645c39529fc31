"""Holds the default cost table to CACTI 7, whose built folder the variable CACTI names.

    benches/cacti.py table            prints the table's rows
    benches/cacti.py check TRILANE    compares trilane's L2 with CACTI's, at sizes between the rows
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(os.environ["CACTI"])
PROGRAM = "define i32 @main() { ret i32 0 }"
MOST_ERROR = 0.35


@dataclass
class Figures:
    read_pj: float
    leakage_mw: float
    area_mm2: float


def cacti(size: int, ways: int, bits: int, is_cache: bool = True) -> Figures | None:
    """A 45 nm cache of 64-byte lines that gives `bits` at once, or a file of words with three ports."""
    changes = {
        "size (bytes)": size,
        "block size (bytes)": 64 if is_cache else 4,
        "associativity": ways,
        "read-write port": int(is_cache),
        "exclusive read port": 0 if is_cache else 2,
        "exclusive write port": 0 if is_cache else 1,
        "technology (u)": 0.045,
        "output/input bus width": bits,
        "cache type": '"cache"' if is_cache else '"ram"',
        "Add ECC -": '"false"',
    }
    # CACTI's own example gives the rest.
    text = (FOLDER / "cache.cfg").read_text().replace('"itrs-hp"', '"itrs-lstp"')
    for key, value in changes.items():
        text = re.sub(rf"(?m)^-{re.escape(key)} .*", f"-{key} {value}", text)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "in.cfg").write_text(text)
        command = ["./cacti", "-infile", f"{folder}/in.cfg"]
        said = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=False).stdout
    found = re.search(
        r"read energy per access \(nJ\): (\S+).*?leakage power of a bank \(mW\): (\S+)"
        r".*?gate leakage power of a bank \(mW\): (\S+).*?height x width \(mm\): (\S+) x (\S+)",
        said,
        re.DOTALL,
    )
    if found is None:
        return None
    energy, leakage, gate, height, width = map(float, found.groups())
    return Figures(1000 * energy, leakage + gate, height * width)


def table() -> None:
    for ways in (1, 2, 4, 8, 16, 32):
        for size in (4**power for power in range(6, 13)):
            word, line = cacti(size, ways, 32), cacti(size, ways, 512)
            if word and line:
                figures = (word.read_pj, line.read_pj, line.leakage_mw, line.area_mm2)
                print(f"    [{ways}, {size}, {', '.join(f'{it:.4g}' for it in figures)}],")
    for size in (128, 512, 2048, 8192):
        if file := cacti(size, 1, 32, is_cache=False):
            print(f"    [{size}, {file.read_pj:.4g}, {file.leakage_mw:.4g}, {file.area_mm2:.4g}],")


def l2_of(trilane: str, size: int, ways: int) -> tuple[float, float]:
    """The picojoules of each access, where time is too short for leakage, and the area."""
    settings = [f"l2.sets={size // 64 // ways}", f"l2.ways={ways}", "clock_mhz=100000"]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "main.ll").write_text(PROGRAM)
        command = [trilane, "run", f"{folder}/main.ll", "--stats", f"{folder}/stats.json"]
        subprocess.run(command + [f"--set={it}" for it in settings], check=True, capture_output=True)
        stats = json.loads((Path(folder) / "stats.json").read_text())
    accesses = sum(stats[f"l2_{it}"] for it in ("hits", "misses", "fills", "writebacks"))
    own = stats["components"]["l2"]
    return 1e12 * own["energy_joules"] / accesses, own["area_mm2"]


def check(trilane: str) -> bool:
    print("ways     bytes  energy over CACTI's  area over CACTI's")
    worst = 0.0
    for ways in (1, 2, 4, 8):
        for size in (2 * 4**power for power in range(7, 11)):
            peer = cacti(size, ways, 512)
            assert peer, f"CACTI builds no cache of {size} bytes and {ways} ways"
            energy, area = l2_of(trilane, size, ways)
            ratios = (energy / peer.read_pj, area / peer.area_mm2)
            print(f"{ways:4}{size:10}{ratios[0]:21.2f}{ratios[1]:19.2f}")
            worst = max(worst, *(abs(it - 1) for it in ratios))
    return worst <= MOST_ERROR


match sys.argv[1:]:
    case ["table"]:
        table()
    case ["check", command]:
        sys.exit(not check(command))
    case _:
        sys.exit(__doc__)
