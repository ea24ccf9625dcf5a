"""`align_with`: numbers a model's clusters to match those of an earlier one."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.quality.alignment import Alignment

# A batch has this many rows, or this many bytes if that is more. Dense batches are quicker to search.
ROWS_AT_ONCE, BYTES_AT_ONCE = 50_000, 1 << 24


def check_alignment(earlier: Model, records: pa.Table) -> None:
    if absent := [name for name in earlier.fields if name not in records.column_names]:
        raise InputError(
            f"align_with labels these records by the earlier model, which needs the field {absent[0]!r}.",
            field="align_with",
        )
    if earlier.group_keys is None:
        # A field whose type has changed shows in any one record.
        earlier.predict(records.slice(0, 1))


def align(model: Model, earlier: Model, progress: Progress, cut: Cut = FITTED) -> Model:
    """`model`, numbered to match the clusters that `earlier` has under `cut`."""
    records, keys = model.records, model.group_keys
    if (keys is None) != (earlier.group_keys is None):
        raise InputError("align_with needs a model with the same group_by.", field="align_with")
    batches, rows = [], max(ROWS_AT_ONCE, len(records) * BYTES_AT_ONCE // max(records.nbytes, 1))
    for start, stop in spans(len(records), rows if keys is None else len(records)):
        progress.report(start / len(records))
        batches.append(earlier.usual_labels(records.slice(start, stop - start), cut))
    labels = np.maximum(earlier.renumber(np.concatenate(batches), cut), -1).astype(np.int32)
    if keys is not None and len(labels) != len(keys):
        raise InputError("align_with needs a model with the same group_by.", field="align_with")
    own = earlier.renumber(earlier.labelling(cut).labels, cut)
    used = max(int(own.max()), int(labels.max()))
    first_new = max(used + 1, earlier.alignment.first_new_label if earlier.alignment else 0)
    shares = np.bincount(own[own >= 0], minlength=first_new) / len(own)
    return replace(model, alignment=Alignment(labels, first_new, shares))
