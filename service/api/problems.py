"""Every error leaves as an RFC 9457 problem."""

from http import HTTPStatus

from flask import Response, g, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from isopleth.service.errors import Problem, as_problem
from isopleth.service.json_text import to_json
from isopleth.service.logs import log

MEDIA_TYPE = "application/problem+json"


def problem_text(problem: Problem, request_id: str) -> bytes:
    title = HTTPStatus(problem.status).phrase
    return to_json({"title": title, "status": problem.status, **problem.shown(), "request_id": request_id})


def problem_reply(error: Exception) -> Response:
    problem = _from_http(error) if isinstance(error, HTTPException) else as_problem(error)
    g.problem_code = problem.code
    if problem.status >= 500 and problem is not error:
        log("request failed", error, request_id=g.request_id)
    reply = Response(problem_text(problem, g.request_id), problem.status, content_type=MEDIA_TYPE)
    if problem.status in (429, 503):
        reply.headers["Retry-After"] = "1"
    if problem.status == 401:
        reply.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        reply.allow.update(sorted(error.valid_methods or ()))
    return reply


def _from_http(error: HTTPException) -> Problem:
    if error.code == 404:
        detail = f"There is nothing at {request.path!r:.200}. The calls are at {request.script_root}/docs."
        return Problem(404, "not_found", detail)
    return Problem(error.code or 500, error.name.lower().replace(" ", "_"), error.description or error.name)
