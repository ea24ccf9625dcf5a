"""The entities of a stored `dedup` model."""

from contextlib import AbstractContextManager

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.merged_records import Choice, MergedRecords
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.service.operations.results import Fitted


def viewing(fitted: Fitted, cut: Cut, wanted: str) -> AbstractContextManager[EntityView]:
    fitted.reserve_passes(2)
    return fitted.model.as_kind(DedupModel, wanted).view(fitted.ids, cut)


def merged_records(fitted: Fitted, cut: Cut, choice: Choice) -> MergedRecords:
    model = fitted.model.as_kind(DedupModel, "entities")
    fitted.reserve_passes(2)
    records = fitted.dataset.records_as_sent()
    reserve(2 * records.nbytes)
    return model.merged_records(records, fitted.ids, choice, cut)
