"""Records of a monitor, before or after they are judged."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa

from isopleth.algorithms.monitoring.novelty import Novelty
from isopleth.algorithms.monitoring.rows import as_sent


@dataclass(frozen=True)
class Batch:
    """Rows of `row_type`; under a distance, the same records as a table; and a column for each text field."""

    rows: np.ndarray
    records: pa.Table | None = None
    texts: np.ndarray | None = None

    def take(self, places: np.ndarray) -> "Batch":
        records = None if self.records is None else self.records.take(places)
        return Batch(self.rows[places], records, None if self.texts is None else self.texts[places])

    def between(self, start: int, stop: int | None = None) -> "Batch":
        records = None if self.records is None else self.records[start:stop]
        return Batch(self.rows[start:stop], records, None if self.texts is None else self.texts[start:stop])

    @classmethod
    def joined(cls, batches: list["Batch"]) -> "Batch":
        """The batches end to end. It is always a copy, even of one."""
        # As bytes, because numpy copies rows with named fields one field at a time.
        raw = bytearray().join(batch.rows.tobytes() for batch in batches)
        tables = [batch.records for batch in batches if batch.records is not None]
        texts = [batch.texts for batch in batches if batch.texts is not None]
        return cls(
            np.frombuffer(raw, batches[0].rows.dtype),
            pa.concat_tables(tables).combine_chunks() if tables else None,
            np.concatenate(texts) if texts else None,
        )

    @property
    def nbytes(self) -> int:
        size = self.rows.nbytes
        if self.texts is not None:
            size += sum(60 + len(text or "") for text in self.texts.flat)
        return size + (self.records.get_total_buffer_size() if self.records else 0)

    def words(self) -> np.ndarray | None:
        """A hash of each text, or 0 for none."""
        if self.texts is None:
            return None
        hashes = [0 if text is None else crc32(text.encode()) or 1 for text in self.texts.flat]
        return np.array(hashes, np.uint32).reshape(self.texts.shape)

    def identities(self) -> list[tuple]:
        """Equal for the same record sent twice. Adding zero makes -0.0 and 0.0 alike."""
        numbers = map(bytes, np.nan_to_num(as_sent(self.rows), nan=np.inf) + 0.0)
        columns = [] if self.records is None else Novelty.compared_columns(self.records)
        others = [map(repr, column.to_pylist()) for column in columns]
        texts = [] if self.texts is None else self.texts.T.tolist()
        return list(zip(self.rows["time"].tolist(), numbers, *others, *texts, strict=True))
