"""The Monitors view, as someone who was just paged uses it."""

import io
import re
import subprocess
import sys
import time
from datetime import datetime
from urllib.parse import quote
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE, button, failing, fits_the_width, late, link, settle
from tests.support.fleets import fleet, range_reply
from tests.support.prometheus import Prometheus
from tests.support.servers import eventually
from tests.support.service import environment, running_service

ZONE, REFRESH_MILLISECONDS = "Asia/Kolkata", 10_000
ALARM = "#d9435f"


@pytest.fixture
def page(page):
    """Half an hour off UTC's hours, and with timers that a test can hurry."""
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": ZONE})
    page.clock.install()
    return page


@pytest.fixture
def make(live):
    """Makes a monitor. Gives a function that sends it columns, a minute apart and up to a time."""
    names = []

    def made(name, **settings):
        names.append(name)
        live.ok("PUT", f"/v1/monitors/{name}", json=settings)

        def send(until, **columns):
            frame = pd.DataFrame(columns)
            frame["time"] = until - 60 * np.arange(len(frame))[::-1]
            live.ok("POST", f"/v1/monitors/{name}/checks", data=frame.to_csv(index=False))

        return send

    yield made
    for name in names:
        live.delete(f"/v1/monitors/{name}")


def minute():
    return int(time.time()) // 60 * 60


def calm(size, *then):
    return np.append(50 + np.random.default_rng(3).uniform(-1, 1, size).round(2), then)


def local(seconds):
    """A pattern for this time, as the page writes it."""
    return datetime.fromtimestamp(seconds, ZoneInfo(ZONE)).strftime(r"%I:%M\s%p GMT\+5:30")


def wait_a_turn(page):
    settle(page)
    page.clock.fast_forward(REFRESH_MILLISECONDS)


def outlier_dots(chart):
    """Where they are, as shares of the chart's width and height."""
    image = imread(io.BytesIO(chart.screenshot()))[..., :3]
    return (np.argwhere(abs(image - to_rgb(ALARM)).max(axis=2) < 0.02) / image.shape[:2])[:, ::-1].tolist()


def test_the_link_in_a_page_tells_what_happened_and_the_view_keeps_its_place(page, live, make):
    send, now, key = make("m n", key_fields=["host"]), minute() - 120, 'a "b"/+'
    others = {name: calm(400) for name in ("cpu", "disk", "heat", "idle")}
    send(now, host=key, **others, load=calm(398, 500, 510))
    send(now, host=MARKUP, **others, load=calm(400))
    # As the shipped rules write it, in alerts_test.yml.
    page.goto(f"{live.url}/#monitors/m%20n/a%20%22b%22%2F%2B")
    summary, chart, period = (
        page.locator("#summary"),
        page.get_by_label("History of load"),
        page.locator("#period"),
    )
    expect(summary.locator("h2")).to_have_text(key)
    expect(summary).to_contain_text(re.compile(f"Alerting since .*{local(now - 60)}.*load is 500, above"))
    expect(summary.locator("dd")).to_have_text(["500", re.compile(r"^(49|50)"), re.compile(r"^4.* to 5")])
    expect(page.locator("#episodes tbody tr")).to_have_text(re.compile("still open.*load is 500.*p = "))
    expect(page.locator("#keys a")).to_have_text([f"{key}alerting", f"{MARKUP}normal"])
    expect(page.locator("figure h3")).to_have_text(["load", "cpu", "disk", "heat"])
    eventually(lambda: outlier_dots(chart), 60, "the outliers")
    assert all(x > 0.95 and y < 0.2 for x, y in outlier_dots(chart))
    page.locator("#charts").get_by_text("Show more").click()
    expect(page.locator("figure")).to_have_count(5)

    chart.hover()
    expect(page.locator("figcaption b").first).not_to_have_text("510")
    box = chart.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + 40, steps=2)
    page.mouse.up()
    expect(period).to_contain_text(re.compile(r"^9\d records"))
    zoomed = period.inner_text()
    eventually(lambda: not outlier_dots(chart), 60, "the zoom")
    page.reload()
    expect(period).to_have_text(zoomed)

    (search := page.get_by_label("Search keys")).press_sequentially("a ")
    (pane := page.locator("main > div")).evaluate("it => it.scrollTop = 150")
    send(now + 60, host=key, **dict.fromkeys(others, 50), load=[520])
    wait_a_turn(page)
    expect(summary).to_contain_text("401 records")
    expect(search).to_be_focused()
    assert (search.input_value(), pane.evaluate("it => it.scrollTop"), period.inner_text()) == (
        "a ",
        150,
        zoomed,
    )
    button(page, "Hour").click()
    expect(period).to_contain_text(re.compile(f"^61 records .* to .*{local(now + 60)}"))
    expect(page.locator("figcaption b").first).to_have_text("520")
    button(page, "Earlier").click()
    expect(period).to_contain_text(re.compile(f"^61 records .* to .*{local(now - 29 * 60)}"))
    page.locator("#episodes a").click()
    expect(page.locator("figcaption b").first).to_have_text("520")

    with failing(page, "/v1/monitors"):
        page.clock.fast_forward(180_000)
        expect(page.locator("#freshness.old")).to_contain_text("Trying again. Updated 3 minutes ago")
        expect(summary).to_contain_text("load is 500")
    wait_a_turn(page)
    expect(page.locator("#freshness")).to_have_text(re.compile(r"^Updated \d+ seconds? ago"))

    page.set_viewport_size(PHONE)
    page.locator("#keys a").first.scroll_into_view_if_needed()
    search.fill("img")
    link(page, MARKUP).click()
    expect(summary).to_contain_text(f"{MARKUP}Normal now")
    expect(page.locator("#episodes")).to_contain_text("Nothing unusual")
    page.go_back()
    expect(summary.get_by_text("load is 500")).to_be_in_viewport()
    eventually(lambda: fits_the_width(page), 10, "the charts to fit")


def test_every_key_can_be_reached_and_those_in_trouble_come_first(page, live, make):
    make("fleet")
    values, long = fleet(620, 130), "checkout-" * 20
    values[[99, 600], -1], values[555, 50:] = (700, 500), np.nan
    reply = range_reply(values)
    for at, series in enumerate(reply["data"]["result"]):
        series["metric"] |= {"zone": f"eu-{at % 31}"} | ({"pod": long} if at == 600 else {})
        series["values"] = [[minute() - 60 * (129 - step), x] for step, (_, x) in enumerate(series["values"])]
    live.ok("POST", "/v1/monitors/fleet/checks", json=reply)
    page.goto(f"{live.url}/#monitors")
    page.get_by_label("Search monitors").fill("FLEE")
    expect(page.locator("#monitor-list a")).to_have_text(["fleet2 alerting1 silent"])
    page.locator("#monitor-list a").click()
    keys, summary = page.locator("#keys a"), page.locator("#summary")
    expect(keys).to_have_count(100)
    seen = keys.all_text_contents()
    assert [re.sub(r'.*host-(\d+)".*}', r"\1 ", text) for text in seen[:4]] == [
        "600 alerting",
        "99 alerting",
        "555 silent",
        "0 normal",
    ]
    while link(page, "Next keys").count():
        first = keys.first.text_content()
        link(page, "Next keys").first.click()
        expect(keys.first).not_to_have_text(first)
        seen += keys.all_text_contents()
    assert len(set(seen)) == len(seen) == 620

    with late(page, "search=host-1") as asked:
        page.get_by_label("Search keys").fill("host-1")
        asked()
        page.get_by_label("Search keys").fill("instance=host-60 pod=")
    expect(keys).to_have_count(1)
    keys.click()
    expect(summary).to_contain_text("value is 500")
    assert long in keys.text_content()
    assert keys.evaluate("it => [it, it.firstChild].every(each => each.scrollWidth <= each.clientWidth)")
    page.set_viewport_size(PHONE)
    eventually(lambda: fits_the_width(page), 10, "the long name to fit")
    summary.get_by_role("link", name="zone").click()
    expect(keys).to_have_count(20)

    page.get_by_label("Search keys").fill("")
    button(page, "Silent 1").click()
    expect(keys).to_have_count(1)
    keys.click()
    expect(summary).to_contain_text("No data since")
    button(page, "Delete key").click()
    button(page, "Delete").click()
    expect(button(page, "All 619")).to_be_visible()
    page.go_back()
    expect(page.locator(".empty")).to_contain_text('has no key {instance="host-555",zone="eu-28"}')


def test_nothing_is_drawn_under_another_name(page, live, make):
    now = minute()
    make(MARKUP)(now, load=calm(300, 700, *calm(60)))
    send = make("second", key_fields=["host"])
    for host, last in (("a", 800), ("b", 900)):
        send(now, host=host, load=calm(300, last))
    page.goto(f"{live.url}/#monitors/second")
    main, figure = page.locator("main > div"), page.locator("figcaption b")
    with late(page, r"/(episodes|charts)\?key=a") as asked:
        link(page, "a alerting").click()
        asked()
        link(page, "b alerting").click()
        expect(figure).to_have_text("900")
    assert ("is 900" in main.inner_text(), "800" in main.inner_text()) == (True, False)
    with failing(page, r"/(episodes|charts)\?key=a", status=503):
        page.go_back()
        expect(page.locator("#freshness")).to_contain_text("answered 503")
        expect(main).not_to_contain_text("900")
    expect(figure).to_have_text("800")

    with late(page, "/v1/monitors/%3Cimg") as asked:
        link(page, MARKUP).click()
        asked()
        expect(main).to_have_text("Loading…")
    # It has no keys, and the page was an hour ago.
    told = f"Normal now.*last alert was at .*{local(now - 3600)}.*load is 700"
    expect(page.locator("#summary")).to_contain_text(re.compile(told))
    live.ok("DELETE", f"/v1/monitors/{MARKUP}")
    expect(figure).to_be_visible()
    wait_a_turn(page)
    expect(main).to_contain_text(f"There is no monitor '{MARKUP}'")

    link(page, "Watch a Prometheus query").click()
    expect(page.get_by_role("alert")).to_contain_text("Its operator sets ISOPLETH_PROMETHEUS_URL")


@pytest.fixture
def prometheus():
    """Eight hosts, of which one has been slow for five minutes."""
    times = np.arange(minute() - 7200, minute() + 600, 10)
    values = np.random.default_rng(0).uniform(98, 102, (8, len(times))).round(2)
    values[3, times > minute() - 300] = 300
    with Prometheus().holding("ms", [{"host": f"web-{at}"} for at in range(8)], times, values) as server:
        yield server


def read_only_key(api):
    command = [sys.executable, "-m", "isopleth", "keys", "create", "viewer", "--team=default", "--read-only"]
    made = subprocess.run(
        command, cwd=api.role.folder, env=environment(), capture_output=True, text=True, check=True
    )
    return made.stdout.strip()


def test_a_query_is_tried_saved_and_changed_and_its_failure_shows(page, prometheus):
    key = "a-long-and-secret-key-for-this-test"
    with running_service(prometheus_url=prometheus.url, api_keys=key, api_processes=1) as api:
        api.ok("PUT", "/v1/monitors/taken", json={})
        page.goto(f"{api.url}/#monitors")
        page.get_by_label("Key", exact=True).fill(read_only_key(api))
        page.keyboard.press("Enter")
        link(page, "Watch a Prometheus query").click()
        query, outcome, problem = (
            page.get_by_label("PromQL"),
            page.locator("#backtest"),
            page.locator("#problem"),
        )
        query.fill("ms{")
        page.get_by_label("Learn from the last").fill("1h")
        page.get_by_label("Step").fill("10")
        button(page, "Try it").click()
        expect(outcome).to_contain_text("parse error")
        with late(page, "/v1/backtests", "POST") as asked:
            query.fill("absent_metric")
            button(page, "Try it").click()
            asked()
            query.fill("ms")
            button(page, "Try it").click()
        expect(outcome).to_contain_text(re.compile(r'1 alert in the last 1h.*8 series.*web-3"}value is 300'))
        page.get_by_label("Hold each series against").select_option("peers")
        expect(outcome).to_contain_text("The settings have changed")
        page.get_by_label("Step").press("Enter")
        expect(outcome).to_contain_text("of its peers")
        page.set_viewport_size(PHONE)
        assert fits_the_width(page)
        page.get_by_label("Name", exact=True).fill("slow")
        button(page, "Save as a monitor").click()
        expect(problem).to_contain_text("read-only")
        assert [monitor["name"] for monitor in api.ok("GET", "/v1/monitors").json()["items"]] == ["taken"]

        # The page loads again, and the form comes from its address.
        button(page, "API key").click()
        page.get_by_label("Key", exact=True).fill(key)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.get_by_label("Name", exact=True).fill("taken")
        button(page, "Save as a monitor").click()
        expect(problem).to_contain_text("already a monitor taken")
        expect(button(page, "Save as a monitor")).to_be_enabled()
        page.get_by_label("Name", exact=True).fill("slow")
        button(page, "Save as a monitor").click()
        expect(page.locator("#monitor")).to_contain_text("every 10 seconds")

        def monitor():
            return api.ok("GET", "/v1/monitors/slow").json()

        saved = {"query": "ms", "step": 10, "backfill": "1h", "against": "peers"}
        assert monitor().items() >= saved.items()
        # Settings that the form does not show, and must keep.
        api.ok("PUT", "/v1/monitors/slow", json=saved | {"delay": 0, "window": "2d"})
        eventually(lambda: monitor()["alerting"], what="the alert")
        page.goto(f"{api.url}/#monitors/slow/" + quote('ms{host="web-3"}', safe=""))
        page.reload()
        expect(page.locator("#summary")).to_contain_text(
            re.compile("Alerting since.*300Its peers.*of its peers")
        )
        eventually(lambda: outlier_dots(page.get_by_label("History of value")), 60, "the outliers")

        page.locator(".top a").click()
        link(page, "Try a change").click()
        page.get_by_label("Step").fill("1")
        button(page, "Save changes").click()
        expect(page.locator("#monitor")).to_contain_text("every 1 second")
        assert monitor().items() >= (saved | {"step": 1, "window": "2d"}).items()

        api.ok("PUT", "/v1/monitors/slow", json=saved | {"step": 1, "query": "misspelt"})
        eventually(lambda: not monitor()["polling"]["series"], what="an empty reply")
        button(page, "Refresh").click()
        expect(page.locator("main > div")).to_contain_text("matches no series")
        prometheus.stop()
        eventually(lambda: monitor()["polling"]["error"], what="the query to fail")
        button(page, "Refresh").click()
        expect(page.get_by_role("alert").filter(has_text="The query fails")).to_contain_text(
            "cannot be reached"
        )
        expect(page.locator("#monitor-list")).to_contain_text("query fails")
        link(page, "web-0").click()
        expect(page.locator("#summary")).to_contain_text("Normal when it was last judged")
        page.go_back()
        button(page, "Delete monitor").click()
        button(page, "Delete").click()
        expect(page.locator("#monitor-list a")).to_have_text(["taken"])
        page.close()
