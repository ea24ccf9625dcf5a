"""Builds the Cython modules; those in a `simd` package are compiled once per instruction set."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

ALGORITHMS = Path("src/isopleth/algorithms")
HEADERS = ALGORITHMS / "core"
# Fused multiply-adds would round differently from one processor to the next.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv"]
DIRECTIVES = {
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "language_level": 3,
    "auto_pickle": False,
    "binding": False,
}
# Memoryviews' support code, which is most of a small module, is compiled once.
SHARED_UTILITIES = "isopleth.algorithms._cython"
INSTRUCTION_SETS = {"plain": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS |= {"avx2": ["-march=x86-64-v3"], "avx512": ["-march=x86-64-v4"]}


def extension(name: str, sources: list[str], flags: list[str]) -> Extension:
    return Extension(
        name,
        sources,
        include_dirs=[str(HEADERS)],
        depends=[str(header) for header in HEADERS.glob("*.h")],
        extra_compile_args=FLAGS + flags,
    )


def translated() -> list[Extension]:
    modules = [extension(SHARED_UTILITIES, [], [])]
    for source in sorted(ALGORITHMS.rglob("*.pyx")):
        modules.append(
            extension(".".join(source.relative_to("src").with_suffix("").parts), [str(source)], [])
        )
    return cythonize(
        modules,
        build_dir="build/cython",
        include_path=["src"],
        nthreads=os.cpu_count(),
        shared_utility_qualified_name=SHARED_UTILITIES,
        compiler_directives=DIRECTIVES,
    )


def variants(module: Extension) -> Iterator[Extension]:
    package, _, name = module.name.rpartition(".")
    if not package.endswith(".simd"):
        yield module
        return
    c_file = Path(module.sources[0])
    for instruction_set, flags in INSTRUCTION_SETS.items():
        # Each variant needs a source of its own, or they would share an object file.
        copy = shutil.copy2(c_file, c_file.with_suffix(f".{instruction_set}.c"))
        Path("src", *package.split("."), instruction_set).mkdir(exist_ok=True)
        yield extension(f"{package}.{instruction_set}.{name}", [str(copy)], flags)


if __name__ == "__main__":
    # These commands only list the sources, which MANIFEST.in names.
    modules = [] if {"sdist", "egg_info"} & set(sys.argv) else translated()
    setup(
        ext_modules=[variant for module in modules for variant in variants(module)],
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
