"""Every algorithm as an estimator: the fit, and the first prediction from its stored form."""

from copy import copy
from functools import partial
from typing import Any

from benchmarks.clock import EVERY_SIZE, Clock
from benchmarks.point_sets import generated
from isopleth import estimators
from isopleth.algorithms.methods.registry import all_methods
from tests.support.people import people

ESTIMATORS = {kind.method.name: kind for kind in vars(estimators).values() if hasattr(kind, "method")}
# Each algorithm is timed with its defaults, or else once with each of these.
SETTINGS: dict[str, list[dict[str, Any]]] = {
    "hdbscan": [{}, {"neighbors": "approximate"}, {"reduce": {"method": "pca", "dimensions": 2}}],
    "dbscan": [{"eps": 0.2}],
    "agglomerative": [{"linkage": linkage} for linkage in ("ward", "single", "average", "complete")],
}
MAX_ROWS = {"divisive": 10_000, "agglomerative, average": 10_000, "agglomerative, complete": 10_000}


def _job(name: str, settings: dict[str, Any]) -> str:
    shown = (value["method"] if isinstance(value, dict) else value for value in settings.values())
    return ", ".join([name, *(value for value in shown if isinstance(value, str))])


def _loaded_and_asked(fitted: Any, record: Any) -> None:
    # A copy goes through the stored form, which has no index.
    copy(fitted).predict(record)


def run(clock: Clock) -> None:
    for rows, rng in clock.rounds("estimator", EVERY_SIZE):
        points = generated("skewed groups", rows + 1, 3, rng)
        for name in all_methods():
            for settings in SETTINGS.get(name, [{}]):
                job = _job(name, settings)
                if rows > MAX_ROWS.get(job, rows) or not clock.affords(job):
                    continue
                data = people(rows + 1, rng)[0] if name == "dedup" else points
                fitted = clock.time(job, partial(ESTIMATORS[name](**settings).fit, data[1:]))
                if settings == SETTINGS.get(name, [{}])[0]:
                    clock.time(f"{name}: load and predict", partial(_loaded_and_asked, fitted, data[:1]))
