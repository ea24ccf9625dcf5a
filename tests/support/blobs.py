"""Small seeded data, and a fit of it."""

from importlib import import_module

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.methods.fitted.distance_model import InMemory
from isopleth.algorithms.methods.model import Request


def blobs(seed, size=60, centres=((0, 0), (8, 0), (3, 9)), noise=15):
    rng = np.random.default_rng(seed)
    groups = [centre + rng.normal(size=(size, len(centre))) for centre in centres]
    return np.vstack([*groups, rng.uniform(-6, 14, (noise, len(centres[0])))])


def tied(seed, size=25):
    """Whole numbers: many equal distances, and copies."""
    return np.round(blobs(seed, size, noise=8) * (0.6 + seed % 3 / 2))


def table(data):
    return pa.table({f"x{i}": pa.array(column, from_pandas=True) for i, column in enumerate(data.T)})


def fit(data, algorithm="hdbscan", distance="euclidean", progress=None, **params):
    records = data if isinstance(data, pa.Table) else table(data)
    method, request = (
        import_module(f"isopleth.algorithms.methods.{algorithm}").METHOD,
        Request(algorithm, params, distance),
    )
    method.check(records, request)
    return method.fit(records, request, progress or Progress())


def restored(model):
    return type(model).restore(model.report, InMemory(model.records, model.parts()))


def labels(model, **cut):
    """Null is -2."""
    return model.labels(cut)["label"].fill_null(-2).to_numpy()


def predicted(model, data, **cut):
    records = data if isinstance(data, pa.Table) else table(data)
    return model.assign(model.distance.encode(records), model.resolved(cut))[0]
