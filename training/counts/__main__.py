"""Makes `count_model.npz` again: `./run python -m training.counts`. It takes about 10 minutes on one core."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from isopleth.algorithms.auto import trial
from training.counts import ranking
from training.counts.examples import example

TABLES = 7000


def main(arguments: list[str] | None = None) -> None:
    parser, shipped = ArgumentParser(description=__doc__), Path(trial.__file__).with_name("count_model.npz")
    parser.add_argument("--tables", type=int, default=TABLES, help="how many to generate")
    parser.add_argument("--output", type=Path, default=shipped, help="by default, the shipped model")
    options = parser.parse_args(arguments)
    weights = ranking.fit([*filter(None, map(example, range(options.tables)))], np.random.default_rng(0))
    np.savez_compressed(options.output, **{name: array.astype(np.float16) for name, array in weights.items()})


if __name__ == "__main__":
    main()
