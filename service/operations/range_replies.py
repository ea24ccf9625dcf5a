"""The reply of a Prometheus range query, as arrays."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json

# The memory that a check takes for each.
SAMPLE_BYTES, SERIES_BYTES = 120, 2000
# Larger values would overflow when compared. They count as missing, as infinities do.
MAX_MAGNITUDE = 1e100
SHAPE = 'the reply of /api/v1/query_range: {"data": {"resultType": "matrix", "result": [...]}}'
ENVELOPE = {"status", "data", "errorType", "error", "warnings", "infos"}


@dataclass(frozen=True)
class Matrix:
    """The samples of each series in turn, of which it has `counts`. Times are in seconds."""

    labels: list[Json]
    counts: np.ndarray
    times: np.ndarray
    values: np.ndarray
    warnings: list[str]
    infos: list[str]

    @property
    def series(self) -> np.ndarray:
        """That of each sample."""
        return np.repeat(np.arange(len(self.labels)), self.counts)


@contextmanager
def uncollected() -> Iterator[None]:
    """For parsing a reply. Each sample is a list, and the collector would spend longer scanning them."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def is_reply(sent: Any) -> bool:
    """Whether JSON is meant as a reply of Prometheus, and not as a record."""
    if not isinstance(sent, dict):
        return False
    if isinstance(data := sent.get("data"), dict):
        return "resultType" in data and "result" in data
    return sent.get("status") == "error" and "errorType" in sent and sent.keys() <= ENVELOPE


def read(reply: Any) -> Matrix:
    series = _series(reply)
    counts = np.array([len(entry["values"]) for entry in series], int)
    reserve(SAMPLE_BYTES * counts.sum() + SERIES_BYTES * len(series))
    samples = (_samples(entry["values"], index) for index, entry in enumerate(series))
    times, values = np.concatenate([np.empty((0, 2)), *samples]).T
    values = np.where(np.abs(values) <= MAX_MAGNITUDE, values, np.nan)
    labels = [entry.get("metric", {}) for entry in series]
    return Matrix(labels, counts, times, values, _notes(reply.get("warnings")), _notes(reply.get("infos")))


def _notes(given: Any) -> list[str]:
    return [note for note in given if isinstance(note, str)] if isinstance(given, list) else []


def _series(reply: Any) -> list[Json]:
    if isinstance(reply, dict) and reply.get("status") == "error":
        raise InputError(f"The query failed in Prometheus: {reply.get('error')!s:.300}", field="status")
    data = reply.get("data") if isinstance(reply, dict) else None
    if not (isinstance(data, dict) and isinstance(series := data.get("result"), list)):
        raise InputError(f"Send {SHAPE}.", field="data")
    if data.get("resultType") != "matrix":
        raise InputError(
            f"The resultType is {data.get('resultType')!r:.40}. Send {SHAPE}.", field="data.resultType"
        )
    for index, entry in enumerate(series):
        if not (isinstance(entry, dict) and isinstance(entry.get("metric", {}), dict)):
            raise InputError(
                "A series is an object with `metric` and `values`.", field=f"data.result.{index}"
            )
        if not isinstance(entry.get("values"), list):
            detail = "A series needs `values`. For a histogram, query a quantile of it."
            raise InputError(detail, field=f"data.result.{index}.values")
    return series


def _samples(pairs: list, index: int) -> np.ndarray:
    try:
        samples = np.fromiter(map(float, chain.from_iterable(pairs)), float).reshape(len(pairs), 2)
        if (np.abs(samples[:, 0]) < 1e15).all():
            return samples
    except (TypeError, ValueError, OverflowError):
        pass
    detail = 'Each sample is a time and a number, such as [1700000000, "0.5"].'
    raise InputError(detail, field=f"data.result.{index}.values")
