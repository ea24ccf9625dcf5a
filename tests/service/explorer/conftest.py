"""A page in Chromium. An error in its console, a breach of its policy or a call elsewhere fails the test."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.installed import program

PATIENCE_MILLISECONDS = 60_000


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    faults = []

    def watch_console(message):
        # The browser logs every call that fails, which tests provoke on purpose.
        is_failed_call = message.text.startswith("Failed to load") and "/v1/" in message.location["url"]
        if message.type == "error" and not is_failed_call:
            faults.append(message.text)

    def watch_request(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    size = {"width": 1400, "height": 860}
    with browser.new_context(viewport=size, permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("console", watch_console)
        page.on("request", watch_request)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
    assert faults == []
