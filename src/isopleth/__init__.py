"""Clustering, deduplication and outlier checks with any distance."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isopleth.algorithms.core.errors import InputError
    from isopleth.client import Client, ServiceError
    from isopleth.estimators import (
        DBSCAN,
        HDBSCAN,
        Agglomerative,
        Clique,
        Dedup,
        Divisive,
        GaussianMixture,
        KMeans,
        KMedoids,
        LevelSetTree,
        MeanShift,
        Outliers,
        Spectral,
    )

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "Agglomerative",
    "Client",
    "Clique",
    "Dedup",
    "Divisive",
    "GaussianMixture",
    "InputError",
    "KMeans",
    "KMedoids",
    "LevelSetTree",
    "MeanShift",
    "Outliers",
    "ServiceError",
    "Spectral",
]

# Each name is imported when first used, so that importing the package costs nothing.
_HOMES = {"Client": "client", "ServiceError": "client", "InputError": "algorithms.core.errors"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'estimators')}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
