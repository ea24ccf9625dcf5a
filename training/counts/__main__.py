"""Makes `count_model.npz` again: `./run python -m training.counts`. It takes about 8 minutes on one core."""

from pathlib import Path

import numpy as np

from isopleth.algorithms.auto import trial
from training import command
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


def train(count: int) -> dict[str, np.ndarray]:
    tables = [example(seed) for seed in range(count)]
    tables += [example(seed, kind) for kind, more in RARE.items() for seed in range(more * count // 100)]
    return ranking.fit([table for table in tables if table], np.random.default_rng(0))


def main(arguments: list[str] | None = None) -> None:
    shipped = Path(trial.__file__).with_name("count_model.npz")
    command.run(train, shipped, "--tables", TABLES, __doc__, arguments)


if __name__ == "__main__":
    main()
