"""Small inputs for Rodinia, whose data sets come apart from its code."""

import math
import random
import struct
import sys
from collections.abc import Iterable
from pathlib import Path


def lines(items: Iterable[object]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def graph(dice: random.Random, nodes: int, degree: int) -> bytes:
    starts = (f"{node * degree} {degree}" for node in range(nodes))
    edges = (f"{dice.randrange(nodes)} 1" for _ in range(nodes * degree))
    return lines([nodes, *starts, 0, nodes * degree, *edges])


def mesh(cells: int) -> bytes:
    """A ring of cells, each between a wall and the far field."""
    return lines(
        [cells]
        + [
            f"1.0 {(cell + 1) % cells + 1} 1 0 0 {(cell - 1) % cells + 1} -1 0 0 0 0 1 0 -1 0 -1 0"
            for cell in range(cells)
        ]
    )


def picture(dice: random.Random, width: int, height: int, shift: int) -> bytes:
    """Bright discs on a noisy ground."""
    return bytes(
        dice.randrange(8) + (200 if math.hypot((x + shift) % 160 - 56, y % 160 - 50) < 10 else 60)
        for y in range(height)
        for x in range(width)
    )


def video(dice: random.Random, width: int, height: int, count: int) -> bytes:
    """An AVI file of uncompressed grey frames."""

    def chunk(name: bytes, body: bytes) -> bytes:
        return name + struct.pack("<I", len(body)) + body

    size = width * height
    main = struct.pack("<14I", 40000, 0, 0, 16, count, 0, 1, size, width, height, 0, 0, 0, 0)
    stream = b"vidsDIB " + struct.pack("<12I", 0, 0, 0, 1, 25, 0, count, size, 0, 0, 0, 0)
    form = struct.pack("<3I2H6I", 40, width, height, 1, 8, 0, size, 0, 0, 0, 0)
    streams = chunk(b"LIST", b"strl" + chunk(b"strh", stream) + chunk(b"strf", form))
    frames = b"".join(chunk(b"00db", picture(dice, width, height, it)) for it in range(count))
    index = (b"00db" + struct.pack("<3I", 16, 4 + it * (size + 8), size) for it in range(count))
    header = chunk(b"LIST", b"hdrl" + chunk(b"avih", main) + streams)
    body = header + chunk(b"LIST", b"movi" + frames) + chunk(b"idx1", b"".join(index))
    return chunk(b"RIFF", b"AVI " + body)


def storms(dice: random.Random, count: int) -> bytes:
    return lines(
        f"1990  6 12  6  3 {'STORM':9} {dice.uniform(7, 70):5.1f} {dice.uniform(0, 358):5.1f}"
        f" {dice.randrange(10, 165):4} {dice.randrange(900):4}"
        for _ in range(count)
    )


def write(folder: Path) -> None:
    dice = random.Random(1)

    def numbers(count: int, low: float, high: float) -> bytes:
        return lines(f"{dice.uniform(low, high):.6f}" for _ in range(count))

    def point() -> str:
        return " ".join(str(dice.randrange(1000)) for _ in range(8))

    bases = "".join(dice.choices("ACGT", k=2000))
    files = {
        "graph.txt": graph(dice, 1024, 4),
        "keys.txt": lines([2000, *dice.sample(range(2000), 2000)]),
        "commands.txt": b"j 20 30\nk 40\n",
        "mesh.txt": mesh(16),
        "dwt2d/rgb.raw": dice.randbytes(3 * 192 * 192),
        "heart.avi": video(dice, 656, 744, 2),
        "heart.txt": lines(["5 8 2 0.87", "2 2", "100 120 100 120", "200 220 200 220"]),
        "cells.avi": video(dice, 112, 336, 3),
        "temperature.txt": numbers(64 * 64 * 4, 320, 345),
        "power.txt": numbers(64 * 64 * 4, 0, 0.002),
        "floats.txt": numbers(16384, 0, 1),
        "points.txt": lines(f"{it} {point()}" for it in range(512)),
        "myocyte/y.txt": numbers(91, 0.1, 0.9),
        "myocyte/params.txt": numbers(18, 0.5, 1.5),
        "srad/image.pgm": b"P2\n458 502\n255\n" + lines(picture(dice, 458, 502, 0)),
        "reference.fa": lines([">reference", bases]),
        "queries.fa": lines(f">q{it}\n{bases[it * 50 : it * 50 + 60]}" for it in range(32)),
        **{f"nn/cane4_{it}.db": storms(dice, 250) for it in range(4)},
    }
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # The suite's own data sets have some of these names.
        if not (folder / name).exists():
            (folder / name).write_bytes(contents)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: inputs.py FOLDER")
    write(Path(sys.argv[1]))
