"""A scikit-learn estimator for each method."""

from isopleth.algorithms.methods import dbscan, hdbscan, level_set_tree
from isopleth.estimators.base import TreeClusterer


class HDBSCAN(TreeClusterer, method=hdbscan.METHOD): ...


class DBSCAN(TreeClusterer, method=dbscan.METHOD): ...


class LevelSetTree(TreeClusterer, method=level_set_tree.METHOD): ...
