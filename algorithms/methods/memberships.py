"""Soft membership: how much each fitted record belongs to each cluster of a cut."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.distance_model import DistanceModel, Shares
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.quality.fuzzy import CELLS_AT_ONCE

MAX_CELLS = 200_000_000


def membership_maker(fitted: Model, cut: Cut, total: int, top: int) -> Callable[[range], pa.Table]:
    """A function from a range of rows to their table. It is to be called for `total` rows in all.

    Each row has its `label`, and its `top` clusters as `labels` and `memberships`, strongest first.
    """
    model = fitted.as_kind(DistanceModel, "soft membership")
    count = len(model.labelling(cut).sizes)
    if total * count > MAX_CELLS:
        raise InputError(
            f"{total:,} records in {count:,} clusters are too many for one reply. Read smaller JSON "
            "pages, or use a cut with fewer clusters.",
            field="cut",
        )
    return partial(_table, model, cut, model.soft_membership(cut) if count else np.zeros_like, top)


def rows_per_chunk(clusters: int) -> int:
    return CELLS_AT_ONCE // max(clusters, 100) + 1


def _table(model: DistanceModel, cut: Cut, shares_of: Shares, top: int, rows: range) -> pa.Table:
    labelling = model.labelling(cut)
    count = len(labelling.sizes)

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
        found += model.data.threads.map(strongest, spans(len(rows), rows_per_chunk(count)))
    labels, values, lengths = zip(*found, strict=True)
    offsets = np.append(0, np.concatenate(lengths).cumsum())
    return pa.table(
        {
            "label": model.labels(cut)["label"][rows.start : rows.stop],
            "labels": pa.ListArray.from_arrays(offsets, model.renumber(np.concatenate(labels), cut)),
            "memberships": pa.ListArray.from_arrays(offsets, np.concatenate(values)),
        }
    )
