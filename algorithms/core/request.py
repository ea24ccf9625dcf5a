"""What a fit is asked to do. The API, the client, the estimators and the command line all read it here."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Generic, Literal, TypeVar

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option

Params = TypeVar("Params")
# Of the metric `semantic`: small, quick on a CPU, and under the Apache licence.
DEFAULT_SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Reduce:
    method: Literal["pca", "umap"] = option("umap needs the extra of that name.", "pca")
    dimensions: int = option("How many dimensions to keep, at most.", 10, minimum=1, maximum=256)
    n_neighbors: int = option(
        "umap: the neighbours of a record, itself included.", 15, minimum=2, maximum=200
    )
    seed: int = option("umap: seeds the layout.", 0, minimum=0, maximum=2**32 - 1)

    def __post_init__(self) -> None:
        if self.method == "umap" and not find_spec("umap"):
            raise InputError(
                "umap is not installed here. Install the extra, isopleth[umap], or reduce with pca.",
                field="reduce.method",
                code="not_available",
            )


@dataclass(frozen=True)
class Request(Generic[Params]):
    """Once checked, `params` is the algorithm's own dataclass."""

    algorithm: str = option("The method, such as dbscan or kmeans.", "hdbscan")
    params: Params = option("The parameters of the algorithm.", None)
    distance: str | list | None = option(
        "Terms to add up, or one metric over all numeric fields. Automatic if left out.", None
    )
    ignore: tuple[str, ...] | None = option("Fields that the automatic distance leaves out.", None)
    weight_field: str | None = option("A field of numbers: each record counts as that many copies.", None)
    group_by: str | None = option("Rows with the same value in this column form one record.", None)
    order_by: str | None = option("Orders the rows within a group.", None)
    neighbors: Literal["exact", "approximate"] = option(
        "The search for neighbours: exact, or approximate for large, wide data.", "exact"
    )
    reduce: Reduce | None = option('Fewer dimensions first, as in {"method": "pca", "dimensions": 10}.', None)
