"""Builds the Cython modules; those in a `simd` package are compiled once per instruction set."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

ALGORITHMS = Path("src/isopleth/algorithms")
# Fused multiply-adds would round differently from one processor to the next.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv"]
DIRECTIVES = {"boundscheck": False, "wraparound": False, "initializedcheck": False, "cdivision": True}
INSTRUCTION_SETS = {"plain": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS |= {"avx2": ["-march=x86-64-v3"], "avx512": ["-march=x86-64-v4"]}


def extension(name: str, source: Path, flags: list[str]) -> Extension:
    return Extension(
        name,
        [str(source)],
        include_dirs=[str(ALGORITHMS)],
        depends=[str(header) for header in ALGORITHMS.glob("*.h")],
        extra_compile_args=FLAGS + flags,
    )


def builds(source: Path) -> list[Extension]:
    name = ".".join(source.relative_to("src").with_suffix("").parts)
    (translated,) = cythonize(
        extension(name, source, []),
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives={**DIRECTIVES, "language_level": 3, "auto_pickle": False},
    )
    if source.parent.name != "simd":
        return [translated]
    package, c_file = name.rpartition(".")[0], Path(translated.sources[0])
    variants = []
    for instruction_set, flags in INSTRUCTION_SETS.items():
        # Each variant needs a source of its own, or they would share an object file.
        copy = c_file.with_suffix(f".{instruction_set}.c")
        copy.unlink(missing_ok=True)
        copy.hardlink_to(c_file)
        (source.parent / instruction_set).mkdir(exist_ok=True)
        variants.append(extension(f"{package}.{instruction_set}.{source.stem}", copy, flags))
    return variants


if __name__ == "__main__":
    setup(
        ext_modules=[build for source in sorted(ALGORITHMS.rglob("*.pyx")) for build in builds(source)],
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
