"""Which records a feed has, and where they stand."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.id_table import IdTable
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.values import with_room
from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.ids import as_ids, ids_of
from isopleth.service.store.feed_rows import Entries
from isopleth.service.store.feed_scan import NO_IDS, Places


class Ledger:
    """Each record's row, entity and probability, as they are stored."""

    def __init__(self) -> None:
        self.ids = IdTable()
        self.entities = Entities()
        self.probabilities = np.zeros(1)
        self.doubts: dict[str, tuple[Any, Any]] = {}  # by id: the other id and probability of an unsure merge
        # Earlier releases stored some ids otherwise than `as_ids` has them, such as `17.0` for `17`.
        self.spellings: dict[str, list[str]] = {}

    def note_spellings(self, ids: pa.Array) -> None:
        stored = ids.cast(pa.string())
        usual = as_ids(stored)
        for place in (
            pc.indices_nonzero(pc.not_equal(stored, usual)).to_pylist() if usual is not stored else ()
        ):
            known = self.spellings.setdefault(usual[place].as_py(), [])
            known += [] if (spelling := stored[place].as_py()) in known else [spelling]

    def stored_id(self, record_id: str, written: object) -> str:
        """The id under which this record is stored, or else will be."""
        if record_id not in self.spellings:
            return record_id
        stored = (each for each in (str(written), record_id, *self.spellings[record_id]) if each in self.ids)
        return next(stored, record_id)

    def rows_named(self, given: list[str | int]) -> np.ndarray:
        """The rows of ids as callers write them; -1 for an unknown one."""
        ids = map(self.stored_id, ids_of(given), given)
        return np.fromiter(map(self.ids.row, ids), np.int32, len(given))

    def rows(self, ids: Sequence[str] | pa.Array) -> np.ndarray:
        """The rows of these stored ids. Unknown ones are left out."""
        rows = self.ids.rows(*_utf8(ids))
        return rows[rows >= 0]

    def enter(self, ids: Sequence[str] | pa.Array) -> np.ndarray:
        """Gives the records new rows, and returns the old rows of those that had one."""
        before = self.ids.append(*_utf8(ids))
        self.probabilities = with_room(self.probabilities, len(self.ids))
        if len(old := before[before >= 0]):
            new = np.flatnonzero(before >= 0) + len(self.ids) - len(before)
            entities = np.concatenate([self.entities.of(old), np.full(len(old), NONE)])
            self.entities.assign(np.concatenate([new.astype(np.int32), old]), entities)
        return old

    def note(self, entries: Entries) -> None:
        doubts = zip(entries.ids, entries.doubts, entries.doubt_probabilities, strict=True)
        numbers = np.array(entries.entities, np.int64), np.array(entries.probabilities)
        self.place(Places(pa.array(entries.ids, NO_IDS.type), *numbers, [each for each in doubts if each[1]]))

    def place(self, places: Places) -> None:
        """Sets records' entities, probabilities and doubts. Deleted ones must have been removed first."""
        rows, is_here = self.rows(places.ids), places.entities != NONE
        self.entities.assign(rows, places.entities[is_here])
        self.probabilities[rows] = places.probabilities[is_here]
        for record_id in places.ids.to_pylist() if self.doubts else ():
            self.doubts.pop(record_id, None)
        self.doubts |= {
            record_id: (other, float(probability)) for record_id, other, probability in places.doubts
        }

    def pair(self, a: int, b: int) -> tuple[str, str]:
        """The ids of two rows, in the order in which a decision has them."""
        return min(self.ids[a], self.ids[b]), max(self.ids[a], self.ids[b])

    def decided(self, decisions: Mapping[tuple[str, str], bool]) -> Decisions:
        def rows(wanted: bool) -> np.ndarray:
            known = ((a, b) for a, b in decisions if a in self.ids and b in self.ids)
            return self.rows([each for pair in known if decisions[pair] == wanted for each in pair])

        return Decisions(rows(True).reshape(-1, 2), rows(False).reshape(-1, 2))

    def remove(self, ids: Sequence[str]) -> np.ndarray:
        """Returns the rows that they had."""
        old = self.rows(ids)
        self.entities.assign(old, np.full(len(old), NONE))
        self.ids.remove(old)
        for record_id in ids:
            self.doubts.pop(record_id, None)
        return old


def _utf8(ids: Sequence[str] | pa.Array) -> tuple[np.ndarray, np.ndarray]:
    return cells.utf8(ids if isinstance(ids, pa.Array) else pa.array(ids, NO_IDS.type))
