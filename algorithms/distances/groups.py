"""With `group_by`, the rows that share a key are one record. Groups keep the order of their first rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.points import offsets_for
from isopleth.algorithms.distances.metric import Metric, RecordError
from isopleth.algorithms.distances.values import GROUPED, numbers, valid, whole
from isopleth.algorithms.tables.columns import column_type


def _key_column(records: pa.Table, name: str, parameter: str) -> pa.Array:
    column = whole(records[name])
    if pa.types.is_nested(column.type):
        raise InputError(
            f"{parameter} needs single values, but {name!r} is a {column_type(column.type)}.", field=parameter
        )
    if column.null_count:
        row = int(valid(column).argmin())
        raise InputError(f"Row {row_number(row)} has no {name!r}, which {parameter} needs.", field=parameter)
    return column


def group_keys(records: pa.Table, group_by: str) -> pa.Array:
    return _key_column(records, group_by, "group_by").unique()


@dataclass(frozen=True)
class Groups:
    keys: pa.Array
    offsets: np.ndarray
    # Group by group, and in order within each.
    rows: pa.Table

    @classmethod
    def of(cls, records: pa.Table, group_by: str, order_by: str | None, fields: list[str]) -> "Groups":
        encoded = _key_column(records, group_by, "group_by").dictionary_encode()
        sort_keys = [encoded.indices]
        if order_by is not None:
            # The values break ties in time, so that the order of rows does not.
            sort_keys.append(_key_column(records, order_by, "order_by"))
            others = (records[name] for name in sorted({*fields} - {group_by, order_by}))
            sort_keys += [column for column in others if not pa.types.is_nested(column.type)]
        names = [str(position) for position in range(len(sort_keys))]
        order = pc.sort_indices(pa.table(sort_keys, names), [(name, "ascending") for name in names])
        offsets = offsets_for(np.bincount(encoded.indices.to_numpy()))
        return cls(encoded.dictionary, offsets, records.select(fields).take(order))

    def columns(self, fields: list[str], metric: Metric) -> pa.Table:
        """One row for each group: a series or a list of its values, or the value that its rows share."""
        return pa.table([self._column(name, metric) for name in fields], fields, metadata=GROUPED)

    def _column(self, name: str, metric: Metric) -> pa.Array:
        column = whole(self.rows[name])
        kind = column_type(column.type)
        if metric.reads_series and kind in ("number", "boolean"):
            return pa.ListArray.from_arrays(self.offsets, numbers(column))
        if kind == "text" and "list" in metric.accepts:
            kept = offsets_for(valid(column))
            return pa.ListArray.from_arrays(kept[self.offsets], column.drop_null())
        if kind in metric.accepts and len(varying := self.varying(name)):
            raise RecordError(
                varying[0],
                f"{name!r} varies within the group, but {metric.name} compares one value for each. Use a "
                "metric for groups, such as summary, dtw, chamfer or jaccard.",
            )
        return column.take(self._first_known(column))

    def varying(self, name: str) -> np.ndarray:
        """The groups whose rows do not share one value of a field, missing values aside."""
        column, sizes = whole(self.rows[name]), np.diff(self.offsets)
        if pa.types.is_nested(column.type):
            return np.flatnonzero(sizes > 1)
        differs = pc.not_equal(column, column.take(np.repeat(self._first_known(column), sizes)))
        return np.flatnonzero(
            np.logical_or.reduceat(differs.fill_null(False).to_numpy(False), self.offsets[:-1])
        )

    def _first_known(self, column: pa.Array) -> np.ndarray:
        positions = np.where(valid(column), np.arange(len(column)), len(column))
        return np.minimum(np.minimum.reduceat(positions, self.offsets[:-1]), self.offsets[1:] - 1)
