"""What is on offer, read from the declarations."""

from functools import cache
from inspect import getdoc

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.registry import all_metrics
from isopleth.algorithms.hierarchy.cut import TAKES, Cut
from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.schemas.declared import properties_of


@cache
def catalog() -> Json:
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
                "options": properties_of(metric),
            }
            for name, metric in sorted(all_metrics().items())
        ],
        "cuts": [
            {"name": kind, "options": {name: cut_options[name] for name in (*names, "noise")}}
            for kind, names in TAKES.items()
        ],
    }
