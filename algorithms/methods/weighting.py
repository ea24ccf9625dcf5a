"""Which weights each method can honour."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import MAX_COPIES
from isopleth.algorithms.distances.resolve import column_named
from isopleth.algorithms.distances.weights import record_weights

# These only take weighted means and sums, so a weight may be a fraction. The other methods count records.
ANY_WEIGHTS = ("kmeans", "kmedoids", "gaussian_mixture", "mean_shift")


def check_weights(records: pa.Table, request: Request) -> None:
    if request.weight_field is None:
        return
    if request.algorithm == "outliers":
        raise _refusal("outliers tests each record as one observation, and takes no weight_field.")
    if request.group_by is not None:
        raise _refusal("weight_field weighs rows, so it cannot go with group_by, whose records are groups.")
    name = column_named(request.weight_field, records.column_names, "weight_field")
    weights = record_weights(records, name)
    if request.algorithm in ANY_WEIGHTS:
        return
    counts, others = f"{request.algorithm} counts records, so", f"or use one of {', '.join(ANY_WEIGHTS)}"
    if len(parts := np.flatnonzero(weights % 1)):
        raise _refusal(
            f"Row {row_number(parts[0])}: {name!r} is {weights[parts[0]]}. {counts} its weights are whole "
            f"numbers. Scale and round them, {others}."
        )
    if weights.sum() > MAX_COPIES:
        raise _refusal(
            f"{counts} its weights add up to at most {MAX_COPIES:,}, not {weights.sum():,}. Divide and round "
            f"them, {others}."
        )


def _refusal(detail: str) -> InputError:
    return InputError(detail, field="weight_field")
