"""A scene as JSON, for a page that draws it itself."""

import numpy as np

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.plots.outline import outline, usual_axis
from isopleth.algorithms.plots.scene import PALETTE, Scene
from isopleth.service.replies.names import each_with_name

MAX_LISTED = 60


def view(scene: Scene) -> Json:
    columns = (column[:MAX_LISTED].tolist() for column in (scene.numbers, scene.sizes, scene.colours[:-2]))
    listed = list(map(list, zip(*columns, strict=True)))
    if scene.labelling.noise:
        listed.append([-1, scene.labelling.noise, int(scene.colours[-1])])
    clusters = [{"label": label, "size": size, "colour": colour} for label, size, colour in listed]
    ranks = scene.sampled_ranks
    return {
        "cut": scene.cut.settings(),
        "cuts": scene.model.cuts,
        "summary": {
            "rows": len(scene.labelling.labels),
            "clusters": len(scene.sizes),
            "noise": scene.labelling.noise,
        },
        "palette": PALETTE,
        "clusters": each_with_name(clusters, scene.names),
        "labels": np.append(scene.numbers.astype(object), [None, -1])[ranks].tolist(),
        "colours": scene.colours[ranks].tolist(),
        "tree": _tree(scene) if scene.has_tree else None,
    }


def _tree(scene: Scene) -> Json:
    axis = usual_axis(scene)
    return {
        "min_cluster_size": scene.min_size,
        "axis": {"measure": axis.measure, "is_log": axis.is_log, "start": axis.start, "end": axis.end},
        "level": None if scene.height is None else float(axis.of(scene.height)),
        "branches": list(map(vars, outline(scene, axis))),
        "hidden_leaves": scene.branches.hidden_leaves,
    }
