"""A table in slices of bounded size."""

from collections.abc import Iterator

import pyarrow as pa


def slices(table: pa.Table, size: int, extra_per_row: int = 0) -> Iterator[pa.Table]:
    """Each of about `size` bytes, or of one row. An empty table is one slice.

    `extra_per_row` is what a row will cost beside its own bytes.
    """
    if len(table) <= 1 or table.get_total_buffer_size() + len(table) * extra_per_row <= size:
        yield table
        return
    usual = max(size * len(table) // max(table.nbytes + len(table) * extra_per_row, 1), 1)
    start = 0
    while start < len(table):
        piece = table.slice(start, usual)
        # Long values may stand together.
        while len(piece) > 1 and piece.nbytes > 2 * size:
            piece = piece.slice(0, len(piece) // 2)
        yield piece
        start += len(piece)
