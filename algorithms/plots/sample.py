"""A bounded sample of a model's records, each as a dot or a line in the plane. No cut changes it."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from cachetools import cached

from isopleth.algorithms.auto.distance import learn_distance
from isopleth.algorithms.core.points import Points, Ragged
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.dedup.fields import columns_of, parse
from isopleth.algorithms.dedup.texts import text_rows
from isopleth.algorithms.distances import series
from isopleth.algorithms.distances.metrics.series import SeriesMetric
from isopleth.algorithms.distances.resolve import TermColumns, fields_of
from isopleth.algorithms.distances.terms import Term
from isopleth.algorithms.distances.values import number_matrix, row_numbers, width_of
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.methods.outliers import OutliersModel
from isopleth.algorithms.plots.projection import affordable_points, landmark_scaling
from isopleth.algorithms.tables.columns import column_type

MAX_DOTS = 10_000
MAX_LINES = 2000
MAX_STEPS = 120
SERIES_METRICS = ("dtw", "cross_correlation", "features", "autoregressive")
TRACK_METRICS = ("chamfer", "hausdorff")

Kind = Literal["places", "fields", "projection", "series", "tracks"]


@dataclass(frozen=True)
class PlotSample:
    kind: Kind
    axes: tuple[str, str]
    rows: np.ndarray
    # One (x, y) for each row, or with `lengths` that many for each.
    positions: np.ndarray
    lengths: np.ndarray | None = None
    # How much longer a unit of y is drawn than one of x, where shapes depend on it.
    aspect: float | None = None

    def lines(self) -> list[np.ndarray]:
        assert self.lengths is not None
        return np.split(self.positions, np.cumsum(self.lengths)[:-1])


@cached(WeakKeyDictionary(), key=lambda model: model)
def sample_of(model: Model) -> PlotSample:
    return _by_terms(model) if isinstance(model, DistanceModel) else _by_spelling(model)


def drawn_from(total: int, size: int) -> np.ndarray:
    """A seeded random sample of positions. Even steps could coincide with a period in the rows."""
    return np.sort(np.random.default_rng(0).choice(total, min(size, total), replace=False))


def _rows(model: DistanceModel, size: int) -> np.ndarray:
    rows = drawn_from(len(model.labelling().labels), size)
    if isinstance(model, OutliersModel):
        # Outliers are rare, so the sample would miss most, and they are what the plot is for.
        flagged = np.flatnonzero(model.labelling().labels == -1)
        return np.union1d(rows, flagged[drawn_from(len(flagged), size // 10)])
    return rows


def _columns(model: DistanceModel, term: Term, rows: np.ndarray) -> pa.Table:
    distance = model.data.distance
    source = TermColumns(model.records, distance.group_by, distance.order_by, term.fields)
    return source.columns(term).take(rows)


def _by_terms(model: DistanceModel) -> PlotSample:
    terms = [term for term in model.data.distance.parsed if term.options.weight]
    for term in terms:
        if term.metric.name in SERIES_METRICS + TRACK_METRICS:
            rows = _rows(model, MAX_LINES)
            return _lines(term, rows, _columns(model, term, rows))
    rows = _rows(model, MAX_DOTS)
    for term in terms:
        if term.metric.name == "haversine":
            places = _numbers(_columns(model, term, rows))[:, ::-1]
            return _dots("places", ("longitude", "latitude"), rows, places, _map_aspect(places))
    if model.data.distance.group_by is None:
        columns = model.records.select(fields_of(terms))
        if sample := _in_own_fields(columns, rows, terms):
            return sample
        return _projected(rows, model.data.encode(model.records.select(model.fields).take(rows)))
    return _projected(rows, model.data.points.take(rows))


def _numbers(columns: pa.Table) -> np.ndarray:
    return number_matrix(columns, [width_of(column) for column in columns.columns])


def _in_own_fields(columns: pa.Table, rows: np.ndarray, terms: list[Term]) -> PlotSample | None:
    """The records as they are, if each is one or two numbers; else None."""
    if columns.num_columns > 2 or {column_type(kind) for kind in columns.schema.types} - {"number", "vector"}:
        return None
    if any(isinstance(term.metric, SeriesMetric) for term in terms):
        return None
    names, values = columns.column_names, _numbers(columns.take(rows))
    if values.shape[1] == 1:
        return _dots("fields", (names[0], "row"), rows, np.column_stack([values, rows]))
    if values.shape[1] > 2:
        return None
    axes = (names[0], names[1]) if len(names) == 2 else (f"{names[0]}[0]", f"{names[0]}[1]")
    is_plain = len(terms) == 1 and terms[0].options.standardize == "none"
    return _dots("fields", axes, rows, values, 1.0 if is_plain else None)


def _dots(
    kind: Kind, axes: tuple[str, str], rows: np.ndarray, positions: np.ndarray, aspect: float | None = None
) -> PlotSample:
    known = np.isfinite(positions).all(axis=1)
    return PlotSample(kind, axes, rows[known], positions[known], aspect=aspect)


def _projected(rows: np.ndarray, points: Points) -> PlotSample:
    kept = drawn_from(len(rows), affordable_points(points))
    return _dots(
        "projection", ("first axis", "second axis"), rows[kept], landmark_scaling(points.take(kept)), 1.0
    )


def _by_spelling(model: Model) -> PlotSample:
    """Deduplication has no distance, so records lie near those that share their letters."""
    rows = drawn_from(len(model.records), MAX_DOTS)
    records = text_rows(model.records.select(columns_of(parse(model.params.fields))).take(rows))
    texts = pa.table({"text": [" ".join(filter(None, record.values())) for record in records]})
    grams = {"fields": ["text"], "metric": "jaccard", "tokens": "chars:3"}
    return _projected(rows, learn_distance(texts, Request(distance=[grams]), Progress())[1])


def _map_aspect(places: np.ndarray) -> float:
    """A degree of longitude shrinks towards the poles."""
    latitudes = places[np.isfinite(places[:, 1]), 1]
    middle = (latitudes.min() + latitudes.max()) / 2 if len(latitudes) else 0
    return 1 / max(float(np.cos(np.radians(middle))), 0.2)


def _lines(term: Term, rows: np.ndarray, columns: pa.Table) -> PlotSample:
    attributes = len(series.attributes(columns))
    if term.metric.name in TRACK_METRICS and attributes > 1:
        steps = series.steps(columns)
        if term.json()["ground"] == "haversine":
            places = Ragged(steps.offsets, steps.values[:, 1::-1])
            return _thinned("tracks", ("longitude", "latitude"), rows, places, _map_aspect(places.values))
        axes = term.fields[0], term.fields[1]
        return _thinned("tracks", axes, rows, Ragged(steps.offsets, steps.values[:, :2]), None)
    first = series.separate(columns)[0]
    times = np.arange(len(first.values)) - first.offsets[row_numbers(first.offsets)]
    name = term.fields[0] if attributes == len(term.fields) else "value"
    return _thinned("series", ("step", name), rows, Ragged(first.offsets, np.c_[times, first.values]), None)


def _thinned(
    kind: Kind, axes: tuple[str, str], rows: np.ndarray, lines: Ragged, aspect: float | None
) -> PlotSample:
    known = np.flatnonzero(np.diff(lines.offsets))
    starts, ends = lines.offsets[known], lines.offsets[known + 1]
    lengths = np.minimum(ends - starts, MAX_STEPS)
    steps = [np.linspace(*line).round() for line in zip(starts, ends - 1, lengths, strict=True)]
    positions = lines.values[np.concatenate([[], *steps]).astype(int)]
    return PlotSample(kind, axes, rows[known], positions, lengths, aspect)
