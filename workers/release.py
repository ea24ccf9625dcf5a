"""A fingerprint of the code that this process runs. Workers share a fit only if theirs agree."""

import math
import platform
from pathlib import Path

import numpy as np

import isopleth
from isopleth.algorithms.core.sharing import fingerprint_of

FOLDERS = ("algorithms", "workers")
SOURCES = (".py", ".pyx", ".pxd", ".pxi", ".h")
PROBES = 5000


def _sources() -> list[bytes]:
    """Not the compiled modules, which differ from build to build and give the same bits."""
    root = Path(isopleth.__file__).parent
    paths = sorted(path for folder in FOLDERS for path in (root / folder).rglob("*"))
    return [path.read_bytes() for path in paths if path.suffix in SOURCES]


def _rounding() -> np.ndarray:
    """Some kernels call these functions of the C library, which may round otherwise on another machine."""
    functions = (math.asin, math.exp, math.expm1, math.log1p, lambda x: x**1.7)
    return np.array([function(step / PROBES) for function in functions for step in range(PROBES)])


# Taken on import, since an upgrade may replace the files while the process runs.
RELEASE = fingerprint_of(*_sources(), _rounding(), repr((platform.machine(), platform.libc_ver())).encode())
