"""Embedding text with the default model, beside onnxruntime and any installed sentence-transformers."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.harness import Row, best_times, ratio_row
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import DEFAULT_SENTENCE_MODEL
from isopleth.algorithms.distances.onnx_network import OnnxNetwork
from isopleth.algorithms.distances.sentence_model import ModelFiles
from tests.support.real_data import DATA

SAME_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CORPORA = {
    "questions to a bank": ("wide/text/banking77.csv", 1000),
    "titles of programming questions": ("wide/text/stackoverflow.csv.gz", 1000),
    "news stories": ("text/reuters.csv.gz", 160),
}
MAX_GAP = 1e-5


def sentence_transformers(max_tokens: int, threads: int) -> Callable[[list[str]], np.ndarray]:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(threads)
    peer = SentenceTransformer(SAME_MODEL, device="cpu")
    peer.max_seq_length = max_tokens
    return peer.encode


def largest_gap(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a.astype(float), b.astype(float)
    return 1 - ((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min()


def run() -> Iterator[Row]:
    files, progress = ModelFiles.find(DEFAULT_SENTENCE_MODEL), Progress()
    plain = copy(model := files.load())
    plain.network = OnnxNetwork(files.network)
    routes = {
        "ours": partial(model.embed, progress=progress),
        "onnxruntime": partial(plain.embed, progress=progress),
    }
    if find_spec("sentence_transformers"):
        routes["sentence-transformers"] = sentence_transformers(model.max_tokens, progress.threads)
    for route in routes.values():
        route(["The first call is slow."])
    for name, (file, count) in CORPORA.items():
        texts = pd.read_csv(DATA / file)["text"].dropna().sample(count, random_state=1).tolist()
        times, vectors = best_times({each: partial(route, texts) for each, route in routes.items()})
        for peer in list(routes)[1:]:
            if not (gap := largest_gap(vectors["ours"], vectors[peer])) <= MAX_GAP:
                raise AssertionError(f"{name}: {peer} gave other vectors")
            yield ratio_row(f"{count:,} {name}; gap {gap:.0e}", times["ours"], peer, times[peer], 2)
