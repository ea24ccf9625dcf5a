"""What fits return. A model is frozen, and answers a cut with a `Labelling`.

Model
    DedupModel
    DistanceModel           compares records by a distance
        TreeModel           holds a merge tree: DensityModel, LinkageModel
        FlatModel           has one set of labels: also PrototypeModel, CliqueModel
        OutliersModel
"""
