"""A sentence model in ONNX form, from the Hugging Face hub or a folder. It needs the extra `semantic`."""

import hashlib
import json
import os
import sys
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache

from isopleth.algorithms.core import instruction_sets
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import SERIAL, Progress, spans
from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.bert import Bert, NotBert
from isopleth.algorithms.distances.onnx_network import OnnxNetwork

LIBRARIES = ("onnx", "onnxruntime", "tokenizers", "huggingface_hub")
NETWORKS = ("onnx/model.onnx", "model.onnx")
TOKENIZER, POOLING, LIMITS, CONFIG = (
    "tokenizer.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config.json",
)
# All that is ever downloaded or read. None is code or a pickle.
FILES = (*NETWORKS, *(f"{network}_data" for network in NETWORKS), TOKENIZER, POOLING, LIMITS, CONFIG)
# The most tokens of a text, whatever the model allows: attention takes time in their square.
MAX_TOKENS = 512
# Text is cut before it is tokenized, at far more characters than its tokens can hold.
CHARACTERS_PER_TOKEN = 32
TEXTS_AT_ONCE = 8192
MEMORY_PER_FILE_BYTE = 5
# Our own kernels run a model only if they embed these texts as its network does.
PROBES = ["Hello", "On 3 May 2021, Zoë's parcel (no. 48-B) had still not come; where is it now?"]
MIN_COSINE = 0.9999

_loading = Lock()


def require_libraries() -> None:
    if not all(map(find_spec, LIBRARIES)):
        raise InputError(
            "semantic is not installed here. Install the extra, isopleth[semantic], or use tfidf_cosine.",
            field="metric",
            code="not_available",
        )


def unavailable(name: str, cause: str) -> InputError:
    return InputError(f"The model {name!r} {cause}", field="model", code="model_unavailable")


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    revision: str | None  # the hub's commit; None for an operator's own folder
    # Each file's name, size and time, so that caches notice a change.
    stamps: tuple[tuple[str, int, int], ...]

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> "ModelFiles":
        """A name is a folder if there is one. A model of the hub is downloaded, unless it is in the cache."""
        require_libraries()
        is_local = revision is None and (name.startswith(("/", ".")) or Path(name).is_dir())
        folder = Path(name) if is_local else _snapshot(name, revision)
        if not os.access(folder, os.X_OK):
            raise unavailable(name, "is no folder that can be read here.")
        if not _is_whole(folder):
            raise unavailable(
                name, f"needs the files {TOKENIZER} and {' or '.join(NETWORKS)}, and lacks one."
            )
        found = {file: (folder / file).stat() for file in FILES if (folder / file).is_file()}
        stamps = tuple((file, stat.st_size, stat.st_mtime_ns) for file, stat in found.items())
        return cls(name, folder, None if is_local else folder.name, stamps)

    @property
    def digest(self) -> str:
        """Embeddings can be compared only if this is the same."""
        return _digest(self)

    @property
    def network(self) -> Path:
        return next(path for name in NETWORKS if (path := self.folder / name).is_file())

    def settings(self, file: str) -> Json:
        return json.loads((self.folder / file).read_bytes()) if (self.folder / file).is_file() else {}

    def load(self) -> "SentenceModel":
        needed = 0 if self in _loaded else MEMORY_PER_FILE_BYTE * sum(size for _, size, _ in self.stamps)
        with reserved(needed), _loading:
            if self not in _loaded:
                try:
                    _loaded[self] = SentenceModel(self)
                except (InputError, MemoryError):
                    raise
                except Exception as error:  # both libraries raise plain Exceptions
                    raise unavailable(self.name, f"cannot be loaded. {_first_line(error)}") from error
            return _loaded[self]


def _is_whole(folder: Path) -> bool:
    return (folder / TOKENIZER).is_file() and any((folder / network).is_file() for network in NETWORKS)


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    def fetch(*, from_cache: bool) -> Path:
        found = snapshot_download(
            name, revision=revision, allow_patterns=list(FILES), local_files_only=from_cache
        )
        return Path(found)

    with suppress(OSError, ValueError):
        if _is_whole(folder := fetch(from_cache=True)):
            return folder
    try:
        # A bar would break up the lines of a service's log.
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            return fetch(from_cache=False)
    except Exception as error:  # of the hub, of its HTTP client, or of the disk
        raise unavailable(
            name,
            "could not be downloaded from the Hugging Face hub. Check its name and the network, or put its "
            f"files in a folder and name that. {_first_line(error)}",
        ) from error


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.300}"


@lru_cache(maxsize=64)
def _digest(files: ModelFiles) -> str:
    digest = hashlib.sha256()
    for file, _, _ in files.stamps:
        with (files.folder / file).open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


class SentenceModel:
    """Threads share one. A text's vector depends neither on their number nor on the other texts."""

    def __init__(self, files: ModelFiles) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
        truncation = self._tokenizer.truncation or {}
        stated = files.settings(LIMITS).get("max_seq_length") or truncation.get("max_length")
        positions = files.settings(CONFIG).get("max_position_embeddings")
        self.max_tokens = min(stated or MAX_TOKENS, positions or MAX_TOKENS, MAX_TOKENS)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens)
        self._pooling = _pooling(files)
        self.network: OnnxNetwork | Bert = OnnxNetwork(files.network)
        self.width = self._run([[0, 0]]).shape[1]
        if instruction_sets.CHOSEN != "plain":  # there, as on ARM, onnxruntime has the quicker kernels
            with suppress(NotBert):
                self._prefer(Bert(files.network, files.settings(CONFIG)))

    def _prefer(self, quicker: Bert) -> None:
        """Switches to our kernels if they embed the probes as the file does. It may differ from BERT."""
        given, expected = self.network, self.embed(PROBES, SERIAL)
        self.network = quicker
        if quicker.width != self.width or not _are_parallel(self.embed(PROBES, SERIAL), expected):
            self.network = given

    def embed(self, texts: list[str], progress: Progress) -> np.ndarray:
        """A float32 row for each text, of any length; zeros for one with no tokens."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        for start, stop in spans(len(texts), TEXTS_AT_ONCE):
            step = progress.between(start / len(texts), stop / len(texts))
            self._fill(vectors[start:stop], texts[start:stop], step)
        return vectors

    def _fill(self, vectors: np.ndarray, texts: list[str], progress: Progress) -> None:
        ids = []
        for text in texts:
            progress.report(0)
            ids.append(self._tokenizer.encode(text[: CHARACTERS_PER_TOKEN * self.max_tokens]).ids)
        lengths = np.array(list(map(len, ids)))
        filled = np.flatnonzero(lengths)

        def work(rows: np.ndarray) -> None:
            vectors[rows] = self._run([ids[row] for row in rows])

        progress.map(work, [filled[batch] for batch in self.network.batches(lengths[filled])])

    def _run(self, ids: list[list[int]]) -> np.ndarray:
        states = self.network.states(ids)
        return np.array([each[self._pooling].mean(axis=0, dtype=np.float32) for each in states])


def _are_parallel(a: np.ndarray, b: np.ndarray) -> bool:
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return bool(((a * b).sum(axis=1) > MIN_COSINE * lengths).all())


def _pooling(files: ModelFiles) -> slice:
    """The tokens whose mean stands for the text, as sentence-transformers' file says. By default, all."""
    stated = files.settings(POOLING)
    modes = [
        key.removeprefix("pooling_mode_")
        for key, value in stated.items()
        if key.startswith("pooling_mode_") and value
    ]
    mode = (
        str(stated.get("pooling_mode") or "+".join(modes) or "mean")
        .removesuffix("_tokens")
        .removesuffix("_token")
    )
    tokens = {"mean": slice(None), "cls": slice(1), "lasttoken": slice(-1, None)}
    if mode not in tokens:
        raise unavailable(files.name, f"pools its tokens by {mode!r}. Only {', '.join(tokens)} can be used.")
    return tokens[mode]


# The models that this process keeps in memory.
_loaded: LRUCache[ModelFiles, SentenceModel] = LRUCache(maxsize=2)
