"""Makes `prior.npz` again: `GROUP=training ./run python -m training.dedup`.

It takes about an hour and 6 GB on two cores. The examples hold the estimates that the network itself leads
to, so each stage collects them with the weights of the stage before.
"""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.dedup import fitted_prior
from training.dedup import descent, examples, layers
from training.dedup.generators.tables import Generated, generate, generate_unreliable


class Stage(NamedTuple):
    """New tables, and then descent on all so far."""

    tables: int
    steps: int
    learning_rate: float = 4e-3
    make: Callable[[int], Generated] = generate
    repeats: int = 1  # of each new table among the examples


STAGES = (
    Stage(200, 500),
    Stage(800, 2000),
    Stage(8000, 12_000),
    Stage(23_000, 60_000),
    Stage(1800, 14_000, 1e-3, generate_unreliable, repeats=3),
)


def collect(stage: Stage, first: int, weights: fitted_prior.Weights) -> list[examples.Example]:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    example, seeds = partial(examples.example, stage.make, weights), range(first, first + stage.tables)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(filter(None, pool.map(example, seeds, chunksize=20)))


def train() -> fitted_prior.Weights:
    first, collected = 0, []
    blank = examples.sample_of(generate(0)).maximise(None)
    weights = layers.initial_weights(len(blank.table), blank.by_field.shape[1], np.random.default_rng(0))
    for stage in STAGES:
        collected += stage.repeats * collect(stage, first, weights)
        weights = descent.fit(
            collected, weights, stage.steps, stage.learning_rate, np.random.default_rng(first)
        )
        first += stage.tables
        print(f"{first:,} tables", flush=True)
    return weights


if __name__ == "__main__":
    halved = {name: array.astype(np.float16) for name, array in train().items()}
    np.savez_compressed(Path(fitted_prior.__file__).with_name("prior.npz"), **halved)
