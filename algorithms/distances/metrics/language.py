"""Metrics that read text by what it says: its meaning, or the template of a log line."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Part
from isopleth.algorithms.core.request import DEFAULT_SENTENCE_MODEL
from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.distances.embeddings import Embeddings
from isopleth.algorithms.distances.metric import Learned, Learning, Metric
from isopleth.algorithms.distances.metrics import numbers
from isopleth.algorithms.distances.rowwise import unit_rows
from isopleth.algorithms.distances.sentence_model import require_libraries
from isopleth.algorithms.distances.templates import Templates
from isopleth.algorithms.distances.text import joined, normalized
from isopleth.algorithms.distances.text_comparers import Overlap
from isopleth.algorithms.distances.values import coordinate_part

# The check before a job loads no model, and assumes vectors as wide as the default model's.
DEFAULT_WIDTH = 384
# Each number of a vector is held once as float32, and twice as float64.
BYTES_PER_NUMBER = 20


class Semantic(Metric):
    """1 - the cosine between the texts' sentence embeddings: near for texts that mean much the same."""

    name = "semantic"
    accepts = frozenset({"text"})
    model: str = option(
        "A sentence model in ONNX form: a name on the Hugging Face hub, or a folder.", DEFAULT_SENTENCE_MODEL
    )

    def check(self, columns: pa.Table) -> None:
        require_libraries()

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        if how.is_check:
            return {}
        texts, _ = _texts(columns)
        return dict(vars(Embeddings.learn(self.model, columns.column_names, texts, how.progress)))

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        texts, present = _texts(columns)
        if not learned:
            directions = np.broadcast_to(DEFAULT_WIDTH**-0.5, (len(present), DEFAULT_WIDTH))
            return [coordinate_part(directions, present, numbers.Cosine.geometry)]
        width = learned["vectors"].shape[1]
        with reserved(BYTES_PER_NUMBER * width * len(present)):
            vectors = np.zeros((len(present), width))
            vectors[present] = Embeddings(**learned).of(self.model, columns.column_names, texts)
            directions = unit_rows(vectors)
        return [coordinate_part(directions, ~np.isnan(directions[:, 0]), numbers.Cosine.geometry)]


def _texts(columns: pa.Table) -> tuple[pa.Array, np.ndarray]:
    """Those that are not blank, and which rows have one."""
    texts = pc.utf8_trim_whitespace(normalized(joined(columns)))
    present = pc.binary_length(texts).to_numpy() > 0
    return texts.filter(present), present


class Template(Metric):
    """Jaccard on the fixed words of log lines: 0 for lines that differ only in numbers, ids or names."""

    name = "template"
    accepts = frozenset({"text"})

    @property
    def memory_per_byte(self) -> int:
        return 24

    def learn(self, columns: pa.Table, how: Learning) -> Learned:
        return dict(vars(Templates.learn(joined(columns), how.copies)))

    def encode(self, columns: pa.Table, learned: Learned) -> list[Part]:
        words = Templates(**learned).fixed_words(joined(columns))
        return [Overlap(cosine=False).part(words, None)]
