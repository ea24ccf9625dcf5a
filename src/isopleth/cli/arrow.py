"""Arrow looks for pandas at first use. No command needs it, and its import takes longer than most jobs."""

import sys
from typing import Any


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_without_pandas() -> None:
    import numpy as np
    import pyarrow as pa

    sys.meta_path.insert(0, _NoPandas)
    try:
        # It looks separately for each kind of input.
        pa.array([0]), pa.array(np.zeros(1))
    finally:
        sys.meta_path.remove(_NoPandas)
