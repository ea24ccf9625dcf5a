"""The sentence models that callers may name, and the embeddings that a dataset's models already hold."""

from collections.abc import Iterator
from dataclasses import replace

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.embeddings import Embeddings
from isopleth.algorithms.distances.metrics.language import Semantic
from isopleth.algorithms.methods.data import stored_distance
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.model import Model
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.settings import variable
from isopleth.service.store import blobs, model_rows


def semantic_terms(terms: list[Json] | None) -> list[Json]:
    return [term for term in terms or () if term["metric"] == Semantic.name and term["weight"]]


def with_listed_models(caller: Caller, request: Request, checked: list[Json] | None) -> Request:
    """Each semantic term names a model that the operator lists: the first, if the caller named none.

    `checked` are the request's terms, with every default filled in.
    """
    if not checked or not semantic_terms(checked):
        return request
    listed = caller.service.settings.embedding_models
    given = request.distance if isinstance(request.distance, list) else None
    terms = []
    for index, term in enumerate(given or [{"fields": checked[0]["fields"], "metric": Semantic.name}]):
        if term["metric"] == Semantic.name:
            term = {"model": next(iter(listed), Semantic.model), **term}
            if term["model"] not in listed:
                raise InputError(
                    f"The model {term['model']!r:.200} is not on offer here. Choose from: "
                    f"{', '.join(listed) or 'none'}. Operators list them in {variable('embedding_models')}.",
                    field=f"distance.{index}.model",
                    code="unknown_model",
                )
        terms.append(term)
    return replace(request, distance=terms)


def held_by(fitted: Model, model: str, fields: list[str]) -> Iterator[Embeddings]:
    if isinstance(fitted, DistanceModel):
        yield from _learned_by(fitted.data.distance, model, fields)


def _learned_by(distance: Distance, model: str, fields: list[str]) -> Iterator[Embeddings]:
    for term, learned in zip(distance.terms, distance.learned, strict=True):
        if _embeds(term, model, fields):
            yield Embeddings(**learned)


def stored_for(caller: Caller, dataset_id: str, model: str, fields: list[str]) -> Iterator[Embeddings]:
    """From the dataset's models, newest first."""
    with caller.database.read() as connection:
        rows = model_rows.fitted_reports(connection, dataset_id)
    for model_id, report in rows:
        if any(_embeds(term, model, fields) for term in report["distance"] or ()):
            try:
                state = blobs.load(caller.database, model_id, "distance")
            except Problem:  # it was deleted meanwhile
                continue
            yield from _learned_by(stored_distance(state), model, fields)


def _embeds(term: Json, model: str, fields: list[str]) -> bool:
    return bool(semantic_terms([term])) and (term["model"], term["fields"]) == (model, fields)
