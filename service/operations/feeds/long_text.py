"""Long values as a feed's index gets them. It compares their start, and only tells the rest apart."""

import re
from collections.abc import Collection
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.letters import MAX_LETTERS
from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.slices import slices

MAX_WHOLE_BYTES = 1000  # a shorter value is not worth abridging
FOLDED_BYTES = 1 << 20  # at a time
_LETTER = "0-9a-z\x80-\U0010ffff"
SPARE_LETTERS = 50  # kept beyond those that are compared, since leading zeros do not count
_START = re.compile(f"(?:[^{_LETTER}]*+[{_LETTER}]){{0,{MAX_LETTERS + SPARE_LETTERS}}}")
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())


def abridged(records: pa.Table, compared: Collection[str]) -> pa.Table:
    """Call it once for all text on its way to the index, or equal records would differ there."""
    if records.get_total_buffer_size() <= MAX_WHOLE_BYTES:
        return records
    for place, name in enumerate(records.column_names):
        if name in compared and (pc.max(pc.binary_length(records[place])).as_py() or 0) > MAX_WHOLE_BYTES:
            pieces = slices(records.select([place]), FOLDED_BYTES)
            shorter = [_abridged_column(cells.contiguous(piece[name])) for piece in pieces]
            records = records.set_column(place, name, pa.chunked_array(shorter))
    return records


def _abridged_column(column: pa.Array) -> pa.Array:
    is_long = pc.greater(pc.binary_length(column), MAX_WHOLE_BYTES).fill_null(False)
    folded = texts.folded([pa.chunked_array([column.filter(is_long)])]).to_pylist()
    shorter = iter(map(_abridged_value, folded))
    # From Python's strings, so that no buffer of the long text is kept.
    values = zip(column.to_pylist(), is_long.to_pylist(), strict=True)
    return pa.array([next(shorter) if long else value for value, long in values], pa.string())


def _abridged_value(folded: str) -> str:
    """The rest is hashed without its punctuation, as the index would hash it."""
    rest = _START.sub("", folded, count=1)
    letters = rest.encode().translate(None, _NOT_LETTERS)
    digest = blake2b(letters, digest_size=8).hexdigest() if letters else ""
    return f"{folded[: len(folded) - len(rest)]} {digest}"
