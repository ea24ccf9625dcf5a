"""Density trees of points, by default under HDBSCAN and the plain Euclidean distance."""

import pyarrow as pa

from isopleth.algorithms.core.options import parse
from isopleth.algorithms.hierarchy.cut import Cut
from tests.support import fitting


def fit(data, algorithm="hdbscan", distance="euclidean", **options):
    return fitting.fit(algorithm, data, distance, **options)


def predicted(model, data, **cut):
    records = data if isinstance(data, pa.Table) else fitting.table_of(data)
    return model.assign(records, model.resolve(parse(Cut, cut)))[0]
