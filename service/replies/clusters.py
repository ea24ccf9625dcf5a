"""The clusters of a cut."""

from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.model import Model
from isopleth.service.replies.plain import plain

DESCRIPTIONS = "descriptions or quality scores; `explain` shows why two records match"


def clusters_reply(
    model: Model,
    cut: Cut = FITTED,
    *,
    describe: bool = False,
    quality: bool = False,
    ids: pa.Array | None = None,
) -> Json:
    """Exemplars are named by their `ids`, or else by their rows."""
    labelling = model.recent_label(resolved := model.resolve(cut))
    reply: Json = {"cut": resolved.settings(), "noise": labelling.noise}
    columns = {
        "label": model.renumber(np.arange(len(labelling.sizes)), cut).tolist(),
        "size": labelling.sizes.tolist(),
        "exemplars": _exemplars(labelling.exemplars, ids),
        **labelling.remember("columns", lambda: model.cluster_columns(labelling)),
    }
    if describe:
        traits = partial(model.as_kind(DistanceModel, DESCRIPTIONS).traits, labelling)
        columns["description"] = labelling.remember("traits", lambda: plain(traits()))
    if quality:
        scores = partial(model.as_kind(DistanceModel, DESCRIPTIONS).quality, labelling)
        whole, each = labelling.remember("quality", scores)
        reply["quality"] = plain(whole)
        columns |= {"silhouette": [one.silhouette for one in each], "dbcv": [one.dbcv for one in each]}
    clusters = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return reply | {"clusters": sorted(clusters, key=itemgetter("label"))}


def _exemplars(padded: np.ndarray, ids: pa.Array | None) -> list[list]:
    rows = padded[padded >= 0]
    named, ends = (
        rows.tolist() if ids is None else ids.take(rows).to_pylist(),
        (padded >= 0).sum(axis=1).cumsum(),
    )
    return [named[start:end] for start, end in pairwise([0, *ends.tolist()])]
