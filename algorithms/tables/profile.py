"""What a dataset says of its columns."""

from typing import Any

import pyarrow as pa

from isopleth.algorithms.tables.columns import column_type


def describe(table: pa.Table) -> list[dict[str, Any]]:
    return [
        {"name": name, "type": column_type(column.type), "missing": column.null_count}
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
