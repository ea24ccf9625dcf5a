"""The algorithms on offer: each module of this package that defines `METHOD`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import pyarrow as pa

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.methods.checks import Preview
from isopleth.algorithms.methods.models.model import Model, Saved


@dataclass(frozen=True)
class Method:
    """`check` and `fit` take the records without their id column."""

    name: str
    summary: str
    params: type
    # Runs before the job is queued, and raises InputError for what can be seen quickly.
    check: Callable[[pa.Table, Request], Preview]
    fit: Callable[[pa.Table, Request, Progress], Model]
    restore: Callable[[Saved], Model]
    # Whether its parameters name records, so that `check` and `fit` take their `ids` too.
    takes_ids: bool = False

    def given(self, ids: Callable[[], pa.Array | None]) -> "Method":
        """The method for records with these ids. Without any, a record's id is its row."""
        if not self.takes_ids:
            return self
        known: dict[str, Any] = {"ids": ids()}
        return replace(self, check=partial(self.check, **known), fit=partial(self.fit, **known))

    def timed_fit(
        self, records: pa.Table, request: Request, progress: Progress
    ) -> tuple[Model, dict[str, float]]:
        """The model, with the labels of its own cut at hand, and the seconds that each stage took."""
        model, stopwatch = self.fit(records, request, progress), progress.stopwatch
        stopwatch.switch("cut")
        model.labelling()
        stopwatch.switch(None)
        return model, stopwatch.seconds


@cache
def all_methods() -> dict[str, Method]:
    return {method.name: method for method in offered("isopleth.algorithms.methods", "METHOD")}


def method_named(name: str) -> Method:
    if name not in all_methods():
        raise unknown("algorithm", name, all_methods(), field="algorithm")
    return all_methods()[name]
