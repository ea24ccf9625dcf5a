from collections.abc import Sequence

import pyarrow as pa

def text_columns(objects: bytes, count: int, names: Sequence[str]) -> list[pa.Array]: ...
