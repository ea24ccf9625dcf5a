"""What each term adds: to the distance of one pair, and to the distances between neighbours."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.distances.composite import Distance, part_contributions

SAMPLED_POINTS = 256
SAMPLED_NEIGHBOURS = 4


def neighbour_shares(distance: Distance, points: Points, neighbours: np.ndarray) -> list[float]:
    """Each term's share, from a sample. `neighbours` holds a row of indices for each point; -1 is none."""
    rows = np.arange(0, len(neighbours), len(neighbours) // SAMPLED_POINTS + 1)
    others = neighbours[rows, ::-1][:, :: neighbours.shape[1] // SAMPLED_NEIGHBOURS + 1]
    a, b = np.broadcast_to(rows[:, None], others.shape)[others >= 0], others[others >= 0]
    by_part = part_contributions(points.take(a), points.take(b))
    added = np.column_stack([np.nansum(parts, axis=1) for parts in distance.by_term(by_part)])
    added = added[added.any(axis=1)]
    if not len(added):
        return [0.0] * len(distance.parsed)
    # Each pair counts alike, or a few remote records would decide the answer.
    return (added / added.sum(axis=1, keepdims=True)).mean(axis=0).tolist()


@dataclass(frozen=True)
class TermShare:
    """`distance` is in the metric's own units. None means that a record lacks the term's values."""

    fields: list[str]
    metric: str
    weight: float
    scale: float
    distance: float | None
    contribution: float | None
    share: float | None
    by_field: dict[str, float | None] | None = None


@dataclass(frozen=True)
class DistanceExplanation:
    distance: float | None
    terms: list[TermShare]


def explain(distance: Distance, points: Points, a: int, b: int) -> DistanceExplanation:
    by_part = part_contributions(points.take(np.array([a])), points.take(np.array([b])))[0]
    weights = np.array([part.weight for part in points.parts])
    known = weights * ~np.isnan(by_part)
    total, shares = float(np.nansum(by_part)), []
    for term, added, weight in zip(
        distance.parsed, distance.by_term(by_part), distance.by_term(known), strict=True
    ):
        scale, own, contribution, share, by_field = float(term.options.scale), None, None, None, None
        if weight.any():
            contribution = float(np.nansum(added))
            own = float(contribution * scale * known.sum() / (weights.sum() * weight.sum()))
            share = contribution / total if total else 0.0
        if len(added) == len(term.fields) > 1:
            values = [None if np.isnan(value) else value for value in added.tolist()]
            by_field = dict(zip(term.fields, values, strict=True))
        described = term.fields, term.metric.name, term.options.weight, scale
        shares.append(TermShare(*described, own, contribution, share, by_field))
    return DistanceExplanation(total if known.any() else None, shares)
