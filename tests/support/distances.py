import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.distance import learn_distance
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.neighbors.pairs import matrix

PROGRESS = Progress(threads=1)


def term(metric, *fields, **options):
    return {"fields": list(fields), "metric": metric, **options}


def learn(records, distance=None, **request):
    return learn_distance(pa.table(records), Request(distance=distance, **request), PROGRESS)


def all_pairs(points, others=None):
    return matrix(points, points if others is None else others, PROGRESS)


def distances(records, distance=None, **request):
    return all_pairs(learn(records, distance, **request)[1])


def same_bits(points, others):
    def arrays(part):
        runs = [list(vars(item).values()) if hasattr(item, "offsets") else [item] for item in part.payload]
        return [part.factor, part.present, part.coordinates, *(array for run in runs for array in run)]

    pairs = zip(points.parts, others.parts, strict=True)
    return all(
        np.array_equal(x, y, equal_nan=True)
        for a, b in pairs
        for x, y in zip(arrays(a), arrays(b), strict=True)
    )
