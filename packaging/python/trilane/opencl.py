"""Finds the OpenCL driver: `export OCL_ICD_VENDORS=$(python -m trilane.opencl)`."""

import sys
from pathlib import Path


def driver() -> Path:
    """The library for an OpenCL loader."""
    path = Path(__file__).resolve().with_name("libtrilane_icd.so")
    if not path.is_file():
        raise FileNotFoundError(
            "this trilane has no OpenCL driver; "
            "only the wheel that packaging/wheel builds for x86-64 Linux has one"
        )
    return path


if __name__ == "__main__":
    try:
        print(driver())
    except FileNotFoundError as error:
        sys.exit(f"error: {error}")
