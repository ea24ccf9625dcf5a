"""Makes both priors again: `GROUP=training ./run python -m training.dedup`.

It takes about an hour and 6 GB on two cores. The examples hold the estimates that the network itself leads
to, so each stage collects them with the weights of the stage before.
"""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.dedup import fitted_prior
from training.dedup import descent, examples, layers
from training.dedup.generators.tables import (
    Generated,
    generate,
    generate_annotated,
    generate_documents,
    generate_neighbours,
    generate_unreliable,
)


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
# The last stage is short. It learns these tables, and on fresh ones of the earlier kinds keeps its answers.
REFINING = ((generate_neighbours, 4000), (generate_documents, 1200), (generate_annotated, 300))
REFINING_STEPS, REFINING_RATE = 800, 1.5e-3
USUAL_TABLES, UNRELIABLE_TABLES = 2000, 250


def collect(
    make: Callable[[int], Generated], first: int, tables: int, weights: fitted_prior.Weights
) -> list[examples.Example]:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    example, seeds = partial(examples.example, make, weights), range(first, first + tables)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(filter(None, pool.map(example, seeds, chunksize=20)))


def train() -> fitted_prior.Weights:
    first, collected = 0, []
    blank = examples.sample_of(generate(0)).maximise(None)
    weights = layers.initial_weights(len(blank.table), blank.by_field.shape[1], np.random.default_rng(0))
    for stage in STAGES:
        collected += stage.repeats * collect(stage.make, first, stage.tables, weights)
        weights = descent.fit(
            collected, weights, stage.steps, stage.learning_rate, np.random.default_rng(first)
        )
        first += stage.tables
        print(f"{first:,} tables", flush=True)
    return weights


def refine(weights: fitted_prior.Weights) -> fitted_prior.Weights:
    """The weights for short tables and long texts. It takes minutes."""
    first, collected = sum(stage.tables for stage in STAGES), []
    random = np.random.default_rng(first)
    for make, tables in ((generate, USUAL_TABLES), (generate_unreliable, UNRELIABLE_TABLES), *REFINING):
        collected.append(collect(make, first, tables, weights))
        first += tables
    usual, unreliable, *new = collected
    # Lookalikes teach caution, which would undo the lesson of unreliable columns unless that is taught again.
    unreliable *= STAGES[-1].repeats
    taught = list(chain(*new, unreliable))
    return descent.fit(taught, weights, REFINING_STEPS, REFINING_RATE, random, usual + unreliable)


def rounded(weights: fitted_prior.Weights, precision: type = np.float16) -> fitted_prior.Weights:
    return {name: array.astype(precision) for name, array in weights.items()}


if __name__ == "__main__":
    folder, general = Path(fitted_prior.__file__).parent, rounded(train())
    np.savez_compressed(folder / "prior.npz", **general)
    np.savez_compressed(folder / "refined_prior.npz", **rounded(refine(rounded(general, np.float32))))
