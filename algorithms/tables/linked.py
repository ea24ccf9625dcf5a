"""Several tables as one, to be linked. Each record keeps its own table's id."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables import cells, names
from isopleth.algorithms.tables.values import as_text


class Linked:
    """`records` has the columns of all, and `source_field`. `ids` are `SOURCE:ID`."""

    def __init__(self, tables: Mapping[str, tuple[pa.Array, pa.Table]]) -> None:
        """By the name of each source, its ids and its other columns."""
        for source, (_, records) in tables.items():
            if not records.num_columns:
                raise InputError(f"The table {source!r} has nothing but ids, so it cannot be linked.")
        self.own_ids = [ids for ids, _ in tables.values()]
        self.records = stacked([records for _, records in tables.values()])
        self.source_field = names.unused("source", list(map(names.folded, self.records.column_names)))
        self._codes = np.repeat(np.arange(len(tables)), list(map(len, self.own_ids)))
        self.sources = pa.array(tables, pa.string()).take(self._codes)
        self.records = self.records.add_column(0, self.source_field, self.sources)
        self._id_texts = pa.concat_arrays([ids.cast(pa.string()) for ids in self.own_ids])
        self.ids = pc.binary_join_element_wise(self.sources, self._id_texts, ":")

    def params(self, within: bool, ignore: Sequence[str] = ()) -> Json:
        """For a fit. If sources may have duplicates `within`, which one a record is from says nothing."""
        if within:
            return {"ignore": [*ignore, self.source_field]}
        return {"ignore": list(ignore) or None, "source_field": self.source_field}

    def matches(self, labels: np.ndarray) -> np.ndarray:
        """For each row, the first of its entity that is from another source, or -1."""
        found = np.full(len(labels), -1)
        for code in range(len(self.own_ids)):
            others = np.flatnonzero(self._codes != code)
            entities, firsts = np.unique(labels[others], return_index=True)
            first_of = np.full(labels.max(initial=0) + 1, -1)
            first_of[entities] = others[firsts]
            found[self._codes == code] = first_of[labels[self._codes == code]]
        return found

    def labels(self, labels: pa.Table) -> pa.Table:
        """A model's labels with `source`, its own `id`, and that of a `match` from another source.

        Among more than two tables, a match is led by its source.
        """
        is_alike = len({ids.type for ids in self.own_ids}) == 1
        ids = pa.concat_arrays(self.own_ids) if is_alike else self._id_texts
        matches = self.matches(labels["label"].to_numpy())
        columns = {name: labels[name] for name in ("label", "probability")}
        return pa.table(
            {
                "source": self.sources,
                "id": ids,
                **columns,
                "match": (ids if len(self.own_ids) == 2 else self.ids).take(
                    pa.array(matches, mask=matches < 0)
                ),
            }
        )


def stacked(tables: list[pa.Table]) -> pa.Table:
    """Columns meet whatever their case or spacing. Those whose types differ become text."""
    pieces: dict[str, dict[int, pa.Array]] = {}
    for number, table in enumerate(tables):
        free = pieces.keys() - table.column_names
        for name, column in zip(table.column_names, table.columns, strict=True):
            known = name if name in pieces else names.find(name, free) or name
            free.discard(known)
            pieces.setdefault(known, {})[number] = cells.contiguous(column)
    columns = {}
    for name, found in pieces.items():
        if len({column.type for column in found.values()}) > 1:
            found = {number: as_text(column, for_matching=True) for number, column in found.items()}
        kind = next(iter(found.values())).type
        columns[name] = pa.chunked_array(
            [found.get(n, pa.nulls(len(each), kind)) for n, each in enumerate(tables)]
        )
    return pa.table(columns)
