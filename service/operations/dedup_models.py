"""The entities of a stored `dedup` model."""

from contextlib import AbstractContextManager

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.merged_records import Choice, MergedRecords
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.service.context import Caller
from isopleth.service.operations import results


def viewing(caller: Caller, model_id: str, wanted: str) -> AbstractContextManager[EntityView]:
    fitted = results.load(caller, model_id)
    fitted.reserve_passes(2)
    return fitted.model.as_kind(DedupModel, wanted).view(fitted.ids)


def merged_records(caller: Caller, model_id: str, choice: Choice, threshold: float | None) -> MergedRecords:
    fitted = results.load(caller, model_id)
    model = fitted.model.as_kind(DedupModel, "entities")
    fitted.reserve_passes(2)
    records = fitted.dataset.records_as_sent()
    reserve(2 * records.nbytes)
    return model.merged_records(records, fitted.ids, choice, Cut(threshold=threshold))
