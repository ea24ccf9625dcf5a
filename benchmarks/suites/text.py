"""DBSCAN on names and news, through HTTP on a stored dataset, against a distance matrix and scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.dbscan_peer import same_cores_and_noise, scikit_learn
from benchmarks.harness import Row, race
from tests.support.real_data import DATA
from tests.support.service import Api, running_service

NAMES = 15_000
EARTH_RADIUS = 6_371_008.8
METRES_PER_EDIT = 50_000
on_matrix = partial(scikit_learn, metric="precomputed")


def our_labels(api: Api, dataset: str, distance: list[dict], **params: float) -> np.ndarray:
    model = api.fit(dataset=dataset, algorithm="dbscan", distance=distance, params=params)
    return api.table(f"/v1/models/{model['id']}/labels")["label"].to_numpy()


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
                    "RapidFuzz + scikit-learn": lambda eps=eps: on_matrix(
                        edit_matrix(names, eps), eps=eps, min_samples=3
                    )
                },
                same_cores_and_noise,
                5,
            )
        yield race(
            f"DBSCAN, {NAMES:,} names plus places",
            lambda: our_labels(api, stored_places, [name, place], eps=6.5, min_samples=3),
            {
                "summed matrices + scikit-learn": lambda: on_matrix(
                    name_and_place_matrix(places, 6.5), eps=6.5, min_samples=3
                )
            },
            same_cores_and_noise,
            10,
        )
        for eps in (0.4, 0.6):
            yield race(
                f"Near-duplicate news, {len(texts):,} stories, jaccard within {eps}",
                lambda eps=eps: our_labels(api, stored_news, [story], eps=eps, min_samples=2),
                {
                    "sparse product + scikit-learn": lambda eps=eps: on_matrix(
                        jaccard_matrix(texts), eps=eps, min_samples=2
                    )
                },
                same_cores_and_noise,
                2,
            )
