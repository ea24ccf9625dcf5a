"""The records of one branch or cluster."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.hierarchy._nodes import outermost
from isopleth.algorithms.plots.scene import Scene
from isopleth.algorithms.quality.traits import describe, telling


@dataclass(frozen=True)
class NodeOrLabel:
    node: int | None = option("A node of the tree at the cut's `min_cluster_size`.", None, minimum=0)
    label: int | None = option("A cluster of the cut, or -1 for its noise.", None, minimum=-1)


def members(scene: Scene, choice: NodeOrLabel) -> np.ndarray:
    """The rows of the chosen node or cluster."""
    if choice.node is not None and choice.label is None:
        return _beneath(scene, choice.node)
    if choice.label is not None and choice.node is None:
        return _labelled(scene, choice.label)
    raise InputError("Give either node or label.", field="node")


def most_typical(scene: Scene, rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, in the order of a cluster's exemplars."""
    if scene.has_tree:
        ties = scene.tree_model.placement.point_of_row[rows]
        atypicality = np.where(ties < 0, np.inf, scene.tree_model.hierarchy.sparseness[ties])
    else:
        ties, atypicality = rows, -scene.labelling.probabilities[rows]
    if count < len(rows):
        kept = atypicality <= np.partition(atypicality, count)[count]
        rows, ties, atypicality = rows[kept], ties[kept], atypicality[kept]
    return rows[np.lexsort((ties, atypicality))[:count]]


def _beneath(scene: Scene, node: int) -> np.ndarray:
    condensed = scene.condensed
    if node >= len(condensed):
        detail = (
            f"At min_cluster_size={scene.min_size} the tree has {len(condensed):,} nodes, counted from 0."
        )
        raise InputError(detail, field="node")
    _, holders = outermost(condensed, np.arange(len(condensed)) == node)
    is_held = np.append(holders >= 0, False)[condensed.exit_nodes]
    return np.flatnonzero(scene.tree_model.placement.by_row(is_held, False))


def _labelled(scene: Scene, label: int) -> np.ndarray:
    ranks = [-1] if label == -1 else np.flatnonzero(scene.numbers == label).tolist()
    if not ranks:
        raise InputError(f"This cut has no cluster {label}.", field="label")
    return np.flatnonzero(scene.labelling.labels == ranks[0])


def records_of(scene: Scene, rows: np.ndarray) -> pa.Table:
    """One row for each member: its values, or the size of its group."""
    records = scene.model.records
    if (groups := scene.model.group_of_row) is None:
        return records.take(rows)
    return pa.table({"rows": np.bincount(groups)[rows]})


def description(scene: Scene, rows: np.ndarray) -> list:
    """What sets these rows apart from the other records, in any column, compared or not."""
    labels, records = np.full(len(scene.labelling.labels), -1), scene.model.records
    labels[rows] = 0
    if (groups := scene.model.group_of_row) is not None:
        labels = labels[groups]
    has_others = 0 < np.count_nonzero(labels == 0) < len(labels)
    return telling(describe(records, labels, 1)[0]) if has_others else []
