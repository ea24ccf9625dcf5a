"""The metrics on offer: the `METRICS` of each module in `metrics/`."""

from functools import cache

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.distances import metrics
from isopleth.algorithms.distances.metric import Metric


@cache
def all_metrics() -> dict[str, type[Metric]]:
    return {metric.name: metric for listed in offered(metrics.__name__, "METRICS") for metric in listed}


def metric_named(name: str, field: str) -> type[Metric]:
    if name not in all_metrics():
        raise unknown("metric", name, all_metrics(), field=field)
    return all_metrics()[name]
