"""The index of a pandas frame, kept from what is sent to what comes back. It imports no pandas."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def index_of(data: Any) -> "pd.Index | None":
    """That of a pandas frame or series, or of a dict of series."""
    first: Any = next(iter(data.values()), None) if isinstance(data, Mapping) else data
    return first.index if hasattr(first, "iloc") else None


def with_index(frame: "pd.DataFrame", index: "pd.Index | None") -> "pd.DataFrame":
    """It drops a name that a column has too, since pandas could not group or merge by it."""
    if index is not None and len(index) == len(frame) and hasattr(frame, "iloc"):
        frame.index = index.set_names([None if name in frame.columns else name for name in index.names])
    return frame
