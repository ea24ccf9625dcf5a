"""Seeded mutation.

ISOPLETH_FUZZ_SEED and ISOPLETH_FUZZ_SCALE (times the rounds) give a longer hunt.
"""

import os
import random


def rounds(count):
    """A generator of its own for each round, so that a failing round can be run alone."""
    seed = os.environ.get("ISOPLETH_FUZZ_SEED", "0")
    return (
        random.Random(f"{seed} {at}") for at in range(count * int(os.environ.get("ISOPLETH_FUZZ_SCALE", 1)))
    )


def mutated(rng, sample, pieces):
    """Text or bytes with a few spans removed, repeated, overwritten or added to."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(sample) + 1)
        stop, piece = start + rng.choice([0, 1, 1, 2, 8]), rng.choice(pieces)
        sample = rng.choice(
            [
                sample[:start] + piece + sample[stop:],
                sample[:start] + piece + sample[start + len(piece) :],
                sample[:start] + sample[stop:],
                sample[:stop] + sample[start:],
            ]
        )
    return sample
