"""The classes that the methods' models extend. A model answers a cut with a `Labelling`.

DistanceModel               holds the distance, and builds every reply
    TreeModel               holds a merge tree: any cut is a read of it
        DensityModel        level_set_tree; as a ReachabilityModel, hdbscan and dbscan
        LinkageModel        agglomerative, divisive
    FlatModel               has one set of labels: spectral, clique
        CoordinateModel     learns centres in the fields' units: mean_shift, kmeans, gaussian_mixture
        PrototypeModel      labels a record by its best prototype: kmedoids, kmeans, gaussian_mixture
"""
