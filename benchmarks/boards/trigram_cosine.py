"""The baseline for deduplication: whole records, merged by the TF-IDF cosine of their character trigrams."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

THRESHOLD, THRESHOLD_ACROSS_SOURCES = 0.7, 0.45
NEIGHBOURS = 10
ROWS_PER_CHUNK = 500


def trigram_vectors(records: pa.Table) -> csr_array:
    """Unit rows, with the commonest trigrams in the first columns."""
    texts = [re.sub(r"\W+", " ", " ".join(filter(None, row.values()))) for row in records.to_pylist()]
    tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True)
    return csr_array(tfidf.fit_transform(texts)[:, np.argsort(tfidf.idf_)]).sorted_indices()


def similar_pairs(vectors: csr_array, sources: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """Each row with its nearest rows of other sources that reach the threshold, from the most similar."""
    a, b, cosines = map(np.concatenate, zip(*_chunks(vectors, sources, threshold), strict=True))
    order = np.argsort(-cosines, kind="stable")
    return list(zip(a[order].tolist(), b[order].tolist(), strict=True))


def _chunks(vectors: csr_array, sources: np.ndarray, threshold: float) -> Iterator[tuple[np.ndarray, ...]]:
    # The search skips a row's commonest trigrams up to a norm of `slack`, the most that they can add.
    slack, transposed = threshold / 2, vectors.T.tocsr()
    for start in range(0, vectors.shape[0], ROWS_PER_CHUNK):
        rare = vectors[start : start + ROWS_PER_CHUNK]
        squares = np.append(0, np.cumsum(rare.data**2))
        rare.data = rare.data * (
            squares[1:] - squares[rare.indptr[:-1]].repeat(np.diff(rare.indptr)) > slack**2
        )
        rare.eliminate_zeros()
        partial = (rare @ transposed).tocoo()
        near = partial.data >= threshold - slack
        a, b = partial.row[near] + start, partial.col[near]
        a, b = np.array([a, b])[:, sources[a] != sources[b]]
        cosines = (vectors[a] * vectors[b]).sum(axis=1)
        order = np.lexsort((-cosines, a))
        ranks = np.arange(len(a)) - a[order].searchsorted(a[order])
        kept = order[(ranks < NEIGHBOURS) & (cosines[order] >= threshold)]
        yield a[kept], b[kept], cosines[kept]


def entities(records: pa.Table, sources: np.ndarray | None = None) -> np.ndarray:
    """Two entities merge if their mean cosine reaches the threshold and they share no source."""
    threshold = THRESHOLD if sources is None else THRESHOLD_ACROSS_SOURCES
    labels, vectors = np.arange(len(records)), trigram_vectors(records)
    sources = labels.copy() if sources is None else sources
    members, refused = {row: [row] for row in range(len(records))}, set()
    for a, b in similar_pairs(vectors, sources, threshold):
        one, other = members[labels[a]], members[labels[b]]
        attempt = (one[0], len(one), other[0], len(other))
        if one is other or attempt in refused or not set(sources[one]).isdisjoint(sources[other]):
            continue
        if len(one) + len(other) > 2 and vectors[one].mean(axis=0) @ vectors[other].mean(axis=0) < threshold:
            refused.add(attempt)
            continue
        one += members.pop(labels[b])
        labels[other] = labels[a]
    return labels
