"""A table in slices of bounded size."""

from collections.abc import Iterator

import pyarrow as pa

# Up to this, a table's buffers stand for its size. Measuring what it uses of them is slower.
_SMALL_BYTES = 1 << 13


def size_of(table: pa.Table) -> int:
    """At least its bytes, but not those of a large table that it is a slice of."""
    return size if (size := table.get_total_buffer_size()) <= _SMALL_BYTES else table.nbytes


def slices(table: pa.Table, size: int, extra_per_row: int = 0) -> Iterator[pa.Table]:
    """Each of about `size` bytes, or of one row. An empty table is one slice.

    `extra_per_row` is what a row will cost beside its own bytes.
    """
    extra = len(table) * extra_per_row
    if len(table) <= 1 or table.get_total_buffer_size() + extra <= size:
        yield table
        return
    usual = max(size * len(table) // max(table.nbytes + extra, 1), 1)
    if usual >= len(table):
        yield table
        return
    start = 0
    while start < len(table):
        piece = table.slice(start, usual)
        # Long values may stand together.
        while len(piece) > 1 and piece.nbytes > 2 * size:
            piece = piece.slice(0, len(piece) // 2)
        yield piece
        start += len(piece)
