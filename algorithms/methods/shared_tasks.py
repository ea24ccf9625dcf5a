"""Makes a fit's `RowTask` again in another process."""

from collections.abc import Callable

import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sharing import Basis, RowTask
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.embeddings import Embedder
from isopleth.algorithms.distances.sentence_model import ModelFiles
from isopleth.algorithms.methods.data import restore_space
from isopleth.algorithms.neighbors.forest import restore_round
from isopleth.algorithms.neighbors.space import Space

# By kind. Each takes the basis, the chunks and the task's arguments.
TASKS: dict[str, Callable[..., RowTask]] = {
    "embedding": Embedder.task,
    "nearest": Space.nearest_task,
    "round": restore_round,
}


def restore_basis(recipe: State, load_records: Callable[[], pa.Table], progress: Progress) -> Basis:
    if "model" in recipe:
        return Embedder(ModelFiles.find(recipe["model"], recipe["revision"]))
    return restore_space(recipe, load_records, progress)
