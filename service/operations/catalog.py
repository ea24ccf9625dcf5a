"""What is on offer, read from the declarations."""

from functools import cache
from inspect import getdoc

from isopleth.algorithms.core.request import Reduce
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.metric import Metric
from isopleth.algorithms.distances.metrics.language import Semantic
from isopleth.algorithms.distances.registry import all_metrics
from isopleth.algorithms.hierarchy.cut import TAKES, Cut
from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.schemas.declared import properties_of


@cache
def catalog(embedding_models: tuple[str, ...]) -> Json:
    cut_options = properties_of(Cut)
    return {
        "algorithms": [
            {"name": name, "summary": method.summary, "params": properties_of(method.params)}
            for name, method in sorted(all_methods().items())
        ],
        "metrics": [
            {
                "name": name,
                "summary": getdoc(metric),
                "accepts": sorted(metric.accepts),
                "options": _options(metric, embedding_models),
            }
            for name, metric in sorted(all_metrics().items())
        ],
        "cuts": [
            {"name": kind, "options": {name: cut_options[name] for name in (*names, "noise")}}
            for kind, names in TAKES.items()
        ],
        "reduce": properties_of(Reduce),
    }


def _options(metric: type[Metric], embedding_models: tuple[str, ...]) -> Json:
    options = properties_of(metric)
    if metric is not Semantic:
        return options
    listed = {"enum": list(embedding_models), "default": next(iter(embedding_models), None)}
    return options | {"model": options["model"] | listed}
