"""The centre of each cluster, in the records' own fields and units."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.sampling import total_by_label
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.core.tallies import sums
from isopleth.algorithms.distances.values import valid, whole
from isopleth.algorithms.tables.columns import column_type


class Centres:
    """Numbers and vectors are averaged, angles on their circle. Any other field takes an exemplar's value."""

    def __init__(self, records: pa.Table, terms: list[Json]) -> None:
        self._longitudes = {term["fields"][-1] for term in terms if term["metric"] == "haversine"}
        self._periods = dict.fromkeys(self._longitudes, 360.0)
        self._periods |= {
            name: term["period"] for term in terms if "period" in term for name in term["fields"]
        }
        self._columns = {name: whole(records[name]) for term in terms for name in term["fields"]}
        self._numbers = {name: self._prepared(name, column) for name, column in self._columns.items()}

    def of(
        self,
        labels: np.ndarray,
        exemplar_rows: np.ndarray,
        sizes: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> list[Json]:
        """A record for each cluster. `labels` has one for each row, and `sizes` sums the rows' weights."""
        weights = None if weights is None else weights.astype(float)
        values = [self._field(name, labels, exemplar_rows, sizes, weights) for name in self._columns]
        names = list(self._columns)
        return [dict(zip(names, centre, strict=True)) for centre in zip(*values, strict=True)]

    def _prepared(self, name: str, column: pa.Array) -> tuple[np.ndarray, np.ndarray | None] | None:
        """The field's known values as a matrix, and their rows (None if no row lacks it).

        None for a field that cannot be averaged.
        """
        kind, known = column_type(column.type), valid(column)
        if kind == "number":
            matrix = np.asarray(column.drop_null().to_numpy(), float)[:, None]
        elif kind == "vector" and len(pc.list_value_length(column).drop_null().unique()) == 1:
            matrix = column.flatten().to_numpy(zero_copy_only=False).reshape(known.sum(), -1)
        else:
            return None
        rows = None
        if column.null_count or not np.isfinite(matrix).all():
            usable = np.isfinite(matrix).all(axis=1)
            matrix, rows = matrix[usable], np.flatnonzero(known)[usable]
        if name in self._periods:
            angles = matrix * (2 * np.pi / self._periods[name])
            matrix = np.hstack([np.cos(angles), np.sin(angles)])
        return np.ascontiguousarray(matrix), rows

    def _field(
        self,
        name: str,
        labels: np.ndarray,
        exemplar_rows: np.ndarray,
        sizes: np.ndarray,
        weights: np.ndarray | None,
    ) -> list[Any]:
        column, numbers = self._columns[name], self._numbers[name]
        kind = column_type(column.type)
        if numbers is None:
            values = column.take(pa.array(exemplar_rows, mask=exemplar_rows < 0)).to_pylist()
            plain: Any = {"time": lambda time: time.isoformat(), "dict": dict}.get(kind)
            return [plain(value) if plain and value is not None else value for value in values]
        matrix, rows = numbers
        if rows is not None:
            labels, weights = labels[rows], None if weights is None else weights[rows]
            sizes = total_by_label(labels, weights, len(sizes))
        means = sums(labels, matrix, len(sizes), weights) / np.where(sizes, sizes, 1)[:, None]
        if name in self._periods:
            period, (cosines, sines) = self._periods[name], np.hsplit(means, 2)
            means = np.arctan2(sines, cosines) * (period / (2 * np.pi))
            if name not in self._longitudes:
                means %= period
        centres = (means[:, 0] if kind == "number" else means).tolist()
        return [centre if size else None for centre, size in zip(centres, sizes.tolist(), strict=True)]
