"""How right the clusters of generated points are with no settings."""

from collections.abc import Iterator

import hdbscan
import numpy as np

import isopleth
from benchmarks.harness import Row
from tests.support.shapes import CLUSTERED, COARSE, Sample, noise_found, shape_ari

GOAL = 0.9
SEEDS = range(100, 105)


def compare(title: str, sets: dict[str, list[Sample]]) -> Iterator[Row]:
    scores = []
    for name, samples in sets.items():
        answers = [
            (truth, isopleth.HDBSCAN().fit_predict(data), hdbscan.HDBSCAN().fit_predict(data))
            for data, truth in samples
        ]
        scores += [[shape_ari(truth, labels) for labels in both] for truth, *both in answers]
        if (samples[0][1] == 0).any():
            ours, peer = np.mean(
                [[noise_found(truth, labels) for labels in both] for truth, *both in answers], axis=0
            )
            yield Row(
                f"True noise found: {name}", f"{ours:.2f}", f"hdbscan {peer:.2f}", "as much", ours >= peer
            )
    ours, peer = np.mean(scores, axis=0)
    yield Row(
        f"Mean ARI, {len(sets)} {title}", f"{ours:.3f}", f"hdbscan {peer:.3f}", f"{GOAL:.2f}", ours >= GOAL
    )


def run() -> Iterator[Row]:
    for title, makers in (("generated kinds", CLUSTERED), ("rounded, repeated or binary kinds", COARSE)):
        sets = {name: [make(np.random.default_rng(seed)) for seed in SEEDS] for name, make in makers.items()}
        yield from compare(title, sets)
    shapes = [(rows, width) for rows in (50, 300, 2000, 10_000) for width in (1, 2, 3, 8)]
    for name, draw in (("One Gaussian blob", "normal"), ("Uniform noise", "uniform")):
        samples = (
            getattr(np.random.default_rng(seed), draw)(size=shape) for seed in SEEDS for shape in shapes
        )
        share = np.mean([isopleth.HDBSCAN().fit_predict(data).max() == 0 for data in samples])
        yield Row(
            f"{name} is one cluster, 50 to 10,000 x 1 to 8",
            f"{share:.0%} of samples",
            "",
            "95%",
            share >= 0.95,
        )
