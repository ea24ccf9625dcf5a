"""A model with a default cut and names for its clusters, and how these pass to the next model."""

from collections.abc import Mapping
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
    # Of the clusters that the model was aligned with, as another cut can bring back one that this cut lacks.
    earlier_names: Names = field(default_factory=dict)

    @staticmethod
    def of(stored: Json) -> "Naming":
        cuts = Cut(**stored["cut"]), Cut(**stored["resolved_cut"])
        names = names_in(stored["cluster_names"]), names_in(stored.get("earlier_names") or {})
        return Naming(stored["model"], *cuts, *names)

    def stored(self) -> Json:
        cuts = {"cut": self.cut.settings(), "resolved_cut": self.resolved_cut.settings()}
        names = {"cluster_names": names_out(self.names), "earlier_names": names_out(self.earlier_names)}
        return {"model": self.model, **cuts, **names}

    def default_for(self, given: Cut) -> Cut:
        return with_default(given, self.resolved_cut)

    def names_under(self, model: Model, cut: Cut) -> Names:
        """The names by label under another cut.

        A cluster keeps its name if it is much the same. One with an earlier label gets the earlier name,
        unless it is less like that earlier cluster than this cut's is.
        """
        if cut == self.resolved_cut or not (self.names or self.earlier_names):
            return self.names
        own, other = model.resolve(self.resolved_cut), model.labelling(cut)
        if own == model.resolve(cut):
            return self.names
        same = other.remember(
            f"counterparts in {own}",
            lambda: counterparts(_labels(model, self.resolved_cut), _labels(model, cut)) | {NOISE: NOISE},
        )
        here, there = (_likeness(model, each) if self.earlier_names else {} for each in (own, cut))
        regained = {
            label: name
            for label, name in self.earlier_names.items()
            if label in there and there[label] >= here.get(label, 0)
        }
        # An earlier name stays with its label. The bulk of a merged cluster may be the newcomer.
        return regained | {
            same[label]: name
            for label, name in self.names.items()
            if label in same and (same[label] == label or name != self.earlier_names.get(label))
        }

    def renamed(self, model: Model, changes: Mapping[int, str | None]) -> "Naming":
        """None removes a name. A name that is given to a merged cluster is not that of its parts."""
        earlier: Mapping[int, str | None] = self.earlier_names
        if earlier and model.alignment:
            same = counterparts(_labels(model, self.resolved_cut), model.alignment.earlier)
            earlier = {
                **earlier,
                **{label: name for label, name in changes.items() if not name or same.get(label) == label},
            }
        return replace(self, names=_given({**self.names, **changes}), earlier_names=_given(earlier))

    def with_names(self, model: Model, names: Names) -> "Naming":
        """With these in place of its own. Without any, no earlier name comes back either."""
        if not names:
            return replace(self, names={}, earlier_names={})
        return self.renamed(model, {**dict.fromkeys(self.names), **names})

    def recut(self, model: Model, cut: Cut) -> "Naming":
        if cut == self.cut:
            return self
        resolved = _resolved(model, cut)
        return replace(self, cut=cut, resolved_cut=resolved, names=self.names_under(model, resolved))

    def limited_to(self, model: Model) -> "Naming":
        """Without the names of labels that the cut does not have."""
        present = {NOISE, *labels_of(model, self.resolved_cut)}
        return replace(self, names={label: name for label, name in self.names.items() if label in present})


def labels_of(model: Model, cut: Cut) -> list[int]:
    return model.renumber(np.arange(len(model.labelling(cut).sizes)), cut).tolist()


def _labels(model: Model, cut: Cut) -> np.ndarray:
    return model.renumber(model.labelling(cut).labels, cut)


def _likeness(model: Model, cut: Cut) -> dict[int, float]:
    alignment = model.alignment
    assert alignment
    return model.labelling(cut).remember("likeness", lambda: alignment.likeness(_labels(model, cut)))


def _given(names: Mapping[int, str | None]) -> Names:
    return {label: name for label, name in names.items() if name}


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
    naming = Naming(model_id, names=earlier.names, earlier_names=earlier.names)
    try:
        return replace(naming, cut=earlier.cut, resolved_cut=_resolved(model, earlier.cut)).limited_to(model)
    except InputError:
        return naming.limited_to(model)


def alignment_report(earlier: Naming, model_id: str, model: Model) -> Json:
    """What has changed since `earlier`, and what an alias inherits when it is switched to this model."""
    assert model.alignment
    carried = carried_over(earlier, model_id, model)
    changes = model.alignment.changes(_labels(model, carried.resolved_cut))
    stored = carried.stored()
    inherited = {name: stored[name] for name in ("cut", "resolved_cut", "cluster_names")}
    return inherited | changes_reply(changes, earlier.names)


def in_report(model: Row) -> Naming | None:
    """What the model carried over, if it was aligned."""
    alignment, earlier = model.report.get("alignment", {}), aligned_with(model)
    if not earlier or "cluster_names" not in alignment:
        return None
    return replace(Naming.of({**alignment, "model": model.id}), earlier_names=earlier.names)
