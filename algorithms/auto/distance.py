"""A request's distance: the one that the caller gave, or else one that is chosen from the records."""

import json
from dataclasses import replace

import pyarrow as pa

from isopleth.algorithms.auto.terms import automatic_terms
from isopleth.algorithms.auto.weak_fields import has_few_values, weak_terms
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import even_ranks
from isopleth.algorithms.distances.composite import Distance, learn_terms
from isopleth.algorithms.distances.metric import Learning
from isopleth.algorithms.distances.resolve import ChooseTerms, Resolved, resolve
from isopleth.algorithms.distances.terms import Term
from isopleth.algorithms.distances.values import numbers

# Up to this size, a check encodes the records, and so finds every fault before the job is queued.
FULLY_CHECKED_BYTES = 1 << 20
# The scales that an error suggests are learned from this many rows.
ROWS_FOR_ADVICE = 5000
# Any field can make an outlier, and CLIQUE finds the fields that matter by itself.
KEEP_EVERY_FIELD = "outliers", "clique"


def learn_distance(
    records: pa.Table, request: Request, progress: Progress, choose: ChooseTerms = automatic_terms
) -> tuple[Distance, Points]:
    resolved = resolve(records, request, choose)
    is_automatic, no_progress = request.distance is None, progress.between(1, 1)
    if is_automatic and _may_drop_ratings(request):
        resolved = _without_weak_ratings(resolved, progress.between(0, 0))
    terms = learn_terms(resolved, progress)
    if is_automatic and len(terms) > 1:
        weak, excess = weak_terms(resolved.terms, terms, request.algorithm != "outliers", no_progress)
        for index in weak:
            term = terms[index].term
            scale = 1.0 if term.metric.name == "exact" else float(term.options.scale)
            terms[index] = terms[index]._replace(term=term.changed(scale=scale * excess))
    distance, points = Distance.of(resolved, terms)
    is_standardized = is_automatic and any(term.options.standardize != "none" for term in resolved.terms)
    return replace(distance, is_rescaled=is_standardized or _has_automatic_scale(resolved)), points


def _has_automatic_scale(resolved: Resolved) -> bool:
    return any(term.options.weight and term.options.scale == "auto" for term in resolved.terms)


def _may_drop_ratings(request: Request) -> bool:
    """Not where the caller gave a radius, which is meant in all the fields' units."""
    has_radius = any(getattr(request.params, name, None) for name in ("max_distance", "eps", "bandwidth"))
    return request.group_by is None and not has_radius and request.algorithm not in KEEP_EVERY_FIELD


def _without_weak_ratings(resolved: Resolved, progress: Progress) -> Resolved:
    """Where all the numbers share one term, a rating has no scale of its own to raise, and is left out."""
    term, records = resolved.terms[0], resolved.source.records
    if len(resolved.terms) > 1 or term.metric.name != "euclidean":
        return resolved
    ratings = [
        name
        for name in term.fields
        if resolved.types[name] == "number" and has_few_values(numbers(records[name]))
    ]
    if not 0 < len(ratings) < len(term.fields):
        return resolved

    def others(names: list[str]) -> Term:
        return term.changed(fields=tuple(name for name in term.fields if name not in names))

    apart = [*(term.changed(fields=(name,)) for name in ratings), others(ratings)]
    weak, _ = weak_terms(apart, learn_terms(replace(resolved, terms=apart), progress), True, progress)
    dropped = [ratings[index] for index in weak]
    ignored = [name for name in records.column_names if name in dropped or name in resolved.ignored_fields]
    types = {name: kind for name, kind in resolved.types.items() if name not in dropped}
    return replace(resolved, terms=[others(dropped)], types=types, ignored_fields=ignored)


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
    if not _has_automatic_scale(resolved):
        return
    if request.group_by is None and len(records) > ROWS_FOR_ADVICE:
        records = records.take(even_ranks(len(records), ROWS_FOR_ADVICE))
    fixed, _ = trial_distance(records, replace(request, distance=resolved.written))
    raise InputError(
        f"{parameter.rpartition('.')[2]} has no clear unit while a scale is automatic. Give each term a "
        "scale. With these, a typical gap in a term adds its weight: "
        f'"distance": {json.dumps(fixed.terms, ensure_ascii=False)}',
        field=parameter,
        code="unclear_unit",
    )
