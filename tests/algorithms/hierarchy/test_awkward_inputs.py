"""Random small tables full of ties, copies and gaps, under random settings."""

import json

import numpy as np
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from tests.support.density import fit, predicted
from tests.support.fitting import clusters_of, labels, report, restored


def random_fit(rng):
    rows, width = rng.choice([2, 3, 7, 30, 200]), rng.integers(1, 4)
    data = np.round(rng.normal(size=(rows, width)) * rng.choice([0.3, 2, 1000]))
    data[1:][rng.random((rows - 1, width)) < rng.choice([0, 0.25])] = np.nan
    terms = [{"fields": [f"x{i}"], "metric": "euclidean", "scale": 1} for i in range(width)]
    k, far = int(rng.choice([1, 2, 3, 9])), rng.choice([None, 1.0, 500.0])
    algorithm, params = [
        ("hdbscan", {"min_samples": k, "max_distance": far}),
        ("dbscan", {"min_samples": k, "eps": far or 2}),
        ("level_set_tree", {}),
    ][rng.integers(3)]
    return data, algorithm, fit(data, algorithm, terms, **params)


def random_cuts(rng):
    k = int(rng.integers(1, 4))
    yield {}
    yield {"cut": "auto"}
    for cut in (
        {"cut": "eom", "allow_single_cluster": True, "epsilon": rng.choice([0, 1.0])},
        {"cut": "leaf", "epsilon": rng.choice([0, 1.0])},
        {"eps": rng.choice([0, 1.0])},
        {"mass": rng.choice([0, 0.4, 1])},
        {"level": rng.choice([0, 0.1, 1, 1e300])},
        *({"cut": kind, "k": k} for kind in ("count", "first_k", "k_level")),
    ):
        yield cut | {"min_cluster_size": rng.choice([None, 1, 2, 6]), "noise": rng.choice([None, "nearest"])}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [*range(100), 166, 302, 360])
def test_every_answer_is_consistent_or_a_clear_refusal(seed):
    rng = np.random.default_rng(seed)
    try:
        data, algorithm, model = random_fit(rng)
    except InputError as error:
        assert error.field == "params.k"
        return
    stored, order = restored(model), np.random.default_rng(0).permutation(len(data))
    shuffled = fit(data[order], algorithm, report(model)["distance"], **report(model)["params"])
    json.dumps(stored.tree().to_pylist(), allow_nan=False)
    for cut in random_cuts(rng):
        try:
            reply = clusters_of(stored, **cut)
        except InputError as error:
            assert error.code == "invalid_cut"
            assert cut.get("cut") == "count" or cut.keys() & {"eps", "mass", "level"}
            continue
        json.dumps([reply, stored.labels(Cut(**cut)).to_pylist()], allow_nan=False)
        found = labels(model, **cut)
        assert [cluster["size"] for cluster in reply["clusters"]] == np.bincount(found[found >= 0]).tolist()
        assert (labels(shuffled, **cut) == found[order]).all()
        assert (predicted(stored, data, **reply["cut"]) == found).all()
        assert len(predicted(stored, data + 0.5, **cut)) == len(data)
