"""Makes `tail_model.npz` again: `./run python -m training.outliers`. It takes about 3 minutes on one core."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from isopleth.algorithms.outliers import tail_model
from training import command
from training.cuts import descent
from training.cuts.examples import Rows
from training.outliers.examples import batch, clean_rows, robust_rows

BATCHES = 6000
EPOCHS = 25
WIDTHS = 64, 64, tail_model.OUTPUTS
# Each network, what makes its rows, and the share of the anchor's p-value below which errors matter less.
STAGES = {"robust": (robust_rows, 2e-4), "clean": (clean_rows, 1e-5)}
# A true chance counts as at most this multiple of the predicted one, or rare samples would decide every step.
MAX_RATIO = 300
RISES = tail_model.RISES.astype(np.float32)


def relative_loss(outputs: np.ndarray, targets: np.ndarray, floor: float) -> np.ndarray:
    """The gradient of the Itakura-Saito divergence. The mean chance minimizes it, however small that is."""
    predicted = np.exp(-(np.logaddexp(0, outputs) @ RISES).clip(max=40))
    errors = np.minimum((targets - predicted) / (predicted + floor), MAX_RATIO)
    return errors[:, : tail_model.OUTPUTS] @ RISES[:, : tail_model.OUTPUTS].T * expit(outputs)


def train(batches: int) -> dict[str, np.ndarray]:
    weights: dict[str, np.ndarray] = {}
    rng = np.random.default_rng(0)
    for name, (rows_of, floor) in STAGES.items():
        found = (rows_of(batch(rng), weights) for _ in range(batches))
        rows = Rows(*map(np.concatenate, zip(*found, strict=True)))
        weights |= descent.fit(name, rows, EPOCHS, rng, partial(relative_loss, floor=floor), WIDTHS)
        print(f"{name}: {len(rows.targets):,} samples", flush=True)
    return weights


def main(arguments: list[str] | None = None) -> None:
    shipped = Path(tail_model.__file__).with_suffix(".npz")
    command.run(train, shipped, "--batches", BATCHES, __doc__, arguments)


if __name__ == "__main__":
    main()
