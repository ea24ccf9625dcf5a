"""Makes `prior.npz` again: `GROUP=training ./run python -m training.dedup`.

It takes about an hour and 6 GB on two cores. The examples hold the estimates that the network itself leads
to, so each stage collects them with the weights of the stage before.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from isopleth.algorithms.dedup import prior
from training.dedup import descent, examples, layers
from training.dedup.generators.tables import generate

# New tables, and steps of descent on all so far.
STAGES = ((200, 500), (800, 2000), (8000, 12_000), (23_000, 60_000))


def collect(seeds: range, weights: prior.Weights) -> list[examples.Example]:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(filter(None, pool.map(partial(examples.example, weights), seeds, chunksize=20)))


def train() -> prior.Weights:
    first, collected = 0, []
    blank = examples.sample_of(generate(0)).maximise(None)
    weights = layers.initial_weights(len(blank.table), blank.by_field.shape[1], np.random.default_rng(0))
    for tables, steps in STAGES:
        collected += collect(range(first, first + tables), weights)
        weights = descent.fit(collected, weights, steps, np.random.default_rng(first))
        first += tables
        print(f"{first:,} tables", flush=True)
    return weights


if __name__ == "__main__":
    halved = {name: array.astype(np.float16) for name, array in train().items()}
    np.savez_compressed(Path(prior.__file__).with_suffix(".npz"), **halved)
