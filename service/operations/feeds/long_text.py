"""Abridges long values before a feed's index would, so that they are never all held whole."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup import texts
from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.slices import slices

MAX_WHOLE_BYTES = 1000  # a shorter value is not worth abridging
FOLDED_BYTES = 1 << 20  # at a time


def abridged(records: pa.Table, indexed: Collection[str]) -> pa.Table:
    if records.get_total_buffer_size() <= MAX_WHOLE_BYTES:
        return records
    for place, name in enumerate(records.column_names):
        if name in indexed and (pc.max(pc.binary_length(records[place])).as_py() or 0) > MAX_WHOLE_BYTES:
            pieces = slices(records.select([place]), FOLDED_BYTES)
            shorter = [texts.abridged(cells.contiguous(piece[name])) for piece in pieces]
            records = records.set_column(place, name, pa.chunked_array(shorter))
    return records
