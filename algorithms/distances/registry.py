"""The metrics on offer, as the modules of `metrics/` define them."""

from functools import cache

from isopleth.algorithms.core.discovery import modules_of
from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.distances import metrics
from isopleth.algorithms.distances.metric import Metric


@cache
def all_metrics() -> dict[str, type[Metric]]:
    defined = (value for module in modules_of(metrics.__name__) for value in vars(module).values())
    classes = (cls for cls in defined if isinstance(cls, type) and issubclass(cls, Metric))
    return {cls.name: cls for cls in classes if "name" in vars(cls)}


def metric_named(name: str, field: str) -> type[Metric]:
    if name not in all_metrics():
        raise unknown("metric", name, all_metrics(), field=field)
    return all_metrics()[name]
