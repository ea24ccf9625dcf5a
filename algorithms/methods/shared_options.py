"""The options that several methods declare alike."""

from typing import Any

from isopleth.algorithms.core.options import option

MAX_CLUSTERS = 1000


def n_clusters(maximum: int = MAX_CLUSTERS) -> Any:
    return option(
        "The number of clusters; auto tries counts up to max_clusters.", "auto", minimum=1, maximum=maximum
    )


def max_clusters(default: int = 100) -> Any:
    return option("The most clusters that auto tries.", default, minimum=2, maximum=200)


def n_init(default: int) -> Any:
    return option("Starts, of which the best is kept.", default, minimum=1, maximum=100)


def seed() -> Any:
    return option("Seeds the random starts.", 0, minimum=0, maximum=2**32 - 1)


def n_clusters_of_tree() -> Any:
    return option("The number of clusters; auto takes the tree's best cut.", "auto", minimum=1)
