"""The entities of a stored `dedup` model."""

from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.reservations import reserve, reserved
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.merged_records import Choice, Members, MergedRecords
from isopleth.algorithms.dedup.text_search import (
    BYTES_PER_SEARCHED_BYTE,
    EntityQuery,
    Search,
    largest_first,
    with_members,
)
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.algorithms.tables.values import as_texts
from isopleth.service.operations.paging import Page
from isopleth.service.operations.results import Fitted

ROWS_PER_SEARCH = 20_000


def viewing(fitted: Fitted, cut: Cut, wanted: str) -> AbstractContextManager[EntityView]:
    fitted.reserve_passes(2)
    return fitted.model.as_kind(DedupModel, wanted).view(fitted.ids, cut)


def merged_records(fitted: Fitted, cut: Cut, choice: Choice) -> MergedRecords:
    model = fitted.model.as_kind(DedupModel, "entities")
    fitted.reserve_passes(2)
    records = fitted.dataset.records_as_sent()
    reserve(2 * records.nbytes)
    return model.merged_records(records, fitted.ids, choice, cut)


def matching_rows(fitted: Fitted, search: Search, progress: Progress) -> np.ndarray | None:
    """None if nothing is sought."""
    if not search.words:
        return None
    records, found = fitted.dataset.records_as_sent(), []
    for start, stop in spans(len(records), ROWS_PER_SEARCH):
        progress.report(start / len(records))
        with reserved(BYTES_PER_SEARCHED_BYTE * records[start:stop].nbytes):
            columns = [fitted.ids[start:stop].cast(pa.string()), *as_texts(records[start:stop]).columns]
            found.append(start + np.flatnonzero(search.matches(columns)))
    return np.concatenate(found)


def entities(
    fitted: Fitted, cut: Cut, query: EntityQuery, search: Search, page: Page, progress: Progress
) -> Json:
    with viewing(fitted, cut, "entities") as view:
        of_row, named = view.entities.of_row[: len(fitted.ids)], view.rows_named(query.id)
    found = largest_first(of_row, query.min_size, matching_rows(fitted, search, progress), named)
    rows = np.flatnonzero(np.isin(of_row, found[page.span]))
    members = Members.of(of_row[rows] - 1)  # labels count from 0
    some = replace(merged_records(fitted, cut, query), members=replace(members, rows=rows[members.rows]))
    return page.counted(with_members(some, found[page.span] - 1, query, search), len(found))
