"""Finds the series of a fleet that leave the pack.

At each time, the series of one kind are clustered as by DBSCAN, with a majority as `min_samples`, so there is
one cluster at most. The band is its reach, and the radius comes from how far peers usually stray. A minority
that is far from the rest is no kind of its own: it is held to the band of the nearest kind.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.core.medians import medians
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.monitoring.kinds import kinds_of
from isopleth.algorithms.monitoring.priors import (
    BRIDGED_RECORDS,
    BURST_MARGIN,
    BURST_QUANTILE,
    DEFAULT_SENSITIVITY,
    FAR_SHARE,
    FEW_PEERS_MARGIN,
    LOCAL_VALUES,
    MAD_BIAS,
    MAX_CORE_RADII,
    MIN_PEER_OUTLIERS,
    MIN_VOTES,
    RADIUS,
    SENSITIVITY_RANGE,
)
from isopleth.algorithms.monitoring.rows import CAUSES, INSUFFICIENT_DATA, NORMAL, OUTLIER, UNSCORED, unjudged
from isopleth.algorithms.outliers.rate import DIRECTION_DOC, SIGNS, Direction

# A Gaussian's standard deviation over its median absolute deviation.
DEVIATION_PER_MAD = 1.4826


@dataclass(frozen=True)
class PeerOptions:
    sensitivity: float = option(
        "From 0 to 1. Higher narrows the band.", DEFAULT_SENSITIVITY, minimum=0, maximum=1
    )
    direction: Direction = option(DIRECTION_DOC, "both")
    min_duration: float | None = option(
        "The seconds from an interval's first sample to its last. Without it, three samples.", None, minimum=0
    )
    min_deviation: float = option(
        "How far from its pack's median a value must be, in its own units.", 0.0, minimum=0
    )
    group_by: tuple[str, ...] = option(
        "Labels, such as role. Only series with the same values of these are peers.", ()
    )


@dataclass(frozen=True)
class Pack:
    """A kind of host, and its band at each time: NaN where too few agree."""

    labels: dict[str, str]  # its values of `group_by`
    members: np.ndarray
    centre: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class Interval:
    series: int
    start: float
    end: float
    direction: str


@dataclass(frozen=True)
class PeerVerdicts:
    """A score is a series' third farthest sample, where the band's edge is 1; NaN if it was not judged."""

    packs: list[Pack]
    scores: np.ndarray
    intervals: list[Interval]


def check_peers(
    times: np.ndarray, values: np.ndarray, options: PeerOptions, labels: Sequence[Mapping[str, object]] = ()
) -> PeerVerdicts:
    """`values` is times x series, with NaN for gaps. `group_by` needs each series' `labels`."""
    scores = np.full(values.shape[1], np.nan)
    if not (packs := _packs(values, options, labels)):
        return PeerVerdicts([], scores, [])
    offsets, reaches = _reaches(values, packs)
    known = ~np.isnan(reaches)
    counts = np.count_nonzero(known, axis=1)
    judged = counts >= MIN_PEER_OUTLIERS
    # The steps from one sample to the next: a series may be scraped less often than its peers.
    strides = np.rint((len(times) - known.argmax(axis=1) - known[:, ::-1].argmax(axis=1)) / counts.clip(1))
    reaches[~known | (SIGNS[options.direction] * offsets < 0) | ~judged[:, None]] = 0
    scores[judged] = np.partition(reaches[judged], -MIN_PEER_OUTLIERS)[:, -MIN_PEER_OUTLIERS]
    outside = (reaches > 1) & (np.abs(offsets) >= options.min_deviation)
    intervals = [
        *_intervals(times, strides, outside & (offsets > 0), "up", options.min_duration),
        *_intervals(times, strides, outside & (offsets < 0), "down", options.min_duration),
    ]
    return PeerVerdicts(packs, scores, sorted(intervals, key=lambda interval: interval.start))


def judge_samples(
    times: np.ndarray, values: np.ndarray, options: PeerOptions, labels: Sequence[Mapping[str, object]]
) -> np.ndarray:
    """Each sample's verdict as a monitor's row, series x times. `times` are in microseconds."""
    rows = unjudged(np.tile(times, values.shape[1]), values.T.reshape(-1, 1)).reshape(values.T.shape)
    packs, readings = _packs(values, options, labels), rows["fields"][..., 0]
    for pack in packs:
        readings["expected"][pack.members] = pack.centre
        readings["lower"][pack.members] = np.minimum(pack.lower, pack.centre - options.min_deviation)
        readings["upper"][pack.members] = np.maximum(pack.upper, pack.centre + options.min_deviation)
    offsets, reaches = _reaches(values, packs)
    reaches[(SIGNS[options.direction] * offsets < 0) & ~np.isnan(reaches)] = 0
    outside = (reaches > 1) & (np.abs(offsets) >= options.min_deviation)
    cases = [np.isnan(values.T), np.isnan(reaches), outside]
    rows["status"] = np.select(cases, [UNSCORED, INSUFFICIENT_DATA, OUTLIER], NORMAL)
    rows["compared"] = np.minimum(reaches, np.finfo(np.float32).max)
    readings["cause"][outside] = CAUSES.index("peers")
    return rows


def _packs(values: np.ndarray, options: PeerOptions, labels: Sequence[Mapping[str, object]]) -> list[Pack]:
    groups = _groups(labels, options.group_by) if options.group_by else [({}, np.arange(values.shape[1]))]
    packs, widening = [], SENSITIVITY_RANGE ** (1 - 2 * options.sensitivity)
    for done, (shared, series) in enumerate(groups):
        SERIAL.report(done / len(groups))
        if len(series) >= MIN_VOTES and len(values) >= MIN_PEER_OUTLIERS:
            fleet = values if len(groups) == 1 else values[:, series]
            kinds = [Pack(shared, series[kind], *_band(fleet[:, kind], widening)) for kind in kinds_of(fleet)]
            packs += _without_far_minorities(kinds)
    return packs


def _reaches(values: np.ndarray, packs: list[Pack]) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's offset from its pack's centre, and that as a share of the band: series x times."""
    offsets, reaches = np.full((2, *values.shape[::-1]), np.nan)
    for pack in packs:
        own = offsets[pack.members] = values.T[pack.members] - pack.centre
        edges = np.where(own > 0, pack.upper - pack.centre, pack.centre - pack.lower)
        reaches[pack.members] = np.abs(own) / np.maximum(edges, 1e-200)
    return offsets, reaches


def _groups(
    labels: Sequence[Mapping[str, object]], names: tuple[str, ...]
) -> list[tuple[dict[str, str], np.ndarray]]:
    """Each combination of the labels `names`, and its series. As in Prometheus, a missing label is empty."""
    known = {name for each in labels for name in each}
    for name in names:
        if labels and name not in known:
            raise unknown("label", name, sorted(known), field="group_by")
    groups = defaultdict(list)
    for series, each in enumerate(labels):
        groups[tuple(str(each.get(name, "")) for name in names)].append(series)
    return [(dict(zip(names, key, strict=True)), np.array(groups[key])) for key in sorted(groups)]


def _without_far_minorities(packs: list[Pack]) -> list[Pack]:
    """The members of a far minority join the nearest other pack, and leave its band as it is."""
    far = [_is_far_minority(pack, packs) for pack in packs]
    sound = [pack for pack, is_far in zip(packs, far, strict=True) if not is_far]
    if not sound:
        return packs
    for pack in compress(packs, far):
        gaps = [medians(np.abs(pack.centre - home.centre)) for home in sound]
        home = sound[nearest := int(np.nan_to_num(gaps, nan=np.inf).argmin())]
        sound[nearest] = replace(home, members=np.concatenate([home.members, pack.members]))
    return sound


def _is_far_minority(pack: Pack, packs: list[Pack]) -> bool:
    """Whether it is outside the bands of a majority, by more than their reach and their packs' differences.

    Just outside is not enough: hosts that all differ a little fall into packs by chance, with narrow bands.
    """
    majority, lacking = [], sum(len(each.members) for each in packs) // 2 + 1
    for other in packs:  # largest first
        if other is not pack and lacking > 0:
            majority.append(other)
            lacking -= len(other.members)
    if lacking > 0:
        return False
    centres, lower, upper = np.stack([[each.centre, each.lower, each.upper] for each in majority], axis=1)
    outside = np.maximum(lower.min(axis=0) - pack.centre, pack.centre - upper.max(axis=0))
    beyond = outside - np.ptp(centres, axis=0) - (upper - lower).max(axis=0) / 2
    return bool(np.count_nonzero(beyond > 0) > FAR_SHARE * np.count_nonzero(~np.isnan(beyond)))


def _band(own: np.ndarray, widening: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre and the edges of some series, at each time."""
    centre, present = medians(own), np.count_nonzero(~np.isnan(own), axis=1)
    centre[present < MIN_VOTES] = np.nan
    deviations = np.abs(own - centre[:, None])
    radius = widening * _radius(deviations, centre, np.maximum(present, MIN_VOTES))
    # In radii, and with each time moved clear of the last, one search counts the neighbours of every value.
    scaled = np.sort((own - centre[:, None]) / radius[:, None], axis=1)
    # Values that no core can reach are clipped, and missing ones are put beyond those.
    far = MAX_CORE_RADII + 1
    places = np.nan_to_num(scaled.clip(-far, far), nan=far + 2)
    line = (places + 2 * (far + 2) * np.arange(len(own))[:, None]).ravel()
    neighbours = (line.searchsorted(line + 1, "right") - line.searchsorted(line - 1)).reshape(own.shape)
    cores = np.where((2 * neighbours > present[:, None]) & (np.abs(scaled) < MAX_CORE_RADII), scaled, np.nan)
    lower, upper = np.fmin.reduce(cores, axis=1) - 1, np.fmax.reduce(cores, axis=1) + 1
    # What the typical peer does now and then is no fault, however bursty the metric.
    bursts = widening * BURST_MARGIN * medians(medians(deviations, axis=0, share=BURST_QUANTILE))
    lower, upper = np.minimum(radius * lower, -bursts), np.maximum(radius * upper, bursts)
    return centre, centre + lower, centre + upper


def _radius(deviations: np.ndarray, centre: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The radius at each time, from the larger of the spread around that time and the usual spread."""
    spreads = DEVIATION_PER_MAD * medians(deviations) * present / (present - MAD_BIAS)
    known = ~np.isnan(spreads)
    window = np.ones(min(len(spreads), 1 + LOCAL_VALUES // deviations.shape[1]))
    sums = np.convolve(np.where(known, spreads, 0), window, "same")
    local = sums / np.convolve(known + 1e-9, window, "same")
    spread = np.fmax(local, medians(spreads))
    radius = RADIUS * spread * (1 + FEW_PEERS_MARGIN / present)
    return np.fmax(radius, 1e-9 * np.abs(centre) + 1e-100)


def _intervals(
    times: np.ndarray, strides: np.ndarray, outside: np.ndarray, direction: str, min_duration: float | None
) -> list[Interval]:
    series, at = outside.nonzero()
    apart = np.diff(at, prepend=0) > (BRIDGED_RECORDS + 1) * strides[series]
    starts = np.flatnonzero((np.diff(series, prepend=-1) > 0) | apart)
    counts = np.diff(starts, append=len(at))
    first, last = times[at[starts]], times[at[starts + counts - 1]]
    kept = counts >= MIN_PEER_OUTLIERS if min_duration is None else last - first >= min_duration - 1e-6
    columns = series[starts][kept].tolist(), first[kept].tolist(), last[kept].tolist()
    return [Interval(*found, direction) for found in zip(*columns, strict=True)]
