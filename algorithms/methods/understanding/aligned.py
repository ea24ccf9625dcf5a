"""`align_with`: any model, with its clusters numbered to match those of an earlier one."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.recent import Recent
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.methods.model import Method, Model, Saved
from isopleth.algorithms.quality.alignment import matched_numbers

ROWS_AT_ONCE = 50_000


class Aligned(Model):
    """It keeps the earlier model's label for each record, so every cut is matched, and that model may go."""

    def __init__(self, model: Model, saved: Saved | None = None) -> None:
        self.model, self.report, self._saved = model, model.report, saved
        self._numbers = Recent[str, np.ndarray]()

    def __getattr__(self, name: str) -> Any:
        """What a kind of model offers beyond `Model` holds no labels."""
        return getattr(self.model, name)

    @cached_property
    def earlier(self) -> np.ndarray:
        assert self._saved
        return self._saved.part("alignment")["earlier"]

    def numbers(self, cut: Json) -> np.ndarray:
        """The number of each of the model's own labels, and last -1, for noise."""

        def match(_: str) -> np.ndarray:
            labels = self.model.labels(cut)["label"].fill_null(-1).to_numpy()
            count = max(labels.max() + 1, 0 if cut else self.report["summary"]["clusters"])
            return np.append(
                matched_numbers(labels, count, self.earlier, self.report["alignment"]["first_new_label"]), -1
            )

        return self._numbers.get(json.dumps(cut, sort_keys=True), match)

    def parts(self) -> dict[str, State]:
        return self.model.parts() | {"alignment": {"earlier": self.earlier}}

    @classmethod
    def restore(cls, report: Json, saved: Saved) -> Model:
        raise TypeError("It wraps the model of some method: use restore_model.")

    @property
    def fields(self) -> list[str]:
        return self.model.fields

    def group_keys(self) -> pa.Array | None:
        return self.model.group_keys()

    def labels(self, cut: Json) -> pa.Table:
        return self.renumbered(self.model.labels(cut), cut)

    def predict(self, records: pa.Table, cut: Json) -> pa.Table:
        return self.renumbered(self.model.predict(records, cut), cut)

    def clusters(self, cut: Json, *, describe: bool = False, quality: bool = False) -> Json:
        reply, numbers = self.model.clusters(cut, describe=describe, quality=quality), self.numbers(cut)
        clusters = [cluster | {"label": int(numbers[cluster["label"]])} for cluster in reply["clusters"]]
        return reply | {"clusters": sorted(clusters, key=lambda cluster: cluster["label"])}

    def tree(self, min_cluster_size: int | None = None) -> pa.Table:
        return self.model.tree(min_cluster_size)

    def outliers(self) -> pa.Table:
        return self.model.outliers()

    def explain(self, a: int, b: int) -> Json:
        return self.model.explain(a, b)

    def renumbered(self, table: pa.Table, cut: Json) -> pa.Table:
        """With this model's numbers in `label`, and in the lists of `labels` if there are any."""
        numbers = self.numbers(cut)

        def convert(labels: pa.Array) -> pa.Array:
            return pa.array(numbers[labels.fill_null(-1).to_numpy()], mask=labels.is_null().to_numpy(False))

        for position, name in enumerate(table.column_names):
            if name == "label":
                table = table.set_column(position, name, convert(table[name].combine_chunks()))
            elif name == "labels":
                lists = table[name].combine_chunks()
                table = table.set_column(
                    position, name, pa.ListArray.from_arrays(lists.offsets, convert(lists.values))
                )
        return table


def check_alignment(earlier: Model, records: pa.Table) -> None:
    if absent := [name for name in earlier.fields if name not in records.column_names]:
        raise InputError(
            f"align_with labels these records by the earlier model, which needs the field {absent[0]!r}.",
            field="align_with",
        )
    if "label" not in earlier.labels({}).column_names:
        raise InputError("The earlier model has no cluster labels to match.", field="align_with")
    if earlier.group_keys() is None:
        # A field whose type has changed shows in any one record.
        earlier.predict(records.slice(0, 1), {})


def align(model: Model, earlier: Model, records: pa.Table, progress: Progress) -> Aligned:
    keys, earlier_keys = model.group_keys(), earlier.group_keys()
    if (keys is None) != (earlier_keys is None):
        raise InputError("align_with needs a model with the same group_by.", field="align_with")
    batches = []
    for start, stop in spans(len(records), ROWS_AT_ONCE if keys is None else len(records)):
        progress.report(start / len(records))
        batches.append(earlier.predict(records.slice(start, stop - start), {}))
    verdicts = pa.concat_tables(batches)
    if keys is not None and len(verdicts) != len(keys):
        raise InputError("align_with needs a model with the same group_by.", field="align_with")
    labels = verdicts["label"].fill_null(-1).to_numpy().astype(np.int32)
    if "is_outlier" in verdicts.column_names:
        # Some methods label whatever they are sent. A new cluster must not take an old one's number that way.
        labels[verdicts["is_outlier"].fill_null(False).to_numpy()] = -1
    used = max(int(earlier.labels({})["label"].fill_null(-1).to_numpy().max()), int(labels.max()))
    first_new = max(used + 1, earlier.report.get("alignment", {}).get("first_new_label", 0))
    model.report["alignment"] = {"first_new_label": first_new}
    aligned = Aligned(model)
    aligned.earlier = labels
    return aligned


def restore_model(method: Method, report: Json, saved: Saved) -> Model:
    model = method.model.restore(report, saved)
    return Aligned(model, saved) if "alignment" in report else model
