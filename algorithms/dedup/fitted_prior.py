"""The fitted prior: a small network that turns a table's estimates into the weights of its comparisons.

`python -m training.dedup` makes its weights from generated tables. The layers here run once for each table,
and those in `simd/network.pyx` for each pair.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from isopleth.algorithms.core.networks import load_weights

# numpy's, or with leading axes those of the library that trains the weights.
Array = Any
Weights = Mapping[str, Array]


class Context(NamedTuple):
    """The part of each first layer that is constant within a table."""

    field_scale: Array
    field_bias: Array  # by field and level
    record_bias: Array
    neighbourhood_bias: Array
    prior: Array


def weights(refined: float = 0) -> Weights:
    """The general weights, moved by this share towards those refined on short tables and long texts."""
    general = load_weights(__package__, "prior.npz")
    if not refined:
        return general
    return {
        name: general[name] + np.float32(refined) * (array - general[name])
        for name, array in load_weights(__package__, "refined_prior.npz").items()
    }


def layer(weights: Weights, name: str, inputs: Array) -> Array:
    return inputs @ weights[name] + weights[f"{name}_bias"]


def relu(values: Array) -> Array:
    return values.clip(min=0)


def largest(values: Array) -> Array:
    """Over the fields."""
    return values.max(-2) if isinstance(values, np.ndarray) else values.amax(-2)


def context(
    w: Weights, table: Array, fields: Array, levels: Array, activation: Callable[[Array], Array] = relu
) -> Context:
    """From the estimates for the table, by field, and by field and level."""
    whole = activation(layer(w, "table", table))
    columns = activation(layer(w, "column", fields) + (whole @ w["column_table"])[..., None, :])
    pooled = columns.mean(-2) @ w["summary_mean"] + largest(columns) @ w["summary_max"]
    whole = activation(layer(w, "summary", whole) + pooled)
    columns = activation(layer(w, "role", columns) + (whole @ w["role_table"])[..., None, :])
    return Context(
        1 + layer(w, "field_scale", columns),
        layer(w, "field_shift", columns)[..., None, :] + levels @ w["field_level"],
        layer(w, "record_shift", whole),
        layer(w, "neighbourhood_shift", whole),
        layer(w, "prior", whole),
    )
