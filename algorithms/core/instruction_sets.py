"""Picks, among the builds of the `simd` packages, the widest that this processor runs."""

import os
from pathlib import Path

from isopleth.algorithms.core._processor import supported_instruction_sets

SUPPORTED = supported_instruction_sets()
CHOSEN = os.environ.get("ISOPLETH_SIMD") or SUPPORTED[0]
if CHOSEN not in SUPPORTED:
    raise RuntimeError(f"ISOPLETH_SIMD is {CHOSEN!r}; this processor runs {', '.join(SUPPORTED)}.")


def build_path(package_file: str) -> list[str]:
    """The `__path__` of a `simd` package."""
    return [str(Path(package_file).parent / CHOSEN)]
