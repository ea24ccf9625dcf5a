import os
import pickle
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score

import isopleth
from isopleth.algorithms import plots
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import DEFAULT_SENTENCE_MODEL
from isopleth.algorithms.distances import sentence_model
from isopleth.algorithms.distances.sentence_model import ModelFiles
from isopleth.algorithms.hierarchy.cut import FITTED
from isopleth.algorithms.methods.registry import method_named
from tests.support.distances import distances, learn, term
from tests.support.fitting import clusters_of, fit, labels, request_of, restored
from tests.support.sentences import TOPICS, default_model, topic_texts, write_model

TEXTS, TRUTH = topic_texts()
RECORDS = pa.table({"text": TEXTS})
NEW = pa.table({"text": ["snow frost", "team goal goal", " ", None]})


@pytest.fixture
def distance(tmp_path):
    return [term("semantic", "text", model=write_model(tmp_path / "model"))]


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("hdbscan", {}),
        ("dbscan", {"eps": 0.1}),
        ("kmeans", {"n_clusters": 3}),
        ("agglomerative", {"n_clusters": 3}),
    ],
)
def test_texts_cluster_by_topic_and_new_ones_are_placed(algorithm, params, distance):
    model = restored(fit(algorithm, RECORDS, distance, **params))
    found = labels(model)
    assert adjusted_rand_score(TRUTH, found) == 1
    assert model.predict(NEW)["label"].to_pylist() == [found[0], found[-1], None, None]
    for cluster in clusters_of(model, describe=True, quality=True)["clusters"]:
        words = {token["value"] for token in cluster["description"][0]["tokens"]}
        assert words == set(TOPICS[TRUTH[cluster["exemplars"][0]]])
        assert cluster["centre"]["text"] in TEXTS


def test_it_adds_up_with_other_terms(distance):
    prices = np.tile([1.0, 100], len(TEXTS) // 2) + np.random.default_rng(0).normal(size=len(TEXTS))
    records = RECORDS.append_column("price", [prices])
    model = fit("hdbscan", records, [*distance, term("euclidean", "price")], min_cluster_size=10)
    assert adjusted_rand_score(2 * TRUTH + (prices > 50), labels(model)) == 1
    assert [each.metric for each in model.explain(0, 41).terms] == ["semantic", "euclidean"]


def test_stored_records_need_no_model(distance):
    model = restored(fit("hdbscan", RECORDS, distance))
    shutil.rmtree(distance[0]["model"])
    assert model.predict(RECORDS)["label"].to_pylist() == labels(model).tolist()
    assert len(model.outliers()) == len(TEXTS)
    assert plots.figure(model, "scatter", FITTED).axes
    with pytest.raises(InputError, match="no folder") as refusal:
        model.predict(NEW)
    assert (refusal.value.code, refusal.value.field) == ("model_unavailable", "distance.0.model")


def test_a_model_whose_files_changed_is_not_mixed_with_the_old(distance, tmp_path):
    model = fit("hdbscan", RECORDS, distance)
    write_model(tmp_path / "model", seed=1)
    with pytest.raises(InputError, match="other files than at the fit"):
        model.predict(NEW)


@pytest.mark.parametrize("algorithm", ["hdbscan", "kmeans", "agglomerative", "outliers"])
def test_a_check_loads_no_model(algorithm):
    absent = [term("semantic", "text", model="/no/such/folder")]
    records = pa.table({"text": topic_texts(each=300)[0]})
    assert method_named(algorithm).check(records, request_of(algorithm, None, absent)).terms


@pytest.mark.parametrize("pooling", [{"pooling_mode_cls_token": True}, {"pooling_mode": "cls"}])
def test_the_models_own_pooling_is_used(pooling, tmp_path):
    distance = [term("semantic", "text", model=write_model(tmp_path, pooling=pooling))]
    found = distances({"text": ["rain loan", "rain goal team", "loan rain"]}, distance)
    assert found[0, 1] == 0
    assert found[0, 2] > 0.5


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("onnx/model.onnx", "not a network", "cannot be loaded"),
        ("tokenizer.json", "{", "cannot be loaded"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "pools its tokens by 'max'"),
    ],
)
def test_a_broken_model_is_named(file, content, message, tmp_path):
    name = write_model(tmp_path, pooling={"pooling_mode": "mean"})
    (tmp_path / file).write_text(content)
    with pytest.raises(InputError, match=message) as refusal:
        learn(RECORDS, [term("semantic", "text", model=name)])
    assert name in refusal.value.detail


def test_a_folder_with_no_network_says_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"needs the files tokenizer\.json and onnx/model\.onnx"):
        learn(RECORDS, [term("semantic", "text", model=str(tmp_path))])


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(sentence_model, "LIBRARIES", ("a_library_that_is_absent",))
    with pytest.raises(InputError, match=r"isopleth\[semantic\]"):
        fit("hdbscan", RECORDS, "semantic")


def test_an_estimator_keeps_its_embeddings(distance):
    frame = pd.DataFrame({"text": TEXTS})
    fitted = pickle.loads(pickle.dumps(isopleth.HDBSCAN(distance=distance).fit(frame)))
    assert fitted.predict(pd.DataFrame({"text": ["bank fee"]})) == fitted.labels_[40]
    shutil.rmtree(distance[0]["model"])
    assert (fitted.predict(frame) == fitted.labels_).all()


def test_a_failed_download_is_a_clear_error_on_the_command_line(tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

    pd.DataFrame({"text": TEXTS}).to_csv(tmp_path / "texts.csv", index=False)
    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "no_proxy": "*",
        }
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        command = [
            sys.executable,
            "-m",
            "isopleth",
            "cluster",
            tmp_path / "texts.csv",
            "--distance",
            "semantic",
            "--header=true",
        ]
        result = subprocess.run(command, env=inherited | settings, capture_output=True, text=True)
        hub.shutdown()
    assert result.returncode == 1
    assert f"{DEFAULT_SENTENCE_MODEL!r} could not be downloaded" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_default_model_knows_paraphrases():
    default_model()
    texts = [
        "My parcel never arrived",
        "The delivery has not come",
        "How do I reset my password?",
        "I forgot my login",
    ]
    found = distances({"text": [*texts, "word " * 5000]}, "semantic")
    assert np.argsort(found[:4], axis=1)[:, 1].tolist() == [1, 0, 3, 2]
    assert np.isfinite(found).all()


def test_a_fit_shows_its_progress_and_can_be_cancelled_while_it_embeds(distance, monkeypatch):
    def cancel_halfway(share):
        if share > 0.4:
            raise TimeoutError

    runs, run = [], sentence_model.SentenceModel._run
    monkeypatch.setattr(sentence_model.SentenceModel, "_run", lambda *given: runs.append(1) or run(*given))
    ModelFiles.find(distance[0]["model"]).load()
    runs.clear()
    with pytest.raises(TimeoutError):
        fit("hdbscan", RECORDS, distance, progress=Progress(cancel_halfway, threads=1))
    assert 0 < len(runs) < len({len(text.split()) for text in TEXTS})
