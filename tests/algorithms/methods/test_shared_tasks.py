"""A task that is made again from its recipe and arguments, as another worker does, gives the same bits."""

import numpy as np
import pyarrow as pa
import pytest

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.methods.shared_tasks import TASKS, restore_basis
from isopleth.algorithms.tables.columns import vector_column
from isopleth.service.replies.report import parts_of
from isopleth.service.store.codec import Encoded, decode
from tests.support.distances import PROGRESS, term
from tests.support.fitting import fit, table_of
from tests.support.metrics import references, text_references
from tests.support.sentences import topic_texts, write_model
from tests.support.splitting import ALWAYS

CASES = references.CASES + text_references.CASES


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    for change in ALWAYS:
        monkeypatch.setattr(*change)


def sent(state):
    return decode(Encoded(state).chunks())


def stored(model):
    return {name: b"".join(Encoded(state).chunks()) for name, state in parts_of(model).items()}


def shared_tasks(algorithm, records, distance=None, **others):
    """Fits alone, and with every chunk run on a copy, last first. Gives the arguments of the tasks."""
    seen = []

    def sharer(task, _):
        basis = restore_basis(sent(task.basis.recipe()), lambda: records, PROGRESS)
        assert basis.fingerprint == task.basis.fingerprint
        copy, whole = TASKS[task.kind](basis, task.chunks, **sent(task.arguments())), (0, task.chunks[-1][1])
        if task.reads_rows:
            copy.fill(whole, task.rows(whole))
        for span in reversed(task.chunks):
            copy.run(span)
            task.fill(span, sent({"rows": copy.rows(span)})["rows"])
        seen.append("pilot" if task.arguments().get("pilot") else task.kind)

    shared = fit(algorithm, records, distance, progress=Progress(threads=1, sharer=sharer), **others)
    assert stored(shared) == stored(fit(algorithm, records, distance, **others))
    return set(seen)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.metric)
def test_every_metric(case):
    records = case.sample(np.random.default_rng(0), 150)
    distance = [term(case.metric, *records.column_names, **case.options)]
    seen = shared_tasks("hdbscan", records, distance, min_samples=3, min_cluster_size=5)
    # Up to 16 distinct records are one chunk.
    assert "nearest" in seen or fit("hdbscan", records, distance, min_samples=3).data.space.size <= 16


def groups(rows, width, count=5):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, width))[rng.integers(count, size=rows)] * 6 + rng.normal(
        size=(rows, width)
    )


@pytest.mark.parametrize("limit", [{}, {"max_distance": 2.5}])
def test_rounds_and_their_pilots_among_ties_and_duplicates(limit, monkeypatch):
    monkeypatch.setattr("isopleth.algorithms.neighbors.index.CHUNKS", 32)
    records = table_of(groups(6000, 4).round())
    seen = shared_tasks("hdbscan", records, "euclidean", min_samples=4, **limit)
    assert seen >= {"nearest", "round"} | (set() if limit else {"pilot"})


@pytest.mark.parametrize(
    ("algorithm", "others"),
    [
        ("hdbscan", {"graph_layout": True}),
        ("hdbscan", {"request": {"reduce": {"method": "pca", "dimensions": 5}}}),
        ("hdbscan", {"request": {"neighbors": "approximate"}, "min_samples": 5}),
        ("hdbscan", {"request": {"weight_field": "weight"}, "min_samples": 5}),
        ("dbscan", {}),
        ("level_set_tree", {}),
        ("agglomerative", {"linkage": "single"}),
        ("spectral", {"n_clusters": 5}),
    ],
)
def test_wide_vectors_in_each_method(algorithm, others):
    records = pa.table({"x": vector_column(groups(400, 50)), "weight": np.arange(400) % 4})
    assert "nearest" in shared_tasks(algorithm, records, [term("euclidean", "x")], **others)


def test_texts(tmp_path):
    records, distance = (
        pa.table({"text": topic_texts()[0]}),
        [term("semantic", "text", model=write_model(tmp_path))],
    )
    assert shared_tasks("hdbscan", records, distance) >= {"embedding", "nearest", "round"}


def test_chunks_of_texts_give_each_text_its_own_vector(tmp_path, monkeypatch):
    records, distance = (
        pa.table({"text": topic_texts()[0]}),
        [term("semantic", "text", model=write_model(tmp_path))],
    )
    in_chunks = stored(fit("hdbscan", records, distance))
    monkeypatch.setattr("isopleth.algorithms.distances.embeddings.MIN_CHUNKS", 10**6)
    assert stored(fit("hdbscan", records, distance)) == in_chunks
