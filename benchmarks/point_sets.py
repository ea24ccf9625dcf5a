"""Points of varied shapes for timing the engine."""

from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pandas as pd
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import DEFAULT_SENTENCE_MODEL
from isopleth.algorithms.distances.sentence_model import ModelFiles
from tests.support.real_data import DATA

GROUPS = 30


def generated(shape: str, rows: int, width: int, rng: np.random.Generator | None = None) -> np.ndarray:
    rng = rng or np.random.default_rng([rows, width])
    group = rng.integers(GROUPS, size=rows)
    centres, spread = rng.uniform(-15, 15, (GROUPS, width))[group], rng.normal(size=(rows, width))
    match shape:
        case "groups with noise":
            is_noise = rng.random((rows, 1)) < 0.05
            return np.where(is_noise, rng.uniform(-18, 18, (rows, width)), centres + spread * 0.7)
        case "separate groups":
            # On a grid, so that any method tells them apart.
            centres[:, :2] += 80 * np.column_stack(np.divmod(group, 6))
            return centres / 4 + spread
        case "separate groups with noise":
            points = generated("separate groups", rows, width, rng)
            points[::10] = rng.uniform(points.min(axis=0), points.max(axis=0), points[::10].shape)
            return points
        case "skewed groups":
            turns = np.linalg.qr(rng.normal(size=(GROUPS, width, width)))[0]
            stretched = np.exp(spread / 2) * rng.lognormal(-1, 1, (GROUPS, width))[group]
            for index, turn in enumerate(turns):
                stretched[group == index] @= turn
            return centres + stretched
        case "uniform":
            return rng.random((rows, width))
        case "grid":
            side = int(np.ceil(rows ** (1 / width)))
            return np.column_stack(np.unravel_index(rng.permutation(rows), (side,) * width)).astype(float)
        case "90% duplicates":
            return (centres + spread)[rng.integers(rows // 10, size=rows)]
        case "sorted rows":
            points = centres + spread
            return points[points[:, 0].argsort()]
        case "long, overlapping groups":
            return _worms(rows, width, rng)
        case "topics":
            topics = rng.normal(size=(rows // 200, width))
            return topics[rng.integers(len(topics), size=rows)] + spread * rng.uniform(0.5, 2, (rows, 1))
    raise ValueError(shape)


def _worms(rows: int, width: int, rng: np.random.Generator, count: int = 35, steps: int = 200) -> np.ndarray:
    """Each winds along a path and widens on the way, as in the sets of Sieranoja and Fränti (2019)."""
    headings = rng.normal(size=(count, 1, width)) + rng.normal(0, 0.1, (count, steps, width)).cumsum(axis=1)
    headings /= np.linalg.norm(headings, axis=2, keepdims=True)
    paths = rng.uniform(0, 2000, (count, 1, width)) + 3 * headings.cumsum(axis=1)
    worm, step = rng.integers(count, size=rows), rng.integers(steps, size=rows)
    return paths[worm, step] + rng.normal(size=(rows, width)) * (5 + 75 * step / steps)[:, None]


def topic_vectors(
    rows: int, width: int, topics: int = 100, spanned: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors and their topics, from 1. Each topic spreads along a few directions of its own."""
    rng = np.random.default_rng([rows, width])
    topic = rng.choice(topics, rows, p=rng.dirichlet(np.full(topics, 4)))
    vectors = 0.3 * rng.standard_normal((rows, width), np.float32)
    for number in range(topics):
        members = np.flatnonzero(topic == number)
        spread = rng.normal(size=(len(members), spanned)) @ rng.normal(size=(spanned, width)) / spanned**0.5
        vectors[members] += rng.normal(0, 0.6, width) + spread
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors, topic + 1


def as_table(points: np.ndarray) -> pa.Table:
    """With the six decimals that a file would have."""
    return pa.table({f"x{axis}": column for axis, column in enumerate(points.round(6).T)})


def cities() -> np.ndarray:
    return np.ascontiguousarray(pd.read_csv(DATA / "geo/cities.csv.gz")[["lat", "lon"]])


def embedded(texts: list[str]) -> np.ndarray:
    """Unit vectors from all-MiniLM-L6-v2. They take minutes to make, so they are kept between runs."""
    cached = Path(gettempdir(), f"isopleth-embeddings-{sha256(repr(texts).encode()).hexdigest()[:16]}.npy")
    if not cached.exists():
        vectors = ModelFiles.find(DEFAULT_SENTENCE_MODEL).load().embed(texts, Progress())
        np.save(cached, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    return np.load(cached)


def news_embeddings() -> np.ndarray:
    return embedded(pd.read_csv(DATA / "text/reuters.csv.gz")["text"].tolist())


def short_text_embeddings() -> tuple[np.ndarray, np.ndarray]:
    """Three corpora with topics, numbered from 1, among product titles, whose topic is 0: not known."""
    frames = [pd.read_csv(path, dtype=str) for path in sorted(DATA.glob("wide/text/*.csv*"))]
    titles = pd.read_csv(DATA / "wide/dedup/walmart_amazon.csv.gz", usecols=["title"], na_filter=False)
    names = pd.concat([f"{number} " + frame["label"] for number, frame in enumerate(frames)])
    topics = np.append(pd.factorize(names)[0] + 1, np.zeros(len(titles), int))
    texts = pd.concat([*(frame["text"] for frame in frames), titles["title"]]).tolist()
    return embedded(texts), topics
