"""Peer checks, from the reply of a Prometheus range query."""

from itertools import chain
from typing import Any

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.peers import Pack, PeerOptions, check_peers
from isopleth.algorithms.tables import limits

MAX_SAMPLES = 5_000_000
# The memory that a check takes for each.
SAMPLE_BYTES, SERIES_BYTES = 120, 2000
# Larger values would overflow when compared. They count as missing, as infinities do.
LARGEST_VALUE = 1e100
SHAPE = 'the reply of /api/v1/query_range: {"data": {"resultType": "matrix", "result": [...]}}'


def check(reply: Any, options: PeerOptions) -> Json:
    series = _series(reply)
    reserve(SAMPLE_BYTES * sum(len(entry["values"]) for entry in series) + SERIES_BYTES * len(series))
    times, values = _aligned([entry["values"] for entry in series])
    verdicts = check_peers(times, values, options, [entry.get("metric", {}) for entry in series])
    results = [
        {
            "metric": entry.get("metric", {}),
            "status": "insufficient_data",
            "score": score,
            "pack": None,
            "intervals": [],
        }
        for entry, score in zip(series, verdicts.scores.tolist(), strict=True)
    ]
    for number, pack in enumerate(verdicts.packs):
        for member in pack.members[~np.isnan(verdicts.scores[pack.members])].tolist():
            results[member] |= {"status": "normal", "pack": number}
    for found in verdicts.intervals:
        results[found.series]["status"] = "outlier"
        results[found.series]["intervals"].append(
            {"start": found.start, "end": found.end, "direction": found.direction}
        )
    notes = {name: _notes(reply.get(name)) for name in ("warnings", "infos")}
    return {"results": results, "band": _band(times, verdicts.packs), **notes}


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


def _aligned(series: list[list]) -> tuple[np.ndarray, np.ndarray]:
    """The times, and the values as times x series. Staggered raw samples go to the nearest step."""
    samples = [_samples(pairs, index) for index, pairs in enumerate(series)]
    times, values = np.concatenate([np.empty((0, 2)), *samples]).T
    if not len(times):
        return times, np.empty((0, len(series)))
    columns = np.repeat(np.arange(len(series)), [len(pairs) for pairs in series])
    # Prometheus keeps time in milliseconds.
    ticks = np.rint((times - times.min()) * 1000).astype(np.int64)
    slots = np.rint(ticks / _step(ticks, np.abs(np.diff(ticks))[np.diff(columns) == 0]))
    used = np.unique(slots)
    limits.check(len(used) * len(series), MAX_SAMPLES, "series times steps")
    reserve(SAMPLE_BYTES * len(used) * len(series) + SERIES_BYTES * len(series))
    rows, moments = used.searchsorted(slots), np.empty(len(used))
    grid = np.full((len(used), len(series)), np.nan)
    grid[rows, columns], moments[rows] = np.where(np.abs(values) <= LARGEST_VALUE, values, np.nan), times
    return moments, grid


def _step(ticks: np.ndarray, gaps: np.ndarray) -> float:
    """A range query's own step, or the scrape interval of raw samples. `gaps` are those within a series."""
    if not len(gaps := gaps[gaps > 0]):
        return 1
    if not (ticks % gaps.min()).any():
        return gaps.min()
    # The commonest gap, to within a tenth. However many samples are absent, that is one interval.
    gaps = np.sort(gaps)
    lengths = np.unique(gaps)
    starts, stops = gaps.searchsorted(lengths * 0.9), gaps.searchsorted(lengths * 1.1, "right")
    commonest = (stops - starts).argmax()
    return float(np.median(gaps[starts[commonest] : stops[commonest]]))


def _band(times: np.ndarray, packs: list[Pack]) -> Json:
    """Around all the packs, and around each."""
    unknown = np.full(len(times), np.nan)
    return {
        "times": times,
        "lower": np.fmin.reduce([unknown, *(pack.lower for pack in packs)]),
        "upper": np.fmax.reduce([unknown, *(pack.upper for pack in packs)]),
        "packs": [
            {"labels": pack.labels, "size": len(pack.members), "lower": pack.lower, "upper": pack.upper}
            for pack in packs
        ],
    }
