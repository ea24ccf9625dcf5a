"""A sentence model of a few kilobytes, and texts on its topics."""

import json

import numpy as np
import pytest

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.request import DEFAULT_SENTENCE_MODEL
from isopleth.algorithms.distances.sentence_model import ModelFiles

TOPICS = [
    ["rain", "snow", "storm", "cloud", "wind", "frost"],
    ["loan", "bank", "debt", "credit", "fee", "rate"],
    ["goal", "match", "team", "coach", "score", "league"],
]
WORDS = ["[UNK]", *(word for topic in TOPICS for word in topic)]
WIDTH, MAX_TOKENS = 8, 16


def default_model():
    """Its files. The test is skipped where they cannot be had."""
    try:
        return ModelFiles.find(DEFAULT_SENTENCE_MODEL)
    except InputError as error:
        pytest.skip(error.detail)


def word_vectors(seed=0):
    """The words of a topic lie close together."""
    vectors = np.random.default_rng(seed).normal(scale=0.15, size=(len(WORDS), WIDTH))
    for topic, words in enumerate(TOPICS):
        vectors[[WORDS.index(word) for word in words], topic] += 1
    return vectors.astype(np.float32)


def write_model(folder, seed=0, pooling=None):
    """Each token's state is its word's vector. Returns the model's name."""
    from onnx import TensorProto, helper, numpy_helper, save
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.WhitespaceSplit()
    graph = helper.make_graph(
        [helper.make_node("Gather", ["vectors", "input_ids"], ["last_hidden_state"])],
        "words",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        [numpy_helper.from_array(word_vectors(seed), "vectors")],
    )
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    save(network, folder / "onnx" / "model.onnx")
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": MAX_TOKENS}))
    if pooling:
        (folder / "1_Pooling").mkdir(exist_ok=True)
        (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    return str(folder)


def embedded(text):
    """What that model makes of a text, before it is normalised."""
    numbers = [WORDS.index(word) if word in WORDS else 0 for word in text.lower().split()[:MAX_TOKENS]]
    return word_vectors()[numbers].mean(axis=0).astype(float)


def topic_texts(each=40, seed=0):
    """The texts, and the topic of each."""
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(TOPICS)), each)
    return [" ".join(rng.choice(TOPICS[topic], rng.integers(4, 9))) for topic in truth], truth
