"""Finds the ratings that would only shatter clear groups, where all the numbers form one Euclidean space.

There a rating has no scale of its own for `downweight_names` to raise, so it has to be left out.
"""

from dataclasses import replace

import pyarrow as pa

from isopleth.algorithms.auto.categories import has_few_values, shattering
from isopleth.algorithms.auto.distance import trial_distance
from isopleth.algorithms.auto.priors import GROUP_SAMPLE
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.distances.resolve import ChooseTerms, fields_of, resolve
from isopleth.algorithms.distances.typical import sample_rows
from isopleth.algorithms.distances.values import numbers
from isopleth.algorithms.tables.columns import column_types


def shattering_ratings(
    records: pa.Table, request: Request, choose: ChooseTerms, progress: Progress
) -> list[str]:
    """Only for the methods with `n_clusters`. The others may be given a radius, in all the fields' units."""
    is_automatic = request.distance is None and request.group_by is None
    if not is_automatic or not hasattr(request.params, "n_clusters"):
        return []
    types = column_types(records.schema)
    coarse = {name for name in types if types[name] == "number" and has_few_values(numbers(records[name]))}
    if not coarse:
        return []
    terms = resolve(records, request, choose).terms
    metrics, fields = [term.metric.name for term in terms], fields_of(terms)
    ratings = [name for name in fields if name in coarse]
    is_one_space = metrics == ["euclidean"] or set(metrics) == {"squared_euclidean"}
    if not is_one_space or not 0 < len(ratings) < len(fields):
        return []
    common = {"metric": "euclidean", "standardize": terms[0].json()["standardize"], "scale": 1.0}
    others = [name for name in fields if name not in coarse]
    apart = [common | {"fields": names} for names in (others, *([name] for name in ratings))]
    points = trial_distance(records, replace(request, distance=apart))[1]
    points = points.take(points.complete().nonzero()[0])
    if not len(points):
        return []
    rest, *each = (Points((part,)) for part in points.take(sample_rows(points, GROUP_SAMPLE)).parts)
    return [ratings[index] for index in shattering(dict(enumerate(each)), rest, progress)]
