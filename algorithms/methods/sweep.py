"""Clusters and noise over a range of one cut setting."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.methods.models.tree_model import TreeModel

Setting = Literal[
    "min_cluster_size", "max_cluster_size", "k", "eps", "epsilon", "level", "log_level", "mass", "threshold"
]
WHOLE = ("min_cluster_size", "max_cluster_size", "k")
USUAL_RANGES = {"k": (1, 20), "mass": (0.0, 0.95), "threshold": (0.05, 0.95)}


@dataclass(frozen=True)
class Sweep:
    over: Setting = option("The cut setting that varies.", "min_cluster_size")
    start: float | None = option(
        "Its first value. By default, it is chosen from the tree.", None, minimum=-1e300, maximum=1e300
    )
    stop: float | None = option(
        "Its last value. By default, it is chosen from the tree.", None, minimum=-1e300, maximum=1e300
    )
    steps: int = option("How many values, at most.", 20, minimum=1, maximum=200)
    spacing: Literal["linear", "log"] | None = option(
        "Equal steps or equal ratios. The default is linear if start and stop are given.", None
    )


@dataclass(frozen=True)
class Step:
    value: float
    clusters: int | None
    noise: int | None
    largest: int | None
    error: str | None = None


def sweep(model: Model, cut: Cut, options: Sweep) -> list[Step]:
    """A value that the tree cannot answer gets an `error`, unless none can be answered."""
    if options.over in cut.settings():
        raise InputError(f"{options.over} is swept: give start and stop, not a value.", field=options.over)
    steps, refusals = [], []
    values, progress = _values(model, options), Progress(threads=1)
    for done, value in enumerate(values):
        progress.report(done / len(values))
        try:
            found = model.label(model.resolve(parse(Cut, cut.settings() | {options.over: value})))
            steps.append(Step(value, len(found.sizes), found.noise, int(found.sizes.max(initial=0))))
        except InputError as error:
            refusals.append(error)
            steps.append(Step(value, None, None, None, error.detail))
    if len(refusals) == len(steps):
        raise refusals[0]
    return steps


def _values(model: Model, options: Sweep) -> list[float]:
    start, stop, by_ratio = options.start, options.stop, options.spacing == "log"
    if start is None or stop is None:
        low, high = _usual_range(model, options.over)
        start, stop = low if start is None else start, high if stop is None else stop
        by_ratio |= (
            not options.spacing and options.over not in (*USUAL_RANGES, "log_level") and min(start, stop) > 0
        )
    if options.over in WHOLE and not 0 < min(start, stop) <= max(start, stop) < 2**31:
        raise InputError(f"start and stop must be from 1 to {2**31 - 1:,} for {options.over}.", field="start")
    if by_ratio and min(start, stop) <= 0:
        raise InputError("spacing=log needs a start and a stop above 0.", field="spacing")
    values = (np.geomspace if by_ratio else np.linspace)(start, stop, options.steps).tolist()
    # 0.3 is reported, and cut at, as 0.3; the ends stay as they are, since they may be limits.
    values[1:-1] = [float(f"{value:.12g}") for value in values[1:-1]]
    return list(dict.fromkeys(map(round, values) if options.over in WHOLE else values))


def _usual_range(model: Model, setting: str) -> tuple[float, float]:
    if setting in USUAL_RANGES:
        return USUAL_RANGES[setting]
    hierarchy = model.as_kind(TreeModel, "tree to sweep").hierarchy
    tree = hierarchy.tree
    if setting in WHOLE:
        return 2, max(tree.records // (4 if setting == "min_cluster_size" else 1), 2)
    heights = tree.heights[tree.heights > 0] if tree.heights.any() else np.ones(1)
    ends = np.minimum(heights[[len(heights) // 10, -1]], hierarchy.max_distance)
    if setting in ("level", "log_level"):
        ends = (hierarchy.levels if setting == "level" else hierarchy.log_levels)(ends[::-1]).clip(max=1e300)
    return float(ends[0]), float(ends[1])
