"""The client against a service that misbehaves on cue."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from isopleth import Client, ServiceError

DROP = None
RUNNING = {"id": "m", "status": "running", "progress": 0.5, "error": None}


def problem(status, code):
    return status, {"status": status, "code": code, "detail": "No."}


@pytest.fixture
def scripted():
    """`scripted(*replies)` gives a client, and the list of requests that it makes."""
    replies, seen = [], []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append((self.path, self.headers))
            if (reply := replies.pop(0) if len(replies) > 1 else replies[0]) is DROP:
                return
            status, body = reply
            self.send_response(status)
            self.send_header("Content-Type", "application/problem+json" if "code" in body else "text/html")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    def script(*given, **options):
        replies.extend(given)
        return Client(f"http://127.0.0.1:{server.server_port}", **options), seen

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield script
        server.shutdown()


def test_a_retry_repeats_its_idempotency_key(scripted, monkeypatch):
    monkeypatch.setenv("ISOPLETH_API_KEY", "secret")
    client, seen = scripted(DROP, problem(503, "unavailable"), (201, {"id": "d"}))
    assert client.upload([[1]]).id == client.upload([[1]]).id == "d"
    first, second, third, other = (headers["Idempotency-Key"] for _, headers in seen)
    assert first == second == third != other
    assert {headers["Authorization"] for _, headers in seen} == {"Bearer secret"}


@pytest.mark.parametrize(
    ("reply", "code", "calls"),
    [
        (problem(422, "invalid_input"), "invalid_input", 1),
        (problem(429, "queue_full"), "queue_full", 2),
        ((302, "moved"), "unexpected_reply", 1),
        (DROP, "unreachable", 2),
    ],
)
def test_what_cannot_be_put_right_is_raised(scripted, reply, code, calls):
    client, seen = scripted(reply, retries=1)
    with pytest.raises(ServiceError) as caught:
        client.models()
    assert (caught.value.code, len(seen)) == (code, calls)


def test_a_delete_whose_reply_was_lost_has_succeeded(scripted):
    client, seen = scripted((200, {"name": "a/b?"}), DROP, problem(404, "not_found"))
    client.feed("a/b?").delete()
    assert [path for path, _ in seen] == ["/v1/feeds/a%2Fb%3F"] * 3


def test_lists_follow_their_pages(scripted):
    pages = [(200, {"items": [{"id": "a"}], "next": "1"}), (200, {"items": [{"id": "b"}], "next": None})]
    client, seen = scripted(*pages)
    assert [dataset.id for dataset in client.datasets()] == ["a", "b"]
    assert seen[1][0] == "/v1/datasets?cursor=1"


def test_a_failed_fit_raises_its_error(scripted):
    failed = {**RUNNING, "status": "failed", "error": {"code": "out_of_memory", "detail": "No."}}
    client, _ = scripted(
        (200, RUNNING), problem(429, "too_many_waits"), (200, RUNNING), (200, failed), retries=0
    )
    with pytest.raises(ServiceError) as caught:
        client.model("m").wait()
    assert caught.value.code == "out_of_memory"


def test_a_fit_that_fails_leaves_nothing_behind(scripted):
    failed = {**RUNNING, "status": "failed", "error": {"code": "time_limit", "detail": "No."}}
    client, seen = scripted((201, {"id": "d"}), (202, RUNNING), (200, failed))
    with pytest.raises(ServiceError, match="time_limit"):
        client.fit([[1]])
    assert [path for path, _ in seen[3:]] == ["/v1/models/m", "/v1/datasets/d"]


def test_waiting_can_time_out(scripted):
    client, _ = scripted((200, RUNNING))
    with pytest.raises(TimeoutError, match="still running"):
        client.model("m").wait(timeout=0.05)
