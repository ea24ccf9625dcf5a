"""Which records a feed has, and where they stand."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.values import with_room
from isopleth.algorithms.tables.ids import as_ids, ids_of
from isopleth.service.store.feed_rows import Entries


class Ledger:
    """Each record's row, entity and probability, as they are stored."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.row_of: dict[str, int] = {}
        self.entities = Entities()
        self.probabilities = np.zeros(1)
        self.doubts: dict[str, tuple[Any, Any]] = {}
        # Earlier releases stored some ids otherwise than `as_ids` has them, such as `17.0` for `17`.
        self.spellings: dict[str, list[str]] = {}

    def note_spellings(self, ids: Sequence[str]) -> None:
        stored = pa.array(ids, pa.string())
        usual = as_ids(stored)
        for place in (
            pc.indices_nonzero(pc.not_equal(stored, usual)).to_pylist() if usual is not stored else ()
        ):
            known = self.spellings.setdefault(usual[place].as_py(), [])
            known += [] if ids[place] in known else [ids[place]]

    def stored_id(self, record_id: str, written: object) -> str:
        """The id under which this record is stored, or else will be."""
        if record_id not in self.spellings:
            return record_id
        stored = (
            each for each in (str(written), record_id, *self.spellings[record_id]) if each in self.row_of
        )
        return next(stored, record_id)

    def rows_named(self, given: list[str | int]) -> np.ndarray:
        """Of ids as callers write them; -1 for one that is not here."""
        ids = map(self.stored_id, ids_of(given), given)
        return np.fromiter(map(self.row_of.get, ids, repeat(-1)), np.int32, len(given))

    def rows(self, ids: Sequence[str]) -> np.ndarray:
        """Of those that are here."""
        rows = np.fromiter(map(self.row_of.get, ids, repeat(-1)), np.int32, len(ids))
        return rows[rows >= 0]

    def enter(self, ids: Sequence[str]) -> np.ndarray:
        """Gives the records new rows, and returns the old rows of those that had one."""
        known = [each for each in ids if each in self.row_of] if self.row_of else []
        old = self.rows(known)
        self.row_of.update(zip(ids, range(len(self.ids), len(self.ids) + len(ids)), strict=True))
        self.ids += ids
        self.probabilities = with_room(self.probabilities, len(self.ids))
        if known:
            entities = np.concatenate([self.entities.of(old), np.full(len(old), NONE)])
            self.entities.assign(np.concatenate([self.rows(known), old]), entities)
        return old

    def note(self, entries: Entries) -> None:
        rows = self.rows(entries.ids)
        self.entities.assign(rows, np.array(entries.entities, np.int64))
        self.probabilities[rows] = entries.probabilities
        for record_id in entries.ids if self.doubts else ():
            self.doubts.pop(record_id, None)
        doubtful = entries.where(entries.doubts)
        self.doubts.update(
            zip(doubtful.ids, zip(doubtful.doubts, doubtful.doubt_probabilities, strict=True), strict=True)
        )

    def pair(self, a: int, b: int) -> tuple[str, str]:
        """The ids of two rows, in the order in which a decision has them."""
        return min(self.ids[a], self.ids[b]), max(self.ids[a], self.ids[b])

    def decided(self, decisions: Mapping[tuple[str, str], bool]) -> Decisions:
        def rows(wanted: bool) -> np.ndarray:
            known = ((a, b) for a, b in decisions if a in self.row_of and b in self.row_of)
            return self.rows([each for pair in known if decisions[pair] == wanted for each in pair])

        return Decisions(rows(True).reshape(-1, 2), rows(False).reshape(-1, 2))

    def strike(self, ids: Sequence[str]) -> np.ndarray:
        old = self.rows(ids)
        self.entities.assign(old, np.full(len(old), NONE))
        for record_id in ids:
            self.row_of.pop(record_id, None)
            self.doubts.pop(record_id, None)
        return old
