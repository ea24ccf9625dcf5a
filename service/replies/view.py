"""A scene as JSON, for a page that draws it itself."""

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.methods.models.labelling import NOISE
from isopleth.algorithms.plots.outline import outline, usual_axis
from isopleth.algorithms.plots.scene import PALETTE, Scene
from isopleth.algorithms.plots.words import cluster_words
from isopleth.service.replies.names import each_with_name

MAX_LISTED = 60


def view(scene: Scene) -> Json:
    largest = range(min(len(scene.sizes), MAX_LISTED))
    ranks = scene.sampled_ranks
    return {
        "cut": scene.cut.settings(),
        "cuts": scene.model.cuts,
        "summary": {
            "rows": len(scene.labelling.labels),
            "clusters": len(scene.sizes),
            "noise": scene.labelling.noise,
        },
        "total_size": scene.sizes.sum().item() + scene.labelling.noise,
        "palette": PALETTE,
        "clusters": _entries(scene, [*largest, *_noise(scene)]),
        "labels": np.append(scene.numbers.astype(object), [None, -1])[ranks].tolist(),
        "colours": scene.colours[ranks].tolist(),
        "tree": _tree(scene) if scene.has_tree else None,
    }


def legend(scene: Scene, search: str | None, span: slice) -> tuple[list[Json], int]:
    """A span of the clusters that are found, the largest first and noise last, and how many are found."""
    words, names = [*cluster_words(scene), []], scene.names or {}
    ranks, labels = [*range(len(scene.sizes)), *_noise(scene)], [*scene.numbers.tolist(), NOISE]
    if wanted := (search or "").casefold().split():

        def is_found(rank: int) -> bool:
            text = " ".join([names.get(labels[rank], ""), *words[rank]]).casefold()
            return all(part == str(labels[rank]) or part in text for part in wanted)

        ranks = list(filter(is_found, ranks))
    shown = zip(ranks[span], _entries(scene, ranks[span]), strict=True)
    return [entry | {"words": words[rank]} for rank, entry in shown], len(ranks)


def _noise(scene: Scene) -> list[int]:
    return [NOISE] if scene.labelling.noise else []


def _entries(scene: Scene, ranks: list[int]) -> list[Json]:
    def entry(rank: int) -> Json:
        label = NOISE if rank == NOISE else int(scene.numbers[rank])
        size = scene.labelling.noise if rank == NOISE else scene.sizes[rank].item()
        return {"label": label, "size": size, "colour": int(scene.colours[rank])}

    return each_with_name(list(map(entry, ranks)), scene.names)


def _tree(scene: Scene) -> Json:
    axis = usual_axis(scene)
    return {
        "min_cluster_size": scene.min_size,
        "axis": {"measure": axis.measure, "is_log": axis.is_log, "start": axis.start, "end": axis.end},
        "level": None if scene.height is None else float(axis.of(scene.height)),
        "branches": list(map(vars, outline(scene, axis))),
        "hidden_leaves": scene.branches.hidden_leaves,
    }
