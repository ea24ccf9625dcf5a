import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.metric import Learning
from isopleth.algorithms.neighbors.pairs import matrix


def encoded(metric, values, fitted=None, arrow_type=None):
    table, training = (pa.table({"x": pa.array(rows, arrow_type)}) for rows in (values, fitted or values))
    metric.check(training)
    return Points(tuple(metric.encode(table, metric.learn(training, Learning()))))


def all_pairs(metric, values, arrow_type=None):
    points = encoded(metric, values, arrow_type=arrow_type)
    return matrix(points, points, Progress())


def found_within(space, radius):
    """The search's answer as a matrix over the space's points, infinite where it found nothing."""
    edges = space.within(radius, Progress())
    found = np.full((space.size, space.size), np.inf)
    found[edges.a, edges.b] = edges.weights
    return found
