"""What each term adds: to the distance of one pair, and to the distances between neighbours."""

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance, part_contributions

SAMPLED_POINTS = 256
SAMPLED_NEIGHBOURS = 4


def neighbour_shares(distance: Distance, points: Points, neighbours: np.ndarray) -> list[float]:
    """Each term's share, from a sample. `neighbours` holds a row of indices for each point; -1 is none."""
    count = len(distance.terms)
    if count == 1:
        return [1.0]
    rows = np.arange(0, len(neighbours), len(neighbours) // SAMPLED_POINTS + 1)
    others = neighbours[rows, ::-1][:, :: neighbours.shape[1] // SAMPLED_NEIGHBOURS + 1]
    a, b = np.broadcast_to(rows[:, None], others.shape)[others >= 0], others[others >= 0]
    added = distance.contributions(points, a, points, b)
    added = added[added.any(axis=1)]
    if not len(added):
        return [0.0] * count
    # Each pair counts alike, or a few remote records would decide the answer.
    return (added / added.sum(axis=1, keepdims=True)).mean(axis=0).tolist()


def explain(distance: Distance, points: Points, a: int, b: int) -> Json:
    """A term's `distance` is in its metric's units. Null means that it could not be computed."""
    by_part = part_contributions(points, np.array([a]), points, np.array([b]))[0]
    weights = np.array([part.weight for part in points.parts])
    known = weights * ~np.isnan(by_part)
    total, terms = float(np.nansum(by_part)), []
    for term, added, weight in zip(
        distance.terms, distance.by_term(by_part), distance.by_term(known), strict=True
    ):
        entry = {name: term[name] for name in ("fields", "metric", "weight", "scale")}
        entry |= dict.fromkeys(("distance", "contribution", "share"))
        if weight.any():
            contribution = float(np.nansum(added))
            entry["distance"] = float(
                contribution * term["scale"] * known.sum() / (weights.sum() * weight.sum())
            )
            entry["contribution"], entry["share"] = contribution, contribution / total if total else 0.0
        if len(added) == len(term["fields"]) > 1:
            values = [None if np.isnan(value) else value for value in added.tolist()]
            entry["by_field"] = dict(zip(term["fields"], values, strict=True))
        terms.append(entry)
    return {"distance": total if known.any() else None, "terms": terms}
