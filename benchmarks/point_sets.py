"""Points of varied shapes for timing the engine."""

from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pandas as pd
import pyarrow as pa

from tests.support.real_data import DATA

GROUPS = 30
SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"


def generated(shape: str, rows: int, width: int, rng: np.random.Generator | None = None) -> np.ndarray:
    rng = rng or np.random.default_rng([rows, width])
    group = rng.integers(GROUPS, size=rows)
    centres, spread = rng.uniform(-15, 15, (GROUPS, width))[group], rng.normal(size=(rows, width))
    match shape:
        case "groups with noise":
            is_noise = rng.random((rows, 1)) < 0.05
            return np.where(is_noise, rng.uniform(-18, 18, (rows, width)), centres + spread * 0.7)
        case "separate groups":
            # On a grid, so that any method tells them apart.
            centres[:, :2] += 80 * np.column_stack(np.divmod(group, 6))
            return centres / 4 + spread
        case "separate groups with noise":
            points = generated("separate groups", rows, width, rng)
            points[::10] = rng.uniform(points.min(axis=0), points.max(axis=0), points[::10].shape)
            return points
        case "skewed groups":
            turns = np.linalg.qr(rng.normal(size=(GROUPS, width, width)))[0]
            stretched = np.exp(spread / 2) * rng.lognormal(-1, 1, (GROUPS, width))[group]
            for index, turn in enumerate(turns):
                stretched[group == index] @= turn
            return centres + stretched
        case "uniform":
            return rng.random((rows, width))
        case "grid":
            side = int(np.ceil(rows ** (1 / width)))
            return np.column_stack(np.unravel_index(rng.permutation(rows), (side,) * width)).astype(float)
        case "90% duplicates":
            return (centres + spread)[rng.integers(rows // 10, size=rows)]
        case "sorted rows":
            points = centres + spread
            return points[points[:, 0].argsort()]
        case "topics":
            topics = rng.normal(size=(rows // 200, width))
            return topics[rng.integers(len(topics), size=rows)] + spread * rng.uniform(0.5, 2, (rows, 1))
    raise ValueError(shape)


def as_table(points: np.ndarray) -> pa.Table:
    """With the six decimals that a file would have."""
    return pa.table({f"x{axis}": column for axis, column in enumerate(points.round(6).T)})


def cities() -> np.ndarray:
    return np.ascontiguousarray(pd.read_csv(DATA / "geo/cities.csv.gz")[["lat", "lon"]])


def news_embeddings() -> np.ndarray:
    """The first 64 tokens of each Reuters story through all-MiniLM-L6-v2, as unit vectors."""
    cached = Path(gettempdir()) / "isopleth-news-embeddings.npy"
    if not cached.exists():
        np.save(cached, _embedded(pd.read_csv(DATA / "text/reuters.csv.gz")["text"].tolist()))
    return np.load(cached)


def _embedded(texts: list[str]) -> np.ndarray:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(SENTENCE_MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(64)
    tokenizer.enable_padding(length=64)
    model = InferenceSession(hf_hub_download(SENTENCE_MODEL, "onnx/model.onnx"))
    sums = []
    for start in range(0, len(texts), 64):
        batch = tokenizer.encode_batch(texts[start : start + 64])
        ids, mask = np.array([text.ids for text in batch]), np.array([text.attention_mask for text in batch])
        hidden = model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        sums.append((hidden * mask[:, :, None]).sum(axis=1))
    vectors = np.concatenate(sums)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
