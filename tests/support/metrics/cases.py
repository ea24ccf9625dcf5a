"""The form in which a metric joins the contract test."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    metric: str
    options: dict
    # (rng, rows) -> a table whose columns are the term's fields
    sample: Callable
    # (fitted rows, as dicts) -> a function of two rows that gives their distance, or None if it has none
    reference: Callable
