"""Makes `cut_model.npz` again: `./run python -m training.cuts`. It takes about 20 minutes on one core.

Each network learns from what those before it choose, so the tables are generated once for each.
"""

from pathlib import Path

import numpy as np

from isopleth.algorithms.auto import cut_model
from training import command
from training.cuts import descent
from training.cuts.examples import Rows, branch_rows, example, noise_rows

TABLES = 13_000
EPOCHS = 25
# Each network, and what makes its rows.
STAGES = {"first": branch_rows, "second": branch_rows, "noise": noise_rows}


def train(tables: int) -> dict[str, np.ndarray]:
    weights: dict[str, np.ndarray] = {}
    for name, rows_of in STAGES.items():
        found = filter(None, (rows_of(example(seed), weights) for seed in range(tables)))
        rows = Rows(*map(np.concatenate, zip(*found, strict=True)))
        weights |= descent.fit(name, rows, EPOCHS, np.random.default_rng(0))
        print(f"{name}: {len(rows.targets):,} rows", flush=True)
    return weights


def main(arguments: list[str] | None = None) -> None:
    shipped = Path(cut_model.__file__).with_suffix(".npz")
    command.run(train, shipped, "--tables", TABLES, __doc__, arguments)


if __name__ == "__main__":
    main()
