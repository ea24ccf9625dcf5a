"""DBSCAN on names and news, through HTTP on a stored dataset, against a distance matrix and scikit-learn."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.cluster import DBSCAN
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, race
from benchmarks.service import Api, running_service
from tests.real_data import DATA

NAMES = 15_000
EARTH_RADIUS = 6_371_008.8
METRES_PER_EDIT = 50_000


def our_labels(api: Api, dataset: str, distance: list[dict], **params: float) -> np.ndarray:
    model = api.fit(dataset=dataset, algorithm="dbscan", distance=distance, params=params)
    return api.table(f"/v1/models/{model['id']}/labels")["label"].to_numpy()


def scikit_learn(distances: np.ndarray, **params: float) -> DBSCAN:
    return DBSCAN(metric="precomputed", **params).fit(distances)


def same_clusters(labels: np.ndarray, peer: DBSCAN) -> bool:
    """A boundary point within reach of two clusters may go to either."""
    core = peer.core_sample_indices_
    same_noise = np.array_equal(labels < 0, peer.labels_ < 0)
    return same_noise and adjusted_rand_score(labels[core], peer.labels_[core]) == 1


def edit_matrix(names: list[str], eps: float) -> np.ndarray:
    return process.cdist(
        names, names, scorer=Levenshtein.distance, score_cutoff=int(eps), dtype=np.uint8, workers=-1
    )


def name_and_place_matrix(places: pa.Table, eps: float) -> np.ndarray:
    lat, lon = (np.radians(places[name].to_numpy()) for name in ("lat", "lon"))
    units = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    total = units @ units.T.copy()
    np.arccos(np.clip(total, -1, 1, out=total), out=total)
    total *= EARTH_RADIUS / METRES_PER_EDIT
    total += edit_matrix(places["name"].to_pylist(), eps)
    return total


def jaccard_matrix(texts: list[str]) -> np.ndarray:
    words = CountVectorizer(token_pattern=r"[^\W_]+", binary=True, dtype=np.int32).fit_transform(texts)
    shared, sizes = (words @ words.T).toarray(), words.getnnz(axis=1)
    union = sizes[:, None] + sizes - shared
    return (union - shared) / union


def run() -> Iterator[Row]:
    places = csv.read_csv(DATA / "geo/cities.csv.gz").select(["name", "lat", "lon"])
    places = places.take(np.random.default_rng(0).choice(len(places), NAMES, replace=False))
    multiline = csv.ParseOptions(newlines_in_values=True)
    news = csv.read_csv(DATA / "text/reuters.csv.gz", parse_options=multiline).select(["text"])
    names, texts = places["name"].to_pylist(), news["text"].to_pylist()
    name = {"fields": ["name"], "metric": "levenshtein", "scale": 1}
    place = {"fields": ["lat", "lon"], "metric": "haversine", "scale": METRES_PER_EDIT}
    story = {"fields": ["text"], "metric": "jaccard"}

    with running_service() as api:
        stored_places, stored_news = api.upload(places), api.upload(news)
        for eps in (1, 2, 3):
            yield race(
                f"DBSCAN, {NAMES:,} names, levenshtein within {eps}",
                lambda eps=eps: our_labels(api, stored_places, [name], eps=eps, min_samples=3),
                {
                    "RapidFuzz + scikit-learn": lambda eps=eps: scikit_learn(
                        edit_matrix(names, eps), eps=eps, min_samples=3
                    )
                },
                same_clusters,
                5,
            )
        yield race(
            f"DBSCAN, {NAMES:,} names plus places",
            lambda: our_labels(api, stored_places, [name, place], eps=6.5, min_samples=3),
            {
                "summed matrices + scikit-learn": lambda: scikit_learn(
                    name_and_place_matrix(places, 6.5), eps=6.5, min_samples=3
                )
            },
            same_clusters,
            10,
        )
        for eps in (0.4, 0.6):
            yield race(
                f"Near-duplicate news, {len(texts):,} stories, jaccard within {eps}",
                lambda eps=eps: our_labels(api, stored_news, [story], eps=eps, min_samples=2),
                {
                    "sparse product + scikit-learn": lambda eps=eps: scikit_learn(
                        jaccard_matrix(texts), eps=eps, min_samples=2
                    )
                },
                same_clusters,
                2,
            )
