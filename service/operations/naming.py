"""A model with a default cut and names for its clusters, and how these pass to the next model."""

from dataclasses import dataclass, field, replace

import numpy as np
from sqlalchemy import Row

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import FITTED, Cut, with_default
from isopleth.algorithms.methods.models.labelling import NOISE
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.quality.alignment import counterparts
from isopleth.service.replies.names import Names, changes_reply, names_in, names_out


@dataclass(frozen=True)
class Naming:
    """What an alias stands for. `names` are those of the clusters under `resolved_cut`."""

    model: str
    cut: Cut = FITTED  # as it was asked for, which is how the next model gets it
    resolved_cut: Cut = FITTED  # so that a later release's `auto` moves no name
    names: Names = field(default_factory=dict)

    @staticmethod
    def of(stored: Json) -> "Naming":
        cuts = Cut(**stored["cut"]), Cut(**stored["resolved_cut"])
        return Naming(stored["model"], *cuts, names_in(stored["cluster_names"]))

    def stored(self) -> Json:
        cuts = {"cut": self.cut.settings(), "resolved_cut": self.resolved_cut.settings()}
        return {"model": self.model, **cuts, "cluster_names": names_out(self.names)}

    def default_for(self, given: Cut) -> Cut:
        return with_default(given, self.resolved_cut)

    def names_under(self, model: Model, cut: Cut) -> Names:
        """The names by label under another cut. A cluster keeps its name only if it is much the same."""
        if cut == self.resolved_cut or not self.names:
            return self.names
        own, other = model.resolve(self.resolved_cut), model.labelling(cut)
        if own == model.resolve(cut):
            return self.names
        same = other.remember(
            f"counterparts in {own}",
            lambda: counterparts(_labels(model, self.resolved_cut), _labels(model, cut)) | {NOISE: NOISE},
        )
        return {same[label]: name for label, name in self.names.items() if label in same}

    def recut(self, model: Model, cut: Cut) -> "Naming":
        if cut == self.cut:
            return self
        resolved = _resolved(model, cut)
        return Naming(self.model, cut, resolved, self.names_under(model, resolved))

    def limited_to(self, model: Model) -> "Naming":
        """Without the names of labels that the cut does not have."""
        present = {NOISE, *labels_of(model, self.resolved_cut)}
        return replace(self, names={label: name for label, name in self.names.items() if label in present})


def labels_of(model: Model, cut: Cut) -> list[int]:
    return model.renumber(np.arange(len(model.labelling(cut).sizes)), cut).tolist()


def _labels(model: Model, cut: Cut) -> np.ndarray:
    return model.renumber(model.labelling(cut).labels, cut)


def _resolved(model: Model, cut: Cut) -> Cut:
    return FITTED if cut == FITTED else model.resolve(cut)


def aligned_with(model: Row) -> Naming | None:
    """What the model's `align_with` stood for. Models from before aliases have only the id."""
    if not model.align_with:
        return None
    return Naming.of(model.aligned_to) if model.aligned_to else Naming(model.align_with)


def carried_over(earlier: Naming, model_id: str, model: Model) -> Naming:
    """What a model inherits from the naming that it was aligned with.

    That is the same cut, if the model offers it, and the names of the clusters that still exist.
    """
    try:
        return Naming(model_id, earlier.cut, _resolved(model, earlier.cut), earlier.names).limited_to(model)
    except InputError:
        return Naming(model_id, names=earlier.names).limited_to(model)


def alignment_report(earlier: Naming, model_id: str, model: Model) -> Json:
    """What has changed since `earlier`, and what an alias inherits when it is switched to this model."""
    assert model.alignment
    carried = carried_over(earlier, model_id, model)
    changes = model.alignment.changes(_labels(model, carried.resolved_cut))
    inherited = {name: value for name, value in carried.stored().items() if name != "model"}
    return inherited | changes_reply(changes, earlier.names)


def in_report(model_id: str, report: Json) -> Naming | None:
    """What the model carried over, if it was aligned."""
    alignment = report.get("alignment", {})
    return Naming.of({**alignment, "model": model_id}) if "cluster_names" in alignment else None
