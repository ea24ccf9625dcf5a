import json
import os
import subprocess
import sys
from copy import copy

import numpy as np
import pytest
from scipy.special import erf, softmax

from isopleth.algorithms.core.instruction_sets import CHOSEN, SUPPORTED
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.distances.bert import Bert
from isopleth.algorithms.distances.onnx_network import OnnxNetwork
from isopleth.algorithms.distances.sentence_model import CONFIG, ModelFiles, SentenceModel
from isopleth.algorithms.distances.simd.transformer import Linear, add_and_norm, attend
from tests.support.sentences import default_model, topic_texts

TEXTS = [*topic_texts(each=15)[0], "", "?", "naïve café 東京", "A long text, which is cut. " * 60]
DIGEST = """
import hashlib, numpy as np
from isopleth.algorithms.distances.simd.transformer import Linear, add_and_norm, attend
normal = lambda *shape: np.random.default_rng(0).standard_normal(shape, np.float32)
states = attend(Linear(normal(64, 192), normal(192))(normal(41, 64) / 4, True), np.array([1, 7, 33]), 2)
add_and_norm(states, normal(41, 64), normal(64), normal(64), 1e-12)
print(hashlib.sha1(states).hexdigest())
"""


own_kernels = pytest.mark.skipif(CHOSEN == "plain", reason="this build leaves every model to onnxruntime")


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("rows", [1, 6, 13])
def test_a_linear_layer_is_near_the_exact_product(rows):
    weights, bias, states = normal(192, 128) / 8, normal(128), normal(rows, 192)
    exact = states.astype(float) @ weights + bias
    assert Linear(weights, bias)(states) == pytest.approx(exact, abs=2e-3)
    gelu = exact * (1 + erf(exact / 2**0.5)) / 2
    assert Linear(weights, bias)(states, with_gelu=True) == pytest.approx(gelu, abs=2e-3)


def test_parallel_vectors_and_lone_values_do_not_overflow():
    states = np.float32([np.ones(4096), -1e6 * np.eye(1, 4096)[0], np.zeros(4096)])
    weights = np.tile(states.T[:, :2], 32)
    exact = states.astype(float) @ weights
    assert Linear(weights, np.zeros(64, np.float32))(states) == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize("spread", [1, 30])
def test_attention_stays_within_each_text(spread):
    lengths = np.array([17, 1, 40, 6])
    projected = normal(lengths.sum(), 3 * 64) * np.float32(np.repeat([spread, 1, 1], 64))
    exact = []
    for text in np.split(projected.astype(float), lengths.cumsum()[:-1]):
        queries, keys, values = text.reshape(len(text), 3, 2, 32).transpose(1, 2, 0, 3)
        exact.append(np.hstack(softmax(queries @ keys.transpose(0, 2, 1) / 32**0.5, axis=2) @ values))
    assert attend(projected, lengths, 2) == pytest.approx(np.vstack(exact), abs=1e-4)


def test_layer_normalisation():
    states, added, gain = normal(5, 64), normal(6, 64)[1:] + 9, normal(64)
    total = states.astype(float) + added
    exact = (total - total.mean(axis=1, keepdims=True)) / total.std(axis=1, keepdims=True) * gain + gain[::-1]
    add_and_norm(states, added, gain, gain[::-1].copy(), 1e-12)
    assert states == pytest.approx(exact, abs=1e-5)


def test_every_build_gives_the_same_bits():
    command = [sys.executable, "-c", DIGEST]
    digests = {
        subprocess.check_output(command, env=os.environ | {"ISOPLETH_SIMD": each}) for each in SUPPORTED
    }
    assert len(digests) == 1


@own_kernels
def test_the_default_models_vectors_fit_those_that_its_network_gave_stored_models():
    files = default_model()
    plain = copy(model := files.load())
    plain.network = OnnxNetwork(files.network)
    assert isinstance(model.network, Bert)
    ours, theirs = model.embed(TEXTS, SERIAL), plain.embed(TEXTS, SERIAL)
    assert (np.linalg.norm(ours - theirs, axis=1) < 2e-3 * np.linalg.norm(theirs, axis=1)).all()


@own_kernels
def test_a_vector_depends_on_its_text_alone():
    model = default_model().load()
    alone = np.vstack([model.embed([text], SERIAL) for text in TEXTS])
    assert np.array_equal(model.embed(TEXTS, SERIAL), alone)
    assert np.array_equal(model.embed(TEXTS[::-1], Progress(threads=3))[::-1], alone)


def test_the_plain_build_leaves_bert_to_onnxruntime(monkeypatch):
    monkeypatch.setattr("isopleth.algorithms.core.instruction_sets.CHOSEN", "plain")
    assert isinstance(SentenceModel(default_model()).network, OnnxNetwork)


@pytest.mark.parametrize(
    "untrue", [{"num_hidden_layers": 5}, {"num_hidden_layers": 7}, {"hidden_size": None}]
)
def test_a_network_that_is_not_what_its_config_says_is_run_as_it_is(untrue, tmp_path):
    files = default_model()
    for name in ("onnx", "tokenizer.json"):
        (tmp_path / name).symlink_to(files.folder / name)
    (tmp_path / CONFIG).write_text(json.dumps(files.settings(CONFIG) | untrue))
    assert isinstance(ModelFiles.find(str(tmp_path)).load().network, OnnxNetwork)
