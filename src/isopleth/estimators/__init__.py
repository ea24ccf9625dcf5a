"""A scikit-learn estimator for each method."""

from isopleth.algorithms.methods import (
    agglomerative,
    clique,
    dbscan,
    dedup,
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
from isopleth.estimators.base import Clusterer, TreeClusterer
from isopleth.estimators.centres import CentreClusterer, LinkageClusterer, MeansClusterer, MedoidsClusterer
from isopleth.estimators.detector import OutlierDetector
from isopleth.estimators.entities import Matcher


class HDBSCAN(TreeClusterer, method=hdbscan.METHOD): ...


class DBSCAN(TreeClusterer, method=dbscan.METHOD): ...


class LevelSetTree(TreeClusterer, method=level_set_tree.METHOD): ...


class Agglomerative(LinkageClusterer, method=agglomerative.METHOD): ...


class Divisive(LinkageClusterer, method=divisive.METHOD): ...


class KMeans(MeansClusterer, method=kmeans.METHOD): ...


class KMedoids(MedoidsClusterer, method=kmedoids.METHOD): ...


class GaussianMixture(CentreClusterer, method=gaussian_mixture.METHOD): ...


class Spectral(Clusterer, method=spectral.METHOD): ...


class MeanShift(CentreClusterer, method=mean_shift.METHOD): ...


class Clique(Clusterer, method=clique.METHOD): ...


class Dedup(Matcher, method=dedup.METHOD): ...


class Outliers(OutlierDetector, method=outliers.METHOD): ...
