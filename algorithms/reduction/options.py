"""What a fit's `reduce` takes."""

from dataclasses import dataclass
from typing import Literal

from isopleth.algorithms.core.options import option


@dataclass(frozen=True)
class Reduce:
    method: Literal["pca", "umap"] = option("umap needs the extra of that name.", "pca")
    dimensions: int = option("How many dimensions to keep, at most.", 10, minimum=1, maximum=256)
    n_neighbors: int = option(
        "umap: the neighbours of a record, itself included.", 15, minimum=2, maximum=200
    )
    seed: int = option("umap: seeds the layout.", 0, minimum=0, maximum=2**32 - 1)
