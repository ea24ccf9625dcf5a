"""A request's distance: the one that the caller gave, or else one that is chosen from the records."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.name_fields import downweight_names
from isopleth.algorithms.auto.terms import automatic_terms
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.distances.composite import Distance, learn_terms
from isopleth.algorithms.distances.metric import Learning
from isopleth.algorithms.distances.resolve import ChooseTerms, Resolved, resolve

# Up to this size, a check encodes the records, and so finds every fault before the job is queued.
FULLY_CHECKED_BYTES = 1 << 20
# The scales that an error suggests are learned from this many rows.
ROWS_FOR_ADVICE = 5000


def learn_distance(
    records: pa.Table, request: Request, progress: Progress, choose: ChooseTerms = automatic_terms
) -> tuple[Distance, Points]:
    resolved = resolve(records, request, choose)
    terms = learn_terms(resolved, progress)
    if request.distance is None and len(terms) > 1:
        terms = downweight_names(
            resolved.terms, terms, request.algorithm != "outliers", progress.between(1, 1)
        )
    return Distance.of(resolved, terms)


def trial_distance(records: pa.Table, request: Request) -> tuple[Distance, Points]:
    """For checks: the given terms on a few records, with no weights and none of a metric's slow work."""
    resolved = resolve(records, replace(request, ignore=None, weight_field=None), automatic_terms)
    return Distance.of(resolved, learn_terms(resolved, SERIAL, is_check=True))


def check_distance(records: pa.Table, request: Request, choose: ChooseTerms = automatic_terms) -> Resolved:
    """Raises for what can be seen quickly."""
    resolved = resolve(records, request, choose)
    is_small = records.get_total_buffer_size() <= FULLY_CHECKED_BYTES
    for index, term in enumerate(resolved.terms):
        if term.options.weight and is_small:
            resolved.source.apply(index, term, term.learn, Learning(is_check=True))
        elif term.options.weight:
            resolved.source.apply(index, term, term.check)
    return resolved


def require_units(records: pa.Table, request: Request, parameter: str) -> None:
    """Refuses a length, such as `params.eps`, with an automatic scale, and shows a distance to send."""
    if isinstance(request.distance, str):
        return  # one term alone has a scale of 1
    resolved = resolve(records, request, automatic_terms)
    if not any(term.options.weight and term.options.scale == "auto" for term in resolved.terms):
        return
    if request.group_by is None and len(records) > ROWS_FOR_ADVICE:
        records = records.take(np.linspace(0, len(records) - 1, ROWS_FOR_ADVICE).astype(int))
    fixed, _ = trial_distance(records, replace(request, distance=resolved.written))
    raise InputError(
        f"{parameter.rpartition('.')[2]} has no clear unit while a scale is automatic. Give each term a "
        "scale. With these, a typical gap in a term adds its weight: "
        f'"distance": {json.dumps(fixed.terms, ensure_ascii=False)}',
        field=parameter,
        code="unclear_unit",
    )
