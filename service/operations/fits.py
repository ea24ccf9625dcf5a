"""A fit, from the request that queues it to the worker that stores the model."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import pyarrow as pa
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.embeddings import reusing
from isopleth.algorithms.distances.resolve import without_id
from isopleth.algorithms.hierarchy.cut import FITTED
from isopleth.algorithms.methods.alignment import align, check_alignment
from isopleth.algorithms.methods.checks import Preview
from isopleth.algorithms.methods.registry import method_named
from isopleth.algorithms.neighbors.planner import allowing
from isopleth.algorithms.tables.reader import Upload
from isopleth.service.broker import Lane
from isopleth.service.context import Caller
from isopleth.service.operations import aliases, datasets, embeddings, jobs, models, results
from isopleth.service.operations.datasets import Draft, StorageOptions
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.naming import aligned_with, alignment_report
from isopleth.service.replies.report import parts_of, preview_report, report_of
from isopleth.service.schemas.request import load_request
from isopleth.service.store import blobs, model_rows
from isopleth.service.store.codec import Encoded

SMALL_ROWS = 20_000
SMALL_BYTES = 8 << 20
SMALL_SECONDS = 2.0
EMBEDDED_BYTES_PER_SECOND = 15_000  # by the default model, on one core


def submit(
    caller: Caller,
    data: str | Upload,
    request: Request,
    storage: StorageOptions,
    align_with: str | None,
    once: Once,
) -> str:
    """Queue a fit of a dataset, by its id, or of a table. What can be seen to be wrong is refused now."""
    draft = None if isinstance(data, str) else Draft(caller, data, storage, inline=True)
    # The dataset is held, so that calls that check it at the same time share it.
    source = draft or datasets.find(caller, str(data))
    (request, preview), records = _checked(caller, source, request), source.records
    row: Json = {
        "team": caller.team,
        "name": storage.name,
        "request": asdict(request),
        "algorithm": request.algorithm,
    }
    if align_with:
        naming = aliases.resolve(caller, align_with)
        earlier = results.load(caller, naming.model)
        check_alignment(earlier.model, records)
        if earlier.carried and not aliases.is_alias(align_with):
            naming = earlier.carried.recut(earlier.model, FITTED)
        row |= {"align_with": naming.model, "aligned_to": naming.stored()}
    row |= {"report": preview_report(preview), "bytes": 0, "expires_at": storage.expires_at(caller)}

    def write() -> str:
        model_id = jobs.submit(caller, connection, "fit", None, _lane(records, preview))
        dataset_id = (
            draft.store(connection) if draft else datasets.row_of(caller, connection, str(data), hold=True).id
        )
        model_rows.create(connection, {"id": model_id, "dataset": dataset_id, **row})
        return model_id

    with caller.database.write() as connection:
        return once.do(connection, write)


def check(caller: Caller, dataset_id: str, request: Request) -> Json:
    return preview_report(_checked(caller, datasets.find(caller, dataset_id), request)[1])


def _checked(caller: Caller, source: Draft | datasets.Dataset, request: Request) -> tuple[Request, Preview]:
    datasets.reserve_check(records := source.records)
    method = method_named(request.algorithm).given(lambda: source.ids)
    with allowing(caller.service.settings.max_fit_hours):
        preview = method.check(records, without_id(request, source.id_field))
        if (listed := embeddings.with_listed_models(caller, request, preview.terms)) != request:
            return listed, method.check(records, without_id(listed, source.id_field))
    return request, preview


def _lane(records: pa.Table, preview: Preview) -> Lane:
    """A guess at the right queue. A small job that runs too long is moved to the large one."""
    seconds = (preview.plan and preview.plan.estimated_seconds) or 0
    for term in embeddings.semantic_terms(preview.terms):
        seconds += records.select(term["fields"]).nbytes / EMBEDDED_BYTES_PER_SECOND
    small = records.num_rows <= SMALL_ROWS and records.nbytes <= SMALL_BYTES and seconds <= SMALL_SECONDS
    return "small" if small else "large"


def fit(caller: Caller, model_id: str, progress: Progress) -> Callable[[Connection], None]:
    row = models.row_of(caller, model_id)
    dataset = datasets.find(caller, row.dataset)
    request = without_id(load_request(row.request), dataset.id_field)
    method = method_named(request.algorithm).given(lambda: dataset.ids)
    fitting = progress.between(0, 0.7 if row.align_with else 1)
    with reusing(partial(embeddings.stored_for, caller, row.dataset)):
        model, timings = method.timed_fit(dataset.records, request, fitting)
    if naming := aligned_with(row):
        earlier_row = models.row_of(caller, naming.model)
        earlier = results.Fitted(earlier_row, datasets.find(caller, earlier_row.dataset))
        with reusing(partial(embeddings.held_by, model)):
            model = align(model, earlier.model, progress.between(0.7, 1), naming.resolved_cut)
    report = report_of(model, request, timings)
    if naming:
        report["alignment"] |= alignment_report(naming, model_id, model)
    parts = {name: Encoded(state) for name, state in parts_of(model).items()}
    size = sum(part.size for part in parts.values())

    def store(connection: Connection) -> None:
        for name, part in parts.items():
            blobs.put(connection, model_id, name, part)
        model_rows.save(connection, model_id, report=report, bytes=size)

    return store


JOBS: dict[str, jobs.Work] = {"fit": fit}
