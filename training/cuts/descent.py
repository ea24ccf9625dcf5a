"""Fits one network by Adam. It is small enough for plain numpy."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.special import expit

from training.cuts.examples import Rows

HIDDEN = 64, 32
BATCH = 512
LEARNING_RATE = 4e-3
WARM_UP_STEPS = 50
WEIGHT_DECAY = 0.2
# Adam's 1 - beta, for the mean of the gradients and of their squares.
MEAN_GAIN, SQUARE_GAIN = 0.1, 0.01
# Features are held between these quantiles of the training rows.
RANGE = 1e-4, 1 - 1e-4
# From a batch's outputs and targets to the gradient of each row's loss by its outputs.
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


def log_loss(log_odds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return expit(log_odds) - targets[:, None]


def fit(
    name: str,
    rows: Rows,
    epochs: int,
    rng: np.random.Generator,
    loss: Loss = log_loss,
    widths: tuple[int, int, int] = (*HIDDEN, 1),
    draw: Callable[[np.random.Generator], np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """The arrays that `networks.outputs` reads for the network of this name. `widths` are its layers'.

    `draw` picks the rows of a batch, for a loss that compares rows with each other.
    """
    low, high = np.quantile(rows.features[:: len(rows.features) // 200_000 + 1], RANGE, axis=0)
    mean, scale = rows.features.mean(axis=0, dtype=float), 1 / (rows.features.std(axis=0, dtype=float) + 0.01)
    bounds = np.array([low, high, mean, scale], np.float16).astype(np.float32)
    inputs = (rows.features.clip(*bounds[:2]) - bounds[2]) * bounds[3]
    targets, weights = (
        rows.targets.astype(np.float32),
        (rows.weights / rows.weights.mean()).astype(np.float32),
    )
    parameters = []
    for before, after in pairwise([inputs.shape[1], *widths]):
        parameters += [
            rng.normal(0, before**-0.5, (before, after)).astype(np.float32),
            np.zeros(after, np.float32),
        ]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    steps = epochs * (len(inputs) // BATCH + 1)
    for step in range(steps):
        batch = draw(rng) if draw else rng.integers(len(inputs), size=BATCH)
        rate = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
        found = gradients(parameters, inputs[batch], targets[batch], weights[batch], loss)
        for parameter, gradient, mean, square in zip(parameters, found, means, squares, strict=True):
            mean += MEAN_GAIN * (gradient - mean)
            square += SQUARE_GAIN * (gradient**2 + 1e-20 - square)
            parameter -= rate * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * parameter)
            # Subnormal numbers are slow.
            if step % 100 == 0:
                parameter[np.abs(parameter) < 1e-10] = mean[np.abs(mean) < 1e-20] = 0
    names = [f"{name}_{layer}{suffix}" for layer in range(len(widths)) for suffix in ("", "_bias")]
    return {f"{name}_inputs": bounds, **dict(zip(names, parameters, strict=True))}


def gradients(
    parameters: list[np.ndarray],
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    loss: Loss = log_loss,
) -> list[np.ndarray]:
    """The gradients of the mean loss. `parameters` are each layer's matrix and then its bias."""
    layers, values = list(zip(parameters[::2], parameters[1::2], strict=True)), [inputs]
    for matrix, bias in layers[:-1]:
        values.append(np.maximum(values[-1] @ matrix + bias, 0))
    errors = loss(values[-1] @ layers[-1][0] + layers[-1][1], targets) * weights[:, None] / len(inputs)
    found: list[np.ndarray] = []
    for (matrix, _), value in zip(layers[::-1], values[::-1], strict=True):
        found[:0] = value.T @ errors, errors.sum(axis=0)
        errors = errors @ matrix.T * (value > 0)
    return found
