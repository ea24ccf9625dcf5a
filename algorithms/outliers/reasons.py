"""Names the fields that set a record apart from the healthy record nearest to it."""

from collections.abc import Sequence

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance, part_contributions
from isopleth.algorithms.outliers.priors import MAX_REASONS, MIN_OF_LEADER

# Under these metrics, the reason for a vector is the element that is farthest off.
ELEMENTWISE = ("euclidean", "squared_euclidean", "manhattan", "chebyshev", "minkowski")
NONE = pa.scalar("[]")


def reasons_column(size: int, rows: np.ndarray, reasons: Sequence[list[Json]]) -> pa.Array:
    """`reasons` at the ascending `rows`, and an empty list elsewhere. Values are of any type, hence JSON."""
    if len(rows):
        places = np.zeros(size, np.int32)
        places[rows] = np.arange(1, len(rows) + 1)
        # Decoded at once, since each result of orjson holds on to a buffer of some kilobytes.
        texts = pa.array(["[]", *(orjson.dumps(each).decode() for each in reasons)], pa.string()).take(places)
    else:
        texts = pa.repeat(NONE, size)
    return pa.ExtensionArray.from_storage(pa.json_(), texts)


def compared(
    distance: Distance, records: pa.Table, nearest: pa.Table, added: dict[str, np.ndarray]
) -> list[list[Json]]:
    """The reasons for each record, beside the same row of `nearest`. A group has no single `value`."""
    names, amounts = list(added), np.column_stack(list(added.values()))
    shares = amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300)
    leaders = np.argsort(-shares, axis=1, kind="stable")[:, :MAX_REASONS]
    shares = np.take_along_axis(shares, leaders, axis=1)
    named = (shares >= MIN_OF_LEADER * shares[:, :1]) & (shares > 0)
    reasons: list[list[Json]] = [[] for _ in amounts]
    for place in range(leaders.shape[1]):
        for field in np.unique(leaders[named[:, place], place]).tolist():
            rows, name = np.flatnonzero(named[:, place] & (leaders[:, place] == field)), names[field]
            values, expected = (_values(distance, table, name, rows) for table in (records, nearest))
            own = shares[rows, place].tolist()
            for row, value, usual, share in zip(rows.tolist(), values, expected, own, strict=True):
                reasons[row].append({"field": name, "value": value, "expected": usual, "share": share})
    by_element = {f for term in distance.terms if term["metric"] in ELEMENTWISE for f in term["fields"]}
    for reason in (reason for row in reasons for reason in row if reason["field"] in by_element):
        if isinstance(reason["value"], list) and isinstance(reason["expected"], list):
            index = int(
                np.abs(np.array(reason["value"], float) - np.array(reason["expected"], float)).argmax()
            )
            reason |= {"index": index, "value": reason["value"][index], "expected": reason["expected"][index]}
    return reasons


def _values(distance: Distance, table: pa.Table, name: str, rows: np.ndarray) -> list:
    if distance.group_by is not None or name not in table.column_names:
        return [None] * len(rows)
    column = table[name].take(rows)
    if pa.types.is_timestamp(column.type):
        column = pc.strftime(column, "%Y-%m-%dT%H:%M:%SZ")
    values = column.to_pylist()
    return [value and dict(value) for value in values] if pa.types.is_map(column.type) else values


def added_by_field(distance: Distance, points: Points, others: Points) -> dict[str, np.ndarray]:
    """What each field adds to the distance of each point from the same row of `others`."""
    by_part = np.nan_to_num(part_contributions(points, others))
    added: dict[str, np.ndarray] = {}
    part_indices = distance.by_term(np.arange(len(points.parts)))
    for term, indices in zip(distance.terms, part_indices, strict=True):
        fields, first = term["fields"], points.parts[indices[0]]
        if len(indices) == len(fields):
            weights = by_part[:, indices]
        elif len(indices) == 1 and first.coordinates.shape[1] == len(fields) and not first.comparer:
            weights = np.nan_to_num(np.abs(first.coordinates - others.parts[indices[0]].coordinates))
        else:
            weights = np.ones((len(points), len(fields)))
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        for name, column in zip(fields, weights.T * by_part[:, indices].sum(axis=1), strict=True):
            added[name] = added.get(name, 0) + column
    return added
