"""The command line of a script that trains one model."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

import numpy as np


def run(
    train: Callable[[int], dict[str, np.ndarray]],
    shipped: Path,
    option: str,
    default: int,
    description: str | None,
    arguments: list[str] | None,
) -> None:
    """`option` says how many examples `train` generates. Its weights are saved in half precision."""
    parser = ArgumentParser(description=description)
    parser.add_argument(option, dest="count", type=int, default=default, help="how many to generate")
    parser.add_argument("--output", type=Path, default=shipped, help="by default, the shipped model")
    options = parser.parse_args(arguments)
    halved = {name: array.astype(np.float16) for name, array in train(options.count).items()}
    np.savez_compressed(options.output, **halved)
