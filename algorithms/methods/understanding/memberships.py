"""Soft membership: how much each fitted record belongs to each cluster of a cut."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.soft_membership import SoftMembership
from isopleth.algorithms.methods.clique import CliqueModel
from isopleth.algorithms.methods.fitted.density_model import DensityModel
from isopleth.algorithms.methods.fitted.distance_model import DistanceModel
from isopleth.algorithms.methods.fitted.flat_model import CELLS_AT_ONCE, PrototypeModel, fuzzy_shares
from isopleth.algorithms.methods.fitted.labelling import Labelling
from isopleth.algorithms.methods.fitted.tree_labelling import TreeLabelling
from isopleth.algorithms.methods.model import Model
from isopleth.algorithms.methods.understanding.aligned import Aligned
from isopleth.algorithms.neighbors.pairs import References

MAX_CELLS = 200_000_000

# From rows to a matrix of those rows by labels.
Shares = Callable[[np.ndarray], np.ndarray]


def memberships(model: Model, cut: Json, rows: range, top: int) -> pa.Table:
    """For each row its `label`, and its `top` clusters as `labels` and `memberships`, strongest first."""
    if isinstance(model, Aligned):
        return model.renumbered(memberships(model.model, cut, rows, top), cut)
    if not isinstance(model, DistanceModel):
        raise model.lacks("soft membership")
    resolved = model.resolved(cut)
    labelling = model.labelled(resolved)
    count = len(labelling.sizes)
    if len(rows) * count > MAX_CELLS:
        raise InputError(
            f"{len(rows):,} records in {count:,} clusters are too many for one reply. Read smaller JSON "
            "pages, or use a cut with fewer clusters.",
            field="cut",
        )
    shares_of = _shares(model, labelling, resolved) if count else np.zeros_like

    def strongest(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        some = np.arange(*span) + rows.start
        with np.errstate(invalid="ignore"):
            shares = np.fmax(shares_of(some), 0)
        own = labelling.labels[some, None] == np.arange(count)
        # A record with a value missing may have a label and no measure.
        shares = np.where(shares.any(axis=1, keepdims=True), shares, own)
        # Of equal shares, the record's own cluster goes first.
        best = (-shares * (1 + own * 1e-12)).argsort(kind="stable")[:, :top]
        shares = np.take_along_axis(shares, best, axis=1)
        return best[shares > 0].astype(np.int32), shares[shares > 0], np.count_nonzero(shares, axis=1)

    found = [(np.zeros(0, np.int32), np.zeros(0), np.zeros(0 if count else len(rows), np.intp))]
    if count:
        found += model.threads.map(strongest, spans(len(rows), CELLS_AT_ONCE // max(count, 100) + 1))
    labels, values, lengths = zip(*found, strict=True)
    offsets = np.append(0, np.concatenate(lengths).cumsum())
    return pa.table(
        {
            "label": model.labels(cut)["label"][rows.start : rows.stop],
            "labels": pa.ListArray.from_arrays(offsets, np.concatenate(labels)),
            "memberships": pa.ListArray.from_arrays(offsets, np.concatenate(values)),
        }
    )


def _shares(model: DistanceModel, labelling: Labelling, cut: Cut) -> Shares:
    points = model.points
    if isinstance(model, CliqueModel):
        return lambda rows: model.holds(points.take(rows))
    if isinstance(model, PrototypeModel):
        order = np.argsort(model.outcome["numbers"])
        return lambda rows: model.shares(model.costs(points.take(rows)))[:, order]
    exemplars, soft = [rows[rows >= 0] for rows in labelling.exemplars()], None
    if isinstance(model, DensityModel) and isinstance(labelling, TreeLabelling):
        condensed = model.hierarchy.condensed(cut.min_cluster_size or model.min_size)
        soft = SoftMembership(condensed, labelling.point_labels, len(labelling.sizes))
        exemplars = [labelling.placement.first_rows[peak] for peak in soft.peaks]
    # Repeats bring every cluster's to one number.
    width = max(map(len, exemplars))
    references = points.take(np.concatenate([np.resize(rows, width) for rows in exemplars]))

    def least_distances(rows: np.ndarray) -> np.ndarray:
        distances = References(points.take(rows)).fill(references, np.empty((len(references), len(rows))))
        return distances.reshape(-1, width, len(rows)).min(axis=1).T

    def shares(rows: np.ndarray) -> np.ndarray:
        chunks = spans(len(rows), max(CELLS_AT_ONCE // len(references), 64))
        nearest = np.vstack([least_distances(rows[start:stop]) for start, stop in chunks])
        if soft and isinstance(model, DensityModel):
            return soft.shares(model.placement.point_of_row[rows], fuzzy_shares(nearest, 1))
        return fuzzy_shares(nearest, 2)

    return shares
