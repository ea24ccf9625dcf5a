"""The embeddings of a fit's texts. They are stored with its model, so that each is made once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.sentence_model import ModelFiles, unavailable
from isopleth.algorithms.distances.tokens import string_ids

# From the name of a model and a term's fields, the embeddings that other fits have made of them.
Earlier = Callable[[str, list[str]], Iterable["Embeddings"]]
_earlier: ContextVar[Earlier] = ContextVar("earlier", default=lambda *_: ())


@contextmanager
def reusing(earlier: Earlier) -> Iterator[None]:
    token = _earlier.set(earlier)
    try:
        yield
    finally:
        _earlier.reset(token)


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
        return cls(
            keys, files.load().embed(texts.take(rows).to_pylist(), progress), files.revision, files.digest
        )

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
