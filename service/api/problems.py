"""Every error leaves as an RFC 9457 problem."""

from http import HTTPStatus

from flask import Response, g, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from isopleth.service.errors import Problem, as_problem
from isopleth.service.json_text import to_json
from isopleth.service.logs import log
from isopleth.service.tables.limits import MAX_BODY_BYTES


def problem_reply(error: Exception) -> Response:
    problem = _from_http(error) if isinstance(error, HTTPException) else as_problem(error)
    g.problem_code = problem.code
    if problem.status >= 500 and problem is not error:
        log("request failed", error, request_id=g.request_id)
    body = {"title": HTTPStatus(problem.status).phrase, "status": problem.status, **problem.shown()}
    body["request_id"] = g.request_id
    reply = Response(to_json(body), problem.status, content_type="application/problem+json")
    if problem.status in (429, 503):
        reply.headers["Retry-After"] = "1"
    if problem.status == 401:
        reply.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        reply.allow.update(sorted(error.valid_methods or ()))
    return reply


def _from_http(error: HTTPException) -> Problem:
    if error.code == 404:
        return Problem(
            404, "not_found", f"There is nothing at {request.path!r:.200}. The calls are at /docs."
        )
    if error.code == 413:
        return Problem(413, "too_large", f"A body may hold at most {MAX_BODY_BYTES:,} bytes.")
    return Problem(error.code or 500, error.name.lower().replace(" ", "_"), error.description or error.name)
