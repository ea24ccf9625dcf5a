"""The options of the methods that take a number of clusters."""

from typing import Any

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option

MAX_CLUSTERS = 1000


def n_clusters_option(maximum: int = MAX_CLUSTERS) -> Any:
    return option(
        "The number of clusters; auto tries each up to max_clusters.", "auto", minimum=1, maximum=maximum
    )


def max_clusters_option() -> Any:
    return option("The most clusters that auto tries.", 20, minimum=2, maximum=100)


def n_init_option(default: int) -> Any:
    return option("Starts, of which the best is kept.", default, minimum=1, maximum=100)


def seed_option() -> Any:
    return option("Seeds the random starts.", 0, minimum=0, maximum=2**32 - 1)


def linkage_clusters_option() -> Any:
    return option("The number of clusters; auto takes the tree's best cut.", "auto", minimum=1)


def require_enough(n_clusters: int | str, available: int, what: str) -> None:
    if isinstance(n_clusters, int) and n_clusters > available:
        raise InputError(
            f"n_clusters is {n_clusters:,}, but there are only {available:,} {what}. Ask for fewer clusters.",
            field="params.n_clusters",
        )
