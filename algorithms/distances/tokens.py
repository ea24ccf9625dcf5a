"""Text, lists and dicts as bags of tokens.

A token's id is a 63-bit hash of its characters, so it needs no vocabulary and is the same in every table.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.points import Ragged, offsets_for
from isopleth.algorithms.distances import tokenizer
from isopleth.algorithms.distances.text import Column, normalized, utf8
from isopleth.algorithms.distances.values import numbers, offsets_of, whole
from isopleth.algorithms.tables.columns import column_type


@dataclass(frozen=True)
class Bags:
    """Each row's distinct token ids (uint64) in ascending order, with how often each occurs (float64)."""

    offsets: np.ndarray
    ids: np.ndarray
    counts: np.ndarray

    def where(self, kept: np.ndarray) -> "Bags":
        offsets = offsets_for(kept)[self.offsets]
        return Bags(offsets, self.ids[kept], self.counts[kept])


def words(column: Column, *, fold_case: bool = True, fold_accents: bool = False) -> Ragged:
    """The ids of each row's runs of letters and digits, in the order of the text."""
    text = utf8(normalized(column, fold_case=fold_case, fold_accents=fold_accents, blank_symbols=True))
    return Ragged(*tokenizer.words(text.offsets, text.values))


def grams(strings: pa.Array, size: int) -> Ragged:
    """The ids of every `size` characters in a row of `normalized` strings. A shorter string is one token."""
    text = utf8(strings)
    return Ragged(*tokenizer.grams(text.offsets, text.values, size))


def string_ids(strings: pa.Array) -> np.ndarray:
    """One id for each whole `normalized` string."""
    text = utf8(strings)
    return tokenizer.whole(text.offsets, text.values)


def counted(tokens: Ragged, counts: np.ndarray | None = None) -> Bags:
    """Gather the repeats in each row. Without `counts`, each occurrence counts as 1."""
    return Bags(*tokenizer.gather(tokens.offsets, tokens.values, counts))


def entry_lists(dicts: Column) -> pa.Array:
    """Dicts as lists of (key, value), on which Arrow's list functions work."""
    return whole(dicts).cast(pa.list_(pa.struct([dicts.type.key_field, dicts.type.item_field])))


def item_bags(column: Column, *, fold_case: bool = False, fold_accents: bool = False) -> Bags:
    """The items of lists, or the keys of dicts with their values as counts. Null and 0 are left out."""
    is_dict = column_type(column.type) == "dict"
    rows = entry_lists(column) if is_dict else whole(column)
    items = rows.flatten()
    items, counts = items.flatten() if is_dict else (items, items.is_valid())
    ids = string_ids(normalized(items, fold_case=fold_case, fold_accents=fold_accents))
    listed = Bags(offsets_of(rows), ids, numbers(counts))
    listed = listed.where(np.isfinite(listed.counts) & (listed.counts != 0))
    return counted(Ragged(listed.offsets, listed.ids), listed.counts)


def pooled(fields: Sequence[Bags]) -> Bags:
    """One bag for each row, of its tokens in all the fields."""
    if len(fields) == 1:
        return fields[0]
    offsets = np.sum([field.offsets for field in fields], axis=0)
    ids, counts = np.empty(offsets[-1], np.uint64), np.empty(offsets[-1])
    starts = offsets[:-1]
    for field in fields:
        sizes = np.diff(field.offsets)
        places = np.repeat(starts - field.offsets[:-1], sizes) + np.arange(len(field.ids))
        ids[places], counts[places] = field.ids, field.counts
        starts = starts + sizes
    return counted(Ragged(offsets, ids), counts)
