"""What a person does on a page, and what a poor network does to its calls."""

import re
from contextlib import contextmanager

from tests.support.servers import eventually

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 390, "height": 780}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name)


def choose_file(page, content, name="records.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def settle(page):
    """Waits for the page to draw whatever it has been sent."""
    page.evaluate("fetch('healthz').then(() => new Promise(requestAnimationFrame))")


@contextmanager
def _routed(page, pattern, method, handle):
    def route(call):
        handle(call) if call.request.method == method else call.fallback()

    address = re.compile(pattern)
    page.route(address, route)
    try:
        yield
    finally:
        page.unroute(address, route)


@contextmanager
def late(page, pattern, method="GET"):
    """The service answers matching calls at once, but the page gets the replies only when the block ends.

    Gives a function that waits until such a call has been made.
    """
    held = []

    def asked():
        eventually(lambda: settle(page) or held, 60, f"a call to {pattern}")

    with _routed(page, pattern, method, lambda call: held.append((call, call.fetch()))):
        yield asked
        while held:
            call, reply = held.pop()
            call.fulfill(response=reply)
    settle(page)


def failing(page, pattern, method="GET", status=None):
    """Matching calls get this status, or no reply at all, until the block ends."""
    return _routed(
        page, pattern, method, lambda call: call.fulfill(status=status) if status else call.abort()
    )
