"""Dicts as sparse vectors, in which an absent key counts as 0."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.points import Geometry, Norm, Part, Ragged
from isopleth.algorithms.distances.rowwise import hash_words
from isopleth.algorithms.distances.series import RunComparer, per_record
from isopleth.algorithms.distances.simd.sparse_gaps import SparseGaps
from isopleth.algorithms.distances.text_comparers import Overlap
from isopleth.algorithms.distances.tokens import Bags, counted, item_bags, pooled
from isopleth.algorithms.distances.values import MAX_MAGNITUDE, block, row_numbers, too_large, valid, whole

# The commonest keys also become coordinates, which give the k-d tree a lower bound to prune by.
BOUNDING_KEYS = 15


def has_dicts(columns: pa.Table) -> bool:
    return any(map(pa.types.is_map, columns.schema.types))


def sparse_vectors(columns: pa.Table, widths: list[int]) -> tuple[Bags, np.ndarray]:
    """The numbers of all the fields under keys that a float64 holds exactly, and which rows are complete."""
    fields, complete = [], np.ones(len(columns), bool)
    for position, (name, column) in enumerate(zip(columns.schema.names, columns.columns, strict=True)):
        if pa.types.is_map(column.type):
            entries = item_bags(column)
            complete &= valid(whole(column))
        else:
            dense = block(name, column, widths[position])
            keys = np.arange(dense.size, dtype=np.uint64) % np.uint64(widths[position])
            entries = Bags(np.arange(len(dense) + 1) * widths[position], keys, dense.reshape(-1))
            entries = entries.where(np.isfinite(entries.counts) & (entries.counts != 0))
            complete &= np.isfinite(dense).all(axis=1)
        if len(huge := np.flatnonzero(np.abs(entries.counts) > MAX_MAGNITUDE)):
            raise too_large(row_numbers(entries.offsets)[huge[0]], name)
        hashes = np.full(len(entries.ids), position, np.int64)
        hash_words(entries.ids.view(np.int64), hashes)
        fields.append(counted(Ragged(entries.offsets, hashes.view(np.uint64) >> 11), entries.counts))
    vectors = pooled(fields)
    return vectors.where(complete[row_numbers(vectors.offsets)]), complete


def commonest_keys(vectors: Bags, count: int) -> np.ndarray:
    keys, frequencies = np.unique(vectors.ids, return_counts=True)
    return np.sort(keys[np.argsort(-frequencies, kind="stable")[:count]])


def dense(vectors: Bags, keys: np.ndarray) -> tuple[np.ndarray, Bags]:
    """A column for each of the sorted keys, and the entries that are left."""
    matrix, listed = np.zeros((len(vectors.offsets) - 1, max(len(keys), 1))), np.isin(vectors.ids, keys)
    rows, columns = row_numbers(vectors.offsets)[listed], keys.searchsorted(vectors.ids[listed])
    matrix[rows, columns] = vectors.counts[listed]
    return matrix, vectors.where(~listed)


def _largest(vectors: Bags) -> np.ndarray:
    return np.nan_to_num(
        per_record(np.maximum, Ragged(vectors.offsets, np.abs(vectors.counts)[:, None]))[:, 0]
    )


def gaps_part(vectors: Bags, present: np.ndarray, keys: np.ndarray, geometry: Geometry) -> Part:
    """The bound has a coordinate for each of `keys`, and one for the length of the rest."""
    common, rest = dense(vectors, keys)
    rows, sizes = row_numbers(rest.offsets), np.abs(rest.counts)
    if geometry.norm in (Norm.SUM, Norm.SQUARES):
        power = 1 if geometry.norm == Norm.SUM else 2
        lengths = np.bincount(rows, sizes**power, len(present)) ** (1 / power)
        key_nanoseconds = 0.3
    else:
        lengths, key_nanoseconds = _largest(rest), 6
    entries = Ragged(vectors.offsets, np.column_stack([vectors.ids.astype(np.float64), vectors.counts]))
    comparer = RunComparer(SparseGaps, (geometry,), lambda length: key_nanoseconds * length)
    return comparer.part(entries, (np.column_stack([common, lengths]), geometry), present)


def cosine_part(vectors: Bags) -> Part:
    values = vectors.counts / _largest(vectors)[row_numbers(vectors.offsets)]
    return Overlap(cosine=True).part(Ragged(vectors.offsets, vectors.ids), values)
