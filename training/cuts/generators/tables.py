"""From a seed to a table: a kind of scene, its blemishes, and a distance."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.distance import learn_distance
from isopleth.algorithms.core.points import Curve, Geometry, Norm, Points
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.distances.euclidean import as_points
from training.cuts.generators import blemishes, clouds, figures, records, topics

# Each kind of scene, and how often it is drawn.
KINDS = {
    clouds.mixture: 21,
    figures.collage: 17,
    clouds.one_cloud: 14,
    topics.topics: 8,
    topics.texts: 5,
    clouds.lattice: 4,
    figures.tangle: 4,
    figures.cores: 3,
    figures.layers: 8,
    clouds.measurements: 7,
    clouds.islands: 5,
    records.flags: 4,
    records.words: 2,
    records.templates: 1,
    records.duplicates: 3,
    figures.one_figure: 2,
}
SQUARED, MISMATCHES = Geometry(curve=Curve.IDENTITY), Geometry(Norm.MISMATCHES, Curve.IDENTITY)


class Table(NamedTuple):
    kind: str
    points: Points
    truth: np.ndarray


def tfidf(words: np.ndarray) -> Points:
    texts = pa.table({"text": [" ".join(f"w{word}" for word in row if word >= 0) for row in words.tolist()]})
    distance = [{"fields": ["text"], "metric": "tfidf_cosine"}]
    return learn_distance(texts, Request(distance=distance), SERIAL)[1]


def generate(seed: int) -> Table:
    rng, shares = np.random.default_rng(seed), np.array(list(KINDS.values()))
    make = list(KINDS)[rng.choice(len(KINDS), p=shares / shares.sum())]
    scene, geometry = make(rng), SQUARED if rng.random() < 0.1 else Geometry()
    if make is topics.texts:
        return Table(make.__name__, tfidf(scene.points), scene.truth)
    if make in (records.words, records.templates) or (make is records.flags and rng.random() < 0.5):
        geometry = MISMATCHES
    elif make not in (records.flags, records.duplicates, topics.topics):
        is_convex = make.__module__ == clouds.__name__
        if rng.random() < (0.35 if scene.truth.max() > 1 else 0.1):
            scene = blemishes.warped(rng, scene)
        if rng.random() < 0.08 and make is clouds.mixture and len(scene.truth) > 60 * scene.truth.max():
            scene = blemishes.rated(rng, scene)
        elif rng.random() < 0.25 and make is not clouds.measurements:
            scene = blemishes.background(rng, scene)
        if rng.random() < 0.2:
            scene = blemishes.strays(rng, scene)
        if rng.random() < (0.22 if is_convex else 0.06):
            scene = blemishes.rounded(rng, scene, 1.8 if is_convex else 0.08)
        elif rng.random() < 0.15 and len(scene.truth) > 80 and make is not clouds.islands:
            scene = blemishes.repeated(rng, scene)
    part = replace(as_points(scene.points).parts[0], geometry=geometry)
    return Table(make.__name__, Points((part,)), scene.truth)
