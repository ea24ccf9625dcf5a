"""Declares a call once: its route, what it takes, and its entry in the specification."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache, wraps
from http import HTTPStatus
from typing import Any

from flask import Response, request
from flask_smorest import Blueprint
from marshmallow import Schema

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.options import declared, parse
from isopleth.algorithms.core.progress import covered_by
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.writer import MEDIA_TYPES
from isopleth.service.api.replies import json_reply
from isopleth.service.api.requests import caller, json_in
from isopleth.service.api.served_model import MODEL_HEADER, for_one_model
from isopleth.service.schemas.common import EXAMPLE_ID, RECORDS, Problem, page_of
from isopleth.service.schemas.declared import Body, Reply, fields_of
from isopleth.service.settings import typed

FILE = {"schema": {"type": "string", "format": "binary"}}
FILE_TYPES = [media_type.partition(";")[0] for media_type in MEDIA_TYPES.values()]
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PATH_EXAMPLES = {"name": "main", **dict.fromkeys(("model_id", "dataset_id", "job_id"), EXAMPLE_ID)}
PATH_NOTES = {"model_id": {"description": "A model's id, or `@` and the name of an alias."}}
ANSWERED_BY = {
    MODEL_HEADER: {"description": "The id of the model that answered.", "schema": {"type": "string"}}
}
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": (
        "Any unique text. If the same request is sent again with it within a day, it takes effect only once."
    ),
    "schema": {"type": "string", "maxLength": 255},
}
PREFER = {
    "in": "header",
    "name": "Prefer",
    "description": "`wait=SECONDS` holds the reply until the job ends or the time is up.",
    "schema": {"type": "string"},
    "example": "wait=10",
}


def records_body(example: Sequence[Any]) -> Json:
    """The entry for a body that the view reads with `records_in`."""
    wrapped = {
        "type": "object",
        "properties": {"records": RECORDS},
        "description": "The records under `records`, or a single record.",
    }
    as_json = {"schema": {"anyOf": [RECORDS, wrapped]}, "example": list(example)}
    return {
        "description": "Records, plain or gzipped.",
        "required": True,
        "content": {"application/json": as_json, **dict.fromkeys([*FILE_TYPES, XLSX], FILE)},
    }


def table_of(row: type[Reply], *, of_model: bool = False) -> Json:
    """The entry for a reply that the view makes with `table_out`."""
    return {"content": {**_content(page_of(row, of_model)), **dict.fromkeys(FILE_TYPES, FILE)}}


@dataclass(frozen=True)
class ReadOnlyAccess:
    """How a read-only key may use a route: only with the values in `needs` in the query."""

    needs: Json
    read_query: Callable[[bytes], Json]

    def allows(self) -> bool:
        groups = self.read_query(request.query_string).values() if self.needs else ()
        sent = {name: value for group in groups for name, value in vars(group).items()}
        return all(sent[name] == value for name, value in self.needs.items())

    @property
    def advice(self) -> str:
        return "".join(f" Send {name}={str(value).lower()}." for name, value in self.needs.items())


class Resource(Blueprint):
    def __init__(self, name: str, description: str, *, interruptible: bool = False) -> None:
        """With `interruptible`, any computation in its views stops when the caller hangs up or time is up.

        That is safe only for views that change nothing which other calls share.
        """
        super().__init__(name, __name__, description=description)
        self._interruptible = interruptible

    def call(
        self,
        method: str,
        path: str,
        replies: Mapping[int, type[Reply] | Json | None],
        *,
        query: Mapping[str, type] | None = None,
        body: type[Body] | Json | None = None,
        headers: Sequence[Json] = (),
        errors: Sequence[int] = (),
        read_only: bool | Json | None = None,
    ) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        """The view's docstring is the summary, and it returns JSON, (JSON, status), None or a `Response`.

        It gets the path's variables, an argument for each group of options in `query`, and, if `body` is a
        schema, the checked `body`. `errors` are statuses beyond those that any such call may give.

        `read_only=True` declares that the call stores nothing, which opens it to read-only keys. A GET is so
        by default. A dict, such as `{"learn": False}`, opens it only with those values in the query.
        """
        groups = query or {}
        read_query = _query_reader(groups)
        schema = body() if isinstance(body, type) else None
        usual_status = next(iter(replies))
        read_only = method == "GET" if read_only is None else read_only

        def register(view: Callable[..., Any]) -> Callable[..., Any]:
            def answer(**arguments: Any) -> Response:
                with covered_by(caller().progress) if self._interruptible else nullcontext():
                    reply = view(**arguments)
                if isinstance(reply, Response):
                    return reply
                return json_reply(*reply) if isinstance(reply, tuple) else json_reply(reply, usual_status)

            @wraps(view)
            def respond(**arguments: Any) -> Response:
                arguments |= read_query(request.query_string)
                if schema:
                    arguments["body"] = schema.load(json_in())
                return for_one_model(answer, **arguments) if "model_id" in arguments else answer(**arguments)

            if read_only:
                needs = {} if read_only is True else read_only
                respond.read_only = ReadOnlyAccess(needs, read_query)  # type: ignore[attr-defined]
            entry = _entry(path, replies, groups, body, headers, errors)
            entry["x-read-only"] = read_only
            if schema:
                is_needed = any(field.required for field in schema.fields.values())
                entry["requestBody"]["required"] = method != "PUT" or is_needed
            documented = self.doc(operationId=view.__name__, **entry)(respond)
            respond._apidoc = documented._apidoc  # type: ignore[attr-defined]
            examples = [
                {"in": "path", "name": name, "example": example, **PATH_NOTES.get(name, {})}
                for name, example in PATH_EXAMPLES.items()
                if f"<{name}>" in path
            ]
            self.route(path, methods=[method], parameters=examples)(respond)
            return view

        return register


def _query_reader(groups: Mapping[str, type]) -> Callable[[bytes], Json]:
    known = {name: option for group in groups.values() for name, option in declared(group).items()}
    # PostgreSQL refuses a NUL in text, so only options that never reach it as such may hold one.
    with_nul = {name for group in groups.values() if hasattr(group, "takes_nul") for name in declared(group)}

    # Options are frozen, so requests can share them.
    @lru_cache(maxsize=256)
    def read(_query_string: bytes) -> Json:
        sent = {}
        for name, texts in request.args.lists():
            if name not in known:
                raise unknown("parameter", name, known)
            if len(texts) > 1 and tuple[str, ...] not in known[name].kinds:
                raise InputError(f"{name} is given {len(texts)} times. Give it once.", field=name)
            if "\0" in (text := ",".join(texts)) and name not in with_nul:
                raise InputError(f"{name} holds a NUL character.", field=name)
            # Only text may be left empty: `eps=` is likelier an unset variable than a wish for the default.
            if text or known[name].required or str not in known[name].kinds:
                sent[name] = typed(known[name].kinds, text)
        return {
            argument: parse(group, {name: value for name, value in sent.items() if name in declared(group)})
            for argument, group in groups.items()
        }

    return read


def _content(schema: type[Reply] | type[Body], media_type: str = "application/json") -> Json:
    return {media_type: {"schema": schema, "example": schema.example}}


def _entry(
    path: str,
    replies: Mapping[int, type[Reply] | Json | None],
    groups: Mapping[str, type],
    body: type[Body] | Json | None,
    headers: Sequence[Json],
    errors: Sequence[int],
) -> Json:
    responses: Json = {}
    for status, reply in replies.items():
        described = {"content": _content(reply)} if isinstance(reply, type) else reply or {}
        responses[str(status)] = {"description": HTTPStatus(status).phrase, **described}
        if "<model_id>" in path:
            responses[str(status)]["headers"] = ANSWERED_BY
    failures = {403, 422, 503, *errors}
    failures |= {401} if path.startswith("/v1") else set()
    failures |= {404} if "<" in path else set()
    failures |= {400, 413, 415} if body else set()
    # Whatever loads or reads records may lack the memory.
    failures |= {413, 429} if body or "<" in path or PREFER in headers else set()
    responses |= {str(status): f"Problem{status}" for status in sorted(failures - set(replies))}
    members = {k: v for group in groups.values() for k, v in fields_of(group, in_query=True).items()}
    parameters = [*([{"in": "query", "schema": Schema.from_dict(members)}] if members else []), *headers]
    entry: Json = {"responses": responses, **({"parameters": parameters} if parameters else {})}
    if body:
        entry["requestBody"] = {"content": _content(body)} if isinstance(body, type) else body
    return entry


def problem_responses() -> dict[str, Json]:
    meanings = {
        400: "The request could not be read.",
        401: "The key is missing or not valid.",
        403: (
            "This caller may not make this call. A read-only key may make only those marked `x-read-only`."
        ),
        404: "There is no such thing, or it belongs to another team.",
        409: "The present state of the resource does not allow this.",
        412: "The request's `If-None-Match` does not hold.",
        413: "Past a limit on size, or more than the service has memory for.",
        415: "The content type is not supported.",
        422: "Invalid input.",
        429: "Too much is waiting or under way. Try again after `Retry-After` seconds.",
        503: "The database is out of reach or full. Try again after `Retry-After` seconds.",
    }
    content = {"application/problem+json": {"schema": Problem}}
    return {
        f"Problem{status}": {"description": text, "content": content} for status, text in meanings.items()
    }
