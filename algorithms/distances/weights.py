"""The weights of records: how many copies each stands for."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.distances.values import numbers
from isopleth.algorithms.tables.columns import column_type
from isopleth.algorithms.tables.odd_cells import refuse_odd_cells

# Whole numbers are exact in float64 up to about 9e15.
MAX_TOTAL = 1e15


def record_weights(records: pa.Table, name: str) -> np.ndarray:
    """int64 if all are whole, else float64."""
    refuse_odd_cells(records.schema, [name])
    if (kind := column_type(records[name].type)) != "number":
        raise InputError(f"weight_field must hold numbers, but {name!r} is {kind}.", field="weight_field")
    weights = numbers(records[name])
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        held = "has no value" if np.isnan(weights[bad[0]]) else f"is {weights[bad[0]]:g}"
        raise InputError(
            f"Row {row_number(bad[0])}: {name!r} {held}. A weight is a number, 0 or more.",
            field="weight_field",
        )
    if not weights.any():
        raise InputError(f"Every weight in {name!r} is zero, which leaves no record.", field="weight_field")
    if weights.max() > MAX_TOTAL or not 1 / MAX_TOTAL <= weights.sum() <= MAX_TOTAL:
        raise InputError(
            f"The sum of {name!r} must be from {1 / MAX_TOTAL:g} to {MAX_TOTAL:g}. Rescale the weights.",
            field="weight_field",
        )
    return weights.astype(float) if (weights % 1).any() else weights.astype(np.int64)
