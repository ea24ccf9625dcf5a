"""Kernels that are compiled once per instruction set."""

from isopleth.algorithms.core.instruction_sets import build_path

__path__ = build_path(__file__)
