"""What is compared, and as what kind: as the caller says, or else as the column's profile suggests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.letters import MAX_LETTERS
from isopleth.algorithms.dedup.priors import PROFILED
from isopleth.algorithms.dedup.values import KINDS, Values
from isopleth.algorithms.tables.date_text import month_first_vote
from isopleth.algorithms.tables.headings import coordinate_pairs
from isopleth.algorithms.tables.number_text import number_of
from isopleth.algorithms.tables.profile import ColumnProfile
from isopleth.algorithms.tables.text_kinds import MOST, TextKind

MAX_COLUMNS = 200


@dataclass(frozen=True)
class Field:
    """One column or, for a place, its latitude and longitude. A `kind` of None is yet to be inferred."""

    columns: tuple[str, ...]
    kind: TextKind | None = None
    month_first: bool = False  # whether 03/04 is in March

    def shown(self) -> str | Json:
        """As a caller writes it."""
        if self.kind is None:
            return self.columns[0]
        return (
            {"fields": list(self.columns), "as": "place"}
            if self.kind == "place"
            else {"field": self.columns[0], "as": self.kind}
        )


def columns_of(fields: Iterable[Field]) -> list[str]:
    return [name for field in fields for name in field.columns]


def parse(written: Sequence[Any], path: str = "fields") -> list[Field]:
    return list(dict.fromkeys(_parsed(each, f"{path}[{place}]") for place, each in enumerate(written)))


def _parsed(written: Any, path: str) -> Field:
    if isinstance(written, str):
        return Field((written,))
    if not isinstance(written, Mapping):
        raise InputError('A field is a name, or such as {"field": "amount", "as": "number"}.', field=path)
    for key in written.keys() - {"field", "fields", "as"}:
        raise unknown("key", str(key), ("field", "fields", "as"), field=f"{path}.{key}")
    if (kind := written.get("as")) is not None and kind not in KINDS:
        raise unknown("kind", str(kind), KINDS, field=f"{path}.as")
    names = [written["field"]] if "field" in written else written.get("fields")
    are_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if not are_names or len(written.keys() - {"as"}) > 1 or len(names or ()) != 1 + (kind == "place"):
        detail = "A place has two `fields`: latitude, then longitude. Any other kind has one `field`."
        raise InputError(detail, field=path)
    return Field(tuple(names or ()), kind)


def check(fields: Sequence[Field], reserved: Sequence[str | None], path: str) -> None:
    names = columns_of(fields)
    if not 0 < len(names) <= MAX_COLUMNS:
        detail = (
            f"Records are compared on 1 to {MAX_COLUMNS} columns, not {len(names):,}. Name them in `fields`."
        )
        raise InputError(detail, field=path)
    for name in names:
        if name in reserved:
            raise InputError(f"{name!r:.80} has another role, and cannot also be compared.", field=path)
        if names.count(name) > 1:
            raise InputError(f"{name!r:.80} is given twice. A column is compared in one way.", field=path)


def inferred(fields: Sequence[Field], records: pa.Table) -> list[Field]:
    """The same columns, in their order, each with a kind. Neither the order of rows nor one row matters."""
    samples = _samples(columns_of(fields), records)
    open_columns = (field.columns[0] for field in fields if field.kind is None)
    pairs = coordinate_pairs(sorted(name for name in open_columns if _are_degrees(samples[name])))
    places = {name: Field(tuple(pair), "place") for pair in pairs for name in pair}

    def settled(field: Field) -> Field:
        name = field.columns[0]
        kind = field.kind or ColumnProfile(name, pa.array(samples[name], pa.string())).text_kind
        return replace(field, kind=kind, month_first=_is_month_first(samples[name]))

    return list(dict.fromkeys(places.get(field.columns[0]) or settled(field) for field in fields))


def month_first_columns(
    names: Iterable[str], compared: Sequence[Field], records: pa.Table
) -> tuple[str, ...]:
    """Of a rule's columns, those that are not compared, and whose dates put the month first."""
    others = sorted(set(names) - set(columns_of(compared)))
    return tuple(name for name in others if _is_month_first(_samples([name], records)[name]))


def _is_month_first(values: Sequence[str]) -> bool:
    return sum(map(month_first_vote, values)) > 0


def _samples(names: Sequence[str], records: pa.Table) -> dict[str, list[str]]:
    """Each column's folded values in the distinct rows of least hash, without blanks and placeholders."""
    columns = {name: texts.column(records, name) for name in names}
    hashes, filled = np.zeros(len(records), np.uint64), {}
    for name, column in sorted(columns.items()):
        hashes = hashes * np.uint64(1_000_003) + texts.hashes(column)
        filled[name] = pc.binary_length(column).fill_null(0).to_numpy() > 0
    order, samples = np.argsort(hashes), {}
    order = order[np.diff(hashes[order], prepend=~hashes[order[:1]]) != 0]
    for name, column in columns.items():
        # In most columns the first rows hold enough values, which spares a pass over all of them.
        first = order[: 2 * PROFILED]
        chosen = first if filled[name][first].mean() > 0.5 else order
        starts = pc.utf8_slice_codeunits(column.take(chosen[filled[name][chosen]][:PROFILED]), 0, MAX_LETTERS)
        folded = texts.folded([starts])
        said = Values(["text"], [False])
        texts.append(said, folded, np.full(len(folded), -1, np.int32))
        samples[name] = pc.utf8_trim_whitespace(folded.filter(said.value_hashes[:, 0] > 0)).to_pylist()
    return samples


def _are_degrees(values: Sequence[str]) -> bool:
    return sum(abs(number_of(value)) <= 360 for value in values) > MOST * len(values)
