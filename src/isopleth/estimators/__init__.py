"""A scikit-learn estimator for each method."""

from isopleth.algorithms.methods import (
    agglomerative,
    dbscan,
    divisive,
    gaussian_mixture,
    hdbscan,
    kmeans,
    kmedoids,
    level_set_tree,
    mean_shift,
    outliers,
    spectral,
)
from isopleth.estimators.base import Clusterer, Labeller, TreeClusterer


class HDBSCAN(TreeClusterer, method=hdbscan.METHOD): ...


class DBSCAN(TreeClusterer, method=dbscan.METHOD): ...


class LevelSetTree(TreeClusterer, method=level_set_tree.METHOD): ...


class Agglomerative(TreeClusterer, method=agglomerative.METHOD): ...


class Divisive(TreeClusterer, method=divisive.METHOD): ...


class KMeans(Clusterer, method=kmeans.METHOD): ...


class KMedoids(Clusterer, method=kmedoids.METHOD): ...


class GaussianMixture(Clusterer, method=gaussian_mixture.METHOD): ...


class Spectral(Clusterer, method=spectral.METHOD): ...


class MeanShift(Clusterer, method=mean_shift.METHOD): ...


class Outliers(Labeller, method=outliers.METHOD): ...
