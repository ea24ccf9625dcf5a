"""The explorer, used as a person would."""

import io
import re
import subprocess
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from isopleth.algorithms.plots.scene import PALETTE
from tests.support.fleets import fleet, range_reply
from tests.support.servers import eventually
from tests.support.service import running_service

MARKUP = "<img src=x onerror=alert(1)>"
RANDOM = np.random.default_rng(0)
BLOBS = pd.DataFrame(
    np.concatenate(
        [RANDOM.normal(at, 0.3, (n, 2)) for at, n in (((0, 0), 150), ((4, 0), 100), ((0, 12), 50))]
    ),
    columns=["x", "y"],
)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose_file(page, content, name="blobs.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content.encode()})


@contextmanager
def fitting(page):
    """Gives a list that will hold the fit's request."""
    sent = []
    with page.expect_request(lambda call: call.method == "POST" and call.url.endswith("/v1/models")) as call:
        yield sent
    sent.append(call.value.post_data_json)
    expect(page.locator("#summary")).to_be_visible()
    expect(page.locator("#working")).to_be_hidden()


def open_blobs(page, api):
    model = api.fit(records=BLOBS.to_dict("records"), params={"min_cluster_size": 20})
    page.goto(f"{api.url}/#clusters/{model['id']}")
    return model


def pixels_of(page, chart):
    """For each colour of the clusters that a chart shows, where it is."""
    picture = (imread(io.BytesIO(page.locator(chart).screenshot()))[..., :3] * 255).round().astype(int)
    codes = picture @ [1 << 16, 1 << 8, 1]
    found = {colour: np.argwhere(codes == int(colour[1:], 16)) for colour in PALETTE[:-1]}
    return {colour: places for colour, places in found.items() if len(places) > 20}


def expect_clusters(page, count):
    expect(page.locator("#summary")).to_contain_text(f"{count} cluster")

    def charts_match():
        in_tree = pixels_of(page, "#tree").keys()
        return len(in_tree) == count and in_tree == pixels_of(page, "#points").keys()

    eventually(charts_match, 60, f"{count} colours in both charts")


def test_the_page_has_a_strict_policy_and_serves_only_its_own_files(live):
    policy = live.ok("GET", "/").headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy.split("; "))
    assert policy.count("default-src") == 1  # a browser obeys every policy that it is sent
    for path in ("/explorer/__init__.py", "/explorer/absent.js", "/explorer/library/bokeh-gl.min.js"):
        assert live.get(path).status_code == 404


def test_from_a_file_through_an_edited_distance_to_labels(page, live):
    page.goto(live.url)
    choose_file(page, BLOBS.to_csv(index=False))
    expect(page.locator("#preview th")).to_have_text(["x number", "y number"])
    page.locator(".term summary").first.click()
    page.get_by_label("Metric").first.select_option("manhattan")
    page.get_by_label("min_cluster_size").fill("20")
    with fitting(page) as sent:
        page.keyboard.press("Enter")
    assert (sent[0]["distance"][0]["metric"], sent[0]["params"]) == ("manhattan", {"min_cluster_size": 20})
    expect_clusters(page, 3)

    page.get_by_label("Cut", exact=True).select_option("count")
    page.locator("#count").fill("2")
    page.keyboard.press("Enter")
    expect_clusters(page, 2)
    with page.expect_download() as download:
        button(page, "Download labels").click()
    assert pd.read_csv(download.value.path()).label.tolist() == [0] * 250 + [1] * 50
    button(page, "Copy curl").click()
    expect(page.locator("#copied")).to_contain_text("clipboard")
    call = page.evaluate("navigator.clipboard.readText()")
    assert (
        subprocess.check_output(["sh", "-c", f"{call} --noproxy '*'"]) == download.value.path().read_bytes()
    )


def test_dragging_recuts_both_charts_without_a_fit(page, live):
    open_blobs(page, live)
    expect_clusters(page, 3)
    methods = set()
    page.on("request", lambda request: methods.add(request.method))
    box = page.locator("#tree").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + box["height"] - 15, steps=5)
    expect_clusters(page, 1)
    page.mouse.up()
    page.get_by_label("Cut", exact=True).select_option("eom")
    expect_clusters(page, 3)
    page.locator("#size").press("End")
    expect_clusters(page, 2)
    assert methods == {"GET"}


def test_a_branch_is_chosen_by_mouse_or_keyboard(page, live):
    open_blobs(page, live)
    expect_clusters(page, 3)
    top, left = np.median(pixels_of(page, "#tree")[PALETTE[2]], axis=0)
    page.locator("#tree").click(position={"x": left, "y": top})
    expect(page.locator("#details h3")).to_have_text(re.compile(r"Branch \d+: 50 records"))
    assert all(
        int(cell) >= 250 for cell in page.locator("#details [role=group] td:first-child").all_inner_texts()
    )
    eventually(lambda: list(pixels_of(page, "#points")) == [PALETTE[2]], 60, "the other records to fade")
    for key, size in (("ArrowLeft", 250), ("ArrowUp", 150), ("ArrowRight", 100), ("ArrowDown", 250)):
        page.keyboard.press(key)
        expect(page.locator("#details h3")).to_contain_text(f": {size} records")
    page.keyboard.press("Escape")
    expect_clusters(page, 3)


@pytest.mark.parametrize(
    ("name", "caption"),
    [
        ("Shapes", "6,730"),
        ("Places", "places"),
        ("Customers", "projection"),
        ("Series", "series"),
        ("Tracks", "tracks"),
    ],
)
def test_samples(page, live, name, caption):
    page.goto(live.url)
    with fitting(page):
        button(page, name).click()
    expect(page.locator("#points-note")).to_contain_text(caption)
    assert page.locator("#legend button").count() >= 3


def test_record_text_stays_text(page, live):
    frame = BLOBS.rename(columns={"x": MARKUP, "y": "$$y$$"})
    frame = frame.assign(id=[f"{MARKUP}{i}" for i in frame.index], kind=[MARKUP] * 150 + ["b"] * 150)
    page.goto(live.url)
    choose_file(page, frame.to_csv(index=False), f"{MARKUP}'.csv")
    expect(page.locator("#preview h2")).to_contain_text(MARKUP)
    page.locator(".term summary", has_text="kind").click()
    page.locator(".term[open]").get_by_label("Remove the term").click()
    with fitting(page):
        button(page, "Fit").click()
    page.locator("#legend button").first.click()
    expect(page.locator("#details")).to_contain_text(f"Exemplars: {MARKUP}")
    assert page.locator("img[src=x]").count() == 0


def test_a_refusal_is_shown_and_the_page_carries_on(page, live):
    page.goto(live.url)
    choose_file(page, "1,2\n3,4\n")
    expect(page.get_by_role("alert")).to_contain_text("header")
    choose_file(page, BLOBS.to_csv(index=False))
    page.get_by_label("Algorithm").select_option("kmeans")
    page.get_by_label("n_clusters").fill("many")
    button(page, "Fit").click()
    expect(page.get_by_role("alert")).to_contain_text("n_clusters must be")
    page.get_by_label("n_clusters").fill("2")
    with fitting(page):
        button(page, "Fit").click()
    expect(page.locator("#summary")).to_have_text("2 clusters, 0% noise")
    expect(page.locator("#tree")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_file_is_dropped_on_any_view_and_read_again_as_its_refusal_advises(page, live):
    page.goto(f"{live.url}/#monitors")
    dropped = page.evaluate_handle(
        """text => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "bare.csv"));
          return transfer;
        }""",
        "51.50735,2\n3,4\n",
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text("header")
    page.get_by_label("header").fill("false")
    button(page, "Read it again").click()
    expect(page.locator("#preview td")).to_have_text(["51.50735", "2", "3", "4"])


def test_a_fit_is_cancelled_even_after_a_reload(page, live):
    walks = pd.DataFrame({"walk": RANDOM.normal(size=(1500, 600)).round(2).tolist()})
    dataset = live.upload(walks.to_json(orient="records").encode())
    job = live.ok("POST", "/v1/models", json={"dataset": dataset, "distance": "dtw", "name": "slow"}).json()
    page.goto(live.url)
    page.get_by_label("Earlier models").select_option(f"#clusters/{job['id']}")
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    expect(page.locator("#cancel")).to_be_hidden()
    assert live.ok("GET", f"/v1/models/{job['id']}").json()["status"] == "cancelled"
    with fitting(page):
        button(page, "Customers").click()


def test_what_was_typed_into_a_term_outlasts_a_change_of_the_others(page, live):
    page.goto(live.url)
    choose_file(page, BLOBS.assign(remark="the red one").to_csv(index=False))
    page.locator(".term summary").click()
    page.locator(".term[open]").get_by_label("scale").fill("2.5")
    button(page, "Add a term").click()
    added = page.locator(".term[open]")
    added.get_by_label("Add a field").select_option("remark")
    added.get_by_label("Metric").select_option("jaccard")
    added.get_by_label("stop_words").fill("english")
    with fitting(page) as sent:
        button(page, "Fit").click()
    assert (sent[0]["distance"][0]["scale"], sent[0]["distance"][1]["stop_words"]) == (2.5, "english")


def test_a_key_is_asked_for_and_never_copied(page):
    key = "a-long-and-secret-key-for-this-test"
    with running_service(api_keys=key) as api:
        open_blobs(page, api)
        for title, typed in (("needs an API key", "wrong"), ("not accepted", key)):
            expect(page.locator("#key-dialog[open]")).to_contain_text(title)
            page.keyboard.type(f"{typed}\n")
        expect(page.locator("#summary")).to_contain_text("3 clusters")
        with page.expect_download():
            button(page, "Download labels").click()
        button(page, "Copy curl").click()
        expect(page.locator("#curl")).to_contain_text("Bearer $ISOPLETH_API_KEY")
        assert key not in page.content() + page.url
        page.close()


def test_doubtful_pairs_are_reviewed_and_decided(page, live):
    page.goto(live.url)
    button(page, "People").click()
    expect(page.locator("#pair td b")).to_have_text(["first_name", "surname", "street", "town"])
    button(page, "Start a feed").click()
    expect(page.get_by_role("button", name="Different")).to_be_visible()
    review = f"/v1/feeds/{page.url.rpartition('/')[2]}/review"
    second = live.ok("GET", review).json()["items"][1]
    page.keyboard.press("j")
    expect(page.locator("#pair th").nth(1)).to_have_text(f"record {second['a']}")
    with page.expect_response("**/decisions") as reply:
        page.keyboard.press("d")
    assert reply.value.request.post_data_json == {"a": second["a"], "b": second["b"], "same": False}
    assert reply.value.ok
    expect(page.locator("#pair th").nth(1)).not_to_have_text(f"record {second['a']}")


def test_a_monitor_shows_its_history_and_alerts(page, live):
    live.ok("PUT", "/v1/monitors/explored", json={"key_fields": ["host"], "time_field": "time"})
    times = pd.date_range("2024-01-01", periods=400, freq="min")
    for host, last in (("calm", 50), (MARKUP, 500)):
        load = np.append(50 + np.random.default_rng(3).uniform(-1, 1, 399), last)
        checks = pd.DataFrame({"time": times, "host": host, "load": load, "queue": load[::-1].clip(0, 51)})
        live.ok("POST", "/v1/monitors/explored/checks", data=checks.to_csv(index=False))
    page.goto(f"{live.url}/#monitors/explored")
    expect(page.locator("#keys button").first).to_have_text(f"{MARKUP}alerting")
    expect(page.locator("#history tbody tr").first).to_have_text(
        re.compile("06:39:00still open.*load is 500")
    )
    for chart in ("[aria-label='History of load']", "[aria-label='History of queue']"):
        eventually(partial(pixels_of, page, chart), 60, "the history's line")
    before = page.locator(chart).screenshot()
    page.get_by_label("History of load").hover()
    page.mouse.down()
    page.mouse.move(400, 150, steps=3)
    page.mouse.up()
    eventually(lambda: page.locator(chart).screenshot() != before, 60, "the other chart to follow")
    page.locator("#keys button").nth(1).click()
    expect(page.locator("#history")).not_to_contain_text("load is 500")


def test_the_link_in_a_page_opens_its_key(page, live):
    values = fleet(501, 40)
    values[[0, 99], -1] = 500, 700
    live.ok("PUT", "/v1/monitors/linked", json={})
    live.ok("POST", "/v1/monitors/linked/checks", json=range_reply(values))
    page.goto(f"{live.url}/#monitors/linked/%7Binstance%3D%22host-99%22%7D")
    expect(page.locator("#keys [aria-pressed=true]")).to_contain_text('{instance="host-99"}')
    expect(page.locator("#history")).to_contain_text("value is 700")
    page.goto(f"{live.url}/#monitors/linked/%7Binstance%3D%22host-98%22%7D")
    expect(page.locator("#keys [aria-pressed=true]")).to_contain_text('{instance="host-98"}')
    expect(page.locator("#history")).to_contain_text("Nothing unusual")
    live.ok("DELETE", "/v1/monitors/linked")
