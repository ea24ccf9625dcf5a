"""The embeddings of a fit's texts. They are stored with its model, so that each is made once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.core.sharing import RowTask, Span, fingerprint_of
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.sentence_model import ModelFiles, unavailable
from isopleth.algorithms.distances.tokens import string_ids

# From the name of a model and a term's fields, the embeddings that other fits have made of them.
Earlier = Callable[[str, list[str]], Iterable["Embeddings"]]
_earlier: ContextVar[Earlier] = ContextVar("earlier", default=lambda *_: ())
# Methods give their distance a small part of the progress bar, but embedding takes most of a fit's time.
# So it advances the bar to this share, where the bar stays until the later steps pass it.
EMBEDDED_SHARE = 0.8
# A chunk of text fills several of the model's batches. With few chunks, threads share the batches instead.
MIN_CHUNK_BYTES, MAX_CHUNK_BYTES = 12_000, 48_000
MIN_CHUNKS, CHUNKS = 32, 128
# A text's cost, in bytes. Its special tokens add a little, and the model reads only the start of a long one.
SPECIAL_TOKEN_BYTES, MAX_READ_BYTES = 10, 2000
PROBES = ["rain", "bank", *("a team from Århus lost 3 matches in the snow, " * n for n in (1, 2, 7))]


@contextmanager
def reusing(earlier: Earlier) -> Iterator[None]:
    """Within this, texts that other fits have embedded are not embedded again."""
    token = _earlier.set(earlier)
    try:
        yield
    finally:
        _earlier.reset(token)


@dataclass(frozen=True)
class Embedder:
    """Embeds texts in chunks. The chunks depend on the texts alone, so any process may run any of them."""

    files: ModelFiles

    def recipe(self) -> State:
        return {"model": self.files.name, "revision": self.files.revision}

    @cached_property
    def fingerprint(self) -> str:
        """A network's rounding may vary with the processor, and any difference shows in a few vectors."""
        return fingerprint_of(self.files.digest.encode(), self.files.load().embed(PROBES, SERIAL))

    def embed(self, texts: pa.Array, progress: Progress) -> np.ndarray:
        costs = np.minimum(pc.binary_length(texts).to_numpy(), MAX_READ_BYTES) + SPECIAL_TOKEN_BYTES
        if costs.sum() < MIN_CHUNKS * MIN_CHUNK_BYTES:
            return self.files.load().embed(texts.to_pylist(), progress)
        # Texts of much the same length make full batches.
        order = costs.argsort(kind="stable")
        size = np.clip(costs.sum() // CHUNKS, MIN_CHUNK_BYTES, MAX_CHUNK_BYTES)
        starts = np.flatnonzero(np.diff(costs[order].cumsum() // size, prepend=-1)).tolist()
        task = self.task(list(pairwise([*starts, len(texts)])), texts.take(order))
        progress.share(task)
        return task.rows((0, len(texts)))[0][order.argsort()]

    def task(self, chunks: list[Span], texts: pa.Array) -> RowTask:
        model = self.files.load()
        vectors = np.empty((len(texts), model.width), np.float32)

        def run(span: Span) -> None:
            vectors[slice(*span)] = model.embed(texts[slice(*span)].to_pylist(), SERIAL)

        return RowTask(
            "embedding", self, chunks, run, lambda: {"texts": texts}, lambda span: [vectors[slice(*span)]]
        )


@dataclass(frozen=True)
class Embeddings:
    """`vectors[i]` is of the text whose hash is `keys[i]`. The keys ascend."""

    keys: np.ndarray
    vectors: np.ndarray
    revision: str | None
    digest: str

    @classmethod
    def learn(cls, model: str, fields: list[str], texts: pa.Array, progress: Progress) -> "Embeddings":
        keys, rows = np.unique(string_ids(texts), return_index=True)
        for known in _earlier.get()(model, fields):
            if np.array_equal(known.keys, keys) and not known._is_outdated(model):
                return known
        files = ModelFiles.find(model)
        progress = replace(progress, end=max(progress.end, EMBEDDED_SHARE))
        vectors = Embedder(files).embed(texts.take(rows), progress)
        return cls(keys, vectors, files.revision, files.digest)

    def _is_outdated(self, model: str) -> bool:
        """A folder's files may have been replaced. A commit of the hub stays as it is."""
        with suppress(InputError):
            return self.revision is None and ModelFiles.find(model).digest != self.digest
        return False

    def of(self, model: str, fields: list[str], texts: pa.Array) -> np.ndarray:
        """A row for each text. The model is loaded only for those that are new."""
        keys = string_ids(texts)
        vectors = np.empty((len(keys), self.vectors.shape[1]), np.float32)
        new = self._fill(vectors, keys, np.arange(len(keys)))
        for known in _earlier.get()(model, fields) if len(new) else ():
            new = known._fill(vectors, keys, new) if known.digest == self.digest else new
        if len(new):
            files = ModelFiles.find(model, self.revision)
            if files.digest != self.digest:
                raise unavailable(model, "has other files than at the fit. Put those back, or fit again.")
            _, firsts, copies = np.unique(keys[new], return_index=True, return_inverse=True)
            vectors[new] = files.load().embed(texts.take(new[firsts]).to_pylist(), Progress())[copies]
        return vectors

    def _fill(self, vectors: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Fills those of the rows whose text is known, and returns the others."""
        if not len(self.keys):
            return rows
        places = self.keys[:-1].searchsorted(keys[rows])
        is_known = self.keys[places] == keys[rows]
        vectors[rows[is_known]] = self.vectors[places[is_known]]
        return rows[~is_known]
