"""Makes `count_model.npz` again: `./run python -m training.counts`. It takes about 8 minutes on one core."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from isopleth.algorithms.auto import trial
from training.counts import ranking, scenes
from training.counts.examples import example
from training.cuts.generators import topics

TABLES = 4000
# For each hundred of those, this many more of each rare kind.
RARE = {
    scenes.overlapping: 12,
    scenes.handful: 12,
    scenes.satellites: 9,
    scenes.trailing: 6,
    scenes.grid: 4,
    topics.texts: 6,
}


def main(arguments: list[str] | None = None) -> None:
    parser, shipped = ArgumentParser(description=__doc__), Path(trial.__file__).with_name("count_model.npz")
    parser.add_argument("--tables", type=int, default=TABLES, help="how many to generate")
    parser.add_argument("--output", type=Path, default=shipped, help="by default, the shipped model")
    options = parser.parse_args(arguments)
    tables = [example(seed) for seed in range(options.tables)]
    tables += [
        example(seed, kind) for kind, more in RARE.items() for seed in range(more * options.tables // 100)
    ]
    weights = ranking.fit([table for table in tables if table], np.random.default_rng(0))
    np.savez_compressed(options.output, **{name: array.astype(np.float16) for name, array in weights.items()})


if __name__ == "__main__":
    main()
