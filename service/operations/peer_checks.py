"""Peer checks, from the reply of a Prometheus range query."""

from typing import Any

import numpy as np

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.peers import Pack, PeerOptions, check_peers
from isopleth.algorithms.tables import limits
from isopleth.service.operations import range_replies
from isopleth.service.operations.range_replies import SAMPLE_BYTES, SERIES_BYTES, Matrix

MAX_SAMPLES = 5_000_000


def check(reply: Any, options: PeerOptions) -> Json:
    matrix = range_replies.read(reply)
    times, values = _aligned(matrix)
    verdicts = check_peers(times, values, options, matrix.labels)
    results = [
        {"metric": labels, "status": "insufficient_data", "score": score, "pack": None, "intervals": []}
        for labels, score in zip(matrix.labels, verdicts.scores.tolist(), strict=True)
    ]
    for number, pack in enumerate(verdicts.packs):
        for member in pack.members[~np.isnan(verdicts.scores[pack.members])].tolist():
            results[member] |= {"status": "normal", "pack": number}
    for found in verdicts.intervals:
        results[found.series]["status"] = "outlier"
        results[found.series]["intervals"].append(
            {"start": found.start, "end": found.end, "direction": found.direction}
        )
    notes = {"warnings": matrix.warnings, "infos": matrix.infos}
    return {"results": results, "band": _band(times, verdicts.packs), **notes}


def _aligned(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The times, and the values as times x series. Staggered raw samples go to the nearest step."""
    series, times, columns = matrix.labels, matrix.times, matrix.series
    if not len(times):
        return times, np.empty((0, len(series)))
    # Prometheus keeps time in milliseconds.
    ticks = np.rint((times - times.min()) * 1000).astype(np.int64)
    slots = np.rint(ticks / _step(ticks, np.abs(np.diff(ticks))[np.diff(columns) == 0]))
    used = np.unique(slots)
    limits.check(len(used) * len(series), MAX_SAMPLES, "series times steps")
    reserve(SAMPLE_BYTES * len(used) * len(series) + SERIES_BYTES * len(series))
    rows, moments = used.searchsorted(slots), np.empty(len(used))
    grid = np.full((len(used), len(series)), np.nan)
    grid[rows, columns], moments[rows] = matrix.values, times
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
