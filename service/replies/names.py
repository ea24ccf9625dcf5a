"""The names of clusters, beside their labels."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.quality.alignment import Changes

Names = Mapping[int, str]
# For up to this many labels, or as many as there are names, Python is quicker than Arrow's kernels.
MAX_LOOKED_UP = 256
# A model of entities may have millions of changes, and its report is part of every list of models.
MAX_LISTED_CHANGES = 1000


def names_in(written: Mapping[str, str]) -> dict[int, str]:
    return {int(label): name for label, name in written.items()}


def names_out(names: Names) -> dict[str, str]:
    return {str(label): names[label] for label in sorted(names)}


def with_names(table: pa.Table, names: Names | None) -> pa.Table:
    """With `name` after `label`, and `names` after any `labels`."""
    if names is None:
        return table
    if (place := table.schema.get_field_index("label")) >= 0:
        table = table.add_column(place + 1, "name", _named(table.column(place), names))
    if (place := table.schema.get_field_index("labels")) >= 0:
        lists = pa.concat_arrays(table.column(place).chunks)
        named = pa.ListArray.from_arrays(lists.offsets, _named(lists.values, names))
        table = table.add_column(place + 1, "names", named)
    return table


def _named(labels: pa.Array | pa.ChunkedArray, names: Names) -> pa.Array | pa.ChunkedArray:
    if len(labels) <= max(MAX_LOOKED_UP, len(names)):
        return pa.array(list(map(names.get, labels.to_pylist())), pa.string())
    places = pc.index_in(labels, pa.array(list(names), labels.type))
    return pa.array(list(names.values()), pa.string()).take(places)


def each_with_name(clusters: list[Json], names: Names | None) -> list[Json]:
    if names is None:
        return clusters
    return [{"label": each["label"], "name": names.get(each["label"]), **each} for each in clusters]


def changes_reply(changes: Changes, names: Names) -> Json:
    def named(labels: list[int]) -> list[Json]:
        return [{"label": label, "name": names.get(label)} for label in labels[:MAX_LISTED_CHANGES]]

    def groups(found: dict[int, list[int]], one: str, many: str) -> list[Json]:
        return [{one: each, many: named(found[each["label"]])} for each in named(list(found))]

    return {
        "counts": {kind: len(found) for kind, found in vars(changes).items()},
        "new": named(changes.new),
        "gone": named(changes.gone),
        "split": groups(changes.split, "from", "into"),
        "merged": groups(changes.merged, "into", "from"),
    }
