"""Pairs that people have judged, by their records' ids: decisions, and the truth for an evaluation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.tables import limits, text

MAX_PAIRS = 100_000
_ID = {"type": pa.string(), "metadata": {text.KEEPS: b"all"}}
# The columns of a file of pairs.
SCHEMA = pa.schema([pa.field("a", **_ID), pa.field("b", **_ID), pa.field("same", pa.bool_())])


def _field(path: str, place: int, name: str) -> str:
    return f"{path}[{place}].{name}" if path else name


@dataclass(frozen=True)
class LabelledPairs:
    a: list[str | int]
    b: list[str | int]
    same: list[bool]
    path: str = "pairs"  # names them in errors; empty for one pair that stands alone

    @classmethod
    def parse(cls, written: Sequence[Any], path: str = "pairs") -> "LabelledPairs":
        """Other keys are ignored, so that the items of a review can be sent back."""
        limits.check(len(written), MAX_PAIRS, "pairs")
        for place, pair in enumerate(written):
            for name in SCHEMA.names:
                value = pair.get(name) if isinstance(pair, Mapping) else None
                is_flag = isinstance(value, bool | np.bool_)
                if not (
                    is_flag
                    if name == "same"
                    else isinstance(value, str | float | int | np.integer) and not is_flag
                ):
                    needed = "true or false" if name == "same" else "a record's id"
                    detail = f"Pair {row_number(place)} needs {needed} as {name!r}. A pair is {{a, b, same}}."
                    raise InputError(detail, field=_field(path, place, name))
        a, b, same = ([pair[name] for pair in written] for name in SCHEMA.names)
        a, b = ([int(each) if isinstance(each, np.integer) else each for each in ids] for ids in (a, b))
        return cls(a, b, list(map(bool, same)), path)

    @classmethod
    def of(cls, table: pa.Table, path: str = "pairs") -> "LabelledPairs":
        """From a table that was read with `SCHEMA`."""
        limits.check(len(table), MAX_PAIRS, "pairs")
        return cls.parse(
            table.select([name for name in SCHEMA.names if name in table.column_names]).to_pylist(), path
        )

    def __len__(self) -> int:
        return len(self.same)

    def shown(self) -> list[Json]:
        return [{"a": a, "b": b, "same": same} for a, b, same in zip(self.a, self.b, self.same, strict=True)]

    def rows(self, rows_of: Callable[[list[str | int]], np.ndarray]) -> Pairs:
        """`rows_of` gives -1 for an unknown id."""
        ids = [each for pair in zip(self.a, self.b, strict=True) for each in pair]
        rows = rows_of(ids)
        if len(unknown := np.flatnonzero(rows < 0).tolist()):
            names = list(dict.fromkeys(f"{ids[at]!r:.80}" for at in unknown))
            more = f", nor {len(names) - 5:,} more that are named" if len(names) > 5 else ""
            detail = f"No record has the id {' or '.join(names[:5])}{more}."
            raise InputError(
                detail, field=_field(self.path, unknown[0] // 2, "ab"[unknown[0] % 2]), code="unknown_id"
            )
        pairs = Pairs.of(rows)
        for place in np.flatnonzero(pairs.a == pairs.b)[:1]:
            detail = f"a and b must be two different records, and both are {self.a[place]!r:.80}."
            raise InputError(detail, field=_field(self.path, place, "b"))
        return pairs

    def distinct(self, pairs: Pairs) -> np.ndarray:
        """Where each of `pairs`, from `rows`, first stands. A pair with both labels is refused."""
        _, firsts, numbers = np.unique(pairs.codes(), return_index=True, return_inverse=True)
        same = np.array(self.same, bool)
        for place in np.flatnonzero(same != same[firsts][numbers])[:1]:
            raise self.contradiction(place)
        return np.sort(firsts)

    def decisions(self, pairs: Pairs) -> Decisions:
        """`pairs` is from `rows`. A chain of answers may not join two records that another answer parts."""
        places = self.distinct(pairs)
        rows, same = np.column_stack([pairs.a, pairs.b])[places], np.array(self.same, bool)[places]
        decisions = Decisions(rows[same], rows[~same])
        for key in Pairs.of(decisions.contradictions()[:1]).codes():
            raise self.contradiction(int(np.argmax(pairs.codes() == key)))
        return decisions

    def contradiction(self, place: int) -> InputError:
        detail = f"{self.a[place]!r:.80} and {self.b[place]!r:.80} would be both apart and the same."
        return InputError(detail, field=f"{self.path}[{place}]", code="contradictory_decision")
