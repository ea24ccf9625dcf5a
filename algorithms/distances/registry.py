"""The metrics on offer: the `METRICS` of each module in `metrics/`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.distances import metrics
from isopleth.algorithms.distances.metric import Metric


@cache
def all_metrics() -> dict[str, type[Metric]]:
    modules = (import_module(f"{metrics.__name__}.{found.name}") for found in iter_modules(metrics.__path__))
    return {metric.name: metric for module in modules for metric in getattr(module, "METRICS", ())}


def metric_named(name: str, field: str) -> type[Metric]:
    if name not in all_metrics():
        raise unknown("metric", name, all_metrics(), field=field)
    return all_metrics()[name]
