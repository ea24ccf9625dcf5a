"""How much one body may hold, counted after decompression."""

import os

from isopleth.algorithms.core.errors import InputError

# Arrow addresses the text of a column with 32 bits, hence the ceiling.
MAX_BODY_BYTES = min(int(os.environ.get("ISOPLETH_MAX_BODY_BYTES", 2**30)), 2**31 - 2)
MAX_ROWS = 20_000_000
MAX_COLUMNS = 25_000
MAX_VALUES = MAX_BODY_BYTES // 4
# JSON values and spreadsheet cells each become an object, which takes several times the memory.
MAX_OBJECTS = MAX_BODY_BYTES // 16
# An absent key is stored as null. Past so many values, JSON records must have one in MAX_SPARSITY of them.
MAX_SPARSE_VALUES = 10_000_000
MAX_SPARSITY = 200
MAX_TEXT_BYTES = 1_000_000
MAX_NAME_BYTES = 1_000
MAX_NESTING = 32


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"The body is past the limit of {limit:,} {what}. Send less.", code="too_large")


def check_bytes(count: int) -> None:
    check(count, MAX_BODY_BYTES, "bytes after decompression")


def check_shape(rows: int, columns: int) -> None:
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_VALUES, "values")


def too_deep() -> InputError:
    return InputError(f"The body is past the limit of {MAX_NESTING} levels of nesting. Flatten the records.")
