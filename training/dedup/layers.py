"""The prior's weights at the start, and its layers for pairs in a form that can be differentiated.

Arrays have a leading axis of tables. They may be numpy's, which makes this the reference for the kernel.
"""

import numpy as np

from isopleth.algorithms.dedup import neighbourhood
from isopleth.algorithms.dedup.comparison import FIELD_FEATURES, RECORD_FEATURES, Level
from isopleth.algorithms.dedup.fitted_prior import Array, Context, Weights, largest, layer, relu
from isopleth.algorithms.dedup.simd.network import WIDE, WIDTH

CONTEXT_WIDTH = 48
PAIR_CLASSES = 3  # of pairs: matches, nearest non-matches and random pairs


def initial_weights(table_estimates: int, field_estimates: int, random: np.random.Generator) -> Weights:
    context = CONTEXT_WIDTH
    with_bias = {
        "table": (table_estimates, context),
        "column": (field_estimates, context),
        **dict.fromkeys(("summary", "role"), (context, context)),
        **dict.fromkeys(("field_scale", "field_shift"), (context, WIDTH)),
        **dict.fromkeys(("record_shift", "neighbourhood_shift"), (context, WIDE)),
        "prior": (context, 1),
        "field_2": (WIDTH, WIDTH),
        **dict.fromkeys(("record_2", "neighbourhood_2"), (WIDE, WIDTH)),
    }
    plain = {
        **dict.fromkeys(("column_table", "summary_mean", "summary_max", "role_table"), (context, context)),
        "field_level": (PAIR_CLASSES, WIDTH),
        "field_1": (len(FIELD_FEATURES), WIDTH),
        "record_1": (len(RECORD_FEATURES), WIDE),
        "neighbourhood_1": (neighbourhood.FEATURES, WIDE),
        **dict.fromkeys(("record_sum", "record_max", "neighbourhood_pair"), (WIDTH, WIDE)),
        **dict.fromkeys(("field_out", "record_out", "neighbourhood_out"), (WIDTH, 1)),
    }
    weights = {f"{name}_bias": np.zeros(shape[1]) for name, shape in with_bias.items()}
    for name, shape in (with_bias | plain).items():
        # What adjusts another layer, or adds up many fields, starts small.
        gain = 0.2 if name.endswith(("_scale", "_shift", "_sum")) else 1
        weights[name] = gain * random.normal(size=shape) / np.sqrt(shape[0])
    return {name: array.astype(np.float32) for name, array in weights.items()}


def weigh(
    w: Weights, context: Context, whole: Array, fields: Array, levels: Array, neighbourhoods: Array
) -> tuple[Array, Array, Array]:
    """The log-odds of pairs by their fields, then with the whole record, and then with the neighbourhood."""
    tables, _, width = levels.shape
    cells = np.arange(tables * width).reshape(tables, 1, width) * Level.LEVELS + levels.clip(0)
    bias = context.field_bias.reshape(-1, WIDTH)[cells]
    hidden = relu(fields @ w["field_1"] * context.field_scale[:, None] + bias)
    hidden = relu(layer(w, "field_2", hidden)) * _like(hidden, levels >= Level.BLANK)[..., None]
    by_fields = context.prior + ((hidden @ w["field_out"])[..., 0] * _like(hidden, levels > Level.BLANK)).sum(
        -1
    )
    pooled = hidden.sum(-2) @ w["record_sum"] + largest(hidden) @ w["record_max"]
    summary = relu(layer(w, "record_2", relu(whole @ w["record_1"] + pooled + context.record_bias[:, None])))
    alone = by_fields + (summary @ w["record_out"])[..., 0]
    around = neighbourhoods @ w["neighbourhood_1"] + summary @ w["neighbourhood_pair"]
    around = relu(layer(w, "neighbourhood_2", relu(around + context.neighbourhood_bias[:, None])))
    return by_fields, alone, alone + (around @ w["neighbourhood_out"])[..., 0]


def _like(array: Array, mask: np.ndarray) -> Array:
    return mask if isinstance(array, np.ndarray) else array.new_tensor(mask)
