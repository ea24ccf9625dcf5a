import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score

from isopleth.algorithms.auto.distance import learn_distance
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.neighbors import approximate, planner
from isopleth.algorithms.neighbors.approximate import ApproximateSpace
from isopleth.algorithms.neighbors.pairs import paired
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.tables.columns import vector_column
from tests.support.metrics.text_references import families

ROWS, K = 3000, 6
RNG = np.random.default_rng(0)
GROUPS = RNG.integers(12, size=ROWS)
VECTORS = RNG.normal(size=(12, 40))[GROUPS] + RNG.normal(size=(ROWS, 6)) @ RNG.normal(size=(6, 40)) / 20
RECORDS = pa.table(
    {
        "vector": vector_column(VECTORS),
        "name": ["".join(letters) for letters in families(RNG, ROWS, "abcdefghij", 20)],
        "price": pa.array(RNG.random(ROWS), mask=RNG.random(ROWS) < 0.2),
    }
)
NAME = {"fields": ["name"], "metric": "levenshtein"}
VECTOR = {"fields": ["vector"], "metric": "cosine"}
DISTANCES = {
    "vectors": [VECTOR],
    "names": [NAME],
    "grams": [{**NAME, "metric": "jaccard", "tokens": "chars:2"}],
    "composite": [NAME, VECTOR, {"fields": ["price"], "metric": "euclidean"}],
}


@pytest.fixture(autouse=True)
def small_tables_count_as_large(monkeypatch):
    monkeypatch.setattr(approximate, "POINTS_PER_NEIGHBOUR", 50)


def searched(kind, distance, records=RECORDS, max_distance=np.inf, threads=2):
    progress = Progress(threads=threads)
    space = kind(learn_distance(records, Request(distance=distance), progress)[1], progress)
    neighbours = space.nearest(K, progress, max_distance)
    return space, neighbours, space.spanning_forest(neighbours, progress, max_distance)


@pytest.mark.parametrize("name", DISTANCES)
def test_finds_nearly_all_neighbours_at_their_true_distances(name):
    space, found, forest = searched(ApproximateSpace, DISTANCES[name])
    _, truth, least = searched(Space, DISTANCES[name])
    assert space.plan().index == "neighbour_graph"
    owners = np.arange(space.size).repeat(K)
    measured = paired(space.points.take(owners), space.points.take(found.indices.ravel()))
    np.testing.assert_array_equal(found.distances.ravel(), measured)
    assert (np.diff(np.sort(found.indices)) > 0).all()
    assert (found.core_distances >= truth.core_distances).all()
    assert (found.core_distances == truth.core_distances).mean() > 0.85
    assert len(forest.a) == space.size - 1
    assert 1 - 1e-12 <= forest.weights.sum() / least.weights.sum() < 1.03


def test_a_poor_search_reports_its_poor_recall(monkeypatch):
    monkeypatch.setattr(approximate, "MAX_PIVOT_ROUNDS", 1)
    monkeypatch.setattr(approximate, "MAX_LINKED_ROUNDS", 1)
    monkeypatch.setattr(approximate, "FIRST_DEGREE", 1)
    space, found, _ = searched(ApproximateSpace, [NAME])
    truth = searched(Space, [NAME])[1]
    recall = (found.distances[:, 1:] <= truth.distances[:, -1:]).mean()
    assert recall < 0.9
    assert space.plan().recall == pytest.approx(recall, abs=0.05)


def test_near_copies_are_told_apart_where_rounding_would_not():
    rng = np.random.default_rng(2)
    records = pa.table(
        {"vector": vector_column(VECTORS[:75].repeat(40, axis=0) + rng.normal(0, 1e-7, (ROWS, 40)))}
    )
    found, truth = (searched(kind, [VECTOR], records)[1] for kind in (ApproximateSpace, Space))
    assert (found.core_distances == truth.core_distances).mean() > 0.95


@pytest.mark.parametrize("term", [NAME, VECTOR])
def test_row_order_and_threads_change_nothing(term, monkeypatch):
    monkeypatch.setattr(approximate, "LARGE_CELL", 100)
    _, _, forest = searched(ApproximateSpace, [term])
    shuffled = RECORDS.take(np.random.default_rng(1).permutation(ROWS))
    _, _, again = searched(ApproximateSpace, [term], shuffled, threads=1)
    np.testing.assert_equal(forest, again)


@pytest.mark.parametrize("radius", [1e-9, 0.003])
def test_nothing_passes_the_radius(radius):
    _, found, forest = searched(ApproximateSpace, [VECTOR], max_distance=radius)
    _, truth, least = searched(Space, [VECTOR], max_distance=radius)
    assert ((found.distances <= radius) == (found.indices >= 0)).all()
    assert (found.indices >= 0).sum() == pytest.approx((truth.indices >= 0).sum(), rel=0.02)
    assert (forest.weights <= radius).all()
    assert len(forest.a) == pytest.approx(len(least.a), rel=0.02)


def test_the_exact_search_runs_where_an_index_applies():
    plan = searched(ApproximateSpace, [NAME], max_distance=2)[0].plan(2)
    assert (plan.index, plan.recall) == ("signature_tree", 1)


def test_too_few_records_for_the_graph_are_held_to_the_limit_on_time(monkeypatch):
    monkeypatch.setattr(planner, "MAX_FIT_SECONDS", 0)
    with pytest.raises(InputError, match="all pairs"):
        searched(ApproximateSpace, [NAME], RECORDS[:100])


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("hdbscan", {"min_cluster_size": 100}),
        ("dbscan", {"eps": 0.1}),
        ("level_set_tree", {"k": 10, "prune_threshold": 130}),
    ],
)
def test_a_model_reports_its_recall(api, algorithm, params):
    dataset = api.upload(RECORDS)
    model = api.fit(
        dataset=dataset, algorithm=algorithm, params=params, distance=[VECTOR], neighbors="approximate"
    )
    assert model["plan"]["index"] == "neighbour_graph"
    assert model["recall"] > 0.95
    labels = api.labels(model["id"])
    assert adjusted_rand_score(GROUPS, labels) > 0.99
    assert [row["label"] for row in api.predict(model["id"], RECORDS[:20])] == labels[:20]


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_a_fit_neither_changes_the_callers_vectors_nor_searches_them_later(metric):
    vectors = VECTORS.copy()
    space, _, _ = searched(
        ApproximateSpace, [{**VECTOR, "metric": metric}], pa.table({"vector": vector_column(vectors)})
    )
    np.testing.assert_array_equal(vectors, VECTORS)
    queries = space.points_at(np.arange(50))
    before = space.nearest(K, Progress(), queries=queries).distances
    vectors[:] = 1
    np.testing.assert_array_equal(space.nearest(K, Progress(), queries=queries).distances, before)
