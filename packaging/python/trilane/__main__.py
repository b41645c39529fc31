"""`python -m trilane` is the command, for when pip's folder of scripts is not on PATH."""

import os
import subprocess
import sys
from importlib.metadata import files


def main() -> None:
    installed = files("trilane") or []
    commands = [str(it.locate()) for it in installed if it.name in ("trilane", "trilane.exe")]
    if not commands:
        sys.exit("error: the package trilane has lost its command; install it again")
    words = [commands[0], *sys.argv[1:]]
    # Windows cannot replace one program with another.
    if os.name == "nt":
        sys.exit(subprocess.call(words))
    os.execv(commands[0], words)


if __name__ == "__main__":
    main()
