"""What sets each cluster apart: a range, a value or some tokens for each field.

A trait's `strength` is the share of the cluster that has it, less the share of the other records that do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.sampling import as_copies, by_cluster, total_by_label
from isopleth.algorithms.distances.tokens import entry_lists
from isopleth.algorithms.distances.values import numbers, offsets_of, row_numbers
from isopleth.algorithms.quality.keywords import keyword_scores, keyword_tiers
from isopleth.algorithms.tables.columns import column_type
from isopleth.algorithms.tables.profile import ColumnProfile

MAX_SAMPLED = 20_000
MAX_TRAITS = 10
MAX_TOKENS = 8
MAX_VECTOR_LENGTH = 64
# What a trait needs in order to be worth a reader's time: the gap between its shares, and their ratio.
MIN_STRENGTH, MIN_LIFT = 0.05, 1.5
HASHED_BYTES = 1 << 22
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class RangeTrait:
    """The cluster's 5th, 50th and 95th percentiles, and the median of all records. Times are ISO 8601."""

    field: str
    kind: Literal["range"] = "range"
    low: float | str
    typical: float | str
    high: float | str
    overall: float | str
    share: float
    share_elsewhere: float
    strength: float


@dataclass(frozen=True, kw_only=True)
class ValueTrait:
    field: str
    kind: Literal["value"] = "value"
    value: str | bool
    share: float
    share_elsewhere: float
    strength: float


@dataclass(frozen=True)
class Token:
    value: str | bool
    share: float
    share_elsewhere: float
    strength: float


@dataclass(frozen=True, kw_only=True)
class TokensTrait:
    field: str
    kind: Literal["tokens"] = "tokens"
    tokens: list[Token]
    strength: float


Trait = RangeTrait | ValueTrait | TokensTrait


def describe(
    records: pa.Table, labels: np.ndarray, count: int, record_weights: np.ndarray | None = None
) -> list[list[Trait]]:
    """Each cluster's traits, strongest first."""
    traits: list[list[Trait]] = [[] for _ in range(count)]
    groups = np.where(labels < 0, count, labels)
    weights = np.ones(count + 1)
    copies = None if record_weights is None else as_copies(record_weights)
    if (len(records) > MAX_SAMPLED or copies is not None) and records.num_columns:
        hashes = sum((_hashes(column.combine_chunks()) for column in records.columns), np.zeros(1, np.uint64))
        samples = by_cluster(
            np.argsort(hashes), groups, count + 1, max(MAX_SAMPLED, 20 * len(weights)), copies
        )
        rows = np.concatenate(samples)
        weights = total_by_label(groups, copies, count + 1) / [max(len(sample), 1) for sample in samples]
        records, groups = records.take(rows), groups[rows]
    for name, column in zip(records.column_names, records.columns, strict=True):
        for group, trait in _traits(name, column.combine_chunks(), groups, weights):
            if group < count:
                traits[group].append(trait)
    return [sorted(found, key=lambda trait: -trait.strength)[:MAX_TRAITS] for found in traits]


def telling(traits: list[Trait]) -> list[Trait]:
    """Without the traits and tokens that are about as common elsewhere."""

    def tells(trait: RangeTrait | ValueTrait | Token) -> bool:
        return trait.strength >= MIN_STRENGTH and trait.share >= MIN_LIFT * trait.share_elsewhere

    kept: list[Trait] = []
    for trait in traits:
        if not isinstance(trait, TokensTrait):
            kept += [trait] * tells(trait)
        elif tokens := list(filter(tells, trait.tokens)):
            kept.append(replace(trait, tokens=tokens, strength=max(each.strength for each in tokens)))
    return sorted(kept, key=lambda trait: -trait.strength)


def _hashes(column: pa.Array) -> np.ndarray:
    """A hash of each value. Rows are sampled in the order of these, so their own order plays no part."""
    from pandas.util import hash_array

    # Hashing text or lists takes several times their memory, so a large column is hashed in halves.
    is_long = pa.types.is_nested(column.type) or pa.types.is_string(column.type)
    if is_long and len(column) > 1 and column.nbytes > HASHED_BYTES:
        return np.concatenate([_hashes(column[: len(column) // 2]), _hashes(column[len(column) // 2 :])])
    if not pa.types.is_nested(column.type):
        return hash_array(column.to_numpy(zero_copy_only=False))
    items, rows = _items(column)
    hashes = np.zeros(len(column), np.uint64)
    np.add.at(hashes, rows, _hashes(items))
    return hashes


def _items(column: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The items of lists, or the keys of dicts, and the row of each."""
    lists = entry_lists(column) if pa.types.is_map(column.type) else column
    items = lists.flatten()
    return items if lists is column else items.field(0), row_numbers(offsets_of(lists))


def _traits(
    name: str, column: pa.Array, groups: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[int, Trait]]:
    """`groups` is each row's cluster, with noise last. `weights` is each group's rows per sampled row."""
    kind = column_type(column.type)
    if kind == "number":
        yield from _ranges(name, numbers(column), groups, weights)
    elif kind == "time":
        microseconds = column.cast(pa.int64()).to_numpy(zero_copy_only=False)
        for group, trait in _ranges(name, microseconds, groups, weights):
            bounds = {key: getattr(trait, key) for key in ("low", "typical", "high", "overall")}
            written: dict[str, Any] = {
                key: (EPOCH + timedelta(microseconds=at)).isoformat() for key, at in bounds.items()
            }
            yield group, replace(trait, **written)
    elif kind == "vector":
        items, rows = _items(column)
        places = np.arange(len(rows)) - np.searchsorted(rows, rows)
        if len(rows) and places.max() < MAX_VECTOR_LENGTH:
            values = numbers(items)
            for place in range(places.max() + 1):
                here = places == place
                yield from _ranges(f"{name}[{place}]", values[here], groups[rows[here]], weights)
    elif kind == "boolean" or ColumnProfile(name, column).is_common_label:
        for group, (best, *_) in _distinctive(column, np.arange(len(column)), groups, weights, "value"):
            yield group, ValueTrait(field=name, **vars(best))
    else:
        if kind == "text":
            column = pc.split_pattern_regex(pc.utf8_lower(column), r"[^\pL\pN\pM]+")
        for group, tokens in _distinctive(
            *_items(column), groups, weights, "word" if kind == "text" else "item"
        ):
            yield (
                group,
                TokensTrait(field=name, tokens=tokens, strength=max(each.strength for each in tokens)),
            )


def _ranges(
    name: str, values: np.ndarray, groups: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[int, RangeTrait]]:
    """From the 5th to the 95th percentile of each group."""
    known = np.isfinite(values)
    if not known.any():
        return
    order = np.lexsort((groups[known], values[known]))
    values, groups = values[known][order], groups[known][order]
    mass = np.concatenate([[0], np.cumsum(weights[groups])])
    overall = float(values[np.searchsorted(mass[1:], mass[-1] / 2)])
    grouped = values[np.argsort(groups, kind="stable")]
    for group, own in enumerate(np.split(grouped, np.cumsum(np.bincount(groups))[:-1])):
        if not len(own):
            continue
        low, typical, high = own[[len(own) // 20, (len(own) - 1) // 2, -1 - len(own) // 20]].tolist()
        inside = own.searchsorted(high, "right") - own.searchsorted(low)
        everyone = mass[values.searchsorted(high, "right")] - mass[values.searchsorted(low)]
        elsewhere = (everyone - inside * weights[group]) / max(mass[-1] - len(own) * weights[group], 1)
        shares = _shares(float(inside / len(own)), elsewhere)
        yield group, RangeTrait(field=name, low=low, typical=typical, high=high, overall=overall, **shares)


def _distinctive(
    items: pa.Array,
    rows: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    kind: Literal["value", "item", "word"],
) -> Iterator[tuple[int, list[Token]]]:
    """The items that are commoner in each group than elsewhere, the most telling first."""
    vocabulary = pc.unique(items).drop_null().sort()
    if pa.types.is_string(vocabulary.type):
        vocabulary = vocabulary.filter(pc.not_equal(vocabulary, ""))
    codes, width = pc.index_in(items, vocabulary).fill_null(-1).to_numpy(), max(len(vocabulary), 1)
    rows, codes = np.divmod(np.unique((rows * width + codes)[codes >= 0]), width)
    cells, frequencies = np.unique(groups[rows].astype(np.int64) * width + codes, return_counts=True)
    owners, codes = np.divmod(cells, width)
    sizes = np.bincount(groups, minlength=len(weights))
    mass, total = frequencies * weights[owners], sizes * weights
    share: np.ndarray = frequencies / sizes[owners]
    everywhere, others = np.bincount(codes, mass)[codes], total.sum() - total[owners]
    elsewhere = np.maximum(everywhere - mass, 0) / np.maximum(others, 1)
    scores = (
        share - elsewhere
        if kind == "value"
        else keyword_scores(share, elsewhere, len(groups) - sizes[owners])
    )
    tiers = np.zeros(len(codes), int)
    if kind == "word":
        tiers = keyword_tiers(
            vocabulary.take(codes),
            owners,
            share,
            elsewhere,
            mass / everywhere,
            (frequencies > 1) & (others > 0),
        )
    order = np.lexsort((-scores, tiers, owners))
    order = order[(share > elsewhere)[order]]
    for found in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        if len(best := found[:MAX_TOKENS]):
            best = best[tiers[best] == tiers[best[0]]]
            shown = [Token(vocabulary[codes[i]].as_py(), **_shares(share[i], elsewhere[i])) for i in best]
            yield int(owners[best[0]]), shown


def _shares(share: float, elsewhere: float) -> dict[str, Any]:
    figures = {"share": share, "share_elsewhere": max(elsewhere, 0), "strength": share - elsewhere}
    return {name: round(float(figure), 4) for name, figure in figures.items()}
