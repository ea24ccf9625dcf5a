"""Embeddings to labels with approximate neighbours and no other settings, against EVoC's defaults."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from evoc import EVoC

import isopleth
from benchmarks.harness import Row, best_times, ratio_row
from benchmarks.point_sets import short_text_embeddings, topic_vectors
from tests.support.real_data import DATA
from tests.support.shapes import shape_ari

WIDTH = 384


def compared(name: str, vectors: np.ndarray, topics: np.ndarray) -> Row:
    ours = isopleth.HDBSCAN(distance="cosine", neighbors="approximate")
    routes = {"ours": ours.fit_predict, "EVoC": lambda given: EVoC().fit_predict(given)}
    for route in routes.values():
        route(vectors[:5000])
    times, labels = best_times({who: lambda route=route: route(vectors) for who, route in routes.items()})
    ari = {who: round(shape_ari(topics, found), 3) for who, found in labels.items()}
    row = ratio_row(f"{name}, {len(vectors):,} x {WIDTH}", times["ours"], "EVoC", times["EVoC"], 3)
    return replace(
        row,
        ours=f"{row.ours}, ARI {ari['ours']:.3f}",
        peer=f"{row.peer}, ARI {ari['EVoC']:.3f}",
        goal=f"{row.goal}, ARI no lower",
        met=row.met and ari["ours"] >= ari["EVoC"],
    )


def run() -> Iterator[Row]:
    if DATA.exists():
        yield compared("short texts", *short_text_embeddings())
    for rows in (50_000, 200_000):
        yield compared("100 generated topics", *topic_vectors(rows, WIDTH))
