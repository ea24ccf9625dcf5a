"""Holds a Parquet file to the limits before it is decoded. The sizes that it states are of encoded values."""

from typing import Any

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import limits

# Text counts its offset here.
_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "INT64": 8, "DOUBLE": 8, "INT96": 8, "BYTE_ARRAY": 4}
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_ROWS_AT_ONCE = 128


def check(file: Any) -> list[int]:
    """Returns the text columns that can be read as dictionaries, whose full size is checked afterwards."""
    metadata = file.metadata
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    limits.check(sum(group.num_rows for group in groups), limits.MAX_ROWS, "rows")
    limits.check_bytes(sum(group.total_byte_size for group in groups))
    leaves = list(map(metadata.schema.column, range(metadata.num_columns)))
    widths = [_WIDTHS.get(leaf.physical_type, leaf.length) for leaf in leaves]
    texts = {index for index, leaf in enumerate(leaves) if leaf.physical_type == "BYTE_ARRAY"}
    lists = {index for index, leaf in enumerate(leaves) if leaf.max_repetition_level}
    row_width = sum(width for index, width in enumerate(widths) if index not in lists)
    size, items, deltas = row_width * sum(group.num_rows for group in groups), 0, set()
    limits.check_bytes(size)
    for number, group in enumerate(groups):
        if not group.num_rows or not (uneven := sorted(texts | lists)):
            continue
        # `group.column` aborts the process if its metadata is damaged; reading a row raises an error.
        next(file.reader.iter_batches(1, [number], uneven, use_threads=False), None)
        chunks = {index: group.column(index) for index in uneven}
        deltas |= {index for index in texts if _DELTAS & set(chunks[index].encodings)}
        items += sum(chunks[index].num_values for index in lists)
        size += sum(chunks[index].num_values * widths[index] for index in lists)
        limits.check(items, limits.MAX_VALUES, "values")
        limits.check_bytes(size)
    if deltas:
        # Only decoding tells how long these are.
        for batch in file.reader.iter_batches(_ROWS_AT_ONCE, range(len(groups)), sorted(deltas), False):
            limits.check_bytes(size := size + batch.nbytes)
    reserve(2 * size + 3 * sum(group.total_byte_size for group in groups) + 20 * items)
    return sorted(texts - deltas)
