"""A condensed tree as a table, one row for each node."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.hierarchy.hierarchy import Hierarchy


def finite(values: np.ndarray) -> pa.Array:
    """Null in place of what JSON cannot hold."""
    return pa.array(values, mask=~np.isfinite(values))


def node_table(hierarchy: Hierarchy, min_size: int) -> pa.Table:
    """A root starts at level 0, which has no logarithm and no distance."""
    condensed = hierarchy.condense_tree(min_size)
    children = np.argsort(condensed.parents, kind="stable")[condensed.root_count :]
    columns = {
        "id": np.arange(len(condensed)),
        "parent": pa.array(condensed.parents, mask=condensed.parents < 0),
        "children": pa.ListArray.from_arrays(np.append(0, np.cumsum(condensed.child_counts)), children),
        "size": condensed.sizes,
        "stability": finite(condensed.stabilities),
    }
    for edge, heights in (("start", condensed.births), ("end", hierarchy.ends(condensed))):
        levels, bounded = hierarchy.levels(heights), np.isfinite(heights)
        columns[f"{edge}_level"] = finite(np.where(bounded & (levels < np.finfo(float).tiny), np.nan, levels))
        columns[f"{edge}_log_level"] = finite(hierarchy.log_levels(heights))
        columns[f"{edge}_mass"] = np.where(bounded, hierarchy.masses(heights), 0)
        columns[f"{edge}_distance"] = finite(heights)
    return pa.table(columns)
